//! Finding where records lie in the journals, and then reading them in the order of folding.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::fs::Metadata;
use std::io::{self, BufReader, Read, Seek, SeekFrom};

use borsh::{BorshDeserialize, BorshSerialize};

use super::Store;
use super::import::JournalFile;
use super::journal::sequence_of;
use super::lines::{is_begun, read_line};
use crate::model::error::{AtPath, Result};
use crate::model::event::Record;
use crate::model::id::JournalId;
use crate::system::files::Identity;

const MOST_OPEN_FILES: usize = 64;
const READ_BUFFER: usize = 64 * 1024;
/// About this many bytes of records are parsed at a time.
const BATCH_BYTES: u64 = 128 * 1024;

/// Which file a journal is, and how long.
#[derive(Clone, Copy, Default)]
pub struct Extent {
    /// None for a draft that has no file.
    pub(super) file: Option<Identity>,
    pub(super) bytes: u64,
    /// We may not read it, so it is passed over.
    pub(super) is_denied: bool,
}

impl From<Metadata> for Extent {
    fn from(metadata: Metadata) -> Self {
        Self { file: Some(Identity::from(&metadata)), bytes: metadata.len(), is_denied: false }
    }
}

/// How far one journal has been folded.
#[derive(Clone, Default, BorshSerialize, BorshDeserialize)]
pub(super) struct Mark {
    pub file: Option<Identity>,
    pub bytes: u64,
    lines: u32,
    pub damage: Option<Damage>,
    /// The records before `bytes` that are not folded. The cache stops short of some.
    pub unfolded: Vec<Place>,
}

#[derive(Clone, Copy, Debug, BorshSerialize, BorshDeserialize)]
pub struct Damage {
    pub lines: u32,
    pub first_line: u32,
}

/// Where a record that has yet to be folded lies. The order of fields is the order of folding.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, BorshSerialize, BorshDeserialize)]
pub(super) struct Place {
    pub seq: i64,
    /// An index into the journals that are being folded.
    pub journal: u32,
    offset: u64,
    length: u32,
    pub line: u32,
}

/// Each record, or why it cannot be parsed, with its place.
pub(super) type Batch = Vec<(Place, serde_json::Result<Record>)>;

impl Mark {
    /// Finds the whole lines past this mark, and moves it past them.
    pub fn survey(&mut self, mut file: JournalFile) -> io::Result<()> {
        file.seek(SeekFrom::Start(self.bytes))?;
        let mut reader = BufReader::with_capacity(READ_BUFFER, file);
        let mut line = Vec::new();
        while let length @ 1.. = read_line(&mut reader, &mut line)? {
            let seq = sequence_of(&line);
            // An unfinished record may be one that is being written. Anything else is damage.
            if !line.ends_with(b"\n") && (seq.is_some() || is_begun(&line)) {
                break;
            }
            self.lines += 1;
            match (seq, u32::try_from(length)) {
                (Some(seq @ 0..), Ok(length)) => {
                    let (offset, line) = (self.bytes, self.lines);
                    self.unfolded.push(Place { seq, journal: 0, offset, length, line });
                }
                _ if line.trim_ascii().is_empty() => {}
                _ => self.note_damage(self.lines),
            }
            self.bytes += length;
        }
        Ok(())
    }

    /// Hands over what is not folded, as that of the `journal`th journal.
    pub fn take_unfolded(&mut self, journal: u32) -> impl Iterator<Item = Place> + use<> {
        std::mem::take(&mut self.unfolded).into_iter().map(move |it| Place { journal, ..it })
    }

    pub fn note_damage(&mut self, line: u32) {
        let damage = self.damage.get_or_insert(Damage { lines: 0, first_line: line });
        damage.lines += 1;
        damage.first_line = damage.first_line.min(line);
    }
}

impl Store {
    /// The records at `places`, in that order and in bounded memory.
    pub(super) fn records_at(
        &self,
        ids: &[&JournalId],
        mut places: &[Place],
    ) -> impl Iterator<Item = Result<Batch>> {
        let (mut readers, mut line) = (BTreeMap::new(), Vec::new());
        let mut read = move |place: &Place| -> io::Result<_> {
            if readers.len() > MOST_OPEN_FILES {
                readers.clear();
            }
            let (reader, position) = match readers.entry(place.journal) {
                Entry::Occupied(open) => open.into_mut(),
                Entry::Vacant(closed) => {
                    let file = self.read_journal(ids[place.journal as usize])?;
                    closed.insert((BufReader::with_capacity(READ_BUFFER / 4, file), 0))
                }
            };
            reader.seek_relative(place.offset as i64 - *position)?;
            *position = place.offset as i64 + i64::from(place.length);
            line.resize(place.length as usize, 0);
            reader.read_exact(&mut line)?;
            Ok((*place, serde_json::from_slice(&line)))
        };
        std::iter::from_fn(move || {
            let mut bytes = 0;
            let fills = |place: &Place| {
                bytes += u64::from(place.length);
                bytes >= BATCH_BYTES
            };
            let count = places.iter().position(fills).map_or(places.len(), |last| last + 1);
            let batch = places.split_off(..count).filter(|batch| !batch.is_empty())?;
            let path = |place: &Place| self.journal_path(ids[place.journal as usize]);
            Some(
                batch.iter().map(|it| read(it).or_else(|error| Err(error).at(&path(it)))).collect(),
            )
        })
    }
}
