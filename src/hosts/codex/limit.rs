//! When a usage limit lifts, where only the error's message has it.

use jiff::civil::{self, Date};
use jiff::tz::TimeZone;

use crate::model::time::Time;

/// Reads `try again at 8:20 AM.`, with `Jan 1st, 2100` before the time on another day. Codex writes
/// it in the machine's `zone` and cuts the seconds off, so this gives the end of that minute.
pub fn resets_at(message: &str, now: Time, zone: impl FnOnce() -> TimeZone) -> Option<Time> {
    let when = message.rsplit_once("again at ")?.1.split('.').next()?;
    let words: Vec<&str> = when.split_whitespace().collect();
    let [day @ .., clock, half] = &words[..] else { return None };
    let clock = civil::Time::strptime("%I:%M %p:%S", format!("{clock} {half}:59")).ok()?;
    let zone = zone();
    let day = match day {
        [] => now.timestamp().to_zoned_datetime(zone.clone()).date(),
        [month, ordinal, year] => {
            let day = ordinal.trim_end_matches(|it: char| !it.is_ascii_digit());
            Date::strptime("%Y %b %d", format!("{year} {month} {day}")).ok()?
        }
        _ => return None,
    };
    Some(day.to_datetime(clock).to_zoned_datetime(zone).ok()?.timestamp().into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_time_is_local_and_of_today_unless_a_day_is_named() {
        let now = Time::parse("2026-12-31T01:00:00Z").unwrap();
        for (when, expected) in [
            ("11:20 PM", "2026-12-31T02:20:59Z"),
            ("Jan 1st, 2027 12:00 AM", "2027-01-01T03:00:59Z"),
            ("Feb 22nd, 2027 8:05 PM", "2027-02-22T23:05:59Z"),
            ("Feb 30th, 2027 8:05 PM", "never"),
            ("some point", "never"),
        ] {
            let message = format!("You’ve hit your usage limit. Try again at {when}.");
            let zone = || TimeZone::fixed(jiff::tz::offset(-3));
            assert_eq!(resets_at(&message, now, zone), Time::parse(expected), "{when}");
        }
    }
}
