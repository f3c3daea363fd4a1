//! Which tasks are shared with a remote. No other task is sent there.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::{Erasures, Sent, remote_key};
use crate::git::Remote;
use crate::model::error::{AtPath, Result};
use crate::model::id::TaskId;
use crate::model::task::Task;
use crate::store::Store;
use crate::system::files;

const FOLDER: &str = "sync/shared";

#[derive(Clone)]
pub struct Shared {
    path: PathBuf,
    /// Each task's key, and when that task had last been forgotten by then. A format's id may come
    /// to name other work, which is not shared because the forgotten work was.
    keys: BTreeMap<String, i64>,
    has_changed: bool,
    /// No list was stored, as before the first sync of this release.
    pub is_new: bool,
}

impl Shared {
    pub fn load(store: &Store, remote: &Remote, erasures: &Erasures) -> Result<Self> {
        let path = store.folder().join(FOLDER).join(remote_key(remote));
        let stored = files::read_text(&path)?;
        let keys = stored.as_deref().and_then(|it| serde_json::from_str(it).ok());
        let mut shared = Self {
            path,
            keys: keys.unwrap_or_default(),
            has_changed: false,
            is_new: stored.is_none(),
        };
        // Whatever an earlier release sent counts as shared. The remote shows that too, but a dry
        // run does not contact it.
        if shared.is_new {
            shared.add(Sent::to(store, remote).tasks().map(TaskId::key), erasures);
        }
        shared.keys.retain(|key, forgotten| *forgotten >= erasures.forgotten(key));
        Ok(shared)
    }

    /// A task that took in another holds its words, so both must be shared.
    pub fn holds(&self, task: &Task) -> bool {
        keys_of(task).all(|key| self.keys.contains_key(&key))
    }

    pub fn names(&self, task: &TaskId) -> bool {
        self.keys.contains_key(&task.key())
    }

    pub fn share(&mut self, task: &Task, erasures: &Erasures) {
        self.add(keys_of(task), erasures);
    }

    pub fn add(&mut self, keys: impl IntoIterator<Item = String>, erasures: &Erasures) {
        for key in keys {
            let forgotten = erasures.forgotten(&key);
            self.has_changed |= self.keys.insert(key, forgotten) != Some(forgotten);
        }
    }

    pub fn keep(&self) -> Result<()> {
        if !self.has_changed {
            return Ok(());
        }
        let stored = serde_json::to_vec(&self.keys).map_err(std::io::Error::from).at(&self.path)?;
        files::replace_private(&self.path, &stored)
    }
}

fn keys_of(task: &Task) -> impl Iterator<Item = String> {
    [&task.id].into_iter().chain(&task.merged).map(TaskId::key)
}
