//! Lists and search. Nothing here changes a task.
//!
//! `report` has the JSON form of a task, and `search` scans the journals for text.

mod report;
mod search;

pub use report::{Choice, Listing, Outcome, TaskReport};
pub use search::{Found, Hit, search};
