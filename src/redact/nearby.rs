//! Secrets within a few words of a label, in any language: the looser the tie, the more the value
//! itself must look like one.

use super::MASK;
use super::drawn::{self, is_drawn, names_an_id};
use super::labels::{Kind, Label};
use super::names::{self, CREDENTIAL_KINDS, Holds, Name, last_word};
use super::passwords::{
    Look, is_grouped, is_numbered_phrase, is_phrase_or_jumble, look, spaced_phrase,
};
use super::scan::{
    Span, contains, ends_line, head, is_one_of, is_unspaced, skip_blanks, span_of, tail,
};
use super::values::{self, Value};
use super::words::{
    ADVERBS, LINKS, NAME_LINKS, UNSPACED_LINKS, USER_LEADS, Word, is_in_word, is_user_name,
};

/// Words that make a key a credential, and those that make it none.
#[rustfmt::skip]
const ISSUED: &[&str] = &[
    "api", "secret", "licen", "lizenz", "auth", "private", "acces", "acess", "hmac", "aes", "signing",
    "signat", "assinat", "firma", "encrypt", "подпис", "шифр", "署名", "签名",
];
#[rustfmt::skip]
const NOT_ISSUED: &[&str] = &[
    "cache", "caché", "primar", "primär", "public", "públic", "commit", "idempot", "gpg", "rsa",
    "кэш", "кеш", "коммит", "缓存", "提交", "キャッシュ", "コミット", "캐시", "커밋",
];

/// How many words and signs may lie between a label and its value.
const MAX_WORDS: usize = 16;
const MAX_WORDS_BEFORE: usize = 4;

#[derive(Clone, Copy, PartialEq)]
enum Tie {
    Loose,
    /// Right after the label.
    Next,
    Linked,
    /// After a user and a `/` or `:`, with the look that this asks for.
    Paired(Look),
}

/// The secret near the label that the sieve saw at `at`, or near the name there.
pub fn find(text: &str, at: usize, name: Option<Name>) -> Option<Span> {
    let name = name.filter(|name| !name.before.ends_with('/'));
    let holds = name.map(|name| name.holds);
    let label = match Label::around(text, at).filter(|label| !is_in_code(label)) {
        Some(label) => Label { holds, ..label },
        None => name.map(Label::from).filter(|label| !is_assigned(label))?,
    };
    let secret = match after(text, &label) {
        Some(mask) if mask.contains(MASK) => second(text, mask)?,
        Some(secret) => secret,
        None => before(text, &label)?,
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
fn closed<'a>(label: &Label<'a>) -> &'a str {
    let closers = head(label.rest, 3).bytes().take_while(|b| b"\"'`*".contains(b)).count();
    let rest = &label.rest[closers..];
    if rest.starts_with([' ', ':', '=']) { rest } else { label.rest }
}

fn is_assigned(label: &Label) -> bool {
    skip_blanks(closed(label)).starts_with([':', '='])
}

/// The secret that follows `label`, or the mask that stands in for it.
fn after<'a>(text: &'a str, label: &Label<'a>) -> Option<&'a str> {
    // What is assigned to an English name has been judged already, by rules that know code.
    let is_judged =
        is_assigned(label) && names::is_telling(label.text) && label.kind != Kind::Login;
    let mut rest = closed(label);
    let mut tie = if is_judged { Tie::Loose } else { Tie::Next };
    // Whether the last word can be a user, and whether the sentence said that one was coming.
    let mut user = (label.kind == Kind::Superuser).then_some(true);
    let mut is_led = true;
    let is_before_noun = Word::read(rest.trim_start_matches(',')).is_some_and(|it| it.is_noun());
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
        if is_stated && let Some(given) = given(label, skip_blanks(rest), tie) {
            return Some(given);
        }
        let word = Word::read(rest)?;
        let value = word.text;
        rest = word.rest;
        let is_new_line = text[..span_of(text, value).start].trim_end_matches(' ').ends_with('\n');
        let may_be = !is_attribute || look(value) == Look::Strong || is_drawn(value);
        // A name that was masked by mistake must not hide the password that it is said to have.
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
                    Kind::Verb => Look::Strong,
                    // `admin/` is a folder far more often than a user.
                    Kind::Superuser if is_path => Look::Strong,
                    _ if is_led && !is_path => Look::Fair,
                    _ => Look::Good,
                })
            }
            // "Log in as ops with X".
            ("with" | "and" | "using" | ",", Some(true))
                if label.kind == Kind::Login && index > 1 =>
            {
                Tie::Paired(Look::Good)
            }
            _ if is_judged && index == 0 => Tie::Loose,
            // In English, "on" leads to a place and "la" is no verb.
            ("on" | "la", _) if label.holds.is_some() => Tie::Loose,
            _ if is_link || (value == "s" && index == 1) => Tie::Linked,
            // "Here is a new key, X".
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

