//! Folding all journals into a ledger, and remembering how far that got.

use std::collections::BTreeMap;
use std::fs;
use std::time::Duration;

use borsh::{BorshDeserialize, BorshSerialize};

use super::locations::{Batch, Bookmark, Damage, JournalFile, Location};
use super::{FORMAT, Store, newer_format, recent};
use crate::model::error::{AtPath, Result};
use crate::model::fold::Ledger;
use crate::model::id::{JournalId, quick_hash};
use crate::model::time::Time;
use crate::system::access;
use crate::system::files::{Facts, Stamp, absent_is_none};

const CACHE: &str = "ledger";
/// Fewer new records than this are folded again next time, as that is cheaper than a new cache.
const WORTH_CACHING: usize = 200;
/// A transcript may add records that belong before the latest ones, and the cache cannot take those
/// in. So the cache leaves out up to this many of the latest records, until they are `OPEN_FOR`
/// old.
const OPEN_RECORDS: usize = 400;
const OPEN_FOR: Duration = Duration::from_secs(60 * 60);

#[derive(Default, BorshSerialize, BorshDeserialize)]
pub struct Replay {
    pub ledger: Ledger,
    bookmarks: BTreeMap<JournalId, Bookmark>,
    last_seq: i64,
    /// Set for the recent part of the ledger, to when its list of writes was begun.
    part_since: Option<Time>,
    /// The journals that we may not read.
    #[borsh(skip)]
    pub denied: Vec<JournalId>,
}

impl Store {
    /// The ledger as of now. Only records that are new since the cache are read.
    pub fn replay(&self) -> Result<Replay> {
        // The cache is opened first, so that it is never ahead of the list of journals.
        let cached = self.cached(CACHE);
        let mut journals = self.journals()?;
        if let Some(cached) = cached {
            if let Some(mut cached) = cached.read::<Replay>(&build_name())
                && cached.advance(self, &journals)?
            {
                return Ok(cached);
            }
            if !self.has_drafts() {
                // The outdated cache may hold text that has since been erased.
                fs::remove_file(self.cache_path(CACHE)).ok();
                self.drop_recent();
            }
        }
        // A fresh fold fails only if a journal is rewritten meanwhile, and is then tried again.
        loop {
            let mut fresh = Replay::default();
            if fresh.advance(self, &journals)? {
                return Ok(fresh);
            }
            journals = self.journals()?;
        }
    }

    /// Folds what has been recorded since `replay` was made. A part of the ledger that cannot take
    /// that in gives way to the whole.
    pub fn catch_up(&self, mut replay: Replay) -> Result<Replay> {
        let journals = match replay.part_since {
            Some(since) => self.recent_journals(since, replay.bookmarks.keys()),
            None => Some(self.journals()?),
        };
        if journals.map_or(Ok(false), |journals| replay.advance(self, &journals))? {
            return Ok(replay);
        }
        drop(replay);
        self.replay()
    }

    pub(super) fn readable_journals(&self) -> Result<Vec<JournalId>> {
        Ok(self.journals()?.into_iter().filter(|(_, it)| !it.is_denied).map(|(id, _)| id).collect())
    }

    /// The names of the journals, without a look at each file.
    pub fn journal_ids(&self) -> Vec<JournalId> {
        let id = |path: std::path::PathBuf| JournalId::parse(path.file_stem()?.to_str()?);
        self.files_in("journals").filter_map(id).collect()
    }

    /// A number that changes whenever a journal does, or a hook fails.
    pub fn revision(&self) -> Result<u64> {
        let folder = self.folder.join("journals");
        let entries = absent_is_none(fs::read_dir(&folder)).at(&folder)?.into_iter().flatten();
        let stamps = entries.flatten().map(|it| Facts::of_entry(&it).map(|it| it.stamp));
        Ok(stamps.chain([Stamp::of(&self.fault_log())]).map(quick_hash).fold(0, u64::wrapping_add))
    }

    pub fn journals(&self) -> Result<BTreeMap<JournalId, JournalFile>> {
        let folder = self.folder.join("journals");
        let entries = match absent_is_none(fs::read_dir(&folder)) {
            Err(_) if access::is_denied(&folder) => None,
            entries => entries.at(&folder)?,
        };
        let journal = |entry: fs::DirEntry| {
            let id = JournalId::parse(entry.file_name().to_str()?.strip_suffix(".jsonl")?)?;
            Some((id, JournalFile::of(Facts::of_entry(&entry)?, || entry.path())?))
        };
        let mut journals = entries.into_iter().flatten().flatten().filter_map(journal).collect();
        self.extend_by_drafts(&mut journals);
        Ok(journals)
    }
}

impl Replay {
    pub fn damage(&self) -> impl Iterator<Item = (&JournalId, Damage)> {
        self.bookmarks.iter().filter_map(|(id, bookmark)| Some((id, bookmark.damage?)))
    }

