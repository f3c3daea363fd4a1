//! What an agent is given when a session starts, is cleared or is compacted. Usually that is
//! nothing.

use super::compose::{compose, resume_brief};
use super::on_return::answer_return;
use super::react::reply_with;
use super::take_up::note_briefing;
use crate::brief::{self, Purpose};
use crate::hosts::Reply;
use crate::load::{self, Board, Drift, MOST_OFFERS};
use crate::model::capsule::Capsule;
use crate::model::error::Result;
use crate::model::event::{Event, Occasion, Start};
use crate::model::id::JournalId;
use crate::model::phrase::Phrase;
use crate::model::text::one_line;
use crate::record::{self, Reach};
use crate::workspace::Workspace;
use crate::{phrase, write};

pub(crate) fn answer_start(workspace: &Workspace, id: &JournalId, start: Start) -> Result<Reply> {
    if start == Start::Resume {
        return answer_return(workspace, id, true);
    }
    let (_lock, board) = write::load_to_answer(workspace, load::recent_board, Reach::OpenTurns)?;
    write::note_failed_attempts(workspace, &board)?;
    let own = board.own_or_briefed_task(id).filter(|capsule| !capsule.state().is_closed());
    match (start, own) {
        (Start::Compact, Some(capsule)) => {
            let brief = compose(
                workspace,
                &board,
                capsule,
                &load::ground(workspace, &board, capsule),
                Purpose::Compacted,
            );
            note_briefing(workspace, &board, capsule, Occasion::Reminder, None)?;
            let notice = phrase!(
                "gave the agent the brief of task {} after compaction",
                "entregou ao agente o resumo da tarefa {} após a compactação",
                capsule.id()
            );
            Ok(reply_with(&workspace.env, Some(brief), &notice))
        }
        (Start::Compact | Start::Resume | Start::Fork, _) => Ok(Reply::default()),
        (Start::Clear, _) => after_clear(workspace, &board, id),
        (Start::Fresh, _) => make_offer(workspace, &board, id),
    }
}

fn after_clear(workspace: &Workspace, board: &Board, id: &JournalId) -> Result<Reply> {
    let before = board.predecessor(id);
    let cleared_task = before.and_then(|(id, _)| board.own_or_briefed_task(id));
    // Some hosts take our answer only with the first prompt. That prompt then shows whether the
    // plan was accepted, so acceptance is not assumed.
    let is_prompted = board.session(id).is_some_and(|it| it.turn_info.began > 0);
    let plan = before.and_then(|(_, it)| it.proposed_plan.clone()).filter(|_| !is_prompted);
    let accepted = board.task_of(id).filter(|it| it.task.plan.is_some());
    if let Some(capsule) = cleared_task.filter(|_| plan.is_some()).or(accepted) {
        note_briefing(workspace, board, capsule, Occasion::Plan, None)?;
        let accepted = plan.map(|plan| Event::PlanAccepted { plan });
        workspace.unless_in_hook(workspace.store.append(id, 0, accepted))?;
        let notice = phrase!(
            "carried your rules and answers into the cleared context",
            "levou suas regras e respostas para o contexto limpo"
        );
        let words = compose(workspace, board, capsule, &Drift::default(), Purpose::AcceptedPlan);
        return Ok(reply_with(&workspace.env, Some(words), &notice));
    }
    let cleared_at = before.map(|(_, session)| session.last_at);
    let is_saved_for_clear = |capsule: &&Capsule| {
        let is_cleared_task = cleared_task.is_some_and(|it| it.id() == capsule.id());
        let saved = capsule.task.saved.as_ref();
        let saved_for_it = saved.is_some_and(|saved| {
            is_cleared_task || !saved.by_agent && cleared_at.is_some_and(|at| saved.at > at)
        });
        let by_format = capsule.outline.as_ref().is_some_and(|outline| outline.loads_after_clear);
        (saved_for_it && !capsule.moved_on_since_save() || by_format)
            && capsule.state().is_unfinished()
            && !load::is_foreign(&workspace.repo, capsule)
    };
    let Some(capsule) = load::tasks_here(&workspace.repo, board)
        .filter(is_saved_for_clear)
        .max_by_key(|it| it.last_at())
    else {
        return make_offer(workspace, board, id);
    };
    let brief = resume_brief(workspace, board, capsule, &load::ground(workspace, board, capsule));
    note_briefing(workspace, board, capsule, Occasion::Unasked, None)?;
    Ok(reply_with(&workspace.env, Some(brief), &resuming_notice(capsule)))
}

fn make_offer(workspace: &Workspace, board: &Board, id: &JournalId) -> Result<Reply> {
    if board.session(id).is_some_and(|session| session.whereabouts.unattended) {
        return Ok(Reply::default());
    }
    let is_due =
        |capsule: &&Capsule| capsule.state().is_unfinished() && capsule.task.offers < MOST_OFFERS;
    let due: Vec<_> = load::ranked(&workspace.repo, board)
        .into_iter()
        .filter(is_due)
        .filter(load::lives_here(&workspace.repo))
        .collect();
    if due.is_empty() {
        return Ok(Reply::default());
    }
    let tasks = due.iter().map(|it| it.task.id.clone()).collect();
    workspace.unless_in_hook(workspace.store.append(id, 0, [Event::Offered { tasks }]))?;
    Ok(offer_of(workspace, board, &due))
}

/// One offer for a prompt whose words may be about another task that has work left.
pub(super) fn offer_for_words(
    workspace: &Workspace,
    board: &Board,
    id: &JournalId,
) -> Result<Reply> {
    let others = load::also_fitting(&workspace.repo, board, board.own_or_briefed_task(id));
    if others.is_empty() {
        return Ok(Reply::default());
    }
    let noted = record::with_memo(&workspace.store, id, |memo, _| memo.is_past_offers = true);
    workspace.unless_in_hook(noted)?;
    Ok(offer_of(workspace, board, &others))
}

pub(super) fn offer_of(workspace: &Workspace, board: &Board, capsules: &[&Capsule]) -> Reply {
    let shown = for_offer(workspace, capsules);
    let notice = match capsules {
        [only] => phrase!(
            "task {0} is unfinished ({1}). To take it up: /rethread {0}",
            "a tarefa {0} está inacabada ({1}). Para retomá-la: /rethread {0}",
            only.id(),
            one_line(only.objective().map_or("", |it| it), 60)
        ),
        _ => phrase!(
            "{} tasks are unfinished. To pick one: /rethread",
            "{} tarefas estão inacabadas. Para escolher uma: /rethread",
            capsules.len()
        ),
    };
    reply_with(
        &workspace.env,
        Some(brief::offer(&shown, capsules.len(), board.now, &workspace.command())),
        &notice,
    )
}

/// The first few of `capsules`, each with whether it came from elsewhere.
pub(super) fn for_offer<'a>(
    workspace: &Workspace,
    capsules: &[&'a Capsule],
) -> Vec<(&'a Capsule, bool)> {
    capsules.iter().take(3).map(|&it| (it, load::is_foreign(&workspace.repo, it))).collect()
}

pub(super) fn resuming_notice(capsule: &Capsule) -> Phrase {
    let objective = one_line(capsule.objective().map_or("", |it| it), 60);
    phrase!("resuming task {} ({objective}).", "retomando a tarefa {} ({objective}).", capsule.id())
}
