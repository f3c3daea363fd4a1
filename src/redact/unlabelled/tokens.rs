//! Tokens of unknown providers, which only their random look gives away.

use crate::redact::names::names_an_id;
use crate::redact::shapes::prefixes::{AMBIGUOUS_WORDS, SECRET_WORDS, is_public, split_prefix};
use crate::redact::shapes::randomness::{is_generated, is_random_in_one_case, may_be_generated};
use crate::redact::shapes::{self, has};
use crate::redact::slices::{
    SAMPLE_BYTES, Span, head, is_one_of, is_slug_byte, leading, span_of, tail, trailing,
};

/// The lengths of a token that has no label. Longer runs are encoded data.
const SHORTEST: usize = 20;
const LONGEST: usize = 200;

/// After an unknown prefix, anything shorter is taken for an object's id, as `cus_…` is.
const LONGEST_ID: usize = 31;

fn is_token_byte(b: u8) -> bool {
    b.is_ascii_alphanumeric() || matches!(b, b'_' | b'-' | b'+' | b'/')
}

/// Adds the tokens in `text`.
pub fn find_all(text: &str, spans: &mut Vec<Span>) {
    let words = text.split(|c: char| !u8::try_from(c).is_ok_and(is_token_byte));
    for word in words.filter(|word| word.len() >= SHORTEST) {
        let before = &text[..span_of(text, word).start];
        let is_escaped = before.ends_with('\\') && word.starts_with(['n', 'r', 't']);
        let found = token(text, &word[usize::from(is_escaped)..]);
        spans.extend(found.map(|token| span_of(text, token)));
    }
}

/// The token that `word`, a run of token bytes in `text`, is or holds.
fn token<'a>(text: &'a str, word: &'a str) -> Option<&'a str> {
    let Span { start, end } = span_of(text, word);
    let (before, rest) = (&text[..start], &text[end..]);
    let is_file = matches!(rest.as_bytes(), [b'.', b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z', ..]);
    if word.len() > LONGEST || !is_mixed(word) {
        return None;
    }
    if word.contains('/') {
        let mut parts = word.rsplit('/').skip(usize::from(is_file));
        if let Some(part) = parts.find(|part| has_secret_prefix(part, false)) {
            return Some(part);
        }
    } else if !is_file && has_secret_prefix(word, true) {
        return (!names_an_id(before)).then_some(word);
    }
    if is_file {
        return dotted_token(&text[start..], word)
            .filter(|_| stands_alone(before, "") && !names_an_id(before));
    }
    let padding = leading(head(rest, 2), |b| b == b'=');
    let token = &text[start..end + padding.len()];
    let is_token = is_token_by_shape(token)
        && stands_alone(before, &rest[padding.len()..])
        && !names_an_id(before);
    is_token.then_some(token)
}

/// The token of several dotted parts that `text` opens with, of which `first` is the first.
fn dotted_token<'a>(text: &'a str, first: &str) -> Option<&'a str> {
    let token =
        leading(head(text, SAMPLE_BYTES), |b| is_slug_byte(b) || b == b'.').trim_end_matches('.');
    let (_, last) = token.rsplit_once('.')?;
    let may_be_part = |part: &str| part.len() >= 16 && may_be_generated(part);
    let is_token = may_be_part(first) && may_be_part(last);
    (is_token && (is_token_by_shape(first) || is_token_by_shape(last))).then_some(token)
}

/// Whether a letter meets a digit, or a capital meets a capital, as in few long names.
fn is_mixed(word: &str) -> bool {
    let is_odd = |[a, b]: &[u8; 2]| {
        (a.is_ascii_digit() && b.is_ascii_alphabetic())
            || (a.is_ascii_alphabetic() && b.is_ascii_digit())
            || (a.is_ascii_uppercase() && b.is_ascii_uppercase())
    };
    let mut parts = word.as_bytes().split(|b| matches!(b, b'_' | b'-' | b'/'));
    has(word, u8::is_ascii_lowercase)
        && parts.any(|part| part.len() >= 10 && part.array_windows().any(is_odd))
}

/// Whether `word` is a prefix that says "secret" and then something random.
fn has_secret_prefix(word: &str, takes_ambiguous_words: bool) -> bool {
    if word.len() < SHORTEST {
        return false;
    }
    let (prefix, body) = split_prefix(word);
    if body.len() < 12 || prefix.matches(['_', '-']).count() > 3 {
        return false;
    }
    let has_mark = |marks| prefix.split(['_', '-']).any(|part| is_one_of(part, marks));
    let is_solid = body.bytes().all(|b| b.is_ascii_alphanumeric());
    let is_random = || is_solid && is_random_in_one_case(body);
    let has_secret_prefix = if has_mark(SECRET_WORDS) {
        may_be_generated(body)
            || (prefix.ends_with('_')
                && (is_random() || (body.len() >= 24 && is_solid && shapes::is_random(body))))
    } else {
        // In one letter case, only the short prefix tells `fd_test_…` from `orders_test_…`.
        let is_short = prefix.find('_').is_some_and(|length| length <= 4) && body.len() >= 24;
        takes_ambiguous_words
            && has_mark(AMBIGUOUS_WORDS)
            && (may_be_generated(body) || (is_short && is_random()))
    };
    has_secret_prefix && !is_public(word)
}

fn is_token_by_shape(token: &str) -> bool {
    let (prefix, body) = split_prefix(token);
    // A path is valid base64 too, so a token with a slash needs other evidence: padding, a plus
    // sign, or the length of an AWS key.
    let is_base64 = || {
        !token.contains(['_', '-'])
            && (token.contains(['+', '=']) || (token.len() == 40 && !token.starts_with('/')))
    };
    body.len() >= if prefix.len() <= 2 { SHORTEST } else { LONGEST_ID + 1 }
        && !token.starts_with(['-', '+'])
        && (!token.contains('/') || is_base64())
        && is_generated(body)
        && !is_public(token)
}

/// Whether the word between `before` and `rest` is no part of a URL, of a name in code or of a
/// block of encoded data.
fn stands_alone(before: &str, rest: &str) -> bool {
    let joined = trailing(tail(before, SAMPLE_BYTES), |b| b > b' ' && !b"\"'`".contains(&b));
    let is_line_of_block = || {
        let is_gap = |c: char| c.is_ascii_whitespace() || "\"',\\".contains(c);
        let (above, below) = (tail(before, SAMPLE_BYTES), head(rest, SAMPLE_BYTES));
        let above = above.strip_suffix("\\n").unwrap_or(above).trim_end_matches(is_gap);
        let below = below.strip_prefix("\\n").unwrap_or(below).trim_start_matches(is_gap);
        above.ends_with("-----")
            || trailing(above, is_token_byte).len() >= 60
            || leading(below, is_token_byte).len() >= 60
    };
    let is_escaped = before.ends_with("\\n");
    (is_escaped || !before.ends_with(['.', '@', '#', '$', '%', '\\', '<', '~', '?', '&']))
        && !before.ends_with("::")
        && !joined.contains("://")
        && !joined.contains(['?', '$'])
        && !rest.starts_with(['@', '(', '%', '$', '<', '='])
        && !rest.starts_with("::")
        && !rest.starts_with(|c: char| c.is_ascii() && is_token_byte(c as u8))
        && !is_line_of_block()
}
