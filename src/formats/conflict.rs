//! The markers that git leaves in a file which it could not merge.

use std::path::Path;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

use super::markdown;
use crate::model::error::{Error, ErrorKind, Result};
use crate::phrase;

const MARKERS: [&str; 3] = ["<<<<<<<", "=======", ">>>>>>>"];

/// Refuses the `text` of the file `path` if it holds a conflict. One in a code fence is a
/// quotation.
pub fn refuse(path: &str, text: &str) -> Result<()> {
    if !text.contains(MARKERS[0]) {
        return Ok(());
    }
    let fences = Parser::new(text).into_offset_iter().filter_map(|(event, range)| {
        matches!(event, Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_)))).then_some(range)
    });
    let mut fences = fences.filter(|_| path.to_ascii_lowercase().ends_with(".md")).peekable();
    let mut is_quoted = |at: usize| {
        while fences.next_if(|fence| fence.end <= at).is_some() {}
        fences.peek().is_some_and(|fence| fence.contains(&at))
    };
    let mut lines = markdown::lines(text, 0).zip(1_usize..);
    let opening = lines.find(|((at, line), _)| line.starts_with(MARKERS[0]) && !is_quoted(*at));
    // A half-resolved file may have lost one of the other two.
    let goes_on = lines.any(|((_, line), _)| MARKERS[1..].iter().any(|it| line.starts_with(it)));
    let Some((_, line)) = opening.filter(|_| goes_on) else { return Ok(()) };
    let kind = ErrorKind::Malformed { path: Path::new(path).to_owned(), line: Some(line) };
    let message = phrase!(
        "{path} has merge-conflict markers at line {line}",
        "{path} tem marcadores de conflito de merge na linha {line}"
    );
    Err(Error::new(kind, message)
        .hint(phrase!("Resolve the conflict first.", "Resolva o conflito primeiro.")))
}
