//! Keeps `cycle_token` out of all that is shown. It belongs to a supervisor's gate, and an agent
//! that has seen it could open that gate.

use std::ops::Range;

use crate::model::text::Text;

const KEY: &str = "cycle_token";
const WITHHELD: &str = "[withheld]";
/// Shorter values would match ordinary words.
const SHORTEST: usize = 5;
const MOST: usize = 32;

/// The tokens that the state files hold, known only so that copies of them can be taken out.
pub struct CycleTokens(Vec<String>);

impl CycleTokens {
    /// Works on raw text, so that a damaged file still gives up its token.
    pub fn of(pointer: &str, capsule: &str) -> Self {
        let values = |text| assignments(text).into_iter().map(|(_, value)| value);
        // In a capsule's prose, what follows the key may be an ordinary word.
        let in_prose = values(capsule).filter(|value| !value.chars().all(char::is_alphabetic));
        let tokens = values(pointer).chain(in_prose).filter(|value| value.len() >= SHORTEST);
        Self(tokens.take(MOST).map(str::to_owned).collect())
    }

    pub fn long(&self, raw: &str) -> Text {
        Text::long(&self.remove(raw))
    }

    pub fn short(&self, raw: &str) -> Text {
        Text::short(&self.remove(raw))
    }

    pub fn are_absent_from(&self, raw: &str) -> bool {
        self.0.iter().all(|token| !raw.contains(token))
    }

    fn remove(&self, raw: &str) -> String {
        let (mut text, mut from) = (String::new(), 0);
        for (range, _) in assignments(raw) {
            text.extend([&raw[from..range.start], WITHHELD]);
            from = range.end;
        }
        text.push_str(&raw[from..]);
        self.0.iter().fold(text.replace("\r\n", "\n"), |text, token| text.replace(token, WITHHELD))
    }
}

/// Each `cycle_token: value` or `cycle_token=value`, with its value.
fn assignments(text: &str) -> Vec<(Range<usize>, &str)> {
    const QUOTING: [char; 6] = ['"', '\'', '`', '*', ' ', '\t'];
    let mut found: Vec<(Range<usize>, &str)> = Vec::new();
    for (start, _) in text.to_ascii_lowercase().match_indices(KEY) {
        if found.last().is_some_and(|(range, _)| start < range.end) {
            continue;
        }
        let after = text[start + KEY.len()..].trim_start_matches(QUOTING);
        let Some(rest) = after.strip_prefix([':', '=']) else { continue };
        let rest = rest.trim_start_matches(QUOTING);
        let ends = |c: char| c.is_whitespace() || QUOTING.contains(&c) || ",}\\".contains(c);
        let value = rest.split(ends).next().unwrap_or_default();
        found.push((start..text.len() - rest.len() + value.len(), value));
    }
    found
}
