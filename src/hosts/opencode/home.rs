//! Where OpenCode keeps its settings, history and skills. A host that is built on it has the same
//! folders and variables under its own name.

use std::path::PathBuf;

use super::OPENCODE;
use crate::hosts::{Host, skills};
use crate::system::env::Env;
use crate::system::files::entries;

/// The host's own name for a variable, such as `OPENCODE_DB` for `DB`.
pub fn variable(host: &Host, suffix: &str) -> String {
    format!("{}_{suffix}", host.name.to_uppercase())
}

fn xdg_folder(host: &Host, env: &Env, variable: &str, default: &str) -> Option<PathBuf> {
    Some(env.path(variable).or_else(|| Some(env.home()?.join(default)))?.join(host.name))
}

pub fn config(host: &Host, env: &Env) -> Option<PathBuf> {
    xdg_folder(host, env, "XDG_CONFIG_HOME", ".config")
}

/// Builds from outside the stable channel each have a database of their own, which in Kilo may
/// still bear OpenCode's name.
pub fn databases(host: &Host, env: &Env) -> Vec<PathBuf> {
    let Some(data) = xdg_folder(host, env, "XDG_DATA_HOME", ".local/share") else {
        return Vec::new();
    };
    let is_history = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        (name.starts_with(host.name) || name.starts_with(OPENCODE.name)) && name.ends_with(".db")
    };
    match env.path(&variable(host, "DB")) {
        Some(named) => Vec::from_iter(Some(data.join(named)).filter(|path| path.is_file())),
        None => entries(&data).filter(is_history).collect(),
    }
}

/// A variable may name one more folder of settings.
pub fn has_skill_in_added_folder(host: &Host, name: &str, env: &Env) -> bool {
    let holds = |folder: PathBuf| {
        ["skills", "skill"].iter().any(|it| skills::is_in(&folder.join(it), name))
    };
    env.path(&variable(host, "CONFIG_DIR")).is_some_and(holds)
}
