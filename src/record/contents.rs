//! The versions of one file: reading them, and carrying a change from one over to another.

use std::collections::HashMap;

use similar::TextMerge;

use crate::git::{FileKind, Repo};
use crate::model::error::Result;
use crate::model::id::BlobId;
use crate::model::path::ProjectPath;
use crate::model::version::Version;
use crate::store::Store;
use crate::system::files::Stamp;
use crate::system::mode;

/// Finds a version's content in the store, in git or in the working tree.
pub(crate) struct Contents<'a> {
    store: &'a Store,
    tree: &'a Repo,
    path: &'a ProjectPath,
    /// What was read from git or merged, and so is in no other place.
    held: HashMap<BlobId, Vec<u8>>,
    committed: HashMap<String, Version>,
}

/// Why a change cannot be carried over.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Obstacle {
    /// The same lines were changed in another way, or the file is not text.
    Conflict,
    NoCopy,
}

impl<'a> Contents<'a> {
    pub fn new(store: &'a Store, tree: &'a Repo, path: &'a ProjectPath) -> Self {
        Self { store, tree, path, held: HashMap::new(), committed: HashMap::new() }
    }

    /// `version`, with a commit's id replaced by what that commit holds.
    pub fn resolve(&mut self, version: &Version) -> Version {
        let Version::Committed { commit } = version else { return version.clone() };
        if !self.committed.contains_key(commit) {
            let (repo, inner) = self.tree.holding(self.path);
            let found = match repo.file_in(commit, &inner) {
                Ok(Some((FileKind::Link, target))) => Version::Link { blob: self.hold(target) },
                Ok(Some((kind, content))) => {
                    Version::File { blob: self.hold(content), mode: self.likely_mode(kind) }
                }
                Ok(None) => Version::Absent,
                Err(_) => Version::Unknown,
            };
            self.committed.insert(commit.clone(), found);
        }
        self.committed[commit].clone()
    }

    /// What the file is in `commit`. With no commit, there is no file.
    pub fn in_commit(&mut self, commit: Option<&str>) -> Version {
        self.resolve(&Version::in_commit(commit))
    }

    pub fn content(&mut self, version: &Version) -> Option<Vec<u8>> {
        let version = self.resolve(version);
        let (id, file) = (version.blob()?, self.path.under(&self.tree.root));
        let in_tree = || {
            let target =
                std::fs::read_link(&file).map(|it| it.into_os_string().into_encoded_bytes());
            let content =
                target.ok().or_else(|| file.is_file().then(|| std::fs::read(&file).ok())?);
            content.filter(|content| BlobId::of(content) == *id)
        };
        self.held.get(id).cloned().or_else(|| self.store.blob(id)).or_else(in_tree)
    }

    /// Puts a version that came from git or from a merge into the store.
    pub fn keep(&self, version: &Version) -> Result<()> {
        let held = version.blob().and_then(|id| self.held.get(id));
        held.map_or(Ok(()), |content| self.store.keep(content).map(drop))
    }

    /// What `onto` becomes when the change from `from` to `to` is made to it, by a three-way merge.
    pub fn carry_over(
        &mut self,
        (from, to): (&Version, &Version),
        onto: &Version,
    ) -> std::result::Result<Version, Obstacle> {
        let [from, to, onto] = [from, to, onto].map(|version| self.resolve(version));
        // Whoever changed the mode had a reason to.
        let mode = |ours: u32, theirs: u32| match from {
            Version::File { mode, .. } if mode != ours => ours,
            _ => theirs,
        };
        match (&from, &to, &onto) {
            (
                Version::File { .. },
                Version::File { mode: theirs, .. },
                Version::File { mode: ours, .. },
            ) => Ok(Version::File {
                blob: self.merge(&from, &to, &onto)?,
                mode: mode(*ours, *theirs),
            }),
            _ if onto.same_content(&to) || from.same_content(&to) => Ok(onto),
            _ if [&from, &to, &onto].contains(&&Version::Unknown) => Err(Obstacle::NoCopy),
            _ if onto.same_content(&from) => Ok(to),
            _ => Err(Obstacle::Conflict),
        }
    }

    fn merge(
        &mut self,
        from: &Version,
        to: &Version,
        onto: &Version,
    ) -> std::result::Result<BlobId, Obstacle> {
        let unmerged = match () {
            () if onto.same_content(from) => to.blob(),
            () if onto.same_content(to) || from.same_content(to) => onto.blob(),
            () => None,
        };
        if let Some(blob) = unmerged {
            return Ok(blob.clone());
        }
        let mut text = |version| match self.content(version) {
            Some(content) if content.contains(&0) => Err(Obstacle::Conflict),
            content => content.ok_or(Obstacle::NoCopy),
        };
        let (base, ours, theirs) = (text(from)?, text(onto)?, text(to)?);
        let merge = TextMerge::from_lines(&base[..], &ours[..], &theirs[..]);
        let mut merged = Vec::new();
        if merge.is_conflicted() || merge.to_writer(&mut merged).is_err() {
            return Err(Obstacle::Conflict);
        }
        Ok(self.hold(merged))
    }

    fn hold(&mut self, content: Vec<u8>) -> BlobId {
        let id = BlobId::of(&content);
        self.held.insert(id.clone(), content);
        id
    }

    /// A private file must not come back readable by all, so only the executable bit is git's to say.
    fn likely_mode(&self, kind: FileKind) -> u32 {
        let file = self.path.under(&self.tree.root);
        let present = Stamp::of(&file).filter(|_| !file.is_symlink()).map(|stamp| stamp.mode);
        let (present, is_executable) =
            (present.unwrap_or(mode::ORDINARY), kind == FileKind::Executable);
        match mode::is_executable(present) == is_executable {
            true => present,
            false => mode::with_executable(present, is_executable),
        }
    }
}
