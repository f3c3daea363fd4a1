//! Edits to a host's JSONC settings, as splices: what we add can be taken out to the byte.
//!
//! An object or list that we create is laid out over lines, and goes when its last entry does.
//! In one that the user left empty, our entry follows the bracket with no space, which is how we
//! know to keep the bracket.

use std::ops::Range;
use std::path::{Path, PathBuf};

use jsonc_parser::ast::Value as Node;
use jsonc_parser::common::Ranged;
use jsonc_parser::tokens::Token;
use jsonc_parser::{CollectOptions, ParseOptions, Scanner, parse_to_ast};
use serde::Serialize;
use serde::de::IgnoredAny;
use serde_json::ser::PrettyFormatter;
use serde_json::{Value, json};

use crate::model::error::{Error, Result};
use crate::phrase;
use crate::system::files::{FileEdit, read_text};

const BOM: &str = "\u{feff}";

/// Comments and trailing commas, and none of the parser's other liberties.
const SYNTAX: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

pub fn malformed(path: &Path, line: usize, detail: &str) -> Error {
    Error::malformed(path, Some(line), detail).hint(phrase!(
        "The file was left as it is. Fix that line and try again.",
        "O arquivo ficou como estava. Corrija essa linha e tente de novo."
    ))
}

/// A settings file being edited. A place in it is a list of keys and, in lists, indexes.
pub struct Settings {
    path: PathBuf,
    stored: String,
    /// Without the byte order mark.
    text: String,
}

impl Settings {
    /// A missing file reads as an empty one.
    pub fn open(path: &Path) -> Result<Self> {
        let stored = read_text(path)?.unwrap_or_default();
        let text = stored.strip_prefix(BOM).unwrap_or(&stored).to_owned();
        let settings = Self { path: path.to_owned(), stored, text };
        settings.expect(&[], Shape::Object)?;
        Ok(settings)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn get(&self, place: &[&str]) -> Option<Value> {
        Some(descend(&self.root().ok()??, place)?.clone().into())
    }

    /// The first line that a host which takes no comments or trailing commas would stop at.
    pub fn beyond_plain_json(&self) -> Option<usize> {
        serde_json::from_str::<IgnoredAny>(&self.text).err().map(|error| error.line())
    }

    /// Fails if there is something of another shape at `place`.
    pub fn expect(&self, place: &[&str], shape: Shape) -> Result<()> {
        let root = self.root()?;
        let Some(node) = root.as_ref().and_then(|root| descend(root, place)) else { return Ok(()) };
        let wanted = match (shape, node) {
            (Shape::Object, Node::Object(_)) | (Shape::List, Node::Array(_)) => return Ok(()),
            (Shape::Object, _) => "an object",
            (Shape::List, _) => "a list",
        };
        let name = if place.is_empty() { "the top level".to_owned() } else { place.join(".") };
        let line = self.text[..node.start()].matches('\n').count() + 1;
        Err(self.malformed(line, &format!("{name} must be {wanted}")))
    }

    /// Sets a value, such as an MCP server's entry, and makes the objects that lead to it.
    pub fn set(&mut self, place: &[&str], value: Value) -> Result<()> {
        let root = self.root()?;
        if let Some(node) = root.as_ref().and_then(|root| descend(root, place)) {
            if Value::from(node.clone()) != value {
                let rendered = self.render(&value, self.indent_at(node.start()));
                self.text.replace_range(node.start()..node.end(), &rendered);
            }
            return Ok(());
        }
        let Some((key, parent)) = place.split_last() else {
            let is_open_line = !self.text.is_empty() && !self.text.ends_with('\n');
            let lead = if is_open_line { self.newline() } else { "" };
            self.text += &format!("{lead}{}{}", self.render(&value, ""), self.newline());
            return Ok(());
        };
        self.expect(parent, Shape::Object)?;
        if !self.append(parent, &format!("{}: ", json!(key)), &value)? {
            self.set(parent, json!({ *key: value }))?;
        }
        Ok(())
    }

    /// Adds to the end of the list at `place`, which is made if need be.
    pub fn push(&mut self, place: &[&str], value: Value) -> Result<()> {
        self.expect(place, Shape::List)?;
        if !self.append(place, "", &value)? {
            self.set(place, json!([value]))?;
        }
        Ok(())
    }

    /// Takes out what is at `place`, and the objects and lists that were made only to hold it.
    pub fn remove(&mut self, place: &[&str]) -> Result<()> {
        let Some(root) = self.root()? else { return Ok(()) };
        let Some((step, parent)) = place.split_last() else {
            let end = self.text.len() - self.text[root.end()..].trim_start().len();
            self.text.replace_range(root.start()..end, "");
            return Ok(());
        };
        let Some(holder) = descend(&root, parent) else { return Ok(()) };
        let Some(index) = position(holder, step) else { return Ok(()) };
        let (spans, inside) = (spans(holder), holder.start() + 1..holder.end() - 1);
        let entry = spans[index].clone();
        let lead = self.text[..entry.start].trim_end().len();
        let is_alone = lead == inside.start && self.text[entry.end..inside.end].trim().is_empty();
        if is_alone && entry.start > inside.start {
            return self.remove(parent);
        }
        let previous = index.checked_sub(1).map(|previous| spans[previous].end);
        let comma = self.comma_after(entry.end).or_else(|| self.comma_after(previous?));
        // The line break before the entry may be what ends a comment.
        let rest_of_line = self.text[entry.end..].lines().next().unwrap_or_default();
        let is_needed = self.text[previous.unwrap_or(inside.start)..lead].contains("//")
            && !rest_of_line.trim_matches([',', ' ', '\t']).is_empty();
        let mut cuts = Vec::from_iter(comma.map(|comma| comma..comma + 1));
        cuts.push(if is_needed { entry.start } else { lead }..entry.end);
        cuts.sort_by_key(|cut| cut.start);
        cuts.into_iter().rev().for_each(|cut| self.text.replace_range(cut, ""));
        Ok(())
    }

    /// None if nothing changed. A file with nothing left in it is removed.
    pub fn finish(self) -> Result<Option<FileEdit>> {
        self.root()?;
        let mark = if self.stored.starts_with(BOM) { BOM } else { "" };
        let content = format!("{mark}{}", self.text);
        Ok(if content == self.stored {
            None
        } else if content.is_empty() && !self.path.is_symlink() {
            Some(FileEdit::remove(self.path))
        } else {
            Some(FileEdit::write(self.path, content))
        })
    }

    /// False if there is nothing at `place` to add to.
    fn append(&mut self, place: &[&str], key: &str, value: &Value) -> Result<bool> {
        let root = self.root()?;
        let Some(holder) = root.as_ref().and_then(|root| descend(root, place)) else {
            return Ok(false);
        };
        let last = spans(holder).pop();
        let end = self.text[..holder.end() - 1].trim_end().len();
        let outer = self.indent_at(holder.start());
        let (lead, indent) = match &last {
            None if end == holder.start() + 1 => (String::new(), outer.to_owned()),
            _ => {
                let indent = format!("{outer}{}", self.indent_unit());
                (format!("{}{indent}", self.newline()), indent)
            }
        };
        let trails = last.as_ref().is_some_and(|last| self.comma_after(last.end).is_some());
        let comma = if trails { "," } else { "" };
        let entry = format!("{lead}{key}{}{comma}", self.render(value, &indent));
        self.text.insert_str(end, &entry);
        if let Some(last) = last.filter(|_| !trails) {
            self.text.insert(last.end, ',');
        }
        Ok(true)
    }

    fn root(&self) -> Result<Option<Node<'_>>> {
        match parse_to_ast(&self.text, &CollectOptions::default(), &SYNTAX) {
            Ok(parsed) => Ok(parsed.value),
            Err(error) => Err(self.malformed(error.line_display(), &error.kind().to_string())),
        }
    }

