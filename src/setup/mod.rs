//! Wiring hosts to call us, taking that out again, and testing it.

mod doctor;
mod wiring;

pub use doctor::{Checkup, Diagnosis, Health, Topic, doctor};
pub use wiring::{HostWiring, WiringRequest, plan_unwiring, plan_wiring, unwire, wire};
