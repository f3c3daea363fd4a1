//! Keeping this machine's folders out of what leaves it, and other machines' paths inside the
//! project.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::model::path::ProjectPath;
use crate::system::files::is_direct;

/// The first names of absolute paths on the systems that we run on. Text such as `/api/users`
/// begins with none of them, and is left alone.
const USUAL_TOPS: [&str; 18] = [
    "Applications",
    "Library",
    "Users",
    "Volumes",
    "bin",
    "etc",
    "home",
    "media",
    "mnt",
    "nix",
    "opt",
    "private",
    "root",
    "srv",
    "tmp",
    "usr",
    "var",
    "workspaces",
];

/// This machine's folders, as text may name them.
#[derive(Debug, Default)]
pub struct LocalPaths {
    /// The project roots and the home folder, each with its replacement, longest first.
    known: Vec<(String, &'static str)>,
    /// The names that an absolute path may begin with.
    tops: BTreeSet<String>,
}

impl LocalPaths {
    pub fn new(roots: impl IntoIterator<Item = PathBuf>, home: Option<PathBuf>) -> Self {
        let homes = home.into_iter().flat_map(|it| [crate::system::files::resolve(&it), it]);
        let all = roots.into_iter().map(|it| (it, ".")).chain(homes.map(|it| (it, "~")));
        let spelled = |(path, short): (PathBuf, _)| {
            (path.to_string_lossy().trim_end_matches('/').to_owned(), short)
        };
        let mut known: Vec<_> = all.map(spelled).filter(|(path, _)| !path.is_empty()).collect();
        known.sort_by_key(|(path, _)| std::cmp::Reverse(path.len()));
        let here = std::fs::read_dir("/").into_iter().flatten().flatten();
        let here = here.filter_map(|entry| entry.file_name().into_string().ok());
        // `/dev/null` is the same everywhere.
        let tops = here.chain(USUAL_TOPS.map(String::from)).filter(|it| it != "dev").collect();
        Self { known, tops }
    }

    /// `text` with paths in the project made relative, and any other cut off from its root.
    pub fn hide(&self, text: &str) -> String {
        let (mut hidden, mut done, mut from) = (String::with_capacity(text.len()), 0, 0);
        while let Some(at) = text[from..].find('/').map(|offset| from + offset) {
            from = at + 1;
            if let Some((bytes, short)) = self.path_at(&text[..at], &text[at..]) {
                hidden.extend([&text[done..at], &short]);
                (done, from) = (at + bytes, at + bytes);
            }
        }
        hidden.push_str(&text[done..]);
        // Hosts name their own folders after the project's path.
        let nested = self.known.iter().filter(|(path, _)| path.matches('/').count() > 1);
        nested.fold(hidden, |text, (path, _)| {
            text.replace(&path.replace(|c: char| !c.is_alphanumeric(), "-"), "-…")
        })
    }

    /// If an absolute path begins `rest`: how long the part to hide is, and what replaces it.
    fn path_at(&self, before: &str, rest: &str) -> Option<(usize, String)> {
        let mut last = before.chars().rev();
        let begins = match (last.next(), last.next()) {
            // An option with its value attached, as in `-I/usr/include`, or a printed `\n`.
            (Some(letter), Some('-' | '\\')) if letter.is_ascii_alphabetic() => true,
            (Some('/'), _) => before.ends_with("://"),
            (Some(c), _) => !is_in_name(c) && !matches!(c, '}' | '*' | '…'),
            (None, _) => true,
        };
        let ends_there = |path: &str| {
            let after = rest.strip_prefix(path).map(|it| it.trim_start_matches('.'));
            after.is_some_and(|it| !it.starts_with(is_in_name))
        };
        // A known folder of several names is hidden even where no path seems to begin, as after a
        // colour code.
        let is_ours = |path: &str| (begins || path.matches('/').count() > 1) && ends_there(path);
        if let Some((path, short)) = self.known.iter().find(|(path, _)| is_ours(path)) {
            return Some((path.len(), (*short).to_owned()));
        }
        let path = begins.then(|| rest.split(|c| c != '/' && !is_in_name(c)).next())??;
        let names: Vec<_> = path.split('/').filter(|name| !name.is_empty()).collect();
        let short = match names[..] {
            _ if path.starts_with("//") => return None,
            [top @ ("home" | "Users"), user, ref rest @ ..]
                if Path::new("/").join(top).join(user).exists() =>
            {
                ["~…"].iter().chain(rest).copied().collect::<Vec<_>>().join("/")
            }
            // Only the first name is hidden, so that paths which a user told apart stay different.
            [top, ref rest @ ..] if !rest.is_empty() && self.tops.contains(top) => {
                format!("…/{}", rest.join("/"))
            }
            _ => return None,
        };
        Some((path.len(), short))
    }
}

fn is_in_name(c: char) -> bool {
    c.is_alphanumeric() || "._-~@+%".contains(c)
}

/// Whether `path` is spelled as we spell a file of the project at `root`, and no link leads it out.
pub fn is_project_path(root: &Path, path: &ProjectPath) -> bool {
    let is_plain = |name: &str| {
        !matches!(name, "" | "." | "..")
            && !name.eq_ignore_ascii_case(".git")
            && !name.contains(crate::model::text::is_unprintable)
            // macOS drops these from names, and would take `.g\u{200c}it` for `.git`.
            && !name.contains(|c| matches!(c, '\u{200c}'..='\u{200f}' | '\u{206a}'..='\u{206f}' | '\u{feff}'))
    };
    path.len() <= 1024 && path.split('/').all(is_plain) && is_direct(root, &path.folder())
}
