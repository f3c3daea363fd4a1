//! What hooks and transcripts report becomes events in the journals.
//!
//! `hooks` records one hook call, and `memo` is what it leaves for the session's next one.
//! `sources` finds the hosts' transcripts, `transcripts` imports them, and `duplicates` skips what
//! the journal already has. Both ways use `translate` to make events, and `own_words` to tell our
//! text from the user's. `snapshot` records the working tree.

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
