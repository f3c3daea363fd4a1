//! What can be worked out again. A cache is whole or absent, and losing one costs only time.

use std::fs::File;
use std::path::PathBuf;

use borsh::{BorshDeserialize, BorshSerialize};

use super::{Store, checksum};
use crate::system::files;

/// An open cache file. It stays readable even if another process replaces the cache.
pub struct Cached {
    file: File,
    bytes: u64,
}

impl Store {
    pub fn cache_path(&self, name: &str) -> PathBuf {
        self.folder.join("cache").join(name)
    }

    pub fn cached(&self, name: &str) -> Option<Cached> {
        let file = File::open(self.cache_path(name)).ok()?;
        Some(Cached { bytes: file.metadata().ok()?.len(), file })
    }

    /// A failure is ignored: a store that cannot be written is still read, only more slowly.
    pub fn keep_cache(&self, name: &str, label: &str, value: &impl BorshSerialize) {
        let keep = || -> std::io::Result<File> {
            let draft = files::draft_in(&self.cache_path(""))?;
            files::keep_as(checksum::write(label, value, draft)?, &self.cache_path(name))
        };
        keep().ok();
    }
}

impl Cached {
    /// None unless it is whole, and was kept with the same `label`.
    pub fn read<T: BorshDeserialize>(self, label: &str) -> Option<T> {
        checksum::read(label, self.file, self.bytes)
    }
}
