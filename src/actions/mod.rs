//! What a person decides about a task: save, approve, restart, restore, undo, finish, share,
//! forget.
//!
//! Each action has a file or a folder. One that needs consent has a `plan_` function, which shows
//! what it would do. `gc` and `settle` are upkeep, and also run in the background.

mod approve;
mod discard;
mod finish;
mod forget;
mod gc;
mod restart;
mod restore;
mod save;
mod selection;
mod settle;
mod share;
mod undo;

pub use approve::approve;
pub use discard::{discard, discard_damaged};
pub use finish::{Finish, FinishPlan, Finished, finish, finish_loaded, plan_finish};
pub(crate) use finish::{conclude, journalled_pass, refuse_if_masked, run_check};
pub use forget::{Forgotten, forget};
pub use gc::{Collected, Gc, gc};
pub use restart::{Kept, Restart, RestartPlan, plan_restart, restart, restart_unseen};
pub use restore::{
    KeptVersion, Restore, RestorePlan, kept_versions, plan_restore, restore, restore_version,
};
pub use save::{SaveRequest, Saved, save};
pub(crate) use save::{new_capsule, save_as};
pub use settle::{look, settle, watch};
pub use share::{
    ApplyPlan, PlannedTask, SyncPlan, SyncRequest, Synced, apply_shared, plan_applying, plan_sync,
    sync,
};
pub use undo::{Undone, UndoneAction, undo};
