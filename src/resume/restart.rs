//! Restart and discard: the two choices that set work aside. `undo` takes back either.

use std::path::PathBuf;

use serde::Serialize;

use super::{Board, Project, Reach, TaskFile};
use crate::model::capsule::Capsule;
use crate::model::error::{AtPath, Error, ErrorKind, Result};
use crate::model::event::{Act, Swap};
use crate::model::id::TaskId;
use crate::model::outline::Update;
use crate::model::status::{Problem, State};
use crate::model::task::{Ownership, Task};
use crate::model::version::Version;
use crate::phrase;
use crate::repo::{Commit, Repo};
use crate::system::files::FileEdit;

#[derive(Clone, Debug, Default)]
pub struct Restart {
    /// Go back to before this request, counting from 1. None means the beginning.
    pub from: Option<usize>,
    /// Uncertain files that the user says are the task's.
    pub include: Vec<PathBuf>,
    pub take_over: bool,
}

/// What a restart will do.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct RestartPlan {
    pub reverted: Vec<String>,
    pub removed: Vec<String>,
    pub kept: Vec<(String, Kept)>,
    /// The task's commits, which stay.
    pub commits: Vec<Commit>,
    #[serde(skip)]
    from_seq: i64,
    #[serde(skip)]
    swaps: Vec<Swap>,
}

/// Why a file is left alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kept {
    ChangedByOthers,
    Uncertain,
    /// There is no proven earlier copy, or none could be kept of it as it is now.
    NoCopy,
}

impl RestartPlan {
    pub fn changes_files(&self) -> bool {
        !self.swaps.is_empty()
    }
}

impl Project {
    /// Changes nothing outside the store.
    pub fn plan_restart(
        &self,
        board: &Board,
        capsule: &Capsule,
        request: &Restart,
    ) -> Result<RestartPlan> {
        self.refuse_if_not_free(board, capsule, request.take_over)?;
        let (tree, drift) = (self.tree_of(&capsule.task), self.ground(board, capsule));
        let included = self.included(&request.include, &drift.files)?;
        let from_seq = sequence_of_request(&capsule.task, request.from)?;
        let mut plan =
            RestartPlan { from_seq, commits: drift.own_commits, ..RestartPlan::default() };
        for file in &drift.files {
            match self.reversal(&tree, file, from_seq, included.contains(&file.path))? {
                Ok(None) => {}
                Ok(Some(swap)) => {
                    let list = if swap.after == Version::Absent {
                        &mut plan.removed
                    } else {
                        &mut plan.reverted
                    };
                    list.push(file.path.clone());
                    plan.swaps.push(swap);
                }
                Err(reason) => plan.kept.push((file.path.clone(), reason)),
            }
        }
        Ok(plan)
    }

    /// The swap that takes `file` back to before `from`, if it needs one, or why it is left alone.
    fn reversal(
        &self,
        tree: &Repo,
        file: &TaskFile,
        from: i64,
        is_included: bool,
    ) -> Result<std::result::Result<Option<Swap>, Kept>> {
        let revisions = &file.record.revisions;
        let [first, later @ ..] = &revisions[revisions.partition_point(|it| it.seq < from)..]
        else {
            return Ok(Ok(None));
        };
        let (origin, content) = self.origin(tree, &file.path, first);
        if origin == file.live {
            return Ok(Ok(None));
        }
        if file.state.is_drift() || later.iter().any(|revision| revision.after_others) {
            return Ok(Err(Kept::ChangedByOthers));
        }
        if file.ownership == Ownership::Uncertain && !is_included {
            return Ok(Err(Kept::Uncertain));
        }
        content.map(|content| self.store.keep(&content)).transpose()?;
        Ok(self.swap_to(tree, &file.path, &origin)?.map(Some).ok_or(Kept::NoCopy))
    }

