//! Which stretch of a journal belongs to which task, and what stands in for one that was erased.

use super::Fold;
use super::binding::as_context;
use crate::model::id::TaskId;
use crate::model::session::{PreviousTask, TaskSpan, Turn, TurnInfo};
use crate::model::task::UserMessage;
use crate::model::time::Time;

impl Fold<'_> {
    /// Opens a span if the event just applied moved the session to another task.
    pub(super) fn note_span(&mut self) {
        let (seq, session) = (self.seq, &mut *self.session);
        if session.spans.last().map_or(&None, |span| &span.task) != &session.task {
            // A turn that has changed nothing yet goes with the session.
            let brings_turn =
                session.task.is_some() && session.turn == Turn::Open && !session.turn_info.edited;
            let mut from = if brings_turn { session.turn_info.began } else { seq };
            // A task that is no longer in the ledger was merged into this one, and so is its span.
            let is_gone = |span: &mut TaskSpan| {
                session.task.is_some()
                    && span.task.as_ref().is_some_and(|id| !self.ledger.tasks.contains_key(id))
            };
            if let Some(gone) = session.spans.pop_if(is_gone) {
                from = from.min(gone.from);
            }
            let from = session.spans.last().map_or(from, |last| from.max(last.joined + 1).min(seq));
            session.spans.push(TaskSpan {
                from,
                joined: seq,
                task: session.task.clone(),
                segments: 0,
            });
        }
        if let Some(span) = session.spans.last_mut() {
            span.segments = session.segments;
        }
    }

    /// Leaves the session as the erased records would have, but knowing nothing of them.
    pub(super) fn erased(&mut self, segments: u32, until: Time) {
        self.withdraw_turn();
        let session = &mut *self.session;
        session.segments = session.segments.max(segments);
        session.erased_until = session.erased_until.max(until);
        // No task has the number zero. So the session counts as having had a task, and inherits
        // nothing.
        session.previous_task = Some(PreviousTask::Left(TaskId::of_segment(self.journal, 0)));
        (session.turn, session.turn_info) = (Turn::Ended, TurnInfo::default());
        (session.proof, session.proposed_plan) = (None, None);
        session.waiting_messages.clear();
        session.pending.clear();
        session.subagents.clear();
    }

    pub(super) fn inherited(
        &mut self,
        task: &TaskId,
        user_messages: &[UserMessage],
        after: Option<&TaskId>,
    ) {
        let earlier = after.and_then(|id| self.ledger.tasks.get(id)).map(|it| as_context(it));
        let task = self.task_named(task);
        task.predecessor = after.cloned().or(task.predecessor.take());
        task.inherit(user_messages.iter().cloned().chain(earlier.unwrap_or_default()));
    }
}
