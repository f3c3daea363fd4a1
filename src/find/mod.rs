//! Lists and search, in one project or all. Nothing here changes a task.
//!
//! `row` and `report` have a task as a list shows it and as JSON. `projects` finds every project,
//! `views` keeps what was read of each in the user's cache, and `rows` lists their tasks. `search`
//! scans the journals for words.

mod previews;
mod projects;
mod report;
mod row;
mod rows;
mod search;
mod views;

pub use previews::Previews;
pub use projects::{Projects, is_outside_project, note_project};
pub use report::{Choice, Listing, Outcome, TaskReport};
pub use row::{Filter, Folder, Row, Words};
pub use rows::{Batch, Coverage, stream_rows};
pub use search::{Found, Hit, search};
