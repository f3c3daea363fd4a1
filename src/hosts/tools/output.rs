//! What a tool call returned.

use serde_json::{Map, Value};

use crate::hosts::json::{Field, fields};

/// Nothing in it is masked.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Output(String);

impl Output {
    pub fn text(&self) -> &str {
        &self.0
    }

    /// What a tool returned, in any of the shapes that hosts give it: a string, a list of parts, an
    /// MCP result that holds such a list, or some other JSON.
    pub(in crate::hosts) fn of_result(result: Field) -> Self {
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
                text => format!("{text}\n{}", Self::returned(structured_content.json()).0),
            },
            _ => result.json().to_owned(),
        };
        Self::returned(&text)
    }

    /// The text that a tool that we do not know returned. Only its end will be journalled, so the
    /// links in a JSON object, which lead to what the tool made, are moved there.
    pub(in crate::hosts) fn returned(text: &str) -> Self {
        let Ok(object) = serde_json::from_str::<Map<String, Value>>(text) else {
            return text.into();
        };
        let mut entries = Vec::from_iter(object);
        entries
            .sort_by_key(|(_, value)| value.as_str().is_some_and(|it| it.starts_with("https://")));
        Value::from_iter(entries).to_string().into()
    }
}

impl<T: Into<String>> From<T> for Output {
    fn from(text: T) -> Self {
        Self(text.into())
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
}
