//! Behaviour, through the real binary and real git.

mod brief;
mod damage;
mod delivery;
mod design;
mod doctor;
mod done;
mod drift;
mod echoes;
mod formats;
mod generated;
mod guard;
mod long_brief;
mod manners;
mod manual;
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
