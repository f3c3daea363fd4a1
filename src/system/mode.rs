//! A file's permission bits. Code elsewhere stores a mode and passes it on, but never looks inside.

/// The mode of a new file that is neither private nor executable.
pub const ORDINARY: u32 = 0o644;
/// Only the file's owner may read or write it.
pub(super) const PRIVATE: u32 = 0o600;

pub fn is_executable(mode: u32) -> bool {
    mode & 0o100 != 0
}

/// `mode`, made executable for all who may read the file, or for nobody.
pub fn with_executable(mode: u32, is_executable: bool) -> u32 {
    if is_executable { mode | (mode & 0o444) >> 2 } else { mode & !0o111 }
}
