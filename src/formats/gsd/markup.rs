//! Reads the markup of GSD's plans and notes: code spans, labels, lists, tables and tags.

use std::ops::Range;

use crate::formats::markdown::{self, same_name};
use crate::model::outline::Note;
use crate::model::text::Text;

/// Each backticked span of `line`, with the text that follows it up to the next.
pub fn code(line: &str) -> impl Iterator<Item = (&str, &str)> {
    let mut pieces = line.split('`').skip(1);
    std::iter::from_fn(move || Some((pieces.next()?.trim(), pieces.next()?)))
}

/// The label and value of `**Label:** value`, `- Label: value` and the like.
pub fn labelled(line: &str) -> Option<(&str, &str)> {
    let line = markdown::list_item(line).unwrap_or(line);
    let (label, value) = line.split_once([':', '：'])?;
    let value =
        if label.matches("**").count() == 1 { value.trim_start_matches('*') } else { value };
    Some((label.trim_matches(['*', '_', ' ', '\t', '\u{feff}']), value.trim()))
}

/// The value of the first line that has this label.
pub fn value<'a>(text: &'a str, label: &str) -> Option<&'a str> {
    let mut values = text.lines().filter_map(labelled);
    values.find(|(name, value)| same_name(name, label) && !value.is_empty()).map(|(_, value)| value)
}

/// The text of the first `#` heading.
pub fn title(text: &str) -> Option<&str> {
    markdown::lines(text, 0).find_map(|(_, line)| line.strip_prefix("# ")).map(str::trim)
}

/// The open items of a list, without their marks. Text that has no list is one item.
pub fn items(text: &str) -> Vec<&str> {
    let listed: Vec<&str> = text.lines().filter_map(markdown::list_item).collect();
    if listed.is_empty() {
        return Some(text.trim()).filter(|text| !text.is_empty()).into_iter().collect();
    }
    let open =
        |item| markdown::checkbox(item).map_or(Some(item), |(done, rest)| (!done).then_some(rest));
    listed.into_iter().filter_map(open).collect()
}

/// A table row's cells.
pub fn cells(line: &str) -> Option<Vec<&str>> {
    let row = line.trim().strip_prefix('|')?.trim_end_matches('|');
    Some(row.split('|').map(str::trim).collect())
}

/// Each `<name …>` block's attributes and content. Plans hold raw `&&` and `<`, so are not XML.
pub fn tagged<'a>(text: &'a str, name: &str) -> Vec<(&'a str, &'a str)> {
    let (opening, closing) = (format!("<{name}"), format!("</{name}>"));
    let block = |piece: &'a str| {
        let mut starts = piece.match_indices(&opening).map(|(at, _)| &piece[at + opening.len()..]);
        starts.find(|rest| rest.starts_with(['>', ' ']))?.split_once('>')
    };
    let closed = text.rfind(&closing).map_or("", |end| &text[..end]);
    closed.split(&closing).filter_map(block).map(|(tag, content)| (tag, content.trim())).collect()
}

pub fn tag<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    tagged(text, name).first().map(|(_, content)| *content)
}

/// Whether a line's box is ticked, the text after it, and where its mark is.
pub fn task_line((at, line): (usize, &str)) -> Option<(bool, &str, Range<usize>)> {
    let (ticked, rest) = markdown::checkbox(markdown::list_item(line)?)?;
    let mark = at + line.find('[')? + 1;
    Some((ticked, rest, mark..mark + 1))
}

/// None for blank text.
pub fn text(raw: &str) -> Option<Text> {
    Some(Text::long(&raw.replace("\r\n", "\n"))).filter(|text| !text.is_empty())
}

pub fn note(label: &'static str, raw: &str) -> Option<Note> {
    text(raw).map(|text| Note { label, text })
}