/// The value that `from` opens with, read as code reads one, so that it may hold any sign.
fn given<'a>(label: &Label<'a>, from: &'a str, tie: Tie) -> Option<&'a str> {
    let is_linked = tie == Tie::Linked;
    let holds = label.holds.filter(|_| is_linked || tie == Tie::Next)?;
    let value = Value::read(from);
    let signs: &[char] = if value.is_quoted() { &[] } else { &['*', '”', '.', ',', ':', '?'] };
    let trim = |text: &'a str| text.trim_start_matches(['*', '“']).trim_end_matches(signs);
    let text = trim(value.sample);
    let is_sql = !label.text.contains(char::is_lowercase) || label.text.contains(' ');
    // Backticks hold names far more often than passwords.
    let is_cited = from.starts_with('\'') && is_sql || from.starts_with(['"', '\'']) && is_linked;
    let is_secret = match holds {
        Holds::Password if is_cited && !values::mentions_secret(text) => text.len() >= 4,
        Holds::Password if text.len() < 6 || values::is_address(text) => false,
        Holds::Password if values::is_number(text) => is_linked && text.parse::<u128>().is_ok(),
        Holds::Password => values::is_made_up(text.trim_end_matches('!')),
        _ if !values::is_random(text) => false,
        Holds::Credential => true,
        Holds::Perhaps => is_linked || !values::is_hex(text) || contains(label.text, "bearer"),
        _ => is_credential(label, text).is_some_and(|it| it || is_linked && values::is_key(text)),
    };
    (is_secret && !values::is_ordinary(text) && !values::is_code(text)).then(|| trim(value.whole()))
}

/// "The password is …, and the other one is X", where `mask` stands for the first.
fn second<'a>(text: &'a str, mask: &str) -> Option<&'a str> {
    let rest = head(&text[span_of(text, mask).end..], 96).trim_start_matches(',');
    let (owner, rest) = rest.strip_prefix(" and ")?.split_once(" one is ")?;
    let value = Word::read(&text[span_of(text, rest).start..])?.text;
    let is_password = look(value) >= Look::Fair || is_phrase_or_jumble(value);
    (is_password && !owner.contains(['.', '\n'])).then_some(value)
}

fn follows(label: &Label, words: &[&str]) -> bool {
    is_one_of(last_word(label.before.trim_end()).1, words)
}

/// "Use X for auth", "X ist das Passwort", "Xがパスワードです".
fn before<'a>(text: &'a str, label: &Label<'a>) -> Option<&'a str> {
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
        let word = Word { text: value.trim_matches('\''), is_quoted: false, rest: &text[end..] };
        // A hash of 40 digits before "for auth" is a commit.
        let is_sure =
            look(word.text) == Look::Strong || (word.text.len() > 16 && value.len() != 40);
        if is_whole && is_sure && is_secret(text, label, word, tie) {
            return Some(word.text);
        }
        let links = [" as the ", " as ", " is the ", " is my ", " como ", " é a "];
        if is_whole
            && links.contains(&&label.before[end..])
            && !values::is_hex(value)
            && !values::mentions_secret(value)
        {
            return given(label, &text[start..], Tie::Next);
        }
        if text[..start].ends_with('\n') {
            return None;
        }
        let leads = is_one_of(value, &["as", "for", "to", "is", "ist", "como", "als", "comme"]);
        tie = if leads { Tie::Linked } else { Tie::Loose };
    }
    None
}

