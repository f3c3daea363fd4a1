//! Folding all journals into a ledger, and remembering how far that got.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom, Write};

use borsh::{BorshDeserialize, BorshSerialize};

use super::journal::sequence_of;
use super::{FORMAT, Store, newer_format};
use crate::model::error::{AtPath, Result};
use crate::model::event::Record;
use crate::model::fold::Ledger;
use crate::model::id::JournalId;
use crate::system::files::{Stamp, absent_is_none};

/// Fewer new records than this are folded again next time, as that is cheaper than a new cache.
const WORTH_CACHING: usize = 200;
const READ_BUFFER: usize = 64 * 1024;

#[derive(Default, BorshSerialize, BorshDeserialize)]
pub struct Replay {
    pub ledger: Ledger,
    marks: BTreeMap<JournalId, Mark>,
    last_seq: i64,
}

/// How far one journal has been folded.
#[derive(Clone, Default, BorshSerialize, BorshDeserialize)]
struct Mark {
    inode: u64,
    bytes: u64,
    lines: u32,
    damage: Option<Damage>,
}

#[derive(Clone, Copy, Debug, BorshSerialize, BorshDeserialize)]
pub struct Damage {
    pub lines: u32,
    pub first_line: u32,
}

/// Where a record that has yet to be folded lies. The order of fields is the order of folding.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    seq: i64,
    journal: u32,
    offset: u64,
    length: u32,
    line: u32,
}

impl Store {
    /// The ledger as of now. Only records that are new since the cache are read.
    pub fn replay(&self) -> Result<Replay> {
        let cache = fs::read(self.cache_path("ledger")).unwrap_or_default();
        let cached =
            cache.strip_prefix(build_name().as_bytes()).and_then(|it| borsh::from_slice(it).ok());
        drop(cache);
        self.catch_up(cached.unwrap_or_default())
    }

    /// Folds what has been recorded since `replay` was made.
    pub fn catch_up(&self, mut replay: Replay) -> Result<Replay> {
        let journals = self.journals()?;
        let is_intact = |(id, mark): (&JournalId, &Mark)| {
            journals
                .get(id)
                .is_some_and(|stamp| stamp.inode == mark.inode && stamp.bytes >= mark.bytes)
        };
        let continued = replay.marks.iter().all(is_intact).then(|| replay.advance(self, &journals));
        let folded = match continued.transpose()?.flatten() {
            Some(folded) => folded,
            None => {
                replay = Replay::default();
                replay.advance(self, &journals)?;
                WORTH_CACHING
            }
        };
        if folded >= WORTH_CACHING {
            // A read-only store is still read, only more slowly.
            self.write_cache(&replay).ok();
        }
        Ok(replay)
    }

    pub fn journals(&self) -> Result<BTreeMap<JournalId, Stamp>> {
        let folder = self.folder.join("journals");
        let entries = absent_is_none(fs::read_dir(&folder)).at(&folder)?;
        let journal = |entry: fs::DirEntry| {
            let id = JournalId::parse(entry.file_name().to_str()?.strip_suffix(".jsonl")?)?;
            Some((id, Stamp::from(&entry.metadata().ok().filter(fs::Metadata::is_file)?)))
        };
        Ok(entries.into_iter().flatten().flatten().filter_map(journal).collect())
    }

    fn write_cache(&self, replay: &Replay) -> std::io::Result<()> {
        let mut draft =
            std::io::BufWriter::new(tempfile::NamedTempFile::new_in(self.cache_path(""))?);
        draft.write_all(build_name().as_bytes())?;
        borsh::to_writer(&mut draft, replay)?;
        draft.into_inner()?.persist(self.cache_path("ledger"))?;
        Ok(())
    }
}

impl Replay {
    pub fn damage(&self) -> impl Iterator<Item = (&JournalId, Damage)> {
        self.marks.iter().filter_map(|(id, mark)| Some((id, mark.damage?)))
    }

