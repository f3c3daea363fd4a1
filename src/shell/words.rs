//! The words of a command, and how programs split them into options and operands.

use std::path::{Component, Path, PathBuf};

/// One word of a command, in the sense of the POSIX shell.
#[derive(Clone, Debug, Default)]
pub struct Word {
    /// As it was typed.
    pub raw: String,
    /// Without its quotes.
    pub text: String,
    /// It has no expansion or glob, so the program receives exactly `text`.
    pub known: bool,
}

impl Word {
    pub fn plain(text: &str) -> Self {
        Self { raw: text.into(), text: text.into(), known: true }
    }

    /// A piece of this word, such as the file in `of=file`.
    pub fn part(&self, text: &str) -> Self {
        Self { known: self.known && !text.starts_with('~'), ..Self::plain(text) }
    }

    /// The program that this word runs, without its folder, version or Windows extension.
    pub fn program(&self) -> &str {
        let name = self.text.rsplit(['/', '\\']).next().unwrap_or_default();
        let name =
            [".exe", ".cmd", ".bat"].iter().find_map(|it| name.strip_suffix(it)).unwrap_or(name);
        // As in `npx eslint@9`.
        let name = name.split_once('@').map_or(name, |(name, _)| name);
        match name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') {
            stem @ ("python" | "pip") => stem,
            _ => name,
        }
    }

    /// The absolute path that this word names, with `.` and `..` resolved by their spelling.
    pub fn path(&self, cwd: Option<&Path>) -> Option<PathBuf> {
        if !self.known || self.text.is_empty() || self.text == "-" {
            return None;
        }
        let is_whole = self.text.starts_with('/') || Path::new(&self.text).is_absolute();
        let base = if is_whole { Path::new("/") } else { cwd? };
        let mut path = PathBuf::new();
        for component in super::path_in(base, &self.text).components() {
            match component {
                Component::ParentDir => drop(path.pop()),
                component => path.push(component),
            }
        }
        // On Windows `f:a` lies in whichever folder of that drive was last used.
        if cfg!(windows) && !path.has_root() {
            return None;
        }
        // No system takes a longer path, and a chain of `cd` must not grow one without end.
        (path.as_os_str().len() <= 4096).then_some(path)
    }
}

/// Whether `word` is in `list`, whose entries are separated by white space.
pub fn listed(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace().any(|entry| entry == word)
}

/// The text of the first word, or nothing.
pub fn first(words: &[Word]) -> &str {
    words.first().map_or("", |word| &word.text)
}

pub fn after_first(words: &[Word]) -> &[Word] {
    words.get(1..).unwrap_or_default()
}

/// The words from the first operand on. The options in `valued` take the next word.
pub fn skip_options<'a>(mut words: &'a [Word], valued: &str) -> &'a [Word] {
    while first(words).starts_with(['-', '+']) {
        let option = first(words);
        words = after_first(words);
        if option == "--" {
            break;
        }
        if listed(valued, option) {
            words = after_first(words);
        }
    }
    words
}

#[derive(Default)]
pub struct Args {
    pub options: Vec<(String, Option<Word>)>,
    pub operands: Vec<Word>,
}

impl Args {
    /// Splits as getopt does. `valued` lists the options that take a value; `-i?` takes one only
    /// when it is attached.
    pub fn new(words: &[Word], valued: &str) -> Self {
        Self::split(words, valued, true)
    }

    /// Without `clusters`, `-run` is one option, as it is for Go and the compilers.
    pub fn split(words: &[Word], valued: &str, clusters: bool) -> Self {
        let mut args = Self::default();
        let mut words = words.iter();
        while let Some(word) = words.next() {
            let text = word.text.as_str();
            if text == "--" {
                args.operands.extend(words.by_ref().cloned());
            } else if text == "-" || !text.starts_with('-') {
                args.operands.push(word.clone());
            } else if text.starts_with("--") || !clusters {
                args.options.push(match text.split_once('=') {
                    Some((name, value)) => (name.into(), Some(word.part(value))),
                    None if listed(valued, text) => (text.into(), words.next().cloned()),
                    None => (text.into(), None),
                });
            } else {
                args.push_cluster(word, valued, &mut words);
            }
        }
        args
    }

    fn push_cluster(&mut self, word: &Word, valued: &str, next: &mut std::slice::Iter<Word>) {
        const LONGEST_CLUSTER: usize = 32;
        for (at, letter) in word.text.char_indices().skip(1).take(LONGEST_CLUSTER) {
            let name = format!("-{letter}");
            let rest = &word.text[at + letter.len_utf8()..];
            let attached = || (!rest.is_empty()).then(|| word.part(rest));
            if listed(valued, &name) {
                return self.options.push((name, attached().or_else(|| next.next().cloned())));
            }
            if listed(valued, &format!("{name}?")) {
                return self.options.push((name, attached()));
            }
            self.options.push((name, None));
        }
    }

    pub fn has(&self, names: &str) -> bool {
        self.options.iter().any(|(name, _)| listed(names, name))
    }

    pub fn values(&self, names: &str) -> impl Iterator<Item = &Word> {
        let named = self.options.iter().filter(move |(name, _)| listed(names, name));
        named.filter_map(|(_, value)| value.as_ref())
    }

    /// For programs like sed: the operands after the script, unless an option gave the script.
    pub fn after_script(&self, script_options: &str) -> &[Word] {
        if self.has(script_options) { &self.operands } else { after_first(&self.operands) }
    }
}
