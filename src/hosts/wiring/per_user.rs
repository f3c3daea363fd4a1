//! Wiring that has to be in the user's own folder, with a list of the projects that rely on it.

use std::path::Path;

use serde_json::{Value, json};

use super::settings::Settings;
use super::{Installer, Wiring, hook_table};
use crate::git::Repo;
use crate::hosts::Host;
use crate::model::error::Result;
use crate::store::Store;
use crate::system::files::FileEdit;

const PROJECTS_FILE: &str = "rethread-projects.json";

/// The shell line of a hook that acts in all projects, or else only in those that opted in.
pub fn command(host: &Host, binary: &Path, for_all_projects: bool) -> Result<String> {
    match for_all_projects {
        true => hook_table::command_for_all_projects(binary, host.name),
        false => hook_table::command(binary, host.name),
    }
}

/// On whose behalf the hooks act in the project at `root`. None if they do nothing there.
pub fn installer(host: &Host, root: &Path, for_all_projects: bool) -> Option<Installer> {
    if for_all_projects {
        return Some(Installer::User);
    }
    let store = Store::open(Repo::discover(root).store_folder()).ok()?;
    store.has_flag(host.name).then(|| Installer::Project(root.to_owned()))
}

/// The projects that opted in, each by its store. One that is not found stays: it may have moved.
pub struct Projects {
    file: Settings,
    own: Value,
    own_index: Option<usize>,
    user_wide: bool,
}

/// What it takes to leave the list.
pub struct Leaving {
    pub edits: Vec<FileEdit>,
    /// Other projects are still on it.
    pub leaves_others: bool,
}

impl Projects {
    /// The list in `home`, the host's folder for the user.
    pub fn open(home: &Path, wiring: &Wiring) -> Result<Self> {
        let file = Settings::open(&home.join(PROJECTS_FILE))?;
        let own = json!(Repo::discover(wiring.root).store_folder().to_string_lossy());
        let stores = file.get(&["stores"]).unwrap_or_default();
        let own_index =
            stores.as_array().and_then(|stores| stores.iter().position(|it| *it == own));
        Ok(Self { file, own, own_index, user_wide: wiring.user_wide })
    }

    pub fn join(mut self) -> Result<Option<FileEdit>> {
        if !self.user_wide && self.own_index.is_none() {
            self.file.push(&["stores"], self.own)?;
        }
        self.file.finish()
    }

    /// Takes this project off the list, or all of them for the user. None if it is not on it.
    pub fn leave(mut self) -> Result<Option<Leaving>> {
        match self.own_index {
            _ if self.user_wide => self.file.remove(&[])?,
            Some(index) => self.file.remove(&["stores", &index.to_string()])?,
            None => return Ok(None),
        }
        let leaves_others = self.file.get(&["stores", "0"]).is_some();
        Ok(Some(Leaving { edits: Vec::from_iter(self.file.finish()?), leaves_others }))
    }
}
