//! Removing the copies that no record names, and the files that dead sessions left behind.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::lines::each_block;
use super::locks::LOCK_PATIENCE;
use super::{Chore, Store};
use crate::model::error::{AtPath, Result};
use crate::model::id::{BlobId, JournalId};
use crate::model::time::Time;
use crate::system::access::is_denied;
use crate::system::files::{self, Stamp, absent_is_none};
use crate::system::{self, lock, threads};

/// A command may keep a copy this long before it records it, as `done` does across a commit hook.
const UNRECORDED_FOR: Duration = Duration::from_secs(60 * 60);
const STALE_AFTER: Duration = Duration::from_secs(7 * 24 * 60 * 60);

impl Store {
    /// Removes the blobs and attachments that no record names, and counts them. Those in `orphans`
    /// lost their records just now, and go however new they are. The caller holds no lock but
    /// `sync`.
    pub fn sweep(&self, mut orphans: BTreeSet<String>) -> Result<usize> {
        let began = system::now();
        std::thread::sleep(Stamp::CLOCK_LAG);
        self.await_writers()?;
        let mut named = BTreeSet::new();
        for blobs in threads::map(&self.readable_journals()?, |id| self.blobs_in(id)) {
            named.extend(blobs?);
        }
        // A journal or a list of files that we may not read may name any copy.
        let mut journals = self.files_in("journals").chain([self.folder.join("journals")]);
        let knows_all = self.add_named_by_trees(&mut named)?
            & self.add_listed(&mut named)
            & !journals.any(|it| is_denied(&it));
        self.add_listed(&mut orphans);
        let cutoff = |name: &str| match (named.contains(name), orphans.contains(name)) {
            (true, _) => None,
            (false, true) => Some(began),
            (false, false) => knows_all.then(|| began.minus(UNRECORDED_FOR)),
        };
        self.remove_copies(cutoff, &orphans)
    }

    /// Adds the copies that the last look at each tree names. False if we may not read one of them.
    pub(super) fn add_named_by_trees(&self, named: &mut BTreeSet<String>) -> Result<bool> {
        let mut has_read_all = true;
        let mut pending = vec![self.folder.join("trees")];
        while let Some(path) = pending.pop() {
            if is_denied(&path) {
                has_read_all = false;
            } else if path.is_dir() {
                pending.extend(files::entries(&path));
            } else if let Some(look) = absent_is_none(fs::read(&path)).at(&path)? {
                note_blobs(&look, named);
            }
        }
        Ok(has_read_all)
    }

    fn blobs_in(&self, id: &JournalId) -> Result<BTreeSet<String>> {
        let (path, mut named) = (self.journal_path(id), BTreeSet::new());
        if let Some(file) = absent_is_none(File::open(&path)).at(&path)? {
            each_block(file, |lines| note_blobs(lines, &mut named)).at(&path)?;
        }
        Ok(named)
    }

    /// Waits for every process that has kept a copy and not yet recorded it. Each holds one of
    /// these locks.
    fn await_writers(&self) -> Result<()> {
        let is_settle = |path: &PathBuf| path.to_string_lossy().ends_with(".settle.lock");
        let settles = self.files_in("live").filter(is_settle);
        let journals = self.files_in("journals");
        let locks = settles.chain(journals).chain([self.live_path("tasks.lock")]);
        for path in locks.filter(|path| !is_denied(path)) {
            if let Some(file) = absent_is_none(File::open(&path)).at(&path)? {
                lock::exclusive(&file, LOCK_PATIENCE).at(&path)?;
            }
        }
        Ok(())
    }

    /// Adds the copies that the manifests among `blobs` list. False if we may not read one of them.
    fn add_listed(&self, blobs: &mut BTreeSet<String>) -> bool {
        let manifests: Vec<_> = blobs.extract_if(.., |it| it.starts_with(MANIFEST)).collect();
        let mut has_read_all = true;
        for id in manifests.iter().filter_map(|it| BlobId::parse(it.strip_prefix(MANIFEST)?)) {
            match self.read_copy(&id) {
                Ok(listed) => note_blobs(&listed.unwrap_or_default(), blobs),
                Err(_) => has_read_all = false,
            }
            blobs.insert(id.to_string());
        }
        has_read_all
    }

    /// Removes the memos and locks of sessions that are long `over`, and drafts that a kill left.
    pub fn clear_leftovers(&self, over: impl Fn(&JournalId) -> bool) -> Result<()> {
        let cutoff = system::now().minus(STALE_AFTER);
        let is_stale = |path: &PathBuf| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let own =
                [Chore::Settle.suffix(), Chore::Look.suffix(), ".settle.lock", ".answer.lock"]
                    .iter()
                    .find_map(|end| name.strip_suffix(end));
            let session =
                JournalId::parse(own.unwrap_or(&name)).filter(|it| it.session() != "lock");
            let is_done_with = |id: JournalId| {
                let journal = self.journal_path(&id);
                path.starts_with(self.live_path(""))
                    && (!journal.exists() || is_older(&journal, cutoff))
                    && over(&id)
            };
            (files::is_draft(path) || session.is_some_and(is_done_with)) && is_older(path, cutoff)
        };
        let all = ["", "live", "journals", "cache"].into_iter().flat_map(|it| self.files_in(it));
        all.filter(is_stale).try_for_each(|path| files::remove_all(&path))
    }

    /// The bytes in all its files.
    pub fn size(&self) -> u64 {
        let walk = walkdir::WalkDir::new(&self.folder).into_iter();
        let files = walk.flatten().filter(|entry| entry.file_type().is_file());
        files.filter_map(|entry| entry.metadata().ok()).map(|it| it.len()).sum()
    }

    /// Whether `every` has passed since this last said so. The first call only starts the clock.
    pub fn is_due(&self, chore: &str, every: Duration) -> Result<bool> {
        let path = self.folder.join(format!("{chore}.last"));
        let is_due = is_older(&path, system::now().minus(every));
        if is_due || !path.exists() {
            files::replace_private(&path, b"")?;
        }
        Ok(is_due)
    }

    pub fn files_in(&self, folder: &str) -> impl Iterator<Item = PathBuf> + use<> {
        files::entries(&self.folder.join(folder))
    }
}

pub fn is_older(path: &Path, cutoff: Time) -> bool {
    fs::symlink_metadata(path).and_then(|it| it.modified()).is_ok_and(|at| Time::from(at) < cutoff)
}

/// Marks the name of a blob that lists others.
const MANIFEST: &str = "manifest ";

/// Adds the blobs and attachments that `json` names. It is searched and not parsed, so that a
/// damaged line, or an event that this release does not know, keeps its copies too.
pub(super) fn note_blobs(json: &[u8], named: &mut BTreeSet<String>) {
    for (key, mark) in
        [("\"blob\":\"", ""), ("\"file\":\"attachments/", ""), ("\"manifest\":\"", MANIFEST)]
    {
        for at in memchr::memmem::find_iter(json, key) {
            let digits = json[at + key.len()..].iter().take_while(|it| it.is_ascii_hexdigit());
            let name: String = digits.map(|digit| char::from(*digit)).collect();
            named.extend((!name.is_empty()).then(|| format!("{mark}{name}")));
        }
    }
}
