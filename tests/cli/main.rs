//! Behaviour, through the real binary and real git.

mod formats;
mod story;
mod support;
