//! Our own executable, and the path by which hosts and shells are to run it.
//!
//! An executable in a `node_modules` folder or a Python environment is *borrowed*. `npx`, `uvx` and
//! their like make those in a cache, and a Node version manager drops them with the version. Hooks
//! name the [`HookCopy`] in its place.

mod hook_copy;
mod installation;

use std::path::{Path, PathBuf};

pub use hook_copy::HookCopy;
use installation::COMMAND;
pub use installation::{Installation, NAME, is_node_launcher, on_path};

use super::env::Env;
use crate::model::error::{Error, ErrorKind, Result};
use crate::phrase;
use crate::shell::program_word;

/// Whether `path` ends in our name, with or without Windows' extension.
pub fn is_our_name(path: &Path) -> bool {
    path.ends_with(COMMAND)
        || path.file_name().is_some_and(|it| it.eq_ignore_ascii_case("rethread.exe"))
}

/// The best absolute path by which to run us now.
pub fn own_binary(env: &Env) -> Result<PathBuf> {
    Ok(match Installation::of_this_process(env)? {
        Installation::Lasting(path) => path,
        Installation::Borrowed(path) => {
            HookCopy::of(env).map(|copy| copy.binary()).filter(|it| it.exists()).unwrap_or(path)
        }
    })
}

/// The path to write into settings. If that is the [`HookCopy`], it may not have been made yet.
pub fn lasting_binary(env: &Env) -> Result<PathBuf> {
    match Installation::of_this_process(env)? {
        Installation::Lasting(path) => Ok(path),
        Installation::Borrowed(_) => HookCopy::of(env).map(|copy| copy.binary()).ok_or_else(|| {
            let message = phrase!(
                "cannot tell where to keep a copy of rethread for hooks to run",
                "não foi possível saber onde guardar uma cópia do rethread para os hooks"
            );
            Error::new(ErrorKind::Refused, message)
                .hint(phrase!("Set HOME or XDG_DATA_HOME.", "Defina HOME ou XDG_DATA_HOME."))
        }),
    }
}

/// What to type in a shell to run us: `rethread`, or a full path if that is not on `PATH`.
pub fn command(env: &Env) -> String {
    let off_path = on_path(env).is_none().then(|| own_binary(env).ok()).flatten();
    // A program that uses us as a library is not our command.
    let ours = off_path.filter(|path| path.ends_with(NAME));
    ours.and_then(|path| as_shell_word(&path)).unwrap_or_else(|| COMMAND.to_owned())
}

/// `path` as one word, which on Windows runs in both Git Bash and PowerShell.
pub fn as_shell_word(path: &Path) -> Option<String> {
    match cfg!(windows) {
        true => Some(program_word(path.to_str()?, '\'')),
        false => Some(shlex::try_quote(path.to_str()?).ok()?.into_owned()),
    }
}
