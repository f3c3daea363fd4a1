//! Session values in a list of cookies.

use crate::redact::shapes::{is_placeholder, is_words, mentions_secret};
use crate::redact::slices::{after, contains, is_one_of, leading, skip_blanks, span_of};

/// The part of a `name=value; ...` list from its first value that could be a session to its last.
pub fn secrets_in(list: &str) -> Option<&str> {
    let mut secrets = list.split(';').filter_map(|pair| {
        let (name, value) = skip_blanks(pair).split_once('=')?;
        let value = leading(value, |b| b > b' ');
        let is_attribute = is_one_of(name, &["path", "domain", "expires", "max-age", "samesite"]);
        let is_session =
            contains(name, "sess") || after(name, "sid").is_some() || mentions_secret(name);
        let is_secret = (is_session && value.len() >= 6) || (value.len() >= 8 && !is_words(value));
        (is_secret && !is_attribute && !name.contains(' ') && !is_placeholder(value))
            .then_some(value)
    });
    let first = secrets.next()?;
    let last = secrets.next_back().unwrap_or(first);
    list.get(span_of(list, first).start..span_of(list, last).end)
}