    fn malformed(&self, line: usize, detail: &str) -> Error {
        malformed(&self.path, line, detail)
    }

    fn comma_after(&self, offset: usize) -> Option<usize> {
        let mut scanner = Scanner::new(&self.text[offset..], &Default::default());
        loop {
            match scanner.scan().ok()?? {
                Token::CommentLine(_) | Token::CommentBlock(_) => {}
                token => return (token == Token::Comma).then(|| offset + scanner.token_start()),
            }
        }
    }

    fn newline(&self) -> &'static str {
        if self.text.contains("\r\n") { "\r\n" } else { "\n" }
    }

    fn indent_at(&self, offset: usize) -> &str {
        indent_of(self.text[..offset].rsplit('\n').next().unwrap_or_default())
    }

    fn indent_unit(&self) -> &str {
        let keys = self.text.lines().filter(|line| line.trim_start().starts_with('"'));
        keys.map(indent_of).find(|indent| !indent.is_empty()).unwrap_or("  ")
    }

    fn render(&self, value: &Value, indent: &str) -> String {
        let layout = PrettyFormatter::with_indent(self.indent_unit().as_bytes());
        let mut writer = serde_json::Serializer::with_formatter(Vec::new(), layout);
        value.serialize(&mut writer).expect("a JSON value can be written to memory");
        let line_break = format!("{}{indent}", self.newline());
        String::from_utf8_lossy(&writer.into_inner()).replace('\n', &line_break)
    }
}

#[derive(Clone, Copy)]
pub enum Shape {
    Object,
    List,
}

fn indent_of(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

/// Of two equal keys the hosts take the last.
fn position(holder: &Node, step: &str) -> Option<usize> {
    match holder {
        Node::Object(object) => object.properties.iter().rposition(|it| it.name.as_str() == step),
        Node::Array(array) => step.parse().ok().filter(|&index| index < array.elements.len()),
        _ => None,
    }
}

fn descend<'n, 'a>(root: &'n Node<'a>, place: &[&str]) -> Option<&'n Node<'a>> {
    place.iter().try_fold(root, |node, step| match (node, position(node, step)?) {
        (Node::Object(object), index) => Some(&object.properties.get(index)?.value),
        (node, index) => node.as_array()?.elements.get(index),
    })
}

/// Where each entry of an object or a list stands in the text.
fn spans(holder: &Node) -> Vec<Range<usize>> {
    match holder {
        Node::Object(object) => object.properties.iter().map(|it| it.start()..it.end()).collect(),
        Node::Array(array) => array.elements.iter().map(|it| it.start()..it.end()).collect(),
        _ => Vec::new(),
    }
}
