//! Parses YAML into a tree of bounded size, in which `11.10` stays text because it may be a story
//! id.

use std::collections::HashMap;

use serde_json::{Map, Value};
use serde_saphyr::granit_parser::{Event, Parser, ScalarStyle, StrInput};

use super::lookup::Lookup;
use crate::formats::markdown;

const DEPTH_LIMIT: usize = 64;
/// How much anchors and aliases may copy, in bytes of text plus a share for each value.
const COPY_LIMIT: usize = 1 << 20;

/// Why a text is not YAML that AIOX could load.
#[derive(Clone, Debug, PartialEq)]
pub struct Damage {
    /// Counted from 1.
    pub line: usize,
    pub detail: String,
}

/// Every scalar but `null` and a plain whole number becomes a string, spelled as in the file.
pub fn parse(text: &str) -> Result<Value, Damage> {
    let parser = Parser::new_from_str(text.trim_start_matches('\u{feff}'));
    let mut builder = TreeBuilder { parser, anchors: HashMap::new(), copied: 0, line: 1 };
    let root = builder.value(0)?.unwrap_or_default();
    match builder.value(0)? {
        None | Some(Value::Null) => Ok(root),
        Some(_) => Err(builder.damage("a second document")),
    }
}

/// The lines above the damage, and what they hold.
pub fn salvage<'a>(text: &'a str, damage: &Damage) -> (&'a str, Value) {
    // A parser may notice a fault some lines late, so the part above can be damaged too.
    let mut line = damage.line;
    for _ in 0..4 {
        let starts = markdown::lines(text, 0).take(line).map(|(start, _)| start);
        let above = &text[..starts.last().unwrap_or(0)];
        match parse(above) {
            Ok(value) => return (above, value),
            Err(earlier) => line = earlier.line.min(line.saturating_sub(1)),
        }
    }
    ("", Value::Null)
}

struct TreeBuilder<'a> {
    parser: Parser<'a, StrInput<'a>>,
    anchors: HashMap<usize, Value>,
    copied: usize,
    line: usize,
}

impl TreeBuilder<'_> {
    /// The next value, or None at the end of a collection or of the text.
    fn value(&mut self, depth: usize) -> Result<Option<Value>, Damage> {
        if depth > DEPTH_LIMIT {
            return Err(self.too_deep());
        }
        while let Some(next) = self.parser.next() {
            let (event, span) =
                next.map_err(|error| Damage { line: error.marker().line(), detail: error.info() })?;
            self.line = span.start.line();
            let (value, anchor) = match event {
                Event::Scalar { value, style, anchor_id, .. } => (scalar(&value, style), anchor_id),
                Event::SequenceStart { anchor_id, .. } => (self.sequence(depth + 1)?, anchor_id),
                Event::MappingStart { anchor_id, .. } => (self.mapping(depth + 1)?, anchor_id),
                Event::Alias { anchor_id, .. } => {
                    let target = self.anchors.get(&anchor_id).cloned();
                    let target = target.ok_or_else(|| self.damage("an alias that holds itself"))?;
                    self.charge(&target, depth)?;
                    return Ok(Some(target));
                }
                Event::SequenceEnd { .. } | Event::MappingEnd { .. } => break,
                _ => continue,
            };
            if anchor != 0 {
                self.charge(&value, depth)?;
                self.anchors.insert(anchor, value.clone());
            }
            return Ok(Some(value));
        }
        Ok(None)
    }

    fn sequence(&mut self, depth: usize) -> Result<Value, Damage> {
        std::iter::from_fn(|| self.value(depth).transpose()).collect()
    }

    fn mapping(&mut self, depth: usize) -> Result<Value, Damage> {
        let mut map = Map::new();
        while let Some(key) = self.value(depth)? {
            let key = key.text().unwrap_or_else(|| key.to_string());
            if map.contains_key(&key) {
                return Err(self.damage("a key that appears twice"));
            }
            map.insert(key, self.value(depth)?.unwrap_or_default());
        }
        Ok(map.into())
    }

    /// Counts a copy of `value` against the limits.
    fn charge(&mut self, value: &Value, depth: usize) -> Result<(), Damage> {
        self.copied += 16 + value.as_str().map_or(0, str::len);
        if depth > DEPTH_LIMIT {
            return Err(self.too_deep());
        }
        if self.copied > COPY_LIMIT {
            return Err(self.damage("aliases that expand past the limit of 1 MiB"));
        }
        self.copied += value.entries().map(|(key, _)| key.len()).sum::<usize>();
        let mut children = value.items().iter().chain(value.entries().map(|(_, child)| child));
        children.try_for_each(|child| self.charge(child, depth + 1))
    }

    fn too_deep(&self) -> Damage {
        self.damage(&format!("nesting past the limit of {DEPTH_LIMIT} levels"))
    }

    fn damage(&self, detail: &str) -> Damage {
        Damage { line: self.line, detail: detail.to_owned() }
    }
}

fn scalar(text: &str, style: ScalarStyle) -> Value {
    match (style, text.parse::<u32>()) {
        (ScalarStyle::Plain { .. }, _) if matches!(text, "" | "~" | "null" | "Null" | "NULL") => {
            Value::Null
        }
        (ScalarStyle::Plain { .. }, Ok(number)) if number.to_string() == text => number.into(),
        _ => text.into(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn scalars_keep_their_spelling() {
        let value = parse("a: 11.10\nb: 007\nc: 7\nd: no\ne:\n1: &x [~, 'null']\nf: *x").unwrap();
        let list = json!([null, "null"]);
        let expected =
            json!({"a": "11.10", "b": "007", "c": 7, "d": "no", "e": null, "1": list, "f": list});
        assert_eq!(value, expected);
    }

    #[test]
    fn aliases_and_nesting_are_bounded() {
        let level = |n: usize| format!("k{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(9));
        let laughs = format!("k0: &a0 ha\n{}", (1..20).map(level).collect::<String>());
        assert!(parse(&laughs).unwrap_err().detail.contains("aliases"));
        let link = |n: usize| format!("k{n}: &a{n} [*a{}]\n", n - 1);
        let chain = format!("k0: &a0 x\n{}", (1..200).map(link).collect::<String>());
        assert!(parse(&chain).unwrap_err().detail.contains("nesting"));
        for text in ["[".repeat(100_000), "- ".repeat(100_000), "a: &a [*a]".to_owned()] {
            assert!(parse(&text).is_err());
        }
    }

    #[test]
    fn damage_names_its_line_and_spares_what_is_above() {
        for text in ["a: 1\nb: 2\na: 3\n", "a: 1\nb: 2\nc: 'cut", "a: 1\nb: 2\nc: [x,\n"] {
            let damage = parse(text).unwrap_err();
            assert_eq!(damage.line, 3, "{text}");
            assert_eq!(salvage(text, &damage).1, json!({"a": 1, "b": 2}));
        }
    }
}
