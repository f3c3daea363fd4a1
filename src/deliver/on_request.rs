//! What an agent is given when a prompt asks for a brief: "continue", `/rethread`, or a launcher's line.

use super::at_start::{for_offer, offer_for_words, offer_of, resuming_notice};
use super::compose::resume_brief;
use super::react::reply_with;
use super::take_up::{TakeUp, note_briefing, take_up_locked};
use crate::hosts::Reply;
use crate::load::{self, Board, Fit};
use crate::model::capsule::Capsule;
use crate::model::cues;
use crate::model::error::{Error, ErrorKind, Result};
use crate::model::event::Occasion;
use crate::model::id::JournalId;
use crate::model::status::{State, Trust};
use crate::record::{BriefRequest, Handover, Reach};
use crate::system::env::Env;
use crate::workspace::Workspace;
use crate::{brief, phrase, write};

pub(crate) fn answer_brief_request(
    workspace: &Workspace,
    id: &JournalId,
    brief_request: BriefRequest,
) -> Result<Reply> {
    let may_name_any = !matches!(brief_request, BriefRequest::CarryOn | BriefRequest::Hint);
    let loader = if may_name_any { load::board } else { load::recent_board };
    let (_lock, board) = write::load_to_answer(workspace, loader, Reach::Everything)?;
    let answer = match brief_request {
        BriefRequest::Launched(Handover { task, announced }) => {
            // Whoever handed the task over has checked that it is free.
            let Ok(capsule) = load::task_named(workspace, &board, task.as_str()) else {
                return Ok(Reply::default());
            };
            let compose = || {
                resume_brief(
                    workspace,
                    &board,
                    &capsule,
                    &load::ground(workspace, &board, &capsule),
                )
            };
            // Handlers that each answer for themselves must all give parts of the same text.
            let take =
                |name| workspace.store.take_brief(name).filter(|_| !workspace.store.is_in_memory());
            let kept = announced.as_deref().map(take);
            let brief = kept.map(|kept| kept.unwrap_or_else(compose));
            write::note_failed_attempts(workspace, &board)?;
            note_briefing(workspace, &board, &capsule, Occasion::Asked, None)?;
            return Ok(reply_with(&workspace.env, brief, &resuming_notice(&capsule)));
        }
        BriefRequest::CarryOn if !has_earlier_work(&board, id) => {
            answer_fit(workspace, &board, &TakeUp::default(), Occasion::CarryOn)
        }
        BriefRequest::CarryOn | BriefRequest::Hint => {
            let has_stepped = board.task_of(id).is_some_and(|own| !own.is_only_talk());
            if has_stepped { Ok(Reply::default()) } else { offer_for_words(workspace, &board, id) }
        }
        BriefRequest::Command { arguments } => {
            let (flags, names): (Vec<_>, Vec<_>) =
                arguments.split_whitespace().partition(|it| it.starts_with("--"));
            let request = TakeUp { take_over: flags.contains(&"--take-over"), ack: None };
            let give = |it: &Capsule| give_brief(workspace, &board, it, &request, Occasion::Asked);
            match &names[..] {
                [] => answer_fit(workspace, &board, &request, Occasion::Asked),
                [first, more @ ..] if more.is_empty() || cues::may_be_an_id(first) => {
                    load::task_meant(workspace, &board, first).and_then(|it| give(&it))
                }
                // Words that name no task are an instruction for the one that fits best.
                [first, ..] => load::task_named(workspace, &board, first)
                    .or_else(|_| load::task_meant(workspace, &board, &names.join(" ")))
                    .map_or_else(
                        |_| answer_fit(workspace, &board, &request, Occasion::Asked),
                        |it| give(&it),
                    ),
            }
        }
    };
    answer.or_else(|error| explain_refusal(&workspace.env, error))
}

/// Whether the agent knew some work before this prompt, which is then what "continue" means.
fn has_earlier_work(board: &Board, id: &JournalId) -> bool {
    let is_more = |own: &Capsule| !own.is_only_a_first_prompt() || own.task.requests().count() > 1;
    board.session(id).is_some_and(|it| it.previous_task.is_some())
        || board.task_of(id).is_some_and(is_more)
}

