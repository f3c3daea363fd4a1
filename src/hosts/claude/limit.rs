//! API errors that end a turn, and when a usage limit lifts.

use jiff::civil::{self, Date};
use jiff::tz::TimeZone;

use crate::model::event::Event;
use crate::model::status::Cause;
use crate::model::text::Text;
use crate::model::time::Time;

/// The error that ended a turn at `now`; `kind` is the host's word for it.
pub fn api_error(kind: &str, message: &str, now: Time) -> Event {
    let is_limit = matches!(kind, "rate_limit" | "billing_error");
    Event::TurnBroke {
        cause: if is_limit { Cause::Limit } else { Cause::Error },
        message: Text::short(if message.is_empty() { kind } else { message }),
        resets_at: resets_at(message, now).filter(|_| is_limit),
    }
}

/// Reads `resets 9:10am (Europe/Paris)`, with `Feb 17,` or `Feb 17 at` before the time on a later
/// day.
pub fn resets_at(message: &str, now: Time) -> Option<Time> {
    let (when, rest) = message.split_once("resets ")?.1.split_once(" (")?;
    let now = now.timestamp().to_zoned_datetime(TimeZone::get(rest.split_once(')')?.0).ok()?);
    let words: Vec<&str> = when.split([' ', ',']).filter(|word| !word.is_empty()).collect();
    let (clock, day) = words.split_last()?;
    let clock = ["%I:%M%p", "%I%p"].iter().find_map(|it| civil::Time::strptime(it, clock).ok())?;
    let days = match day {
        [] => [Some(now.date()), now.date().tomorrow().ok()],
        [month, day, ..] => [now.year(), now.year() + 1]
            .map(|year| Date::strptime("%Y %b %d", format!("{year} {month} {day}")).ok()),
        _ => return None,
    };
    let zoned = |day: Date| day.to_datetime(clock).to_zoned_datetime(now.time_zone().clone()).ok();
    // The time is given to the minute, so it may have only just passed.
    let mut instants = days.into_iter().flatten().filter_map(zoned);
    instants.find(|it| now.duration_since(it).as_mins() < 5).map(|it| it.timestamp().into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_limit_lifts_at_the_next_such_time() {
        let now = Time::parse("2026-12-30T15:00:20Z").unwrap();
        for (when, expected) in [
            ("7pm (UTC)", "2026-12-30T19:00:00Z"),
            ("3pm (UTC)", "2026-12-30T15:00:00Z"),
            ("12am (UTC)", "2026-12-31T00:00:00Z"),
            ("9:10am (America/Sao_Paulo)", "2026-12-31T12:10:00Z"),
            ("Dec 31 at 3pm (UTC)", "2026-12-31T15:00:00Z"),
            ("Jan 2, 2027, 3pm (UTC) · more", "2027-01-02T15:00:00Z"),
            ("Feb 30, 3pm (UTC)", "never"),
            ("3pm (Nowhere)", "never"),
            ("soon", "never"),
        ] {
            let message = format!("You've hit your limit · resets {when}");
            assert_eq!(resets_at(&message, now), Time::parse(expected), "{when}");
        }
    }
}
