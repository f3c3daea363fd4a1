//! Rules that know a secret by the syntax around it or by its own prefix, and so know where it
//! ends.

pub mod assignments;
pub mod commands;
mod cookies;
pub mod private_keys;
pub mod providers;
pub mod urls;
