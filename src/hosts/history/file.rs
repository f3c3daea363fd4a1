//! Opens a transcript's file, which its host may have compressed.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek};
use std::path::Path;

use ruzstd::decoding::StreamingDecoder;

use crate::system::files::absent_is_none;

pub const COMPRESSED: &str = ".zst";
/// The most that a compressed transcript may hold.
const LARGEST_UNPACKED: u64 = 2 << 30;

pub fn is_compressed(path: &Path) -> bool {
    path.as_os_str().as_encoded_bytes().ends_with(COMPRESSED.as_bytes())
}

/// The plain text of the transcript at `path`. None if it is not there.
pub fn open(path: &Path) -> io::Result<Option<File>> {
    let file = open_start(path, LARGEST_UNPACKED + 1)?;
    match &file {
        Some(file) if is_compressed(path) && file.metadata()?.len() > LARGEST_UNPACKED => {
            Err(io::Error::other("the compressed session holds more than 2 GiB"))
        }
        _ => Ok(file),
    }
}

/// As [`open`], but only the first `length` bytes are sure to be there.
pub fn open_start(path: &Path, length: u64) -> io::Result<Option<File>> {
    // Opening a pipe would wait for ever.
    if absent_is_none(path.metadata())?.is_some_and(|metadata| !metadata.is_file()) {
        return Err(io::Error::other("not a regular file"));
    }
    match absent_is_none(File::open(path))? {
        Some(file) if is_compressed(path) => {
            let plain = StreamingDecoder::new(BufReader::new(file)).map_err(io::Error::other)?;
            unnamed_copy(plain.take(length)).map(Some)
        }
        plain => Ok(plain),
    }
}

/// A private file that holds `content`. It has no name, so that a kill leaves no unmasked text behind.
pub fn unnamed_copy(mut content: impl Read) -> io::Result<File> {
    let mut file = tempfile::tempfile()?;
    io::copy(&mut content, &mut file)?;
    file.rewind().map(|()| file)
}
