//! Which process has a session. The host keeps a note of each, and a killed one leaves its note
//! behind, so the process's start has to match too.

use std::time::Duration;

use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use serde_json::Value;

use crate::hosts::claude::{CLAUDE, home};
use crate::hosts::history::by_project::files;
use crate::model::event::Process;
use crate::model::time::Time;
use crate::system::env::Env;
use crate::system::process::ProcessInfo;

/// 1970 as a `FILETIME`, which counts tenths of a microsecond from 1601.
const FILETIME_1970: u64 = 116_444_736_000_000_000;
/// A count that is this high is one of .NET's, which begin at the year 1 and are in local time.
const FILETIME_2500: u64 = 283_696_992_000_000_000;

/// A process's start, as the host writes it on each system.
#[derive(Debug, PartialEq)]
enum Start {
    /// Linux: the kernel's own count since the boot.
    Ticks(u64),
    /// macOS: what `ps -o lstart=` prints in UTC. Windows: a `FILETIME`.
    At(Time),
}

pub fn find(session: &str, env: &Env) -> Option<Process> {
    files(&home::folder(env)?.join("sessions"), "json").find_map(|path| {
        let note = home::read_json(&path).filter(|note| note["sessionId"] == session)?;
        let process = ProcessInfo::of(note["pid"].as_u64()?.try_into().ok()?)?;
        describes(&note, &process).then(|| process.identity())
    })
}

fn describes(note: &Value, process: &ProcessInfo) -> bool {
    match start_in(note) {
        Some(Start::Ticks(ticks)) => ticks == process.identity().started,
        Some(Start::At(at)) => {
            let started = process.started_at();
            at.since(started).max(started.since(at)) <= Duration::from_secs(1)
        }
        // A process that took over the pid would have started after the note was written.
        None => note["startedAt"].as_i64().is_some_and(|milliseconds| {
            process.started_at() <= Time(milliseconds.saturating_mul(1000))
                && process.runs(CLAUDE.name)
        }),
    }
}

fn start_in(note: &Value) -> Option<Start> {
    let text = note["procStartFt"].as_str().or(note["procStart"].as_str())?.trim();
    match text.parse() {
        Ok(ticks @ ..FILETIME_1970) => Some(Start::Ticks(ticks)),
        Ok(count @ ..FILETIME_2500) => {
            Some(Start::At(Time(((count - FILETIME_1970) / 10).try_into().ok()?)))
        }
        Ok(_) => None,
        Err(_) => {
            let date = DateTime::strptime("%a %b %e %H:%M:%S %Y", text).ok()?;
            Some(Start::At(Time(TimeZone::UTC.to_timestamp(date).ok()?.as_microsecond())))
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_start_is_read_in_the_form_of_each_system() {
        let at = |text| Some(Start::At(Time::parse(text).unwrap()));
        for (note, start) in [
            (json!({"procStart": "4711"}), Some(Start::Ticks(4711))),
            (json!({"procStart": "Mon Jan  4 01:02:03 2027  "}), at("2027-01-04T01:02:03Z")),
            (json!({"procStart": "Thu Dec 24 23:00:00 2026"}), at("2026-12-24T23:00:00Z")),
            (json!({"procStart": "132223104005000000"}), at("2020-01-01T00:00:00.5Z")),
            (
                json!({"procStart": "637134336000000000", "procStartFt": "132223104000000000"}),
                at("2020-01-01T00:00:00Z"),
            ),
            (json!({"procStart": "637134336000000000"}), None),
            (json!({"procStart": "soon"}), None),
            (json!({}), None),
        ] {
            assert_eq!(start_in(&note), start, "{note}");
        }
    }

    #[test]
    fn a_date_describes_only_the_process_that_started_then() {
        let us = ProcessInfo::of(std::process::id()).unwrap();
        for (later, is_us) in [(0, true), (60, false)] {
            let at = us.started_at().plus(Duration::from_secs(later));
            let filetime = FILETIME_1970 + u64::try_from(at.0).unwrap() * 10;
            let rounded = at.plus(Duration::from_millis(500)).timestamp();
            for text in [filetime.to_string(), rounded.strftime("%a %b %e %T %Y").to_string()] {
                assert_eq!(describes(&json!({"procStart": text}), &us), is_us, "{text}");
            }
        }
        assert!(!describes(&json!({"startedAt": i64::MAX}), &us), "we are no Claude Code");
    }
}
