//! Tasks on a git remote: see `docs/sync.md`.
//!
//! A machine's ref holds a parcel for each task that it worked on, with the events of its own
//! journals. A reader writes those into journals of their own, and the fold does the merging.

mod changes;
mod customs;
mod erasures;
mod exchange;
mod pack;
mod parcel;
mod places;
mod shared;
#[cfg(test)]
mod tests;
mod unpack;

pub use changes::{Carried, CarriedFile, Withheld, carried_for, drop_carried, holds_secret};
pub use erasures::{Erasure, Erasures};
pub use exchange::{Exchange, Sent, drop_mirrors, remote_key};
pub use pack::{Outgoing, Packer};
pub use places::{Places, is_project_path};
pub use shared::Shared;
