//! Small operations on slices of text that the rules share. None panics on a character boundary.

pub type Span = std::ops::Range<usize>;

/// A candidate is judged on at most this many bytes, which bounds the cost of a rejected one.
pub const SAMPLE_BYTES: usize = 256;

/// A `for` loop that the compiler can run.
macro_rules! each {
    ($row:ident in $rows:expr => $step:expr) => {{
        let mut rows: &[_] = &$rows;
        while let [$row, rest @ ..] = rows {
            $step;
            rows = rest;
        }
    }};
}
pub(super) use each;

/// At most the first `limit` bytes.
pub fn head(text: &str, limit: usize) -> &str {
    &text[..text.floor_char_boundary(limit)]
}

/// At most the last `limit` bytes.
pub fn tail(text: &str, limit: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(limit))..]
}

/// The ASCII bytes at the start of `text` that pass `test`.
pub fn leading(text: &str, test: impl Fn(u8) -> bool) -> &str {
    &text[..text.bytes().take_while(|&b| b.is_ascii() && test(b)).count()]
}

/// The ASCII bytes at the end of `text` that pass `test`.
pub fn trailing(text: &str, test: impl Fn(u8) -> bool) -> &str {
    &text[text.len() - text.bytes().rev().take_while(|&b| b.is_ascii() && test(b)).count()..]
}

/// `text` without the spaces and tabs that open it.
pub fn skip_blanks(text: &str) -> &str {
    &text[leading(head(text, SAMPLE_BYTES), |b| b == b' ' || b == b'\t').len()..]
}

/// Where `part`, which is a slice of `text`, lies in it.
pub fn span_of(text: &str, part: &str) -> Span {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    start..start + part.len()
}

/// `text` after `prefix`, in any letter case.
pub fn after<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    let (start, rest) = text.split_at_checked(prefix.len())?;
    start.eq_ignore_ascii_case(prefix).then_some(rest)
}

/// Whether `text` ends with `suffix`, in any letter case.
pub fn ends_with(text: &str, suffix: &str) -> bool {
    tail(text, suffix.len()).eq_ignore_ascii_case(suffix)
}

/// Whether `part` occurs in `text`, in any letter case.
pub fn contains(text: &str, part: &str) -> bool {
    text.as_bytes().windows(part.len()).any(|window| window.eq_ignore_ascii_case(part.as_bytes()))
}

/// Whether `word` is one of `words`, in any letter case.
pub fn is_one_of(word: &str, words: &[&str]) -> bool {
    words.iter().any(|known| word.eq_ignore_ascii_case(known))
}

pub fn is_word_byte(b: u8) -> bool {
    b.is_ascii_alphanumeric() || b == b'_'
}

pub fn is_slug_byte(b: u8) -> bool {
    is_word_byte(b) || b == b'-'
}

pub fn is_base64_byte(b: u8) -> bool {
    b.is_ascii_alphanumeric() || matches!(b, b'+' | b'/' | b'=')
}

/// Whether `c` is of a script in which a value may touch the words around it: Thai, Chinese,
/// Japanese or Korean, with their full-width signs.
pub fn is_unspaced_script(c: char) -> bool {
    matches!(c, '\u{0e00}'..='\u{0eff}' | '\u{2e80}'..='\u{d7ff}' | '\u{ff00}'..='\u{ffef}')
}

/// A letter of a script that puts spaces between words.
pub fn is_letter(c: char) -> bool {
    c.is_alphabetic() && !is_unspaced_script(c)
}

/// Whether a word can begin at `at`. A written-out `\n`, a `%3D` and a colour code all end in a
/// letter or digit, yet none is part of the word.
pub fn starts_word(text: &str, at: usize) -> bool {
    match &text.as_bytes()[..at] {
        [.., b'\\', b'n' | b'r' | b't'] | [.., b'%', b'0'..=b'7', _] => true,
        [.., b'[' | b'0'..=b'9', b'm'] => tail(&text[..at], 16).contains('['),
        [.., last] => !last.is_ascii_alphanumeric(),
        [] => true,
    }
}

/// Whether `rest` opens with the end of a line, real or written out, or a comment.
pub fn ends_line(rest: &str) -> bool {
    let rest = skip_blanks(rest);
    rest.is_empty() || ["\n", "\r", "#", "\\n", "\\r"].iter().any(|end| rest.starts_with(end))
}
