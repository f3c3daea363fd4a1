//! Folding all journals into a ledger, and remembering how far that got.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::fs;
use std::io::{BufReader, Read, Seek, SeekFrom, Write};
use std::time::Duration;

use borsh::{BorshDeserialize, BorshSerialize};

use super::import::JournalFile;
use super::journal::sequence_of;
use super::lines::{is_begun, read_line};
use super::{FORMAT, Store, newer_format, seal};
use crate::model::error::{AtPath, Result};
use crate::model::event::Record;
use crate::model::fold::Ledger;
use crate::model::id::JournalId;
use crate::system::files::{Stamp, absent_is_none};
use crate::system::threads;

/// Fewer new records than this are folded again next time, as that is cheaper than a new cache.
const WORTH_CACHING: usize = 200;
/// A transcript tells of some things late. So that this seldom takes a fresh fold, the cache stops
/// short of the last few records while they are young.
const OPEN_RECORDS: usize = 400;
const OPEN_FOR: Duration = Duration::from_secs(60 * 60);
const MOST_OPEN_FILES: usize = 64;
/// Opening a cache of more bytes than this is worth another thread to list the journals meanwhile.
const LARGE_CACHE: usize = 512 * 1024;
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
    /// In the cache, the records before `bytes` that it stops short of.
    unfolded: Vec<Place>,
}

#[derive(Clone, Copy, Debug, BorshSerialize, BorshDeserialize)]
pub struct Damage {
    pub lines: u32,
    pub first_line: u32,
}

/// Where a record that has yet to be folded lies. The order of fields is the order of folding.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, BorshSerialize, BorshDeserialize)]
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
        // In this order, so that the cache is never ahead of the list.
        let cache = fs::read(self.cache_path("ledger")).ok();
        let is_large = cache.as_ref().is_some_and(|it| it.len() > LARGE_CACHE);
        let open = || cache.map(|bytes| seal::open::<Replay>(&build_name(), &bytes));
        let list = || self.journals();
        let (cached, journals) =
            if is_large { threads::both(open, list) } else { (open(), list()) };
        let mut journals = journals?;
        if let Some(cached) = cached {
            if let Some(mut cached) = cached
                && cached.advance(self, &journals)?
            {
                return Ok(cached);
            }
            if !self.has_drafts() {
                // It may hold what has since been erased.
                fs::remove_file(self.cache_path("ledger")).ok();
            }
        }
        // Only a rewrite in the meantime fails a fresh fold.
        loop {
            let mut fresh = Replay::default();
            if fresh.advance(self, &journals)? {
                return Ok(fresh);
            }
            journals = self.journals()?;
        }
    }

    /// Folds what has been recorded since `replay` was made.
    pub fn catch_up(&self, mut replay: Replay) -> Result<Replay> {
        if replay.advance(self, &self.journals()?)? {
            return Ok(replay);
        }
        drop(replay);
        self.replay()
    }

    pub fn journals(&self) -> Result<BTreeMap<JournalId, Stamp>> {
        let folder = self.folder.join("journals");
        let entries = absent_is_none(fs::read_dir(&folder)).at(&folder)?;
        let journal = |entry: fs::DirEntry| {
            let id = JournalId::parse(entry.file_name().to_str()?.strip_suffix(".jsonl")?)?;
            Some((id, Stamp::from(&entry.metadata().ok().filter(fs::Metadata::is_file)?)))
        };
        let mut journals = entries.into_iter().flatten().flatten().filter_map(journal).collect();
        self.stamp_drafts(&mut journals);
        Ok(journals)
    }

    fn write_cache(&self, replay: &Replay) -> std::io::Result<()> {
        let mut draft = tempfile::NamedTempFile::new_in(self.cache_path(""))?;
        draft.write_all(&seal::close(&build_name(), replay)?)?;
        draft.persist(self.cache_path("ledger"))?;
        Ok(())
    }
}

impl Replay {
    pub fn damage(&self) -> impl Iterator<Item = (&JournalId, Damage)> {
        self.marks.iter().filter_map(|(id, mark)| Some((id, mark.damage?)))
    }

