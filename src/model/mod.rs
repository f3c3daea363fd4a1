//! Types and pure rules. Nothing here does I/O or reads a clock.

pub mod capsule;
pub mod conversation;
#[doc(hidden)]
pub mod cues;
pub mod error;
pub mod event;
pub mod file_history;
#[doc(hidden)]
pub mod fold;
pub mod id;
pub mod last_run;
#[doc(hidden)]
pub mod line_endings;
#[doc(hidden)]
pub mod names;
pub mod outline;
pub mod path;
pub mod phrase;
pub mod run;
#[doc(hidden)]
pub mod session;
#[doc(hidden)]
pub mod sharing;
pub mod status;
pub mod task;
pub mod time;
#[doc(hidden)]
pub mod tree;
pub mod version;

#[doc(inline)]
pub use crate::redact::text;
