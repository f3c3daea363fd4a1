//! The slices of a roadmap and the tasks of a slice plan, in each form that GSD 2 accepts.

use std::ops::Range;

use crate::formats::distinct_by;
use crate::formats::gsd::expected_files;
use crate::formats::gsd::markup;
use crate::formats::markdown::{self, same_name};

/// A milestone, slice or task.
#[derive(Clone, Debug, Default)]
pub struct Unit {
    pub id: String,
    pub title: String,
    pub is_done: bool,
    /// Parked or deferred.
    pub is_shelved: bool,
    pub depends: Vec<String>,
    pub description: String,
    pub files: Vec<String>,
    pub verify: String,
    /// Where the mark inside its checkbox is in the file.
    pub mark: Option<Range<usize>>,
}

impl Unit {
    pub fn named(id: &str) -> Self {
        Self { id: id.to_owned(), ..Self::default() }
    }

    /// GSD sometimes repeats the id in the title, or gives no other.
    pub fn titled(id: &str, title: &str) -> Self {
        let mut title = title.trim_matches(SEPARATORS);
        while let Some(rest) =
            title.strip_prefix(id).filter(|r| !r.starts_with(char::is_alphanumeric))
        {
            title = rest.trim_matches(SEPARATORS);
        }
        Self { title: title.to_owned(), ..Self::named(id) }
    }

    /// `S01: Title`.
    pub fn label(&self) -> String {
        if self.title.is_empty() { self.id.clone() } else { format!("{}: {}", self.id, self.title) }
    }
}

const SEPARATORS: [char; 7] = [':', '*', ' ', '\t', '-', '—', '–'];
const TICKS: [char; 4] = ['✅', '☑', '✓', '✔'];

/// The id of this `kind` (`M`, `S` or `T`) that `text` starts with, and the rest.
pub fn leading_id(text: &str, kind: char) -> Option<(String, &str)> {
    let digits = text.strip_prefix([kind, kind.to_ascii_lowercase()])?;
    let mut rest = digits.trim_start_matches(|c: char| c.is_ascii_digit());
    if rest.len() == digits.len() || rest.starts_with(char::is_alphanumeric) {
        return None;
    }
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    if let Some((suffix, after)) = rest.strip_prefix('-').and_then(|rest| rest.split_at_checked(6))
        && kind == 'M'
        && suffix.chars().all(is_plain)
        && !after.starts_with(char::is_alphanumeric)
    {
        rest = after;
    }
    Some((format!("{kind}{}", &digits[..digits.len() - rest.len()]), rest))
}

/// The ids of this `kind` anywhere in `text`.
pub fn ids(text: &str, kind: char) -> impl Iterator<Item = String> {
    let words = text.split(|c: char| !c.is_alphanumeric() && c != '-');
    words.filter_map(move |word| Some(leading_id(word, kind)?.0))
}

pub fn slices(roadmap: &str) -> Vec<Unit> {
    let forms = [checkboxes, table, headings];
    let texts = section(roadmap, "slice").into_iter().chain(std::iter::once(0..roadmap.len()));
    let mut found = texts.flat_map(|range| forms.map(|form| form(roadmap, range.clone(), 'S')));
    distinct_by(found.find(|units| !units.is_empty()).unwrap_or_default(), |unit| unit.id.clone())
}

pub fn tasks(plan: &str) -> Vec<Unit> {
    let texts = section(plan, "tasks").into_iter().chain(std::iter::once(0..plan.len()));
    let forms =
        texts.flat_map(|range| [checkboxes(plan, range.clone(), 'T'), headings(plan, range, 'T')]);
    distinct_by(forms.flatten(), |unit| unit.id.clone())
}

/// The first `##` section whose title starts with `word`, and does not name a single slice.
fn section(text: &str, word: &str) -> Option<Range<usize>> {
    let mut titles =
        markdown::lines(text, 0).filter_map(|(at, line)| Some((at, line.strip_prefix("## ")?)));
    let is_it = |title: &str| {
        title.trim().to_lowercase().starts_with(word) && ids(title, 'S').next().is_none()
    };
    let (start, _) = titles.find(|(_, title)| is_it(title))?;
    Some(start..titles.next().map_or(text.len(), |(at, _)| at))
}

