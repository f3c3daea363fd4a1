//! A project's files may lie in several repositories: submodules, repositories nested in its tree,
//! and others that a step has named.

use super::command::fields;
use super::{Repo, TreeStatus};
use crate::model::error::Result;
use crate::model::path::ProjectPath;
use crate::system::files::resolve;

/// Each costs a `git status` in every look.
const MOST_REPOS: usize = 32;

impl Repo {
    /// The repository that holds `path`, and the path within that.
    pub fn holding(&self, path: &ProjectPath) -> (Repo, ProjectPath) {
        let other = || {
            let folder = resolve(&path.folder().under(&self.root));
            let repo = folder.ancestors().find_map(Self::at_git_root)?;
            let inner = ProjectPath::of(&repo.root, &folder)?.join(&path.below(&path.folder())?);
            Some((repo, inner))
        };
        let may_be_elsewhere = path.contains('/') && (self.has_git() || path.leads_up());
        may_be_elsewhere.then(other).flatten().unwrap_or_else(|| (self.clone(), path.clone()))
    }

    /// The repository whose root is at `path`, if there is one.
    pub fn at(&self, path: &ProjectPath) -> Option<Repo> {
        Self::at_git_root(&resolve(&path.under(&self.root)))
    }

    /// The status of this repository, of those inside it and of the `named` ones, as one.
    pub fn status_with(&self, named: &[ProjectPath]) -> Result<TreeStatus> {
        let mut all = self.status()?;
        let inner = |repo: &Repo, status: &mut TreeStatus| {
            // A worktree inside this one is another session's place of work, unless it is named.
            status.nested.retain(|it| !Self::is_linked_worktree(&it.under(&repo.root)));
            [std::mem::take(&mut status.nested), repo.submodules()].concat()
        };
        let mut waiting = [&inner(self, &mut all), named].concat();
        while let Some(root) = waiting.pop().filter(|_| all.other_heads.len() < MOST_REPOS) {
            let repo =
                self.at(&root).filter(|it| it != self && !all.other_heads.contains_key(&root));
            // A repository that git cannot read costs only itself.
            let Some((mut status, repo)) = repo.and_then(|it| Some((it.status().ok()?, it))) else {
                continue;
            };
            waiting.extend(inner(&repo, &mut status).iter().map(|it| root.join(it)));
            all.dirty
                .extend(status.dirty.into_iter().map(|(path, dirty)| (root.join(&path), dirty)));
            all.unnamed.extend(status.unnamed.iter().map(|path| root.join(path)));
            all.other_heads.insert(root, status.head);
        }
        Ok(all)
    }

    fn submodules(&self) -> Vec<ProjectPath> {
        if !self.has_git() || !self.root.join(".gitmodules").is_file() {
            return Vec::new();
        }
        let listed = self.read(&["config", "-z", "-f", ".gitmodules", "--get-regexp", r"\.path$"]);
        let path = |entry: &str| Some(ProjectPath::from(entry.split_once('\n')?.1).cleaned());
        // A clone can name any path here.
        let is_inside = |path: &ProjectPath| !path.leads_up();
        fields(&listed.unwrap_or_default()).filter_map(path).filter(is_inside).collect()
    }
}