fn is_secret(text: &str, label: &Label, word: Word, tie: Tie) -> bool {
    let value = word.text;
    let is_close = matches!(tie, Tie::Next | Tie::Linked);
    if value.len() < 4 || value.starts_with(is_unspaced) {
        return false;
    }
    let is_digits = |shortest| {
        (shortest..=12).contains(&value.len()) && value.bytes().all(|b| b.is_ascii_digit())
    };
    let look = look(value);
    let is_given_phrase = || is_close && is_numbered_phrase(value);
    let is_secret = match (label.kind, tie) {
        (_, Tie::Paired(least)) => look >= least,
        (Kind::Password, _) => {
            look == Look::Strong
                || (look == Look::Good && word.ends_clause())
                || (look >= Look::Fair && (is_close || follows_owner(label, word)))
                || (is_close && word.ends_clause() && (is_digits(6) || is_phrase_or_jumble(value)))
                || (tie == Tie::Linked && is_plain_password(label, word))
                || is_token(label, word, tie)
        }
        (Kind::Pass, _) => {
            let is_verb =
                follows(label, &["must", "should", "to", "it", "tests", "will", "not", "can"]);
            // A label of two words, such as "community string", has no other meaning.
            let least = if label.text.contains(' ') { Look::Fair } else { Look::Good };
            look == Look::Strong || (is_close && look >= least && !is_verb)
        }
        (Kind::Pin, _) => {
            // Chips have pins too, and versions are pinned to a year.
            let is_meant = !matches!(label.text, "pin" | "Pin")
                || (tie == Tie::Linked && !between(label, word.text).contains(" to "))
                || (tie == Tie::Next && word.ends_clause());
            is_close && is_meant && (is_digits(4) || is_grouped(value, 2))
        }
        (Kind::Licence, _) => is_close && is_grouped(value, 4),
        // The names of algorithms have digits too, but no sign and no number apart.
        (Kind::Cipher, _) => {
            let is_chosen = values::has_loose_number(value) || value.contains(['!', '#', '$', '@']);
            is_given_phrase() || (is_close && look >= Look::Good && is_chosen)
        }
        (Kind::Token | Kind::Key, _) => {
            // Tokens are issued and not chosen, so one in words is a name: `color-primary-500`.
            let is_name = label.holds == Some(Holds::Perhaps) && !follows(label, CREDENTIAL_KINDS);
            (is_close && look == Look::Strong)
                || (is_given_phrase() && !is_name && is_credential(label, word.text) == Some(true))
                || (is_grouped(value, 4) && is_credential(label, word.text).is_some())
                || is_token(label, word, tie)
        }
        (Kind::Login, _) => {
            look == Look::Strong
                || (is_given_phrase() && value.starts_with(char::is_uppercase))
                || is_token(label, word, tie)
        }
        (Kind::Account | Kind::Superuser | Kind::Verb | Kind::Name, _) => false,
    };
    let before = &text[..span_of(text, value).start];
    // "The password for that user is X" names no user.
    let is_named = || match tie {
        Tie::Paired(_) => before.ends_with(':') && names_an_id(before),
        Tie::Linked if matches!(label.kind, Kind::Password | Kind::Pin) => {
            values::is_hex(value) && value.len() > 12 && names_an_id(before)
        }
        _ => !before.ends_with(is_unspaced) && names_an_id(before),
    };
    is_secret && !is_named()
}

/// The text from the label to `value`, if that comes later.
fn between<'a>(label: &Label<'a>, value: &str) -> &'a str {
    head(label.rest, value.as_ptr().addr().saturating_sub(label.rest.as_ptr().addr()))
}

