//! Where OpenCode keeps its settings, history and skills.

use std::path::{Path, PathBuf};

use super::NAME;
use crate::system::env::Env;
use crate::system::files::entries;

fn xdg_folder(env: &Env, variable: &str, default: &str) -> Option<PathBuf> {
    Some(env.path(variable).or_else(|| Some(env.home()?.join(default)))?.join(NAME))
}

pub fn config(env: &Env) -> Option<PathBuf> {
    xdg_folder(env, "XDG_CONFIG_HOME", ".config")
}

/// Builds from outside the stable channel each have a database of their own.
pub fn databases(env: &Env) -> Vec<PathBuf> {
    let Some(data) = xdg_folder(env, "XDG_DATA_HOME", ".local/share") else { return Vec::new() };
    let is_history = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        name.starts_with(NAME) && name.ends_with(".db")
    };
    match env.path("OPENCODE_DB") {
        Some(named) => Vec::from_iter(Some(data.join(named)).filter(|path| path.is_file())),
        None => entries(&data).filter(is_history).collect(),
    }
}

/// It also takes the skills that were written for other hosts.
pub fn has_skill(name: &str, root: &Path, env: &Env) -> bool {
    let bases = [Some(root.to_owned()), env.home()].into_iter().flatten();
    let shared = bases.flat_map(|base| [".opencode", ".claude", ".agents"].map(|it| base.join(it)));
    shared
        .chain(config(env))
        .chain(env.path("OPENCODE_CONFIG_DIR"))
        .flat_map(|holder| entries(&holder.join("skills")).chain(entries(&holder.join("skill"))))
        .any(|skill| skill.file_name() == Some(name.as_ref()) && skill.join("SKILL.md").is_file())
}
