//! Asking the kernel of macOS about processes. `calls` fetches bytes, and `records` reads them.
//!
//! No crate gives a process's terminal or open files without Apple's SDK at build time.

#[cfg(target_os = "macos")]
pub mod calls;
pub mod records;
