//! A checksum for files that are not synced to disk, so that a torn one is dropped, not believed.

use std::hash::{DefaultHasher, Hasher};

use borsh::{BorshDeserialize, BorshSerialize};

/// `value` as bytes that only [`open`] with the same `label` gives back.
pub(super) fn close(label: &str, value: &impl BorshSerialize) -> std::io::Result<Vec<u8>> {
    let mut bytes = borsh::to_vec(value)?;
    bytes.extend(checksum(label, &bytes));
    Ok(bytes)
}

pub(super) fn open<T: BorshDeserialize>(label: &str, sealed: &[u8]) -> Option<T> {
    let (bytes, seal) = sealed.split_last_chunk()?;
    (*seal == checksum(label, bytes)).then(|| borsh::from_slice(bytes).ok())?
}

fn checksum(label: &str, bytes: &[u8]) -> [u8; 8] {
    let mut hasher = DefaultHasher::new();
    hasher.write(label.as_bytes());
    hasher.write(bytes);
    hasher.finish().to_le_bytes()
}
