//! Finding the session that runs this command, and so the task that is its own. Neither is guessed.

use std::borrow::Cow;
use std::cmp::Reverse;

use super::board::{Board, liveness};
use super::select::ambiguous;
use crate::hosts::HOSTS;
use crate::model::capsule::Capsule;
use crate::model::error::{Error, Result};
use crate::model::event::{Call, CallKind, Effect};
use crate::model::fold::Ledger;
use crate::model::id::JournalId;
use crate::model::session::Session;
use crate::model::text::Text;
use crate::phrase;
use crate::system::env::Env;
use crate::system::process::{Liveness, ProcessInfo};
use crate::workspace::{Asker, Workspace};

/// The session that a host's variables name; else the one that is running a call of ours.
pub(crate) fn find_caller(workspace: &Workspace, ledger: &Ledger) -> Option<JournalId> {
    match &workspace.asker {
        Asker::Session(id) => Some(id.clone()),
        // An MCP server's variables date from its start, and name the wrong session after `/clear`.
        Asker::SomeAgent => session_running(&workspace.env, ledger, |call| {
            call.effect == Effect::Ours && call.kind != CallKind::Shell
        }),
        Asker::Supervisor => None,
        Asker::Shell if !workspace.is_asked_by_agent() => None,
        Asker::Shell => {
            let named = HOSTS.iter().filter_map(|host| {
                Some(JournalId::new(host.name(), &host.caller(&workspace.env)?.session?))
            });
            named.max_by_key(|id| ledger.sessions.get(id).map(|it| it.last_seq)).or_else(|| {
                session_running(&workspace.env, ledger, |call| {
                    call.effect == Effect::Ours || call.label.contains("rethread ")
                })
            })
        }
    }
}

/// The live session that has a call open for which `is_ours` holds. If several do, it is the one
/// whose process started ours.
fn session_running(
    env: &Env,
    ledger: &Ledger,
    is_ours: impl Fn(&Call) -> bool,
) -> Option<JournalId> {
    let is_calling = |(id, session): &(&JournalId, &Session)| {
        session.pending.iter().any(|pending| is_ours(&pending.call))
            && liveness(env, id, session) != Liveness::Gone
    };
    let mut calling: Vec<_> = ledger.each_session().filter(is_calling).collect();
    if calling.len() > 1 {
        let lineage = std::iter::successors(ProcessInfo::of(std::process::id()), |it| {
            ProcessInfo::of(it.parent)
        });
        let lineage: Vec<_> = lineage.map(|process| process.identity()).collect();
        calling.retain(|(_, it)| {
            it.whereabouts.process.as_ref().is_some_and(|it| lineage.contains(it))
        });
    }
    match calling[..] {
        [(id, _)] => Some(id.clone()),
        _ => None,
    }
}

impl Board {
    /// The task of the agent that asks. If its session is unknown, there must be exactly one open
    /// task.
    pub fn own_task(&self) -> Result<&Capsule> {
        let own = self.caller.as_ref().and_then(|id| self.own_or_briefed_task(id));
        match (own, &self.open_tasks()[..]) {
            (Some(capsule), _) => Ok(capsule),
            (None, []) => Err(self.nothing_to_resume()),
            (None, [only]) if self.caller.is_none() => Ok(only),
            (None, open) => Err(unknown_own_task(open)),
        }
    }

    /// The open task with this `objective`, for a save by an agent whose session is unknown. None
    /// if no task is open. The best fit is not used, as the save could replace someone else's
    /// capsule.
    pub(crate) fn task_with_objective(&self, objective: &str) -> Result<Option<Cow<'_, Capsule>>> {
        let (open, objective) = (self.open_tasks(), Text::long(objective));
        let has_it =
            |capsule: &&&Capsule| capsule.objective().is_some_and(|it| it[..] == *objective);
        match open.iter().filter(has_it).collect::<Vec<_>>()[..] {
            [only] => Ok(Some(Cow::Borrowed(only))),
            _ if open.is_empty() => Ok(None),
            _ => {
                let mut error = unknown_own_task(&open);
                let new = phrase!(
                    "Set `new` if this is other work.",
                    "Use `new` se este for outro trabalho."
                );
                error.hint = error.hint.map(|hint| Box::new(new.then(&hint)));
                Err(error)
            }
        }
    }

    /// The latest first.
    fn open_tasks(&self) -> Vec<&Capsule> {
        let mut open: Vec<_> = self.capsules.iter().filter(|it| !it.state().is_closed()).collect();
        open.sort_by_key(|capsule| Reverse(capsule.last_at()));
        open
    }

    /// The session that the same process ran before `id`. No host links the two across a clear.
    pub(crate) fn predecessor(&self, id: &JournalId) -> Option<(&JournalId, &Session)> {
        let whereabouts = &self.session(id)?.whereabouts;
        let is_earlier = |(other, session): &(&JournalId, &Session)| {
            *other != id
                && other.host() == id.host()
                && whereabouts.is_same_window(&session.whereabouts)
        };
        self.ledger
            .each_session()
            .filter(is_earlier)
            .max_by_key(|(_, session)| session.process_since)
    }

    /// The task that the session is on, or whose brief it was given unasked.
    pub(crate) fn own_or_briefed_task(&self, id: &JournalId) -> Option<&Capsule> {
        let session = self.session(id)?;
        let task = session.task.as_ref().or(session.proof.as_ref().map(|it| &it.briefing.task))?;
        self.capsules.iter().find(|capsule| capsule.task.id == *task)
    }
}

fn unknown_own_task(open: &[&Capsule]) -> Error {
    let message =
        phrase!("cannot tell which task is yours", "não foi possível saber qual tarefa é a sua");
    Error { message: Box::new(message), ..ambiguous(&open[..open.len().min(5)]) }
}
