//! Types and pure rules. Nothing here does I/O or reads a clock.

pub mod capsule;
pub mod cues;
pub mod error;
pub mod event;
pub mod finding;
pub mod fold;
pub mod id;
pub mod outline;
pub mod phrase;
pub mod run;
pub mod session;
pub mod shell;
pub mod status;
pub mod task;
pub mod text;
pub mod time;
pub mod travel;
pub mod version;
