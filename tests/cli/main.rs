//! Behaviour, through the real binary and real git.

mod authors;
mod brief;
mod callers;
mod damage;
mod delivery;
mod design;
mod doctor;
mod done;
mod drift;
mod echoes;
mod finding;
mod formats;
mod generated;
mod guard;
mod line_ends;
mod long_brief;
mod long_history;
mod manners;
mod manual;
mod mayhem;
mod mcp;
#[cfg(unix)]
mod menu;
mod neighbours;
#[cfg(unix)]
mod obstacles;
mod packages;
mod packed_history;
#[cfg(unix)]
mod picker;
mod reaching;
mod restart;
mod restore;
#[cfg(unix)]
mod run;
mod saving;
mod search;
#[cfg(unix)]
mod spellings;
mod standalone;
mod steps;
mod story;
mod support;
mod sync;
mod transcripts;
#[cfg(windows)]
mod windows;
mod wiring;
