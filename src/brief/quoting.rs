//! How recorded text enters a brief, so that none can pose as a heading or as our own words.

use std::fmt::Write;

use crate::model::text::{cut_middle, is_unprintable, quoted};

/// A short value, such as a path or a command, as a quoted string of about `limit` bytes at most.
pub(super) fn quote(text: &str, limit: usize) -> String {
    let once = quoted(&cut_middle(text, limit));
    if once.len() <= limit + limit / 8 + 2 {
        return once;
    }
    let shorter = text.len().min(limit) * limit / once.len();
    quoted(&cut_middle(text, shorter))
}

/// `text` as a block quote with its own line breaks. Every line begins with `>`.
pub fn block(text: &str) -> String {
    let mut out = String::with_capacity(text.len() + 16);
    for line in text.lines() {
        out.push_str(if line.is_empty() { ">" } else { "> " });
        for c in line.chars() {
            if c != '\t' && is_unprintable(c) {
                write!(out, "\\u{:04x}", u32::from(c)).ok();
            } else {
                out.push(c);
            }
        }
        out.push('\n');
    }
    out
}

/// As [`block`], in about `limit` bytes. The mark for a lost middle says that it is in `place`.
pub(super) fn block_within(text: &str, limit: usize, place: &str) -> String {
    let mut quote = block(text);
    let mut kept = text.len();
    // Quoting lengthens some parts more than others, so one cut may not be enough.
    while quote.len() > limit && kept > 0 {
        kept = (kept * limit / quote.len()).saturating_sub(place.len() + 40);
        let head = text.floor_char_boundary(kept * 3 / 5);
        let tail = text.ceil_char_boundary(text.len() - kept * 2 / 5);
        let mark = format!("\n[{} bytes left out: {place}]\n", tail - head);
        quote = [block(&text[..head]), mark, block(&text[tail..])].concat();
    }
    quote
}
