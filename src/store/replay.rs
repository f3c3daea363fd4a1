//! Folding all journals into a ledger, and remembering how far that got.

use std::collections::BTreeMap;
use std::fs;
use std::time::Duration;

use borsh::{BorshDeserialize, BorshSerialize};

use super::places::{Batch, Damage, Extent, Mark, Place};
use super::{FORMAT, Store, newer_format};
use crate::model::error::{AtPath, Result};
use crate::model::fold::Ledger;
use crate::model::id::JournalId;
use crate::system::files::{Stamp, absent_is_none};
use crate::system::{access, threads};

const CACHE: &str = "ledger";
/// Fewer new records than this are folded again next time, as that is cheaper than a new cache.
const WORTH_CACHING: usize = 200;
/// A transcript tells of some things late. So that this seldom takes a fresh fold, the cache stops
/// short of the last few records while they are young.
const OPEN_RECORDS: usize = 400;
const OPEN_FOR: Duration = Duration::from_secs(60 * 60);
/// Opening a cache of more bytes than this is worth another thread to list the journals meanwhile.
const LARGE_CACHE: u64 = 256 * 1024;
/// More records than this are worth another thread to parse them.
const MANY_RECORDS: usize = 2_000;

#[derive(Default, BorshSerialize, BorshDeserialize)]
pub struct Replay {
    pub ledger: Ledger,
    marks: BTreeMap<JournalId, Mark>,
    last_seq: i64,
    /// The journals that we may not read.
    #[borsh(skip)]
    pub denied: Vec<JournalId>,
}

impl Store {
    /// The ledger as of now. Only records that are new since the cache are read.
    pub fn replay(&self) -> Result<Replay> {
        self.replay_beside(|| ()).0
    }

    /// As [`replay`](Self::replay), with `job` done while a large cache is being read.
    pub fn replay_beside<T: Send>(&self, job: impl Fn() -> T + Sync) -> (Result<Replay>, T) {
        // In this order, so that the cache is never ahead of the list.
        let cache = self.cached(CACHE);
        let is_large = cache.as_ref().is_some_and(|it| it.bytes > LARGE_CACHE);
        let open = || cache.map(|it| it.read::<Replay>(&build_name()));
        let beside = || (self.journals(), job());
        let (cached, (journals, done)) =
            if is_large { threads::both(open, beside) } else { (open(), beside()) };
        (journals.and_then(|journals| self.replay_from(cached, journals)), done)
    }

