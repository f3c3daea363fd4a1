//! When a coding agent is cut off, the next one starts where it stopped, knows what has changed
//! since, and destroys nothing.
//!
//! This is the library under the `rethread` command. It never prints or prompts. Open a
//! [`Project`], and the rest follows:
//!
//! | To | Call |
//! |---|---|
//! | Load | [`Project::board`], then [`Project::best_fit`] or [`Project::find`] |
//! | Check for a crash | [`Capsule::state`] and [`Capsule::cause`] |
//! | Summarise | [`TaskReport::from`](resume::TaskReport) |
//! | Get the brief | [`Project::ground`], then [`Project::brief`] |
//! | Continue | [`Project::take_up`], or [`Project::launch`] to open an agent |
//! | Review | [`Project::timeline`] and [`Project::diff`] |
//! | Restart | [`Project::plan_restart`], then [`Project::restart`] |
//! | Discard | [`Project::discard`] |
//! | Save | [`Project::save`] |
//! | Finish | [`Project::finish`] |
//!
//! An [`Error`] has a kind for programs, and a message and a next step for people.
//!
//! # Example
//!
//! This is `examples/tour.rs`. It works in a temporary folder.
//!
//! ```
#![doc = include_str!("../examples/tour.rs")]
//! ```

pub mod model;
pub mod resume;

// Public for the binary and the tests, and no part of the library's interface.
#[doc(hidden)]
pub mod actions;
#[doc(hidden)]
pub mod brief;
#[doc(hidden)]
pub mod deliver;
#[doc(hidden)]
pub mod find;
#[doc(hidden)]
pub mod formats;
#[doc(hidden)]
pub mod git;
#[doc(hidden)]
pub mod hosts;
#[doc(hidden)]
pub mod load;
#[doc(hidden)]
pub mod record;
#[doc(hidden)]
pub mod redact;
#[doc(hidden)]
pub mod run;
#[doc(hidden)]
pub mod setup;
#[doc(hidden)]
pub mod shell;
#[doc(hidden)]
pub mod store;
#[doc(hidden)]
pub mod sync;
#[doc(hidden)]
pub mod system;
#[cfg(test)]
mod testing;
#[doc(hidden)]
pub mod workspace;
#[doc(hidden)]
pub mod write;

#[doc(inline)]
pub use {
    model::capsule::Capsule,
    model::error::{Error, ErrorKind, Result},
    resume::Project,
    system::env::Env,
};
