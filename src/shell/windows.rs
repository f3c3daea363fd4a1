//! Paths as the shells on Windows spell them.

use std::path::{Path, PathBuf};

/// The path that a host or a shell means by `text`, in `folder`. On Windows, Git
/// Bash's `/c/work` is `C:/work`, and so is the `/C:/work` of a URL.
pub fn path_in(folder: &Path, text: &str) -> PathBuf {
    let on_drive = cfg!(windows).then(|| with_drive(text)).flatten();
    folder.join(on_drive.as_deref().unwrap_or(text))
}

fn with_drive(text: &str) -> Option<String> {
    let (letter, rest) = text.strip_prefix('/')?.split_at_checked(1)?;
    let rest = rest.strip_prefix(':').unwrap_or(rest);
    let rest = if rest.is_empty() { rest } else { rest.strip_prefix('/')? };
    letter
        .bytes()
        .all(|it| it.is_ascii_alphabetic())
        .then(|| format!("{}:/{rest}", letter.to_uppercase()))
}

/// Whether `path` begins as only a Windows path does: with a drive, or with a server's name.
pub fn is_on_drive(path: &Path) -> bool {
    matches!(
        path.as_os_str().as_encoded_bytes(),
        [b'A'..=b'Z' | b'a'..=b'z', b':', b'/' | b'\\', ..] | [b'\\', b'\\', ..]
    )
}

/// `path` with `/` between its names, which every shell and every host takes.
pub fn with_slashes(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

/// The Windows `path` as one word that bash and PowerShell both take for a program. To PowerShell a
/// word that begins with a quote is only a string, so each name is quoted by itself. `quote` is
/// used where it can be: `cmd` knows only the double one.
pub fn program_word(path: &str, quote: char) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "._-:+~".contains(c);
    let quoted = |name: &str| match name {
        _ if name.chars().all(is_plain) => name.to_owned(),
        _ if name.contains(['$', '`']) => format!("'{}'", name.replace('\'', r#"'"'"'"#)),
        _ if name.contains(['\'', '’']) => format!("\"{name}\""),
        _ => format!("{quote}{name}{quote}"),
    };
    Vec::from_iter(path.split(['/', '\\']).map(quoted)).join("/")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_letter_at_the_root_is_a_drive() {
        let spellings = ["/c/work/a", "/C:/work/a", "/d", "/cd/a", "/é/a", "c/a", "/"];
        let drives = Vec::from_iter(spellings.into_iter().filter_map(with_drive));
        assert_eq!(drives, ["C:/work/a", "C:/work/a", "D:/"]);
        let expected = if cfg!(windows) { "C:/a" } else { "/c/a" };
        assert_eq!(path_in(Path::new("/home"), "/c/a"), Path::new(expected));
    }

    #[test]
    fn a_program_is_one_word_that_begins_with_no_quote() {
        assert_eq!(program_word(r"C:\Users\Zoë\r.exe", '"'), "C:/Users/Zoë/r.exe");
        for name in ["Program Files (x86)", "O'Neill & co", "it's $5"] {
            let word = program_word(&format!(r"C:\{name}\r.exe"), '\'');
            assert!(word.starts_with("C:/"));
            assert_eq!(shlex::split(&word).unwrap(), [format!("C:/{name}/r.exe")]);
        }
    }
}
