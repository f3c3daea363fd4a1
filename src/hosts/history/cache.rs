//! What we have learnt by opening files in the hosts' histories, so that each is opened only once.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use borsh::{BorshDeserialize, BorshSerialize};

use super::Transcript;
use crate::model::id::quick_hash;

/// Paths are kept as hashes, so that one project's store does not name the others.
#[derive(Clone, Default, PartialEq, BorshSerialize, BorshDeserialize)]
pub struct HistoryCache {
    /// The folders and sessions of other projects.
    foreign: BTreeSet<u64>,
    /// The session's id for each file whose name holds only a part of that id.
    sessions: BTreeMap<u64, String>,
}

impl HistoryCache {
    pub fn is_foreign_folder(&self, folder: &Path) -> bool {
        self.foreign.contains(&key(folder, ""))
    }

    pub fn add_foreign_folder(&mut self, folder: &Path) {
        self.foreign.insert(key(folder, ""));
    }

    pub fn is_foreign(&self, transcript: &Transcript) -> bool {
        self.foreign.contains(&key(&transcript.path, &transcript.session))
    }

    pub fn add_foreign(&mut self, transcript: &Transcript) {
        self.foreign.insert(key(&transcript.path, &transcript.session));
    }

    pub fn session_in(&self, file: &Path) -> Option<&str> {
        self.sessions.get(&key(file, "")).map(String::as_str)
    }

    pub fn add_session(&mut self, file: &Path, session: &str) {
        self.sessions.insert(key(file, ""), session.to_owned());
    }
}

fn key(path: &Path, session: &str) -> u64 {
    quick_hash((path.as_os_str(), session))
}
