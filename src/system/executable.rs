//! Our own executable, and the path by which hosts are to run it.

use std::path::{Path, PathBuf};

use super::env::Env;
use super::files::resolve;
use crate::model::error::{AtPath, Result};

/// The name of our executable's file.
pub const NAME: &str = if cfg!(windows) { "rethread.exe" } else { "rethread" };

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
