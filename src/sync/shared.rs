//! Which tasks are shared with a remote. No other task is sent there.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::{Erasures, Sent, remote_key};
use crate::model::error::{AtPath, Result};
use crate::model::id::TaskId;
use crate::repo::Remote;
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
}

impl Shared {
    pub fn load(store: &Store, remote: &Remote, erasures: &Erasures) -> Result<Self> {
        let path = store.folder().join(FOLDER).join(remote_key(remote));
        let stored = files::read_text(&path)?;
        let keys = stored.as_deref().and_then(|it| serde_json::from_str(it).ok());
        let mut shared = Self { path, keys: keys.unwrap_or_default(), has_changed: false };
        // What has been sent is shared. The remote says so too, but a dry run does not ask it.
        if stored.is_none() {
            shared.add(Sent::to(store, remote).tasks().map(TaskId::key), erasures);
        }
        shared.keys.retain(|key, forgotten| *forgotten >= erasures.forgotten(key));
        Ok(shared)
    }

    pub fn holds(&self, task: &TaskId) -> bool {
        self.keys.contains_key(&task.key())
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
        files::replace(&self.path, &stored, Some(0o600))
    }
}
