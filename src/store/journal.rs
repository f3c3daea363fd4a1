//! Appending to one session's journal, and reading it back.

use std::fs::File;
use std::io::{Read, Seek, Write};
use std::path::{Path, PathBuf};

use super::lines::each_block;
use super::locks::LOCK_PATIENCE;
use super::{FORMAT, Store, checksum};
use crate::model::error::{AtPath, Result};
use crate::model::event::{Event, Record};
use crate::model::id::JournalId;
use crate::model::time::Time;
use crate::system::files::{self, FileId, absent_is_none};
use crate::system::{access, flush, lock};

const MEMO: &str = "memo";

/// The last sequence, the memo, and zeros that keep the file as long as it was. Shortening a file
/// costs a hook more than writing it does.
type StoredMemo = (i64, Vec<u8>, Vec<u8>);

/// A journal, locked for appending. Nothing is written until [`Journal::commit`].
///
/// Beside the journal lies a small memo, which spares hooks from reading the history. Losing it
/// costs time, never a record.
pub struct Journal {
    store: Store,
    id: JournalId,
    path: PathBuf,
    /// The journal's file and the memo's. None where the store is in memory.
    files: Option<(File, File)>,
    last_seq: i64,
    lines: Vec<u8>,
    durable: bool,
    pub memo: Vec<u8>,
    memo_file_bytes: usize,
}

impl Store {
    pub fn journal_path(&self, id: &JournalId) -> PathBuf {
        self.folder.join("journals").join(format!("{id}.jsonl"))
    }

    pub fn journal(&self, id: &JournalId) -> Result<Journal> {
        let path = self.journal_path(id);
        let (memo_path, mut stored) = (self.live_path(id.as_str()), Vec::new());
        let files = if self.is_in_memory {
            stored = std::fs::read(&memo_path).unwrap_or_default();
            None
        } else {
            let file = self.lock_journal(&path)?;
            let mut memo_file = self.open_replaceable(&memo_path, files::private().write(true))?;
            memo_file.read_to_end(&mut stored).at(&memo_path)?;
            Some((file, memo_file))
        };
        let (last_seq, memo, _): StoredMemo = checksum::decode(MEMO, &stored).unwrap_or_default();
        let (store, id, memo_file_bytes) = (self.clone(), id.clone(), stored.len());
        let (lines, durable) = (Vec::new(), false);
        Ok(Journal { store, id, path, files, last_seq, lines, durable, memo, memo_file_bytes })
    }

    /// The session's memo as it is now. Unlike [`journal`](Self::journal), this makes nothing.
    pub fn read_memo(&self, id: &JournalId) -> Option<Vec<u8>> {
        let journal = File::open(self.journal_path(id)).ok()?;
        self.wait(lock::shared, &journal, LOCK_PATIENCE).ok()?;
        let stored = std::fs::read(self.live_path(id.as_str())).ok()?;
        checksum::decode::<StoredMemo>(MEMO, &stored).map(|(_, memo, _)| memo)
    }

    pub(super) fn lock_journal(&self, path: &Path) -> Result<File> {
        loop {
            let file = self.open_private(path, files::private().append(true))?;
            self.wait(lock::exclusive, &file, LOCK_PATIENCE).at(path)?;
            // `forget` or `gc` may have replaced the file while we waited.
            if FileId::of(path) == Some(FileId::of_open(&file).at(path)?) {
                return Ok(file);
            }
        }
    }

    /// Records `events` as happening now, after every event up to the sequence `after`.
    pub fn append(
        &self,
        id: &JournalId,
        after: i64,
        events: impl IntoIterator<Item = Event>,
    ) -> Result<()> {
        let mut journal = self.journal(id)?;
        journal.follow(after);
        let now = crate::system::now();
        events.into_iter().for_each(|event| journal.push(now, event));
        journal.commit()
    }

    /// Hands each readable record with a sequence of `from` or more to `visit`, as written.
    pub fn each_record(&self, id: &JournalId, from: i64, visit: impl FnMut(Record)) -> Result<()> {
        let find = |lines: &[u8]| {
            let starts = [0].into_iter().chain(memchr::memchr_iter(b'\n', lines).map(|at| at + 1));
            let ends = memchr::memchr_iter(b'\n', lines).chain([lines.len()]);
            let mut spans = starts.zip(ends).filter(|(start, end)| start < end);
            let is_wanted = |line| sequence_of(line).is_some_and(|seq| seq >= from);
            spans.find(|&(start, end)| is_wanted(&lines[start..end])).map(|(start, _)| start)
        };
        self.each_record_with(id, find, visit)
    }

