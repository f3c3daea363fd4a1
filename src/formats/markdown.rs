//! Frontmatter and sections of Markdown state files, found by offset so that an edit is a splice.

use std::borrow::Cow;
use std::ops::Range;

use pulldown_cmark::{Event, Parser, Tag};

/// Each line of `text[from..]` with its offset, without its line ending or a byte order mark.
pub fn lines(text: &str, from: usize) -> impl Iterator<Item = (usize, &str)> {
    let mut next = from;
    text.get(from..).unwrap_or_default().split_inclusive('\n').map(move |whole| {
        let line = whole.trim_start_matches('\u{feff}');
        next += whole.len();
        (next - line.len(), line.trim_end_matches(['\r', '\n']))
    })
}

/// The line ending that `text` uses.
pub fn line_ending(text: &str) -> &'static str {
    if text.split_once('\n').is_some_and(|(first, _)| first.ends_with('\r')) {
        "\r\n"
    } else {
        "\n"
    }
}

/// `text` with `new` in place of the bytes in `range`.
pub fn splice(text: &str, range: Range<usize>, new: &str) -> String {
    [&text[..range.start], new, &text[range.end..]].concat()
}

/// Whether two keys or titles differ only in letter case, spacing and punctuation, as
/// `total_steps` and `totalSteps` do.
pub fn same_name(a: &str, b: &str) -> bool {
    fn letters(name: &str) -> impl Iterator<Item = char> {
        name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase)
    }
    letters(a).eq(letters(b))
}

/// The block between two `---` lines. The systems that write it read it by line, not as YAML.
#[derive(Clone, Debug, Default)]
pub struct Frontmatter<'a> {
    text: &'a str,
    pub fields: Vec<Field<'a>>,
    /// From the opening `---` to the end of the closing one's line. Empty where there is no block.
    pub range: Range<usize>,
    /// The lines between the two.
    pub inner: Range<usize>,
}

#[derive(Clone, Debug)]
pub struct Field<'a> {
    pub key: &'a str,
    /// The value as written, with the lines that continue it.
    pub raw: &'a str,
    /// From just after the colon to the end of the value.
    pub range: Range<usize>,
}

/// Frontmatter that opens on this line, counted from 1, and never closes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Unclosed(pub usize);

impl<'a> Frontmatter<'a> {
    /// Blank lines, a title and comments may come first. A file without a block has no fields.
    pub fn of(text: &'a str) -> Result<Self, Unclosed> {
        let none = Self { text, ..Self::default() };
        let is_fence = |line: &str| line.trim_end() == "---";
        let mut rest = lines(text, 0).enumerate().filter(|(_, (_, line))| !line.trim().is_empty());
        let mut titled = false;
        let opening = rest.find(|(_, (_, line))| {
            let above = line.starts_with("# ") || line.starts_with("<!--");
            titled |= above;
            !above
        });
        let Some((number, (start, _))) = opening.filter(|(_, (_, line))| is_fence(line.trim()))
        else {
            return Ok(none);
        };
        let mut rest = rest.map(|(_, line)| line).peekable();
        // Below a title, `---` is more often a rule than frontmatter.
        if titled && rest.peek().is_none_or(|(_, line)| key_of(line).is_none()) {
            return Ok(none);
        }
        let end_of_line = |at: usize| text[at..].find('\n').map_or(text.len(), |n| at + n + 1);
        let mut fields: Vec<Field> = Vec::new();
        for (at, line) in rest {
            let end = at + line.trim_end().len();
            if is_fence(line) {
                let (range, inner) = (start..end_of_line(at), end_of_line(start)..at);
                return Ok(Self { text, fields, range, inner });
            } else if let Some(key) = key_of(line) {
                let range = at + key.len() + 1..end;
                fields.push(Field { key: key.trim_end(), raw: text[range.clone()].trim(), range });
            } else if let Some(last) = fields.last_mut()
                && line.starts_with([' ', '\t', '-'])
            {
                last.range.end = end;
                last.raw = text[last.range.clone()].trim();
            }
        }
        if titled { Ok(none) } else { Err(Unclosed(number + 1)) }
    }

    pub fn exists(&self) -> bool {
        !self.range.is_empty()
    }

