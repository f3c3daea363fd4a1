//! Lists, histories and search. Nothing here changes a task.

mod report;
mod search;
mod timeline;

pub use report::{Choice, Listing, Outcome, TaskReport};
pub use search::{Found, Hit, search};
pub use timeline::{Entry, EntryKind, timeline};