fn answer_fit(
    workspace: &Workspace,
    board: &Board,
    request: &TakeUp,
    occasion: Occasion,
) -> Result<Reply> {
    let asked = occasion == Occasion::Asked;
    let choose = |capsules: &[&Capsule]| {
        let notice =
            phrase!("the agent will ask you how to go on", "o agente vai perguntar como seguir");
        Ok(reply_with(
            &workspace.env,
            Some(brief::choices(capsules, board.now, &workspace.command())),
            &notice,
        ))
    };
    let own = board.caller.as_ref().and_then(|id| board.task_of(id));
    let says_more = !asked && own.is_some();
    match load::best_fit(&workspace.repo, board) {
        // All that fits is the prompt itself.
        Fit::One(capsule) if !asked && own.is_some_and(|own| own.id() == capsule.id()) => {
            Ok(Reply::default())
        }
        // A prompt that says more may be new work, which a refusal to resume must not hold up.
        Fit::One(capsule) if says_more && capsule.state() == State::Running => Ok(Reply::default()),
        Fit::Several(capsules)
            if says_more && capsules.iter().all(|it| it.state() == State::Running) =>
        {
            Ok(Reply::default())
        }
        Fit::One(capsule)
            if !asked && load::is_foreign(&workspace.repo, capsule)
                || says_more && !load::lives_here(&workspace.repo)(&capsule) =>
        {
            Ok(offer_of(workspace, board, &[capsule]))
        }
        Fit::One(capsule) if asked && is_doubtful(board, capsule) => choose(&[capsule]),
        Fit::One(capsule) => {
            let mut reply = give_brief(workspace, board, capsule, request, occasion)?;
            let mut others = load::also_fitting(&workspace.repo, board, Some(capsule));
            // A bare "continue" after a clear can only mean what that window was working on.
            let cleared =
                board.caller.as_ref().and_then(|id| board.task_of(board.predecessor(id)?.0));
            if own.is_none() && cleared.is_some_and(|it| it.id() == capsule.id()) {
                others.clear();
            }
            if let (Some(context), Some(notice), [next, ..]) =
                (&mut reply.context, &mut reply.notice, &others[..])
            {
                *context += &brief::also_fitting(
                    &for_offer(workspace, &others),
                    board.now,
                    &workspace.command(),
                );
                let also =
                    phrase!(" Work is also left in {}.", " Também há trabalho em {}.", next.id());
                *notice += also.say(workspace.env.language());
            }
            if let Some(context) = reply.context.as_mut().filter(|_| says_more) {
                *context += &brief::unless_new_work(&workspace.command());
            }
            Ok(reply)
        }
        Fit::Several(capsules) => choose(&capsules),
        Fit::None if asked => Err(board.nothing_to_resume()),
        Fit::None => Ok(Reply::default()),
    }
}

fn give_brief(
    workspace: &Workspace,
    board: &Board,
    capsule: &Capsule,
    request: &TakeUp,
    occasion: Occasion,
) -> Result<Reply> {
    let taken = take_up_locked(workspace, board, capsule, request, occasion)?;
    let changes = taken.drift.count();
    let notice = resuming_notice(capsule).then(&phrase!(
        "Loaded, validated, and checked against the tree: {changes} change(s) since.",
        "Carregada, validada e conferida com a árvore: {changes} mudança(s) desde então."
    ));
    Ok(reply_with(&workspace.env, Some(taken.brief), &notice))
}

/// Tells the agent and the user why nothing was resumed. Only I/O and git errors count as hook
/// faults.
fn explain_refusal(env: &Env, error: Error) -> Result<Reply> {
    match error.kind {
        ErrorKind::Io { .. } | ErrorKind::Git => Err(error),
        _ => Ok(reply_with(
            env,
            Some(brief::not_resumed(&error.in_full().english)),
            &error.in_full(),
        )),
    }
}

/// Whether to ask the user before resuming: the capsule's hash is wrong, or its state file is
/// damaged.
fn is_doubtful(board: &Board, capsule: &Capsule) -> bool {
    let is_damaged = |file: &str| board.problems.iter().any(|problem| problem.path == *file);
    capsule.trust() == Trust::Drifted
        || capsule.outline.as_ref().is_some_and(|it| is_damaged(&it.state_file))
}
