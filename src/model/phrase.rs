//! Sentences for people, in each language we speak.

use std::fmt;

/// A language that people can read us in. Briefs and JSON are always English.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Language {
    #[default]
    English,
    Portuguese,
}

impl Language {
    /// The language of a locale such as `pt_BR.UTF-8`, if we speak it.
    pub fn of_locale(locale: &str) -> Option<Self> {
        match locale.get(..2)?.to_lowercase().as_str() {
            "en" => Some(Self::English),
            "pt" => Some(Self::Portuguese),
            _ => None,
        }
    }
}

/// One message in every language. It displays and serialises as English.
#[derive(Clone, Debug, PartialEq, Eq, schemars::JsonSchema)]
#[schemars(with = "String")]
pub struct Phrase {
    pub english: String,
    pub portuguese: String,
}

/// Builds a [`Phrase`] from an English and a Brazilian Portuguese format string, so that a missing
/// translation does not compile. Both take the same arguments.
#[macro_export]
macro_rules! phrase {
    ($english:literal, $portuguese:literal $(, $argument:expr)* $(,)?) => {
        $crate::model::phrase::Phrase {
            english: format!($english $(, $argument)*),
            portuguese: format!($portuguese $(, $argument)*),
        }
    };
}

impl Phrase {
    pub fn say(&self, language: Language) -> &str {
        match language {
            Language::English => &self.english,
            Language::Portuguese => &self.portuguese,
        }
    }

    /// This phrase and then `next`, a space apart.
    pub fn then(self, next: &Phrase) -> Phrase {
        Phrase {
            english: format!("{} {}", self.english, next.english),
            portuguese: format!("{} {}", self.portuguese, next.portuguese),
        }
    }
}

impl fmt::Display for Phrase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.english)
    }
}

impl serde::Serialize for Phrase {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.english)
    }
}