/// "Senha do painel X": those who type in haste leave out the "is".
fn follows_owner(label: &Label, word: Word) -> bool {
    // After these comes a name.
    const HOLDERS: &[&str] = &["usu", "utilis", "client", "conta", "cuenta", "compte"];
    let words = Vec::from_iter(between(label, word.text).split_whitespace());
    let ["do" | "da" | "de" | "del" | "du", owner] = words[..] else { return false };
    !word.precedes_link() && !HOLDERS.iter().any(|it| owner.starts_with(it))
}

/// A word in quotes, or after `NAME=`. Backticks hold names far more often than passwords.
fn is_plain_password(label: &Label, word: Word) -> bool {
    let is_variable = label.rest.starts_with('=') && !label.text.contains(char::is_lowercase);
    let is_caption = closed(label).len() < label.rest.len();
    (is_variable || (word.is_quoted && !is_caption && !between(label, word.text).ends_with('`')))
        && !names::is_telling(label.text)
        && word.text.chars().all(char::is_alphanumeric)
        && !values::is_placeholder(word.text)
        && !values::mentions_secret(word.text)
}

/// Whether the words around a key or a token say that it is a credential. None if they rule that out.
fn is_credential(label: &Label, value: &str) -> Option<bool> {
    let line = tail(label.before, 16).rsplit('\n').next().unwrap_or_default();
    let near = [line, label.text, between(label, value)];
    let mentions =
        |words: &[&str]| words.iter().any(|it| near.iter().any(|part| contains(part, it)));
    let is_ruled_out =
        mentions(NOT_ISSUED) || follows(label, names::HARMLESS_KINDS) || values::is_location(value);
    let is_clear = label.kind == Kind::Token || (label.kind != Kind::Login && mentions(ISSUED));
    (!is_ruled_out).then_some(is_clear)
}

fn is_token(label: &Label, word: Word, tie: Tie) -> bool {
    // Some providers end a short prefix with a dot, and `pk.` is publishable.
    let dotted =
        word.text.split_once('.').filter(|(prefix, _)| prefix.len() <= 4 && *prefix != "pk");
    let value = dotted.map_or(word.text, |(_, rest)| rest);
    if value.len() < 12
        || !value.bytes().all(|b| b.is_ascii_alphanumeric() || b"_-+/=".contains(&b))
        || drawn::is_public(value)
        || word.rest.starts_with('/')
    {
        return false;
    }
    let (prefix, body) = drawn::split_prefix(value);
    let between = between(label, word.text);
    // Many languages need no "is": "токен бота X", "la clave de firma X".
    let is_implied = || {
        (1..=24).contains(&between.chars().count())
            && (!label.text.is_ascii() && word.ends_clause()
                || ISSUED.iter().any(|it| contains(between, it)))
    };
    if tie == Tie::Loose && !is_implied() {
        // "The token for acme_Q7m2…" names an owner.
        let is_owner = [" for ", " of ", " on ", " in "].iter().any(|it| between.ends_with(it));
        let is_apart = prefix.is_empty() || (!is_owner && label.kind != Kind::Login);
        return is_apart && body.len() >= 16 && !value.contains('/') && is_drawn(body);
    }
    let Some(is_clear) = is_credential(label, word.text) else { return false };
    let is_ulid = body.len() == 26 && body.starts_with("01");
    if drawn::is_mark(prefix) && prefix.ends_with('_') && body.len() >= 8 {
        let changes = body.split(|c: char| c.is_ascii_digit()).filter(|it| !it.is_empty()).count();
        (changes >= 3 && !body.contains('_')) || drawn::may_be_drawn(body)
    } else if values::is_hex(body) {
        // The other lengths are those of commits, digests and UUIDs.
        let is_given = tie == Tie::Linked && prefix.ends_with('_') && matches!(body.len(), 16..=32);
        is_given || values::is_random(body) && (is_clear || (prefix.is_empty() && body.len() == 32))
    } else {
        (body.len() >= 12 && drawn::may_be_drawn(body))
            || (drawn::is_random_in_one_case(body)
                && !is_ulid
                && !value.contains('/')
                && (is_clear || (prefix.is_empty() && !value.contains(['_', '-']))))
    }
}
