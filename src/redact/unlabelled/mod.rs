//! Guesses at secrets that no name or label announces.

pub mod logins;
pub mod passwords;
pub mod tokens;
