//! Our own executable, and starting other programs.

use std::io;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};

use rustix::process::{Pid, Signal, kill_process_group};

use super::env::Env;
use super::files::resolve;
use crate::model::error::{AtPath, Result};

const NAME: &str = "rethread";

/// The absolute path to write down for running us later. A package manager's link outlives an
/// upgrade and its target does not, so a link that leads to us is preferred.
pub fn own_binary(env: &Env) -> Result<PathBuf> {
    let running = resolve(&std::env::current_exe().at(Path::new(NAME))?);
    let called = std::env::args_os().next().map(PathBuf::from);
    let called = called.filter(|it| it.ends_with(NAME) && it != Path::new(NAME));
    let mut names =
        on_path(env).into_iter().chain(called.and_then(|it| std::path::absolute(it).ok()));
    // If an upgrade has removed the running file, any of the names leads to the new one.
    let leads_to_us =
        |name: &PathBuf| name.exists() && (resolve(name) == running || !running.exists());
    Ok(names.find(leads_to_us).unwrap_or(running))
}

/// The `rethread` that a shell would run, unless that depends on the shell's folder.
pub fn on_path(env: &Env) -> Option<PathBuf> {
    env.which(NAME).filter(|path| path.is_absolute())
}

/// The system's shell, set to run the command line `script`.
pub fn shell(script: &str) -> Command {
    let mut shell = Command::new("sh");
    shell.args(["-c", "--", script]);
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
