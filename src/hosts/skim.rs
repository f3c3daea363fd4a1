//! Reading a line of JSON in part, as bytes. A pattern with a bare quote cannot match in a string.

/// How much of the end of a successful command's output holds a test runner's verdict.
pub const OUTPUT_TAIL: usize = 2048;

/// Declares searchers for these texts.
macro_rules! patterns {
    ($($name:ident = $text:literal;)*) => {
        $(static $name: std::sync::LazyLock<memchr::memmem::Finder> =
            std::sync::LazyLock::new(|| memchr::memmem::Finder::new($text));)*
    };
}
pub(super) use patterns;

/// What stands before the next quote.
pub fn word(bytes: &[u8]) -> Option<&str> {
    str::from_utf8(&bytes[..memchr::memchr(b'"', bytes)?]).ok()
}

/// Cuts the inside of a JSON string after a line break, so that no escape or secret is halved.
pub fn last_lines(escaped: &[u8]) -> &[u8] {
    let Some(start) = escaped.len().checked_sub(OUTPUT_TAIL) else { return escaped };
    let tail = &escaped[start..];
    let line_break = tail.windows(3).position(|it| it[0] != b'\\' && it.ends_with(br"\n"));
    line_break.map_or(&[], |at| &tail[at + 3..])
}