    /// The first field of that name; see [`same_name`].
    pub fn field(&self, key: &str) -> Option<&Field<'a>> {
        self.fields.iter().find(|field| same_name(field.key, key))
    }

    /// A value without its quotes. None if it is missing, empty or `null`.
    pub fn get(&self, key: &str) -> Option<Cow<'a, str>> {
        let raw = self.field(key)?.raw;
        let value = match raw.split_once('\n') {
            Some((mark, block)) if matches!(mark.trim(), "|" | "|-" | "|+") => {
                block.lines().map(str::trim).collect::<Vec<_>>().join("\n").into()
            }
            Some((mark, block)) => {
                let folded = if matches!(mark.trim(), ">" | ">-" | ">+") { block } else { raw };
                let joined = folded.lines().map(str::trim).collect::<Vec<_>>().join(" ");
                unquote(&joined).into_owned().into()
            }
            None if matches!(raw, "null" | "~") => return None,
            None => unquote(raw),
        };
        Some(value).filter(|value| !value.trim().is_empty())
    }

    /// The items of `[a, b]` or of a block of `- a` lines. A lone value is a list of one.
    pub fn list(&self, key: &str) -> Vec<String> {
        let raw = self.field(key).map_or("", |field| field.raw);
        let items: Vec<&str> = match raw.strip_prefix('[').and_then(|raw| raw.rsplit_once(']')) {
            Some((inline, _)) => inline.split(',').collect(),
            None if raw.starts_with('-') => {
                raw.lines().filter_map(|line| line.trim().strip_prefix('-')).collect()
            }
            None => return self.get(key).into_iter().map(Cow::into_owned).collect(),
        };
        let unquoted = items.into_iter().map(|item| unquote(item.trim()).into_owned());
        unquoted.filter(|item| !item.is_empty()).collect()
    }

    /// The whole file with each key set to its value, which is written as given. A missing key goes
    /// at the end of the block, and a missing block at the top. All other bytes stay.
    pub fn with(&self, values: &[(&str, &str)]) -> String {
        let newline = line_ending(self.text);
        let (mut edits, mut added) = (Vec::new(), String::new());
        for (key, value) in values {
            match self.field(key) {
                Some(field) => edits.push((field.range.clone(), format!(" {value}"))),
                None => added.extend([key, ": ", value, newline]),
            }
        }
        if self.exists() {
            edits.push((self.inner.end..self.inner.end, added));
        } else {
            let top = lines(self.text, 0).next().map_or(0, |(at, _)| at);
            edits.push((top..top, format!("---{newline}{added}---{newline}{newline}")));
        }
        edits.sort_by_key(|(range, _)| std::cmp::Reverse(range.start));
        edits.dedup_by_key(|(range, _)| range.start);
        edits
            .into_iter()
            .fold(self.text.to_owned(), |text, (range, new)| splice(&text, range, &new))
    }

    /// What follows the block.
    pub fn body(&self) -> &'a str {
        self.text[self.range.end..].trim_start_matches('\u{feff}')
    }

    /// The `#` headings that follow the block, in order. Those in code, quotes and lists are text.
    pub fn sections(&self) -> Vec<Section<'a>> {
        let (text, body) = (self.text, self.body());
        let base = text.len() - body.len();
        let mut sections: Vec<Section> = Vec::new();
        let mut open: Vec<usize> = Vec::new();
        let mut depth = 0_usize;
        for (event, range) in Parser::new(body).into_offset_iter() {
            let line = body[range.clone()].trim();
            match event {
                // Text above a `---` rule is a heading to CommonMark, but not to its writer.
                Event::Start(Tag::Heading { level, .. }) if depth == 0 && line.starts_with('#') => {
                    let (level, start, below) = (level as u8, base + range.start, base + range.end);
                    while let Some(ended) = open.pop_if(|index| sections[*index].level >= level) {
                        sections[ended].range.end = start;
                    }
                    open.push(sections.len());
                    let title = line.trim_start_matches('#').trim();
                    sections.push(Section {
                        level,
                        title,
                        body: "",
                        start,
                        range: below..text.len(),
                    });
                    depth += 1;
                }
                Event::Start(_) => depth += 1,
                Event::End(_) => depth = depth.saturating_sub(1),
                _ => {}
            }
        }
        for section in &mut sections {
            section.body = text[section.range.clone()].trim();
        }
        sections
    }
}

/// The text before the colon, if `line` starts a field.
fn key_of(line: &str) -> Option<&str> {
    let key = line.split_once(':')?.0;
    let plain = |c: char| c.is_alphanumeric() || c == '_';
    (key.starts_with(plain) && key.trim_end().chars().all(|c| plain(c) || c == '-')).then_some(key)
}

