//! Lists, histories and search. Nothing here changes a task.
//!
//! `report` has the JSON form of a task, `timeline` builds what `log` prints, and `search` scans
//! the journals for text.

mod report;
mod search;
mod timeline;

pub use report::{Choice, Listing, Outcome, TaskReport};
pub use search::{Found, Hit, search};
pub use timeline::{Entry, EntryKind, timeline};
