//! The operations: load, ground, brief, prove, guard, choose and finish.
//!
//! Start from a [`Project`]. Its [`Board`] holds every task's capsule as of now.

mod approve;
mod board;
pub mod brief;
mod caller;
mod commit;
mod deliver;
mod demands;
mod diff;
mod discard;
mod filing;
mod finish;
mod ground;
mod guard;
mod ingest;
mod launch;
mod memo;
mod observe;
mod origin;
mod project;
mod prove;
mod react;
mod report;
mod restart;
mod restore;
mod save;
mod search;
mod select;
mod settle;
mod snapshot;
mod swap;
mod take_up;
mod timeline;
mod translate;
mod undo;
mod verify;
mod wiring;

pub use board::{Board, Reach};
pub use diff::FileDiff;
pub use finish::{Finish, FinishPlan, Finished};
pub use ground::{ArtifactState, Drift, FileState, HeadMove, TaskFile};
pub use launch::LaunchRequest;
pub use project::Project;
pub use react::{Reaction, project_of};
pub use report::{Choice, Listing, Outcome, Scope, TaskReport};
pub use restart::{Kept, Restart, RestartPlan};
pub use restore::KeptVersion;
pub use save::{SaveRequest, Saved};
pub use search::{Found, Hit};
pub use select::Fit;
pub use take_up::{TakeUp, Taken};
pub use timeline::{Entry, EntryKind};
pub use undo::{Undone, UndoneAction};
pub use wiring::{HostWiring, WiringRequest};
