//! The cache of the ledger's recent part, which costs the same however long the history is.
//!
//! While that cache is in use, each writer adds its journal's name to a list of writes. A reader
//! then looks only at the journals that the cache holds or the list names.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::Write;
use std::time::Duration;

use super::Store;
use super::locations::JournalFile;
use super::replay::{Replay, build_name};
use crate::model::error::Result;
use crate::model::fold::Ledger;
use crate::model::id::JournalId;
use crate::model::time::Time;
use crate::system::{self, files};

/// With no more sessions than this, the whole ledger is as quick to load as a part.
pub const FEW_SESSIONS: usize = 200;

pub(super) const CACHE: &str = "recent";
/// Its first line is the time at which it was begun, and each other line names a journal.
const WRITES: &str = "writes";
/// The part is chosen again after this long, or this many bytes of names. That sheds what has since
/// been finished, and takes in any journal that was changed by other means than our own.
const LIFETIME: Duration = Duration::from_secs(24 * 60 * 60);
const LONGEST_LIST: usize = 512 * 1024;

impl Store {
    /// The recent part of the ledger if that is cached and can be brought up to date, and otherwise
    /// all of it.
    pub fn replay_recent(&self) -> Result<Replay> {
        let Some(cached) = self.cached(CACHE) else { return self.replay() };
        let part = cached.read(&build_name());
        let replay = part.map_or_else(|| self.replay(), |part| self.catch_up(part))?;
        if replay.ledger.left_out_until.is_none() && !self.has_drafts() {
            self.drop_recent();
        }
        Ok(replay)
    }

    /// An outdated cache may hold text that has since been erased.
    pub(super) fn drop_recent(&self) {
        for name in [CACHE, WRITES] {
            fs::remove_file(self.cache_path(name)).ok();
        }
    }

    /// Has `narrow` cut the whole ledger down to its recent part, and caches that. It is given the
    /// damaged journals, which must stay so that they are still reported.
    pub fn keep_recent(
        &self,
        whole: Replay,
        narrow: fn(&mut Ledger, Vec<JournalId>),
    ) -> Result<Replay> {
        let since = system::now();
        let begin =
            || files::replace_private(&self.cache_path(WRITES), format!("{}\n", since.0).as_ref());
        if self.is_in_memory || self.has_drafts() || begin().is_err() {
            return Ok(whole);
        }
        // What was written before the list began is in no list.
        let mut replay = self.catch_up(whole)?;
        if replay.denied.is_empty() {
            let damaged = replay.damage().map(|(id, _)| id.clone()).collect();
            narrow(&mut replay.ledger, damaged);
            replay.make_part(since);
            self.keep_cache(CACHE, &build_name(), &replay);
        }
        Ok(replay)
    }

    /// Call this after each change to the journal `id`.
    pub fn note_written(&self, id: &JournalId) {
        let path = self.cache_path(WRITES);
        let add = |mut list: File| list.write_all(format!("{id}\n").as_bytes());
        if files::absent_is_none(File::options().append(true).open(&path).and_then(add)).is_err() {
            fs::remove_file(path).ok();
        }
    }

    /// The journals `held`, and those written since the list was begun. None unless that was at
    /// `since`, and lately.
    pub(super) fn recent_journals<'a>(
        &self,
        since: Time,
        held: impl Iterator<Item = &'a JournalId>,
    ) -> Option<BTreeMap<JournalId, JournalFile>> {
        let list = fs::read_to_string(self.cache_path(WRITES)).ok()?;
        let (begun, names) = list.split_once('\n')?;
        let now = system::now();
        let is_fresh = now.since(since).max(since.since(now)) < LIFETIME;
        if begun.parse() != Ok(since.0) || !is_fresh || list.len() > LONGEST_LIST {
            return None;
        }
        let written = BTreeSet::from_iter(names.lines()).into_iter().map(JournalId::parse);
        let mut ids: BTreeSet<_> = written.collect::<Option<_>>()?;
        ids.extend(held.cloned());
        let journal = |id| {
            let path = self.journal_path(&id);
            Some((id, JournalFile::of(files::Facts::of(&path)?, || path)?))
        };
        let mut journals = ids.into_iter().filter_map(journal).collect();
        self.extend_by_drafts(&mut journals);
        Some(journals)
    }
}
