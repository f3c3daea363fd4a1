//! What is shown of tasks. Nothing here changes one.

pub mod diff;
pub mod report;
pub mod search;
pub mod timeline;
