//! The pieces that GSD's plans and notes are made of: code spans, labels, lists, tags and paths.

use std::ops::Range;
use std::path::Path;

use crate::formats::markdown::{self, same_name};
use crate::model::outline::{Note, Outline};
use crate::model::text::{Text, one_line};
use crate::phrase;
use crate::system::files;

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

/// The paths that a list names, without the remarks on them.
pub fn paths(text: &str) -> Vec<String> {
    let mut paths = Vec::new();
    for line in text.lines() {
        let line = markdown::list_item(line).unwrap_or(line);
        let remark = [" — ", " – ", " - ", " -- "].iter().filter_map(|dash| line.find(dash)).min();
        let named = &line[..remark.unwrap_or(line.len())];
        let names: Vec<&str> = if named.contains('`') {
            named.split('`').skip(1).step_by(2).collect()
        } else {
            named.split(',').collect()
        };
        let names = names.into_iter().map(|name| name.split(" (").next().unwrap_or(name).trim());
        paths.extend(names.filter(|name| is_path(name)).map(|name| name.replace('\\', "/")));
    }
    paths
}

fn is_path(name: &str) -> bool {
    let pattern_or_code = name.contains(['*', '{', '<', '=', '"', '\'']) || name.contains("()");
    let sentence = name.ends_with('.') || name.split(' ').count() > 1 && !is_spaced_path(name);
    let capitalised_file = name.ends_with("file") && name.starts_with(char::is_uppercase);
    (name.contains(['.', '/', '\\']) || capitalised_file)
        && !(pattern_or_code
            || sentence
            || name.contains("://")
            || name.eq_ignore_ascii_case("n/a"))
}

/// `docs/User Guide.md` is a path; `Updated src/a.rs` and `src/a.rs is updated` are not.
fn is_spaced_path(name: &str) -> bool {
    let (first, last) = (name.split(' ').next(), name.rsplit(' ').next());
    first.is_some_and(|word| word.contains('/') && !word.contains('.'))
        && last.is_some_and(|word| word.contains('.'))
}

/// Adds the expected files that lie in the project to `outline`, and warns of the others.
pub fn expect(outline: &mut Outline, root: &Path, paths: &[String]) {
    let mut outside = Vec::new();
    for path in paths {
        let foreign = path.starts_with('~') || path.get(1..3) == Some(":/");
        match files::inside(root, Path::new(path)).filter(|_| !foreign) {
            Some(path) if path.is_empty() => {}
            Some(path) => outline.artifacts.push(path),
            None => outside.push(path.as_str()),
        }
    }
    let mut seen = std::collections::HashSet::new();
    outline.artifacts.retain(|path| seen.insert(path.clone()));
    if !outside.is_empty() {
        let outside = Text::short(&one_line(&outside.join(", "), Text::SHORT));
        outline.warnings.push(phrase!(
            "Expected files outside the project are ignored: {outside}.",
            "Arquivos esperados fora do projeto são ignorados: {outside}."
        ));
    }
}

/// None for blank text.
pub fn text(raw: &str) -> Option<Text> {
    Some(Text::long(&raw.replace("\r\n", "\n"))).filter(|text| !text.is_empty())
}

pub fn note(label: &'static str, raw: &str) -> Option<Note> {
    text(raw).map(|text| Note { label, text })
}
