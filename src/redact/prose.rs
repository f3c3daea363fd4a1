//! Secrets stated in a sentence, in English or Portuguese, or simply put after their name.

use super::drawn;
use super::names::{Holds, Name};
use super::scan::{SAMPLE, ends_with, head, is_one_of, skip_blanks, tail};
use super::values::{self, Value};

/// Words after which a sentence gives the value.
const LINKS: &[&str] = &[
    "is", "was", "to", "as", "be", "now", "é", "eh", "era", "para", "pra", "será", "ficou", "it's",
    "becomes", "|", "->",
];

/// Words that lead from the name to what it belongs to: "the password for the staging database".
const LEADS: &[&str] = &[
    "for", "of", "on", "in", "to", "is", "was", "has", "should", "will", "i", "we", "do", "da",
    "de", "para", "nova", "atual", "agora", "foi",
];

const MAX_WORDS: usize = 8;

/// The secret that the words around `name` give.
pub fn stated<'a>(name: &Name<'a>) -> Option<&'a str> {
    // The end of a path names a file or a route.
    if name.before.ends_with('/') {
        return None;
    }
    given_before(name).or_else(|| given_after(name))
}

/// "Use X as the password."
fn given_before<'a>(name: &Name<'a>) -> Option<&'a str> {
    let links = [" as the ", " as ", " is the ", " is my ", " como ", " é a "];
    let before = links.iter().find_map(|link| name.before.strip_suffix(link))?;
    let (_, word) = tail(before, SAMPLE)
        .rsplit_once([' ', '\n'])
        .or((before.len() <= SAMPLE).then_some(("", before)))?;
    secret(name, Value::read(word), false).filter(|secret| {
        values::is_made_up(secret) && !values::mentions_secret(secret) && !values::is_hex(secret)
    })
}

fn given_after<'a>(name: &Name<'a>) -> Option<&'a str> {
    let mut is_linked = name.rest.starts_with("'s ");
    let mut rest = ["'s", ",", "`", "\"", "'"]
        .iter()
        .find_map(|end| name.rest.strip_prefix(end))
        .unwrap_or(name.rest);
    for index in 0..MAX_WORDS {
        rest = skip_blanks(rest.strip_prefix([' ', '\t'])?);
        let value = Value::read(rest);
        if is_linked || (index == 0 && !name.rest.starts_with(',')) {
            let secret = secret(name, value, is_linked);
            if secret.is_some() {
                return secret;
            }
        }
        let word = head(rest, SAMPLE).split([' ', '\t', '\n']).next()?;
        let bare = word.trim_end_matches(':');
        is_linked =
            is_one_of(bare, LINKS) || (bare.len() < word.len() && !name.rest.starts_with(','));
        let leads_on = index > 0 || is_linked || is_one_of(word, LEADS);
        if !leads_on || word.is_empty() || word.ends_with(['.', ',', ';', '?', '!']) {
            break;
        }
        rest = &rest[word.len()..];
    }
    None
}

fn secret<'a>(name: &Name, value: Value<'a>, is_linked: bool) -> Option<&'a str> {
    let trim = |text: &'a str| match value.is_quoted() {
        true => text,
        false => text.trim_matches(['*', '“', '”']).trim_end_matches(['.', ',', ':', '?']),
    };
    let text = trim(value.sample);
    let is_secret = match name.holds {
        Holds::Password => {
            let is_pin = text.len() >= 6 && text.bytes().all(|b| b.is_ascii_digit());
            let is_sql =
                (name.is_upper_case() || name.text.contains(' ')) && value.rest().starts_with('\'');
            // Backticks hold names far more often than passwords.
            let is_cited = value.is_quoted() && !value.rest().starts_with('`') && text.len() >= 4;
            let is_word = !values::has_loose_number(text)
                && values::is_words(text.trim_end_matches('!'))
                && !text.trim_end_matches('!').contains(['!', '@', '#', '$', '&', '*']);
            (values::is_made_up(text)
                && text.len() >= 6
                && !is_word
                && !values::is_address(text)
                && !values::is_number(text))
                || (is_linked && is_pin)
                || (is_cited && (is_linked || is_sql) && !values::mentions_secret(text))
        }
        Holds::Credential => values::is_random(text),
        Holds::Perhaps if name.text.eq_ignore_ascii_case("bearer") => values::is_random(text),
        Holds::Perhaps => values::is_random(text) && (is_linked || !values::is_hex(text)),
        Holds::Seldom => {
            // "API key" and "chave da API" are two words here, and as clear as `api_key`.
            let is_clear =
                ["api ", "secret ", "access "].iter().any(|kind| ends_with(name.before, kind))
                    || head(name.rest, 12).contains("API");
            let is_hash = values::is_hex(drawn::split_prefix(text).1);
            values::is_random(text)
                && (is_clear || (is_linked && !is_hash && !text.contains([':', '.'])))
        }
        Holds::Authorization | Holds::Cookies => false,
    };
    let is_ordinary = || {
        values::is_placeholder(text)
            || values::is_location(text)
            || values::is_sentence(text)
            || values::is_code(text)
    };
    (is_secret && !is_ordinary()).then(|| trim(value.whole()))
}
