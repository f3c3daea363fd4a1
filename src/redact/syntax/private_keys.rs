//! The bodies of private key blocks: whole, cut at either end, quoted or with line numbers.

use crate::redact::slices::{
    SAMPLE_BYTES, Span, head, is_base64_byte, leading, span_of, tail, trailing,
};
use crate::redact::{MASK, shapes};

pub const STARTS: [&str; 3] = ["BEGIN ", "END ", "Private-Lines: "];

/// A run of base64 this long is a line of a key, not a word.
const FULL_LINE: usize = 32;

pub fn find(text: &str, at: usize) -> Option<Span> {
    let (before, rest) = text.split_at(at);
    let [begin, end, putty] = STARTS.map(|start| rest.strip_prefix(start));
    if let Some(rest) = putty {
        return body_after(text, rest.trim_start_matches(|c: char| c.is_ascii_digit()));
    }
    if !tail(before, 3).contains("--") {
        return None;
    }
    match begin {
        Some(rest) => body_after(text, after_label(rest)?),
        None => after_label(end?).and_then(|_| body_before(before)),
    }
}

/// What follows a label such as `RSA PRIVATE KEY-----`.
fn after_label(rest: &str) -> Option<&str> {
    let label =
        leading(head(rest, 48), |b| b.is_ascii_uppercase() || b.is_ascii_digit() || b == b' ');
    let rest = &rest[label.len()..];
    label.contains("PRIVATE KEY").then(|| &rest[leading(head(rest, 5), |b| b == b'-').len()..])
}

/// The next run of base64 nearby with what comes before it, unless the block ends first.
fn next_run(rest: &str) -> Option<(&str, &str)> {
    let near = head(rest, SAMPLE_BYTES).as_bytes();
    let start = (0..near.len()).find(|&i| {
        let is_escape = near[..i].ends_with(b"\\") && matches!(near[i], b'n' | b'r');
        (is_base64_byte(near[i]) && !is_escape) || near[i..].starts_with(b"----")
    })?;
    let (gap, rest) = rest.split_at(start);
    Some((gap, leading(rest, is_base64_byte))).filter(|(_, run)| !run.is_empty())
}

fn is_full_line(run: &str) -> bool {
    run.len() >= FULL_LINE && !shapes::is_words(run) && !shapes::is_hex(run)
}

fn body_after(text: &str, mut rest: &str) -> Option<Span> {
    let mut body: Option<Span> = None;
    // Bytes since the last line of the key: headers, line numbers, a file name from grep.
    let mut skipped = 0;
    while let Some((gap, run)) = next_run(rest) {
        rest = &rest[gap.len() + run.len()..];
        if MASK.contains(run) && gap.ends_with('[') {
            break;
        }
        let is_last = || {
            let is_next = skipped <= 8 && gap.len() <= 40;
            let after = rest.trim_start_matches(['"', '\'', '\r', '\\']);
            let is_cut = after.is_empty() || after.starts_with(['\n', 'n', '…', '.']);
            let ends_block = head(rest, 40).contains("--END ");
            let is_word = shapes::is_words(run) && !run.starts_with("MII");
            is_next && ((ends_block && body.is_some()) || ((ends_block || is_cut) && !is_word))
        };
        if is_full_line(run) || (run.bytes().any(|b| b.is_ascii_alphabetic()) && is_last()) {
            let span = span_of(text, run);
            body = Some(body.map_or(span.start, |body| body.start)..span.end);
            skipped = 0;
        } else {
            skipped += gap.len().min(2) + run.len();
            if skipped > 160 {
                break;
            }
        }
    }
    body
}

/// The lines of base64 that lead up to a closing label, as `tail` leaves them.
fn body_before(before: &str) -> Option<Span> {
    fn trim_breaks(text: &str) -> &str {
        let text = text.trim_ascii_end();
        text.strip_suffix("\\n").map_or(text, |text| text.strip_suffix("\\r").unwrap_or(text))
    }
    let mut rest = before.trim_end_matches('-');
    // In a diff, a plus sign opens the label's line.
    rest = trim_breaks(rest.strip_suffix("\n+").unwrap_or(rest));
    let end = rest.len();
    let mut start = None;
    for index in 0.. {
        let mut line = trailing(rest, is_base64_byte);
        if rest[..rest.len() - line.len()].ends_with('\\') {
            line = line.strip_prefix('n').unwrap_or(line);
        }
        rest = &rest[..rest.len() - line.len()];
        // The last line is short, and so is a closing checksum.
        if is_full_line(line) {
            start = Some(rest.len());
        } else if index > 1 || start.is_some() {
            break;
        }
        rest = trim_breaks(rest);
    }
    Some(start?..end)
}
