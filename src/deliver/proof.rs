//! After a brief: the acknowledgement once a step is taken, and one nudge if none is.

use super::react::{refuse, reply_with};
use crate::hosts::Reply;
use crate::model::error::Result;
use crate::model::event::{Event, Occasion};
use crate::model::id::JournalId;
use crate::model::outline::Update;
use crate::model::session::Proof;
use crate::record::{self, Reach};
use crate::workspace::Workspace;
use crate::{brief, load, phrase, write};

/// Notes the first step after a brief, and tells the agent to acknowledge if that was asked for.
pub(crate) fn after_step(workspace: &Workspace, id: &JournalId) -> Result<Reply> {
    let (_lock, board) = write::load_to_answer(workspace, load::recent_board, Reach::Journals)?;
    let proof = board.session(id).and_then(|session| session.proof.as_ref());
    if proof.is_some_and(|proof| !proof.acted && !proof.diverted) {
        return Ok(Reply::default());
    }
    // Of two steps that end together, one gets here first and the other says nothing.
    let acted = proof.is_some_and(|proof| proof.acted);
    let was_proving =
        record::with_memo(&workspace.store, id, |memo, _| std::mem::take(&mut memo.due.proof))?;
    let Some(capsule) = board.task_of(id).filter(|_| acted && was_proving) else {
        return Ok(Reply::default());
    };
    write::update_state_files(workspace, &board, capsule, Update::Acted { session: id.session() })?;
    let Some(ack) = proof.and_then(|proof| proof.briefing.ack.as_ref()) else {
        return Ok(Reply::default());
    };
    let notice = phrase!(
        "the first step is taken, so the agent may now acknowledge",
        "o primeiro passo foi dado, então o agente já pode confirmar"
    );
    Ok(reply_with(&workspace.env, Some(brief::acknowledge(ack)), &notice))
}

/// Sends the agent back, once, if it ends its turn with no step taken since its brief.
pub(crate) fn at_turn_end(workspace: &Workspace, id: &JournalId, continued: bool) -> Result<Reply> {
    let board = load::recent_board(workspace, Reach::Journals)?;
    let (Some(session), capsule) = (board.session(id), board.task_of(id)) else {
        return Ok(Reply::default());
    };
    let turn = &session.turn_info;
    let excused = continued
        || turn.planning
        || turn.status_only
        || turn.asked
        || session.proposed_plan.is_some();
    match (&session.proof, capsule) {
        (Some(Proof { acted: false, nudged: false, diverted: false, briefing }), Some(capsule))
            if !excused && matches!(briefing.occasion, Occasion::Asked | Occasion::CarryOn) =>
        {
            workspace.store.append(id, 0, [Event::Nudged])?;
            let notice = phrase!(
                "the agent took no step on task {}, and was reminded once",
                "o agente não deu nenhum passo na tarefa {} e foi lembrado uma vez",
                capsule.id()
            );
            Ok(refuse(&workspace.env, brief::nudge(capsule, &workspace.command()), &notice))
        }
        // The agent asked the user a question, which counts as its step. The turn is over, so the
        // acknowledgement can reach it only as a refusal to stop.
        _ => after_step(workspace, id).map(|reply| Reply {
            refusal: reply.context,
            context: None,
            ..reply
        }),
    }
}
