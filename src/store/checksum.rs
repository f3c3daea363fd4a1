//! A checksum for files that are not synced to disk, so that a torn one is dropped, not believed.

use std::hash::Hasher;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};

use borsh::{BorshDeserialize, BorshSerialize};
use twox_hash::XxHash64;

const CHECKSUM_BYTES: u64 = 8;
const BUFFER: usize = 64 * 1024;

/// `value` as bytes that only [`decode`] with the same `label` gives back.
pub(super) fn encode(label: &str, value: &impl BorshSerialize) -> io::Result<Vec<u8>> {
    write(label, value, Vec::new())
}

/// How many bytes [`encode`] would give, without making them.
pub(super) fn length(label: &str, value: &impl BorshSerialize) -> io::Result<usize> {
    Ok(borsh::object_length(&(label, value))? + CHECKSUM_BYTES as usize)
}

pub(super) fn decode<T: BorshDeserialize>(label: &str, encoded: &[u8]) -> Option<T> {
    read(label, encoded, encoded.len() as u64)
}

/// As [`encode`], piece by piece.
pub(super) fn write<W: Write>(label: &str, value: &impl BorshSerialize, to: W) -> io::Result<W> {
    let mut buffered = BufWriter::new(Hashed(to, XxHash64::default()));
    (label, value).serialize(&mut buffered)?;
    let Hashed(mut to, sum) = buffered.into_inner()?;
    to.write_all(&sum.finish().to_le_bytes()).map(|()| to)
}

/// As [`decode`], without ever holding all `length` bytes.
pub(super) fn read<T: BorshDeserialize>(
    label: &str,
    mut from: impl Read,
    length: u64,
) -> Option<T> {
    let body = Hashed(from.by_ref().take(length.checked_sub(CHECKSUM_BYTES)?), XxHash64::default());
    let mut body = BufReader::with_capacity(BUFFER.min(length as usize), body);
    String::deserialize_reader(&mut body).ok().filter(|found| found == label)?;
    let value = T::deserialize_reader(&mut body).ok()?;
    let is_all = body.fill_buf().ok()?.is_empty();
    let sum = body.into_inner().1.finish();
    (is_all && u64::deserialize_reader(&mut from).ok()? == sum).then_some(value)
}

/// Hashes the bytes that pass through it.
struct Hashed<T>(T, XxHash64);

impl<R: Read> Read for Hashed<R> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        self.0.read(bytes).inspect(|&count| self.1.write(&bytes[..count]))
    }
}

impl<W: Write> Write for Hashed<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes).inspect(|&count| self.1.write(&bytes[..count]))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
