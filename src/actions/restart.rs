//! Restart: a task's files go back to what they were. `undo` takes it back.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;

use crate::git::{Commit, Repo};
use crate::load::{self, Board, Span, TaskFile};
use crate::model::capsule::Capsule;
use crate::model::error::{Error, ErrorKind, Result};
use crate::model::event::{Act, Event, Swap};
use crate::model::file_history::Ownership;
use crate::model::outline::Update;
use crate::model::path::ProjectPath;
use crate::model::task::Task;
use crate::model::version::Version;
use crate::record::{self, Reach};
use crate::store::Store;
use crate::workspace::Workspace;
use crate::{phrase, write};

#[derive(Clone, Debug, Default)]
pub struct Restart {
    /// Go back to before this request, counting from 1. None means the beginning.
    pub from: Option<usize>,
    /// Uncertain files that the user says are the task's.
    pub include: Vec<PathBuf>,
    pub take_over: bool,
}

/// What a restart will do.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
pub struct RestartPlan {
    pub reverted: Vec<ProjectPath>,
    pub removed: Vec<ProjectPath>,
    pub kept: Vec<(ProjectPath, Kept)>,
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
    ChangedByOthers,
    Uncertain,
    /// The task's edits are taken back, but not an uncertain change before them.
    InPart,
    /// There is no proven earlier copy, or none could be kept of it as it is now.
    NoCopy,
}

impl RestartPlan {
    pub fn changes_files(&self) -> bool {
        !self.swaps.is_empty()
    }
}

/// Changes nothing outside the store.
pub fn plan_restart(
    workspace: &Workspace,
    board: &Board,
    capsule: &Capsule,
    request: &Restart,
) -> Result<RestartPlan> {
    load::refuse_if_not_free(board, capsule, request.take_over)?;
    let (tree, drift) = (workspace.tree_of(&capsule.task), load::ground(workspace, board, capsule));
    let included = included_paths(workspace, &request.include, &drift.files)?;
    let from_seq = sequence_of_request(&capsule.task, request.from)?;
    let mut plan = RestartPlan { from_seq, commits: drift.own_commits, ..RestartPlan::default() };
    // The format resets its own state file.
    let state_file = capsule.outline.as_ref().map(|outline| &outline.state_file);
    for file in drift.files.iter().filter(|file| Some(&file.path) != state_file) {
        let others: Vec<_> = board.other_writers(capsule, &file.path).map(|(_, it)| it).collect();
        let revisions = &file.record.revisions;
        let since = &revisions[revisions.partition_point(|it| it.seq < from_seq)..];
        if let Some(span) = Span::of(since, &others) {
            plan_reversal(
                &workspace.store,
                &mut plan,
                &tree,
                file,
                &span,
                included.contains(&file.path),
            )?;
        }
    }
    Ok(plan)
}

/// Adds the swap that takes `file` back to before `span`, or why it is left alone.
fn plan_reversal(
    store: &Store,
    plan: &mut RestartPlan,
    tree: &Repo,
    file: &TaskFile,
    span: &Span,
    is_included: bool,
) -> Result<()> {
    let origin = load::origin_of(store, tree, &file.path, span, is_included);
    let kept = if origin.version == file.live {
        origin.is_in_doubt.then_some(Kept::Uncertain)
    } else if file.state.is_drift() || span.is_shared {
        Some(Kept::ChangedByOthers)
    } else if file.ownership == Ownership::Uncertain && !is_included {
        Some(Kept::Uncertain)
    } else {
        origin.content.map(|content| store.keep(&content)).transpose()?;
        match write::swap_to(store, tree, &file.path, &origin.version)? {
            Some(swap) => {
                let is_removal = swap.after == Version::Absent;
                if is_removal { &mut plan.removed } else { &mut plan.reverted }
                    .push(file.path.clone());
                plan.swaps.push(swap);
                origin.is_in_doubt.then_some(Kept::InPart)
            }
            None => Some(Kept::NoCopy),
        }
    };
    plan.kept.extend(kept.map(|reason| (file.path.clone(), reason)));
    Ok(())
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
    let (_lock, board) = write::lock_and_load(workspace, Reach::Everything)?;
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
    // A restart forgets the snapshot, and with it what the last commands are seen to have made.
    if capsule.task.manifest.is_some() && !capsule.task.unobserved.is_empty() {
        let snapshot = record::take_snapshot(workspace, &capsule.task, board.now)?;
        write::append_events(workspace, &board, &capsule.task, vec![Event::Snapshot(snapshot)])?;
    }
    let _theirs = write::lock_state_files(workspace, &board)?;
    let mut files = plan.swaps.clone();
    files.extend(write::state_file_swaps(workspace, &board, &capsule, Update::Restarted)?);
    write::carry_out(
        workspace,
        &board,
        &capsule.task,
        Act::Restarted { from: plan.from_seq, files },
    )?;
    Ok(plan)
}

/// Each of `paths` must be one of the task's files.
pub(crate) fn included_paths(
    workspace: &Workspace,
    paths: &[PathBuf],
    files: &[TaskFile],
) -> Result<Vec<ProjectPath>> {
    let checked = |path: &PathBuf| {
        let path = workspace.relative(path)?;
        if files.iter().any(|file| file.path == path) {
            return Ok(path);
        }
        Err(Error::new(
            ErrorKind::NotFound,
            phrase!(
                "{path} is not one of the task's files",
                "{path} não é um dos arquivos da tarefa"
            ),
        )
        .hint(phrase!("`rethread diff` lists them.", "`rethread diff` os lista.")))
    };
    paths.iter().map(checked).collect()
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
