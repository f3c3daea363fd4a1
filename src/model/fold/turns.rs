//! Turns: how they open, and the ways they end.

use std::time::Duration;

use super::Fold;
use crate::model::conversation::{Content, Voice};
use crate::model::cues;
use crate::model::session::{Break, Turn, TurnInfo};
use crate::model::status::Cause;
use crate::model::task::{Dated, Fate, MessageKind, MessageStatus};
use crate::model::text::Text;
use crate::model::time::Time;

/// Sooner than a person can type a command.
const AT_ONCE: Duration = Duration::from_secs(1);

impl Fold<'_> {
    /// No hook reports Esc, so a turn that is still open here was stopped by the user.
    pub(super) fn open_turn(&mut self, id: Option<String>, planning: bool) {
        if self.session.turn == Turn::Open {
            self.turn_broke(Cause::User, Text::default(), None);
        }
        let before = std::mem::replace(&mut self.session.turn, Turn::Open);
        let follows_question = self.session.turn_info.asked;
        self.session.turn_info = TurnInfo {
            id,
            began: self.seq,
            began_at: self.at,
            before,
            planning,
            follows_question,
            ..TurnInfo::default()
        };
        self.session.proposed_plan = None;
    }

    pub(super) fn turn_ended(&mut self, reply: &Text) {
        self.abandon_calls(None, |pending| pending.call.agent.is_none());
        self.give_up_background();
        self.session.turn = Turn::Ended;
        if let Some(question) = cues::closing_question(reply) {
            self.question_put(&Text::short(question));
        }
        let (seq, info) = (self.seq, self.session.turn_info.clone());
        let is_sidetracked = self.session.is_sidetracked();
        let was_nudged = self.session.proof.as_ref().is_some_and(|proof| proof.nudged);
        let Some(task) = self.task() else { return };
        let has_talked = task.reply.is_some();
        if !reply.is_empty() {
            task.add_to_conversation(seq, Content::Message(Voice::Reply, reply.clone()));
            task.reply = Some(Dated { seq, value: reply.clone() });
        }
        // A turn with no request of its own finishes older requests only if it worked on them. In a
        // task with no steps, a reply counts as work if it is not the first, or came after a nudge.
        let is_discussion =
            task.last_step == 0 && task.unanswered.is_empty() && (has_talked || was_nudged);
        let worked = info.steps > 0 || is_discussion && !info.status_only;
        let serves_older = !info.has_request && worked;
        for message in task.user_messages.iter_mut().rev() {
            if message.seq < info.began && !serves_older {
                break;
            }
            if message.status == MessageStatus::Open {
                message.status = MessageStatus::Finished;
            }
        }
        if info.reopened
            && let Some(request) =
                task.user_messages.iter_mut().rfind(|it| it.kind == MessageKind::Request)
        {
            request.status = MessageStatus::Finished;
        }
        if info.steps > 0 && !is_sidetracked {
            task.unanswered.retain(|call| call.seq > info.began);
        }
    }

    pub(super) fn turn_broke(&mut self, cause: Cause, message: Text, resets_at: Option<Time>) {
        let fate = if matches!(cause, Cause::User | Cause::Clear) {
            Fate::StoppedByUser
        } else {
            Fate::InFlight
        };
        self.abandon_calls(Some(fate), |_| true);
        self.give_up_background();
        self.session.subagents.clear();
        // A hook and a transcript may both report it, and only one of them knows the reset time.
        let known = match &self.session.turn {
            Turn::Broke(earlier) => earlier.resets_at,
            _ => None,
        };
        self.session.turn = Turn::Broke(Break { cause, message, resets_at: resets_at.or(known) });
    }

    pub(super) fn clearing(&mut self, turn: &str) {
        match self.session.turn_info.id.as_deref() {
            Some(id) if id == turn => self.session.turn_info.cleared = true,
            _ => self.session.proposed_plan = None,
        }
    }

    /// The session is over. That matters only if it was at work.
    pub(super) fn cut_off(&mut self, cause: Cause) {
        // Accepting a plan into a cleared context is recorded as a refusal and, at once, a clear.
        // Time tells the two apart only where the host does not.
        let is_late =
            self.session.turn != Turn::Open && self.at.since(self.session.last_at) > AT_ONCE;
        if is_late && !self.session.turn_info.cleared {
            self.session.proposed_plan = None;
        }
        if self.session.is_busy() {
            self.session.owes_transcript = true;
            self.turn_broke(cause, Text::default(), None);
        }
    }
}
