//! From a hook call to its reply.

use super::at_start::answer_start;
use super::guard::{guard, tell_displaced};
use super::long_text::{first_part, next_part, own_part, take_queue, take_rest};
use super::on_request::answer_brief_request;
use super::on_return::answer_return;
use super::proof::{after_step, at_turn_end};
use crate::brief::LARGEST;
use crate::git::Repo;
use crate::hosts::{self, Capacity, HookCall, Moment, Reply};
use crate::model::error::{Error, Result};
use crate::model::id::JournalId;
use crate::model::phrase::Phrase;
use crate::model::text::one_line;
use crate::phrase;
use crate::record::{self, BriefRequest, LookRequest, Observed, own_words};
use crate::system::env::Env;
use crate::system::files::resolve;
use crate::system::preferences::Mode;
use crate::workspace::{Asker, Workspace};

#[derive(Debug, Default)]
pub struct Reaction {
    pub reply: Reply,
    /// The caller should run `rethread settle` in the background, as a turn begins or ends.
    pub needs_settling: bool,
    /// The caller should start this look at the tree.
    pub look: Option<LookRequest>,
    /// If it has nothing else to say, the caller should then try [`tell_of_discard`](super::tell_of_discard).
    pub may_have_discarded: bool,
    /// Why the call could not be recorded. The reply holds all the same.
    pub fault: Option<Error>,
}

/// Records the call of `session`'s hook, whose input was `payload`, and decides what to answer.
///
/// A host runs several handlers for one event, and `handler` is the number of this one. They take
/// turns: the first records the event, and each gives the next part of the answer. If the event
/// cannot be recorded, each works the answer out in memory and gives the part that has its number.
pub fn react(
    workspace: Workspace,
    session: &JournalId,
    hook: &HookCall,
    payload: &str,
    handler: u32,
) -> Result<Reaction> {
    let mut workspace = Workspace { asker: Asker::Session(session.clone()), ..workspace };
    if hook.by_subagent {
        return_to_session(&mut workspace, session, hook)?;
    }
    let is_shared = matches!(hook.moment, Moment::Prompt | Moment::SessionStart(_));
    let turn = is_shared.then(|| workspace.store.lock_answer(session).ok()).flatten();
    // The parts of a brief wait on disk twice: for the other handlers, and for the agent.
    let capacity = if is_shared { workspace.store.check_room_for(2 * LARGEST) } else { Ok(()) };
    let observe =
        |workspace: &Workspace| record::observe(workspace, session, hook, payload, handler);
    let (observed, fault) = match capacity.and_then(|()| observe(&workspace)) {
        // A prompt or a start is answered from memory if the store fails. Other hooks answer by
        // refusing, and a refusal that is not recorded would be repeated for ever.
        Err(fault) if is_shared => {
            workspace.store = workspace.store.in_memory();
            (observe(&workspace)?, Some(fault))
        }
        observed => (observed?, None),
    };
    let Some(mut observed) = observed else {
        let context = turn.and_then(|_turn| next_part(&workspace.store, session));
        return Ok(Reaction {
            reply: Reply { context, ..Reply::default() },
            ..Reaction::default()
        });
    };
    if let Some(fault) = observed.fault.take() {
        workspace.store.note_fault(&fault.to_string()).ok();
    }
    if is_shared {
        // If too few handlers are wired, parts of an earlier answer are still queued. Drop them.
        take_queue(&workspace.store, session);
    }
    let capacity = |context: &str| match hosts::named(session.host()) {
        Some(host) => host.hook_capacity(hook, payload, context, &workspace.env),
        None => Capacity::UNLIMITED,
    };
    let rest = observed.is_owed_rest.then(|| take_rest(&workspace.store, session)).flatten();
    let look = observed.look.take();
    let is_awaited_after = look.as_ref().is_some_and(|it| it.is_awaited && it.before.is_none());
    let may_have_discarded = is_awaited_after
        || observed.has_discard && matches!(hook.moment, Moment::AfterTool | Moment::Prompt);
    let mut reply = answer(&workspace, session, hook, observed)?;
    if fault.is_some() {
        reply.context =
            reply.context.and_then(|it| own_part(&workspace, handler, &it, capacity(&it)));
        let notice = reply.notice.filter(|_| handler <= 1);
        reply.notice = notice.map(|notice| as_unrecorded(&workspace.env, &notice));
        return Ok(Reaction { reply, fault, ..Reaction::default() });
    }
    reply.context = match reply.context {
        Some(context) => Some(first_part(&workspace, session, &context, capacity(&context))),
        None => rest.filter(|rest| capacity(rest).holds(rest)),
    };
    drop(turn);
    if let (Some(refusal), Moment::TurnEnd { .. }) = (&reply.refusal, hook.moment) {
        own_words::note_sent(&workspace.store, refusal)?;
    }
    let needs_settling =
        matches!(hook.moment, Moment::Prompt | Moment::TurnEnd { .. } | Moment::Ending);
    let look = look.filter(|it| it.before.is_none() || reply.refusal.is_none());
    Ok(Reaction { reply, needs_settling, look, may_have_discarded, fault: None })
}

