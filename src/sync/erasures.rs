//! The tasks that were forgotten by the user or pruned by `gc` here, so that no remote brings them
//! back.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::model::error::{AtPath, Error, Result};
use crate::model::id::TaskId;
use crate::store::Store;
use crate::system::files::{self, absent_is_none};

const FILE: &str = "erased.json";

/// By the task's key. Change it only under the `sync` lock.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Erasures(pub BTreeMap<String, Erasure>);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Erasure {
    /// When it was last erased. Later work on it is sent under this number.
    pub epoch: i64,
    /// The epoch of its tombstone; zero if it was only pruned.
    pub forgotten: i64,
    /// The user forgot it here, so every remote is told.
    pub by_us: bool,
    /// How far each journal went when it was pruned, by alias. Work past that brings it back.
    pub pruned: BTreeMap<String, i64>,
}

impl Erasures {
    pub fn load(store: &Store) -> Result<Self> {
        let path = store.folder().join(FILE);
        let Some(stored) = absent_is_none(std::fs::read(&path)).at(&path)? else {
            return Ok(Self::default());
        };
        serde_json::from_slice(&stored)
            .map_err(|error| Error::malformed(&path, Some(error.line()), &error.to_string()))
    }

    pub fn keep(&self, store: &Store) -> Result<()> {
        let json = serde_json::to_vec(self).unwrap_or_default();
        files::replace_private(&store.folder().join(FILE), &json)
    }

    pub fn epoch(&self, key: &str) -> i64 {
        self.0.get(key).map_or(0, |it| it.epoch)
    }

    pub fn forgotten(&self, key: &str) -> i64 {
        self.0.get(key).map_or(0, |it| it.forgotten)
    }

    /// Whether the task was forgotten, so that nothing more of it may be sent or received. A
    /// format's task is never barred, because its id may name new work later.
    pub fn bars(&self, task: &TaskId) -> bool {
        !self.0.is_empty() && !task.as_str().contains(':') && self.forgotten(&task.key()) > 0
    }

    pub fn forget(&mut self, key: &str, epoch: i64) -> &mut Erasure {
        let erasure = self.0.entry(key.to_owned()).or_default();
        (erasure.epoch, erasure.forgotten) = (erasure.epoch.max(epoch), epoch);
        erasure.pruned.clear();
        erasure
    }
}
