//! What a variable's, field's or flag's name says about its value.

use super::slices::{
    after, contains, ends_with, head, is_one_of, is_slug_byte, leading, skip_blanks, tail, trailing,
};

/// Every name that can hold a secret contains one of these.
#[rustfmt::skip]
pub const STEMS: &[&str] = &[
    "pass", "pwd", "_pw", "pw:", "pw=", "psk", "secret", "token", "key", "auth", "bearer", "cookie",
    "credential", "signature=", "sig=", "senha", "segredo", "chave", "identified by",
    "_salt", "_pat=", "mnemonic", "seed", "phrase",
];

/// What kind of secret a name may hold, which decides how much its value must look like one.
#[derive(Clone, Copy, PartialEq)]
pub enum Holds {
    /// Chosen by a person, so it can look like anything.
    Password,
    /// Issued by a service, under a name that leaves no doubt: `api_key`, `access_token`.
    Credential,
    /// Only a random value is a secret: `token`, `STRIPE_KEY`.
    SecretIfRandom,
    /// Only a random value that is no hash or UUID is a secret: `key`, `row_key`.
    SecretIfKey,
    Authorization,
    Cookies,
    /// The recovery words of a wallet. `mnemonic` and `seed` have other meanings, so only a long
    /// list of words counts.
    WalletWords,
}

/// Words that may follow the one that matters, as in `SECRET_KEY_BASE`.
#[rustfmt::skip]
const TRAILERS: &[&str] = &[
    "base", "value", "prod", "production", "dev", "staging", "live", "old", "new", "confirm",
    "confirmation", "b64", "base64", "hex", "plain", "admin", "root", "db", "banco", "api", "de",
    "words",
];

/// Before `key` or `token`, these make it a credential.
#[rustfmt::skip]
pub const CREDENTIAL_KINDS: &[&str] = &[
    "api", "access", "secret", "private", "auth", "refresh", "bearer", "session", "bot", "signing",
    "encryption", "master", "license", "account", "client", "app", "subscription", "shared", "jwt",
    "openai", "anthropic", "gemini", "azure", "aws", "google", "stripe", "twilio", "mailgun",
];

/// Before `key` or `token`, these make it no secret.
#[rustfmt::skip]
pub const HARMLESS_KINDS: &[&str] = &[
    "public", "pub", "publishable", "cache", "primary", "foreign", "partition", "sort", "object",
    "idempotency", "page", "next", "continuation", "host", "gpg", "site", "s3", "routing",
    "socket", "websocket",
];

/// Before `secret`, these name an object in Kubernetes.
const SECRET_OBJECTS: &[&str] = &["existing", "pull", "tls"];

/// Before `pass`, these mean a password and not a compiler's pass or a test's.
#[rustfmt::skip]
const ACCOUNT_KINDS: &[&str] = &[
    "db", "database", "user", "admin", "root", "smtp", "mail", "email", "ftp", "ssh", "redis",
    "mysql", "pg", "postgres", "mongo", "default", "auth", "store", "key", "require", "become",
];

/// A name in code that may hold a secret, with the text on either side of it.
#[derive(Clone, Copy)]
pub struct Name<'a> {
    pub text: &'a str,
    pub holds: Holds,
    pub before: &'a str,
    pub rest: &'a str,
}

impl<'a> Name<'a> {
    /// The name around the stem at `at`, if it can hold a secret.
    pub fn around(text: &'a str, at: usize) -> Option<Self> {
        let stem = STEMS.iter().find(|stem| after(&text[at..], stem).is_some())?;
        let mut start = at - trailing(tail(&text[..at], 64), is_slug_byte).len();
        if text[..start].ends_with('\\') && text[start..at].starts_with(['n', 'r', 't']) {
            start += 1;
        }
        let is_sql = stem.contains(' ');
        if is_sql && !skip_blanks(&text[at + stem.len()..]).starts_with(['\'', '"']) {
            return None;
        }
        let end = at
            + if is_sql { stem.len() } else { leading(head(&text[at..], 64), is_slug_byte).len() };
        let name = &text[start..end];
        let holds = if is_sql { Holds::Password } else { classify(name)? };
        let name = Self { text: name, holds, before: &text[..start], rest: &text[end..] };
        (!name.is_verb()).then_some(name)
    }

    /// Whether `pass` is a verb here, as in "Tests pass: ..." and "pass it on", and not a name, as
    /// in "user ana pass ...".
    fn is_verb(&self) -> bool {
        let is_in_sentence = self
            .before
            .strip_suffix(' ')
            .is_some_and(|before| before.ends_with(char::is_alphabetic));
        self.text.eq_ignore_ascii_case("pass")
            && (self.rest.starts_with(' ') || (is_in_sentence && self.rest.starts_with(": ")))
            && !skip_blanks(self.rest).starts_with('=')
            && !self.rest.starts_with(" is ")
            && !["user ", "user:", "username", "login"]
                .iter()
                .any(|word| contains(tail(self.before, 40), word))
    }

