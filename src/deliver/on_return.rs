//! What a conversation is told when the user comes back to it: all that happened to its task meanwhile.

use super::compose::compose;
use super::react::reply_with;
use super::take_up::note_briefing;
use crate::brief::{self, Purpose};
use crate::hosts::Reply;
use crate::load::{self, Board};
use crate::model::capsule::Capsule;
use crate::model::error::Result;
use crate::model::event::Occasion;
use crate::model::id::JournalId;
use crate::model::session::PreviousTask;
use crate::record::{self, Reach};
use crate::workspace::Workspace;
use crate::{phrase, write};

/// `is_reopened` says that the host has just reopened the conversation. Otherwise its window stayed
/// open, and the user has typed in it again.
pub(crate) fn answer_return(
    workspace: &Workspace,
    id: &JournalId,
    is_reopened: bool,
) -> Result<Reply> {
    let (_lock, board) = write::load_to_answer(workspace, load::recent_board, Reach::Everything)?;
    write::note_failed_attempts(workspace, &board)?;
    let Some(capsule) = last_task_of(&board, id) else { return Ok(Reply::default()) };
    let task = &capsule.task;
    // Only a session that is still at work on the task is a reason to hold this one's first write.
    if task.participants.iter().all(|it| it.journal == *id || !it.is_at_work()) {
        let cleared = record::with_memo(&workspace.store, id, |memo, _| memo.due.taken_over = None);
        workspace.unless_in_hook(cleared)?;
    }
    let drift = || load::ground(workspace, &board, capsule);
    // A launcher that reopens the conversation brings the whole brief with its prompt.
    if let Some(since) = missed_since(capsule, id, is_reopened).filter(|_| task.claim.is_none()) {
        let brief = compose(workspace, &board, capsule, &drift(), Purpose::Returned { since });
        note_briefing(workspace, &board, capsule, Occasion::Reminder, None)?;
        let notice = phrase!(
            "told the agent what was said and done on task {} since this conversation last ran",
            "informou ao agente o que foi dito e feito na tarefa {} desde a última vez desta conversa",
            capsule.id()
        );
        return Ok(reply_with(&workspace.env, Some(brief), &notice));
    }
    let is_open = is_reopened && !capsule.state().is_closed();
    let changes =
        is_open.then(|| brief::drift_alone(capsule, &drift(), &workspace.command())).flatten();
    let notice = phrase!(
        "told the agent what changed since this conversation last ran",
        "informou ao agente o que mudou desde a última vez desta conversa"
    );
    Ok(changes.map(|text| reply_with(&workspace.env, Some(text), &notice)).unwrap_or_default())
}

/// The session's task, or the one that was closed under it.
fn last_task_of<'a>(board: &'a Board, id: &JournalId) -> Option<&'a Capsule> {
    board.own_or_briefed_task(id).or_else(|| match &board.session(id)?.previous_task {
        Some(PreviousTask::Left(task)) => board.capsules.iter().find(|it| it.task.id == *task),
        _ => None,
    })
}

/// The sequence from which the task has a record that the session `id` has not seen.
fn missed_since(capsule: &Capsule, id: &JournalId, is_reopened: bool) -> Option<i64> {
    let task = &capsule.task;
    let own = task.participants.iter().find(|participant| participant.journal == *id)?;
    // A save from a terminal comes with no session. A sequence number follows the clock.
    let saved = task.saved.as_ref().filter(|it| is_reopened && it.at > own.last_at);
    own.away_since.into_iter().chain(saved.map(|_| own.last_at.0.max(own.last_work) + 1)).min()
}
