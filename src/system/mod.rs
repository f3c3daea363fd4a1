//! The machine: clock, environment, files and processes. Platform code lives only here.

pub mod access;
pub mod descendants;
pub mod env;
pub mod executable;
pub mod files;
pub mod flush;
mod identity;
pub mod lock;
pub mod lock_file;
pub mod mode;
pub mod preferences;
pub mod process;
pub mod program;
pub mod signals;
pub mod threads;
pub mod volume;

use crate::model::time::Time;

pub fn now() -> Time {
    std::time::SystemTime::now().into()
}