    pub fn is_upper_case(&self) -> bool {
        !self.text.bytes().any(|b| b.is_ascii_lowercase())
    }

    pub fn is_flag(&self) -> bool {
        self.text.starts_with('-')
    }

    /// Whether a `[section]` line comes shortly before the name.
    pub fn is_in_section(&self) -> bool {
        let mut lines =
            tail(self.before, 256).lines().map(|line| line.trim_start_matches('\u{feff}'));
        self.before.ends_with('\n')
            && lines.any(|line| line.starts_with('[') && line.ends_with(']'))
    }

    /// Whether only indentation or a list's dash comes before the name on its line.
    pub fn opens_line(&self) -> bool {
        let mut before = tail(self.before, 128);
        if before.ends_with('.') {
            before = before.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || c == '.');
        }
        let before = before.trim_end_matches([' ', '\t', '-', '+']);
        before.is_empty() || before.ends_with(['\n', '→', '\u{feff}']) || before.ends_with("\\n")
    }
}

/// Whether `word`, taken as a name, suggests that its value is a secret.
pub fn suggests_secret(word: &str) -> bool {
    classify(word).is_some_and(|holds| holds != Holds::WalletWords)
}

/// Splits off the last word of a snake, kebab or camel case name, dropping a trailing number.
pub fn last_word(name: &str) -> (&str, &str) {
    let name = name.trim_end_matches(['_', '-']);
    let letters = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '_' || c == '-');
    let lower = trailing(letters, |b| b.is_ascii_lowercase()).len();
    let upper = trailing(&letters[..letters.len() - lower], |b| b.is_ascii_uppercase()).len();
    let start = letters.len() - lower - if lower > 0 { upper.min(1) } else { upper };
    let is_numbered = is_one_of(&name[start..], &["b64", "base64", "s3"]);
    (&name[..start], if is_numbered { &name[start..] } else { &letters[start..] })
}

fn classify(name: &str) -> Option<Holds> {
    let (mut front, mut word) = last_word(name);
    while is_one_of(word, TRAILERS) {
        (front, word) = last_word(front);
    }
    let ends =
        |endings: &[&str]| endings.iter().find(|ending| ends_with(word, ending)).map(|e| e.len());
    // The word before the ending, whether joined to it as in `apikey` or not.
    let kind = |ending: usize| match &word[..word.len() - ending] {
        "" => last_word(front).1,
        joined => joined,
    };
    let is_variable = !name.bytes().any(|b| b.is_ascii_lowercase());
    if is_one_of(word, &["salt", "pat"]) {
        is_variable.then_some(Holds::SecretIfRandom)
    } else if is_one_of(word, &["secret"]) && is_one_of(kind(word.len()), SECRET_OBJECTS) {
        None
    } else if ends(&["password", "passwd", "passphrase", "passcode", "senha", "secret", "segredo"])
        .is_some()
    {
        Some(Holds::Password)
    } else if let Some(ending) = ends(&["pass", "pwd", "pw", "psk"]) {
        let kind = kind(ending);
        let is_alone = kind.is_empty() && !is_variable;
        let is_qualified = is_variable && ending == word.len() && !kind.is_empty();
        (is_one_of(kind, ACCOUNT_KINDS) || is_alone || is_qualified).then_some(Holds::Password)
    } else if let Some(ending) = ends(&["token", "key", "chave"]) {
        let kind = kind(ending);
        if is_one_of(kind, HARMLESS_KINDS) {
            None
        } else if is_one_of(kind, CREDENTIAL_KINDS)
            || ends_with(name, "api")
            || is_one_of(front, &["x-"])
        {
            Some(Holds::Credential)
        } else if ends_with(word, "token")
            || (is_variable && !kind.is_empty())
            || name.starts_with('-')
        {
            Some(Holds::SecretIfRandom)
        } else {
            Some(Holds::SecretIfKey)
        }
    } else if let Some(ending) = ends(&["tokens", "keys"]) {
        is_one_of(kind(ending), CREDENTIAL_KINDS).then_some(Holds::SecretIfRandom)
    } else if is_one_of(word, &["authorization", "authorisation"]) {
        Some(Holds::Authorization)
    } else if is_one_of(word, &["mnemonic", "seed", "phrase"]) {
        Some(Holds::WalletWords)
    } else if is_one_of(word, &["cookie"]) {
        Some(Holds::Cookies)
    } else if is_one_of(word, &["sig", "signature"]) {
        (front.is_empty() || after(front, "x-").is_some()).then_some(Holds::SecretIfRandom)
    } else {
        is_one_of(word, &["auth", "bearer", "credential", "credentials"])
            .then_some(Holds::SecretIfRandom)
    }
}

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
        true => words.next().is_some_and(|kind| is_one_of(kind, HARMLESS_KINDS)),
        false => is_one_of(word, ID_WORDS),
    })
}
