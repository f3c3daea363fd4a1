//! Finding and starting programs.

use std::io;
use std::os::windows::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus};

use windows_sys::Win32::System::Threading::{
    CREATE_BREAKAWAY_FROM_JOB, CREATE_NEW_PROCESS_GROUP, CREATE_NO_WINDOW,
};
use winsafe::HPROCESS;

use super::{launcher, win32};
use crate::system::env::Env;
use crate::system::{descendants, signals};

/// The variables without which programs cannot be found or started.
pub const ESSENTIAL_VARIABLES: &[&str] =
    &["PATH", "PATHEXT", "SystemRoot", "SystemDrive", "ComSpec", "TEMP", "TMP"];
/// Git's shell splits its command line by rules of its own, so the script comes in this variable.
const SCRIPT: &str = "RETHREAD_SCRIPT";
/// A bound for the search for our own handles, whose numbers are multiples of four.
const MOST_HANDLES: usize = 1 << 16;

/// The standard library looks only for an `.exe`. Given any other batch file, it escapes the
/// arguments for `cmd`, and refuses those that cannot be escaped.
pub fn named(name: &str, env: &Env) -> Command {
    let Some(path) = env.which(name) else { return Command::new(name) };
    launcher::target(&path, env).unwrap_or_else(|| Command::new(path))
}

pub fn shell(script: &str) -> Command {
    let Some(sh) = posix_shell(&Env::current()) else { return own_shell(script) };
    let mut shell = Command::new(sh);
    shell.args(["-c", &format!("eval \"${SCRIPT}\"")]).env(SCRIPT, script);
    shell
}

/// Git for Windows puts only `cmd\git.exe` on `PATH`. Its `bin\sh.exe` adds the POSIX tools.
fn posix_shell(env: &Env) -> Option<PathBuf> {
    let git = env.which("git").unwrap_or_default();
    let mut beside_git = git.ancestors().skip(2).take(2).map(|top| top.join(r"bin\sh.exe"));
    beside_git.find(|path| path.is_file()).or_else(|| env.which("sh"))
}

/// With `/s`, `cmd` takes off the outer quotes and leaves the rest as it is.
pub fn own_shell(script: &str) -> Command {
    let mut shell = Command::new(std::env::var_os("ComSpec").unwrap_or_else(|| "cmd.exe".into()));
    shell.args(["/d", "/s", "/c"]).raw_arg(format!("\"{script}\""));
    shell
}

/// The child gets a hidden console: with none, each git that it runs would open a window.
pub fn spawn_apart(command: &mut Command) -> io::Result<Child> {
    keep_handles_from_children();
    let apart = CREATE_NEW_PROCESS_GROUP | CREATE_NO_WINDOW;
    // A host may end its hook's job with the hook. Not every job lets a process leave.
    let outside_our_job = command.creation_flags(apart | CREATE_BREAKAWAY_FROM_JOB).spawn();
    outside_our_job.or_else(|_| command.creation_flags(apart).spawn())
}

/// A child inherits all that we inherited, and a host waits until the last copy of its pipe is
/// closed. A shell between the host and us passes on copies under numbers that nothing tells us.
fn keep_handles_from_children() {
    let count = HPROCESS::GetCurrentProcess().GetProcessHandleCount().ok().filter(|it| *it > 0);
    let found = (1..=MOST_HANDLES).filter(|index| win32::keep_from_children(index * 4));
    found.take(count.map_or(MOST_HANDLES, |count| count as usize)).for_each(drop);
}

pub fn kill_group(child: &Child) -> io::Result<()> {
    descendants::kill_tree(child.id());
    Ok(())
}

/// The console sends Ctrl-C to both of us, and it is the child's to act on.
pub fn run_instead(command: &mut Command) -> io::Result<ExitStatus> {
    let _ignoring = signals::listen(drop)?;
    command.status()
}
