//! A call's output. Most of it is never looked at, so it is decoded only when it is.

use std::borrow::Cow;

use serde_json::{Map, Value};

use super::json::{Field, fields};

/// How much of the end of a successful command's output holds a test runner's verdict.
pub const OUTPUT_TAIL: usize = 2048;

/// Nothing in it is masked.
#[derive(Clone, Debug, Default)]
pub struct Output {
    held: String,
    /// `held` is a JSON string, quotes and all.
    is_json: bool,
}

impl Output {
    pub fn text(&self) -> Cow<'_, str> {
        if self.is_json { super::json::text_of(&self.held) } else { Cow::Borrowed(&self.held) }
    }

    /// What a tool returned, in any of the shapes that hosts give it: a string, a list of parts, an
    /// MCP result that holds such a list, or some other JSON.
    pub(super) fn of_result(result: Field) -> Self {
        fields! { #[serde(rename_all = "camelCase")] struct Part { text, content, structured_content } }

        let texts =
            |list: Field| Vec::from_iter(list.items().filter_map(|it: Part| it.text.string()));
        let Part { content, structured_content, .. } = result.or_default();
        let text = match result.json().as_bytes().first() {
            Some(b'"') => result.text().into_owned(),
            Some(b'[') => texts(result).join("\n"),
            _ if content.json().starts_with('[') => match texts(content).join("\n") {
                // The text may be this same JSON, or may only say that the call worked.
                text if text.starts_with('{') || !structured_content.is_present() => text,
                text => format!("{text}\n{}", Self::returned(structured_content.json()).held),
            },
            _ => result.json().to_owned(),
        };
        Self::returned(&text)
    }

    /// The text that an outside tool returned. Only its end is kept, so in a JSON object the links
    /// are moved there: they lead to what the tool made.
    pub(super) fn returned(text: &str) -> Self {
        let Ok(object) = serde_json::from_str::<Map<String, Value>>(text) else {
            return text.into();
        };
        let mut entries = Vec::from_iter(object);
        entries
            .sort_by_key(|(_, value)| value.as_str().is_some_and(|it| it.starts_with("https://")));
        Value::from_iter(entries).to_string().into()
    }

    /// The memory that it takes.
    pub fn bytes(&self) -> usize {
        self.held.len()
    }

    /// The last lines of what stands between the quotes of a JSON string, if they are sound. The
    /// cut follows a line break, so that no escape or secret is halved.
    pub(super) fn end_of(escaped: &[u8]) -> Option<Self> {
        let mut end = escaped;
        if let Some(start) = escaped.len().checked_sub(OUTPUT_TAIL) {
            let tail = &escaped[start..];
            let line_break = tail.windows(3).position(|it| it[0] != b'\\' && it.ends_with(br"\n"));
            end = line_break.map_or(&[], |at| &tail[at + 3..]);
        }
        let held = ["\"", str::from_utf8(end).ok()?, "\""].concat();
        (is_plainly_a_string(held.as_bytes()) || serde_json::from_str::<Field>(&held).is_ok())
            .then_some(Self { held, is_json: true })
    }
}

/// Whether `quoted` is a JSON string with only the commonest escapes. It never stops early, which
/// lets the compiler check many bytes at once.
fn is_plainly_a_string(quoted: &[u8]) -> bool {
    let Some((b'"', opened)) = quoted.split_last() else { return false };
    let fits = |(&before, &byte): (&u8, &u8)| {
        let is_common = (byte == b'n') | (byte == b't') | (byte == b'r') | (byte == b'"');
        if before == b'\\' { is_common } else { (byte >= b' ') & (byte != b'"') }
    };
    let Some((b'"', inside)) = opened.split_first() else { return false };
    !inside.ends_with(b"\\") && opened.iter().zip(inside).fold(true, |all, pair| all & fits(pair))
}

/// Empty unless the field is a string.
impl From<Field<'_>> for Output {
    fn from(field: Field) -> Self {
        Self { held: field.json().to_owned(), is_json: true }
    }
}

impl From<String> for Output {
    fn from(held: String) -> Self {
        Self { held, is_json: false }
    }
}

impl From<&str> for Output {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl PartialEq for Output {
    fn eq(&self, other: &Self) -> bool {
        self.text() == other.text()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_in_a_tools_json_comes_last() {
        let result = r#"[{"text": "{\"id\": 7, \"url\": \"https://a.test/7\", \"body\": \"b\"}"}]"#;
        let output = Output::of_result(Field::parse(result));
        assert_eq!(output.text(), r#"{"id":7,"body":"b","url":"https://a.test/7"}"#);
    }

    #[test]
    fn an_end_is_taken_just_where_the_parser_takes_it() {
        let pieces: [&[u8]; 9] =
            [b"", b"\\", b"\"", b"n", b"x", b"\t", b"u00e9", "é".as_bytes(), b"\xff"];
        let longer = |start: Vec<u8>| pieces.map(|piece| [&start, piece].concat());
        let short = longer(Vec::new()).into_iter().flat_map(longer);
        for escaped in short.flat_map(longer).flat_map(longer) {
            let parsed = serde_json::from_slice::<String>(&[b"\"", &*escaped, b"\""].concat());
            assert_eq!(Output::end_of(&escaped), parsed.ok().map(Output::from), "{escaped:?}");
        }
    }
}
