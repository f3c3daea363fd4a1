//! What the user decides about a task, and taking that back.

pub mod approve;
pub mod discard;
pub mod origin;
pub mod restart;
pub mod restore;
pub mod save;
pub mod swap;
pub mod undo;
