//! Decides whether a word near a label is a secret, from its shape and from how it is tied to the
//! label.

use super::labels::{Kind, Label};
use super::words::ProseWord;
use super::{Tie, follows, past_closing_quote};
use crate::redact::names::{self, CREDENTIAL_KINDS, Holds, names_an_id};
use crate::redact::shapes::passwords::{
    Likeness, is_grouped, is_numbered_phrase, is_phrase_or_jumble, likeness,
};
use crate::redact::shapes::randomness::{self, is_generated};
use crate::redact::shapes::{self, prefixes};
use crate::redact::slices::{contains, head, is_unspaced_script, span_of, tail};
use crate::redact::value::Value;

/// Words near "key" that make it a credential.
#[rustfmt::skip]
const ISSUED: &[&str] = &[
    "api", "secret", "licen", "lizenz", "auth", "private", "acces", "acess", "hmac", "aes", "signing",
    "signat", "assinat", "firma", "encrypt", "подпис", "шифр", "署名", "签名",
];
/// Words near "key" that make it no secret.
#[rustfmt::skip]
const NOT_ISSUED: &[&str] = &[
    "cache", "caché", "primar", "primär", "public", "públic", "commit", "idempot", "gpg", "rsa",
    "кэш", "кеш", "коммит", "缓存", "提交", "キャッシュ", "コミット", "캐시", "커밋",
];

pub fn is_secret(text: &str, label: &Label, word: ProseWord, tie: Tie) -> bool {
    let value = word.text;
    let is_close = matches!(tie, Tie::Next | Tie::Linked);
    if value.len() < 4 || value.starts_with(is_unspaced_script) {
        return false;
    }
    let is_digits = |shortest| {
        (shortest..=12).contains(&value.len()) && value.bytes().all(|b| b.is_ascii_digit())
    };
    let likeness = likeness(value);
    let is_given_phrase = || is_close && is_numbered_phrase(value);
    let is_secret = match (label.kind, tie) {
        (_, Tie::Paired(least)) => likeness >= least,
        (Kind::Password, _) => {
            likeness == Likeness::Strong
                || (likeness == Likeness::Good && word.ends_clause())
                || (likeness >= Likeness::Fair && (is_close || follows_owner(label, word)))
                || (is_close && word.ends_clause() && (is_digits(6) || is_phrase_or_jumble(value)))
                || (tie == Tie::Linked && is_plain_password(label, word))
                || is_token(label, word, tie)
        }
        (Kind::Pass, _) => {
            let is_verb =
                follows(label, &["must", "should", "to", "it", "tests", "will", "not", "can"]);
            // A label of two words, such as "community string", has no other meaning.
            let least = if label.text.contains(' ') { Likeness::Fair } else { Likeness::Good };
            likeness == Likeness::Strong || (is_close && likeness >= least && !is_verb)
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
            let is_chosen = shapes::has_loose_number(value) || value.contains(['!', '#', '$', '@']);
            is_given_phrase() || (is_close && likeness >= Likeness::Good && is_chosen)
        }
        (Kind::Token | Kind::Key, _) => {
            // Tokens are issued and not chosen, so one in words is a name: `color-primary-500`.
            let is_name =
                label.holds == Some(Holds::SecretIfRandom) && !follows(label, CREDENTIAL_KINDS);
            (is_close && likeness == Likeness::Strong)
                || (is_given_phrase() && !is_name && is_credential(label, word.text) == Some(true))
                || (is_grouped(value, 4) && is_credential(label, word.text).is_some())
                || is_token(label, word, tie)
        }
        (Kind::Login, _) => {
            likeness == Likeness::Strong
                || (is_given_phrase() && value.starts_with(char::is_uppercase))
                || is_token(label, word, tie)
        }
        (Kind::Account | Kind::Superuser | Kind::Verb | Kind::Name, _) => false,
    };
    let before = &text[..span_of(text, value).start];
    // Words such as "user" or "id" make the next value an id. After a link they do so only for long
    // hex, since X is the password in "The password for that user is X".
    let is_named = || match tie {
        Tie::Paired(_) => before.ends_with(':') && names_an_id(before),
        Tie::Linked if matches!(label.kind, Kind::Password | Kind::Pin) => {
            shapes::is_hex(value) && value.len() > 12 && names_an_id(before)
        }
        _ => !before.ends_with(is_unspaced_script) && names_an_id(before),
    };
    is_secret && !is_named()
}

/// The text from the label to `value`, if that comes later.
fn between<'a>(label: &Label<'a>, value: &str) -> &'a str {
    head(label.rest, value.as_ptr().addr().saturating_sub(label.rest.as_ptr().addr()))
}

