//! Types and pure rules. Nothing here does I/O or reads a clock.

pub mod error;
pub mod event;
pub mod id;
pub mod outline;
pub mod phrase;
pub mod shell;
pub mod status;
pub mod text;
pub mod time;
pub mod version;
