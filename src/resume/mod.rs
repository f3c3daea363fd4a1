//! The operations: load, ground, brief, prove, guard, choose and finish.
//!
//! Start from a [`Project`]. Its [`Board`] holds every task's capsule as of now.

pub mod brief;
mod choices;
mod delivery;
mod doctor;
mod finishing;
mod loading;
pub mod output;
mod project;
mod recording;
mod reports;
mod travel;
mod unattended;
mod wiring;

pub use choices::restart::{Kept, Restart, RestartPlan};
pub use choices::restore::KeptVersion;
pub use choices::save::{SaveRequest, Saved};
pub use choices::undo::{Undone, UndoneAction};
pub use delivery::launch::LaunchRequest;
pub use delivery::react::{Reaction, project_of};
pub use delivery::take_up::{TakeUp, Taken};
pub use doctor::{Checkup, Diagnosis, Health, Topic};
pub use finishing::finish::{Finish, FinishPlan, Finished};
pub use loading::board::{Board, Reach};
pub use loading::ground::{ArtifactState, Drift, FileState, HeadMove, TaskFile, Upstream};
pub use loading::select::Fit;
pub use project::Project;
pub use recording::ingest::Reading;
pub use reports::diff::FileDiff;
pub use reports::report::{Choice, Listing, Outcome, Scope, TaskReport};
pub use reports::search::{Found, Hit};
pub use reports::timeline::{Entry, EntryKind};
pub use travel::carry::CarryPlan;
pub use travel::forget::Forgotten;
pub use travel::gc::{Collected, Gc};
pub use travel::sync::{PlannedTask, SyncPlan, SyncRequest, Synced};
pub use unattended::{Aftermath, Assignment, Begun, Glance, Order, Verdict};
pub use wiring::{HostWiring, WiringRequest};
