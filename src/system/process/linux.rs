//! Processes as Linux's `/proc` shows them. Where there is none, no process can be identified.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::{Duration, SystemTime};

use super::ProcessInfo;
use crate::model::time::Time;
use crate::system::files::entries;

pub static BOOT: LazyLock<String> = LazyLock::new(|| {
    fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default().trim().to_owned()
});
pub static NAMESPACE: LazyLock<String> = LazyLock::new(|| {
    fs::read_link("/proc/self/ns/pid").unwrap_or_default().to_string_lossy().into_owned()
});

pub fn stat(pid: u32) -> Option<ProcessInfo> {
    let line = fs::read(format!("/proc/{pid}/stat")).ok()?;
    let line = String::from_utf8_lossy(&line);
    // The name is in brackets and may itself hold spaces and brackets.
    let (name, rest) = line.split_once('(')?.1.rsplit_once(") ")?;
    let fields: Vec<&str> = rest.split(' ').collect();
    if matches!(*fields.first()?, "Z" | "X") {
        return None;
    }
    Some(ProcessInfo {
        pid,
        name: name.to_owned(),
        parent: fields.get(1)?.parse().ok()?,
        session: fields.get(3)?.parse().ok()?,
        tty: fields.get(4)?.parse().ok()?,
        started: fields.get(19)?.parse().ok()?,
    })
}

pub fn all() -> impl Iterator<Item = ProcessInfo> {
    entries(Path::new("/proc")).filter_map(|path| stat(path.file_name()?.to_str()?.parse().ok()?))
}

/// `ticks` are hundredths of a second since the boot.
pub fn started_at(ticks: u64) -> Time {
    let uptime = fs::read_to_string("/proc/uptime").unwrap_or_default();
    let seconds = uptime.split(' ').next().and_then(|it| it.parse().ok()).unwrap_or_default();
    let uptime = Duration::try_from_secs_f64(seconds).unwrap_or_default();
    crate::system::now()
        .minus(uptime.saturating_sub(Duration::from_millis(ticks.saturating_mul(10))))
}

/// Whether the process ended within `patience`. False at once if the kernel cannot watch it.
pub fn wait_for_exit(pid: u32, patience: std::time::Duration) -> bool {
    use rustix::event::{PollFd, PollFlags, poll};
    use rustix::process::{Pid, PidfdFlags, pidfd_open};
    let wait = || {
        let process = pidfd_open(Pid::from_raw(pid.try_into().ok()?)?, PidfdFlags::empty()).ok()?;
        poll(&mut [PollFd::new(&process, PollFlags::IN)], Some(&patience.try_into().ok()?)).ok()
    };
    wait() == Some(1)
}

pub fn arguments(pid: u32) -> Vec<String> {
    let line = fs::read(format!("/proc/{pid}/cmdline")).unwrap_or_default();
    String::from_utf8_lossy(&line).split_terminator('\0').map(str::to_owned).collect()
}

pub fn has_variable(pid: u32, entry: &str) -> bool {
    let all = fs::read(format!("/proc/{pid}/environ")).unwrap_or_default();
    all.split(|byte| *byte == 0).any(|it| it == entry.as_bytes())
}

pub fn folder(pid: u32) -> Option<PathBuf> {
    fs::read_link(format!("/proc/{pid}/cwd")).ok()
}

pub fn has_open(pid: u32, file: &Path) -> bool {
    entries(Path::new(&format!("/proc/{pid}/fd")))
        .any(|descriptor| fs::read_link(descriptor).is_ok_and(|path| path == file))
}

pub fn last_input(pid: u32) -> Option<SystemTime> {
    fs::metadata(format!("/proc/{pid}/fd/0")).and_then(|input| input.accessed()).ok()
}

pub fn ignored_signals() -> Option<u64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"))?;
    u64::from_str_radix(mask.trim(), 16).ok()
}
