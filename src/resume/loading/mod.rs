//! From the record to capsules: all tasks, the one that is meant, and what has changed since.

mod attempts;
pub mod board;
pub mod caller;
pub mod filing;
pub mod ground;
pub mod select;
