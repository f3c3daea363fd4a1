//! Who a process is, and whether it is still there.

mod command_line;
#[cfg(any(target_os = "macos", all(unix, test)))]
mod darwin;
#[cfg_attr(not(any(target_os = "macos", windows)), path = "linux.rs")]
#[cfg_attr(target_os = "macos", path = "macos.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod kernel;
mod list;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use command_line::{SHELLS, is_command_of, is_listed};
#[cfg(unix)]
pub(super) use kernel::ignored_signals;
use kernel::{BOOT, NAMESPACE};
pub use list::ProcessList;

use crate::model::event::Process;
use crate::model::time::Time;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Liveness {
    Alive,
    Gone,
    /// It belongs to another PID namespace or system, so we cannot see it either way.
    Unknown,
    /// A process that could be the one is alive, and nothing says whether it is.
    Likely,
}

/// What the kernel says of a live process.
#[derive(Clone, Debug)]
pub struct ProcessInfo {
    pub pid: u32,
    pub name: String,
    pub parent: u32,
    pub(super) session: u32,
    tty: u64,
    started: u64,
}

impl ProcessInfo {
    /// None also for a process that has exited and only waits to be reaped.
    pub fn of(pid: u32) -> Option<Self> {
        kernel::stat(pid)
    }

    pub fn identity(&self) -> Process {
        let (boot, namespace) = (BOOT.clone(), NAMESPACE.clone());
        Process { pid: self.pid, started: self.started, boot, namespace }
    }

    /// Names the terminal window. Its number alone would not do: numbers are reused.
    pub fn terminal(&self) -> Option<String> {
        let leader = ProcessInfo::of(self.session).filter(|_| self.tty != 0)?;
        Some(format!("{}-{}-{}", self.tty, leader.pid, leader.started))
    }

    pub fn arguments(&self) -> Vec<String> {
        kernel::arguments(self.pid)
    }

    pub fn started_at(&self) -> Time {
        kernel::started_at(self.started)
    }

    /// Whether it only passes a host's call on to us: a shell, or the launcher of our npm package.
    pub fn is_go_between(&self) -> bool {
        self.is_shell() || self.name == "node" && self.runs("rethread")
    }

    /// Whether it is `program`, or an interpreter that runs it.
    pub fn runs(&self, program: &str) -> bool {
        is_command_of(&self.arguments(), program)
    }

    /// Its first argument that is neither an option nor an option's value. `switches` lists the
    /// options that take no value.
    pub fn subcommand(&self, switches: &str) -> Option<String> {
        command_line::subcommand(&self.arguments(), switches).map(str::to_owned)
    }

    /// Whether it was started with `entry`, as `NAME=value`, in its environment.
    pub fn has_variable(&self, entry: &str) -> bool {
        kernel::has_variable(self.pid, entry)
    }

    /// Its working folder.
    pub fn folder(&self) -> Option<PathBuf> {
        kernel::folder(self.pid)
    }

    /// `file` has its links resolved.
    pub fn has_open(&self, file: &Path) -> bool {
        kernel::has_open(self.pid, file)
    }

    /// When its standard input was last read from.
    pub fn last_input(&self) -> Option<SystemTime> {
        kernel::last_input(self.pid)
    }

    pub fn works_in(&self, root: &Path) -> bool {
        self.folder().is_some_and(|folder| folder.starts_with(root))
    }

    /// A hook leaves `rethread settle` or `rethread look` behind to finish the record. Each ends by
    /// itself.
    pub(super) fn is_our_recorder(&self) -> bool {
        self.name == "rethread"
            && self.arguments().get(1).is_some_and(|it| it == "settle" || it == "look")
    }

    pub fn is_shell(&self) -> bool {
        self.name == "env" || is_listed(SHELLS, &self.name)
    }
}

/// This process's parent, its parent, and so on.
pub fn ancestors() -> impl Iterator<Item = ProcessInfo> {
    let parent = ProcessInfo::of(cfg_select! {
        windows => kernel::own_parent(),
        _ => std::os::unix::process::parent_id(),
    });
    std::iter::successors(parent, |stat| ProcessInfo::of(stat.parent))
}

/// Every live process that we can see.
pub fn all() -> impl Iterator<Item = ProcessInfo> {
    kernel::all()
}

/// A process that is running the shell command `command` under `root` now.
pub fn running(command: &str, root: &Path) -> Option<u32> {
    // Hosts wrap a command in quotes of their own, so it is compared without any.
    let bare = |text: &str| text.replace(['\'', '"', '\\'], "");
    let command = bare(command.trim_end_matches([' ', '&']));
    let runs_it = |stat: &ProcessInfo| {
        let line = bare(&stat.arguments().join(" "));
        let wrapped = || {
            [" -c ", "eval ", " -Command "].iter().flat_map(|lead| line.split(lead).skip(1)).any(
                |rest| {
                    rest.strip_prefix(&command).is_some_and(|after| {
                        after.is_empty() || after.starts_with(" <") || after.starts_with(" &")
                    })
                },
            )
        };
        line == command || stat.is_shell() && wrapped()
    };
    all().filter(|stat| stat.works_in(root)).find(runs_it).map(|stat| stat.pid)
}

/// Returns after `patience`, or sooner if the process `pid` ends and the system says so.
pub fn wait_for_exit(pid: u32, patience: Duration) {
    let began = Instant::now();
    let has_ended = kernel::wait_for_exit(pid, patience);
    // Until its parent has reaped it, a process that has ended still counts as there.
    let pause =
        if has_ended { Duration::from_millis(1) } else { patience.saturating_sub(began.elapsed()) };
    std::thread::sleep(pause);
}

#[cfg(windows)]
use kernel::is_closed_to_us;

/// Only Windows hides when another user's process started.
#[cfg(not(windows))]
fn is_closed_to_us(_pid: u32) -> bool {
    false
}

pub fn liveness(process: &Process) -> Liveness {
    // A container or WSL shares a project with the system around it, and both run at once.
    let is_linux = |boot: &str| !matches!(boot, "macos" | "windows");
    if is_linux(&process.boot) != is_linux(&BOOT) {
        Liveness::Unknown
    } else if process.boot != *BOOT {
        Liveness::Gone
    } else if process.namespace != *NAMESPACE {
        Liveness::Unknown
    } else if ProcessInfo::of(process.pid).is_some_and(|stat| stat.started == process.started) {
        Liveness::Alive
    } else if is_closed_to_us(process.pid) {
        Liveness::Unknown
    } else {
        Liveness::Gone
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reused_pid_is_not_the_same_process() {
        let us = ProcessInfo::of(std::process::id()).unwrap().identity();
        assert_eq!(liveness(&us), Liveness::Alive);
        assert_eq!(liveness(&Process { started: us.started + 1, ..us.clone() }), Liveness::Gone);
        let on = |boot: &str| liveness(&Process { boot: boot.into(), ..us.clone() });
        if cfg!(target_os = "linux") {
            assert_eq!(on("earlier"), Liveness::Gone);
            assert_eq!([on("macos"), on("windows")], [Liveness::Unknown; 2]);
        } else {
            assert_eq!(on("a boot of Linux"), Liveness::Unknown);
        }
        assert_eq!(liveness(&Process { namespace: "other".into(), ..us }), Liveness::Unknown);
    }
}
