//! Converting text between the line endings of Unix and of Windows. Binary content is left alone.

use memchr::memmem;

/// None if nothing would change.
pub fn to_lf(content: &[u8]) -> Option<Vec<u8>> {
    memmem::find(content, b"\r\n").filter(|_| is_text(content))?;
    Some(content.iter().copied().filter(|byte| *byte != b'\r').collect())
}

/// None if nothing would change, or if a line already ends that way.
pub fn to_crlf(content: &[u8]) -> Option<Vec<u8>> {
    let is_plain = content.contains(&b'\n') && !content.contains(&b'\r') && is_text(content);
    is_plain.then(|| Vec::from_iter(content.split(|byte| *byte == b'\n')).join(&b"\r\n"[..]))
}

/// Like git, we take a NUL or a lone carriage return for a sign of binary content.
fn is_text(content: &[u8]) -> bool {
    !content.contains(&0)
        && memchr::memchr_iter(b'\r', content).all(|at| content.get(at + 1) == Some(&b'\n'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_goes_there_and_back_and_nothing_else_changes() {
        assert_eq!(to_crlf(b"a\n\nb").unwrap(), b"a\r\n\r\nb");
        assert_eq!(to_lf(b"a\r\n\r\nb").unwrap(), b"a\n\nb");
        assert_eq!((to_lf(b"a\n"), to_crlf(b"a\r\nb\n")), (None, None));
        for other in [&b""[..], b"a", b"\0\n", b"\0\r\n", b"a\rb\r\n", b"a\rb\n"] {
            assert_eq!((to_lf(other), to_crlf(other)), (None, None), "{other:?}");
        }
    }
}