    /// Hands `visit` only the records that `find` picks, and parses no other line. `find` is given
    /// many lines at once, and returns an offset within the first line that it wants.
    pub fn each_record_with(
        &self,
        id: &JournalId,
        find: impl Fn(&[u8]) -> Option<usize>,
        mut visit: impl FnMut(Record),
    ) -> Result<()> {
        let path = self.journal_path(id);
        let file = match absent_is_none(self.read_journal(id)) {
            Ok(Some(file)) => file,
            Err(error) if !access::is_denied(&path) => return Err(error).at(&path),
            _ => return Ok(()),
        };
        let scan = |mut lines: &[u8]| {
            while let Some((before, rest)) = find(lines).and_then(|at| lines.split_at_checked(at)) {
                let start = memchr::memrchr(b'\n', before).map_or(0, |at| at + 1);
                let end =
                    before.len() + memchr::memchr(b'\n', rest).map_or(rest.len(), |at| at + 1);
                if let Ok(record) = serde_json::from_slice(&lines[start..end]) {
                    visit(record);
                }
                lines = &lines[end..];
            }
        };
        each_block(file, scan).at(&path)
    }
}

impl Journal {
    /// Makes later events follow the one with sequence `seq`, whatever the clock says.
    pub fn follow(&mut self, seq: i64) {
        self.last_seq = self.last_seq.max(seq);
    }

    pub fn push(&mut self, at: Time, event: Event) {
        self.push_as(at.0.max(self.last_seq.saturating_add(1)), at, event);
    }

    /// Adds an event that was learnt late, under the sequence at which it belongs.
    pub fn push_as(&mut self, seq: i64, at: Time, event: Event) {
        self.follow(seq);
        self.durable |= must_outlive_power_cut(&event);
        encode(&Record { seq, at, v: FORMAT, event }, &mut self.lines);
    }

    pub fn commit(mut self) -> Result<()> {
        let Some((file, memo_file)) = &mut self.files else {
            return self.store.add_to_draft(&self.id, self.lines);
        };
        if !self.lines.is_empty() {
            write_lines(file, &mut self.lines).at(&self.path)?;
            self.store.note_written(&self.id);
        }
        let mut stored: StoredMemo = (self.last_seq, self.memo, Vec::new());
        let needed = checksum::length(MEMO, &stored).at(&self.path)?;
        stored.2.resize(self.memo_file_bytes.saturating_sub(needed), 0);
        let memo = checksum::encode(MEMO, &stored).at(&self.path)?;
        memo_file.rewind().and_then(|()| memo_file.write_all(&memo)).at(&self.path)?;
        // Syncing after the unlock keeps parallel calls from queueing behind the disk.
        lock::unlock(file).at(&self.path)?;
        if self.durable { flush::content(file).at(&self.path) } else { Ok(()) }
    }
}

pub(super) fn encode(record: &Record, lines: &mut Vec<u8>) {
    let start = lines.len();
    match serde_json::to_writer(&mut *lines, record) {
        Ok(()) => lines.push(b'\n'),
        Err(_) => lines.truncate(start),
    }
}

/// Appends `lines` to a locked journal, and empties them.
pub(super) fn write_lines(mut file: &File, lines: &mut Vec<u8>) -> std::io::Result<()> {
    if lines.is_empty() {
        return Ok(());
    }
    // A writer that died mid-line must cost that line alone, not ours too.
    let (length, mut last) = (file.metadata()?.len(), [b'\n']);
    if let Some(end) = length.checked_sub(1) {
        files::fill_from(file, end, &mut last)?;
    }
    if last != [b'\n'] {
        lines.insert(0, b'\n');
    }
    // A full disk may take only a part of the lines, so that part is cut off again.
    file.write_all(lines).inspect_err(|_| drop(files::shorten(file, length)))?;
    lines.clear();
    Ok(())
}

/// Every event survives a kill. Only these are worth waiting for the disk, to survive a power cut.
fn must_outlive_power_cut(event: &Event) -> bool {
    matches!(
        event,
        Event::Prompt(_) | Event::Answered { .. } | Event::TurnEnded { .. } | Event::Task { .. }
    )
}

/// A line's sequence, without parsing the rest.
pub(super) fn sequence_of(line: &[u8]) -> Option<i64> {
    #[derive(serde::Deserialize)]
    struct Sequenced {
        seq: i64,
    }
    let as_we_write_it = || {
        let rest = line.strip_prefix(b"{\"seq\":")?;
        str::from_utf8(&rest[..memchr::memchr(b',', rest)?]).ok()?.parse().ok()
    };
    as_we_write_it().or_else(|| serde_json::from_slice::<Sequenced>(line).ok().map(|it| it.seq))
}
