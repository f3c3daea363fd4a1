//! Saving a capsule on purpose.

use std::borrow::Cow;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;

use crate::formats::FORMATS;
use crate::load::{self, Board, Fit};
use crate::model::capsule::Capsule;
use crate::model::error::{Error, ErrorKind, Result};
use crate::model::event::{Act, Save};
use crate::model::id::{TaskId, definition_hash};
use crate::model::outline::Update;
use crate::model::phrase::Phrase;
use crate::model::status::State;
use crate::model::task::Task;
use crate::model::text::Text;
use crate::phrase;
use crate::record::Reach;
use crate::workspace::Workspace;
use crate::write;

/// A save from a terminal lists this many of the uncommitted files.
const MOST_UNCOMMITTED: usize = 5_000;

#[derive(Clone, Debug, Default)]
pub struct SaveRequest {
    /// None means the caller's own task, or the one that fits best.
    pub task: Option<String>,
    pub new: bool,
    pub objective: String,
    pub next_action: String,
    pub waiting_on: Option<String>,
    pub rules: Vec<String>,
    /// Each opens an approval.
    pub asks: Vec<String>,
    pub done: Vec<String>,
    pub decisions: Vec<String>,
    pub rejected: Vec<String>,
    pub artifacts: Vec<PathBuf>,
    pub verify: Vec<String>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Saved {
    pub task: TaskId,
    pub definition_hash: String,
    /// What a format wants the user to know.
    pub notice: Option<Phrase>,
}

/// Saves a capsule, for a task that exists or a new one.
pub fn save(workspace: &Workspace, request: &SaveRequest) -> Result<Saved> {
    save_as(workspace, request, workspace.is_asked_by_agent())
}

pub(crate) fn save_as(
    workspace: &Workspace,
    request: &SaveRequest,
    by_agent: bool,
) -> Result<Saved> {
    let mut save = Save { by_agent, ..checked_save(workspace, request)? };
    let (_lock, board) = write::lock_and_load(workspace, Reach::Everything)?;
    let capsule = save_target(workspace, &board, request)?;
    let (task, tree) = (&capsule.task, workspace.tree_of(&capsule.task));
    let status = write::look_for(workspace, &board, task)?.status;
    (save.worktree, save.head) = (tree.worktree(), status.head);
    if board.caller.is_none() && task.participants.iter().all(|it| it.journal.has_arrived()) {
        save.uncommitted = status.dirty.into_keys().take(MOST_UNCOMMITTED).collect();
    }

    let session = board.caller.as_ref().map(|caller| caller.session());
    let _format_lock = write::lock_state_files(workspace, &board)?;
    let mut writing = write::state_file_edits(
        workspace,
        &board,
        &capsule,
        Update::Saved { save: &save, files: &write::changed_files(task), session },
    )?;
    let mut id = capsule.id().clone();
    for format in FORMATS.iter().filter(|_| capsule.outline.is_none()) {
        if let Some(adopted) = format.adopt(&load::site_of(workspace, &board), &save, session)? {
            (id, writing) = (adopted.task, adopted.writing);
        }
    }

    let definition_hash = save.definition_hash.clone();
    let mut events = vec![write::task_event(&task.id, Act::Saved(Box::new(save)))];
    events.extend(
        (id != task.id).then(|| write::task_event(&task.id, Act::Linked { outline: id.clone() })),
    );
    write::append_with_edits(workspace, &board, task, events, &writing.edits)?;
    Ok(Saved { task: id, definition_hash, notice: writing.notice })
}

fn checked_save(workspace: &Workspace, request: &SaveRequest) -> Result<Save> {
    let (objective, next_action) =
        (Text::long(&request.objective), Text::long(&request.next_action));
    if objective.is_empty() || next_action.is_empty() {
        let message = phrase!(
            "a capsule needs an objective and a next action",
            "uma cápsula precisa de um objetivo e de uma próxima ação"
        );
        return Err(Error::new(ErrorKind::Usage, message).hint(phrase!(
            "Give both, as --objective and --next.",
            "Informe os dois, com --objective e --next."
        )));
    }
    let texts = |list: &[String]| {
        list.iter().map(|it| Text::long(it)).filter(|it| !it.is_empty()).collect()
    };
    Ok(Save {
        definition_hash: definition_hash(&objective, &next_action),
        objective,
        next_action,
        waiting_on: request.waiting_on.as_deref().map(Text::long).filter(|it| !it.is_empty()),
        rules: texts(&request.rules),
        asks: texts(&request.asks),
        done: texts(&request.done),
        decisions: texts(&request.decisions),
        rejected: texts(&request.rejected),
        artifacts: request
            .artifacts
            .iter()
            .map(|path| workspace.relative(path))
            .collect::<Result<_>>()?,
        verify: texts(&request.verify),
        ..Save::default()
    })
}

fn save_target<'a>(
    workspace: &Workspace,
    board: &'a Board,
    request: &SaveRequest,
) -> Result<Cow<'a, Capsule>> {
    let existing = match (&request.task, &board.caller) {
        (Some(_), _) if request.new => {
            let message = phrase!(
                "name a task or ask for a new one, not both",
                "indique uma tarefa ou peça uma nova, não ambos"
            );
            return Err(Error::new(ErrorKind::Usage, message));
        }
        _ if request.new => None,
        (Some(name), _) => Some(load::task_named(workspace, board, name)?),
        (None, Some(id)) => board.own_or_briefed_task(id).map(Cow::Borrowed),
        (None, None) if matches!(load::best_fit(&workspace.repo, board), Fit::None) => None,
        (None, None) if workspace.is_asked_by_agent() => {
            board.task_with_objective(&request.objective)?
        }
        (None, None) => Some(load::select(workspace, board, None)?),
    };
    match existing {
        Some(capsule) if capsule.state() == State::Done => Err(load::already_done(&capsule)),
        Some(capsule) => Ok(capsule),
        None => new_capsule(workspace, board).map(Cow::Owned),
    }
}

/// The task that the caller's journal starts next.
pub(crate) fn new_capsule(workspace: &Workspace, board: &Board) -> Result<Capsule> {
    let journal = write::own_journal(&workspace.store, board)?;
    let segment = board.session(&journal).map_or(0, |session| session.segments) + 1;
    let task = Task {
        worktree: workspace.repo.worktree(),
        ..Task::new(TaskId::of_segment(&journal, segment))
    };
    Ok(Capsule::new(task))
}
