//! Telling the user and the agent that a step has discarded work which was not the task's.

use super::react::reply_with;
use crate::hosts::{HookCall, Reply};
use crate::model::error::Result;
use crate::model::id::JournalId;
use crate::model::text::one_line;
use crate::record::{self, Reach};
use crate::system::preferences::Mode;
use crate::workspace::Workspace;
use crate::{brief, load, phrase};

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
    let board = load::board(workspace, Reach::Journals)?;
    let Some(capsule) = board.task_of(session) else { return Ok(Reply::default()) };
    let (task, tree) = (&capsule.task, workspace.tree_of(&capsule.task));
    let mut lost = task.discarded.iter().filter(|it| it.step == step);
    let count = lost.clone().count();
    let timeline = load::timeline(&workspace.store, &board, capsule)?;
    let number = timeline.iter().find(|entry| entry.is_step(step)).and_then(|entry| entry.step);
    let others = lost.find(|it| load::was_others_work(&workspace.store, &tree, task, it));
    let Some((number, first)) = number.zip(others) else { return Ok(Reply::default()) };
    let restore = format!("restore --before {number} --task {}", capsule.id());
    let (path, more) = (one_line(&first.path, 60), count - 1);
    let more = if more > 0 { format!(" (+{more})") } else { String::new() };
    let notice = phrase!(
        "step {number} discarded uncommitted work in {path}{more}. To bring it back: rethread {restore}",
        "o passo {number} descartou trabalho sem commit em {path}{more}. Para recuperá-lo: rethread {restore}"
    );
    let line = brief::discarded(&first.path, count, &format!("{} {restore}", workspace.command()));
    Ok(reply_with(&workspace.env, Some(line), &notice))
}
