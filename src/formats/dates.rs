//! Dates in state files: the spellings that people and tools use, and the two that we write.

use std::time::Duration;

use jiff::civil::{self, Date};
use jiff::fmt::{rfc2822, strtime};
use jiff::tz::{Offset, TimeZone};

use crate::model::time::Time;

/// Longer than any spelling of a date with its weekday, time and zone.
const LONGEST: usize = 80;

const DAY: Duration = Duration::from_secs(24 * 60 * 60);
const MINUTE: Duration = Duration::from_secs(60);

const MONTHS: [[&str; 2]; 12] = [
    ["january", "janeiro"],
    ["february", "fevereiro"],
    ["march", "março"],
    ["april", "abril"],
    ["may", "maio"],
    ["june", "junho"],
    ["july", "julho"],
    ["august", "agosto"],
    ["september", "setembro"],
    ["october", "outubro"],
    ["november", "novembro"],
    ["december", "dezembro"],
];

/// Words that say nothing about the instant. Weekdays count by their first three letters.
const FILLERS: [&str; 5] = ["at", "of", "de", "às", "as"];
const WEEKDAYS: [&str; 7] = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];

/// Reads a date, with or without a time. No zone means local time, and no time midnight UTC.
/// `01/02/2026` is None, since it may be January or February.
pub fn parse(text: &str) -> Option<Time> {
    let text = text.trim_matches(|c: char| c.is_whitespace() || "\"'`*_".contains(c));
    if text.len() > LONGEST {
        return None;
    }
    Time::parse(text)
        .or_else(|| rfc2822::DateTimeParser::new().parse_timestamp(text).ok().map(Time::from))
        .or_else(|| since_1970(text))
        .or_else(|| {
            let has_clock = text.contains([':', 'T']);
            instant(text.parse().ok()?, (!has_clock).then_some(Offset::UTC))
        })
        .or_else(|| spelled(&text.to_lowercase()))
}

/// The date that `text` begins with, as in `2026-06-01 — Title`.
pub fn leading(text: &str) -> Option<Time> {
    let text = text.trim_start_matches(|c: char| !c.is_alphanumeric());
    let ends = text.char_indices().filter(|(_, c)| c.is_whitespace()).map(|(end, _)| end);
    let ends: Vec<usize> = ends.chain([text.len()]).take(8).collect();
    ends.iter()
        .rev()
        .find_map(|&end| parse(text[..end].trim_end_matches([':', ',', '.', ']', ')'])))
}

/// `2026-06-01T12:00:00.000Z`, as JavaScript writes it.
pub fn stamp(time: Time) -> String {
    format!("{:.3}", time.timestamp())
}

/// `2026-06-01`, in UTC.
pub fn day(time: Time) -> String {
    Offset::UTC.to_datetime(time.timestamp()).date().to_string()
}

/// Whether `time` is what a date with no time of day is read as.
pub fn is_day(time: Time) -> bool {
    is_whole(time, DAY)
}

/// Whether two times are the same at the coarser one's precision, if that is a day or a minute.
pub fn may_coincide(a: Time, b: Time) -> bool {
    let holds = |coarse: Time, fine: Time| {
        let date = |zone: TimeZone, time: Time| time.timestamp().to_zoned_datetime(zone).date();
        if is_day(coarse) {
            // Its writer may have meant the day in UTC, or the local one.
            let zones = [TimeZone::UTC, local_zone()];
            zones.into_iter().any(|zone| date(zone, fine) == date(TimeZone::UTC, coarse))
        } else {
            is_whole(coarse, MINUTE) && fine > coarse && fine.since(coarse) < MINUTE
        }
    };
    if is_day(a) && is_day(b) { a == b } else { holds(a, b) || holds(b, a) }
}

fn is_whole(time: Time, unit: Duration) -> bool {
    u128::from(time.0.unsigned_abs()).is_multiple_of(unit.as_micros())
}

/// Unit tests give the same results wherever they run.
fn local_zone() -> TimeZone {
    if cfg!(test) { TimeZone::UTC } else { TimeZone::system() }
}

fn instant(time: civil::DateTime, offset: Option<Offset>) -> Option<Time> {
    let zone = offset.map_or_else(local_zone, TimeZone::fixed);
    zone.to_timestamp(time).ok().map(Time::from)
}

/// Unix seconds or milliseconds, told apart by their length.
fn since_1970(text: &str) -> Option<Time> {
    let count = i64::try_from(text.parse::<u64>().ok()?).ok()?;
    match text.len() {
        10 => Some(Time(count * 1_000_000)),
        13 => Some(Time(count * 1_000)),
        _ => None,
    }
}

/// The day's words come first, then perhaps a clock, and after that perhaps a zone.
fn spelled(text: &str) -> Option<Time> {
    let clock_start = match text.find(':') {
        Some(colon) => text[..colon].trim_end_matches(|c: char| c.is_ascii_digit()).len(),
        None => text.len(),
    };
    let (date, clock) = text.split_at(clock_start);
    let date = if clock.is_empty() { date } else { date.trim_end_matches('t') };
    let (time, offset) = if clock.is_empty() {
        (civil::Time::midnight(), Some(Offset::UTC))
    } else {
        clock_of(clock)?
    };
    instant(date_of(date)?.to_datetime(time), offset)
}

