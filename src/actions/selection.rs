//! The files and folders that a user names on the command line.

use std::path::PathBuf;

use crate::git::Repo;
use crate::load::TaskFile;
use crate::model::error::{Error, ErrorKind, Result};
use crate::model::path::ProjectPath;
use crate::phrase;
use crate::system::files::resolve;
use crate::workspace::Workspace;

pub(super) struct Selection(pub Vec<ProjectPath>);

impl Selection {
    /// `paths` are as typed. One that is in this worktree means the same path in `tree`.
    pub fn new(workspace: &Workspace, tree: &Repo, paths: &[PathBuf]) -> Self {
        let in_tree = |path: &PathBuf| {
            let typed = workspace.folder().join(path);
            // A link is named for itself, and not for what it leads to.
            let whole = match typed.parent().zip(typed.file_name()) {
                Some((folder, name)) => resolve(folder).join(name),
                None => resolve(&typed),
            };
            let roots = [&tree.root, &workspace.repo.root];
            let inside = roots.into_iter().find_map(|root| ProjectPath::of(root, &whole));
            let outside = || ProjectPath::between(&tree.root, &whole);
            inside.or_else(outside).unwrap_or_else(|| ProjectPath::of_any(&tree.root, &whole))
        };
        Self(paths.iter().map(in_tree).collect())
    }

    /// As [`new`](Self::new), where each path must be one of the task's `files` or hold some.
    pub fn among(
        files: &[TaskFile],
        (workspace, tree): (&Workspace, &Repo),
        paths: &[PathBuf],
    ) -> Result<Self> {
        let selection = Self::new(workspace, tree, paths);
        let is_unknown =
            |it: &&ProjectPath| !it.is_empty() && !files.iter().any(|file| file.path.is_within(it));
        let Some(path) = selection.0.iter().find(is_unknown) else { return Ok(selection) };
        let message = phrase!(
            "{path} is not one of the task's files",
            "{path} não é um dos arquivos da tarefa"
        );
        Err(Error::new(ErrorKind::NotFound, message)
            .hint(phrase!("`rethread diff` lists them.", "`rethread diff` os lista.")))
    }

    pub fn holds(&self, path: &ProjectPath) -> bool {
        self.0.iter().any(|selected| path.is_within(selected))
    }
}
