//! Starting other programs.

use std::io;
use std::process::{Child, Command, ExitStatus};

use super::env::Env;
use super::os::program as os;

/// The program that a person would start by typing `name`. Its arguments reach it as they are.
pub fn named(name: &str, env: &Env) -> Command {
    os::named(name, env)
}

/// A POSIX shell, set to run the command line `script`. On Windows that is the one which comes with
/// git, or else [`own_shell`].
pub fn shell(script: &str) -> Command {
    os::shell(script)
}

/// The shell that every installation of the system has, set to run `script`: `sh` or `cmd`.
pub fn own_shell(script: &str) -> Command {
    os::own_shell(script)
}

/// Leaves `command` only those variables of `env` without which no program runs.
pub fn empty_environment(command: &mut Command, env: &Env) {
    let kept = os::ESSENTIAL_VARIABLES.iter().filter_map(|name| Some((name, env.var(name)?)));
    command.env_clear().envs(kept);
}

/// Starts `command` so that it may outlive us: no Ctrl-C that is meant for us reaches it, and it
/// keeps none of our pipes open but those that it is given.
pub fn spawn_apart(command: &mut Command) -> io::Result<Child> {
    os::spawn_apart(command)
}

/// Kills a child of [`spawn_apart`], and all that it has started.
pub fn kill_group(child: &Child) -> io::Result<()> {
    os::kill_group(child)
}

/// Runs `command` in place of this process. Windows cannot do that, so there we wait for it, and
/// the caller is to exit with its status.
pub fn run_instead(command: &mut Command) -> io::Result<ExitStatus> {
    os::run_instead(command)
}
