//! Whether a path from another machine names a file of the project here, and no other file.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use crate::model::names::{Flaw, NameRules};
use crate::model::path::ProjectPath;
use crate::model::phrase::Phrase;
use crate::model::text::{is_unprintable, one_line};
use crate::phrase;
use crate::system::files::{entries, is_direct};
use crate::system::volume;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Objection {
    /// It leads out of the project or into `.git`.
    Stray,
    Flawed(Flaw),
    /// A part of it is another spelling of this file or folder.
    Clash(ProjectPath),
}

pub struct PathCheck<'a> {
    root: &'a Path,
    rules: NameRules,
    /// The names in each folder that was read, by their folded spelling.
    listings: RefCell<HashMap<ProjectPath, HashMap<String, Vec<String>>>>,
}

impl Objection {
    pub fn reason(&self) -> Phrase {
        match self {
            Self::Stray => phrase!(
                "it leads out of the project or into .git",
                "leva para fora do projeto ou para dentro de .git"
            ),
            Self::Flawed(flaw) => flaw.reason(),
            Self::Clash(other) => phrase!(
                "this file system cannot tell its name from {}",
                "este sistema de arquivos não distingue seu nome de {}",
                one_line(other, 200)
            ),
        }
    }
}

impl<'a> PathCheck<'a> {
    pub fn new(root: &'a Path) -> Self {
        Self::under(root, volume::name_rules(root))
    }

    pub(super) fn under(root: &'a Path, rules: NameRules) -> Self {
        Self { root, rules, listings: RefCell::default() }
    }

    pub fn objection(&self, path: &ProjectPath) -> Option<Objection> {
        if path.len() > 1024 || !path.split('/').all(is_plain) {
            return Some(Objection::Stray);
        }
        // The spelling is judged first, as on Windows even a look at a flawed path may open a
        // device or another machine's share.
        let flaw = path.split('/').find_map(|name| self.rules.flaw(name));
        flaw.map(Objection::Flawed)
            .or_else(|| self.other_spelling(path).map(Objection::Clash))
            .or_else(|| (!is_direct(self.root, &path.folder())).then_some(Objection::Stray))
    }

    /// Those of `paths` that cannot exist here side by side, each with the reason. Neither of two
    /// may be written: where one is added and the other removed, the file would be lost.
    pub fn clashes_among<'p>(
        &self,
        paths: impl Iterator<Item = &'p ProjectPath> + Clone,
    ) -> BTreeMap<ProjectPath, Phrase> {
        let mut spellings = HashMap::<_, BTreeSet<_>>::new();
        for part in paths.clone().flat_map(with_folders) {
            spellings.entry(self.rules.folded(&part)).or_default().insert(part);
        }
        let rival =
            |part: ProjectPath| spellings[&self.rules.folded(&part)].iter().find(|it| **it != part);
        let clash = |path: &ProjectPath| {
            let other = with_folders(path).find_map(rival)?;
            Some((path.clone(), Objection::Clash(other.clone()).reason()))
        };
        paths.filter_map(clash).collect()
    }

    /// What is here under another spelling than `path`, or one of its folders, gives it.
    fn other_spelling(&self, path: &ProjectPath) -> Option<ProjectPath> {
        let mut listings = self.listings.borrow_mut();
        with_folders(path).filter(|_| self.rules.folds()).find_map(|part| {
            let listing = listings.entry(part.folder()).or_insert_with_key(|it| self.list(it));
            let names = listing.get(&self.rules.folded(part.name()))?;
            let other = names.first().filter(|_| names.iter().all(|name| name != part.name()))?;
            Some(part.folder().join(other))
        })
    }

    fn list(&self, folder: &ProjectPath) -> HashMap<String, Vec<String>> {
        let mut listing = HashMap::<_, Vec<_>>::new();
        for entry in entries(&folder.under(self.root)).map(volume::as_git_spells) {
            let name = entry.file_name().unwrap_or_default().to_string_lossy().into_owned();
            listing.entry(self.rules.folded(&name)).or_default().push(name);
        }
        listing
    }
}

fn with_folders(path: &ProjectPath) -> impl Iterator<Item = ProjectPath> + use<> {
    std::iter::once(path.clone()).chain(path.folders())
}

fn is_plain(name: &str) -> bool {
    !matches!(name, "" | "." | "..")
        && !name.eq_ignore_ascii_case(".git")
        && !name.contains(is_unprintable)
        // macOS drops these from names, and would take `.g\u{200c}it` for `.git`.
        && !name.contains(|c| matches!(c, '\u{200c}'..='\u{200f}' | '\u{206a}'..='\u{206f}' | '\u{feff}'))
}
