//! Telling the user and the agent that a step has discarded work which was not the task's.

use super::react::reply_with;
use crate::hosts::{HookCall, Reply};
use crate::model::error::Result;
use crate::model::file_history::Discarded;
use crate::model::id::JournalId;
use crate::model::text::one_line;
use crate::record::{self, Reach};
use crate::system::preferences::Mode;
use crate::workspace::Workspace;
use crate::{brief, load, phrase, write};

/// The reply to `hook` that tells of such a step, if a look has found one. It is given once.
pub fn tell_of_discard(
    workspace: &Workspace,
    session: &JournalId,
    hook: &HookCall,
) -> Result<Reply> {
    if !hook.takes_context || workspace.env.mode() == Mode::Quiet {
        return Ok(Reply::default());
    }
    let due =
        record::with_memo(&workspace.store, session, |memo, _| memo.due.discarding_step.take())?;
    let Some(step) = due else { return Ok(Reply::default()) };
    let board = load::recent_board(workspace, Reach::Journals)?;
    let Some(capsule) = board.task_of(session) else { return Ok(Reply::default()) };
    let (task, tree) = (&capsule.task, workspace.tree_of(&capsule.task));
    let lost = Vec::from_iter(task.discarded.iter().filter(|it| it.step == step));
    let timeline = load::timeline(&workspace.store, &board, capsule)?;
    let number = timeline.iter().find(|entry| entry.is_step(step)).and_then(|entry| entry.step);
    let others = load::others_lost_work(&workspace.store, &tree, task).find(|it| it.step == step);
    let Some((number, first)) = number.zip(others) else { return Ok(Reply::default()) };
    let restore = format!("restore --before {number} --task {}", capsule.id());
    let (path, more) = (one_line(&first.path, 60), lost.len() - 1);
    let more = if more > 0 { format!(" (+{more})") } else { String::new() };
    let can_come_back = |it: &&Discarded| {
        workspace.store.has_copy(&it.version) && write::is_reachable(&tree, &it.path)
    };
    if !lost.iter().any(can_come_back) {
        let notice = phrase!(
            "step {number} discarded uncommitted work in {path}{more}, and `rethread restore` cannot bring it back.",
            "o passo {number} descartou trabalho sem commit em {path}{more}, e `rethread restore` não consegue recuperá-lo."
        );
        let line = brief::discarded(&first.path, lost.len(), None);
        return Ok(reply_with(&workspace.env, Some(line), &notice));
    }
    let command = format!("{} {restore}", workspace.command());
    let notice = phrase!(
        "step {number} discarded uncommitted work in {path}{more}. To bring it back: {command}",
        "o passo {number} descartou trabalho sem commit em {path}{more}. Para recuperá-lo: {command}"
    );
    let line = brief::discarded(&first.path, lost.len(), Some(&command));
    Ok(reply_with(&workspace.env, Some(line), &notice))
}