fn date_of(text: &str) -> Option<Date> {
    let is_noise = |word: &str| {
        FILLERS.contains(&word) || WEEKDAYS.iter().any(|weekday| word.starts_with(weekday))
    };
    let words = text.split(|c: char| !c.is_alphanumeric());
    let words: Vec<&str> = words.filter(|word| !word.is_empty() && !is_noise(word)).collect();
    let (year, first, second) = match words[..] {
        [year, month, day] if year_of(year).is_some() => {
            let month = named_month(month).or_else(|| month.parse().ok())?;
            return Date::new(year_of(year)?, month, day_of(day)?).ok();
        }
        [first, second, year] => (year_of(year)?, first, second),
        _ => return None,
    };
    let (month, day) = match (named_month(first), named_month(second)) {
        (Some(month), _) => (month, day_of(second)?),
        (_, Some(month)) => (month, day_of(first)?),
        _ => {
            let (a, b) = (day_of(first)?, day_of(second)?);
            (a == b || a.max(b) > 12).then_some((a.min(b), a.max(b)))?
        }
    };
    Date::new(year, month, day).ok()
}

fn year_of(word: &str) -> Option<i16> {
    word.parse().ok().filter(|year| *year >= 1000)
}

fn day_of(word: &str) -> Option<i8> {
    let ordinal = ["st", "nd", "rd", "th", "º"].iter().find_map(|end| word.strip_suffix(end));
    ordinal.unwrap_or(word).parse().ok()
}

fn named_month(word: &str) -> Option<i8> {
    let fits = |names: &[&str; 2]| word.len() >= 3 && names.iter().any(|n| n.starts_with(word));
    (1..).zip(&MONTHS).find_map(|(number, names)| fits(names).then_some(number))
}

fn clock_of(text: &str) -> Option<(civil::Time, Option<Offset>)> {
    // JavaScript ends with the zone's name in brackets, after the offset.
    let text = text.split('(').next()?.replace(char::is_whitespace, "");
    let names_utc = text.contains("utc") || text.contains("gmt");
    let text = text.replace("utc", "").replace("gmt", "");
    let (clock, zone) = text.split_at(text.find(['+', '-', 'z']).unwrap_or(text.len()));
    let time = ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S%p", "%I:%M%p"]
        .iter()
        .find_map(|form| civil::Time::strptime(form, clock).ok())?;
    let offset = match zone {
        "" if !names_utc => return Some((time, None)),
        "" | "z" => Offset::UTC,
        zone => ["%:z", "%z", "%:::z"]
            .iter()
            .find_map(|form| strtime::parse(form, zone).ok()?.offset())?,
    };
    Some((time, Some(offset)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(text: &str) -> Option<String> {
        parse(text).map(|time| time.to_string())
    }

    #[test]
    fn spellings_of_one_day_agree() {
        for text in [
            "2026-08-25",
            " '2026-08-25' ",
            "2026/8/25",
            "2026.08.25",
            "20260825",
            "25/08/2026",
            "8/25/2026",
            "25.08.2026",
            "25-Aug-2026",
            "August 25th, 2026",
            "Tuesday, 25 AUGUST 2026",
            "25 de agosto de 2026",
        ] {
            assert_eq!(shown(text).as_deref(), Some("2026-08-25T00:00:00Z"), "{text}");
        }
    }

    #[test]
    fn spellings_of_one_instant_agree() {
        for text in [
            "2026-08-25T15:04:00.000Z",
            "2026-08-25t12:04:00-03:00",
            "2026-08-25 15:04",
            "2026-08-25 15:04:00 UTC",
            "2026-08-25 12:04:00 -0300",
            "2026/08/25T15:04:00Z",
            "8/25/2026, 3:04:00 PM",
            "Aug 25, 2026 at 3:04pm",
            "Tue, 25 Aug 2026 15:04:00 GMT",
            "Tue Aug 25 2026 12:04:00 GMT-0300 (Brasilia Standard Time)",
            "1787670240",
            "1787670240000",
        ] {
            assert_eq!(shown(text).as_deref(), Some("2026-08-25T15:04:00Z"), "{text}");
        }
    }

    #[test]
    fn what_could_be_two_dates_or_none_is_not_guessed() {
        for text in ["01/02/2026", "25/08/26", "2026-02-30", "YYYY-MM-DD", "2026", "", "é:", "soon"]
        {
            assert_eq!(parse(text), None, "{text}");
        }
        assert_eq!(parse("2026-08-25 15:04 IST"), None);
        assert_eq!(parse("02/02/2026"), parse("2026-02-02"));
    }

    #[test]
    fn a_heading_begins_with_its_date() {
        for text in ["2026-08-25 — Title", "[2026-08-25] 3 fixes", "Aug 25, 2026: done"] {
            assert_eq!(leading(text), parse("2026-08-25"), "{text}");
        }
        assert_eq!(leading("2026-08-25 15:04 - Title"), parse("2026-08-25T15:04Z"));
        assert_eq!(leading("Title of 2026-08-25"), None);
    }

    #[test]
    fn what_we_write_reads_back() {
        let time = Time(1_787_670_240_120_000);
        assert_eq!(stamp(time), "2026-08-25T15:04:00.120Z");
        assert_eq!((parse(&stamp(time)), day(time).as_str()), (Some(time), "2026-08-25"));
    }
}
