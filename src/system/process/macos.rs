//! Processes as macOS shows them. A look at one takes two system calls and reads no list.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::SystemTime;

use libc::{CTL_KERN, KERN_PROC, KERN_PROC_ALL, KERN_PROC_PID, KERN_PROCARGS2};

use super::ProcessInfo;
use super::darwin::calls;
pub use super::darwin::calls::wait_for_exit;
use super::darwin::records::{self, OPEN_FILE, PROCESS_BYTES, WORKING_FOLDER};
use crate::model::time::Time;
use crate::system::volume::as_git_spells;

/// Start times are dates here, so they tell boots apart. The boot's own time moves with the clock.
pub static BOOT: LazyLock<String> = LazyLock::new(|| "macos".to_owned());
pub static NAMESPACE: LazyLock<String> = LazyLock::new(String::new);

pub fn stat(pid: u32) -> Option<ProcessInfo> {
    stat_in(&record_of(pid)?)
}

pub fn all() -> impl Iterator<Item = ProcessInfo> {
    let list =
        |count| calls::sysctl(&mut [CTL_KERN, KERN_PROC, KERN_PROC_ALL], count * PROCESS_BYTES);
    // No pid is above 99,999.
    let list = [2_000, 20_000, 100_000].into_iter().find_map(list).unwrap_or_default();
    Vec::from_iter(list.chunks_exact(PROCESS_BYTES).filter_map(stat_in)).into_iter()
}

pub fn started_at(seconds: u64) -> Time {
    Time(i64::try_from(seconds).unwrap_or_default().saturating_mul(1_000_000))
}

pub fn arguments(pid: u32) -> Vec<String> {
    let value = start_of(pid).unwrap_or_default();
    let (arguments, _) = records::arguments_and_environment(&value).unwrap_or_default();
    arguments.iter().map(|word| String::from_utf8_lossy(word).into_owned()).collect()
}

/// Always false for most of Apple's own programs, whose environment the kernel withholds.
pub fn has_variable(pid: u32, entry: &str) -> bool {
    let value = start_of(pid).unwrap_or_default();
    records::arguments_and_environment(&value)
        .is_some_and(|(_, all)| all.contains(&entry.as_bytes()))
}

pub fn folder(pid: u32) -> Option<PathBuf> {
    let (pid, flavor) = (pid.try_into().ok()?, libc::PROC_PIDVNODEPATHINFO);
    let record = calls::about_process(pid, flavor, WORKING_FOLDER.bytes);
    WORKING_FOLDER.path(&record).map(as_git_spells)
}

pub fn has_open(pid: u32, file: &Path) -> bool {
    let Ok(pid) = pid.try_into() else { return false };
    let list = calls::about_process(pid, libc::PROC_PIDLISTFDS, calls::room_for_descriptors(pid));
    records::file_descriptors(&list).any(|it| open_file(pid, it).is_some_and(|path| path == file))
}

pub fn last_input(pid: u32) -> Option<SystemTime> {
    open_file(pid.try_into().ok()?, 0)?.metadata().and_then(|input| input.accessed()).ok()
}

pub fn ignored_signals() -> Option<u64> {
    records::ignored_signals(&record_of(std::process::id())?)
}

/// Unlike `proc_pidinfo`, this also answers for another user's process. A terminal's session is
/// led by `login`, which is root's.
fn record_of(pid: u32) -> Option<Vec<u8>> {
    calls::sysctl(&mut [CTL_KERN, KERN_PROC, KERN_PROC_PID, pid.try_into().ok()?], PROCESS_BYTES)
}

fn stat_in(record: &[u8]) -> Option<ProcessInfo> {
    records::process(record, |pid| calls::session(pid.try_into().ok()?))
}

/// The process's arguments and environment.
fn start_of(pid: u32) -> Option<Vec<u8>> {
    // Into a buffer that is too small the kernel copies their end, and reports no error.
    static ROOM: LazyLock<Option<u32>> = LazyLock::new(|| {
        let limit = calls::sysctl(&mut [CTL_KERN, libc::KERN_ARGMAX], size_of::<u32>())?;
        Some(u32::from_ne_bytes(*limit.first_chunk()?))
    });
    calls::sysctl(&mut [CTL_KERN, KERN_PROCARGS2, pid.try_into().ok()?], (*ROOM)? as usize)
}

fn open_file(pid: i32, descriptor: i32) -> Option<PathBuf> {
    OPEN_FILE.path(&calls::about_descriptor(pid, descriptor, OPEN_FILE.bytes)).map(as_git_spells)
}
