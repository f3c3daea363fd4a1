//! What hooks and transcripts report becomes events in the journals.

mod duplicates;
mod hooks;
mod memo;
pub(crate) mod own_words;
mod snapshot;
mod sources;
mod transcripts;
mod translate;

pub(crate) use hooks::{BriefRequest, Observed, observe};
pub(crate) use memo::{seat_of, version_key, with_memo};
pub(crate) use own_words::{Handover, LAST_LINE, MARK, task_named_by};
pub(crate) use snapshot::{compare_tree, read_manifest, take_snapshot};
pub use sources::Reach;
pub(crate) use sources::transcript_of;
pub(crate) use transcripts::{briefing_event, read_transcripts};
