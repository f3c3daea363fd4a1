//! From `loaded` to `acted`: a brief in context proves nothing until a real step follows.

use super::Fold;
use crate::model::event::{Briefing, Call, Occasion};
use crate::model::path::ProjectPath;
use crate::model::session::{Proof, Turn};
use crate::model::status::Resumption;
use crate::model::task::{FirstStep, MessageKind, UserMessage};
use crate::model::text::Text;

impl Fold<'_> {
    pub(super) fn briefed(&mut self, briefing: &Briefing) {
        if briefing.occasion == Occasion::Reminder {
            let task = self.ledger.tasks.get_mut(&briefing.task);
            let participants = task.into_iter().flat_map(|task| &mut task.participants);
            participants
                .filter(|it| it.journal == *self.journal)
                .for_each(|it| it.away_since = None);
            return;
        }
        let in_terminal = self.journal.is_terminal();
        if briefing.occasion != Occasion::Unasked && !in_terminal {
            self.join(&briefing.task);
        }
        if briefing.occasion == Occasion::CarryOn {
            self.take_request_as_aside();
        }
        let seq = self.seq;
        let task = self.task_named(&briefing.task);
        (task.resumption, task.first_step, task.last_seq) = (Resumption::Loaded, None, seq);
        let ack = briefing.ack.clone().or(task.wanted_ack.take());
        if in_terminal {
            task.wanted_ack = briefing.ack.clone();
        } else {
            let briefing = Briefing { ack, ..briefing.clone() };
            self.session.proof =
                Some(Proof { briefing, acted: false, nudged: false, diverted: false });
        }
    }

    pub(super) fn nudged(&mut self) {
        self.session.turn = Turn::Open;
        if let Some(proof) = &mut self.session.proof {
            proof.nudged = true;
        }
    }

    /// The user said to carry on with a brief that came unasked.
    pub(super) fn take_up_briefed_task(&mut self) {
        let unbound = self.session.task.is_none();
        if let Some(proof) = self.session.proof.as_mut().filter(|_| unbound) {
            proof.briefing.occasion = Occasion::CarryOn;
            let task = proof.briefing.task.clone();
            self.join(&task);
        }
    }

    /// Handles a request that comes after a brief and before any step, and so may be other work.
    /// The loaded task stays unfinished until a step touches its files. The request starts another
    /// task, unless it may be the answer to the agent's question.
    pub(super) fn divert(&mut self, request: &Text) {
        let Some(proof) = self.session.proof.as_mut().filter(|proof| !proof.acted) else { return };
        let Some(task) = self.ledger.tasks.get(&proof.briefing.task) else { return };
        let (id, is_on_it) = (task.id.clone(), self.session.task.as_ref() == Some(&task.id));
        proof.diverted = true;
        if is_on_it && self.session.turn_info.follows_question {
            return;
        }
        let was_taken_up = proof.briefing.occasion != Occasion::Unasked;
        let has_work =
            task.last_step > 0 || !task.unanswered.is_empty() || task.belongs_to_format();
        if has_work && is_on_it {
            self.withdraw_turn();
        }
        // The request could also be a rule for the loaded task, so that task keeps a copy.
        if has_work && was_taken_up {
            let message = UserMessage::new(self.seq, MessageKind::Context, request.clone());
            self.task_named(&id).inherit([message].into_iter());
        }
    }

    pub(super) fn join_if_on_briefed_task(&mut self, call: &Call) {
        let Some(Proof { briefing, acted: false, .. }) = &self.session.proof else { return };
        let elsewhere = self.session.task.as_ref() != Some(&briefing.task);
        if elsewhere && (self.session.task.is_none() || self.touches_task(briefing, call)) {
            self.join(&briefing.task.clone());
        }
    }

    /// Counts `call`, which has run, as the first step if it is one on the briefed task.
    pub(super) fn prove(&mut self, call: &Call) {
        let Some(Proof { briefing, diverted, .. }) = &self.session.proof else { return };
        if !diverted || self.touches_task(briefing, call) {
            self.acted(&call.label, touches_named(briefing, call));
        }
    }

    pub(super) fn question_put(&mut self, question: &Text) {
        self.session.turn_info.asked = true;
        if self.session.proof.as_ref().is_some_and(|it| it.briefing.waits_on_user && !it.diverted) {
            self.take_up_briefed_task();
            self.acted(question, true);
        }
    }

    fn acted(&mut self, step: &Text, on_target: bool) {
        let Some(proof) = self.session.proof.as_mut().filter(|proof| !proof.acted) else { return };
        if self.session.task.as_ref() != Some(&proof.briefing.task) {
            return;
        }
        proof.acted = true;
        let first_step =
            FirstStep { step: step.clone(), on_target, ack: proof.briefing.ack.clone() };
        if let Some(task) = self.task() {
            (task.resumption, task.first_step) = (Resumption::Acted, Some(first_step));
        }
    }

    fn touches_task(&self, briefing: &Briefing, call: &Call) -> bool {
        let Some(task) = self.ledger.tasks.get(&briefing.task) else { return false };
        let is_the_tasks =
            |path: &ProjectPath| task.files.contains_key(path) || briefing.expected.contains(path);
        call.writes.iter().any(|written| is_the_tasks(&written.path))
            || touches_named(briefing, call)
    }
}

fn touches_named(briefing: &Briefing, call: &Call) -> bool {
    briefing.named.iter().any(|name| {
        call.label.contains(&**name)
            || call.writes.iter().any(|written| written.path.ends_with(&**name))
    })
}
