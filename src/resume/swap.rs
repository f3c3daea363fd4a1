//! Replacing files so that it can be taken back, and so that a kill half-way is made good.
//!
//! Both sides of each swap are in the store, and the act is in the journal, before any file changes.

use std::fs;
use std::path::Path;

use super::project::about;
use super::{Board, Project};
use crate::model::error::{AtPath, Error, ErrorKind, Result};
use crate::model::event::{Act, Swap};
use crate::model::fold::Unapplied;
use crate::model::id::TaskId;
use crate::model::task::Task;
use crate::model::version::Version;
use crate::phrase;
use crate::repo::Repo;
use crate::store::Copying;
use crate::system::files::{self, FileEdit, absent_is_none, inside, resolve};

impl Project {
    /// Records `act`, then puts its files in place.
    pub(super) fn carry_out(&self, board: &Board, task: &Task, act: Act) -> Result<()> {
        let (tree, files) = (self.tree_of(task), act.swaps().to_vec());
        self.record(board, task, vec![about(&task.id, act)])?;
        self.put_in_place(board, &tree, task, &files)
    }

    pub(super) fn finish_swapping(&self, board: &Board, unapplied: &Unapplied) -> Result<()> {
        let task = Task {
            worktree: unapplied.worktree.clone(),
            last_seq: unapplied.seq,
            ..Task::new(unapplied.task.clone())
        };
        match self.repo.sibling(&unapplied.worktree) {
            Some(tree) => self.put_in_place(board, &tree, &task, &unapplied.files),
            None => self.record_act(board, &task, Act::Applied),
        }
    }

    /// A file that cannot be written stops neither the others nor a later `undo`, and is not tried
    /// again behind the user's back.
    fn put_in_place(&self, board: &Board, tree: &Repo, task: &Task, files: &[Swap]) -> Result<()> {
        let put = |swap: &Swap| {
            // A file that is no longer as we found it has been swapped already, or is someone's work.
            let is_due = self.store.capture(&tree.root, &swap.path, Copying::No)? == swap.before;
            if is_due { self.put(tree, &swap.path, &swap.after) } else { Ok(()) }
        };
        let failures: Vec<_> = files.iter().filter_map(|swap| put(swap).err()).collect();
        if !files.is_empty() {
            self.record_act(board, task, Act::Applied)?;
        }
        let count = failures.len();
        failures.into_iter().next().map_or(Ok(()), |first| {
            Err(first.hint(phrase!(
                "{count} file(s) could not be written and stay as they were; the rest was done.",
                "{count} arquivo(s) não puderam ser gravados e ficam como estavam; o resto foi feito."
            )))
        })
    }

    /// Stands for the task of an act that concerns only the file `path`.
    pub(super) fn file_task(&self, path: &str) -> Task {
        Task { worktree: self.repo.worktree(), ..Task::new(TaskId::of_format("file", path)) }
    }

    fn put(&self, tree: &Repo, path: &str, version: &Version) -> Result<()> {
        let target = tree.root.join(path);
        let content = version.blob().and_then(|id| self.store.blob(id));
        match (version, content) {
            (Version::File { mode, .. }, Some(content)) => {
                files::replace(&target, &content, Some(*mode))
            }
            (Version::Link { .. }, Some(content)) => files::replace_with_link(&target, &content),
            (Version::Absent, _) => {
                absent_is_none(fs::remove_file(&target)).at(&target)?;
                files::remove_empty_folders(&target, &tree.root);
                Ok(())
            }
            _ => Err(no_copy(path)),
        }
    }

    /// A swap of `path` to `after`. None unless we hold both sides, and the path stays in the tree.
    pub(super) fn swap_to(&self, tree: &Repo, path: &str, after: &Version) -> Result<Option<Swap>> {
        let folder = Path::new(path).parent().unwrap_or(Path::new(""));
        if folder.is_relative() && inside(&tree.root, folder).as_deref() != folder.to_str() {
            return Ok(None);
        }
        let before = self.store.capture(&tree.root, path, Copying::UnlessCredential)?;
        let swap = Swap { path: path.to_owned(), before, after: after.clone() };
        Ok((self.can_put(&swap.before) && self.can_put(&swap.after)).then_some(swap))
    }

    pub(super) fn can_put(&self, version: &Version) -> bool {
        *version == Version::Absent
            || version.blob().is_some_and(|id| self.store.blob(id).is_some())
    }

    /// A format's edits as swaps.
    pub(super) fn swaps_for(&self, tree: &Repo, edits: &[FileEdit]) -> Result<Vec<Swap>> {
        let swap = |edit: &FileEdit| {
            let target = resolve(&edit.path);
            let path =
                target.strip_prefix(&tree.root).unwrap_or(&target).to_string_lossy().into_owned();
            let before = self.store.capture(&tree.root, &path, Copying::Always)?;
            let mode = if let Version::File { mode, .. } = before { mode } else { 0o644 };
            let after = match &edit.content {
                Some(content) => Version::File { blob: self.store.keep(content)?, mode },
                None => Version::Absent,
            };
            if self.can_put(&before) {
                Ok(Swap { path, before, after })
            } else {
                Err(no_copy(&path))
            }
        };
        edits.iter().map(swap).collect()
    }

    /// Undoes `swaps` that were made outside any act.
    pub(super) fn put_back(&self, tree: &Repo, swaps: &[Swap]) -> Result<()> {
        swaps.iter().rev().try_for_each(|swap| self.put(tree, &swap.path, &swap.before))
    }
}

pub(super) fn no_copy(path: &str) -> Error {
    Error::new(
        ErrorKind::Refused,
        phrase!(
            "{path} was left as it is: no copy of it can be kept",
            "{path} ficou como está: não é possível guardar uma cópia"
        ),
    )
}
