//! Proving a task done, and retiring it.

pub mod commit;
pub mod demands;
pub mod finish;
pub mod verify;
