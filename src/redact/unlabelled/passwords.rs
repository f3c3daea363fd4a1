//! Passwords with no label at all, which only their shape gives away.

use crate::redact::shapes::passwords::{Likeness, likeness};
use crate::redact::shapes::{has, is_number};
use crate::redact::slices::{Span, head, is_slug_byte, leading, span_of, tail, trailing};

const LONGEST: usize = 32;

/// Adds the passwords in `text` to `spans`.
pub fn find_all(text: &str, spans: &mut Vec<Span>) {
    for at in memchr::memchr2_iter(b'!', b'@', text.as_bytes()) {
        let found = if text[at..].starts_with('@') {
            in_oracle_login(text, at)
        } else {
            around_exclamation_mark(text, at)
        };
        spans.extend(found.map(|password| span_of(text, password)));
    }
}

/// A password such as `Tulip!8841`, whose `!` is at `at`.
fn around_exclamation_mark(text: &str, at: usize) -> Option<&str> {
    let front = trailing(tail(&text[..at], LONGEST), |b| b.is_ascii_alphanumeric());
    let (before, from) = text.split_at(at - front.len());
    if !front.starts_with(char::is_uppercase) || !is_edge(before.chars().next_back()) {
        return None;
    }
    let word = leading(head(from, LONGEST), |b| b.is_ascii_alphanumeric() || b == b'!');
    let back = word.get(front.len() + 1..)?;
    let after = head(&from[word.len()..], 8).trim_start_matches('.');
    // A spreadsheet names a cell in this way: `Sheet1!AB12`.
    let is_cell = back.len() < 6 && !has(back, u8::is_ascii_lowercase) && !is_number(back);
    let is_password = word.len() >= 9
        && back.bytes().filter(u8::is_ascii_digit).count() >= 2
        && is_edge(after.chars().next())
        && !is_cell
        && likeness(word) == Likeness::Strong;
    is_password.then_some(word)
}

/// Oracle's `user/password@host`, with its `@` at `at`.
fn in_oracle_login(text: &str, at: usize) -> Option<&str> {
    let password = trailing(tail(&text[..at], LONGEST), is_slug_byte);
    let before = text[..at - password.len()].strip_suffix('/')?;
    let user = trailing(tail(before, LONGEST), is_slug_byte);
    // `scope/name@version` names a package, so what follows must look like a host and a service.
    let address =
        leading(head(&text[at + 1..], 2 * LONGEST), |b| is_slug_byte(b) || b".:/".contains(&b));
    let is_host = address.starts_with("//")
        || address
            .split_once('/')
            .and_then(|it| it.0.split_once(':'))
            .is_some_and(|it| is_number(it.1));
    let is_login = is_host
        && !user.is_empty()
        && is_edge(before[..before.len() - user.len()].chars().next_back());
    (is_login && likeness(password) >= Likeness::Good).then_some(password)
}

/// Whether a word can end next to this character.
fn is_edge(neighbour: Option<char>) -> bool {
    neighbour.is_none_or(|c| !c.is_ascii_alphanumeric() && !"./_-@#$".contains(c))
}