/// The project that a hook call belongs to. An agent's `cd` moves it between the project's
/// worktrees, but not into another project.
pub fn workspace_of(hook: &HookCall, env: Env) -> Result<Workspace> {
    let start = hook.project.as_ref().unwrap_or(&hook.cwd);
    let mut repo = Repo::discover(start);
    if *start != hook.cwd {
        let here = Repo::discover(&hook.cwd);
        if here.store_folder() == repo.store_folder() {
            repo = here;
        }
    }
    let start = Some(resolve(start)).filter(|start| start.starts_with(&repo.root));
    let start = start.unwrap_or_else(|| repo.root.clone());
    let workspace = Workspace::in_repo(repo, start, env)?;
    Ok(Workspace { store: workspace.store.for_hook(), ..workspace })
}

fn as_unrecorded(env: &Env, notice: &str) -> String {
    let warned = phrase!(
        "{notice} This was not recorded, as the store is full, locked or read-only.",
        "{notice} Isto não foi registrado, pois o armazenamento está cheio, travado ou é só de leitura."
    );
    warned.say(env.language()).to_owned()
}

/// A subagent may have a worktree of its own. Its session, and so the task, stay where they are.
fn return_to_session(
    workspace: &mut Workspace,
    session: &JournalId,
    hook: &HookCall,
) -> Result<()> {
    let located = record::whereabouts_of(&workspace.store, session)?
        .and_then(|whereabouts| workspace.repo.sibling(&whereabouts.worktree));
    let tree = located.or_else(|| hook.project.as_deref().map(Repo::discover));
    if let Some(tree) = tree.filter(|tree| *tree != workspace.repo) {
        (workspace.start, workspace.repo) = (tree.root.clone(), tree);
    }
    Ok(())
}

fn answer(
    workspace: &Workspace,
    session: &JournalId,
    hook: &HookCall,
    observed: Observed,
) -> Result<Reply> {
    let quiet = workspace.env.mode() == Mode::Quiet;
    let is_wanted = |request: &BriefRequest| {
        !quiet || !matches!(request, BriefRequest::CarryOn | BriefRequest::Hint)
    };
    if let Some(brief_request) = observed.brief_request.filter(is_wanted) {
        let reply = answer_brief_request(workspace, session, brief_request)?;
        if reply != Reply::default() {
            return Ok(reply);
        }
    }
    if let Some(request) = observed.save_request {
        let notice = phrase!(
            "the context is nearly full, so the agent was asked to save",
            "o contexto está quase cheio, então o agente foi instruído a salvar"
        );
        return Ok(reply_with(&workspace.env, Some(request.to_string()), &notice));
    }
    if hook.moment == Moment::AfterTool && observed.proving && observed.stepped {
        // Quiet mode does not silence this, as an acknowledgement was asked for.
        let reply = after_step(workspace, session)?;
        if reply != Reply::default() {
            return Ok(reply);
        }
    }
    if quiet {
        return Ok(Reply::default());
    }
    if let Some(start) = observed.start {
        return answer_start(workspace, session, start);
    }
    if observed.was_away {
        return answer_return(workspace, session, false);
    }
    if let Some((call, task)) = observed.displaced {
        return tell_displaced(workspace, session, call, &task);
    }
    if let Some((call, files)) = observed.at_risk {
        return guard(workspace, session, call, &files);
    }
    match hook.moment {
        Moment::TurnEnd { continued } if observed.proving => {
            at_turn_end(workspace, session, continued)
        }
        _ => Ok(Reply::default()),
    }
}

/// A reply that gives the agent `context`, and tells the user so.
pub(crate) fn reply_with(env: &Env, context: Option<String>, notice: &Phrase) -> Reply {
    let notice = format!("rethread: {}", notice.say(env.language()));
    Reply { context, notice: Some(one_line(&notice, 300)), refusal: None }
}

pub(crate) fn refuse(env: &Env, reason: String, notice: &Phrase) -> Reply {
    Reply { refusal: Some(reason), ..reply_with(env, None, notice) }
}
