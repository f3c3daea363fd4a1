//! Processes as `sysinfo` shows them on macOS. It tells nothing of their terminals or open files.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::SystemTime;

use sysinfo::UpdateKind::Always;
use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System};

use super::ProcessInfo;
use crate::model::time::Time;

/// Start times are dates here, so they tell boots apart. The boot's own time moves with the clock.
pub static BOOT: LazyLock<String> = LazyLock::new(|| "macos".to_owned());
pub static NAMESPACE: LazyLock<String> = LazyLock::new(String::new);

pub fn stat(pid: u32) -> Option<ProcessInfo> {
    look(pid, ProcessRefreshKind::nothing(), stat_of)?
}

pub fn all() -> impl Iterator<Item = ProcessInfo> {
    let system = load(ProcessesToUpdate::All, ProcessRefreshKind::nothing());
    let processes = system.iter().flat_map(|system| system.processes().values());
    processes.filter_map(stat_of).collect::<Vec<_>>().into_iter()
}

pub fn started_at(seconds: u64) -> Time {
    Time(i64::try_from(seconds).unwrap_or_default().saturating_mul(1_000_000))
}

/// `sysinfo` cannot watch a process, so the caller sleeps instead.
pub fn wait_for_exit(_pid: u32, _patience: std::time::Duration) -> bool {
    false
}

pub fn arguments(pid: u32) -> Vec<String> {
    let read = |it: &Process| it.cmd().iter().map(|it| it.to_string_lossy().into_owned()).collect();
    look(pid, ProcessRefreshKind::nothing().with_cmd(Always), read).unwrap_or_default()
}

pub fn has_variable(pid: u32, entry: &str) -> bool {
    let read = |it: &Process| it.environ().iter().any(|it| it == entry);
    look(pid, ProcessRefreshKind::nothing().with_environ(Always), read).unwrap_or_default()
}

pub fn folder(pid: u32) -> Option<PathBuf> {
    look(pid, ProcessRefreshKind::nothing().with_cwd(Always), |it| it.cwd().map(Path::to_owned))?
}

pub fn has_open(_pid: u32, _file: &Path) -> bool {
    false
}

pub fn last_input(_pid: u32) -> Option<SystemTime> {
    None
}

fn stat_of(process: &Process) -> Option<ProcessInfo> {
    (process.status() != ProcessStatus::Zombie).then(|| ProcessInfo {
        pid: process.pid().as_u32(),
        name: process.name().to_string_lossy().into_owned(),
        parent: process.parent().map_or(0, Pid::as_u32),
        session: process.session_id().map_or(0, Pid::as_u32),
        tty: 0,
        started: process.start_time(),
    })
}

fn look<T>(pid: u32, facts: ProcessRefreshKind, read: impl FnOnce(&Process) -> T) -> Option<T> {
    // 0 stands for no parent, so a walk up the ancestors must end there.
    let pid = (pid != 0).then(|| Pid::from_u32(pid))?;
    load(ProcessesToUpdate::Some(&[pid]), facts)?.process(pid).map(read)
}

fn load(processes: ProcessesToUpdate, facts: ProcessRefreshKind) -> Option<System> {
    let mut system = System::new().ok()?;
    system.refresh_processes_specifics(processes, true, facts);
    Some(system)
}
