//! Reads state files by their path in the project, and refuses any that a link leads out of it.

use std::fs;
use std::path::{Path, PathBuf};

use super::conflict;
use crate::model::error::{Error, ErrorKind, Result};
use crate::model::status::Problem;
use crate::phrase;
use crate::system::files;

/// Where `path` is on disk.
pub fn locate(root: &Path, path: &str) -> Result<PathBuf> {
    match files::inside(root, Path::new(path)) {
        Some(_) => Ok(root.join(path)),
        None => Err(Error::new(
            ErrorKind::Refused,
            phrase!("{path} leads outside the project", "{path} leva para fora do projeto"),
        )
        .hint(phrase!(
            "Move what it links to into the project.",
            "Mova o destino do link para dentro do projeto."
        ))),
    }
}

/// None if there is no such file. One with a merge conflict is refused, as either side may be true.
pub fn read(root: &Path, path: &str) -> Result<Option<String>> {
    let text =
        if root.join(path).exists() { files::read_text(&locate(root, path)?)? } else { None };
    text.map(|text| conflict::refuse(path, &text).map(|()| text)).transpose()
}

/// The text of a file that was there a moment ago.
pub fn require(root: &Path, path: &str) -> Result<String> {
    read(root, path)?.ok_or_else(|| {
        Error::new(ErrorKind::NotFound, phrase!("{path} is gone", "{path} não existe mais"))
            .hint(phrase!("Run `rethread status`.", "Execute `rethread status`."))
    })
}

/// The error for a task's own file, which may be discarded with the task.
pub fn damaged(path: &str, line: usize, detail: &str) -> Error {
    Error::malformed(Path::new(path), Some(line), detail).hint(phrase!(
        "Mend it, restore it from git, or discard it.",
        "Corrija o arquivo, restaure-o pelo git ou descarte-o."
    ))
}

/// `text` with LF line endings and ordinary spaces. It is for Markdown that is read and never
/// written back.
pub fn normalise_spacing(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n").replace('\u{a0}', " ")
}

/// The entries of `folder`, sorted. A folder that is missing has none.
pub fn names(root: &Path, folder: &str) -> Vec<String> {
    let entries = fs::read_dir(root.join(folder)).into_iter().flatten().flatten();
    let mut names: Vec<_> =
        entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
    names.sort();
    names
}

/// Reports that nothing could be read from `path`.
pub fn unreadable(root: &Path, path: &str, error: &Error) -> Problem {
    let (mut message, prefix) = (error.in_full(), root.join("").display().to_string());
    message.english = message.english.replace(&prefix, "");
    message.portuguese = message.portuguese.replace(&prefix, "");
    // `unreadable` offers the file for setting aside, which we must not do to one outside the
    // project.
    Problem { path: path.to_owned(), message, unreadable: error.kind != ErrorKind::Refused }
}

/// `name` without `suffix`, in whatever letter case it ends.
pub fn without_suffix<'a>(name: &'a str, suffix: &str) -> Option<&'a str> {
    let (stem, end) = name.split_at_checked(name.len().checked_sub(suffix.len())?)?;
    end.eq_ignore_ascii_case(suffix).then_some(stem)
}