    /// Forgets the journals whose sessions the ledger has left out.
    pub(super) fn make_part(&mut self, since: Time) {
        let sessions = &self.ledger.sessions;
        self.bookmarks.retain(|id, it| sessions.contains_key(id) || it.damage.is_some());
        self.part_since = Some(since);
    }

    /// Folds the new records. False if a journal was rewritten, or a record belongs before what is
    /// already folded. In a part of the ledger, the first record of a journal that was left out does.
    fn advance(
        &mut self,
        store: &Store,
        journals: &BTreeMap<JournalId, JournalFile>,
    ) -> Result<bool> {
        let mut bookmarks = self.bookmarks.iter().peekable();
        let mut grown = Vec::new();
        self.denied.clear();
        for (id, extent) in journals {
            if extent.is_denied {
                self.denied.push(id.clone());
                continue;
            }
            match bookmarks.next_if(|(marked, _)| *marked == id).map(|(_, bookmark)| bookmark) {
                Some(bookmark) if bookmark.file != extent.file || bookmark.bytes > extent.bytes => {
                    return Ok(false);
                }
                Some(bookmark)
                    if bookmark.bytes == extent.bytes && bookmark.unfolded.is_empty() => {}
                _ => grown.push((id, extent)),
            }
        }
        if bookmarks.next().is_some() {
            return Ok(false);
        }
        let folded = self.fold_grown(store, &grown);
        // Readers take no lock, so `gc` may have put another file under them.
        let is_replaced = |(id, extent): &(&JournalId, &JournalFile)| {
            let now = || Facts::of(&store.journal_path(id)).map(JournalFile::from);
            extent.file.is_some() && now().unwrap_or_default().file != extent.file
        };
        if grown.iter().any(is_replaced) { Ok(false) } else { folded }
    }

    fn fold_grown(&mut self, store: &Store, grown: &[(&JournalId, &JournalFile)]) -> Result<bool> {
        let ids: Vec<_> = grown.iter().map(|(id, _)| *id).collect();
        let mut locations = Vec::new();
        for (journal, &(id, extent)) in (0..).zip(grown) {
            let bookmark = self.bookmarks.entry(id.clone()).or_default();
            bookmark.file = extent.file;
            if bookmark.bytes < extent.bytes {
                absent_is_none(store.read_journal(id).and_then(|file| bookmark.scan(file)))
                    .at(&store.journal_path(id))?;
            }
            locations.extend(bookmark.take_unfolded(journal));
        }
        locations.sort_unstable();

        let young = crate::system::now().minus(OPEN_FOR).0;
        let settled = locations.partition_point(|location| location.seq < young);
        let (settled, open) =
            locations.split_at(settled.max(locations.len().saturating_sub(OPEN_RECORDS)));
        let already = self.last_seq;
        if !self.fold(store, &ids, settled, already)? {
            return Ok(false);
        }
        if settled.len() >= WORTH_CACHING && !store.has_drafts() {
            for location in open {
                let bookmark =
                    self.bookmarks.entry(ids[location.journal as usize].clone()).or_default();
                bookmark.unfolded.push(*location);
            }
            let name = if self.part_since.is_some() { recent::CACHE } else { CACHE };
            store.keep_cache(name, &build_name(), self);
            self.bookmarks.values_mut().for_each(|bookmark| bookmark.unfolded.clear());
        }
        self.fold(store, &ids, open, already)
    }

    /// Folds the records at `locations`. False if one belongs before the sequence `already`.
    fn fold(
        &mut self,
        store: &Store,
        ids: &[&JournalId],
        locations: &[Location],
        already: i64,
    ) -> Result<bool> {
        for batch in store.records_at(ids, locations) {
            if !self.fold_batch(store, ids, &batch?, already)? {
                return Ok(false);
            }
        }
        Ok(true)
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
            for (location, parsed) in run {
                match parsed {
                    Ok(record) if record.v > FORMAT => {
                        return Err(newer_format(&store.journal_path(id), record.v));
                    }
                    Ok(record) if self.ledger.is_too_small_for(&record.event) => return Ok(false),
                    Ok(record) if record.event.is_order_free() => records.push(record),
                    Ok(_) if location.seq < already => return Ok(false),
                    Ok(record) => {
                        records.push(record);
                        self.last_seq = record.seq;
                    }
                    Err(error) if error.to_string().starts_with("unknown variant") => {}
                    Err(_) => {
                        self.bookmarks.entry(id.clone()).or_default().note_damage(location.line)
                    }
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
pub(super) fn build_name() -> String {
    let executable = std::env::current_exe().ok().and_then(|path| Stamp::of(&path));
    format!("{} {:?}\n", env!("CARGO_PKG_VERSION"), executable.map(|it| (it.bytes, it.changed.0)))
}
