//! What an agent is given, and what it is held to: the offer, the brief, the guard and the proof.
//!
//! `react` answers a hook call, through `at_start`, `on_request`, `guard` or `proof`. `take_up` and
//! `launch` resume a task for a command. `compose` gathers what a brief needs, and `long_text` and
//! `parts` get a long brief past a host's limits.

mod at_start;
mod compose;
mod discards;
mod guard;
mod launch;
mod long_text;
mod on_request;
mod on_return;
mod parts;
mod proof;
mod react;
mod take_up;

pub(crate) use compose::compose;
pub use compose::{handoff, resume_brief};
pub use discards::tell_of_discard;
pub use launch::{Candidate, LaunchRequest, candidates, host_for, last_conversation, launch};
pub use long_text::brief_as_result;
pub use react::{Reaction, react, workspace_of};
pub use take_up::{TakeUp, Taken, take_up};
pub(crate) use take_up::{note_briefing, tell_other_sessions};
