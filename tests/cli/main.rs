//! Behaviour, through the real binary and real git.

mod story;
mod support;
