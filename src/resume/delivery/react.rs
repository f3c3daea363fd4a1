//! From a hook call to its reply.

use crate::git::Repo;
use crate::hosts::{self, HookCall, Moment, Reply, Room};
use crate::model::error::{Error, Result};
use crate::model::id::JournalId;
use crate::model::phrase::Phrase;
use crate::model::text::one_line;
use crate::phrase;
use crate::resume::Project;
use crate::resume::brief::LARGEST;
use crate::resume::project::Asker;
use crate::resume::recording::echoes;
use crate::resume::recording::observe::{Observed, Summons};
use crate::system::env::Env;
use crate::system::files::resolve;
use crate::system::preferences::Mode;

#[derive(Debug, Default)]
pub struct Reaction {
    pub reply: Reply,
    /// [`Project::settle`] is due, and should run where the agent does not wait for it.
    pub unsettled: bool,
    /// Why the call could not be recorded. The reply holds all the same.
    pub fault: Option<Error>,
}

/// The project that a hook call belongs to. An agent's `cd` moves it between the project's
/// worktrees, but not into another project.
pub fn project_of(hook: &HookCall, env: Env) -> Result<Project> {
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
    let project = Project::in_repo(repo, start, env)?;
    Ok(Project { store: project.store.for_hook(), ..project })
}

impl Project {
    /// Records the call of `session`'s hook, and decides what to answer. `payload` is its input.
    pub fn react(self, session: &JournalId, hook: &HookCall, payload: &str) -> Result<Reaction> {
        self.react_as(session, hook, payload, 1)
    }

    /// As [`react`](Self::react), for the handler with this number. An event's handlers take turns:
    /// the first to come records it, and each gives the next part of the answer. Where it cannot be
    /// recorded, each works the answer out in memory and gives the part that has its number.
    pub fn react_as(
        self,
        session: &JournalId,
        hook: &HookCall,
        payload: &str,
        handler: u32,
    ) -> Result<Reaction> {
        let mut project = Self { asker: Asker::Session(session.clone()), ..self };
        if hook.by_subagent {
            project.return_to_session(session, hook)?;
        }
        let is_shared = matches!(hook.moment, Moment::Prompt | Moment::SessionStart(_));
        let turn = is_shared.then(|| project.store.lock_answer(session).ok()).flatten();
        // The parts of a brief wait on disk twice: for the other handlers, and for the agent.
        let room = if is_shared { project.store.check_room_for(2 * LARGEST) } else { Ok(()) };
        let observe = |project: &Self| project.observe(session, hook, payload, handler);
        let (observed, fault) = match room.and_then(|()| observe(&project)) {
            // Other moments are answered by refusals, and one that is not recorded never ends.
            Err(fault) if is_shared => {
                project.store = project.store.in_memory();
                (observe(&project)?, Some(fault))
            }
            observed => (observed?, None),
        };
        let Some(mut observed) = observed else {
            let context = turn.and_then(|_turn| project.next_part(session));
            return Ok(Reaction {
                reply: Reply { context, ..Reply::default() },
                ..Reaction::default()
            });
        };
        if let Some(fault) = observed.fault.take() {
            project.store.note_fault(&fault.to_string()).ok();
        }
        if is_shared {
            // With too few handlers wired, parts of an earlier answer are still waiting.
            project.take_queue(session);
        }
        let room = |context: &str| match hosts::named(session.host()) {
            Some(host) => host.hook_room(hook, payload, context, &project.env),
            None => Room::UNLIMITED,
        };
        let rest = observed.is_owed_rest.then(|| project.take_rest(session)).flatten();
        let mut reply = project.answer(session, hook, observed)?;
        if fault.is_some() {
            reply.context = reply.context.and_then(|it| project.own_part(handler, &it, room(&it)));
            let notice = reply.notice.filter(|_| handler <= 1);
            reply.notice = notice.map(|notice| project.as_unrecorded(&notice));
            return Ok(Reaction { reply, unsettled: false, fault });
        }
        reply.context = match reply.context {
            Some(context) => Some(project.first_part(session, &context, room(&context))),
            None => rest.filter(|rest| room(rest).holds(rest)),
        };
        drop(turn);
        if let (Some(refusal), Moment::TurnEnd { .. }) = (&reply.refusal, hook.moment) {
            echoes::note_sent(&project.store, refusal)?;
        }
        let unsettled =
            matches!(hook.moment, Moment::Prompt | Moment::TurnEnd { .. } | Moment::Ending);
        Ok(Reaction { reply, unsettled, fault: None })
    }

    fn as_unrecorded(&self, notice: &str) -> String {
        let warned = phrase!(
            "{notice} This was not recorded, as the store is full, locked or read-only.",
            "{notice} Isto não foi registrado, pois o armazenamento está cheio, travado ou é só de leitura."
        );
        warned.say(self.env.language()).to_owned()
    }

    /// A subagent may have a worktree of its own. Its session, and so the task, stay where they are.
    fn return_to_session(&mut self, session: &JournalId, hook: &HookCall) -> Result<()> {
        let seated = self.seat_of(session)?.and_then(|seat| self.repo.sibling(&seat.worktree));
        let tree = seated.or_else(|| hook.project.as_deref().map(Repo::discover));
        if let Some(tree) = tree.filter(|tree| *tree != self.repo) {
            (self.start, self.repo) = (tree.root.clone(), tree);
        }
        Ok(())
    }

    fn answer(&self, session: &JournalId, hook: &HookCall, observed: Observed) -> Result<Reply> {
        let quiet = self.env.mode() == Mode::Quiet;
        if let Some(summons) = observed.summons.filter(|summons| !quiet || summons.is_explicit()) {
            let reply = self.answer_summons(session, summons)?;
            if reply != Reply::default() {
                return Ok(reply);
            }
        }
        if let Some(request) = observed.save_request {
            let notice = phrase!(
                "the context is nearly full, so the agent was asked to save",
                "o contexto está quase cheio, então o agente foi instruído a salvar"
            );
            return Ok(self.say(Some(request), &notice));
        }
        if hook.moment == Moment::AfterTool && observed.proving && observed.stepped {
            // An acknowledgement is only ever given because it was asked for.
            let reply = self.after_step(session)?;
            if reply != Reply::default() {
                return Ok(reply);
            }
        }
        if quiet {
            return Ok(Reply::default());
        }
        if let Some(start) = observed.start {
            return self.answer_start(session, start);
        }
        if let Some((call, task)) = observed.displaced {
            return self.tell_displaced(session, call, &task);
        }
        if let Some((call, files)) = observed.at_risk {
            return self.guard(session, call, &files);
        }
        match hook.moment {
            Moment::TurnEnd { continued } if observed.proving => {
                self.at_turn_end(session, continued)
            }
            _ => Ok(Reply::default()),
        }
    }

    /// A reply that gives the agent `context`, and tells the user so.
    pub(crate) fn say(&self, context: Option<String>, notice: &Phrase) -> Reply {
        let notice = format!("rethread: {}", notice.say(self.env.language()));
        Reply { context, notice: Some(one_line(&notice, 300)), refusal: None }
    }

    pub(crate) fn refuse(&self, reason: String, notice: &Phrase) -> Reply {
        Reply { refusal: Some(reason), ..self.say(None, notice) }
    }
}

impl Summons {
    fn is_explicit(&self) -> bool {
        !matches!(self, Self::CarryOn)
    }
}
