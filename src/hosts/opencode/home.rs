//! Where OpenCode keeps its settings, history and skills.

use std::path::{Path, PathBuf};

use super::OPENCODE;
use crate::hosts::skills;
use crate::system::env::Env;
use crate::system::files::entries;

fn xdg_folder(env: &Env, variable: &str, default: &str) -> Option<PathBuf> {
    Some(env.path(variable).or_else(|| Some(env.home()?.join(default)))?.join(OPENCODE.name))
}

pub fn config(env: &Env) -> Option<PathBuf> {
    xdg_folder(env, "XDG_CONFIG_HOME", ".config")
}

/// Builds from outside the stable channel each have a database of their own.
pub fn databases(env: &Env) -> Vec<PathBuf> {
    let Some(data) = xdg_folder(env, "XDG_DATA_HOME", ".local/share") else { return Vec::new() };
    let is_history = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        name.starts_with(OPENCODE.name) && name.ends_with(".db")
    };
    match env.path("OPENCODE_DB") {
        Some(named) => Vec::from_iter(Some(data.join(named)).filter(|path| path.is_file())),
        None => entries(&data).filter(is_history).collect(),
    }
}

/// A variable may name one more folder of settings.
pub fn has_skill_in_added_folder(name: &str, _: &Path, env: &Env) -> bool {
    let holds = |folder: PathBuf| {
        ["skills", "skill"].iter().any(|it| skills::is_in(&folder.join(it), name))
    };
    env.path("OPENCODE_CONFIG_DIR").is_some_and(holds)
}
