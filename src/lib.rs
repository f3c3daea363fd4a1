//! When a coding agent is cut off, the next one starts where it stopped, knows what has changed
//! since, and destroys nothing.

pub mod formats;
pub mod hosts;
pub mod model;
pub mod redact;
pub mod repo;
pub mod resume;
pub mod store;
pub mod supervise;
pub mod sync;
pub mod system;
