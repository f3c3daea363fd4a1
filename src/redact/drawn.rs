//! Tokens of unknown providers, which only their random look gives away.

use super::names::{self, last_word};
use super::scan::{SAMPLE, Span, head, is_one_of, is_slug_byte, run, run_back, span_of, tail};
use super::values::{self, has};

/// The lengths of a token that has no label. Longer runs are encoded data.
const SHORTEST: usize = 20;
const LONGEST: usize = 200;

/// After an unknown prefix, anything shorter is taken for an object's id, as `cus_…` is.
const LONGEST_ID: usize = 31;

/// Parts of a prefix that say "secret".
const MARKS: &[&str] = &["live", "sk", "pat", "secret", "apikey"];

/// Parts of a prefix that names of folders and databases have too.
const WEAK_MARKS: &[&str] =
    &["test", "prod", "sandbox", "dev", "staging", "key", "api", "token", "tok"];

/// Prefixes of what is meant to be seen: publishable keys, digests and well-known kinds of id.
#[rustfmt::skip]
const PUBLIC_PREFIXES: &[&str] = &[
    "pk", "pub", "public", "sha1", "sha256", "sha384", "sha512", "cs", "cus", "sub", "evt", "pi",
    "ch", "acct", "price", "req", "msg", "toolu", "call", "ses", "user", "org",
];

/// How mangled symbols, public keys, certificates, images and content addresses start.
const PUBLIC_STARTS: &[&str] =
    &["_Z", "_R", "__", "AAAA", "MII", "MFk", "iVBOR", "R0lGOD", "Qm", "0x"];

/// Words after which a random value names something.
#[rustfmt::skip]
const ID_WORDS: &[&str] = &[
    "id", "ids", "uid", "uuid", "guid", "ulid", "cid", "kid", "sid", "identifier", "ref", "name",
    "slug", "commit", "commita", "rev", "revision", "version", "tag", "branch", "build", "hash",
    "digest", "checksum", "sum", "sha", "md", "h", "integrity", "fingerprint", "thumbprint", "etag",
    "nonce", "cursor", "marker", "boundary", "request", "trace", "span", "ray", "user", "customer",
    "order", "document", "doc", "record", "row", "job", "task", "run", "event", "message", "thread",
    "file", "folder", "sheet", "project", "address", "wallet", "tx", "transaction", "symbol",
    "pubkey", "signature", "data", "base", "encoded", "expected", "challenge", "accept",
];

/// For each letter, those that commonly follow it in words and in their abbreviations.
#[rustfmt::skip]
const FOLLOWERS: [&str; 26] = [
    "bcdfgiklmnprstuvwxy", "aeijlorsuy", "acehiklorstuy", "adeilorsuy", "abcdefglmnpqrstvwxy",
    "aefilortuy", "aehilnorsu", "aeimortu", "abcdefglmnoprstvxz", "aeosu", "aeis", "adefilostuy",
    "abeimopsu", "acdefgiklnopstuvy", "abcdfgiklmnoprstuvwx", "adehiloprstu", "u",
    "acdegiklmnorstuvy", "acehiklopstuy", "acehiloprstuy", "abcdefgilmnprst", "aeio", "aehinors",
    "aeipt", "elmnpst", "aeio",
];

/// Whether `text` is plainly letters of both cases drawn at random, and no name made of words.
pub fn is_drawn(text: &str) -> bool {
    // With no digit it could be a string of abbreviations, so more is asked of it.
    beats_odds(text, text.len().cast_signed() / if has(text, u8::is_ascii_digit) { 5 } else { 1 })
}

/// The same where a prefix or a label already points to a secret, so that less is asked.
pub fn may_be_drawn(text: &str) -> bool {
    beats_odds(text, -text.len().cast_signed() / 4)
}

fn beats_odds(text: &str, least: isize) -> bool {
    let share = |test: fn(&u8) -> bool| text.bytes().filter(test).count() * 8 >= text.len();
    let pairs = || text.as_bytes().array_windows();
    // Alphabets and padding.
    let is_patterned = || pairs().filter(|[a, b]| b.wrapping_sub(*a) <= 1).count() * 3 > text.len();
    let is_word = |part: &str| part.len() >= 5 && odds(part) <= -2 * part.len().cast_signed();
    share(u8::is_ascii_uppercase)
        && share(u8::is_ascii_lowercase)
        && odds(text) > least
        && text.matches(['_', '-']).count() <= 1 + text.len() / 10
        && !text.split(['_', '-', '/']).any(is_word)
        && !is_patterned()
        && !values::is_hex(text)
        && !values::is_number(text)
        && !values::is_filler(text)
}

