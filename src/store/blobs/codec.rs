//! How stored bytes are compressed: an LZ4 block, after the length of its content.

use lz4_flex::block;

/// No LZ4 block expands to more than this many times its length.
const BEST_RATIO: usize = 255;

pub fn compress(content: &[u8]) -> Vec<u8> {
    block::compress_prepend_size(content)
}

pub fn decompress(stored: &[u8]) -> Option<Vec<u8>> {
    let (length, body) = block::uncompressed_size(stored).ok()?;
    // A damaged length must not make us ask for gigabytes of memory.
    (length / BEST_RATIO <= body.len()).then(|| block::decompress(body, length).ok())?
}
