//! The redactor's reader of prose: finds a secret within a few words of a label, in any language.
//!
//! This file walks the sentence and works out how closely each word is tied to the label. `judge`
//! then decides whether the word is a secret: the looser the tie, the more it must look like one.

mod judge;
pub mod labels;
pub mod words;

use self::judge::{is_secret, secret_with_signs};
use self::labels::{Kind, Label};
use self::words::{
    ADVERBS, LINKS, NAME_LINKS, ProseWord, UNSPACED_LINKS, USER_LEADS, is_in_word, is_user_name,
};
use super::MASK;
use super::names::{self, Name, last_word};
use super::shapes;
use super::shapes::passwords::{Likeness, is_phrase_or_jumble, likeness, spaced_phrase};
use super::shapes::randomness::is_generated;
use super::slices::{Span, ends_line, head, is_one_of, skip_blanks, span_of, tail};

/// How many words and signs may lie between a label and its value.
const MAX_WORDS: usize = 16;
const MAX_WORDS_BEFORE: usize = 4;

/// How closely a word is tied to the label.
#[derive(Clone, Copy, PartialEq)]
enum Tie {
    /// It is merely in the same sentence.
    Loose,
    /// Right after the label.
    Next,
    /// It follows a link such as "is" or ":".
    Linked,
    /// It follows a user and a `/` or `:`, and must look at least this much like a password.
    Paired(Likeness),
}

/// The secret near the label at `at`, or near the `name` from code that was found there.
pub fn find(text: &str, at: usize, name: Option<Name>) -> Option<Span> {
    let name = name.filter(|name| !name.before.ends_with('/'));
    let holds = name.map(|name| name.holds);
    let label = match Label::around(text, at).filter(|label| !is_in_code(label)) {
        Some(label) => Label { holds, ..label },
        None => name.map(Label::from).filter(|label| !is_assigned(label))?,
    };
    let secret = match secret_after(text, &label) {
        Some(mask) if mask.contains(MASK) => second_secret(text, mask)?,
        Some(secret) => secret,
        None => secret_before(text, &label)?,
    };
    (!secret.contains(MASK)).then(|| span_of(text, secret))
}

fn is_in_code(label: &Label) -> bool {
    label.before.ends_with(['/', '$', '<', '\\'])
        || label.before.ends_with("::")
        || label.rest.starts_with(['(', '[', '.'])
        || (label.before.ends_with(['_', '.']) && (!is_assigned(label) || label.kind == Kind::Pin))
}

/// The text after the label and its closing quote or emphasis.
fn past_closing_quote<'a>(label: &Label<'a>) -> &'a str {
    let closers = head(label.rest, 3).bytes().take_while(|b| b"\"'`*".contains(b)).count();
    let rest = &label.rest[closers..];
    if rest.starts_with([' ', ':', '=']) { rest } else { label.rest }
}

fn is_assigned(label: &Label) -> bool {
    skip_blanks(past_closing_quote(label)).starts_with([':', '='])
}

