//! JSON from a host, decoded a field at a time, so that one odd field costs only itself.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;

use serde::de::{Deserialize, Deserializer, Error, Visitor};
use serde_json::value::RawValue;

/// A field of any type, or an absent one. It is only decoded when asked for.
#[derive(Clone, Copy, Debug, Default, serde::Deserialize)]
pub struct Field<'a>(#[serde(borrow)] Option<&'a RawValue>);

impl<'a> Field<'a> {
    /// Absent unless `json` is valid.
    pub fn parse(json: &'a str) -> Self {
        serde_json::from_str(json).unwrap_or_default()
    }

    /// None if it is absent, null or of another type.
    pub fn get<T: Deserialize<'a>>(self) -> Option<T> {
        serde_json::from_str(self.0?.get()).ok()
    }

    /// The field as it was written; empty if it is absent.
    pub fn json(self) -> &'a str {
        self.0.map_or("", RawValue::get)
    }

    pub fn or_default<T: Deserialize<'a> + Default>(self) -> T {
        self.get().unwrap_or_default()
    }

    /// Empty unless it is a string.
    pub fn text(self) -> Cow<'a, str> {
        match self.json().strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
            Some(plain) if !plain.contains('\\') => Cow::Borrowed(plain),
            Some(_) => self.or_default::<Lossy>().0,
            None => Cow::Borrowed(""),
        }
    }

    /// None unless it is a string with something in it.
    pub fn string(self) -> Option<String> {
        Some(self.text().into_owned()).filter(|text| !text.is_empty())
    }

    /// The sum of the numbers under `keys`.
    pub fn sum(self, keys: &[&str]) -> u64 {
        keys.iter().map(|key| self.field(key).or_default()).fold(0, u64::saturating_add)
    }

    pub fn is_true(self) -> bool {
        self.get() == Some(true)
    }

    pub fn is_present(self) -> bool {
        self.0.is_some()
    }

    /// The field `key` of this one. It is absent unless this one is an object.
    pub fn field(self, key: &str) -> Self {
        self.or_default::<Object>().field(key)
    }

    /// The items of a list that are of type `T`.
    pub fn items<T: Deserialize<'a>>(self) -> impl Iterator<Item = T> {
        let one_by_one = || self.or_default::<Vec<Field>>().into_iter().filter_map(Field::get);
        self.get::<Vec<T>>().unwrap_or_else(|| one_by_one().collect()).into_iter()
    }
}

/// An object whose keys are looked up by name, for where the names are data.
#[derive(Default, serde::Deserialize)]
pub struct Object<'a>(#[serde(borrow)] BTreeMap<Lossy<'a>, Field<'a>>);

impl<'a> Object<'a> {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn field(&self, key: &str) -> Field<'a> {
        self.0.iter().find(|(name, _)| name.0 == key).map(|(_, field)| *field).unwrap_or_default()
    }
}

/// A string that may hold half a surrogate pair, as JavaScript writes when it cuts an emoji.
#[derive(Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Lossy<'a>(pub Cow<'a, str>);

impl<'de: 'a, 'a> Deserialize<'de> for Lossy<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Bytes;

        impl<'de> Visitor<'de> for Bytes {
            type Value = Lossy<'de>;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a string")
            }

            fn visit_borrowed_bytes<E: Error>(self, bytes: &'de [u8]) -> Result<Self::Value, E> {
                Ok(Lossy(decode(bytes)))
            }

            fn visit_bytes<E: Error>(self, bytes: &[u8]) -> Result<Self::Value, E> {
                Ok(Lossy(decode(bytes).into_owned().into()))
            }
        }

        deserializer.deserialize_bytes(Bytes)
    }
}

/// The strict check is several times faster, and nearly always passes.
fn decode(bytes: &[u8]) -> Cow<'_, str> {
    str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
}

/// Declares a struct of [`Field`]s, which any JSON object can be read as.
///
/// Each look into a field scans it again, so the field that holds the bulk of a record may be
/// given a type, after a semicolon. An object in which that field has another type cannot be read.
macro_rules! fields {
    ($(#[$attribute:meta])* $visibility:vis struct $name:ident {
        $($(#[$field_attribute:meta])* $field:ident),* $(,)?
        $(; $typed:ident: $type:ty $(,)?)?
    }) => {
        #[derive(Default, serde::Deserialize)]
        #[serde(default)]
        $(#[$attribute])*
        $visibility struct $name<'a> {
            $(#[serde(borrow)] $(#[$field_attribute])*
            $visibility $field: $crate::hosts::json::Field<'a>,)*
            $(#[serde(borrow)] $visibility $typed: $type)?
        }
    };
}
pub(super) use fields;

#[cfg(test)]
mod tests {
    fields! { struct Sample { cut, number, list, absent } }

    #[test]
    fn an_odd_field_costs_only_itself() {
        let json = r#"{"cut": "a\ud83d\n", "number": 7, "list": [1, "two", 3], "new": {}}"#;
        let sample: Sample = serde_json::from_str(json).unwrap();
        assert_eq!(sample.cut.text().replace('\u{fffd}', ""), "a\n");
        assert_eq!((sample.number.string(), sample.number.get()), (None, Some(7)));
        assert_eq!(sample.list.items::<u8>().collect::<Vec<_>>(), [1, 3]);
        assert!(!sample.absent.is_present() && sample.list.text().is_empty());
    }
}
