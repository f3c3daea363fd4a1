//! Windows' side of what `unix/` has, and the calls that only Windows needs.

pub mod access;
pub mod facts;
pub mod files;
mod launcher;
pub mod lock;
mod privacy;
pub mod program;
pub mod win32;

use crate::model::time::Time;

/// Windows counts tenths of microseconds since the year 1601.
pub fn time_of(ticks: u64) -> Time {
    const MICROSECONDS_BEFORE_1970: i64 = 11_644_473_600_000_000;
    Time((ticks / 10).cast_signed() - MICROSECONDS_BEFORE_1970)
}
