//! The working tree as it is now.

use std::collections::{BTreeMap, BTreeSet};

use super::Repo;
use super::command::{fields, run};
use crate::model::error::Result;
use crate::model::path::ProjectPath;
use crate::model::version::Head;
use crate::redact;
use crate::system::volume::as_git_spells;

/// Without git every file is listed, up to this many.
const PLAIN_FOLDER_LIMIT: usize = 20_000;
/// Without git nothing says what is generated, so the usual folders are skipped.
const GENERATED: [&str; 8] =
    [".rethread", ".git", "node_modules", "target", "__pycache__", ".venv", "venv", ".cache"];

#[derive(Clone, Debug, Default)]
pub struct TreeStatus {
    pub head: Head,
    /// The files that differ from HEAD, ignored ones apart.
    pub dirty: BTreeMap<ProjectPath, Dirty>,
    /// The branch that this one follows, and whether the two are at different commits.
    pub upstream: Option<(String, bool)>,
    /// There were more files than we list.
    pub truncated: bool,
    /// Uncommitted files whose names are not UTF-8, spelled as nearly as can be. None is in `dirty`.
    pub unnamed: Vec<ProjectPath>,
    /// The HEAD of each other repository whose files are in `dirty`, by its root.
    pub other_heads: BTreeMap<ProjectPath, Head>,
    /// The roots of untracked repositories inside this one.
    pub(super) nested: Vec<ProjectPath>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Dirty {
    /// HEAD has another version of it.
    Tracked,
    New,
}

impl Repo {
    pub fn status(&self) -> Result<TreeStatus> {
        let mut status = if self.has_git() { self.git_status(&[])? } else { self.walk() };
        status.dirty.retain(|path, _| !redact::holds_secret(path));
        status.unnamed.retain(|path| !redact::holds_secret(path));
        Ok(status)
    }

    /// Whether `path` holds work that no commit has. An ignored file does not.
    pub fn is_uncommitted(&self, path: &ProjectPath) -> Result<bool> {
        let (repo, path) = self.holding(path);
        if repo.has_git() {
            Ok(!repo.git_status(&[&path])?.dirty.is_empty())
        } else {
            Ok(!repo.is_ignored(&path))
        }
    }

