//! The user's optional settings file.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use toml_edit::{Document, Item};

use super::files::read_text;
use crate::model::error::Error;
use crate::model::phrase::Language;

/// A smaller brief has no room for its own rules, and a larger one no longer arrives in one
/// request.
const BRIEF_BYTES: RangeInclusive<usize> = 3000..=60_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    #[default]
    On,
    /// Record, and say nothing unasked.
    Quiet,
    Off,
}

impl Mode {
    pub fn named(name: &str) -> Option<Self> {
        let modes = [("on", Self::On), ("quiet", Self::Quiet), ("off", Self::Off)];
        modes.into_iter().find(|(it, _)| it.eq_ignore_ascii_case(name)).map(|(_, mode)| mode)
    }
}

#[derive(Debug, Default)]
pub struct Preferences {
    pub mode: Option<Mode>,
    pub language: Option<Language>,
    /// The host to open when neither the command nor the task names one.
    pub agent: Option<String>,
    pub brief_bytes: Option<usize>,
    /// What could not be used. The other settings apply all the same.
    pub mistakes: Vec<Error>,
}

impl Preferences {
    pub fn load(path: Option<PathBuf>) -> Self {
        let Some(path) = path else { return Self::default() };
        match read_text(&path) {
            Ok(None) => Self::default(),
            Ok(Some(text)) => Self::parse(&path, &text),
            Err(error) => Self { mistakes: vec![error], ..Self::default() },
        }
    }

    fn parse(path: &Path, text: &str) -> Self {
        let mistake = |span: Option<std::ops::Range<usize>>, detail: &str| {
            let line = span.and_then(|it| text.get(..it.start)).map(|it| it.split('\n').count());
            Error::malformed(path, line, detail)
        };
        let mut preferences = Self::default();
        match Document::parse(text) {
            Ok(document) => {
                for (key, value) in document.iter() {
                    let wrong = preferences.set(key, value).err();
                    preferences.mistakes.extend(wrong.map(|detail| mistake(value.span(), &detail)));
                }
            }
            Err(error) => preferences.mistakes.push(mistake(error.span(), error.message())),
        }
        preferences
    }

    fn set(&mut self, key: &str, value: &Item) -> Result<(), String> {
        let text = value.as_str();
        match key {
            "mode" => {
                let mode = text.and_then(Mode::named);
                self.mode = Some(mode.ok_or(r#"mode must be "on", "quiet" or "off""#)?);
            }
            "language" => {
                let language = text.and_then(Language::of_locale);
                self.language = Some(language.ok_or(r#"language must be "en" or "pt""#)?);
            }
            "agent" => self.agent = Some(text.ok_or("agent must be a name in quotes")?.to_owned()),
            "brief_bytes" => {
                let bytes = value.as_integer().and_then(|it| it.try_into().ok());
                let (least, most) = BRIEF_BYTES.into_inner();
                let wrong = || format!("brief_bytes must be a number from {least} to {most}");
                self.brief_bytes =
                    Some(bytes.filter(|it| BRIEF_BYTES.contains(it)).ok_or_else(wrong)?);
            }
            _ => {
                return Err(format!("`{key}` is not one of mode, language, agent and brief_bytes"));
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ALL: &str =
        "mode = \"Quiet\"\nlanguage = \"pt-BR\"\n\nagent = \"any\"\nbrief_bytes = 4000\n";

    fn parse(text: &str) -> Preferences {
        Preferences::parse(Path::new("config.toml"), text)
    }

    #[test]
    fn a_file_saved_on_windows_reads_the_same() {
        let read = parse(&format!("\u{feff}{}", ALL.replace('\n', "\r\n")));
        assert_eq!(format!("{read:?}"), format!("{:?}", parse(ALL)));
        assert_eq!((read.mode, read.language), (Some(Mode::Quiet), Some(Language::Portuguese)));
        assert_eq!((read.agent.as_deref(), read.brief_bytes), (Some("any"), Some(4000)));
    }

    #[test]
    fn a_wrong_setting_is_named_with_its_line_and_costs_no_other() {
        let read = parse("brief_bytes = 12\nmode = \"off\"\ncolour = true\n");
        assert_eq!((read.mode, read.brief_bytes), (Some(Mode::Off), None));
        let said: Vec<_> = read.mistakes.iter().map(Error::to_string).collect();
        assert!(said[0].starts_with("config.toml:1") && said[1].starts_with("config.toml:3"));
    }

    #[test]
    fn a_file_cut_anywhere_gives_no_other_value() {
        for read in (0..ALL.len()).map(|end| parse(&ALL[..end])) {
            assert!(matches!(read.brief_bytes, None | Some(4000)), "{read:?}");
        }
    }
}
