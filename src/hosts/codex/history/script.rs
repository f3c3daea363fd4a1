//! The tool calls in a script of code mode, as far as their inputs are written out in it.
//!
//! A transcript records a call in a script only once it has ended, and some calls never.

use std::collections::HashMap;

use serde_json::{Map, Value};

/// Deeper than any tool's input.
const DEPTH_LIMIT: usize = 16;
/// More uses of named values than a script makes. Each is a copy.
const COPY_LIMIT: usize = 64;

/// Each `tools.NAME(INPUT)` in `source`. A part of an input that is computed reads as null.
pub fn calls(source: &str) -> Vec<(String, Value)> {
    let mut script = Script { rest: source, constants: HashMap::new(), copies: 0 };
    let mut calls = Vec::new();
    while script.peek().is_some() {
        match script.token() {
            "tools" if script.take('.') => {
                let name = script.token();
                if script.take('(') {
                    calls.push((name.to_owned(), script.value(0)));
                }
            }
            "const" | "let" | "var" => {
                let name = script.token();
                if script.take('=')
                    && script.peek().is_some_and(is_quote)
                    && let Value::String(text) = script.value(0)
                {
                    script.constants.insert(name, text);
                }
            }
            _ => {}
        }
    }
    calls
}

struct Script<'a> {
    rest: &'a str,
    constants: HashMap<&'a str, String>,
    copies: usize,
}

fn is_quote(c: char) -> bool {
    matches!(c, '"' | '\'' | '`')
}

impl<'a> Script<'a> {
    /// The next character that is not blank or in a comment.
    fn peek(&mut self) -> Option<char> {
        loop {
            self.rest = self.rest.trim_start();
            let end = match self.rest.get(..2) {
                Some("//") => "\n",
                Some("/*") => "*/",
                _ => return self.rest.chars().next(),
            };
            self.rest = self.rest[2..].split_once(end).map_or("", |(_, rest)| rest);
        }
    }

    fn take(&mut self, mark: char) -> bool {
        self.peek() == Some(mark) && !self.token().is_empty()
    }

    /// A word, a string with its quotes, or one other character.
    fn token(&mut self) -> &'a str {
        let is_word = |c: char| c.is_alphanumeric() || matches!(c, '_' | '$');
        let length = match self.peek() {
            None => 0,
            Some(quote) if is_quote(quote) => {
                let mut is_escaped = false;
                let end = self.rest[1..].find(|c| {
                    let ends = c == quote && !is_escaped;
                    is_escaped = c == '\\' && !is_escaped;
                    ends
                });
                end.map_or(self.rest.len(), |end| end + 2)
            }
            Some(c) if is_word(c) => self.rest.find(|c| !is_word(c)).unwrap_or(self.rest.len()),
            Some(c) => c.len_utf8(),
        };
        let token;
        (token, self.rest) = self.rest.split_at(length);
        token
    }

    fn value(&mut self, depth: usize) -> Value {
        let value = match self.peek() {
            None | Some(',' | ')' | ']' | '}') => Value::Null,
            Some('{') if depth < DEPTH_LIMIT => {
                let mut object = Map::new();
                self.entries('}', |script| {
                    let key = script.token();
                    let value =
                        if script.take(':') { script.value(depth + 1) } else { script.named(key) };
                    object.insert(key.trim_matches(is_quote).to_owned(), value);
                });
                object.into()
            }
            Some('[') if depth < DEPTH_LIMIT => {
                let mut list = Vec::new();
                self.entries(']', |script| list.push(script.value(depth + 1)));
                list.into()
            }
            Some('{' | '[' | '(') => Value::Null,
            Some(c) if is_quote(c) => string(self.token()).into(),
            Some(_) => {
                let word = self.token();
                serde_json::from_str(word).unwrap_or_else(|_| self.named(word))
            }
        };
        if matches!(self.peek(), Some('+' | '.' | '(' | '[' | '?')) { Value::Null } else { value }
    }

    fn named(&mut self, name: &str) -> Value {
        self.copies += 1;
        self.constants.get(name).filter(|_| self.copies <= COPY_LIMIT).cloned().into()
    }

    /// Reads a list from its opening bracket to `close`, passing over what `entry` leaves of each.
    fn entries(&mut self, close: char, mut entry: impl FnMut(&mut Self)) {
        self.token();
        while self.peek().is_some() && !self.take(close) {
            entry(self);
            let mut nesting = 0_usize;
            loop {
                match self.token() {
                    "(" | "[" | "{" => nesting += 1,
                    ")" | "]" | "}" if nesting > 0 => nesting -= 1,
                    "," if nesting == 0 => break,
                    "" | ")" | "]" | "}" => return,
                    _ => {}
                }
            }
        }
    }
}

/// None for a template with a part that is computed.
fn string(token: &str) -> Option<String> {
    if let Ok(text) = serde_json::from_str(token) {
        return Some(text);
    }
    let quote = token.chars().next()?;
    let mut chars = token[1..].strip_suffix(quote)?.chars();
    let mut text = String::new();
    while let Some(c) = chars.next() {
        text.push(match c {
            '$' if quote == '`' && chars.as_str().starts_with('{') => return None,
            '\\' => match chars.next()? {
                '\n' => continue,
                'n' => '\n',
                't' => '\t',
                'r' => '\r',
                kind @ ('x' | 'u') => {
                    let digits = chars.by_ref().take(if kind == 'x' { 2 } else { 4 });
                    char::from_u32(u32::from_str_radix(&String::from_iter(digits), 16).ok()?)?
                }
                other => other,
            },
            plain => plain,
        });
    }
    Some(text)
}
