//! Tells letters that were generated at random from letters that a person wrote, by how usual each
//! pair of neighbours is.

use crate::redact::shapes::{self, has};

/// For each letter, those that commonly follow it in words and in their abbreviations.
#[rustfmt::skip]
const FOLLOWERS: [&str; 26] = [
    "bcdfgiklmnprstuvwxy", "aeijlorsuy", "acehiklorstuy", "adeilorsuy", "abcdefglmnpqrstvwxy",
    "aefilortuy", "aehilnorsu", "aeimortu", "abcdefglmnoprstvxz", "aeosu", "aeis", "adefilostuy",
    "abeimopsu", "acdefgiklnopstuvy", "abcdfgiklmnoprstuvwx", "adehiloprstu", "u",
    "acdegiklmnorstuvy", "acehiklopstuy", "acehiloprstuy", "abcdefgilmnprst", "aeio", "aehinors",
    "aeipt", "elmnpst", "aeio",
];

/// Whether `text` is clearly random letters of both cases, and not a name made of words.
pub fn is_generated(text: &str) -> bool {
    // Text with no digit could be a string of abbreviations, so it needs higher odds.
    beats_odds(text, text.len().cast_signed() / if has(text, u8::is_ascii_digit) { 5 } else { 1 })
}

/// A looser [`is_generated`], for text whose prefix or label already suggests a secret.
pub fn may_be_generated(text: &str) -> bool {
    beats_odds(text, -text.len().cast_signed() / 4)
}

fn beats_odds(text: &str, least: isize) -> bool {
    let share = |test: fn(&u8) -> bool| text.bytes().filter(test).count() * 8 >= text.len();
    let pairs = || text.as_bytes().array_windows();
    // Runs such as `abcdef` and `aaaaaa` have unusual pairs too, but are not random.
    let is_patterned = || pairs().filter(|[a, b]| b.wrapping_sub(*a) <= 1).count() * 3 > text.len();
    let is_word = |part: &str| part.len() >= 5 && odds(part) <= -2 * part.len().cast_signed();
    share(u8::is_ascii_uppercase)
        && share(u8::is_ascii_lowercase)
        && odds(text) > least
        && text.matches(['_', '-']).count() <= 1 + text.len() / 10
        && !text.split(['_', '-', '/']).any(is_word)
        && !is_patterned()
        && !shapes::is_hex(text)
        && !shapes::is_number(text)
        && !shapes::is_filler(text)
}

/// Roughly twice the log of the odds that `text` was generated and not written, summed over its
/// pairs of bytes.
fn odds(text: &str) -> isize {
    let is_common = |a: u8, b: u8| {
        let followers = FOLLOWERS[usize::from(a.to_ascii_lowercase() - b'a')];
        followers.bytes().any(|known| known == b.to_ascii_lowercase())
    };
    let odds = |&[a, b]: &[u8; 2]| match (a, b) {
        (b'a'..=b'z' | b'A'..=b'Z', b'a'..=b'z') if is_common(a, b) => -3,
        (b'A'..=b'Z', b'A'..=b'Z') if is_common(a, b) => -1,
        (b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9', b'a'..=b'z') => 4,
        (b'A'..=b'Z', b'A'..=b'Z') => 3,
        (b'a'..=b'z', b'A'..=b'Z') | (b'a'..=b'z' | b'A'..=b'Z', b'0'..=b'9') => 2,
        (b'0'..=b'9', b'0'..=b'9') => -1,
        (b'_', _) => -6,
        _ => 0,
    };
    text.as_bytes().array_windows().map(odds).sum()
}

/// Whether `text` is random in an alphabet of one letter case, such as hex or base 32.
pub fn is_random_in_one_case(text: &str) -> bool {
    !(has(text, u8::is_ascii_lowercase) && has(text, u8::is_ascii_uppercase))
        && shapes::is_random(text)
}
