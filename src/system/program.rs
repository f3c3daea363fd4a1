//! Starting other programs.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};

use rustix::process::{Pid, Signal, kill_process_group};

/// The system's shell, set to run the command line `script`.
pub fn shell(script: &str) -> Command {
    let mut shell = Command::new("sh");
    shell.args(["-c", "--", script]).envs(crate::system::descendants::mark_if_needed());
    shell
}

/// Starts `command` in a process group of its own, which signals meant for ours do not reach.
pub fn spawn_apart(command: &mut Command) -> io::Result<Child> {
    command.process_group(0).spawn()
}

/// Kills a child of [`spawn_apart`], and all in its group.
pub fn kill_group(child: &Child) -> io::Result<()> {
    Ok(kill_process_group(Pid::from_child(child), Signal::KILL)?)
}

/// Runs `command` in place of this process. Returns only if that fails.
pub fn run_instead(command: &mut Command) -> io::Error {
    command.exec()
}
