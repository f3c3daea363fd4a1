//! How much a word looks like a password that a person chose, by its shape alone.

use super::randomness::is_generated;
use crate::redact::shapes::{self, has};
use crate::redact::slices::{head, is_one_of, leading};

/// How much a word looks like a password, from least to most.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Likeness {
    Ordinary,
    /// It could be a name as well: `tulip88`, `gato#12`.
    Fair,
    /// Few names look like it: `Tulip-8841`.
    Good,
    /// Little but a password looks like it: `Tulip!8841`.
    Strong,
}

const SYMBOLS: [char; 9] = ['!', '@', '#', '$', '%', '^', '&', '*', '?'];

pub fn likeness(word: &str) -> Likeness {
    let has_digit = has(word, u8::is_ascii_digit);
    let inner = word.trim_start_matches(SYMBOLS).trim_end_matches(['!', '?']);
    let has_symbol = inner.contains(SYMBOLS);
    if !(6..=64).contains(&word.len()) || !(has_digit || has_symbol) || is_ordinary(word) {
        return Likeness::Ordinary;
    }
    let has_lower = word.contains(char::is_lowercase);
    let has_cases = has_lower && word.contains(char::is_uppercase);
    let is_random = || word.bytes().all(|b| b.is_ascii_alphanumeric()) && is_generated(word);
    let longest_number = word.split(|c: char| !c.is_ascii_digit()).map(str::len).max();
    if has_symbol {
        let is_strong = has_digit && (has_cases || (has_lower && inner.contains(['!', '$'])));
        if is_strong { Likeness::Strong } else { Likeness::Fair }
    } else if word.len() >= 12 && is_random() {
        Likeness::Strong
    } else if !has_lower || is_term(word) {
        Likeness::Ordinary
    } else if has_cases && word.len() >= 9 && (word.ends_with('!') || is_respelt(word)) {
        Likeness::Strong
    } else if has_cases && (longest_number >= Some(3) || (word.len() >= 8 && is_random())) {
        Likeness::Good
    } else {
        Likeness::Fair
    }
}

/// Words with digits in place of letters: `Cl4pper-b0ard`.
fn is_respelt(word: &str) -> bool {
    let stands_in = |[before, digit, after]: &&[u8; 3]| {
        before.is_ascii_lowercase() && b"01345".contains(digit) && after.is_ascii_lowercase()
    };
    word.as_bytes().array_windows().filter(stands_in).count() >= 2
}

fn is_ordinary(word: &str) -> bool {
    let is_file = word.rsplit_once('.').is_some_and(|(_, extension)| {
        (1..=4).contains(&extension.len()) && extension.bytes().all(|b| b.is_ascii_lowercase())
    });
    let is_escaped = word
        .as_bytes()
        .array_windows()
        .any(|it| matches!(it, [b'%', b'0' | b'2', b'0' | b'A'..=b'F']));
    let is_standard = ["PKCS", "X.5", "SOCKS"].iter().any(|name| word.starts_with(name));
    word.chars().filter(|c| c.is_alphabetic()).count() < 3
        || word
            .contains([' ', '(', ')', '[', ']', '{', '}', '<', '>', '\\', '|', '=', '/', ':', '"'])
        || word.starts_with(['-', '.', '%', '&', '*'])
        || is_file
        || is_escaped
        || is_standard
        || is_reference(word)
        || shapes::is_address(word)
        || shapes::is_placeholder(word)
        || shapes::is_code(word) && !is_dotted_pair(word)
}

/// `Tulip.Garden07`, which would be a member of a class if it were not for the number.
fn is_dotted_pair(word: &str) -> bool {
    let letters = word.trim_end_matches(|c: char| c.is_ascii_digit());
    let is_word =
        |part: &str| part.len() > 2 && part.bytes().skip(1).all(|b| b.is_ascii_lowercase());
    word.len() - letters.len() >= 2
        && letters.split_once('.').is_some_and(|(first, second)| {
            is_word(first) && is_word(second) && !is_term(&word[first.len() + 1..])
        })
}

/// Whether the sign in `word` refers to something, as in `Issue#12`, `User#save2`, `bcrypt@5`,
/// `Ctrl+F12`, `App.java#L12`, `MainView$1` and `Form@1b6d3586`.
fn is_reference(word: &str) -> bool {
    const NUMBERED: &[&str] =
        &["issue", "error", "bug", "ticket", "order", "build", "run", "job", "repo", "pr"];
    let name = leading(word, |b| b.is_ascii_alphabetic());
    let digits = word.bytes().filter(u8::is_ascii_digit).count();
    let is_class = name.bytes().filter(u8::is_ascii_uppercase).count() > 1
        && has(name, u8::is_ascii_lowercase);
    match &word.as_bytes()[name.len()..] {
        [b'.', ..] => word.contains("#L"),
        [b'#', b'a'..=b'z', ..] => digits <= 1 && name.len() >= 4 || is_class && name.len() >= 6,
        [b'$', b'A'..=b'Z', b'a'..=b'z', ..] => is_class && digits <= 1 && name.len() >= 10,
        [b'$', b'1'..=b'9'] | [b'@', b'v', b'0'..=b'9', ..] => name.len() >= 4,
        [b'@', hash @ ..] if (7..=8).contains(&hash.len()) => {
            is_class && hash.iter().all(u8::is_ascii_hexdigit)
        }
        [b'#', ..] => is_one_of(name, NUMBERED),
        [b'@', _] | [b'@', _, _] => !has(name, u8::is_ascii_uppercase),
        [b'+', ..] => is_one_of(name, &["ctrl", "cmd", "alt", "shift"]),
        _ => false,
    }
}