    /// Carries out `previewed`, unless the tree has changed since it was made.
    pub fn restart(&self, name: &str, request: &Restart, previewed: &RestartPlan) -> Result<()> {
        let (_lock, board) = self.lock_and_load(Reach::Everything)?;
        let capsule = self.find(&board, name)?;
        let plan = self.plan_restart(&board, &capsule, request)?;
        if plan.swaps != previewed.swaps {
            let message = phrase!(
                "the files changed after the preview, so nothing was done",
                "os arquivos mudaram depois da prévia, então nada foi feito"
            );
            return Err(Error::new(ErrorKind::Refused, message)
                .hint(phrase!("Run it again.", "Execute de novo.")));
        }
        self.file_failed_attempts(&board)?;
        let mut files = plan.swaps;
        files.extend(self.filed_swaps(&board, &capsule, Update::Restarted)?);
        self.carry_out(&board, &capsule.task, Act::Restarted { from: plan.from_seq, files })
    }

    /// Archives the task, and leaves the work in the tree alone.
    pub fn discard(&self, name: &str, take_over: bool) -> Result<()> {
        let (_lock, board) = self.lock_and_load(Reach::Everything)?;
        let capsule = self.find(&board, name)?;
        self.refuse_if_not_free(&board, &capsule, take_over)?;
        let files = self.filed_swaps(&board, &capsule, Update::Discarded)?;
        self.carry_out(&board, &capsule.task, Act::Discarded { files })?;
        self.release_sessions(&board, &capsule.task)
    }

    /// Sets an unreadable state file aside under a new name, which it returns.
    pub fn discard_damaged(&self, problem: &Problem) -> Result<PathBuf> {
        let (_lock, board) = self.lock_and_load(Reach::Journals)?;
        let path = self.repo.root.join(&problem.path);
        let archive = path.with_added_extension(format!("discarded.{}", board.now.0 / 1000));
        let content = std::fs::read(&path).at(&path)?;
        let edits = [FileEdit::write(archive.clone(), content), FileEdit::remove(path)];
        let task = Task {
            worktree: self.repo.worktree(),
            ..Task::new(TaskId::of_format("file", &problem.path))
        };
        self.carry_out(
            &board,
            &task,
            Act::Restored { files: self.swaps_for(&self.repo, &edits)? },
        )?;
        Ok(archive)
    }

    fn filed_swaps(&self, board: &Board, capsule: &Capsule, update: Update) -> Result<Vec<Swap>> {
        self.swaps_for(&self.tree_of(&capsule.task), &self.writing(board, capsule, update)?.edits)
    }

    pub(super) fn refuse_if_not_free(
        &self,
        board: &Board,
        capsule: &Capsule,
        take_over: bool,
    ) -> Result<()> {
        match capsule.state() {
            State::Done => Err(super::take_up::already_done(capsule)),
            State::Discarded => {
                let id = capsule.id();
                let message = phrase!("task {id} was discarded", "a tarefa {id} foi descartada");
                let hint = phrase!(
                    "`rethread resume {id}` takes it up again.",
                    "`rethread resume {id}` a retoma."
                );
                Err(Error::new(ErrorKind::Refused, message).hint(hint))
            }
            _ if take_over => Ok(()),
            _ => self.refuse_if_running(board, capsule),
        }
    }

    /// Each of `paths` must be one of the task's files.
    pub(super) fn included(&self, paths: &[PathBuf], files: &[TaskFile]) -> Result<Vec<String>> {
        let checked = |path: &PathBuf| {
            let path = self.relative(path)?;
            if files.iter().any(|file| file.path == path) {
                return Ok(path);
            }
            Err(Error::new(
                ErrorKind::NotFound,
                phrase!(
                    "{path} is not one of the task's files",
                    "{path} não é um dos arquivos da tarefa"
                ),
            ))
        };
        paths.iter().map(checked).collect()
    }
}

fn sequence_of_request(task: &Task, number: Option<usize>) -> Result<i64> {
    let Some(number) = number else { return Ok(0) };
    let request = number.checked_sub(1).and_then(|index| task.requests().nth(index));
    request.map(|request| request.seq).ok_or_else(|| {
        let (count, id) = (task.requests().count(), &task.id);
        let message = phrase!(
            "there is no request {number}: the task has {count}",
            "não existe o pedido {number}: a tarefa tem {count}"
        );
        Error::new(ErrorKind::NotFound, message)
            .hint(phrase!("`rethread log {id}` numbers them.", "`rethread log {id}` os numera."))
    })
}
