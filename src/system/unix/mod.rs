//! What Linux and macOS do in one way, and Windows in another. `windows/` has the same modules.

pub mod access;
pub mod facts;
pub mod files;
pub mod lock;
pub mod program;
