//! The sections below a capsule's frontmatter.

use std::collections::HashSet;

use crate::formats::markdown::{self, Frontmatter, Section, same_name};
use crate::model::text::one_line;

/// A section that aigent-os or rethread gives a meaning.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct KnownSection {
    pub title: &'static str,
    /// The `KEY` in the `<!-- swe:KEY -->` that follows the heading of an autosave.
    anchor: &'static str,
    /// What a brief calls its items.
    pub label: &'static str,
}

const fn part(title: &'static str, anchor: &'static str, label: &'static str) -> KnownSection {
    KnownSection { title, anchor, label }
}

pub const DONE: KnownSection = part("Done (don't redo)", "done", "Completed");
pub const ERRORS: KnownSection = part("Historical-Errors → Resolutions", "errors", "Past error");
pub const REJECTED: KnownSection = part("Historical-Rejected-Approaches", "rejected", "Rejected");
pub const FILES: KnownSection = part("Files-Read / Files-Modified", "files", "File");
pub const FACTS: KnownSection = part("Operating-Facts", "facts", "Fact");
pub const GATES: KnownSection = part("Pending-Gates", "gates", "Pending gate");
pub const ROWS: KnownSection = part("Claimed-Rows", "rows", "Claimed row");
const EFFECTS: KnownSection = part("In-Flight Side Effects", "effects", "Side effect in flight");
/// rethread's own section, for what a later save or a restart replaced.
pub const EARLIER: KnownSection = part("Historical-Saves", "saves", "Planned earlier");

/// The sections of a new capsule, in aigent-os's order.
pub const TEMPLATE: [KnownSection; 7] = [DONE, ERRORS, REJECTED, FILES, FACTS, GATES, ROWS];
/// Most useful first.
pub const BY_USE: [KnownSection; 9] =
    [EFFECTS, GATES, FACTS, DONE, REJECTED, ERRORS, ROWS, FILES, EARLIER];

impl KnownSection {
    /// Whether `section` is this one. It is known by its anchor, which survives a translated
    /// heading, or by how its title begins.
    pub fn is(&self, section: &Section) -> bool {
        let short = |title: &'_ str| title.split(['(', '→', '/']).next().unwrap_or("").to_owned();
        section.body.starts_with(&self.marker())
            || same_name(&short(section.title), &short(self.title))
    }

    pub fn marker(&self) -> String {
        format!("<!-- swe:{} -->", self.anchor)
    }
}

/// A section's own bullets and paragraphs, without those of the sections inside it.
pub fn items(section: &Section) -> Vec<String> {
    let mut items: Vec<String> = Vec::new();
    let mut continues = false;
    let is_heading =
        |line: &str| line.starts_with('#') && line.trim_start_matches('#').starts_with(' ');
    for line in section.body.lines().take_while(|line| !is_heading(line)).map(str::trim) {
        let is_text = !line.is_empty() && line != "---" && !line.starts_with("<!--");
        match (markdown::list_item(line), items.last_mut()) {
            _ if !is_text || line.starts_with('>') => {}
            (None, Some(item)) if continues => item.extend([" ", line]),
            (bullet, _) => items.push(bullet.unwrap_or(line).to_owned()),
        }
        continues = is_text;
    }
    items
}

pub fn items_of(sections: &[Section], part: KnownSection) -> Vec<String> {
    sections.iter().find(|section| part.is(section)).map(items).unwrap_or_default()
}

/// The capsule with `new` at the top of the section, which is made if it is missing. Each item
/// takes one line, so that none can pose as a heading or a field.
pub fn add(text: &str, part: KnownSection, new: &[impl AsRef<str>]) -> String {
    let (sections, newline) = (sections_of(text), markdown::line_ending(text));
    let mut known: HashSet<String> = items_of(&sections, part).into_iter().collect();
    let lines = new.iter().map(|item| one_line(item.as_ref(), usize::MAX));
    let fresh = lines.filter(|line| !line.is_empty() && known.insert(line.clone()));
    let bullets: String = fresh.map(|line| format!("- {line}{newline}")).collect();
    let (at, heading) = match sections.iter().find(|section| part.is(section)) {
        _ if bullets.is_empty() => return text.to_owned(),
        Some(section) => (top_of(text, section, part), String::new()),
        None => (text.len(), format!("{newline}## {}{newline}", part.title)),
    };
    let gap = if text[..at].ends_with('\n') { "" } else { newline };
    markdown::splice(text, at..at, &format!("{gap}{heading}{bullets}"))
}

/// The capsule without the section's own items, and those items.
pub fn take(text: &str, part: KnownSection) -> (String, Vec<String>) {
    let sections = sections_of(text);
    let Some(index) = sections.iter().position(|section| part.is(section)) else {
        return (text.to_owned(), Vec::new());
    };
    let end = sections.get(index + 1).map_or(text.len(), |next| next.start);
    let start = top_of(text, &sections[index], part).min(end);
    let emptied = markdown::splice(text, start..end, markdown::line_ending(text));
    (emptied, items(&sections[index]))
}

fn sections_of(text: &str) -> Vec<Section<'_>> {
    Frontmatter::of(text).unwrap_or_default().sections()
}

/// Where the first item goes: below the heading and the anchor.
fn top_of(text: &str, section: &Section, part: KnownSection) -> usize {
    let mut lines = markdown::lines(text, section.range.start).skip_while(|(_, l)| l.is_empty());
    match lines.next() {
        Some((_, line)) if line.trim() == part.marker() => {
            lines.next().map_or(text.len(), |(at, _)| at)
        }
        _ => section.range.start,
    }
}
