//! The machine: clock, environment, files and processes. Platform code lives only here.

#[cfg_attr(windows, path = "windows/descendants.rs")]
pub mod descendants;
pub mod env;
pub mod executable;
pub mod files;
pub mod flush;
mod identity;
pub mod lock;
pub mod lock_file;
pub mod mode;
#[cfg_attr(unix, path = "unix/mod.rs")]
#[cfg_attr(windows, path = "windows/mod.rs")]
mod os;
pub mod preferences;
pub mod process;
pub mod program;
#[cfg_attr(windows, path = "windows/signals.rs")]
pub mod signals;
pub mod sqlite;
#[cfg(test)]
mod tests;
pub mod threads;
pub mod volume;

pub use os::access;

use crate::model::time::Time;

pub fn now() -> Time {
    std::time::SystemTime::now().into()
}
