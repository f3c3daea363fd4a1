//! Keeping this machine's folders out of what leaves it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::windows_paths::WindowsPaths;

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
    windows: Option<WindowsPaths>,
}

impl LocalPaths {
    pub fn new(roots: impl IntoIterator<Item = PathBuf>, home: Option<PathBuf>) -> Self {
        let homes = home.into_iter().flat_map(|it| [crate::system::files::resolve(&it), it]);
        let all = roots.into_iter().map(|it| (it, ".")).chain(homes.map(|it| (it, "~")));
        let spelled = |(path, short): (PathBuf, _)| {
            (path.to_string_lossy().trim_end_matches('/').to_owned(), short)
        };
        let mut known: Vec<_> = all.map(spelled).filter(|(path, _)| !path.is_empty()).collect();
        // On macOS, `/tmp` and `/var` are links into `/private`, and people write the short form.
        let linked = |(path, short): &(String, _)| {
            Some((format!("/{}", path.strip_prefix("/private/")?), *short))
        };
        known.extend(Vec::from_iter(known.iter().filter_map(linked)));
        known.sort_by_key(|(path, _)| std::cmp::Reverse(path.len()));
        let here = std::fs::read_dir("/").into_iter().flatten().flatten();
        let here = here.filter_map(|entry| entry.file_name().into_string().ok());
        // `/dev/null` is the same everywhere.
        let tops = here.chain(USUAL_TOPS.map(String::from)).filter(|it| it != "dev").collect();
        Self { windows: WindowsPaths::new(&known), known, tops }
    }

    /// `text` with paths in the project made relative, and any other cut off from its root.
    pub fn hide(&self, text: &str) -> String {
        let rest = self.windows.as_ref().map(|windows| windows.hide(text));
        let text = rest.as_deref().unwrap_or(text);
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
        let nested = self.known.iter().filter(|(path, _)| path.matches(['/', '\\']).count() > 1);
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

pub(super) fn is_in_name(c: char) -> bool {
    c.is_alphanumeric() || "._-~@+%".contains(c)
}
