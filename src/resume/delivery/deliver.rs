//! What an agent is given, and when. On a day when nothing went wrong, that is nothing.

use crate::hosts::Reply;
use crate::model::capsule::Capsule;
use crate::model::error::{Error, ErrorKind, Result};
use crate::model::event::{Event, Occasion, Start};
use crate::model::id::JournalId;
use crate::model::phrase::Phrase;
use crate::model::session::Session;
use crate::model::status::Trust;
use crate::model::text::one_line;
use crate::phrase;
use crate::resume::brief::{self, Purpose};
use crate::resume::loading::select::Fit;
use crate::resume::recording::echoes::Handover;
use crate::resume::recording::observe::Summons;
use crate::resume::{Board, Drift, Project, Reach, TakeUp};

/// A task is no longer offered once this many sessions have ignored it.
pub(crate) const MOST_OFFERS: u32 = 3;

impl Project {
    pub(crate) fn answer_start(&self, id: &JournalId, start: Start) -> Result<Reply> {
        let (_lock, board) = self.load_to_answer(Reach::OpenTurns)?;
        self.file_failed_attempts(&board)?;
        let own = board.own_or_briefed_task(id).filter(|capsule| !capsule.state().is_closed());
        match (start, own) {
            (Start::Compact, Some(capsule)) => {
                let brief = self.compose(
                    &board,
                    capsule,
                    &self.ground(&board, capsule),
                    Purpose::Compacted,
                );
                self.note_briefing(&board, capsule, Occasion::Reminder, None)?;
                let notice = phrase!(
                    "gave the agent the brief of task {} after compaction",
                    "entregou ao agente o resumo da tarefa {} após a compactação",
                    capsule.id()
                );
                Ok(self.say(Some(brief), &notice))
            }
            (Start::Resume, Some(capsule)) => {
                let Some(text) =
                    brief::drift_alone(capsule, &self.ground(&board, capsule), &self.command())
                else {
                    return Ok(Reply::default());
                };
                let notice = phrase!(
                    "told the agent what changed since this conversation last ran",
                    "informou ao agente o que mudou desde a última vez desta conversa"
                );
                Ok(self.say(Some(text), &notice))
            }
            (Start::Compact | Start::Resume | Start::Fork, _) => Ok(Reply::default()),
            (Start::Clear, _) => self.after_clear(&board, id),
            (Start::Fresh, _) => self.offer(&board, id),
        }
    }

    fn after_clear(&self, board: &Board, id: &JournalId) -> Result<Reply> {
        let before = board.predecessor(id);
        let cleared_task = before.and_then(|(id, _)| board.own_or_briefed_task(id));
        // Where the start is answered with the first prompt, that prompt says if a plan was accepted.
        let is_prompted = board.session(id).is_some_and(|it| it.turn_info.began > 0);
        let plan = before.and_then(|(_, it)| it.proposed_plan.clone()).filter(|_| !is_prompted);
        let accepted = board.task_of(id).filter(|it| it.task.plan.is_some());
        if let Some(capsule) = cleared_task.filter(|_| plan.is_some()).or(accepted) {
            self.note_briefing(board, capsule, Occasion::Plan, None)?;
            let accepted = plan.map(|plan| Event::PlanAccepted { plan });
            self.unless_in_hook(self.store.append(id, 0, accepted))?;
            let notice = phrase!(
                "carried your rules and answers into the cleared context",
                "levou suas regras e respostas para o contexto limpo"
            );
            let words = self.compose(board, capsule, &Drift::default(), Purpose::AcceptedPlan);
            return Ok(self.say(Some(words), &notice));
        }
        let cleared_at = before.map(|(_, session)| session.last_at);
        let is_saved_for_clear = |capsule: &&Capsule| {
            let is_cleared_task = cleared_task.is_some_and(|it| it.id() == capsule.id());
            let saved = capsule.task.saved.as_ref();
            let saved_for_it = saved.is_some_and(|saved| {
                is_cleared_task || !saved.by_agent && cleared_at.is_some_and(|at| saved.at > at)
            });
            let by_format =
                capsule.outline.as_ref().is_some_and(|outline| outline.loads_after_clear);
            (saved_for_it && !capsule.moved_on_since_save() || by_format)
                && capsule.state().is_unfinished()
                && !self.is_foreign(capsule)
        };
        let Some(capsule) =
            self.here(board).filter(is_saved_for_clear).max_by_key(|it| it.last_at())
        else {
            return self.offer(board, id);
        };
        let brief = self.brief(board, capsule, &self.ground(board, capsule));
        self.note_briefing(board, capsule, Occasion::Unasked, None)?;
        Ok(self.say(Some(brief), &resumed(capsule)))
    }

    fn offer(&self, board: &Board, id: &JournalId) -> Result<Reply> {
        if board.session(id).is_some_and(|session| session.seat.unattended) {
            return Ok(Reply::default());
        }
        let is_due = |capsule: &&Capsule| {
            capsule.state().is_unfinished() && capsule.task.offers < MOST_OFFERS
        };
        let due: Vec<_> =
            self.ranked(board).into_iter().filter(is_due).filter(self.lives_here()).collect();
        if due.is_empty() {
            return Ok(Reply::default());
        }
        let tasks = due.iter().map(|it| it.task.id.clone()).collect();
        self.unless_in_hook(self.store.append(id, 0, [Event::Offered { tasks }]))?;
        Ok(self.offer_of(board, &due))
    }

