//! Finding and ending all the processes that a supervised host starts.
//!
//! Hosts put commands in sessions of their own, so a process
//! group does not hold them.

#[cfg(test)]
mod tests;
mod trail;

use std::collections::HashSet;
use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus};
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};

use rustix::process::{self as sys, Pid, Signal, WaitOptions};
use trail::Trail;

use super::process::{self, Liveness, ProcessInfo};
use crate::model::event::Process;

/// Names the supervisor to all below it, which is how they are found once it has been killed.
pub const MARK: &str = "RETHREAD_RUN";
/// How long a process has to end by itself, and then to be gone once killed.
const GRACE: Duration = Duration::from_secs(3);
const LAST_PATIENCE: Duration = Duration::from_secs(10);
const LOOK_INTERVAL: Duration = Duration::from_millis(100);

/// Set where the kernel does not hand us our orphans.
static TRAIL: OnceLock<Mutex<Trail>> = OnceLock::new();

/// Sees to it that a process below us which loses its parent is still found. Linux makes it our
/// child. Elsewhere, and under emulators that lack the call, a thread keeps a trail.
pub fn adopt_orphans() -> io::Result<()> {
    #[cfg(target_os = "linux")]
    if sys::set_child_subreaper(Some(sys::getpid())).is_ok() {
        return Ok(());
    }
    let us = ProcessInfo::of(std::process::id()).ok_or(io::ErrorKind::Unsupported)?;
    if TRAIL.set(Mutex::new(Trail::of(&us.identity()))).is_ok() {
        std::thread::Builder::new().spawn(|| {
            while fresh_trail().is_some() {
                std::thread::sleep(LOOK_INTERVAL);
            }
        })?;
    }
    Ok(())
}

fn fresh_trail() -> Option<Trail> {
    let mut trail = TRAIL.get()?.lock().ok()?;
    trail.look();
    Some(trail.clone())
}

/// Names `supervisor` in the environment of `command`, and gives the command a process group of
/// its own, as Ctrl-C is for the supervisor to act on.
pub fn mark_and_detach(command: &mut Command, supervisor: &Process) {
    command.env(MARK, mark_of(supervisor)).process_group(0);
}

/// The variable for another command of ours, such as a check, if its orphans are found by the mark.
pub(super) fn mark_if_needed() -> Option<(&'static str, String)> {
    Some((MARK, mark_of(&TRAIL.get()?.lock().ok()?.supervisor)))
}

fn mark_of(supervisor: &Process) -> String {
    format!("{}-{}-{}", supervisor.pid, supervisor.started, supervisor.boot)
}

/// Gives the id of `child`, by which [`reap`] will know it.
pub fn follow(child: Child) -> u32 {
    child.id()
}

/// Collects every child that has ended, and gives the status of `wanted` if it is among them. No
/// other thread may be waiting for a child.
pub fn reap(wanted: u32) -> Option<ExitStatus> {
    let ended = std::iter::from_fn(|| sys::wait(WaitOptions::NOHANG).ok().flatten());
    let is_wanted = |(pid, _): &(Pid, _)| u32::try_from(pid.as_raw_pid()) == Ok(wanted);
    ended.filter(is_wanted).last().map(|(_, status)| ExitStatus::from_raw(status.as_raw()))
}

/// Ends all that is below this process. Gives how many there were, or one that would not end.
pub fn end_descendants() -> Result<usize, ProcessInfo> {
    let us = std::process::id();
    let Some(trail) = fresh_trail() else { return end(|stat| stat.parent == us) };
    let ended = end(|stat| stat.parent == us || has_strayed(&trail, stat));
    fresh_trail();
    ended
}

/// Ends all that `supervisor`, which is dead, had marked or noted, and all that is below those.
pub fn end_survivors(supervisor: &Process) -> Result<usize, ProcessInfo> {
    let own: HashSet<_> =
        process::ancestors().map(|it| it.pid).chain([std::process::id()]).collect();
    let mut trail = Trail::of(supervisor);
    trail.look();
    let ended = end(|stat| !own.contains(&stat.pid) && has_strayed(&trail, stat));
    // With nothing left to note, the look removes the notes.
    trail.look();
    ended
}

/// Whether it was started below the supervisor of `trail`, whatever its parent is now.
fn has_strayed(trail: &Trail, stat: &ProcessInfo) -> bool {
    trail.holds(stat)
        || stat.identity().started >= trail.supervisor.started
            && stat.has_variable(&format!("{MARK}={}", mark_of(&trail.supervisor)))
            && !trail::is_started_by_our_recorder(stat)
}

fn end(is_root: impl Fn(&ProcessInfo) -> bool) -> Result<usize, ProcessInfo> {
    let (began, mut pause) = (Instant::now(), Duration::from_millis(1));
    let mut asked = Vec::<Process>::new();
    loop {
        // One that was found stays found, even after the parent that led to it has ended.
        let members = with_descendants(|stat| asked.contains(&stat.identity()) || is_root(stat));
        match members.first() {
            None => return Ok(asked.len()),
            Some(stubborn) if began.elapsed() > GRACE + LAST_PATIENCE => {
                return Err(stubborn.clone());
            }
            Some(_) => {}
        }
        for member in members.iter().map(ProcessInfo::identity) {
            let is_new = !asked.contains(&member);
            if began.elapsed() > GRACE {
                signal(&member, Signal::KILL);
            } else if is_new {
                signal(&member, Signal::TERM);
            }
            asked.extend(is_new.then_some(member));
        }
        std::thread::sleep(pause);
        pause = (pause * 2).min(Duration::from_millis(20));
    }
}

/// The processes that `is_root` picks, and all below them. Parents come first,
/// so that a script does not go on to its next command when this one ends.
fn with_descendants(is_root: impl Fn(&ProcessInfo) -> bool) -> Vec<ProcessInfo> {
    let (mut members, mut others): (Vec<_>, Vec<_>) = process::all().partition(is_root);
    members.retain(|stat| !stat.is_our_recorder());
    members.sort_by_key(|stat| (stat.identity().started, stat.pid));
    let mut next = 0;
    while let Some(parent) = members.get(next).map(|stat| stat.pid) {
        let children = others.extract_if(.., |stat| stat.parent == parent);
        members.extend(children.filter(|stat| !stat.is_our_recorder()));
        next += 1;
    }
    members
}

/// A pid may be reused at any moment. So a descriptor of the process is taken first, then its
/// identity is checked, and the signal is sent through the descriptor.
#[cfg(target_os = "linux")]
fn signal(process: &Process, signal: Signal) {
    let Some(pid) = process.pid.try_into().ok().and_then(Pid::from_raw) else { return };
    let pinned = sys::pidfd_open(pid, sys::PidfdFlags::empty());
    if process::liveness(process) == Liveness::Alive {
        // Some container runtimes lack the descriptors. A failure shows as a process that stays.
        pinned
            .map_or_else(
                |_| sys::kill_process(pid, signal),
                |it| sys::pidfd_send_signal(it, signal),
            )
            .ok();
    }
}

/// With no such descriptors, the identity is checked just before. macOS hands out pids in turn, so
/// all of them would have to be used up in between.
#[cfg(not(target_os = "linux"))]
fn signal(process: &Process, signal: Signal) {
    let pid = process.pid.try_into().ok().and_then(Pid::from_raw);
    if let Some(pid) = pid.filter(|_| process::liveness(process) == Liveness::Alive) {
        sys::kill_process(pid, signal).ok();
    }
}
