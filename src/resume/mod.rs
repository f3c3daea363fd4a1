//! The library's front: a [`Project`], and the types that its methods take and return.

pub mod output;
mod project;

pub use project::Project;

pub use crate::actions::{
    Finish, Finished, Kept, KeptVersion, Restart, RestartPlan, SaveRequest, Saved,
};
pub use crate::deliver::{LaunchRequest, TakeUp, Taken};
pub use crate::find::{Choice, Listing, Outcome, TaskReport};
pub use crate::load::{
    ArtifactState, Board, Doubt, Drift, Entry, EntryKind, FileDiff, FileState, Fit, HeadMove,
    TaskFile, Upstream,
};