    /// Those of `paths` that hold work which no commit has, or of which git cannot tell.
    pub fn uncommitted_among<'a>(
        &self,
        paths: impl Iterator<Item = &'a ProjectPath>,
    ) -> BTreeSet<&'a ProjectPath> {
        let mut holders = BTreeMap::new();
        let mut by_repo = BTreeMap::<_, (Repo, Vec<_>)>::new();
        for path in paths {
            let (repo, folder) = holders.entry(path.folder()).or_insert_with(|| {
                let (repo, inner) = self.holding(path);
                (repo, inner.folder())
            });
            let files =
                by_repo.entry(repo.root.clone()).or_insert_with(|| (repo.clone(), Vec::new()));
            files.1.extend((!folder.leads_up()).then(|| (path, folder.join(path.name()))));
        }
        let mut uncommitted = BTreeSet::new();
        for (repo, files) in by_repo.into_values().filter(|(_, files)| !files.is_empty()) {
            let names = Vec::from_iter(files.iter().map(|(_, inner)| inner.as_str()));
            let status = repo.has_git().then(|| repo.git_status(&names).ok()).flatten();
            let is_dirty = |inner: &ProjectPath| match &status {
                Some(status) => status.dirty.contains_key(inner),
                None => inner.under(&repo.root).exists(),
            };
            uncommitted.extend(files.iter().filter(|it| is_dirty(&it.1)).map(|it| it.0));
        }
        uncommitted
    }

    /// How many lines each of `paths` has gained and lost since HEAD. Binary files are left out.
    pub fn lines_changed(&self, paths: &[&ProjectPath]) -> BTreeMap<ProjectPath, (usize, usize)> {
        // Unlike `git diff`, this never rewrites the index.
        let command = ["diff-index", "--numstat", "-z", "--no-renames", "HEAD", "--"];
        let paths: Vec<&str> =
            paths.iter().filter(|path| !path.leads_up()).map(|path| path.as_str()).collect();
        let output = (self.has_git() && !paths.is_empty())
            .then(|| self.read(&[&command, &paths[..]].concat()));
        let row = |row: &str| {
            let [added, removed, path] = row.splitn(3, '\t').collect::<Vec<_>>()[..] else {
                return None;
            };
            Some((path.into(), (added.parse().ok()?, removed.parse().ok()?)))
        };
        fields(&output.and_then(Result::ok).unwrap_or_default()).filter_map(row).collect()
    }

    pub fn is_tracked(&self, path: &ProjectPath) -> bool {
        self.has_git()
            && self.read(&["ls-files", "-z", "--", path]).is_ok_and(|listed| !listed.is_empty())
    }

    /// Whether [`status`](Self::status) skips `path`.
    pub fn is_ignored(&self, path: &ProjectPath) -> bool {
        let (repo, path) = self.holding(path);
        if repo.has_git() {
            run(repo.git().args(["check-ignore", "-q", "--", &format!("./{path}")])).is_ok()
        } else {
            path.split('/').any(|name| GENERATED.contains(&name))
        }
    }

    fn git_status(&self, paths: &[&str]) -> Result<TreeStatus> {
        let options = ["--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames"];
        let scope = ["--untracked-files=all", "--ignore-submodules=all", "--"];
        let output = self.read(&[&["status"], &options[..], &scope, paths].concat())?;
        let (mut status, mut upstream) = (TreeStatus::default(), None);
        for bytes in output.split(|byte| *byte == 0) {
            let line = String::from_utf8_lossy(bytes);
            let field = |index| line.splitn(index + 1, ' ').nth(index).map(str::to_owned);
            let (path, dirty) = match line.split(' ').take(2).collect::<Vec<_>>()[..] {
                ["#", "branch.oid"] => {
                    status.head.commit = field(2).filter(|commit| commit != "(initial)");
                    continue;
                }
                ["#", "branch.head"] => {
                    status.head.branch = field(2)
                        .filter(|branch| branch != "(detached)")
                        .map(|it| redact::mask(&it).into_owned());
                    continue;
                }
                ["#", "branch.upstream"] => {
                    upstream = field(2);
                    continue;
                }
                // This line is missing where the upstream branch is gone.
                ["#", "branch.ab"] => {
                    status.upstream = upstream.take().map(|name| (name, line.contains('?')));
                    continue;
                }
                ["1", change] if change.contains('A') => (field(8), Dirty::New),
                ["1", _] => (field(8), Dirty::Tracked),
                ["u", _] => (field(10), Dirty::Tracked),
                ["?", _] => (field(1), Dirty::New),
                _ => continue,
            };
            let Some(path) = path else { continue };
            match path.strip_suffix('/') {
                _ if line.as_bytes() != bytes => status.unnamed.push(path.into()),
                Some(root) => status.nested.push(root.into()),
                None => drop(status.dirty.entry(path.into()).or_insert(dirty)),
            }
        }
        Ok(status)
    }

    fn walk(&self) -> TreeStatus {
        let walk = walkdir::WalkDir::new(&self.root)
            .min_depth(1)
            .into_iter()
            .filter_entry(|entry| !GENERATED.iter().any(|name| entry.file_name() == *name));
        let files = walk.flatten().filter(|entry| !entry.file_type().is_dir());
        let mut paths = files
            .filter_map(|entry| ProjectPath::of(&self.root, &as_git_spells(entry.into_path())));
        let dirty =
            paths.by_ref().take(PLAIN_FOLDER_LIMIT).map(|path| (path, Dirty::New)).collect();
        TreeStatus { dirty, truncated: paths.next().is_some(), ..TreeStatus::default() }
    }
}