fn unquote(value: &str) -> Cow<'_, str> {
    let between = |quote| value.strip_prefix(quote)?.strip_suffix(quote);
    match (between('"'), between('\'')) {
        (Some(inner), _) => serde_json::from_str::<String>(value).map_or(inner.into(), Cow::Owned),
        (_, Some(inner)) => inner.replace("''", "'").into(),
        _ => value.into(),
    }
}

/// A heading and all below it, up to the next heading that is no deeper.
#[derive(Clone, Debug)]
pub struct Section<'a> {
    pub level: u8,
    pub title: &'a str,
    /// Trimmed. Line endings are as in the file.
    pub body: &'a str,
    /// Where the heading starts.
    pub start: usize,
    /// The untrimmed body.
    pub range: Range<usize>,
}

/// The first section with that title; see [`same_name`].
pub fn section<'s, 'a>(sections: &'s [Section<'a>], title: &str) -> Option<&'s Section<'a>> {
    sections.iter().find(|section| same_name(section.title, title))
}

/// What follows the `-`, `*`, `+` or `1.` of a list item.
pub fn list_item(line: &str) -> Option<&str> {
    let (mark, rest) = line.trim().split_once([' ', '\t'])?;
    let number = mark.strip_suffix(['.', ')']).is_some_and(|digits| digits.parse::<u16>().is_ok());
    (number || matches!(mark, "-" | "*" | "+")).then(|| rest.trim_start())
}

/// Whether a list item's box is ticked, and the text after the box.
pub fn checkbox(item: &str) -> Option<(bool, &str)> {
    let (mark, rest) = item.split_at_checked(3)?;
    matches!(mark, "[ ]" | "[x]" | "[X]").then(|| (mark != "[ ]", rest.trim_start()))
}

#[cfg(test)]
mod tests {
    use super::*;

    const FILE: &str = "---\nid: \"a \\\"b\\\"\"\ntotalSteps: 4\ntags: [x, 'y']\nfiles:\n  - é.rs\n  - b.rs\n\
        note: |\n  one\n  two\nnone: null\n---\n\n## Next Action\nGo.\n\n### How\n```\n# code\n```\n\
        ## Why\nBecause\n---\n";

    #[test]
    fn a_file_reads_the_same_however_it_was_saved() {
        let (crlf, upper) = (FILE.replace('\n', "\r\n"), FILE.replace("id:", "ID:"));
        let tops = ["\u{feff}", "\n\n", "# Title\n\n"].map(|top| format!("{top}{FILE}"));
        for text in [FILE, &crlf, &upper, &tops[0], &tops[1], &tops[2]] {
            let front = Frontmatter::of(text).unwrap();
            assert_eq!(front.get("id").unwrap(), "a \"b\"");
            assert_eq!(front.get("total_steps").unwrap(), "4");
            assert_eq!(front.get("note").unwrap(), "one\ntwo");
            assert_eq!(front.get("none"), None);
            assert_eq!([front.list("tags"), front.list("files")], [["x", "y"], ["é.rs", "b.rs"]]);
            let sections = front.sections();
            let titles: Vec<_> = sections.iter().map(|section| section.title).collect();
            assert_eq!(titles, ["Next Action", "How", "Why"]);
            assert!(section(&sections, "next_action").unwrap().body.ends_with("```"));
        }
    }

    #[test]
    fn setting_values_changes_nothing_else() {
        let front =
            Frontmatter::of("\u{feff}---\r\nA:\r\n# why\r\nb:\r\n  - 1\r\n---\r\nx").unwrap();
        let text = front.with(&[("a", "1"), ("c", "3"), ("b", "2")]);
        assert_eq!(text, "\u{feff}---\r\nA: 1\r\n# why\r\nb: 2\r\nc: 3\r\n---\r\nx");
        assert_eq!(Frontmatter::of("x").unwrap().with(&[("a", "1")]), "---\na: 1\n---\n\nx");
    }

    #[test]
    fn a_rule_below_a_title_is_not_frontmatter() {
        assert!(!Frontmatter::of("# T\n\n---\n\n## A\nb: c\n\n---\n").unwrap().exists());
        assert_eq!(Frontmatter::of("\n---\na: 1\n").unwrap_err(), Unclosed(2));
    }

    #[test]
    fn a_file_cut_anywhere_can_still_be_edited() {
        for text in (0..FILE.len()).filter_map(|end| FILE.get(..end)) {
            let Ok(front) = Frontmatter::of(text) else { continue };
            assert!(front.sections().len() <= 3);
            let edited = front.with(&[("id", "z")]);
            assert_eq!(Frontmatter::of(&edited).unwrap().get("id").unwrap(), "z");
        }
    }
}
