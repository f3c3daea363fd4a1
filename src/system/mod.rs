//! The machine: clock, environment, files and processes. Platform code lives only here.

pub mod access;
mod cores;
pub mod env;
pub mod family;
pub mod files;
pub mod lock;
pub mod lock_file;
pub mod preferences;
pub mod process;
pub mod program;
pub mod signals;
pub mod threads;

use crate::model::time::Time;

pub fn now() -> Time {
    std::time::SystemTime::now().into()
}