/// Roughly twice the log of the odds that `text` was drawn and not written, pair by pair.
fn odds(text: &str) -> isize {
    let is_common = |a: u8, b: u8| {
        let followers = FOLLOWERS[usize::from(a.to_ascii_lowercase() - b'a')];
        followers.bytes().any(|known| known == b.to_ascii_lowercase())
    };
    let odds = |&[a, b]: &[u8; 2]| match (a, b) {
        (b'a'..=b'z' | b'A'..=b'Z', b'a'..=b'z') if is_common(a, b) => -3,
        (b'A'..=b'Z', b'A'..=b'Z') if is_common(a, b) => -1,
        (b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9', b'a'..=b'z') => 4,
        (b'A'..=b'Z', b'A'..=b'Z') => 3,
        (b'a'..=b'z', b'A'..=b'Z') | (b'a'..=b'z' | b'A'..=b'Z', b'0'..=b'9') => 2,
        (b'0'..=b'9', b'0'..=b'9') => -1,
        (b'_', _) => -6,
        _ => 0,
    };
    text.as_bytes().array_windows().map(odds).sum()
}

/// Hex, base 32 and the like.
pub fn is_random_in_one_case(text: &str) -> bool {
    !(has(text, u8::is_ascii_lowercase) && has(text, u8::is_ascii_uppercase))
        && values::is_random(text)
}

/// Splits `acme_live_Q7m2…` into the words of its prefix and the rest.
pub fn split_prefix(token: &str) -> (&str, &str) {
    let mut body = token;
    while let Some((word, rest)) = body.split_once(['_', '-']) {
        let letters = word.trim_end_matches(|c: char| c.is_ascii_digit());
        let is_word = letters.bytes().all(|b| b.is_ascii_lowercase())
            || (word.len() >= 4 && word.bytes().skip(1).all(|b| b.is_ascii_lowercase()))
            || is_one_of(word, MARKS)
            || is_one_of(word, WEAK_MARKS)
            || (word.bytes().all(|b| b.is_ascii_uppercase()) && word.len() >= 2);
        if !is_word || word.len() > 16 {
            break;
        }
        body = rest;
    }
    token.split_at(token.len() - body.len())
}

/// Whether `prefix` says "secret".
pub fn is_mark(prefix: &str) -> bool {
    prefix.split(['_', '-']).any(|part| is_one_of(part, MARKS) || part == "test")
}

/// Whether `token` is of a kind that is random and yet no secret.
pub fn is_public(token: &str) -> bool {
    let first = token.split(['_', '-']).next().unwrap_or(token);
    (PUBLIC_PREFIXES.contains(&first) && !token.contains("_secret_"))
        || PUBLIC_STARTS.iter().any(|start| token.starts_with(start))
}

/// Whether `before` ends with words that make the next value an id, a digest or a public key.
pub fn names_an_id(before: &str) -> bool {
    let line = tail(before, 48).rsplit('\n').next().unwrap_or(before);
    let names = line.rsplit(|c: char| !c.is_ascii_alphanumeric());
    let words = names.flat_map(|name| {
        let (front, last) = last_word(name);
        [last, last_word(front).1]
    });
    let mut words = words.filter(|word| !word.is_empty() && !is_one_of(word, &["is", "was"]));
    words.next().is_some_and(|word| match is_one_of(word, &["key", "token"]) {
        true => words.next().is_some_and(|kind| is_one_of(kind, names::HARMLESS_KINDS)),
        false => is_one_of(word, ID_WORDS),
    })
}

fn is_token_byte(b: u8) -> bool {
    b.is_ascii_alphanumeric() | matches!(b, b'_' | b'-' | b'+' | b'/')
}

/// Adds the tokens in `text`.
pub fn find_all(text: &str, spans: &mut Vec<Span>) {
    let bytes = text.as_bytes();
    let mut start = 0;
    // Looking from the far end of the shortest token steps over most bytes unread.
    while let Some(window) = bytes.get(start..start + SHORTEST) {
        if let Some(gap) = window.iter().rposition(|&b| !is_token_byte(b)) {
            start += gap + 1;
            continue;
        }
        let word = run(&text[start..], is_token_byte);
        let is_escaped = text[..start].ends_with('\\') && word.starts_with(['n', 'r', 't']);
        let found = token(text, &word[usize::from(is_escaped)..]);
        spans.extend(found.map(|token| span_of(text, token)));
        start += word.len();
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
        if let Some(part) = parts.find(|part| is_marked(part, false)) {
            return Some(part);
        }
    } else if !is_file && is_marked(word, true) {
        return (!names_an_id(before)).then_some(word);
    }
    if is_file {
        return in_parts(&text[start..], word)
            .filter(|_| stands_alone(before, "") && !names_an_id(before));
    }
    let padding = run(head(rest, 2), |b| b == b'=');
    let token = &text[start..end + padding.len()];
    let is_token = is_bare_token(token)
        && stands_alone(before, &rest[padding.len()..])
        && !names_an_id(before);
    is_token.then_some(token)
}

/// The token of several dotted parts that `text` opens with, of which `first` is the first.
fn in_parts<'a>(text: &'a str, first: &str) -> Option<&'a str> {
    let token = run(head(text, SAMPLE), |b| is_slug_byte(b) || b == b'.').trim_end_matches('.');
    let (_, last) = token.rsplit_once('.')?;
    let may_be_part = |part: &str| part.len() >= 16 && may_be_drawn(part);
    let is_token = may_be_part(first) && may_be_part(last);
    (is_token && (is_bare_token(first) || is_bare_token(last))).then_some(token)
}

