//! What an agent is given, and what it is held to: the offer, the brief, the guard and the proof.

mod compose;
mod guard;
mod launch;
mod long_text;
mod parts;
mod proof;
mod react;
mod resume;
mod take_up;

pub(crate) use compose::compose;
pub use compose::resume_brief;
pub use launch::{LaunchRequest, host_for, last_conversation, launch};
pub use long_text::as_result;
pub use react::{Reaction, project_of, react};
pub(crate) use take_up::note_briefing;
pub use take_up::{TakeUp, Taken, take_up};
