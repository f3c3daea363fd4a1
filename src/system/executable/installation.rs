//! Where our executable is installed, and whether that place will last.

use std::path::{Path, PathBuf};

use crate::model::error::{AtPath, Result};
use crate::system::env::Env;
use crate::system::files::resolve;

pub const COMMAND: &str = "rethread";
/// The name of our executable's file.
pub const NAME: &str = if cfg!(windows) { "rethread.exe" } else { COMMAND };

/// How the running executable is installed.
pub enum Installation {
    /// At a path that outlives an upgrade.
    Lasting(PathBuf),
    Borrowed(PathBuf),
}

impl Installation {
    /// A package manager's link outlives an upgrade and its target does not, so a link that leads
    /// to us is preferred. `uv tool` and `pipx` put such a link outside the environment.
    pub fn of_this_process(env: &Env) -> Result<Self> {
        let running = running()?;
        let called = std::env::args_os().next().map(PathBuf::from);
        let called = called.filter(|it| it.ends_with(NAME) && it != Path::new(NAME));
        let names = found_on_path(env).chain(called.and_then(|it| std::path::absolute(it).ok()));
        // If an upgrade has removed the running file, any of the names leads to the new one.
        let leads_to_us = |name: &PathBuf| {
            name.ends_with(NAME) && name.exists() && (resolve(name) == running || !running.exists())
        };
        let (borrowed, lasting): (Vec<_>, Vec<_>) =
            names.filter(leads_to_us).partition(|name| is_borrowed(name));
        Ok(match lasting.into_iter().next() {
            Some(name) => Self::Lasting(name),
            None if is_borrowed(&running) || !borrowed.is_empty() => Self::Borrowed(running),
            None => Self::Lasting(running),
        })
    }
}

/// The file that this process was started from, with links followed.
pub fn running() -> Result<PathBuf> {
    Ok(resolve(&std::env::current_exe().at(Path::new(NAME))?))
}

/// The `rethread` that a shell would run, unless that depends on the shell's folder. A borrowed one
/// does not count: `npx` and `uvx` put theirs on `PATH` for a single command.
pub fn on_path(env: &Env) -> Option<PathBuf> {
    found_on_path(env).find(|path| !is_borrowed(path))
}

/// Whether `command` is what npm puts on `PATH`: a script that has Node start the executable.
pub fn is_node_launcher(command: &Path) -> bool {
    let target = resolve(command);
    let is_linked = is_in_node_package(&target) && !target.ends_with(NAME);
    // On Windows npm writes a batch file beside its packages, in place of a link.
    is_linked || !command.ends_with(NAME) && command.with_file_name("node_modules").is_dir()
}

fn found_on_path(env: &Env) -> impl Iterator<Item = PathBuf> {
    let found = which::which_in_global(COMMAND, env.var("PATH"));
    found.into_iter().flatten().take_while(|path| path.is_absolute())
}

fn is_borrowed(path: &Path) -> bool {
    let environment = path.ancestors().nth(2);
    is_in_node_package(path) || environment.is_some_and(|it| it.join("pyvenv.cfg").is_file())
}

fn is_in_node_package(path: &Path) -> bool {
    path.ancestors().any(|folder| folder.ends_with("node_modules"))
}
