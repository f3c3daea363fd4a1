//! Wiring hosts to call us, taking that out again, and testing it.
//!
//! `wiring` is behind `init` and `uninstall`, and `doctor` checks the wiring, the preferences and
//! the store. `copy` looks after the executable that hooks run. What each host's settings look like
//! is in `hosts/`.

mod copy;
mod doctor;
mod wiring;

pub use copy::{note_on_leftover, note_on_unwiring, notes_on_wiring};
pub use doctor::{Checkup, Diagnosis, Health, Topic, doctor};
pub use wiring::{HostWiring, WiringRequest, plan_unwiring, plan_wiring, unwire, wire};
