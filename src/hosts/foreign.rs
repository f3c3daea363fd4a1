//! The parts of a host's history that belong to other projects, and so need no second look.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::Path;

use borsh::{BorshDeserialize, BorshSerialize};

use super::Transcript;

/// Only hashes, so that one project's store does not name the others.
#[derive(Clone, Default, PartialEq, BorshSerialize, BorshDeserialize)]
pub struct Foreign(BTreeSet<u64>);

impl Foreign {
    pub fn holds_folder(&self, folder: &Path) -> bool {
        self.0.contains(&key(folder, ""))
    }

    pub fn add_folder(&mut self, folder: &Path) {
        self.0.insert(key(folder, ""));
    }

    pub fn holds_session(&self, transcript: &Transcript) -> bool {
        self.0.contains(&key(&transcript.path, &transcript.session))
    }

    pub fn add_session(&mut self, transcript: &Transcript) {
        self.0.insert(key(&transcript.path, &transcript.session));
    }
}

fn key(path: &Path, session: &str) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one((path.as_os_str(), session))
}
