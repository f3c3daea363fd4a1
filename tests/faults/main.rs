//! What `docs/guarantees.md` promises: nothing lost in a crash, nothing leaked, and limits kept.
//! The faults are made with `strace`, signals and file modes.
#![cfg(unix)]

mod crashes;
mod format;
mod limits;
mod mishaps;
mod operations;
mod secrets;
mod strace;
#[path = "../cli/support/mod.rs"]
#[expect(dead_code, unused_imports, reason = "the command-line tests use the rest")]
mod support;
mod untrusted;
mod world;
mod writers;
