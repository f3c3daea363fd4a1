//! Taking back a restart, discard or restore, and bringing back a kept version of a file.

use std::path::Path;

use serde::Serialize;

use super::swap::no_copy;
use super::{Project, Reach};
use crate::model::error::{Error, ErrorKind, Result};
use crate::model::event::{Act, Event};
use crate::model::fold::UndoKind;
use crate::model::id::TaskId;
use crate::model::task::Task;
use crate::model::time::Time;
use crate::model::version::Version;
use crate::phrase;
use crate::store::Copying;

#[derive(Clone, Debug, Serialize)]
pub struct Undone {
    pub action: UndoneAction,
    pub task: Option<TaskId>,
    pub files: Vec<String>,
    /// Those of `files` that had been changed since. `restore` brings those changes back.
    pub replaced: Vec<String>,
    /// Files left as they are, since no copy could be kept of them.
    pub left: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum UndoneAction {
    Restart,
    Discard,
    Restore,
}

/// An earlier version of a file that the store holds.
#[derive(Clone, Debug, Serialize)]
pub struct KeptVersion {
    #[serde(serialize_with = "crate::model::time::as_text")]
    pub at: Time,
    pub bytes: usize,
    /// It was kept because something was about to replace it unread.
    pub rescued: bool,
    #[serde(skip)]
    version: Version,
}

impl Project {
    pub fn undo(&self) -> Result<Undone> {
        let nothing = || {
            Error::new(
                ErrorKind::NotFound,
                phrase!("there is nothing to undo", "não há nada para desfazer"),
            )
        };
        if !self.store.exists() {
            return Err(nothing());
        }
        let (_lock, board) = self.lock_and_load(Reach::Journals)?;
        let (worktree, acts) = (self.repo.worktree(), &board.ledger.undoable);
        let last = acts
            .iter()
            .rfind(|act| act.worktree == worktree)
            .or(acts.last())
            .ok_or_else(nothing)?;
        let task = Task {
            worktree: last.worktree.clone(),
            last_seq: last.seq,
            ..Task::new(last.task.clone())
        };
        let tree = self.repo.sibling(&last.worktree).ok_or_else(nothing)?;
        let capsule = board.capsules.iter().find(|capsule| capsule.task.id == last.task);
        let action = match last.kind {
            UndoKind::Restart(_) => UndoneAction::Restart,
            UndoKind::Discard => UndoneAction::Discard,
            UndoKind::Restore => UndoneAction::Restore,
        };
        let mut undone = Undone {
            action,
            task: capsule.map(|it| it.id().clone()),
            files: Vec::new(),
            replaced: Vec::new(),
            left: Vec::new(),
        };
        let mut files = Vec::new();
        for done in last.files.iter().rev() {
            let Some(swap) = self.swap_to(&tree, &done.path, &done.before)? else {
                undone.left.push(done.path.clone());
                continue;
            };
            undone.files.push(swap.path.clone());
            undone.replaced.extend(
                (swap.before != done.after && swap.before != swap.after).then(|| swap.path.clone()),
            );
            files.push(swap);
        }
        self.carry_out(&board, &task, Act::Undone { of: last.seq, files })?;
        Ok(undone)
    }

    /// The versions of `path` that can be brought back, the likeliest first: what was rescued, then
    /// the rest, each newest first.
    pub fn kept_versions(&self, path: &Path) -> Result<Vec<KeptVersion>> {
        let (path, worktree) = (self.relative(path)?, self.repo.worktree());
        let mut found = Vec::new();
        for journal in self.store.journals()?.keys() {
            let mut is_here = worktree.is_empty();
            self.store.each_record(journal, 0, |record| {
                let mut note = |named: &str, version: &Version, rescued| {
                    if is_here && named == path {
                        found.push((rescued, record.at, version.clone()));
                    }
                };
                match &record.event {
                    Event::Seated(seat) => is_here = seat.worktree == worktree,
                    Event::Guarded { path, version, .. } => note(path, version, true),
                    Event::Call(call) => {
                        call.writes.iter().for_each(|it| note(&it.path, &it.version, false))
                    }
                    Event::Result(result) => {
                        result.writes.iter().for_each(|it| note(&it.path, &it.version, false))
                    }
                    Event::Snapshot(snapshot) => {
                        snapshot.changes.iter().for_each(|it| note(&it.path, &it.before, false))
                    }
                    Event::Task { act, .. } => {
                        act.swaps().iter().for_each(|it| {
                            note(&it.path, &it.before, matches!(act, Act::Undone { .. }))
                        });
                    }
                    _ => {}
                }
            })?;
        }
        found.sort_by_key(|(rescued, at, _)| std::cmp::Reverse((*rescued, *at)));
        let now = self.store.capture(&self.repo.root, &path, Copying::No)?;
        let mut kept = Vec::<KeptVersion>::new();
        for (rescued, at, version) in found {
            let is_new = !version.same_content(&now)
                && !kept.iter().any(|it| it.version.same_content(&version));
            if let Some(content) =
                version.blob().filter(|_| is_new).and_then(|id| self.store.blob(id))
            {
                kept.push(KeptVersion { at, bytes: content.len(), rescued, version });
            }
        }
        Ok(kept)
    }

    /// Brings back the `number`th of [`kept_versions`](Self::kept_versions), counting from 1.
    pub fn restore(&self, path: &Path, number: usize) -> Result<KeptVersion> {
        let (versions, path) = (self.kept_versions(path)?, self.relative(path)?);
        let Some(kept) = number.checked_sub(1).and_then(|index| versions.get(index)) else {
            let message = match versions.len() {
                0 => phrase!(
                    "no other version of {path} is kept",
                    "nenhuma outra versão de {path} está guardada"
                ),
                count => phrase!(
                    "only {count} other version(s) of {path} are kept",
                    "só {count} outra(s) versão(ões) de {path} estão guardadas"
                ),
            };
            return Err(Error::new(ErrorKind::NotFound, message));
        };
        let (_lock, board) = self.lock_and_load(Reach::Journals)?;
        let swap = self.swap_to(&self.repo, &path, &kept.version)?.ok_or_else(|| no_copy(&path))?;
        let task =
            Task { worktree: self.repo.worktree(), ..Task::new(TaskId::of_format("file", &path)) };
        self.carry_out(&board, &task, Act::Restored { files: vec![swap] })?;
        Ok(kept.clone())
    }
}
