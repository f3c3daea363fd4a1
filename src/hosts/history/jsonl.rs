//! Streams a JSONL transcript from a cursor, in bounded memory, past whatever is damaged.

use std::fs::File;
use std::io;
use std::ops::ControlFlow;
use std::path::Path;

use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use sha2::{Digest, Sha256};

use super::attachment;
use super::file::{self, open};
use crate::model::error::{AtPath, Error, ErrorKind, Result};
use crate::model::event::Cursor;
use crate::phrase;
use crate::system::files;

/// A longer record is skipped, unless attached files are what makes it so long.
const LINE_LIMIT: usize = 8 * 1024 * 1024;
/// Small enough to stay in the processor's cache between the read and the parse.
const CHUNK: usize = 128 * 1024;
/// How much of each end of the part already read must be unchanged for us to read on.
const EDGE_BYTES: u64 = 1024;

/// A line that is not a record.
pub struct Broken;

/// A host's way of reading its records.
pub trait RecordReader {
    /// What it must remember between reads. It is stored, so it holds no unmasked text.
    type Memory: Default + Serialize + DeserializeOwned;

    fn recall(&mut self, memory: Self::Memory);

    /// `line` starts with `{` and ends with `}`, but is otherwise unchecked.
    fn record(&mut self, line: &[u8]) -> std::result::Result<(), Broken>;

    /// How many broken lines it met in other files that the records led it to.
    fn broken_elsewhere(&self) -> u32 {
        0
    }

    /// There is no more for now.
    fn finish(self) -> Self::Memory;
}

#[derive(Default, Serialize, Deserialize)]
struct Memo<M> {
    /// The [`edge_digest`] of what has been read. It shows whether the file was replaced.
    seam: String,
    memory: M,
}

/// Gives `reader` the records past `cursor`. A file that is not there has nothing new.
pub fn read<R: RecordReader>(path: &Path, cursor: &Cursor, reader: R) -> Result<Cursor> {
    read_opened(open(path), path, cursor, reader)
}

/// As [`read`], with the lines that stand for `path` given as a `file`.
pub fn read_opened<R: RecordReader>(
    file: io::Result<Option<File>>,
    path: &Path,
    cursor: &Cursor,
    mut reader: R,
) -> Result<Cursor> {
    let Some(file) = file.at(path)? else { return Ok(cursor.clone()) };
    let memo = serde_json::from_str::<Memo<R::Memory>>(&cursor.memo).ok();
    let mut next = Cursor::default();
    if let Some(memo) =
        memo.filter(|memo| edge_digest(&file, cursor.offset).is_ok_and(|s| s == memo.seam))
    {
        reader.recall(memo.memory);
        next = cursor.clone();
    }
    let start = next.offset;
    if start == 0 && is_one_array(&file) {
        let message = phrase!(
            "the file is one JSON array, where the host writes a record on each line; `jq -c '.[]'` prints it that way",
            "o arquivo é um único array JSON, mas o agente grava um registro por linha; `jq -c '.[]'` o imprime assim"
        );
        return Err(Error::new(ErrorKind::Malformed { path: path.into(), line: None }, message));
    }
    (next.offset, next.unfinished) = lines(&file, start, |line| {
        let read = |line| reader.record(line).or_else(|Broken| read_joined(line, &mut reader));
        if line.and_then(read).is_err() {
            next.skipped = next.skipped.saturating_add(1);
        }
        ControlFlow::Continue(())
    })
    .at(path)?;
    if next.offset > start {
        next.skipped = next.skipped.saturating_add(reader.broken_elsewhere());
        let memory = reader.finish();
        let memo = Memo { seam: edge_digest(&file, next.offset).at(path)?, memory };
        next.memo = serde_json::to_string(&memo).unwrap_or_default();
        if start == 0 {
            next.fingerprint = memo.seam;
        }
    }
    Ok(next)
}