    /// `cached` holds None if there is a cache that cannot be used.
    fn replay_from(
        &self,
        cached: Option<Option<Replay>>,
        mut journals: BTreeMap<JournalId, Extent>,
    ) -> Result<Replay> {
        if let Some(cached) = cached {
            if let Some(mut cached) = cached
                && cached.advance(self, &journals)?
            {
                return Ok(cached);
            }
            if !self.has_drafts() {
                // It may hold what has since been erased.
                fs::remove_file(self.cache_path(CACHE)).ok();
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

    pub(super) fn readable_journals(&self) -> Result<Vec<JournalId>> {
        Ok(self.journals()?.into_iter().filter(|(_, it)| !it.is_denied).map(|(id, _)| id).collect())
    }

    pub fn journals(&self) -> Result<BTreeMap<JournalId, Extent>> {
        let folder = self.folder.join("journals");
        let entries = match absent_is_none(fs::read_dir(&folder)) {
            Err(_) if access::is_denied(&folder) => None,
            entries => entries.at(&folder)?,
        };
        let journal = |entry: fs::DirEntry| {
            let id = JournalId::parse(entry.file_name().to_str()?.strip_suffix(".jsonl")?)?;
            let metadata = entry.metadata().ok().filter(fs::Metadata::is_file)?;
            let is_denied =
                !access::is_plainly_readable(&metadata) && access::is_denied(&entry.path());
            Some((id, Extent { is_denied, ..metadata.into() }))
        };
        let mut journals = entries.into_iter().flatten().flatten().filter_map(journal).collect();
        self.extend_by_drafts(&mut journals);
        Ok(journals)
    }
}

impl Replay {
    pub fn damage(&self) -> impl Iterator<Item = (&JournalId, Damage)> {
        self.marks.iter().filter_map(|(id, mark)| Some((id, mark.damage?)))
    }

    /// Folds the new records. False if a journal was rewritten, or a record belongs before what is
    /// already folded.
    fn advance(&mut self, store: &Store, journals: &BTreeMap<JournalId, Extent>) -> Result<bool> {
        let mut marks = self.marks.iter().peekable();
        let mut grown = Vec::new();
        self.denied.clear();
        for (id, extent) in journals {
            if extent.is_denied {
                self.denied.push(id.clone());
                continue;
            }
            match marks.next_if(|(marked, _)| *marked == id).map(|(_, mark)| mark) {
                Some(mark) if mark.file != extent.file || mark.bytes > extent.bytes => {
                    return Ok(false);
                }
                Some(mark) if mark.bytes == extent.bytes && mark.unfolded.is_empty() => {}
                _ => grown.push((id, extent)),
            }
        }
        if marks.next().is_some() {
            return Ok(false);
        }
        let folded = self.absorb(store, &grown);
        // Readers take no lock, so `gc` may have put another file under them.
        let is_replaced = |(id, extent): &(&JournalId, &Extent)| {
            let now = || fs::symlink_metadata(store.journal_path(id)).map(Extent::from);
            extent.file.is_some() && now().unwrap_or_default().file != extent.file
        };
        if threads::map(&grown, is_replaced).contains(&true) { Ok(false) } else { folded }
    }

    fn absorb(&mut self, store: &Store, grown: &[(&JournalId, &Extent)]) -> Result<bool> {
        let surveyed = threads::map(grown, |(id, extent)| -> Result<Mark> {
            let mut mark = self.marks.get(id).cloned().unwrap_or_default();
            mark.file = extent.file;
            if mark.bytes < extent.bytes {
                absent_is_none(store.read_journal(id).and_then(|file| mark.survey(file)))
                    .or_else(|error| Err(error).at(&store.journal_path(id)))?;
            }
            Ok(mark)
        });
        let ids: Vec<_> = grown.iter().map(|(id, _)| *id).collect();
        let mut places = Vec::new();
        for ((journal, id), mark) in (0..).zip(&ids).zip(surveyed) {
            let mut mark = mark?;
            places.extend(mark.take_unfolded(journal));
            self.marks.insert((*id).clone(), mark);
        }
        places.sort_unstable();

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
            store.keep_cache(CACHE, &build_name(), self);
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
        let batches = || store.records_at(ids, places);
        let fold = |batch: &Batch| self.fold_batch(store, ids, batch, already);
        threads::all_ahead(places.len() > MANY_RECORDS, batches, fold)
    }

    fn fold_batch(
        &mut self,
        store: &Store,
        ids: &[&JournalId],
        batch: &Batch,
        already: i64,
    ) -> Result<bool> {
        for run in batch.chunk_by(|(one, _), (next, _)| one.journal == next.journal) {
            let (id, mut records) = (ids[run[0].0.journal as usize], Vec::new());
            for (place, parsed) in run {
                match parsed {
                    Ok(record) if record.v > FORMAT => {
                        return Err(newer_format(&store.journal_path(id), record.v));
                    }
                    Ok(record) if record.event.is_order_free() => records.push(record),
                    Ok(_) if place.seq < already => return Ok(false),
                    Ok(record) => {
                        records.push(record);
                        self.last_seq = record.seq;
                    }
                    Err(error) if error.to_string().starts_with("unknown variant") => {}
                    Err(_) => self.marks.entry(id.clone()).or_default().note_damage(place.line),
                }
            }
            if !records.is_empty() {
                self.ledger.apply_all(id, records);
            }
        }
        Ok(true)
    }
}

/// Tells this build from any other, whose fold may follow other rules.
fn build_name() -> String {
    let executable = std::env::current_exe().ok().and_then(|path| Stamp::of(&path));
    format!("{} {:?}\n", env!("CARGO_PKG_VERSION"), executable.map(|it| (it.bytes, it.changed.0)))
}