/// Words and a number, joined as password managers join them: `otter-basalt-71`. Branches are named
/// so too, which is why it counts only where a sentence gives it as the secret.
pub fn is_numbered_phrase(word: &str) -> bool {
    let is_word = |part: &&str| part.chars().all(char::is_alphabetic);
    let parts = || word.split(['-', '.']);
    let mut others = parts().filter(|part| !is_word(part));
    parts().filter(|part| is_word(part) && part.len() > 2).count() >= 2
        && others.next().is_some_and(shapes::is_number)
        && others.next().is_none()
        && !is_term(word)
        && !shapes::is_ordinary(word)
        && !shapes::mentions_secret(word)
}

/// Short groups of one letter case, as licence keys and recovery codes are: `PW8K-4KQ7-ZT2M`.
pub fn is_grouped(word: &str, least: usize) -> bool {
    let is_group = |part: &str| {
        (3..=6).contains(&part.len()) && part.bytes().all(|b| b.is_ascii_alphanumeric())
    };
    // A name has its digits at its end: `SHA256`.
    let is_mixed = |part: &&str| {
        let mut pairs = part.as_bytes().array_windows();
        pairs.any(|[a, b]| a.is_ascii_digit() && b.is_ascii_alphabetic())
    };
    let groups = word.split('-').count();
    groups >= least
        && word.split('-').all(is_group)
        && word.split('-').filter(is_mixed).count() * 3 >= groups
        && !(has(word, u8::is_ascii_lowercase) && has(word, u8::is_ascii_uppercase))
}

/// Whether `word`, which a sentence gives as a password, is one that no shape above covers: long
/// words joined by dashes, or a generator's mix of both cases, digits and any punctuation.
pub fn is_phrase_or_jumble(word: &str) -> bool {
    let parts = || word.split('-');
    let is_phrase = parts().all(|part| part.len() >= 3 && part.chars().all(char::is_alphabetic))
        && (parts().count() > 3 || parts().count() == 3 && parts().all(is_passphrase_word));
    let is_jumble = [u8::is_ascii_digit, u8::is_ascii_uppercase, u8::is_ascii_lowercase]
        .into_iter()
        .all(|class| has(word, class))
        && word.bytes().filter(|b| b.is_ascii_punctuation() && !b"_-%".contains(b)).count() >= 2
        && word.matches('(').count() == word.matches(')').count()
        && !word.contains("::");
    (is_phrase || is_jumble) && !shapes::is_ordinary(word)
}

/// The clause that `text` opens with, if it is a few English words that make no sentence.
pub fn spaced_phrase(text: &str) -> Option<&str> {
    let (clause, rest) =
        text.split_at(leading(head(text, 96), |b| b.is_ascii_alphanumeric() || b == b' ').len());
    let (clause, rest) =
        clause.split_once(" and ").map_or((clause, rest), |(first, _)| (first, ""));
    let words = clause.split_ascii_whitespace();
    let is_phrase =
        (4..=8).contains(&words.clone().count()) && words.clone().all(is_passphrase_word);
    (is_phrase && (rest.is_empty() || rest.starts_with([',', '.', ';', '\r', '\n', ')'])))
        .then_some(clause.trim())
}

/// Whether `word` could be part of a passphrase: a number, or a plain word that is not grammar.
fn is_passphrase_word(word: &str) -> bool {
    #[rustfmt::skip]
    const GRAMMAR: &[&str] = &[
        "the", "and", "but", "for", "not", "too", "now", "was", "are", "has", "per", "its", "our",
        "any", "all", "you", "yet", "via", "set", "with", "from", "that", "this", "than", "when",
        "your", "just", "very", "also", "here", "into", "same", "sent", "kept", "what", "long",
        "never", "again", "still", "after", "every", "wrong", "under", "until", "since", "where",
        "always", "before", "because", "characters", "chars",
    ];
    let is_plain = word.len() > 2 && word.bytes().all(|b| b.is_ascii_lowercase());
    let is_inflected = ["ed", "ing", "ly"].iter().any(|ending| word.ends_with(ending));
    shapes::is_number(word) || is_plain && !is_inflected && !GRAMMAR.contains(&word)
}

/// Whether `word` is a hash, an amount, a version or a technical term: `4f9a2c1`, `128-bit`,
/// `argon2id`.
fn is_term(word: &str) -> bool {
    let after_number = word.trim_start_matches(|c: char| c.is_ascii_digit() || ".-,".contains(c));
    let is_amount = after_number.len() < word.len() && !has(after_number, u8::is_ascii_digit);
    let is_version = word
        .as_bytes()
        .array_windows()
        .any(|[a, dot, b]| a.is_ascii_digit() && *dot == b'.' && b.is_ascii_digit());
    let is_numbered = |part: &str| {
        let letters = leading(part, |b| b.is_ascii_alphabetic());
        letters.len() > 1 && letters != word && is_one_of(letters, shapes::NUMBERED_WORDS)
    };
    // One digit makes a password of a single word only: `hunter2`, but not `authService2`.
    let is_name = word.bytes().filter(u8::is_ascii_digit).count() == 1
        && word.ends_with(|c: char| c.is_ascii_digit())
        && word.chars().skip(1).any(|c| c.is_uppercase() || c == '_' || c == '-');
    is_amount
        || is_version
        || is_name
        || (word.len() >= 7 && shapes::is_hex(word))
        || word.split(['-', '_']).any(is_numbered)
}
