//! Where a host looks for skills. A skill is a folder with a `SKILL.md` in it.

use std::path::{Path, PathBuf};

use super::Host;
use crate::system::env::Env;

/// The folders that hold skills.
pub struct Skills {
    pub in_project: &'static [&'static str],
    /// In the user's home folder.
    pub in_home: &'static [&'static str],
    /// In the host's own folder for the user.
    pub in_config: &'static [&'static str],
    /// Finds a skill, by its name and the project's root, where no fixed path leads to it.
    pub elsewhere: Option<fn(&str, &Path, &Env) -> bool>,
}

impl Host {
    /// Whether the host can load the skill `name` in the project at `root`.
    pub fn has_skill(&self, name: &str, root: &Path, env: &Env) -> bool {
        // The name comes from a prompt or a file, and must not act as a path.
        if name.contains(['/', '\\']) || name.split(':').any(|it| matches!(it, "" | "." | "..")) {
            return false;
        }
        let is_under = |base: Option<PathBuf>, folders: &[&str]| {
            base.is_some_and(|base| folders.iter().any(|folder| is_in(&base.join(folder), name)))
        };
        is_under(Some(root.to_owned()), self.skills.in_project)
            || is_under(env.home(), self.skills.in_home)
            || is_under((self.folder.of_user)(env), self.skills.in_config)
            || self.skills.elsewhere.is_some_and(|find| find(name, root, env))
    }
}

pub fn is_in(folder: &Path, name: &str) -> bool {
    folder.join(name).join("SKILL.md").is_file()
}
