//! Reads one value as code or a settings file writes it, with or without quotes.

use super::slices::{SAMPLE_BYTES, head, is_one_of, is_slug_byte, is_unspaced_script, leading};

/// A value at the start of some text.
#[derive(Clone, Copy)]
pub struct Value<'a> {
    /// Its first `SAMPLE_BYTES` bytes, without quotes. It is judged by these alone.
    pub sample: &'a str,
    /// The text from its first byte on.
    from: &'a str,
    quote: Option<&'static str>,
}

impl<'a> Value<'a> {
    pub fn read(text: &'a str) -> Self {
        let prefix = leading(head(text, 1), |b| matches!(b, b'b' | b'r' | b'u' | b'f' | b'@'));
        let quotes = ["\"\"\"", "'''", "\"", "'", "`", "\\\"", "\\'"];
        let quote = quotes.into_iter().find(|quote| text[prefix.len()..].starts_with(quote));
        let from = quote.map_or(text, |quote| &text[prefix.len() + quote.len()..]);
        Self { sample: up_to_end(head(from, SAMPLE_BYTES), quote), from, quote }
    }

    pub fn whole(&self) -> &'a str {
        up_to_end(self.from, self.quote)
    }

    pub fn is_quoted(&self) -> bool {
        self.quote.is_some()
    }

    /// What follows the sample.
    pub fn rest(&self) -> &'a str {
        &self.from[self.sample.len()..]
    }
}

/// `text` up to the closing `quote`, or without one up to where an unquoted value ends.
fn up_to_end<'a>(text: &'a str, quote: Option<&str>) -> &'a str {
    let bytes = text.as_bytes();
    let mut depth = 0_usize;
    let mut end = 0;
    while let Some(&b) = bytes.get(end) {
        let rest = &bytes[end..];
        let is_end = match (quote, b) {
            (_, b'\n' | b'\r') => true,
            (Some(quote), _) => rest.starts_with(quote.as_bytes()),
            (None, ..=b' ' | b'"' | b'\'' | b'`') => true,
            (None, b'\\') => matches!(rest.get(1), None | Some(b'n' | b'r' | b'"' | b'\'' | b'\n')),
            (None, b',' | b';' | b'&') => separates(&text[end + 1..]),
            (None, 0xE0..) => {
                end > 0 && bytes[end - 1].is_ascii() && text[end..].starts_with(is_unspaced_script)
            }
            (None, b'<') => rest.starts_with(b"</"),
            (None, b'(' | b'[' | b'{') => {
                depth += 1;
                false
            }
            (None, b')' | b']' | b'}') if depth > 0 => {
                depth -= 1;
                false
            }
            (None, b')' | b']' | b'}') => !rest.get(1).is_some_and(u8::is_ascii_alphanumeric),
            _ => false,
        };
        if is_end {
            break;
        }
        let is_escape = quote.is_some() && matches!(rest, [b'\\', b'\\' | b'"' | b'\'', ..]);
        end += 1 + usize::from(is_escape);
    }
    &text[..end]
}

/// Whether a `,`, `;` or `&` before `rest` ends a value and is not part of a password.
fn separates(rest: &str) -> bool {
    let name = leading(head(rest, 32), is_slug_byte);
    let next = rest.as_bytes().get(name.len());
    match name {
        "" => next.is_none_or(|b| *b <= b' ' || b"&\"'`\\)}".contains(b)),
        _ => next == Some(&b'=') || is_one_of(name, &["user", "initial", "data", "integrated"]),
    }
}
