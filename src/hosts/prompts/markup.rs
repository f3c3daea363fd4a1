//! The tags that hosts put around parts of a prompt. They are not XML: nothing in them is escaped.

/// What stands between the first `<tag>` and the next `</tag>`.
pub fn tagged<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    Some(text.split_once(&format!("<{tag}>"))?.1.split_once(&format!("</{tag}>"))?.0)
}

/// `text` without the elements named by `tags` that open or close it.
pub fn without_outer<'a>(text: &'a str, tags: &[&str]) -> &'a str {
    let mut text = text.trim();
    while text.starts_with('<') || text.ends_with('>') {
        let shorter = tags.iter().find_map(|tag| {
            let (open, close) = (format!("<{tag}>"), format!("</{tag}>"));
            let after = || Some(text.strip_prefix(&open)?.split_once(&close)?.1);
            after().or_else(|| Some(text.strip_suffix(&close)?.rsplit_once(&open)?.0))
        });
        let Some(shorter) = shorter else { break };
        text = shorter.trim();
    }
    text
}

/// `context` for a host that escapes its angle brackets, which would garble quoted code and commands.
pub fn explaining_escapes(context: &str) -> String {
    let note = "\n(Above, &lt; and &gt; stand for the less-than and greater-than signs.)";
    format!("{context}{}", if context.contains(['<', '>']) { note } else { "" })
}
