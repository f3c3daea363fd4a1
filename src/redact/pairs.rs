//! Passwords that follow a user with no label: `ops / X`, `-u ops:X`, `-u ops -p X`.

use super::drawn::{is_drawn, may_be_drawn, split_prefix};
use super::passwords::{Look, look};
use super::scan::{SAMPLE, Span, run_back, span_of, tail};
use super::values;
use super::words::{Word, is_user_name};

pub const MARKS: [&str; 3] = [" / ", " -p", " -u"];

/// The password after the mark at `at`.
pub fn find(text: &str, at: usize) -> Option<Span> {
    let (before, from) = text.split_at(at);
    let (mark, rest) = from.split_at_checked(3)?;
    let (password, least) = match mark {
        " / " => {
            let user =
                run_back(tail(before, 64), |b| b > b' ' && b != b'(').trim_matches(['`', '"']);
            let password = Word::read(rest).filter(|_| is_user_name(user))?.text;
            // Arithmetic has symbols too, and two ids may stand side by side.
            let is_marked = password.contains(['!', '@', '#', '$']);
            let (prefix, token) = split_prefix(password);
            let is_random = if prefix.is_empty() { is_drawn } else { may_be_drawn };
            let is_issued = values::is_words(user) && token.len() >= 12 && is_random(token);
            if is_issued && token.bytes().all(|b| b.is_ascii_alphanumeric()) {
                return Some(span_of(text, password));
            }
            match values::is_address(user) {
                true => (password, Look::Fair),
                false => (is_marked.then_some(password)?, Look::Strong),
            }
        }
        " -p" | " -P" => {
            let password = values::Value::read(rest.strip_prefix(' ').unwrap_or(rest)).sample;
            let line = tail(before, SAMPLE).rsplit(['\n', ';', '|', '&']).next()?;
            let has = |words: &[&str]| words.iter().any(|word| line.contains(word));
            // To MySQL, the word after `-p` is a database.
            let has_user = rest.starts_with(' ')
                && has(&[" -u ", " -U ", " --user", "login"])
                && !has(&["mysql", "mariadb"]);
            let is_marked = !password.bytes().all(|b| b.is_ascii_alphanumeric());
            match has_user {
                true => (password, Look::Fair),
                false => (is_marked.then_some(password)?, Look::Strong),
            }
        }
        " -u" | " -U" => {
            let login = values::Value::read(rest.strip_prefix(' ')?).sample;
            let (user, password) = login.split_once([':', '%', ','])?;
            // After the other signs, a group or a second user may follow.
            let least = if login.contains('%') { Look::Fair } else { Look::Good };
            (is_user_name(user).then_some(password)?, least)
        }
        _ => return None,
    };
    (look(password) >= least).then(|| span_of(text, password))
}
