//! A file's permission bits. Code elsewhere stores a mode and passes it on, but never looks inside.

/// The mode of a new file that is neither private nor executable.
pub const ORDINARY: u32 = 0o644;
/// The mode that stands for Windows' read-only flag.
#[cfg(windows)]
pub(super) const READ_ONLY: u32 = 0o444;
/// Only the file's owner may read or write it.
pub(super) const PRIVATE: u32 = 0o600;

pub fn is_executable(mode: u32) -> bool {
    mode & 0o100 != 0
}

#[cfg(windows)]
pub(super) fn is_writable(mode: u32) -> bool {
    mode & 0o200 != 0
}

/// The mode of the file that `metadata` describes.
pub fn of(metadata: &std::fs::Metadata) -> u32 {
    super::os::facts::mode(metadata)
}

/// `mode`, made executable for all who may read the file, or for nobody. No file on Windows has
/// such a mode.
pub fn with_executable(mode: u32, is_executable: bool) -> u32 {
    if is_executable && cfg!(unix) { mode | (mode & 0o444) >> 2 } else { mode & !0o111 }
}
