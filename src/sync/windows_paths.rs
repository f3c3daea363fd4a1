//! Hiding the absolute paths of a Windows machine, which text spells in many ways: with either
//! slash or with doubled ones, in any case, and as Git Bash, Cygwin and WSL name a drive.

use regex::{Captures, Regex};

use super::local_paths::is_in_name;

const SLASH: &str = r"[\\/]+";
/// What `canonicalize` puts before a drive.
const VERBATIM: &str = r"(?:\\+\?\\+)?";

#[derive(Debug)]
pub struct WindowsPaths {
    /// Each with its replacement.
    known: Vec<(Regex, &'static str)>,
    /// A drive and the first name on it, or a user's folder.
    other: Regex,
}

impl WindowsPaths {
    /// None unless one of the `known` folders is spelled as on Windows.
    pub fn new(known: &[(String, &'static str)]) -> Option<Self> {
        // Text such as `/r/rust/wiki` names no drive, unless one of our folders is on that drive.
        let drives = known.iter().filter_map(|(path, _)| path.split_once(':')?.0.chars().last());
        let drives = String::from_iter(drives.filter(char::is_ascii_alphabetic));
        let known = known.iter().filter_map(|(path, short)| Some((spellings_of(path)?, *short)));
        let known = Some(Vec::from_iter(known)).filter(|it| !it.is_empty())?;
        let drive = format!(r"(?:{VERBATIM}[a-z]:(?:\\+|/)|/[c{drives}]/)");
        let name = r#"[^\\/\x00- "'`]+"#;
        let other = Regex::new(&format!("(?i){drive}(?:(users){SLASH}{name}|{name}({SLASH}))"));
        Some(Self { known, other: other.ok()? })
    }

    pub fn hide(&self, text: &str) -> String {
        let text = self.known.iter().fold(text.to_owned(), |text, (folder, short)| {
            replace(&text, folder, |_, (_, after)| {
                let ends_there = !after.trim_start_matches('.').starts_with(is_in_name);
                ends_there.then(|| (*short).to_owned())
            })
        });
        replace(&text, &self.other, |found, (before, _)| {
            let short = found.get(2).map_or("~…".to_owned(), |it| format!("…{}", it.as_str()));
            (!before.ends_with(|c| is_in_name(c) || matches!(c, '/' | '…'))
                || before.ends_with("://")
                || before.ends_with(":///"))
            .then_some(short)
        })
    }
}

fn spellings_of(path: &str) -> Option<Regex> {
    let path = path.strip_prefix(r"\\?\").unwrap_or(path);
    let (start, rest) = match path.as_bytes() {
        [drive, b':', b'\\' | b'/', ..] if drive.is_ascii_alphabetic() => {
            let drive = char::from(*drive);
            (format!("(?:{VERBATIM}{drive}:|(?:/mnt|/cygdrive)?/{drive}){SLASH}"), &path[3..])
        }
        [b'\\', b'\\', ..] => (r"[\\/]{2,}".to_owned(), path.strip_prefix(r"\\")?),
        _ => return None,
    };
    let names =
        Vec::from_iter(rest.split(['\\', '/']).filter(|it| !it.is_empty()).map(regex::escape));
    Regex::new(&format!("(?i){start}{}", names.join(SLASH))).ok().filter(|_| !names.is_empty())
}

/// `with` is given each match and the text on both sides of it. None leaves the match as it is.
fn replace(
    text: &str,
    pattern: &Regex,
    with: impl Fn(&Captures, (&str, &str)) -> Option<String>,
) -> String {
    let replaced = pattern.replace_all(text, |found: &Captures| {
        let whole = found.get_match();
        let around = (&text[..whole.start()], &text[whole.end()..]);
        with(found, around).unwrap_or_else(|| whole.as_str().to_owned())
    });
    replaced.into_owned()
}
