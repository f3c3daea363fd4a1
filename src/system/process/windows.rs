//! Processes as Windows shows them. It tells nothing of their consoles or open files.

use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use sysinfo::UpdateKind::Always;
use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessesToUpdate, System};
use winsafe::guard::CloseHandleGuard;
use winsafe::{HPROCESS, co};

use super::ProcessInfo;
pub use crate::system::os::time_of as started_at;
use crate::system::os::win32;

/// Start times are dates here, so they tell boots apart.
pub static BOOT: LazyLock<String> = LazyLock::new(|| "windows".to_owned());
pub static NAMESPACE: LazyLock<String> = LazyLock::new(String::new);

/// Each question to `sysinfo` lists all processes. So the arguments and folders from the last list
/// serve the questions that follow it.
static LISTED: Mutex<Option<(Instant, System)>> = Mutex::new(None);
const LISTED_FOR: Duration = Duration::from_secs(2);

pub fn stat(pid: u32) -> Option<ProcessInfo> {
    let process = open(pid, co::PROCESS::SYNCHRONIZE)?;
    // A process that has ended stays for as long as anyone holds a handle of it.
    process.WaitForSingleObject(Some(0)).ok().filter(|wait| *wait == co::WAIT::TIMEOUT)?;
    let started = start_of(&process)?;
    // An orphan keeps its parent's id, which a later process may have been given.
    let is_older = |pid: &u32| {
        let parent = open(*pid, co::PROCESS::default());
        parent.and_then(|it| start_of(&it)).is_some_and(|it| it <= started)
    };
    let path = process.QueryFullProcessImageName(co::PROCESS_NAME::WIN32).unwrap_or_default();
    Some(ProcessInfo {
        pid,
        name: Path::new(&path).file_stem().unwrap_or_default().to_string_lossy().to_lowercase(),
        parent: win32::parent_of(&process).filter(is_older).unwrap_or_default(),
        session: 0,
        tty: 0,
        started,
    })
}

/// Whether there is such a process, and we may not ask about it.
pub fn is_closed_to_us(pid: u32) -> bool {
    let rights = co::PROCESS::SYNCHRONIZE | co::PROCESS::QUERY_LIMITED_INFORMATION;
    HPROCESS::OpenProcess(rights, false, pid).is_err_and(|error| error == co::ERROR::ACCESS_DENIED)
}

pub fn own_parent() -> u32 {
    stat(std::process::id()).map_or(0, |us| us.parent)
}

pub fn all() -> impl Iterator<Item = ProcessInfo> {
    let facts = ProcessRefreshKind::nothing().with_cmd(Always).with_cwd(Always);
    let system = load(ProcessesToUpdate::All, facts);
    let pids = Vec::from_iter(system.iter().flat_map(|it| it.processes().keys().copied()));
    *LISTED.lock().unwrap_or_else(PoisonError::into_inner) = system.map(|it| (Instant::now(), it));
    pids.into_iter().filter_map(|pid| stat(pid.as_u32()))
}

/// Whether the process ended within `patience`.
pub fn wait_for_exit(pid: u32, patience: Duration) -> bool {
    let wait = || {
        let millis = patience.as_millis().try_into().ok()?;
        open(pid, co::PROCESS::SYNCHRONIZE)?.WaitForSingleObject(Some(millis)).ok()
    };
    wait() == Some(co::WAIT::OBJECT_0)
}

pub fn arguments(pid: u32) -> Vec<String> {
    let read = |it: &Process| it.cmd().iter().map(|it| it.to_string_lossy().into_owned()).collect();
    look(pid, ProcessRefreshKind::nothing().with_cmd(Always), read).unwrap_or_default()
}

pub fn has_variable(pid: u32, entry: &str) -> bool {
    let (pid, facts) = (Pid::from_u32(pid), ProcessRefreshKind::nothing().with_environ(Always));
    let system = load(ProcessesToUpdate::Some(&[pid]), facts);
    system.iter().flat_map(|it| it.process(pid)).flat_map(Process::environ).any(|it| it == entry)
}

pub fn folder(pid: u32) -> Option<PathBuf> {
    let read = |it: &Process| it.cwd().map(Path::to_owned);
    let folder = look(pid, ProcessRefreshKind::nothing().with_cwd(Always), read)??;
    // It is spelled as it was typed. A network share is left alone, as it may be slow to answer.
    let is_remote = folder.as_os_str().as_encoded_bytes().starts_with(br"\\");
    Some(if is_remote { folder } else { crate::system::files::resolve(&folder) })
}

pub fn has_open(_pid: u32, _file: &Path) -> bool {
    false
}

pub fn last_input(_pid: u32) -> Option<SystemTime> {
    None
}

impl ProcessInfo {
    /// A handle is taken first and then checked, as the id may be reused at any moment. A failure
    /// shows as a process that stays.
    pub(in crate::system) fn kill(&self) {
        let process = open(self.pid, co::PROCESS::TERMINATE);
        if let Some(process) = process.filter(|it| start_of(it) == Some(self.started)) {
            process.TerminateProcess(1).ok();
        }
    }
}

fn open(pid: u32, rights: co::PROCESS) -> Option<CloseHandleGuard<HPROCESS>> {
    HPROCESS::OpenProcess(rights | co::PROCESS::QUERY_LIMITED_INFORMATION, false, pid).ok()
}

fn start_of(process: &HPROCESS) -> Option<u64> {
    process.GetProcessTimes().ok().map(|(created, ..)| created.into())
}

fn look<T>(pid: u32, facts: ProcessRefreshKind, read: impl Fn(&Process) -> T) -> Option<T> {
    let (pid, listed) = (Pid::from_u32(pid), LISTED.lock().unwrap_or_else(PoisonError::into_inner));
    let fresh = listed.as_ref().filter(|(at, _)| at.elapsed() < LISTED_FOR);
    let from_list = fresh.and_then(|(_, system)| system.process(pid)).map(&read);
    from_list.or_else(|| load(ProcessesToUpdate::Some(&[pid]), facts)?.process(pid).map(read))
}

fn load(processes: ProcessesToUpdate, facts: ProcessRefreshKind) -> Option<System> {
    let mut system = System::new().ok()?;
    system.refresh_processes_specifics(processes, true, facts);
    Some(system)
}
