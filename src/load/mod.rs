//! Journals and state files become ranked capsules, and their drift. No working file changes here.
//!
//! `board` loads every task, with `formats` adding those from state files and `caller` finding the
//! session that asks. `recent` says which tasks a hook can do without. `select` and `words` pick a task, `scope` filters lists, and `refusals` says why a task
//! cannot be changed now. `drift` and `diff` compare a task with the live tree, `take_back` works
//! out what a file would hold without it, and `timeline` builds what `log` prints.

mod board;
mod caller;
mod diff;
mod drift;
mod formats;
mod lost_work;
mod recent;
mod refusals;
mod scope;
mod select;
mod take_back;
mod timeline;
mod words;
mod work_left;

pub use board::Board;
pub(crate) use board::{board, liveness_in, recent_board};
pub(crate) use diff::unified;
pub use diff::{FileDiff, diff, patch};
pub use drift::{ArtifactState, Drift, FileState, HeadMove, TaskFile, Upstream, ground};
pub(crate) use formats::{has_format_state, is_foreign, site_of, sites};
pub(crate) use lost_work::others_lost_work;
pub(crate) use refusals::{
    already_done, refuse_if_done_in_format, refuse_if_not_free, refuse_if_running,
};
pub use scope::{Scope, in_scope, with_work_left};
pub use select::{Fit, best_fit, select, select_own, task_named};
pub(crate) use select::{MOST_OFFERS, also_fitting, ambiguous, lives_here, ranked, tasks_here};
pub use take_back::Doubt;
pub(crate) use take_back::{holds_only, take_back};
pub use timeline::{Entry, EntryKind, timeline};
pub use words::task_meant;
