//! Passwords that follow a user with no label: `ops / X`, `-u ops:X`, `-u ops -p X`.

use crate::redact::prose::words::{ProseWord, is_user_name};
use crate::redact::shapes;
use crate::redact::shapes::passwords::{Likeness, likeness};
use crate::redact::shapes::prefixes::split_prefix;
use crate::redact::shapes::randomness::{is_generated, may_be_generated};
use crate::redact::slices::{SAMPLE_BYTES, Span, span_of, tail, trailing};
use crate::redact::value::Value;

pub const MARKS: [&str; 3] = [" / ", " -p", " -u"];

/// The password after the mark at `at`.
pub fn find(text: &str, at: usize) -> Option<Span> {
    let (before, from) = text.split_at(at);
    let (mark, rest) = from.split_at_checked(3)?;
    let (password, least) = match mark {
        " / " => {
            let user =
                trailing(tail(before, 64), |b| b > b' ' && b != b'(').trim_matches(['`', '"']);
            let password = ProseWord::read(rest).filter(|_| is_user_name(user))?.text;
            // A slash also divides numbers and separates ids, so the second word must be either a
            // generated token or a password with one of these signs.
            let is_marked = password.contains(['!', '@', '#', '$']);
            let (prefix, token) = split_prefix(password);
            let is_random = if prefix.is_empty() { is_generated } else { may_be_generated };
            let is_issued = shapes::is_words(user) && token.len() >= 12 && is_random(token);
            if is_issued && token.bytes().all(|b| b.is_ascii_alphanumeric()) {
                return Some(span_of(text, password));
            }
            match shapes::is_address(user) {
                true => (password, Likeness::Fair),
                false => (is_marked.then_some(password)?, Likeness::Strong),
            }
        }
        " -p" | " -P" => {
            let password = Value::read(rest.strip_prefix(' ').unwrap_or(rest)).sample;
            let line = tail(before, SAMPLE_BYTES).rsplit(['\n', ';', '|', '&']).next()?;
            let has = |words: &[&str]| words.iter().any(|word| line.contains(word));
            // To MySQL, the word after `-p` is a database.
            let has_user = rest.starts_with(' ')
                && has(&[" -u ", " -U ", " --user", "login"])
                && !has(&["mysql", "mariadb"]);
            let is_marked = !password.bytes().all(|b| b.is_ascii_alphanumeric());
            match has_user {
                true => (password, Likeness::Fair),
                false => (is_marked.then_some(password)?, Likeness::Strong),
            }
        }
        " -u" | " -U" => {
            let login = Value::read(rest.strip_prefix(' ')?).sample;
            let (user, password) = login.split_once([':', '%', ','])?;
            // After `:` or `,` a group or a second user may follow, so more is asked there.
            let least = if login.contains('%') { Likeness::Fair } else { Likeness::Good };
            (is_user_name(user).then_some(password)?, least)
        }
        _ => return None,
    };
    (likeness(password) >= least).then(|| span_of(text, password))
}