/// Whether only an owner lies between the label and the word, as in "Senha do painel X", where the
/// "is" was left out.
fn follows_owner(label: &Label, word: ProseWord) -> bool {
    // After these words for a user or an account comes its name, and not its password.
    const HOLDERS: &[&str] = &["usu", "utilis", "client", "conta", "cuenta", "compte"];
    let words = Vec::from_iter(between(label, word.text).split_whitespace());
    let ["do" | "da" | "de" | "del" | "du", owner] = words[..] else { return false };
    !word.precedes_link() && !HOLDERS.iter().any(|it| owner.starts_with(it))
}

/// Whether a plain word is a password because it is in quotes or follows `NAME=`. Backticks do not
/// count, since they hold names far more often than passwords.
fn is_plain_password(label: &Label, word: ProseWord) -> bool {
    let is_variable = label.rest.starts_with('=') && !label.text.contains(char::is_lowercase);
    let is_caption = past_closing_quote(label).len() < label.rest.len();
    (is_variable || (word.is_quoted && !is_caption && !between(label, word.text).ends_with('`')))
        && !names::suggests_secret(label.text)
        && word.text.chars().all(char::is_alphanumeric)
        && !shapes::is_placeholder(word.text)
        && !shapes::mentions_secret(word.text)
}

/// Whether the words around a key or a token say that it is a credential. None if they rule that
/// out.
fn is_credential(label: &Label, value: &str) -> Option<bool> {
    let line = tail(label.before, 16).rsplit('\n').next().unwrap_or_default();
    let near = [line, label.text, between(label, value)];
    let mentions =
        |words: &[&str]| words.iter().any(|it| near.iter().any(|part| contains(part, it)));
    let is_ruled_out =
        mentions(NOT_ISSUED) || follows(label, names::HARMLESS_KINDS) || shapes::is_location(value);
    let is_clear = label.kind == Kind::Token || (label.kind != Kind::Login && mentions(ISSUED));
    (!is_ruled_out).then_some(is_clear)
}

fn is_token(label: &Label, word: ProseWord, tie: Tie) -> bool {
    // Some providers end a short prefix with a dot, and `pk.` is publishable.
    let dotted =
        word.text.split_once('.').filter(|(prefix, _)| prefix.len() <= 4 && *prefix != "pk");
    let value = dotted.map_or(word.text, |(_, rest)| rest);
    if value.len() < 12
        || !value.bytes().all(|b| b.is_ascii_alphanumeric() || b"_-+/=".contains(&b))
        || prefixes::is_public(value)
        || word.rest.starts_with('/')
    {
        return false;
    }
    let (prefix, body) = prefixes::split_prefix(value);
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
        return is_apart && body.len() >= 16 && !value.contains('/') && is_generated(body);
    }
    let Some(is_clear) = is_credential(label, word.text) else { return false };
    let is_ulid = body.len() == 26 && body.starts_with("01");
    if prefixes::says_secret(prefix) && prefix.ends_with('_') && body.len() >= 8 {
        let changes = body.split(|c: char| c.is_ascii_digit()).filter(|it| !it.is_empty()).count();
        (changes >= 3 && !body.contains('_')) || randomness::may_be_generated(body)
    } else if shapes::is_hex(body) {
        // The other lengths are those of commits, digests and UUIDs.
        let is_given = tie == Tie::Linked && prefix.ends_with('_') && matches!(body.len(), 16..=32);
        is_given || shapes::is_random(body) && (is_clear || (prefix.is_empty() && body.len() == 32))
    } else {
        (body.len() >= 12 && randomness::may_be_generated(body))
            || (randomness::is_random_in_one_case(body)
                && !is_ulid
                && !value.contains('/')
                && (is_clear || (prefix.is_empty() && !value.contains(['_', '-']))))
    }
}

/// The secret that `from` opens with. A [`ProseWord`] ends at a space, a quote or a closing sign,
/// which a password may contain. So directly after a label that is also a name in code, the value
/// is read as code would read it.
pub fn secret_with_signs<'a>(label: &Label<'a>, from: &'a str, tie: Tie) -> Option<&'a str> {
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
        Holds::Password if is_cited && !shapes::mentions_secret(text) => text.len() >= 4,
        Holds::Password if text.len() < 6 || shapes::is_address(text) => false,
        Holds::Password if shapes::is_number(text) => is_linked && text.parse::<u128>().is_ok(),
        Holds::Password => shapes::is_decorated_word(text.trim_end_matches('!')),
        _ if !shapes::is_random(text) => false,
        Holds::Credential => true,
        Holds::SecretIfRandom => {
            is_linked || !shapes::is_hex(text) || contains(label.text, "bearer")
        }
        _ => is_credential(label, text).is_some_and(|it| it || is_linked && shapes::is_key(text)),
    };
    (is_secret && !shapes::is_ordinary(text) && !shapes::is_code(text)).then(|| trim(value.whole()))
}