fn checkboxes(text: &str, range: Range<usize>, kind: char) -> Vec<Unit> {
    units(text, range, |line| {
        let (is_done, item, mark) =
            markup::task_line(line).filter(|_| !line.1.starts_with("  "))?;
        let (id, rest) = leading_id(item.trim_start_matches('*'), kind)?;
        // The title is bold with the id, or follows a bold id and ends at the first tag.
        let title = rest.trim_start_matches(SEPARATORS);
        let ends = ["**", " _(", " `est:", " `risk:", " `depends:", " risk:", " depends:"];
        let end = ends.iter().filter_map(|end| title.find(end)).min().unwrap_or(title.len());
        let depends = rest
            .split_once("depends:")
            .map(|(_, list)| dependencies(list.split(']').next().unwrap_or(list)));
        let depends = depends.unwrap_or_default();
        Some(Unit { is_done, mark: Some(mark), depends, ..Unit::titled(&id, &title[..end]) })
    })
}

fn headings(text: &str, range: Range<usize>, kind: char) -> Vec<Unit> {
    units(text, range, |(_, line)| {
        let title = line.strip_prefix('#')?.trim_start_matches(['#', ' ', '*']);
        let is_done = title.contains(TICKS) || title.to_lowercase().ends_with("(complete)");
        let title = title.trim_matches(TICKS).trim().trim_start_matches("Slice ");
        let (id, rest) = leading_id(title, kind).filter(|(_, rest)| !rest.contains('→'))?;
        Some(Unit { is_done, ..Unit::titled(&id, rest) })
    })
}

fn table(text: &str, range: Range<usize>, kind: char) -> Vec<Unit> {
    let rows: Vec<Vec<&str>> = text[range].lines().filter_map(markup::cells).collect();
    let names_depends = |cell: &&str| cell.to_lowercase().starts_with("depend");
    let depends = rows.first().and_then(|header| header.iter().position(names_depends));
    let unit = |cells: &Vec<&str>| {
        let mut rest = cells.iter();
        let (id, title) = rest.find_map(|cell| leading_id(cell.trim_start_matches('*'), kind))?;
        let has_title = !title.trim_matches(SEPARATORS).is_empty();
        let title = if has_title { title } else { rest.next().copied().unwrap_or_default() };
        let says_done = |cell: &&str| {
            cell.starts_with(TICKS)
                || ["x", "done", "complete", "completed"].iter().any(|word| same_name(cell, word))
        };
        let depends = depends.and_then(|column| cells.get(column)).map(|list| dependencies(list));
        let (is_done, depends) = (cells.iter().any(says_done), depends.unwrap_or_default());
        Some(Unit { is_done, depends, ..Unit::titled(&id, title) })
    };
    rows.iter().filter_map(unit).collect()
}

/// The units that `start` finds, each with the details on the lines below it.
fn units(
    text: &str,
    range: Range<usize>,
    start: impl Fn((usize, &str)) -> Option<Unit>,
) -> Vec<Unit> {
    let (mut units, mut is_open) = (Vec::new(), false);
    // The indent of a `Verify:` line, below which deeper lines go on with it.
    let mut verify_indent = None;
    for (at, line) in markdown::lines(&text[..range.end], range.start) {
        if let Some(unit) = start((at, line)) {
            units.push(unit);
            (is_open, verify_indent) = (true, None);
            continue;
        }
        is_open &= !line.starts_with('#') && !line.starts_with("</");
        let Some(unit) = units.last_mut().filter(|_| is_open) else { continue };
        let indent = line.len() - line.trim_start().len();
        verify_indent = verify_indent.filter(|above| indent > *above);
        match markup::labelled(line) {
            _ if verify_indent.is_some() => unit.verify.extend([line.trim(), "\n"]),
            Some((label, list)) if same_name(label, "files") => {
                unit.files.extend(expected_files::in_list(list))
            }
            Some((label, check)) if same_name(label, "verify") => {
                unit.verify.extend([check, "\n"]);
                verify_indent = Some(indent);
            }
            Some((label, list)) if same_name(label, "depends on") => {
                unit.depends = dependencies(list)
            }
            _ => unit.description.extend([line.trim(), "\n"]),
        }
    }
    units
}

/// Slice ids, with `S01-S03` and `S01..S03` spelled out.
fn dependencies(list: &str) -> Vec<String> {
    let mut all = Vec::new();
    for item in list.replace("..", "-").split([',', ' ', '[']) {
        let ends: Vec<String> = item.split('-').flat_map(|end| ids(end, 'S')).collect();
        let number = |id: &String| id[1..].parse::<u8>().ok();
        match (ends.first().and_then(number), ends.get(1).and_then(number)) {
            (Some(first), Some(last)) => all.extend((first..=last).map(|n| format!("S{n:02}"))),
            _ => all.extend(ends),
        }
    }
    all
}
