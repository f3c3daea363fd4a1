//! Behaviour, through the real binary and real git.

mod damage;
mod delivery;
mod done;
mod drift;
mod formats;
mod guard;
mod mcp;
mod menu;
mod neighbours;
mod restart;
mod run;
mod saving;
mod search;
mod story;
mod support;
mod sync;
mod transcripts;
mod wiring;
