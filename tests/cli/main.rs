//! Behaviour, through the real binary and real git.

mod damage;
mod done;
mod formats;
mod guard;
mod menu;
mod neighbours;
mod restart;
mod story;
mod support;