    /// Folds the new records. False if a journal was rewritten, or a record belongs before what is
    /// already folded.
    fn advance(&mut self, store: &Store, journals: &BTreeMap<JournalId, Stamp>) -> Result<bool> {
        let mut marks = self.marks.iter().peekable();
        let mut grown = Vec::new();
        for (id, stamp) in journals {
            match marks.next_if(|(marked, _)| *marked == id).map(|(_, mark)| mark) {
                Some(mark) if mark.inode != stamp.inode || mark.bytes > stamp.bytes => {
                    return Ok(false);
                }
                Some(mark) if mark.bytes == stamp.bytes && mark.unfolded.is_empty() => {}
                _ => grown.push((id, stamp)),
            }
        }
        if marks.next().is_some() {
            return Ok(false);
        }
        let folded = self.absorb(store, &grown);
        // Readers take no lock, so `gc` may have put another file under them.
        let is_replaced = |(id, stamp): &(&JournalId, &Stamp)| {
            Stamp::of(&store.journal_path(id))
                .filter(|_| stamp.inode != 0)
                .map_or(0, |now| now.inode)
                != stamp.inode
        };
        if grown.iter().any(is_replaced) { Ok(false) } else { folded }
    }

    fn absorb(&mut self, store: &Store, grown: &[(&JournalId, &Stamp)]) -> Result<bool> {
        let mut places = Vec::new();
        for (journal, (id, stamp)) in (0..).zip(grown) {
            let mark = self.marks.entry((*id).clone()).or_default();
            mark.inode = stamp.inode;
            places.extend(mark.unfolded.drain(..).map(|place| Place { journal, ..place }));
            if mark.bytes < stamp.bytes {
                let survey = |file| mark.survey(file, journal, &mut places);
                absent_is_none(store.read_journal(id).and_then(survey))
                    .or_else(|error| Err(error).at(&store.journal_path(id)))?;
            }
        }
        places.sort_unstable();

        let ids: Vec<_> = grown.iter().map(|(id, _)| *id).collect();
        let young = crate::system::now().minus(OPEN_FOR).0;
        let settled = places.partition_point(|place| place.seq < young);
        let (settled, open) =
            places.split_at(settled.max(places.len().saturating_sub(OPEN_RECORDS)));
        let already = self.last_seq;
        if !self.fold(store, &ids, settled, already)? {
            return Ok(false);
        }
        if settled.len() >= WORTH_CACHING && !store.has_drafts() {
            for place in open {
                let mark = self.marks.entry(ids[place.journal as usize].clone()).or_default();
                mark.unfolded.push(*place);
            }
            // A read-only store is still read, only more slowly.
            store.write_cache(self).ok();
            self.marks.values_mut().for_each(|mark| mark.unfolded.clear());
        }
        self.fold(store, &ids, open, already)
    }

    /// False at a record that belongs before the sequence `already`.
    fn fold(
        &mut self,
        store: &Store,
        ids: &[&JournalId],
        places: &[Place],
        already: i64,
    ) -> Result<bool> {
        let (mut readers, mut line) = (BTreeMap::new(), Vec::new());
        for place in places {
            let id = ids[place.journal as usize];
            if readers.len() > MOST_OPEN_FILES {
                readers.clear();
            }
            let mut read = || {
                let (reader, position) = match readers.entry(place.journal) {
                    Entry::Occupied(open) => open.into_mut(),
                    Entry::Vacant(closed) => {
                        let file = store.read_journal(id)?;
                        closed.insert((BufReader::with_capacity(READ_BUFFER / 4, file), 0))
                    }
                };
                reader.seek_relative(place.offset as i64 - *position)?;
                *position = place.offset as i64 + i64::from(place.length);
                line.resize(place.length as usize, 0);
                reader.read_exact(&mut line)
            };
            read().or_else(|error| Err(error).at(&store.journal_path(id)))?;
            match serde_json::from_slice::<Record>(&line) {
                Ok(record) if record.v > FORMAT => {
                    return Err(newer_format(&store.journal_path(id), record.v));
                }
                Ok(record) if record.event.is_order_free() => self.ledger.apply(id, &record),
                Ok(_) if place.seq < already => return Ok(false),
                Ok(record) => {
                    self.ledger.apply(id, &record);
                    self.last_seq = record.seq;
                }
                Err(error) if error.to_string().starts_with("unknown variant") => {}
                Err(_) => self.marks.entry(id.clone()).or_default().note_damage(place.line),
            }
        }
        Ok(true)
    }
}

impl Mark {
    /// Finds the whole lines past this mark, and moves it past them.
    fn survey(
        &mut self,
        mut file: JournalFile,
        journal: u32,
        places: &mut Vec<Place>,
    ) -> std::io::Result<()> {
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
            self.bytes += length;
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
