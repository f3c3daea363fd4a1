//! Masks secrets in text before it is stored or shown.
//!
//! One pass of the `prefilter` finds the offsets at which a secret may start. The rules in `syntax`
//! look there first. Only when they find nothing do the guesses count: `prose` reads the sentence
//! around a word such as "password", and `unlabelled` goes by a value's shape alone. All of them
//! judge values with the tests in `shapes`.

mod credential_files;
mod names;
mod prefilter;
mod prose;
mod shapes;
mod slices;
mod syntax;
#[cfg(test)]
mod tests;
pub mod text;
mod unlabelled;
mod value;

use std::borrow::Cow;

pub use credential_files::{is_credential_content, is_credential_path};
use slices::{SAMPLE_BYTES, Span};
use syntax::{assignments, commands, private_keys, providers, urls};

/// What stands in for a secret.
pub const MASK: &str = "[REDACTED]";

/// Real text needs at most three passes. Text that needs more than this is masked whole.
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

/// Whether a file's name certainly holds a secret. Guesses do not count here, because a wrong one
/// would leave the file out of the record.
pub fn holds_secret(path: &str) -> bool {
    !run_rules(path).0.is_empty()
}

/// Where the secrets are, in no order and perhaps overlapping.
fn secrets(text: &str) -> Vec<Span> {
    let (sure, mut guessed) = run_rules(text);
    // A syntax rule knows exactly where a secret ends, so guesses wait for the next pass.
    if !sure.is_empty() {
        return sure;
    }
    unlabelled::tokens::find_all(text, &mut guessed);
    unlabelled::passwords::find_all(text, &mut guessed);
    guessed
}

/// Runs each rule where the prefilter points. Returns the certain secrets, then the guessed ones.
fn run_rules(text: &str) -> (Vec<Span>, Vec<Span>) {
    let (mut spans, mut guessed) = (Vec::new(), Vec::new());
    let (mut commands_read_to, mut cookies_read_to) = ([0; commands::RULES.len()], 0);
    let mut from = 0;
    while let Some((at, kinds)) = prefilter::next(text.as_bytes(), from) {
        from = at + 1;
        if !text.is_char_boundary(at) {
            continue;
        }
        let wants = |kind| kinds & kind != 0;
        if wants(prefilter::COMMAND) {
            commands::find(text, at, &mut commands_read_to, &mut spans);
        }
        let name = wants(prefilter::NAME).then(|| names::Name::around(text, at)).flatten();
        if (wants(prefilter::LABEL) || name.is_some()) && spans.is_empty() {
            guessed.extend(prose::find(text, at, name));
        }
        if wants(prefilter::LOGIN) && spans.is_empty() {
            guessed.extend(unlabelled::logins::find(text, at));
        }
        let found = [
            wants(prefilter::PREFIX).then(|| providers::find_prefixed(text, at)),
            wants(prefilter::INFIX).then(|| providers::find(text, at, providers::MARKED)),
            wants(prefilter::PRIVATE_KEY).then(|| private_keys::find(text, at)),
            wants(prefilter::URL).then(|| urls::find(text, at)),
            name.map(|name| assignments::find(text, &name, &mut cookies_read_to)),
        ];
        for span in found.into_iter().flatten().flatten() {
            // Skipping the secret keeps the work linear. Its end is still read, because the name of
            // the next secret may lie there.
            from = from.max(span.end.saturating_sub(SAMPLE_BYTES));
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
