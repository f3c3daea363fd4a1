//! Who a process is, and whether it is still there. Read from Linux's `/proc`; where there is
//! none, no process can be identified.

use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use crate::model::event::Process;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Liveness {
    Alive,
    Gone,
    /// It belongs to another PID namespace, so we cannot see it either way.
    Unknown,
}

/// What the kernel says of a live process.
#[derive(Clone, Debug)]
pub struct Stat {
    pub pid: u32,
    pub name: String,
    pub parent: u32,
    session: u32,
    tty: u64,
    started: u64,
}

static BOOT: LazyLock<String> = LazyLock::new(|| {
    fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default().trim().to_owned()
});
static NAMESPACE: LazyLock<String> = LazyLock::new(|| {
    fs::read_link("/proc/self/ns/pid").unwrap_or_default().to_string_lossy().into_owned()
});

impl Stat {
    /// None also for a process that has exited and only waits to be reaped.
    pub fn of(pid: u32) -> Option<Self> {
        let line = fs::read(format!("/proc/{pid}/stat")).ok()?;
        let line = String::from_utf8_lossy(&line);
        // The name is in brackets and may itself hold spaces and brackets.
        let (name, rest) = line.split_once('(')?.1.rsplit_once(") ")?;
        let fields: Vec<&str> = rest.split(' ').collect();
        if matches!(*fields.first()?, "Z" | "X") {
            return None;
        }
        Some(Self {
            pid,
            name: name.to_owned(),
            parent: fields.get(1)?.parse().ok()?,
            session: fields.get(3)?.parse().ok()?,
            tty: fields.get(4)?.parse().ok()?,
            started: fields.get(19)?.parse().ok()?,
        })
    }

    pub fn identity(&self) -> Process {
        let (boot, namespace) = (BOOT.clone(), NAMESPACE.clone());
        Process { pid: self.pid, started: self.started, boot, namespace }
    }

    /// Names the terminal window. Its number alone would not do: numbers are reused.
    pub fn terminal(&self) -> Option<String> {
        let leader = Stat::of(self.session).filter(|_| self.tty != 0)?;
        Some(format!("{}-{}-{}", self.tty, leader.pid, leader.started))
    }

    pub fn arguments(&self) -> Vec<String> {
        let line = fs::read(format!("/proc/{}/cmdline", self.pid)).unwrap_or_default();
        String::from_utf8_lossy(&line).split_terminator('\0').map(str::to_owned).collect()
    }

    /// Whether it was started with `entry`, as `NAME=value`, in its environment.
    pub fn has_variable(&self, entry: &str) -> bool {
        let all = fs::read(format!("/proc/{}/environ", self.pid)).unwrap_or_default();
        all.split(|byte| *byte == 0).any(|it| it == entry.as_bytes())
    }

    fn works_in(&self, root: &Path) -> bool {
        fs::read_link(format!("/proc/{}/cwd", self.pid))
            .is_ok_and(|folder| folder.starts_with(root))
    }

    pub fn is_shell(&self) -> bool {
        matches!(self.name.as_str(), "sh" | "bash" | "dash" | "zsh" | "fish" | "ksh" | "env")
    }
}

/// This process's parent, its parent, and so on.
pub fn ancestors() -> impl Iterator<Item = Stat> {
    let parent = Stat::of(std::os::unix::process::parent_id());
    std::iter::successors(parent, |stat| Stat::of(stat.parent))
}

/// Every live process that we can see.
pub fn all() -> impl Iterator<Item = Stat> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| Stat::of(entry.file_name().to_str()?.parse().ok()?))
}

/// A process that is running the shell command `command` under `root` now.
pub fn running(command: &str, root: &Path) -> Option<u32> {
    // Hosts wrap a command in quotes of their own, so it is compared without any.
    let bare = |text: &str| text.replace(['\'', '"', '\\'], "");
    let command = bare(command.trim_end_matches([' ', '&']));
    let runs_it = |stat: &Stat| {
        let line = bare(&stat.arguments().join(" "));
        let wrapped = || {
            [" -c ", "eval "].iter().flat_map(|lead| line.split(lead).skip(1)).any(|rest| {
                rest.strip_prefix(&command).is_some_and(|after| {
                    after.is_empty() || after.starts_with(" <") || after.starts_with(" &")
                })
            })
        };
        line == command || stat.is_shell() && wrapped()
    };
    all().filter(|stat| stat.works_in(root)).find(runs_it).map(|stat| stat.pid)
}

pub fn liveness(process: &Process) -> Liveness {
    if process.boot != *BOOT {
        Liveness::Gone
    } else if process.namespace != *NAMESPACE {
        Liveness::Unknown
    } else if Stat::of(process.pid).is_some_and(|stat| stat.started == process.started) {
        Liveness::Alive
    } else {
        Liveness::Gone
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reused_pid_is_not_the_same_process() {
        let us = Stat::of(std::process::id()).unwrap().identity();
        assert_eq!(liveness(&us), Liveness::Alive);
        assert_eq!(liveness(&Process { started: us.started + 1, ..us.clone() }), Liveness::Gone);
        assert_eq!(liveness(&Process { boot: "other".into(), ..us.clone() }), Liveness::Gone);
        assert_eq!(liveness(&Process { namespace: "other".into(), ..us }), Liveness::Unknown);
    }
}
