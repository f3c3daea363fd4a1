//! The only stage that changes working files and state files, with the events that make it safe.
//!
//! `events` appends to the journals, and `swap` replaces files so that the change can be undone.
//! `recovery` takes the lock and completes what a killed command left. `state_files` and
//! `failed_attempts` keep a format's files up to date.

mod events;
mod failed_attempts;
mod recovery;
mod state_files;
mod swap;

pub(crate) use events::{
    append_act, append_events, link_event, look_for, mark_lost, note_expected, own_journal,
    release_sessions, task_event,
};
pub(crate) use failed_attempts::note_failed_attempts;
pub(crate) use recovery::{load_to_answer, lock_and_load, lock_and_look};
pub use recovery::{recent_board, recovered_board};
pub(crate) use state_files::{
    changed_files, lock_state_files, state_file_edits, update_state_files,
};
pub(crate) use swap::{
    append_with_edits, can_put, carry_out, is_reachable, no_copy, prepare_rollback, roll_back,
    stand_in_task, state_file_swaps, swap_to, swaps_for,
};
