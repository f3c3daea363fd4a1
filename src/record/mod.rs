//! What hooks and transcripts report becomes events in the journals.
//!
//! `hooks` records one hook call, and `memo` is what it leaves for the session's next one.
//! `sources` finds the hosts' transcripts, `transcripts` imports them, and `duplicates` skips what
//! the journal already has. Both ways use `translate` to make events, and `own_words` to tell our
//! text from the user's. `look` finds what has changed in the working tree since its last `listing`,
//! `named` finds the files and repositories that a call names, and `contents` reads and merges a
//! file's versions.

mod contents;
mod duplicates;
mod hooks;
mod listing;
mod look;
mod memo;
mod named;
pub(crate) mod own_words;
mod sources;
mod transcripts;
mod translate;

pub(crate) use contents::{Contents, Obstacle};
pub(crate) use hooks::{BriefRequest, Observed, observe};
pub use hooks::{LookRequest, wait_for};
pub(crate) use listing::TreeListing;
pub(crate) use look::{Seen, compare, look, look_for_hook};
pub(crate) use memo::{running_call, version_key, whereabouts_of, with_memo};
pub(crate) use own_words::{Handover, LAST_LINE, MARK, task_named_by};
pub use sources::Reach;
pub(crate) use sources::{Extent, transcript_of};
pub(crate) use transcripts::{briefing_event, read_transcripts};