/// A quick test that most long names fail: letters meet digits, or capitals meet capitals.
fn is_mixed(word: &str) -> bool {
    let is_odd = |[a, b]: &[u8; 2]| {
        (a.is_ascii_digit() & b.is_ascii_alphabetic())
            | (a.is_ascii_alphabetic() & b.is_ascii_digit())
            | (a.is_ascii_uppercase() & b.is_ascii_uppercase())
    };
    let mut parts = word.as_bytes().split(|b| matches!(b, b'_' | b'-' | b'/'));
    has(word, u8::is_ascii_lowercase)
        && parts.any(|part| part.len() >= 10 && part.array_windows().any(is_odd))
}

/// Whether `word` is a prefix that says "secret" and then something random.
fn is_marked(word: &str, takes_weak_marks: bool) -> bool {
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
    let is_marked = if has_mark(MARKS) {
        may_be_drawn(body)
            || (prefix.ends_with('_')
                && (is_random() || (body.len() >= 24 && is_solid && values::is_random(body))))
    } else {
        // In one letter case, only the short prefix tells `fd_test_…` from `orders_test_…`.
        let is_short = prefix.find('_').is_some_and(|length| length <= 4) && body.len() >= 24;
        takes_weak_marks
            && has_mark(WEAK_MARKS)
            && (may_be_drawn(body) || (is_short && is_random()))
    };
    is_marked && !is_public(word)
}

fn is_bare_token(token: &str) -> bool {
    let (prefix, body) = split_prefix(token);
    // Paths are base64 too, so a slash needs another sign, such as the length of an AWS key.
    let is_base64 = || {
        !token.contains(['_', '-'])
            && (token.contains(['+', '=']) || (token.len() == 40 && !token.starts_with('/')))
    };
    body.len() >= if prefix.len() <= 2 { SHORTEST } else { LONGEST_ID + 1 }
        && !token.starts_with(['-', '+'])
        && (!token.contains('/') || is_base64())
        && is_drawn(body)
        && !is_public(token)
}

/// Whether what lies between `before` and `rest` is no part of an address, a name or a block.
fn stands_alone(before: &str, rest: &str) -> bool {
    let joined = run_back(tail(before, SAMPLE), |b| b > b' ' && !b"\"'`".contains(&b));
    let is_line_of_block = || {
        let is_gap = |c: char| c.is_ascii_whitespace() || "\"',\\".contains(c);
        let (above, below) = (tail(before, SAMPLE), head(rest, SAMPLE));
        let above = above.strip_suffix("\\n").unwrap_or(above).trim_end_matches(is_gap);
        let below = below.strip_prefix("\\n").unwrap_or(below).trim_start_matches(is_gap);
        above.ends_with("-----")
            || run_back(above, is_token_byte).len() >= 60
            || run(below, is_token_byte).len() >= 60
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