    /// Folds the new records and counts them. None if one belongs before what is already folded.
    fn advance(
        &mut self,
        store: &Store,
        journals: &BTreeMap<JournalId, Stamp>,
    ) -> Result<Option<usize>> {
        let is_new = |(id, stamp): &(&JournalId, &Stamp)| {
            self.marks.get(id).is_none_or(|mark| mark.bytes < stamp.bytes)
        };
        let grown: Vec<_> = journals.iter().filter(is_new).collect();
        let (mut places, mut left) = (Vec::new(), Vec::new());
        for (index, (id, stamp)) in (0..).zip(&grown) {
            let mark = self.marks.entry((*id).clone()).or_default();
            let before = places.len();
            mark.inode = stamp.inode;
            let path = store.journal_path(id);
            absent_is_none(
                File::open(&path).and_then(|file| mark.survey(file, index, &mut places)),
            )
            .at(&path)?;
            left.push(places.len() - before);
        }
        places.sort_unstable();

        // Only the journals of sessions that overlap in time are open at once.
        let mut readers = BTreeMap::new();
        let (already, mut line) = (self.last_seq, Vec::new());
        for place in &places {
            let index = place.journal as usize;
            let id = grown[index].0;
            let mut read = || {
                let (reader, position) = match readers.entry(index) {
                    std::collections::btree_map::Entry::Occupied(open) => open.into_mut(),
                    std::collections::btree_map::Entry::Vacant(closed) => closed.insert((
                        BufReader::with_capacity(
                            READ_BUFFER / 4,
                            File::open(store.journal_path(id))?,
                        ),
                        0,
                    )),
                };
                reader.seek_relative(place.offset as i64 - *position)?;
                *position = place.offset as i64 + i64::from(place.length);
                line.resize(place.length as usize, 0);
                reader.read_exact(&mut line)
            };
            read().or_else(|error| Err(error).at(&store.journal_path(id)))?;
            left[index] -= 1;
            if left[index] == 0 {
                readers.remove(&index);
            }
            match serde_json::from_slice::<Record>(&line) {
                Ok(record) if record.v > FORMAT => {
                    return Err(newer_format(&store.journal_path(id), record.v));
                }
                Ok(record) if record.event.is_order_free() => self.ledger.apply(id, &record),
                Ok(record) if record.seq < already => return Ok(None),
                Ok(record) => {
                    self.ledger.apply(id, &record);
                    self.last_seq = record.seq;
                }
                Err(error) if error.to_string().starts_with("unknown variant") => {}
                Err(_) => self.marks.entry(id.clone()).or_default().note_damage(place.line),
            }
        }
        Ok(Some(places.len()))
    }
}

impl Mark {
    /// Finds the whole lines past this mark, and moves it past them.
    fn survey(
        &mut self,
        mut file: File,
        journal: u32,
        places: &mut Vec<Place>,
    ) -> std::io::Result<()> {
        file.seek(SeekFrom::Start(self.bytes))?;
        let mut reader = BufReader::with_capacity(READ_BUFFER, file);
        let mut line = Vec::new();
        while reader.read_until(b'\n', &mut line)? > 0 {
            let seq = sequence_of(&line);
            // An unfinished record may be one that is being written. Anything else is damage.
            if !line.ends_with(b"\n") && (seq.is_some() || b"{\"seq\":".starts_with(&line)) {
                break;
            }
            self.lines += 1;
            match (seq, u32::try_from(line.len())) {
                (Some(seq), Ok(length)) => {
                    places.push(Place {
                        seq,
                        journal,
                        offset: self.bytes,
                        length,
                        line: self.lines,
                    });
                }
                _ if line.trim_ascii().is_empty() => {}
                _ => self.note_damage(self.lines),
            }
            self.bytes += line.len() as u64;
            line.clear();
        }
        Ok(())
    }

    fn note_damage(&mut self, line: u32) {
        let damage = self.damage.get_or_insert(Damage { lines: 0, first_line: line });
        damage.lines += 1;
        damage.first_line = damage.first_line.min(line);
    }
}

/// Tells this build from any other, whose fold may follow other rules.
fn build_name() -> String {
    let executable = std::env::current_exe().ok().and_then(|path| Stamp::of(&path));
    format!("{} {:?}\n", env!("CARGO_PKG_VERSION"), executable.map(|it| (it.bytes, it.changed.0)))
}
