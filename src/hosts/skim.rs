//! Reading a line of JSON in part, as bytes. A pattern with a bare quote cannot match in a string.

/// Declares searchers for these texts.
macro_rules! patterns {
    ($($name:ident = $text:expr;)*) => {
        $(static $name: std::sync::LazyLock<memchr::memmem::Finder> =
            std::sync::LazyLock::new(|| memchr::memmem::Finder::new($text));)*
    };
}
pub(super) use patterns;

/// What stands before the next quote.
pub fn word(bytes: &[u8]) -> Option<&str> {
    str::from_utf8(&bytes[..memchr::memchr(b'"', bytes)?]).ok()
}