/// The secret that follows `label`, or the mask that stands in for it.
fn secret_after<'a>(text: &'a str, label: &Label<'a>) -> Option<&'a str> {
    // The rules for assignments have already judged the value that follows an English name.
    let is_judged =
        is_assigned(label) && names::suggests_secret(label.text) && label.kind != Kind::Login;
    let mut rest = past_closing_quote(label);
    let mut tie = if is_judged { Tie::Loose } else { Tie::Next };
    // `user` is set while the last word can be a user, and says whether a word such as "as" led to
    // it.
    let mut user = (label.kind == Kind::Superuser).then_some(true);
    let mut is_led = true;
    let is_before_noun =
        ProseWord::read(rest.trim_start_matches(',')).is_some_and(|it| it.is_noun());
    // "The password column" only says what kind of column it is.
    let is_attribute = is_before_noun
        && is_one_of(label.text, &["password", "passwords", "token", "tokens"])
        && follows(label, &["the", "a", "set", "our", "this"])
        && rest.starts_with(' ');
    let is_subject = (rest.starts_with([' ', ',']) || rest.starts_with("'s")) && !is_judged;
    let takes_pairs =
        matches!(label.kind, Kind::Login | Kind::Account | Kind::Superuser | Kind::Verb);
    let reach = if matches!(label.kind, Kind::Verb | Kind::Cipher) { 3 } else { MAX_WORDS };
    for index in 0..reach {
        let is_stated = is_subject && rest.starts_with(' ') && (index == 0 || !is_before_noun);
        if is_stated && let Some(given) = secret_with_signs(label, skip_blanks(rest), tie) {
            return Some(given);
        }
        let word = ProseWord::read(rest)?;
        let value = word.text;
        rest = word.rest;
        let is_new_line = text[..span_of(text, value).start].trim_end_matches(' ').ends_with('\n');
        let may_be = !is_attribute || likeness(value) == Likeness::Strong || is_generated(value);
        // In "the password for [REDACTED] is X" the mask hides a name, so reading goes on to X.
        if value.contains(MASK) && tie == Tie::Loose && word.precedes_link() {
            continue;
        }
        if value.contains(MASK) || may_be && is_secret(text, label, word, tie) {
            return (!is_new_line || ends_line(rest)).then_some(value);
        }
        if value == "is"
            && label.kind == Kind::Password
            && label.holds.is_some()
            && let Some(phrase) = spaced_phrase(rest)
        {
            return Some(phrase);
        }
        let is_over = match value {
            "\n" | "\r" => tie != Tie::Linked && !(is_judged && index <= 3),
            "." | ";" | "?" | "。" | "？" | "；" => true,
            "|" => index > 3 || tie == Tie::Linked || label.holds.is_none(),
            "=" => is_judged || (index > 0 && !rest.starts_with([' ', '>'])),
            _ => is_new_line || value.contains(['{', '}', '[', ']', '|']),
        };
        if is_over {
            return None;
        }
        let is_tight = !rest.starts_with(' ');
        let is_link = is_one_of(value, LINKS)
            || (label.holds.is_some() && is_one_of(value, NAME_LINKS))
            || UNSPACED_LINKS.iter().any(|it| value.ends_with(it));
        tie = match (value, user) {
            ("/" | "／", Some(is_led)) | (":", Some(is_led))
                if (value != ":" || is_tight) && takes_pairs =>
            {
                let is_path = value == "/" && is_tight && label.kind != Kind::Login;
                Tie::Paired(match label.kind {
                    Kind::Verb => Likeness::Strong,
                    // `admin/` is a folder far more often than a user.
                    Kind::Superuser if is_path => Likeness::Strong,
                    _ if is_led && !is_path => Likeness::Fair,
                    _ => Likeness::Good,
                })
            }
            // A password may follow the user, as in "Log in as ops with X".
            ("with" | "and" | "using" | ",", Some(true))
                if label.kind == Kind::Login && index > 1 =>
            {
                Tie::Paired(Likeness::Good)
            }
            _ if is_judged && index == 0 => Tie::Loose,
            // In English, "on" leads to a place and "la" is no verb.
            ("on" | "la", _) if label.holds.is_some() => Tie::Loose,
            _ if is_link || (value == "s" && index == 1) => Tie::Linked,
            // A comma keeps the tie, as in "Here is a new key, X".
            (",", _) if index == 0 && matches!(label.kind, Kind::Token | Kind::Key) => tie,
            _ if is_one_of(value, ADVERBS) => tie,
            _ => Tie::Loose,
        };
        let leads = is_link || is_one_of(value, USER_LEADS);
        let is_user = is_user_name(value) && (is_led || !value.contains(char::is_uppercase));
        user = (is_user && !leads).then_some(is_led);
        is_led = leads;
    }
    None
}

/// The X in "The password is …, and the other one is X", where `mask` stands for the first secret.
fn second_secret<'a>(text: &'a str, mask: &str) -> Option<&'a str> {
    let rest = head(&text[span_of(text, mask).end..], 96).trim_start_matches(',');
    let (owner, rest) = rest.strip_prefix(" and ")?.split_once(" one is ")?;
    let value = ProseWord::read(&text[span_of(text, rest).start..])?.text;
    let is_password = likeness(value) >= Likeness::Fair || is_phrase_or_jumble(value);
    (is_password && !owner.contains(['.', '\n'])).then_some(value)
}

/// Whether one of `words` comes just before the label.
fn follows(label: &Label, words: &[&str]) -> bool {
    is_one_of(last_word(label.before.trim_end()).1, words)
}

/// The secret that comes before `label`, as in "Use X for auth", "X ist das Passwort" and
/// "Xがパスワードです".
fn secret_before<'a>(text: &'a str, label: &Label<'a>) -> Option<&'a str> {
    if !matches!(label.kind, Kind::Password | Kind::Token | Kind::Key | Kind::Login | Kind::Name)
        || is_assigned(label)
    {
        return None;
    }
    let mut words = tail(label.before, 128).rsplit(|c: char| !is_in_word(c) && c != '\n');
    let mut tie = Tie::Loose;
    for value in words.by_ref().filter(|word| !word.is_empty()).take(MAX_WORDS_BEFORE) {
        let value = value.rsplit('\n').next().filter(|line| !line.is_empty())?;
        let Span { start, end } = span_of(text, value);
        if value.contains(MASK) || value.ends_with(['.', ',', ';', ':', '?']) {
            return None;
        }
        let is_whole = !text[..start].ends_with(is_in_word);
        let word =
            ProseWord { text: value.trim_matches('\''), is_quoted: false, rest: &text[end..] };
        // A hash of 40 digits before "for auth" is a commit.
        let is_sure =
            likeness(word.text) == Likeness::Strong || (word.text.len() > 16 && value.len() != 40);
        if is_whole && is_sure && is_secret(text, label, word, tie) {
            return Some(word.text);
        }
        let links = [" as the ", " as ", " is the ", " is my ", " como ", " é a "];
        if is_whole
            && links.contains(&&label.before[end..])
            && !shapes::is_hex(value)
            && !shapes::mentions_secret(value)
        {
            return secret_with_signs(label, &text[start..], Tie::Next);
        }
        if text[..start].ends_with('\n') {
            return None;
        }
        let leads = is_one_of(value, &["as", "for", "to", "is", "ist", "como", "als", "comme"]);
        tie = if leads { Tie::Linked } else { Tie::Loose };
    }
    None
}
