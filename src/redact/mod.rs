//! Masks secrets in text before it is stored or shown.
//!
//! One pass through a sieve that the compiler builds finds the places worth a look, and a small
//! scanner judges each. Nothing is set up at run time, so there is nothing that can fail to load.

mod assigned;
mod bare;
mod commands;
mod drawn;
mod files;
mod labels;
mod names;
mod nearby;
mod pairs;
mod passwords;
mod private_keys;
mod providers;
mod scan;
mod sieve;
#[cfg(test)]
mod tests;
pub mod text;
mod urls;
mod values;
mod words;

use std::borrow::Cow;

pub use files::{is_credential_content, is_credential_path};
use scan::{SAMPLE, Span};

/// What stands in for a secret.
pub const MASK: &str = "[REDACTED]";

/// Real text settles in three passes.
const MAX_PASSES: usize = 8;

/// `text` with each secret replaced by a mask. Masking the result changes nothing.
pub fn mask(text: &str) -> Cow<'_, str> {
    let mut text = Cow::Borrowed(text);
    // A mask changes what its neighbours look like, so the result is checked again.
    for _ in 0..MAX_PASSES {
        let spans = secrets(&text);
        if spans.is_empty() {
            return text;
        }
        text = Cow::Owned(replace(&text, spans));
    }
    Cow::Owned(MASK.to_owned())
}

/// Whether a file's name holds a secret. A guess is no reason to leave a file out of the record.
pub fn holds_secret(path: &str) -> bool {
    !sift(path).0.is_empty()
}

/// Where the secrets are, in no order and perhaps overlapping.
fn secrets(text: &str) -> Vec<Span> {
    let (sure, mut guessed) = sift(text);
    // The rules that know the syntax know best where a secret ends, so guesses wait a pass.
    if !sure.is_empty() {
        return sure;
    }
    drawn::find_all(text, &mut guessed);
    bare::find_all(text, &mut guessed);
    guessed
}

/// The secrets known by a prefix, a name or a syntax, and those guessed from the words around them.
fn sift(text: &str) -> (Vec<Span>, Vec<Span>) {
    let (mut spans, mut guessed) = (Vec::new(), Vec::new());
    let (mut commands_read_to, mut cookies_read_to) = ([0; commands::RULES.len()], 0);
    let mut from = 0;
    while let Some((at, kinds)) = sieve::next(text.as_bytes(), from) {
        from = at + 1;
        if !text.is_char_boundary(at) {
            continue;
        }
        let wants = |kind| kinds & kind != 0;
        if wants(sieve::COMMAND) {
            commands::find(text, at, &mut commands_read_to, &mut spans);
        }
        let name = wants(sieve::NAME).then(|| names::Name::around(text, at)).flatten();
        if (wants(sieve::LABEL) || name.is_some()) && spans.is_empty() {
            guessed.extend(nearby::find(text, at, name));
        }
        if wants(sieve::PAIR) && spans.is_empty() {
            guessed.extend(pairs::find(text, at));
        }
        let found = [
            wants(sieve::PREFIX).then(|| providers::find_prefixed(text, at)),
            wants(sieve::MARK).then(|| providers::find(text, at, providers::MARKED)),
            wants(sieve::PRIVATE_KEY).then(|| private_keys::find(text, at)),
            wants(sieve::URL).then(|| urls::find(text, at)),
            name.map(|name| assigned::find(text, &name, &mut cookies_read_to)),
        ];
        for span in found.into_iter().flatten().flatten() {
            // Skipping keeps the work linear; the last stretch may name the next secret.
            from = from.max(span.end.saturating_sub(SAMPLE));
            spans.push(span);
        }
    }
    (spans, guessed)
}

fn replace(text: &str, mut spans: Vec<Span>) -> String {
    spans.sort_by_key(|span| span.start);
    let mut out = String::with_capacity(text.len());
    let mut done = 0;
    for span in spans {
        if span.start > done || out.is_empty() {
            out.push_str(&text[done..span.start]);
            out.push_str(MASK);
        }
        done = done.max(span.end);
    }
    out.push_str(&text[done..]);
    out
}
