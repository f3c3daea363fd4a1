//! Finding and ending all the processes that a supervised host starts.
//!
//! The supervisor puts itself in a job, which then holds all that is below it and lets none leave.

use std::io;
use std::os::windows::process::CommandExt;
use std::process::{Child, Command, ExitStatus};
use std::sync::{LazyLock, Mutex, PoisonError};
use std::time::{Duration, Instant};

use win32job::{ExtendedLimitInfo, Job, JobError};
use windows_sys::Win32::System::Threading::CREATE_NEW_PROCESS_GROUP;

use super::process::{self, ProcessInfo};
use super::signals::{self, Caught};
use crate::model::event::Process;

/// Names the supervisor to all below it.
pub const MARK: &str = "RETHREAD_RUN";
/// How long a process has to be gone once it is killed.
const PATIENCE: Duration = Duration::from_secs(10);

static JOB: LazyLock<Result<Job, JobError>> = LazyLock::new(|| {
    let job = Job::create()?;
    job.assign_current_process().map(|()| job)
});
/// The last child that ended, until it is reaped.
static ENDED: Mutex<Option<(u32, ExitStatus)>> = Mutex::new(None);

pub fn adopt_orphans() -> io::Result<()> {
    JOB.as_ref().map(drop).map_err(io::Error::other)
}

/// Names `supervisor` in the environment of `command`, and gives the command a process group of
/// its own, as Ctrl-C is for the supervisor to act on. If we are killed between this and
/// [`end_descendants`], Windows ends all that is in the job.
pub fn mark_and_detach(command: &mut Command, supervisor: &Process) {
    set_limits(ExtendedLimitInfo::new().limit_kill_on_job_close());
    let mark = format!("{}-{}-{}", supervisor.pid, supervisor.started, supervisor.boot);
    command.env(MARK, mark).creation_flags(CREATE_NEW_PROCESS_GROUP);
}

/// Gives the id of `child`. Its end is told as [`Caught::ChildEnded`], and [`reap`] then has its
/// status.
pub fn follow(mut child: Child) -> u32 {
    let pid = child.id();
    std::thread::spawn(move || {
        let ended = child.wait().ok().map(|status| (pid, status));
        *ENDED.lock().unwrap_or_else(PoisonError::into_inner) = ended;
        signals::tell(Caught::ChildEnded);
    });
    pid
}

/// [`adopt_orphans`] has shown that the job is ours to change.
fn set_limits(limits: &ExtendedLimitInfo) {
    if let Ok(job) = &*JOB {
        job.set_extended_limit_info(limits).ok();
    }
}

/// The status of `wanted`, if it has ended.
pub fn reap(wanted: u32) -> Option<ExitStatus> {
    let mut ended = ENDED.lock().unwrap_or_else(PoisonError::into_inner);
    ended.take_if(|(pid, _)| *pid == wanted).map(|(_, status)| status)
}

/// Ends all that is below this process. Gives how many there were, or one that would not end.
/// Windows has no way to ask a console program to end, so they are killed at once.
pub fn end_descendants() -> Result<usize, ProcessInfo> {
    let (began, mut killed) = (Instant::now(), Vec::new());
    loop {
        let members = members();
        match members.first() {
            None => break,
            Some(stubborn) if began.elapsed() > PATIENCE => return Err(stubborn.clone()),
            Some(_) => members.iter().for_each(ProcessInfo::kill),
        }
        killed.extend(members.iter().map(|it| it.pid));
        std::thread::sleep(Duration::from_millis(10));
    }
    // Only our recorders are left, and they may outlive us.
    set_limits(&ExtendedLimitInfo::new());
    killed.sort_unstable();
    killed.dedup();
    Ok(killed.len())
}

/// A supervisor that was killed has taken its job with it.
pub fn end_survivors(_supervisor: &Process) -> Result<usize, ProcessInfo> {
    Ok(0)
}

/// Kills the process `pid` and all below it.
pub(super) fn kill_tree(pid: u32) {
    split_off_trees(&mut process::all().collect(), |it| it.pid == pid)
        .iter()
        .for_each(ProcessInfo::kill);
}

/// The job's processes, without ourselves and our recorders. Parents come first, so that a script
/// does not go on to its next command when this one ends.
fn members() -> Vec<ProcessInfo> {
    let pids = JOB.iter().flat_map(Job::query_process_id_list).flatten();
    let pids = pids.filter_map(|pid| pid.try_into().ok()).filter(|pid| *pid != std::process::id());
    let mut members = Vec::from_iter(pids.filter_map(ProcessInfo::of));
    split_off_trees(&mut members, ProcessInfo::is_our_recorder);
    members.sort_by_key(|it| it.identity().started);
    members
}

/// Takes out of `all` the processes that `is_root` picks, and then those below them.
fn split_off_trees(
    all: &mut Vec<ProcessInfo>,
    is_root: impl Fn(&ProcessInfo) -> bool,
) -> Vec<ProcessInfo> {
    let mut trees = Vec::from_iter(all.extract_if(.., |it| is_root(it)));
    let mut next = 0;
    while let Some(parent) = trees.get(next).map(|it| it.pid) {
        trees.extend(all.extract_if(.., |it| it.parent == parent));
        next += 1;
    }
    trees
}