    fn offer_of(&self, board: &Board, capsules: &[&Capsule]) -> Reply {
        let shown: Vec<_> = capsules.iter().take(3).map(|&it| (it, self.is_foreign(it))).collect();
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
        self.say(Some(brief::offer(&shown, capsules.len(), board.now, &self.command())), &notice)
    }

    pub(crate) fn answer_summons(&self, id: &JournalId, summons: Summons) -> Result<Reply> {
        let (_lock, board) = self.load_to_answer(Reach::Everything)?;
        let answer = match summons {
            Summons::Launched(Handover { task, announced }) => {
                // Whoever handed the task over has checked that it is free.
                let Ok(capsule) = self.find(&board, task.as_str()) else {
                    return Ok(Reply::default());
                };
                let compose = || self.brief(&board, &capsule, &self.ground(&board, &capsule));
                // Handlers that each answer for themselves must all give parts of the same text.
                let take =
                    |name| self.store.take_brief(name).filter(|_| !self.store.is_in_memory());
                let kept = announced.as_deref().map(take);
                let brief = kept.map(|kept| kept.unwrap_or_else(compose));
                self.file_failed_attempts(&board)?;
                self.note_briefing(&board, &capsule, Occasion::Asked, None)?;
                return Ok(self.say(brief, &resumed(&capsule)));
            }
            Summons::CarryOn if board.session(id).is_some_and(Session::has_context) => {
                return Ok(Reply::default());
            }
            Summons::CarryOn => self.answer_fit(&board, &TakeUp::default(), Occasion::CarryOn),
            Summons::Command { arguments } => {
                let (flags, names): (Vec<_>, Vec<_>) =
                    arguments.split_whitespace().partition(|it| it.starts_with("--"));
                let request = TakeUp { take_over: flags.contains(&"--take-over"), ack: None };
                match names.first() {
                    Some(name) => self
                        .find(&board, name)
                        .and_then(|it| self.deliver(&board, &it, &request, Occasion::Asked)),
                    None => self.answer_fit(&board, &request, Occasion::Asked),
                }
            }
        };
        answer.or_else(|error| self.explain(error))
    }

    fn answer_fit(&self, board: &Board, request: &TakeUp, occasion: Occasion) -> Result<Reply> {
        let asked = occasion == Occasion::Asked;
        let choose = |capsules: &[&Capsule]| {
            let notice = phrase!(
                "the agent will ask you how to go on",
                "o agente vai perguntar como seguir"
            );
            Ok(self.say(Some(brief::choices(capsules, board.now, &self.command())), &notice))
        };
        match self.best_fit(board) {
            Fit::One(capsule) if !asked && self.is_foreign(capsule) => {
                Ok(self.offer_of(board, &[capsule]))
            }
            Fit::One(capsule) if asked && is_doubtful(board, capsule) => choose(&[capsule]),
            Fit::One(capsule) => self.deliver(board, capsule, request, occasion),
            Fit::Several(capsules) => choose(&capsules),
            Fit::None if asked => Err(board.nothing_to_resume()),
            Fit::None => Ok(Reply::default()),
        }
    }

    fn deliver(
        &self,
        board: &Board,
        capsule: &Capsule,
        request: &TakeUp,
        occasion: Occasion,
    ) -> Result<Reply> {
        let taken = self.take_up_locked(board, capsule, request, occasion)?;
        let changes = taken.drift.count();
        let notice = resumed(capsule).then(&phrase!(
            "Loaded, validated, and checked against the tree: {changes} change(s) since.",
            "Carregada, validada e conferida com a árvore: {changes} mudança(s) desde então."
        ));
        Ok(self.say(Some(taken.brief), &notice))
    }

    /// What keeps a resume from happening is the user's business, not a fault of ours.
    fn explain(&self, error: Error) -> Result<Reply> {
        match error.kind {
            ErrorKind::Io { .. } | ErrorKind::Git => Err(error),
            _ => Ok(self.say(Some(brief::not_resumed(&error.in_full().english)), &error.in_full())),
        }
    }
}

/// A stub or a missing date is no reason to stop and ask; a broken hash or a damaged file is.
fn is_doubtful(board: &Board, capsule: &Capsule) -> bool {
    let is_damaged = |file: &String| board.problems.iter().any(|problem| problem.path == *file);
    capsule.trust() == Trust::Drifted
        || capsule.outline.as_ref().is_some_and(|it| is_damaged(&it.state_file))
}

fn resumed(capsule: &Capsule) -> Phrase {
    let objective = one_line(capsule.objective().map_or("", |it| it), 60);
    phrase!("resuming task {} ({objective}).", "retomando a tarefa {} ({objective}).", capsule.id())
}

impl Board {
    /// The session that the same process ran before `id`. No host links the two across a clear.
    pub(crate) fn predecessor(&self, id: &JournalId) -> Option<(&JournalId, &Session)> {
        let seat = &self.session(id)?.seat;
        let is_earlier = |(other, session): &(&JournalId, &Session)| {
            *other != id && other.host() == id.host() && seat.is_same_window(&session.seat)
        };
        self.ledger.each_session().filter(is_earlier).max_by_key(|(_, session)| session.seated_seq)
    }

    /// The task that the session is on, or whose brief it was given unasked.
    pub(crate) fn own_or_briefed_task(&self, id: &JournalId) -> Option<&Capsule> {
        let session = self.session(id)?;
        let task = session.task.as_ref().or(session.proof.as_ref().map(|it| &it.briefing.task))?;
        self.capsules.iter().find(|capsule| capsule.task.id == *task)
    }
}
