//! Finds values in AIOX's files, whose keys are spelled in several ways.

use serde_json::{Map, Value};

use crate::formats::dates;
use crate::formats::markdown::same_name;
use crate::model::text::one_line;
use crate::model::time::Time;

/// Lookups that never fail. `currentStory`, `current_story` and `Current-Story` are one key.
pub trait Lookup {
    /// The value at a dotted path, if each key on it is there.
    fn find(&self, path: &str) -> Option<&Value>;
    /// The value at a dotted path, or null if it is missing.
    fn at(&self, path: &str) -> &Value;
    /// The value at a dotted path, to be assigned to. Missing maps on the way are made.
    fn slot(&mut self, path: &str) -> &mut Value;
    fn text(&self) -> Option<String>;
    /// A name or an id: short, and on one line.
    fn word(&self) -> Option<String>;
    fn is(&self, name: &str) -> bool;
    fn count(&self) -> Option<u32>;
    fn time(&self) -> Option<Time>;
    fn items(&self) -> &[Value];
    fn entries(&self) -> impl Iterator<Item = (&String, &Value)>;
    fn remove_key(&mut self, key: &str);
}

fn spelling<'a>(value: &'a Value, key: &'a str) -> &'a str {
    let loose = || value.entries().map(|(name, _)| name).find(|name| same_name(name, key));
    if value.get(key).is_some() { key } else { loose().map_or(key, String::as_str) }
}

impl Lookup for Value {
    fn find(&self, path: &str) -> Option<&Value> {
        path.split('.').try_fold(self, |value, key| value.get(spelling(value, key)))
    }

    fn at(&self, path: &str) -> &Value {
        self.find(path).unwrap_or(&Value::Null)
    }

    fn slot(&mut self, path: &str) -> &mut Value {
        path.split('.').fold(self, |value, key| {
            if !value.is_object() {
                *value = Map::new().into();
            }
            let key = spelling(value, key).to_owned();
            &mut value[key]
        })
    }

    fn text(&self) -> Option<String> {
        match self {
            Value::String(text) if !text.trim().is_empty() => Some(text.clone()),
            Value::Number(number) => Some(number.to_string()),
            _ => None,
        }
    }

    fn word(&self) -> Option<String> {
        self.text().map(|text| one_line(&text, 240)).filter(|word| !word.is_empty())
    }

    fn is(&self, name: &str) -> bool {
        self.as_str().is_some_and(|text| same_name(text, name))
    }

    fn count(&self) -> Option<u32> {
        self.word()?.parse().ok()
    }

    fn time(&self) -> Option<Time> {
        dates::parse(&self.text()?)
    }

    fn items(&self) -> &[Value] {
        self.as_array().map_or(&[], Vec::as_slice)
    }

    fn entries(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.as_object().into_iter().flatten()
    }

    fn remove_key(&mut self, key: &str) {
        if let Some(map) = self.as_object_mut() {
            map.retain(|name, _| !same_name(name, key));
        }
    }
}