/// Reads the whole records in a line that is not one. Two writers may share a line, and a record
/// may follow one that a kill has torn.
fn read_joined(line: &[u8], reader: &mut impl RecordReader) -> std::result::Result<(), Broken> {
    /// Bounds the work on a line that is damaged in some other way.
    const MOST_TRIES: usize = 8;

    let records_from = |start: usize| {
        let values = serde_json::Deserializer::from_slice(&line[start..]).into_iter::<&RawValue>();
        let records: Vec<_> = values.collect::<serde_json::Result<_>>().ok()?;
        (start > 0 || records.len() > 1).then_some((start, records))
    };
    let is_nested =
        |at: &usize| matches!(line[..*at].trim_ascii_end().last(), Some(b':' | b'[' | b','));
    let starts = memchr::memmem::find_iter(line, b"{\"").filter(|at| !is_nested(at));
    let (start, records) = starts.take(MOST_TRIES).find_map(records_from).ok_or(Broken)?;
    let torn = if start > 0 { Err(Broken) } else { Ok(()) };
    records
        .iter()
        .map(|record| reader.record(record.get().as_bytes()))
        .fold(torn, |all, one| all.and(one))
}

/// The first thing that `pick` finds in a record.
pub fn find<T>(path: &Path, pick: impl FnMut(&[u8]) -> Option<T>) -> Option<T> {
    find_in(open(path).ok()??, pick)
}

/// As [`find`], for what is nearly always in the first records, so that a compressed file is not
/// unpacked whole.
pub fn find_early<T>(path: &Path, pick: impl Fn(&[u8]) -> Option<T>) -> Option<T> {
    find_in(file::open_start(path, CHUNK as u64).ok()??, &pick)
        .or_else(|| file::is_compressed(path).then(|| find(path, pick))?)
}

fn find_in<T>(file: File, mut pick: impl FnMut(&[u8]) -> Option<T>) -> Option<T> {
    let mut found = None;
    lines(&file, 0, |line| {
        found = line.ok().and_then(&mut pick);
        if found.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    })
    .ok()?;
    // An array is never read, but if we find its project, that project can be told why.
    found.or_else(|| is_one_array(&file).then(|| find_in_array(&file, pick))?)
}

/// Whether some tool has saved the records as the items of a list.
fn is_one_array(file: &File) -> bool {
    const EDGE: usize = 64;
    let edge = |offset| {
        let mut bytes = vec![0; EDGE];
        let count = files::read_from(file, offset, &mut bytes).unwrap_or(0);
        trim(&bytes[..count]).to_vec()
    };
    let end = || file.metadata().map_or(0, |it| it.len().saturating_sub(EDGE as u64));
    edge(0).strip_prefix(b"[").is_some_and(|items| trim(items).starts_with(b"{"))
        && edge(end()).ends_with(b"]")
}

/// Looks only among the first items.
fn find_in_array<T>(file: &File, mut pick: impl FnMut(&[u8]) -> Option<T>) -> Option<T> {
    let mut head = vec![0; 8 * CHUNK];
    let count = files::read_from(file, 0, &mut head).ok()?;
    let mut rest = &head[..count];
    loop {
        rest = &rest[memchr::memchr(b'{', rest)?..];
        let mut values = serde_json::Deserializer::from_slice(rest).into_iter::<IgnoredAny>();
        values.next()?.ok()?;
        if let found @ Some(_) = pick(rest.split_off(..values.byte_offset())?) {
            return found;
        }
    }
}

/// The first thing that `pick` finds in the last records, going backwards. The file is read in
/// pieces of `sizes` bytes, which bound how long a hook waits.
pub fn find_last<T>(
    path: &Path,
    sizes: &[u64],
    mut pick: impl FnMut(&[u8]) -> Option<T>,
) -> Option<T> {
    let file = open(path).ok()??;
    let mut end = file.metadata().ok()?.len();
    for &size in sizes {
        let start = end.saturating_sub(size);
        let mut bytes = vec![0; (end - start) as usize];
        files::fill_from(&file, start, &mut bytes).ok()?;
        let torn =
            if start == 0 { 0 } else { memchr::memchr(b'\n', &bytes).unwrap_or(bytes.len()) };
        let mut records = bytes[torn..].rsplit(|byte| *byte == b'\n').map(trim);
        if let found @ Some(_) = records.find_map(&mut pick) {
            return found;
        }
        end = start + torn as u64;
    }
    None
}

