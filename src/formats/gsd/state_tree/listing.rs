//! The listing of a folder, in which names are looked up in any letter case.

use std::path::Path;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Entry {
    /// Relative to the project.
    pub path: String,
    pub is_folder: bool,
    pub(super) is_link: bool,
}

/// A folder's entries by name. One that is missing has none.
#[derive(Clone, Debug, Default)]
pub struct Folder {
    pub path: String,
    pub entries: Vec<Entry>,
}

impl Entry {
    pub fn name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or_default()
    }

    /// Whether the user means this file by `name`, which is its path or the end of it.
    pub fn is_named(&self, name: &str) -> bool {
        Path::new(&self.path).ends_with(name.trim_start_matches("./")) && name.contains('.')
    }
}

impl Folder {
    pub fn empty(path: String) -> Self {
        Self { path, entries: Vec::new() }
    }

    /// The exact name first, then any letter case.
    pub fn get(&self, name: &str) -> Option<&Entry> {
        let exact = self.entries.iter().find(|entry| entry.name() == name);
        exact.or_else(|| self.entries.iter().find(|entry| entry.name().eq_ignore_ascii_case(name)))
    }

    pub fn files(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(|entry| !entry.is_folder)
    }

    pub fn folders(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(|entry| entry.is_folder)
    }

    pub fn join(&self, name: &str) -> String {
        if self.path.is_empty() { name.to_owned() } else { format!("{}/{name}", self.path) }
    }
}
