//! Restart: a task's files go back to what they were. `undo` takes it back.

mod moves;
mod reversal;

use std::collections::BTreeMap;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;

use super::selection::Selection;
use crate::git::Commit;
use crate::load::Doubt;
use crate::load::{self, Board};
use crate::model::capsule::Capsule;
use crate::model::error::{Error, ErrorKind, Result};
use crate::model::event::{Act, Swap};
use crate::model::outline::Update;
use crate::model::path::ProjectPath;
use crate::model::task::Task;
use crate::model::version::Version;
use crate::store::Copying;
use crate::system::threads;
use crate::workspace::Workspace;
use crate::{deliver, phrase, write};
use moves::Moves;
use reversal::Reversal;

#[derive(Clone, Debug, Default)]
pub struct Restart {
    /// Go back to before this request, counting from 1. None means the beginning.
    pub from: Option<usize>,
    /// Files or folders whose doubtful changes the user says are the task's.
    pub include: Vec<PathBuf>,
    pub take_over: bool,
}

/// What a restart will do.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
pub struct RestartPlan {
    pub reverted: Vec<ProjectPath>,
    pub removed: Vec<ProjectPath>,
    pub kept: Vec<(ProjectPath, Kept)>,
    /// The doubtful changes that stay. `--include` takes them back too.
    pub doubtful: Vec<Doubt>,
    /// The task's commits, which stay.
    pub commits: Vec<Commit>,
    #[serde(skip)]
    from_seq: i64,
    #[serde(skip)]
    swaps: Vec<Swap>,
}

/// Why a file is left alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Kept {
    /// Someone else changed the same lines, so the task's cannot be taken out.
    ChangedByOthers,
    Uncertain,
    /// The task's edits are taken back, but not the doubtful changes.
    InPart,
    /// There is no proven earlier copy, or none could be kept of it as it is now.
    NoCopy,
    /// The task moved it here, from a place where it cannot be put back.
    MovedHere,
}

impl RestartPlan {
    pub fn changes_files(&self) -> bool {
        !self.swaps.is_empty()
    }
}

/// What a restart would do. Changes nothing outside the store.
pub fn plan_restart(
    workspace: &Workspace,
    board: &Board,
    capsule: &Capsule,
    request: &Restart,
) -> Result<RestartPlan> {
    load::refuse_if_not_free(board, capsule, request.take_over)?;
    let (tree, drift) = (workspace.tree_of(&capsule.task), load::ground(workspace, board, capsule));
    let included = Selection::among(&drift.files, (workspace, &tree), &request.include)?;
    let from_seq = sequence_of_request(&capsule.task, request.from)?;
    let mut plan = RestartPlan { from_seq, commits: drift.own_commits, ..RestartPlan::default() };
    // The format resets its own state file.
    let state_file = capsule.outline.as_ref().map(|outline| &outline.state_file);
    let is_behind_link = |path: &ProjectPath| !path.leads_up() && !write::is_reachable(&tree, path);
    let differing = BTreeMap::from_iter(drift.files.iter().map(|it| (&it.path, &it.live)));
    // A file that is again as it began may have lost what others wrote in the meantime, or may only
    // seem to be there through a link.
    let files = drift.records.iter().filter(|(path, record)| {
        Some(*path) != state_file
            && (differing.contains_key(path) || record.had_other_writers() || is_behind_link(path))
    });
    let reversals = threads::map(&Vec::from_iter(files), |(path, record)| {
        let live = match differing.get(path) {
            Some(&live) => live.clone(),
            None => workspace.store.capture(&tree.root, path, Copying::No)?,
        };
        Reversal::of(&workspace.store, &tree, (path, record, &live), from_seq, included.holds(path))
    });
    let reversals = reversals.into_iter().collect::<Result<Vec<_>>>()?;
    let moves = Moves::new(&drift.records, from_seq, &reversals);
    for Reversal { path, mut swap, mut kept, doubt } in reversals {
        if let Some(removal) = swap.as_mut().filter(|swap| swap.after == Version::Absent) {
            removal.folder = moves.folder_that_stays(&tree, &path);
            if !included.0.contains(&path) && !moves.may_remove(&path) {
                (swap, kept) = (None, Some(Kept::MovedHere));
            }
        }
        if let Some(swap) = swap {
            let is_removal = swap.after == Version::Absent;
            if is_removal { &mut plan.removed } else { &mut plan.reverted }.push(path.clone());
            plan.swaps.push(swap);
        }
        plan.kept.extend(kept.map(|reason| (path, reason)));
        plan.doubtful.extend(doubt);
    }
    plan.kept.extend(drift.unnamed.into_iter().map(|path| (path, Kept::NoCopy)));
    // A file may stand where a folder has to come back.
    plan.swaps.sort_by_key(|swap| swap.after != Version::Absent);
    Ok(plan)
}

/// Carries out `previewed`, unless the tree has changed since it was made.
pub fn restart(
    workspace: &Workspace,
    name: &str,
    request: &Restart,
    previewed: &RestartPlan,
) -> Result<()> {
    restart_as(workspace, name, request, Some(previewed)).map(drop)
}

/// For a user who has agreed to whatever the plan may be. Returns what was done.
pub fn restart_unseen(workspace: &Workspace, name: &str, request: &Restart) -> Result<RestartPlan> {
    restart_as(workspace, name, request, None)
}

fn restart_as(
    workspace: &Workspace,
    name: &str,
    request: &Restart,
    previewed: Option<&RestartPlan>,
) -> Result<RestartPlan> {
    let (_lock, board) = write::lock_and_look(workspace, Some(name))?;
    let capsule = load::task_named(workspace, &board, name)?;
    let plan = plan_restart(workspace, &board, &capsule, request)?;
    if previewed.is_some_and(|it| it.swaps != plan.swaps) {
        let message = phrase!(
            "the files changed after the preview, so nothing was done",
            "os arquivos mudaram depois da prévia, então nada foi feito"
        );
        return Err(Error::new(ErrorKind::Refused, message)
            .hint(phrase!("Run it again.", "Execute de novo.")));
    }
    write::note_failed_attempts(workspace, &board)?;
    write::mark_lost(&workspace.store, &board, &capsule.task, &board.unseen)?;
    let _theirs = write::lock_state_files(workspace, &board)?;
    let mut files = plan.swaps.clone();
    files.extend(write::state_file_swaps(workspace, &board, &capsule, Update::Restarted)?);
    write::carry_out(
        workspace,
        &board,
        &capsule.task,
        Act::Restarted {
            from: plan.from_seq,
            files,
            still_doubtful: plan.doubtful.iter().map(|it| it.path.clone()).collect(),
        },
    )?;
    deliver::tell_other_sessions(&workspace.store, &board, &capsule)?;
    Ok(plan)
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
