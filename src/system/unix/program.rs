//! Starting programs, and process groups.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus};

use rustix::process::{Pid, Signal, kill_process_group};

use crate::system::env::Env;

/// The variables without which programs cannot be found or started.
pub const ESSENTIAL_VARIABLES: &[&str] = &["PATH"];

pub fn named(name: &str, _: &Env) -> Command {
    Command::new(name)
}

pub fn shell(script: &str) -> Command {
    own_shell(script)
}

pub fn own_shell(script: &str) -> Command {
    let mut shell = Command::new("sh");
    shell.args(["-c", "--", script]).envs(crate::system::descendants::mark_if_needed());
    shell
}

pub fn spawn_apart(command: &mut Command) -> io::Result<Child> {
    command.process_group(0).spawn()
}

pub fn kill_group(child: &Child) -> io::Result<()> {
    Ok(kill_process_group(Pid::from_child(child), Signal::KILL)?)
}

pub fn run_instead(command: &mut Command) -> io::Result<ExitStatus> {
    Err(command.exec())
}
