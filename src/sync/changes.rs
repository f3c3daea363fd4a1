//! Uncommitted files that travel with a task. They wait in the store until the user asks for them.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::wire::decode;
use crate::model::error::{AtPath, Result};
use crate::model::id::{BlobId, TaskId};
use crate::model::path::ProjectPath;
use crate::model::phrase::Phrase;
use crate::store::{FORMAT, Store};
use crate::system::files;
use crate::{phrase, redact};

const FOLDER: &str = "sync/changes";
/// The largest file that is carried, and the most for one task.
const LARGEST_FILE: u64 = 1024 * 1024;
const MOST_BYTES: u64 = 6 * LARGEST_FILE;

#[derive(Debug, Serialize, Deserialize)]
pub struct Carried {
    v: u32,
    pub files: Vec<CarriedFile>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct CarriedFile {
    pub path: ProjectPath,
    /// The contents that it was made from, and so may replace. None stands for no file.
    pub bases: Vec<Option<BlobId>>,
    pub executable: bool,
    /// None if the file was removed.
    content: Option<Content>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Content {
    Text(String),
    Hex(#[serde(with = "hex")] Vec<u8>),
}

/// A file that stays behind.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Withheld {
    pub path: ProjectPath,
    pub reason: Phrase,
}

impl Default for Carried {
    fn default() -> Self {
        Self { v: FORMAT, files: Vec::new() }
    }
}

impl Carried {
    /// Why a file of `bytes` does not fit, if it does not.
    pub fn lacks_room_for(&self, bytes: u64) -> Option<Phrase> {
        let used: usize = self.files.iter().filter_map(CarriedFile::content).map(<[u8]>::len).sum();
        (bytes > LARGEST_FILE || used as u64 + bytes > MOST_BYTES).then(|| {
            phrase!(
                "over the limit of {} MiB for a file or {} MiB for a task",
                "acima do limite de {} MiB por arquivo ou {} MiB por tarefa",
                LARGEST_FILE >> 20,
                MOST_BYTES >> 20
            )
        })
    }
}

impl CarriedFile {
    pub fn new(path: &ProjectPath, content: Option<Vec<u8>>) -> Self {
        let encoded = |bytes| {
            String::from_utf8(bytes).map_or_else(|it| Content::Hex(it.into_bytes()), Content::Text)
        };
        let content = content.map(encoded);
        Self { path: path.to_owned(), bases: Vec::new(), executable: false, content }
    }

    pub fn content(&self) -> Option<&[u8]> {
        self.content.as_ref().map(|content| match content {
            Content::Text(text) => text.as_bytes(),
            Content::Hex(bytes) => bytes,
        })
    }
}

/// Whether neither the file nor its hash may leave.
pub fn holds_secret(path: &ProjectPath, content: &[u8]) -> bool {
    let (text, ..) = encoding_rs::UTF_8.decode(content);
    redact::is_credential_path(path)
        || redact::is_credential_content(content)
        || redact::mask(&text) != text
}

pub(super) fn path_for(store: &Store, key: &str, machine: &str) -> PathBuf {
    store.folder().join(FOLDER).join(format!("{key}.{machine}"))
}

fn paths_for(store: &Store, key: String) -> impl Iterator<Item = PathBuf> {
    store.files_in(FOLDER).filter(move |path| path.file_stem().is_some_and(|it| *it == *key))
}

/// What `machine` sent with `task`, if anything.
pub fn carried_for(store: &Store, task: &TaskId, machine: &str) -> Result<Option<Carried>> {
    let path = path_for(store, &task.key(), machine);
    let stored = files::absent_is_none(std::fs::read(&path)).at(&path)?;
    Ok(stored.and_then(|stored| decode(&stored).ok()))
}

pub fn drop_carried(store: &Store, task: &TaskId) -> Result<()> {
    paths_for(store, task.key()).try_for_each(|path| files::remove_all(&path))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_secret_is_found_in_utf_16_too() {
        let key = format!(
            "-----BEGIN PRIVATE KEY-----\n{}\n-----END PRIVATE KEY-----",
            "MIIEvQIB".repeat(8)
        );
        let wide = |text: &str| {
            Vec::from_iter(format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes))
        };
        for (text, is_secret) in [("API_TOKEN=Zq83xLmw4Tt", true), (&key, true), ("Hello", false)] {
            assert_eq!(super::holds_secret(&"notes.txt".into(), &wide(text)), is_secret, "{text}");
        }
        assert!(crate::redact::is_credential_content(&wide(&key)));
    }
}
