//! Edits to a host's TOML settings. They are splices at the parser's spans, since printing the
//! document would lose its line ends.

use std::ops::Range;
use std::path::{Path, PathBuf};

use toml_edit::{Document, Item, Table, TableLike, Value};

use super::settings::malformed;
use crate::model::error::Result;
use crate::system::files::{FileEdit, read_text};

/// Keys, each with its value as TOML.
pub type Entry<'a> = &'a [(&'a str, String)];

#[derive(Clone)]
pub struct TomlSettings {
    path: PathBuf,
    document: Document<String>,
}

impl TomlSettings {
    /// A missing file reads as an empty one.
    pub fn open(path: &Path) -> Result<Self> {
        Self::parse(path, read_text(path)?.unwrap_or_default())
    }

    fn parse(path: &Path, text: String) -> Result<Self> {
        let document = Document::parse(text.clone()).map_err(|error| {
            let before = text.get(..error.span().map_or(0, |span| span.start)).unwrap_or_default();
            malformed(path, before.matches('\n').count() + 1, error.message())
        })?;
        Ok(Self { path: path.to_owned(), document })
    }

    pub fn get(&self, place: &[&str]) -> Option<&Item> {
        place.iter().try_fold(self.document.as_item(), |item, key| item.get(key))
    }

    /// The tables in the list `name`, whether it is written as sections or in brackets.
    pub fn list(&self, name: &str) -> Vec<&dyn TableLike> {
        match self.get(&[name]) {
            Some(Item::ArrayOfTables(tables)) => tables.iter().map(|it| it as _).collect(),
            Some(Item::Value(Value::Array(items))) => {
                items.iter().filter_map(|it| Some(it.as_inline_table()? as _)).collect()
            }
            _ => Vec::new(),
        }
    }

    pub fn replacing(&self, span: Range<usize>, new: &str) -> Result<Self> {
        let mut text = self.document.raw().to_owned();
        text.replace_range(span, new);
        Self::parse(&self.path, text)
    }

    /// With a section at the end, whose `header` includes its brackets.
    pub fn with_section(&self, header: &str, entry: Entry) -> Result<Self> {
        let text = self.document.raw();
        let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
        let lead = if text.is_empty() { "" } else { newline };
        let end = if text.is_empty() || text.ends_with('\n') { newline } else { "" };
        let keys = entry.iter().map(|(key, value)| format!("{newline}{key} = {value}"));
        let section = format!("{lead}{header}{}{end}", String::from_iter(keys));
        self.replacing(text.len()..text.len(), &section)
    }

    /// Without `table`, which is one of its own, and the tables under that.
    pub fn without_section(&self, table: &Table) -> Result<Self> {
        let mut spans = Vec::new();
        add_sections(table, &mut spans);
        spans.sort_by_key(|span| span.start);
        let mut text = self.document.raw().to_owned();
        for Range { start, end } in spans.into_iter().rev() {
            let line_end = text[end..].find('\n').map(|length| end + length + 1);
            let before = text[..start].strip_suffix('\n');
            let unbroken = before.map(|it| it.strip_suffix('\r').unwrap_or(it));
            // The line break that came with the section goes with it.
            let is_ours = |rest: &&str| line_end.is_none() || rest.ends_with('\n');
            let start = unbroken.filter(is_ours).map_or(start, str::len);
            text.replace_range(start..line_end.unwrap_or(text.len()), "");
        }
        Self::parse(&self.path, text)
    }

    /// With one more table in the list `name`. In brackets it goes first, with a comma of its own.
    pub fn with_item(&self, name: &str, entry: Entry) -> Result<Self> {
        let Some(list) = self.get(&[name]).and_then(|it| it.as_array()?.span()) else {
            return self.with_section(&format!("[[{name}]]"), entry);
        };
        let keys = Vec::from_iter(entry.iter().map(|(key, value)| format!("{key} = {value}")));
        self.replacing(list.start + 1..list.start + 1, &format!("{{ {} }},", keys.join(", ")))
    }

    /// Without the tables in the list `name` that are `unwanted`.
    pub fn without_items(
        &self,
        name: &str,
        unwanted: impl Fn(&dyn TableLike) -> bool,
    ) -> Result<Self> {
        let mut settings = self.clone();
        while let Some(shorter) = settings.without_last_item(name, &unwanted) {
            settings = shorter?;
        }
        Ok(settings)
    }

    fn without_last_item(
        &self,
        name: &str,
        unwanted: impl Fn(&dyn TableLike) -> bool,
    ) -> Option<Result<Self>> {
        let list = self.get(&[name])?;
        if let Some(tables) = list.as_array_of_tables() {
            return Some(self.without_section(tables.iter().filter(|it| unwanted(*it)).last()?));
        }
        let tables = list.as_array()?.iter().filter_map(Value::as_inline_table);
        let span = tables.filter(|it| unwanted(*it)).last()?.span()?;
        let text = self.document.raw();
        let after_comma = text[span.end..].trim_start().strip_prefix(',');
        let end = after_comma.map_or(span.end, |rest| text.len() - rest.len());
        Some(self.replacing(span.start..end, ""))
    }

    /// What turns the file as it is `stored` into this. One with nothing left in it is removed.
    pub fn edit_from(self, stored: &Self) -> Option<FileEdit> {
        match self.document.raw() {
            text if text == stored.document.raw() => None,
            "" if !self.path.is_symlink() => Some(FileEdit::remove(self.path)),
            text => Some(FileEdit::write(self.path, text)),
        }
    }
}

/// From the header of `table` to its last value, and the same for each table under it.
fn add_sections(table: &Table, spans: &mut Vec<Range<usize>>) {
    if let Some(header) = table.span().filter(|_| !table.is_implicit() && !table.is_dotted()) {
        let ends = table.get_values().into_iter().filter_map(|(_, value)| Some(value.span()?.end));
        spans.push(header.start..ends.max().unwrap_or(header.end));
    }
    table.iter().filter_map(|(_, item)| item.as_table()).for_each(|it| add_sections(it, spans));
}
