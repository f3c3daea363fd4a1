//! The files on a remote: what they hold, and how they are named.

use std::fmt;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::model::event::Record;
use crate::model::id::{TaskId, digest};
use crate::model::phrase::Phrase;
use crate::model::sharing::KEY_DIGITS;
use crate::model::text::{Text, one_line};
use crate::model::time::Time;
use crate::phrase;
use crate::store::FORMAT;

/// The largest file that we send or read.
pub const MAX_FILE_BYTES: u64 = 16 * 1024 * 1024;
/// A clock may be wrong, but not by more than this many microseconds: ten years.
const MAX_CLOCK_SKEW: i64 = 3653 * 24 * 60 * 60 * 1_000_000;

/// One machine's record of one task.
#[derive(Debug, Serialize, Deserialize)]
pub struct TaskFile {
    pub v: u32,
    pub task: TaskId,
    pub person: Text,
    pub slices: Vec<JournalPart>,
}

/// The part of one journal that concerns the task.
#[derive(Debug, Serialize, Deserialize)]
pub struct JournalPart {
    pub host: String,
    pub alias: String,
    pub joined: Option<i64>,
    pub running: bool,
    pub records: Vec<Record>,
}

/// A file's path: `<2 digits>/<key>.<epoch>.<kind>.<digest>`. Equal names mean equal contents.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileName<'a> {
    pub key: &'a str,
    /// When its writer last erased the task, or zero. A tombstone, which is a file of the kind
    /// `Forgotten`, voids all files of the task that have an earlier epoch.
    pub epoch: i64,
    pub kind: FileKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    Task,
    Changes,
    Forgotten,
}

impl<'a> FileName<'a> {
    pub fn parse(path: &'a str) -> Option<Self> {
        let (folder, name) = path.split_once('/')?;
        let [key, epoch, kind, hash] = name.split('.').collect::<Vec<_>>()[..] else { return None };
        let kinds = [FileKind::Task, FileKind::Changes, FileKind::Forgotten];
        let kind = kinds.into_iter().find(|known| known.word() == kind)?;
        let epoch = epoch.parse().ok().filter(|epoch| (0..i64::MAX / 2).contains(epoch))?;
        (is_key(key) && is_key(hash) && key.get(..2) == Some(folder)).then_some(Self {
            key,
            epoch,
            kind,
        })
    }

    pub fn path(&self, content: &[u8]) -> String {
        format!("{self}.{}", digest(&[content], KEY_DIGITS))
    }
}

impl fmt::Display for FileName<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.2}/{0}.{}.{}", self.key, self.epoch, self.kind.word())
    }
}

impl FileKind {
    fn word(self) -> &'static str {
        match self {
            Self::Task => "task",
            Self::Changes => "changes",
            Self::Forgotten => "forgotten",
        }
    }
}

pub fn is_hex(text: &str, digits: usize) -> bool {
    text.len() == digits && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

pub fn is_key(text: &str) -> bool {
    is_hex(text, KEY_DIGITS)
}

/// Ids go into commands and briefs as they are, so only the two shapes that we make are taken.
pub fn is_task_id(id: &TaskId) -> bool {
    let text = id.as_str();
    let is_word = |word: &str| !word.is_empty() && word.bytes().all(|it| it.is_ascii_lowercase());
    let belongs_to_format = text.split_once(':').is_some_and(|(format, _)| is_word(format));
    is_hex(text, 8) || belongs_to_format && text.len() <= 120 && TaskId::parse(text).is_some()
}

pub fn is_plausible(seq: i64, now: Time) -> bool {
    (0..now.0.saturating_add(MAX_CLOCK_SKEW)).contains(&seq)
}

/// Parses a file. Its version is read first, so that a newer one gets a clear error.
pub fn decode<T: DeserializeOwned>(content: &[u8]) -> Result<T, Phrase> {
    #[derive(Deserialize)]
    struct Versioned {
        v: u32,
    }
    let unreadable = |error: serde_json::Error| {
        let error = one_line(&error.to_string(), 120);
        phrase!("it cannot be parsed: {error}", "não foi possível lê-lo: {error}")
    };
    match serde_json::from_slice::<Versioned>(content).map_err(unreadable)?.v {
        ..=FORMAT => serde_json::from_slice(content).map_err(unreadable),
        format => Err(phrase!(
            "it is in format {format}, and this release reads up to {FORMAT}; upgrade rethread",
            "está no formato {format}, e esta versão lê até o {FORMAT}; atualize o rethread"
        )),
    }
}

pub fn too_large() -> Phrase {
    phrase!(
        "it is larger than the limit of {} MiB",
        "passa do limite de {} MiB",
        MAX_FILE_BYTES >> 20
    )
}
