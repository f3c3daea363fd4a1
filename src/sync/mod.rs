//! Tasks on a git remote: see `docs/sync.md`.
//!
//! Each machine has a ref of its own. It holds a file for each shared task that the machine worked
//! on, with the events of that machine's journals. A reader writes those events into separate
//! journals, and the usual fold merges them with its own. `pack` and `unpack` convert, `exchange`
//! fetches and pushes, and `allowlist` decides what may cross.

mod allowlist;
mod changes;
mod erasures;
mod exchange;
mod local_paths;
mod pack;
mod path_check;
mod shared;
#[cfg(test)]
mod tests;
mod unpack;
mod windows_paths;
mod wire;
mod working_tree;

pub use changes::{Carried, CarriedFile, Withheld, carried_for, drop_carried};
pub use erasures::{Erasure, Erasures};
pub use exchange::{Exchange, Sent, drop_mirrors, remote_key};
pub use local_paths::LocalPaths;
pub use pack::{Outgoing, Packer};
pub use path_check::PathCheck;
pub use shared::Shared;
pub use working_tree::{holds_work, not_a_file, read_to_carry, reason_to_withhold, unpushed_tasks};
