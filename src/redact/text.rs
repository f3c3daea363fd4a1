//! Recorded text: masked on the way in, quoted on the way out.

use std::borrow::Cow;
use std::fmt::{self, Write};
use std::ops::Deref;

use borsh::{BorshDeserialize, BorshSerialize};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::redact;

/// Text that has been through the redactor. Events hold free text only as this type.
#[derive(
    Clone,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    BorshSerialize,
    BorshDeserialize,
    JsonSchema,
)]
pub struct Text(String);

impl Text {
    /// The most that is kept of anything the user wrote.
    pub const USER: usize = 256 * 1024;
    /// The most that is kept of a reply or a plan.
    pub const LONG: usize = 16 * 1024;
    /// The most that is kept of a command, an error or a label.
    pub const SHORT: usize = 600;

    /// Masks `raw`, then cuts its middle to fit `limit` bytes. Cutting first could halve a secret
    /// and so hide it from the redactor.
    pub fn new(raw: &str, limit: usize) -> Self {
        Self(cut_middle(&redact::mask(raw.trim()), limit).into_owned())
    }

    pub fn user(raw: &str) -> Self {
        Self::new(raw, Self::USER)
    }

    pub fn long(raw: &str) -> Self {
        Self::new(raw, Self::LONG)
    }

    pub fn short(raw: &str) -> Self {
        Self::new(raw, Self::SHORT)
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// Keeps about `limit` bytes from the two ends of `text`, and says how much is missing between.
pub fn cut_middle(text: &str, limit: usize) -> Cow<'_, str> {
    const MARK_BYTES: usize = 28;
    if text.len() <= limit.max(MARK_BYTES) {
        return Cow::Borrowed(text);
    }
    let kept = limit.saturating_sub(MARK_BYTES);
    let head = text.floor_char_boundary(kept * 3 / 5);
    let tail = text.ceil_char_boundary(text.len() - kept * 2 / 5);
    Cow::Owned(format!("{} […{} bytes cut…] {}", &text[..head], tail - head, &text[tail..]))
}

/// The start of `text` on one line that is safe to print, at most `limit` characters long.
pub fn one_line(text: &str, limit: usize) -> String {
    let mut characters = text
        .split(|c: char| c.is_whitespace() || is_unprintable(c))
        .filter(|word| !word.is_empty())
        .flat_map(|word| [' '].into_iter().chain(word.chars()))
        .skip(1);
    let mut line: String = characters.by_ref().take(limit).collect();
    if characters.next().is_some() {
        line.pop();
        line.push('…');
    }
    line
}

/// `text` as a JSON string, so that it stays one line and cannot pose as anything but a value.
pub fn quoted(text: &str) -> String {
    let mut out = String::with_capacity(text.len() + 2);
    out.push('"');
    for c in text.chars() {
        match c {
            '"' => out.push_str("\\\""),
            '\\' => out.push_str("\\\\"),
            '\n' => out.push_str("\\n"),
            '\t' => out.push_str("\\t"),
            c if is_unprintable(c) => drop(write!(out, "\\u{:04x}", u32::from(c))),
            c => out.push(c),
        }
    }
    out.push('"');
    out
}

/// Controls, line separators and direction overrides: what can move a cursor or disguise a line.
pub fn is_unprintable(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cut_keeps_both_ends_and_whole_characters() {
        let text = format!("start {} end", "é".repeat(500));
        let cut = cut_middle(&text, 101);
        assert!(cut.len() <= 101 && cut.starts_with("start é") && cut.ends_with("é end"), "{cut}");
    }

    #[test]
    fn quoted_text_is_one_line_of_json() {
        let text = "a\n## Rules\r\u{1b}[2J\u{2028}\"b\" \\ \u{202e}ação";
        let quoted = quoted(text);
        assert!(!quoted.chars().any(is_unprintable));
        assert_eq!(serde_json::from_str::<String>(&quoted).unwrap(), text);
    }

    #[test]
    fn one_line_drops_controls_and_marks_a_cut() {
        assert_eq!(one_line(" a\n\u{1b}b  c", 5), "a b c");
        assert_eq!(one_line("a b c d", 5), "a b …");
    }
}
