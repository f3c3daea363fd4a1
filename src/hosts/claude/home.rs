//! Claude Code's own folder, and the commands and plugins in it.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::hosts::skills;
use crate::system::env::Env;
use crate::system::files::read_text;

pub fn folder(env: &Env) -> Option<PathBuf> {
    env.path("CLAUDE_CONFIG_DIR").or_else(|| Some(env.home()?.join(".claude")))
}

/// The Skill tool loads commands as well as skills. A colon follows a plugin's name, or that of a
/// folder of commands.
pub fn has_command_or_plugin_skill(name: &str, root: &Path, env: &Env) -> bool {
    let holds = |base: &Path, name: &str| {
        skills::is_in(&base.join("skills"), name)
            || base.join("commands").join(name.replace(':', "/") + ".md").is_file()
    };
    let home = folder(env);
    if holds(&root.join(".claude"), name) || home.as_ref().is_some_and(|home| holds(home, name)) {
        return true;
    }
    let installed = home.and_then(|home| read_json(&home.join("plugins/installed_plugins.json")));
    let installed = installed.unwrap_or_default();
    installed["plugins"].as_object().into_iter().flatten().any(|(id, installs)| {
        let plugin = id.split('@').next().unwrap_or(id);
        let name = name.strip_prefix(&format!("{plugin}:")).unwrap_or(name);
        let installs = installs.as_array().into_iter().flatten();
        installs
            .filter(|it| it["projectPath"].as_str().is_none_or(|only| root.starts_with(only)))
            .filter_map(|it| it["installPath"].as_str())
            .any(|base| holds(Path::new(base), name))
    })
}

pub fn read_json(path: &Path) -> Option<Value> {
    serde_json::from_str(&read_text(path).ok()??).ok()
}
