//! Adding what a transcript tells to a journal: on disk, or in memory where we may not write.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Cursor, Read, Seek};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::journal::{encode, write_lines};
use super::lines::begins_as_record;
use super::locations::JournalFile;
use super::{FORMAT, Store};
use crate::model::error::{AtPath, Result};
use crate::model::event::{Event, Record};
use crate::model::id::JournalId;
use crate::model::time::Time;
use crate::system::access::is_denied;
use crate::system::files::{self, absent_is_none};

/// Lines are written once they take this much memory.
const SPILL_BYTES: usize = 256 * 1024;

/// Copies of journals in memory, with what we could not write to disk. Readers see them instead.
pub(super) type Drafts = Arc<Mutex<BTreeMap<JournalId, Arc<[u8]>>>>;
/// The lines of each journal.
pub type JournalCopies = BTreeMap<JournalId, Vec<u8>>;

pub(super) trait Readable: Read + Seek {}
impl<T: Read + Seek> Readable for T {}
pub(super) type JournalSource = Box<dyn Readable>;

/// Events on their way into one journal. Nothing is synced, as the transcript can be read again.
pub struct Import<'a> {
    store: &'a Store,
    id: &'a JournalId,
    is_kept: bool,
    file: Option<File>,
    lines: Vec<u8>,
    failure: Option<io::Error>,
}

impl Store {
    /// Unless it `is_kept`, what is imported lasts only until [`Store::drop_drafts`].
    pub fn import<'a>(&'a self, id: &'a JournalId, is_kept: bool) -> Import<'a> {
        Import { store: self, id, is_kept, file: None, lines: Vec::new(), failure: None }
    }

    /// A view of this store that changes no journal: what it records, it alone sees.
    pub fn in_memory(&self) -> Self {
        Self { drafts: Drafts::default(), is_in_memory: true, ..self.clone() }
    }

    /// A store in memory that starts with `journals`, for a project that has none.
    pub fn stand_in(&self, journals: JournalCopies) -> Self {
        let drafts = journals.into_iter().map(|(id, lines)| (id, lines.into())).collect();
        Self { drafts: Arc::new(Mutex::new(drafts)), is_stand_in: true, ..self.in_memory() }
    }

    pub fn is_stand_in(&self) -> bool {
        self.is_stand_in
    }

    /// The journals that are in memory.
    pub fn copies(&self) -> JournalCopies {
        self.drafts().iter().map(|(id, lines)| (id.clone(), lines.to_vec())).collect()
    }

    pub fn is_in_memory(&self) -> bool {
        self.is_in_memory
    }

    pub fn drop_drafts(&self) {
        if !self.is_in_memory {
            self.drafts().clear();
        }
    }

    /// Appends `lines` to the draft of a journal, which starts as a copy of its whole lines.
    pub(super) fn add_to_draft(&self, id: &JournalId, mut lines: Vec<u8>) -> Result<()> {
        let (path, mut written) = (self.journal_path(id), Vec::new());
        let read = self.read_journal(id).and_then(|mut file| file.read_to_end(&mut written));
        if !self.is_stand_in && !is_denied(&path) {
            absent_is_none(read).at(&path)?;
        }
        written.truncate(memchr::memrchr(b'\n', &written).map_or(0, |at| at + 1));
        lines.splice(..0, written);
        self.drafts().insert(id.clone(), lines.into());
        Ok(())
    }

    pub fn has_drafts(&self) -> bool {
        !self.drafts().is_empty()
    }

    pub(super) fn read_journal(&self, id: &JournalId) -> io::Result<JournalSource> {
        let draft = self.drafts().get(id).cloned();
        Ok(match draft {
            Some(draft) => Box::new(Cursor::new(draft)),
            None if self.is_stand_in => return Err(io::ErrorKind::NotFound.into()),
            None => Box::new(File::open(self.journal_path(id))?),
        })
    }

    /// Lists each draft in place of its journal, so that the journal seems to have grown.
    pub(super) fn extend_by_drafts(&self, journals: &mut BTreeMap<JournalId, JournalFile>) {
        for (id, draft) in self.drafts().iter() {
            let extent = journals.entry(id.clone()).or_default();
            (extent.bytes, extent.is_denied) = (draft.len() as u64, false);
        }
    }

    fn drafts(&self) -> MutexGuard<'_, BTreeMap<JournalId, Arc<[u8]>>> {
        self.drafts.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Import<'_> {
    /// Whether it goes to disk.
    pub fn is_kept(&self) -> bool {
        self.is_kept
    }

    /// Keeps other writers out from here on. With `mend`, a last line that an import was killed in
    /// is taken out, as this one will write it again.
    pub fn begin(&mut self, mend: bool) -> Result<()> {
        if self.is_kept && self.file.is_none() {
            let path = self.store.journal_path(self.id);
            let file = self.file.insert(self.store.lock_journal(&path)?);
            if mend {
                cut_torn_line(file).at(&path)?;
            }
        }
        Ok(())
    }

    /// Adds an event under the sequence at which it belongs.
    pub fn push(&mut self, seq: i64, at: Time, event: Event) {
        if self.failure.is_none() {
            encode(&Record { seq, at, v: FORMAT, event }, &mut self.lines);
            if let Some(file) = self.file.as_ref().filter(|_| self.lines.len() > SPILL_BYTES) {
                self.failure = write_lines(file, &mut self.lines).err();
            }
        }
    }

    pub fn finish(mut self) -> Result<()> {
        let path = self.store.journal_path(self.id);
        self.failure.take().map_or(Ok(()), Err).at(&path)?;
        if self.lines.is_empty() {
            return Ok(());
        }
        self.begin(false)?;
        match &self.file {
            Some(file) => write_lines(file, &mut self.lines).at(&path),
            None => self.store.add_to_draft(self.id, std::mem::take(&mut self.lines)),
        }
    }
}

impl Drop for Import<'_> {
    fn drop(&mut self) {
        if self.file.is_some() {
            self.store.note_written(self.id);
        }
    }
}

/// Removes an unfinished last line, unless it does not begin as a record: that is damage to report.
fn cut_torn_line(file: &File) -> io::Result<()> {
    let Some(end) = file.metadata()?.len().checked_sub(1) else { return Ok(()) };
    let mut last = [0];
    files::fill_from(file, end, &mut last)?;
    if last == *b"\n" {
        return Ok(());
    }
    let from = end.saturating_sub(4 * SPILL_BYTES as u64);
    let mut tail = vec![0; (end + 1 - from) as usize];
    files::fill_from(file, from, &mut tail)?;
    let start = memchr::memrchr(b'\n', &tail).map_or(0, |at| at + 1);
    if begins_as_record(&tail[start..]) {
        files::shorten(file, from + start as u64)?;
    }
    Ok(())
}
