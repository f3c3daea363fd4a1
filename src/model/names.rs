//! Which file names can exist on a system, and which of them it takes for one.

use unicode_normalization::UnicodeNormalization;

use super::phrase::Phrase;
use crate::phrase;

const LONGEST_NAME: usize = 255;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum System {
    Linux,
    MacOs,
    Windows,
}

/// The rules for names in one folder.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NameRules {
    pub system: System,
    /// This depends on the file system, whatever the operating system is.
    pub ignores_case: bool,
}

/// Why a name cannot exist.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flaw {
    TooLong,
    Character(char),
    Ending,
    Reserved,
    Decomposed,
}

impl NameRules {
    /// `name` is one part of a path.
    pub fn flaw(self, name: &str) -> Option<Flaw> {
        let (length, flaw) = match self.system {
            System::Linux => (name.len(), None),
            System::MacOs => {
                (name.encode_utf16().count(), (composed(name) != name).then_some(Flaw::Decomposed))
            }
            System::Windows => (name.encode_utf16().count(), flaw_on_windows(name)),
        };
        flaw.or((length > LONGEST_NAME).then_some(Flaw::TooLong))
    }

    /// Whether two spellings can name one file.
    pub fn folds(self) -> bool {
        self.ignores_case || self.system == System::MacOs
    }

    /// Equal for all the spellings that name one file.
    pub fn folded(self, name: &str) -> String {
        let name =
            if self.system == System::MacOs { name.nfd().collect() } else { name.to_owned() };
        match self.system {
            _ if !self.ignores_case => name,
            // NTFS maps a letter to one capital, so it tells `ß` from `ss`.
            System::Windows => name.chars().map(single_capital).collect(),
            _ => name.to_lowercase().to_uppercase(),
        }
    }
}

impl Flaw {
    pub fn reason(self) -> Phrase {
        match self {
            Self::TooLong => phrase!(
                "a name in it is too long for this system",
                "um nome nele é longo demais para este sistema"
            ),
            Self::Character(character) => phrase!(
                "Windows allows no `{character}` in a name",
                "o Windows não permite `{character}` em um nome"
            ),
            Self::Ending => phrase!(
                "Windows allows no dot or space at the end of a name",
                "o Windows não permite ponto nem espaço no fim de um nome"
            ),
            Self::Reserved => {
                phrase!("Windows reserves a name in it", "o Windows reserva um nome nele")
            }
            Self::Decomposed => phrase!(
                "its accents are separate characters, which git on macOS cannot keep",
                "seus acentos são caracteres separados, o que o git no macOS não preserva"
            ),
        }
    }
}

fn flaw_on_windows(name: &str) -> Option<Flaw> {
    let forbidden = name.chars().find(|c| r#"<>:"\|?*"#.contains(*c) || *c < ' ');
    // A device is meant whatever extension follows its name.
    let stem =
        name.split('.').next().unwrap_or_default().trim_end_matches(' ').to_ascii_uppercase();
    let port = stem.strip_prefix("COM").or(stem.strip_prefix("LPT"));
    let is_reserved = ["CON", "PRN", "AUX", "NUL", "CONIN$", "CONOUT$"].contains(&stem.as_str())
        || port.is_some_and(|it| it.chars().count() == 1 && "123456789¹²³".contains(it))
        // This is the short name of `.git`.
        || name.eq_ignore_ascii_case("git~1");
    forbidden
        .map(Flaw::Character)
        .or(name.ends_with(['.', ' ']).then_some(Flaw::Ending))
        .or(is_reserved.then_some(Flaw::Reserved))
}

fn single_capital(letter: char) -> char {
    let mut capitals = letter.to_uppercase();
    capitals.next().filter(|_| capitals.next().is_none()).unwrap_or(letter)
}

/// `text` with each accent joined to its letter, as git on macOS reports names.
pub fn composed(text: &str) -> String {
    // Apple's conversion, which git uses, leaves these ranges as they are.
    let is_kept = |c| matches!(c, '\u{2000}'..='\u{2fff}' | '\u{f900}'..='\u{faff}' | '\u{2f800}'..='\u{2faff}');
    let mut whole = String::with_capacity(text.len());
    for part in text.split_inclusive(is_kept) {
        let (plain, kept) = part.split_at(part.trim_end_matches(is_kept).len());
        whole.extend(plain.nfc().chain(kept.chars()));
    }
    whole
}

#[cfg(test)]
mod tests {
    use super::*;

    const LINUX: NameRules = NameRules { system: System::Linux, ignores_case: false };
    const MACOS: NameRules = NameRules { system: System::MacOs, ignores_case: true };
    const WINDOWS: NameRules = NameRules { system: System::Windows, ignores_case: true };

    #[test]
    fn windows_alone_refuses_its_devices_characters_and_endings() {
        let devices = ["CON", "nul.txt", "Aux .tar.gz", "com1", "LPT².c", "conout$", "GIT~1"];
        let characters = [("C:", ':'), ("a:stream", ':'), (r"..\x", '\\'), ("why?", '?')];
        let flawed = (devices.map(|it| (it, Flaw::Reserved)).into_iter())
            .chain(characters.map(|(name, it)| (name, Flaw::Character(it))))
            .chain(["notes.", "notes ", ".git.", ".. "].map(|it| (it, Flaw::Ending)));
        for (name, flaw) in flawed {
            let found = [WINDOWS, MACOS, LINUX].map(|rules| rules.flaw(name));
            assert_eq!(found, [Some(flaw), None, None], "{name}");
        }
        for name in ["console", "com", "com12", "my.con", ".nul", " a", "a b.c", "ação~1", "日本"]
        {
            assert_eq!(WINDOWS.flaw(name), None, "{name}");
        }
    }

    #[test]
    fn length_is_counted_in_each_systems_own_units() {
        let found = |name: String| [LINUX, MACOS, WINDOWS].map(|rules| rules.flaw(&name));
        assert_eq!(found("a".repeat(255)), [None; 3]);
        assert_eq!(found("日".repeat(100)), [Some(Flaw::TooLong), None, None]);
        assert_eq!(found("a".repeat(256)), [Some(Flaw::TooLong); 3]);
    }

    #[test]
    fn case_and_accents_make_one_name_only_where_the_system_says_so() {
        let exact_macos = NameRules { ignores_case: false, ..MACOS };
        for (one, other, is_one) in [
            ("Makefile", "makefile", [false, true, false, true]),
            ("AÇÃO", "ação", [false, true, false, true]),
            ("é", "e\u{301}", [false, true, true, false]),
            ("É", "e\u{301}", [false, true, false, false]),
            ("straße", "STRASSE", [false, true, false, false]),
            ("é", "e", [false; 4]),
        ] {
            let all = [LINUX, MACOS, exact_macos, WINDOWS];
            assert_eq!(all.map(|it| it.folded(one) == it.folded(other)), is_one, "{one} {other}");
        }
    }

    #[test]
    fn accents_are_joined_as_git_joins_them() {
        assert_eq!(
            composed("ac\u{327}a\u{303}o/\u{2126}e\u{301}\u{f900}"),
            "ação/\u{2126}é\u{f900}"
        );
        assert_eq!(MACOS.flaw("e\u{301}"), Some(Flaw::Decomposed));
        assert_eq!([MACOS.flaw("é\u{2126}"), WINDOWS.flaw("e\u{301}")], [None; 2]);
    }
}