/// A digest of the two ends of the first `length` bytes.
fn edge_digest(file: &File, length: u64) -> io::Result<String> {
    let size = length.min(EDGE_BYTES);
    let (mut digest, mut bytes) = (Sha256::new(), vec![0; size as usize]);
    for offset in [0, length - size] {
        files::fill_from(file, offset, &mut bytes)?;
        digest.update(&bytes);
    }
    Ok(hex::encode(&digest.finalize()[..8]))
}

/// Visits each line from `start` on, and returns the offset after the last whole one and the
/// length of what is left. CR ends a line too, so CRLF leaves an empty one.
fn lines(
    file: &File,
    start: u64,
    mut visit: impl FnMut(std::result::Result<&[u8], Broken>) -> ControlFlow<()>,
) -> io::Result<(u64, u64)> {
    let mut buffer = Vec::new();
    // The buffer starts with `held` bytes of an unfinished line, which is `damaged` if we dropped
    // any.
    let (mut held, mut damaged, mut oversized) = (0, false, false);
    let (mut position, mut consumed) = (start, start);
    loop {
        // A look at the first records should not pay for a whole chunk.
        let wanted = (position - start).clamp(CHUNK as u64 / 8, CHUNK as u64) as usize;
        buffer.resize(buffer.len().max(held + wanted), 0);
        let count = files::read_from(file, position, &mut buffer[held..held + wanted])?;
        if count == 0 {
            break;
        }
        let (filled, mut from) = (held + count, 0);
        let mut searched = held;
        while let Some(found) = memchr::memchr3(b'\n', b'\r', 0, &buffer[searched..filled]) {
            let mut end = searched + found;
            // A power cut leaves a run of NULs, and the next record follows on the same line.
            if buffer[end] == 0 {
                (damaged, oversized) = (true, false);
                end += buffer[end + 1..filled].iter().take_while(|byte| **byte == 0).count();
            } else {
                let line_end = position + end as u64 - held as u64;
                let shortened = match oversized {
                    true => attachment::without_data(file, consumed..line_end, LINE_LIMIT / 2)?,
                    false => None,
                };
                damaged &= shortened.is_none();
                let whole = if oversized { &[][..] } else { &buffer[from..end] };
                let line = trim(shortened.as_deref().unwrap_or(whole));
                let is_record = line.starts_with(b"{") && line.ends_with(b"}");
                let is_broken = damaged || !(is_record || line.is_empty());
                if (is_broken && visit(Err(Broken)).is_break())
                    || (is_record && visit(Ok(line)).is_break())
                {
                    return Ok((consumed, 0));
                }
                (damaged, oversized) = (false, false);
                consumed = line_end + 1;
            }
            (from, searched) = (end + 1, end + 1);
        }
        position += count as u64;
        if from > 0 {
            buffer.copy_within(from..filled, 0);
        }
        held = filled - from;
        if oversized || held > LINE_LIMIT {
            (held, damaged, oversized) = (0, true, true);
            buffer.truncate(CHUNK);
            buffer.shrink_to_fit();
        }
    }
    // Without its newline, the last line is whole only if it parses.
    let last = trim(&buffer[..held]);
    if !damaged && last.starts_with(b"{") && serde_json::from_slice::<IgnoredAny>(last).is_ok() {
        let _ = visit(Ok(last));
        consumed = position;
    }
    Ok((consumed, if last.is_empty() && !damaged { 0 } else { position - consumed }))
}

fn trim(line: &[u8]) -> &[u8] {
    line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii()
}
