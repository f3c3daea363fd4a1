//! What the prefix of a token such as `acme_live_…` says, when no known provider has it.

use crate::redact::slices::is_one_of;

/// Parts of a prefix that say "secret".
pub const SECRET_WORDS: &[&str] = &["live", "sk", "pat", "secret", "apikey"];

/// Parts of a prefix that tokens have, but that the names of folders and databases have too.
pub const AMBIGUOUS_WORDS: &[&str] =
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

/// Splits `acme_live_Q7m2…` into the words of its prefix and the rest.
pub fn split_prefix(token: &str) -> (&str, &str) {
    let mut body = token;
    while let Some((word, rest)) = body.split_once(['_', '-']) {
        let letters = word.trim_end_matches(|c: char| c.is_ascii_digit());
        let is_word = letters.bytes().all(|b| b.is_ascii_lowercase())
            || (word.len() >= 4 && word.bytes().skip(1).all(|b| b.is_ascii_lowercase()))
            || is_one_of(word, SECRET_WORDS)
            || is_one_of(word, AMBIGUOUS_WORDS)
            || (word.bytes().all(|b| b.is_ascii_uppercase()) && word.len() >= 2);
        if !is_word || word.len() > 16 {
            break;
        }
        body = rest;
    }
    token.split_at(token.len() - body.len())
}

/// Whether `prefix` says "secret".
pub fn says_secret(prefix: &str) -> bool {
    prefix.split(['_', '-']).any(|part| is_one_of(part, SECRET_WORDS) || part == "test")
}

/// Whether `token` is of a kind that is random and yet no secret.
pub fn is_public(token: &str) -> bool {
    let first = token.split(['_', '-']).next().unwrap_or(token);
    (PUBLIC_PREFIXES.contains(&first) && !token.contains("_secret_"))
        || PUBLIC_STARTS.iter().any(|start| token.starts_with(start))
}
