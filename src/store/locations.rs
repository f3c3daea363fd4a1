//! Finding where records lie in the journals, and then reading them in the order of folding.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::PathBuf;

use borsh::{BorshDeserialize, BorshSerialize};

use super::Store;
use super::import::JournalSource;
use super::journal::sequence_of;
use super::lines::{begins_as_record, read_line};
use crate::model::error::{AtPath, Result};
use crate::model::event::Record;
use crate::model::id::JournalId;
use crate::system::access;
use crate::system::files::{Facts, FileId};

const MOST_OPEN_FILES: usize = 64;
const READ_BUFFER: usize = 64 * 1024;
/// About this many bytes of records are parsed at a time.
const BATCH_BYTES: u64 = 128 * 1024;

/// Which file a journal is, and how long.
#[derive(Clone, Copy, Default)]
pub struct JournalFile {
    /// None for a draft that has no file.
    pub(super) file: Option<FileId>,
    pub(super) bytes: u64,
    /// We may not read it, so it is skipped.
    pub(super) is_denied: bool,
}

impl JournalFile {
    /// None unless `facts` are those of a plain file.
    pub(super) fn of(facts: Facts, path: impl FnOnce() -> PathBuf) -> Option<Self> {
        let is_denied = !facts.is_plainly_readable && access::is_denied(&path());
        facts.is_file.then(|| Self { is_denied, ..facts.into() })
    }
}

impl From<Facts> for JournalFile {
    fn from(facts: Facts) -> Self {
        Self { file: Some(facts.id), bytes: facts.stamp.bytes, is_denied: false }
    }
}

/// How far one journal has been folded.
#[derive(Clone, Default, BorshSerialize, BorshDeserialize)]
pub(super) struct Bookmark {
    pub file: Option<FileId>,
    pub bytes: u64,
    lines: u32,
    pub damage: Option<Damage>,
    /// The records before `bytes` that are not yet folded, as the cache leaves out the latest ones.
    pub unfolded: Vec<Location>,
}

#[derive(Clone, Copy, Debug, BorshSerialize, BorshDeserialize)]
pub struct Damage {
    pub lines: u32,
    pub first_line: u32,
}

/// Where a record that has yet to be folded lies. The order of fields is the order of folding.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, BorshSerialize, BorshDeserialize)]
pub(super) struct Location {
    pub seq: i64,
    /// An index into the journals that are being folded.
    pub journal: u32,
    offset: u64,
    length: u32,
    pub line: u32,
}

/// Each record, or why it cannot be parsed, with its location.
pub(super) type Batch = Vec<(Location, serde_json::Result<Record>)>;

impl Bookmark {
    /// Finds the whole lines past this bookmark, and moves it past them.
    pub fn scan(&mut self, mut file: JournalSource) -> io::Result<()> {
        file.seek(SeekFrom::Start(self.bytes))?;
        let mut reader = BufReader::with_capacity(READ_BUFFER, file);
        let mut line = Vec::new();
        while let length @ 1.. = read_line(&mut reader, &mut line)? {
            let seq = sequence_of(&line);
            // An unfinished record may be one that is being written. Anything else is damage.
            if !line.ends_with(b"\n") && (seq.is_some() || begins_as_record(&line)) {
                break;
            }
            self.lines += 1;
            match (seq, u32::try_from(length)) {
                (Some(seq @ 0..), Ok(length)) => {
                    let (offset, line) = (self.bytes, self.lines);
                    self.unfolded.push(Location { seq, journal: 0, offset, length, line });
                }
                _ if line.trim_ascii().is_empty() => {}
                _ => self.note_damage(self.lines),
            }
            self.bytes += length;
        }
        Ok(())
    }

    /// Takes out the locations that are not yet folded, and marks them with the index `journal`.
    pub fn take_unfolded(&mut self, journal: u32) -> impl Iterator<Item = Location> + use<> {
        std::mem::take(&mut self.unfolded).into_iter().map(move |it| Location { journal, ..it })
    }

    pub fn note_damage(&mut self, line: u32) {
        let damage = self.damage.get_or_insert(Damage { lines: 0, first_line: line });
        damage.lines += 1;
        damage.first_line = damage.first_line.min(line);
    }
}

impl Store {
    /// The records at `locations`, in that order and in bounded memory.
    pub(super) fn records_at(
        &self,
        ids: &[&JournalId],
        mut locations: &[Location],
    ) -> impl Iterator<Item = Result<Batch>> {
        let (mut readers, mut line) = (BTreeMap::new(), Vec::new());
        let mut read = move |location: &Location| -> io::Result<_> {
            if readers.len() > MOST_OPEN_FILES {
                readers.clear();
            }
            let (reader, position) = match readers.entry(location.journal) {
                Entry::Occupied(open) => open.into_mut(),
                Entry::Vacant(closed) => {
                    let file = self.read_journal(ids[location.journal as usize])?;
                    closed.insert((BufReader::with_capacity(READ_BUFFER / 4, file), 0))
                }
            };
            reader.seek_relative(location.offset as i64 - *position)?;
            *position = location.offset as i64 + i64::from(location.length);
            line.resize(location.length as usize, 0);
            reader.read_exact(&mut line)?;
            Ok((*location, serde_json::from_slice(&line)))
        };
        std::iter::from_fn(move || {
            let mut bytes = 0;
            let fills = |location: &Location| {
                bytes += u64::from(location.length);
                bytes >= BATCH_BYTES
            };
            let count = locations.iter().position(fills).map_or(locations.len(), |last| last + 1);
            let batch = locations.split_off(..count).filter(|batch| !batch.is_empty())?;
            let path = |location: &Location| self.journal_path(ids[location.journal as usize]);
            Some(
                batch.iter().map(|it| read(it).or_else(|error| Err(error).at(&path(it)))).collect(),
            )
        })
    }
}
