//! Which stretch of a journal belongs to which task, and what stands in for one that was erased.

use super::Fold;
use super::binding::as_context;
use crate::model::id::TaskId;
use crate::model::session::{Heritage, Turn, TurnInfo};
use crate::model::task::Word;
use crate::model::time::Time;
use crate::model::travel::Span;

impl Fold<'_> {
    /// Opens a span if the event just applied moved the session to another task.
    pub(super) fn note_span(&mut self) {
        let (seq, session) = (self.seq, &mut *self.session);
        if session.spans.last().map_or(&None, |span| &span.task) != &session.task {
            // A turn that has changed nothing yet goes with the session.
            let brings_turn =
                session.task.is_some() && session.turn == Turn::Open && !session.turn_info.edited;
            let mut from = if brings_turn { session.turn_info.began } else { seq };
            // A task that is gone has become this one.
            let is_gone = |span: &mut Span| {
                session.task.is_some()
                    && span.task.as_ref().is_some_and(|id| !self.ledger.tasks.contains_key(id))
            };
            if let Some(gone) = session.spans.pop_if(is_gone) {
                from = from.min(gone.from);
            }
            let from = session.spans.last().map_or(from, |last| from.max(last.joined + 1).min(seq));
            session.spans.push(Span { from, joined: seq, task: session.task.clone(), segments: 0 });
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
        // No task has the number zero, so there is context but nothing to inherit.
        session.heritage = Some(Heritage::Left(TaskId::of_segment(self.journal, 0)));
        (session.turn, session.turn_info) = (Turn::Ended, TurnInfo::default());
        (session.proof, session.proposed_plan) = (None, None);
        session.waiting_words.clear();
        session.pending.clear();
        session.subagents.clear();
    }

    pub(super) fn inherited(&mut self, task: &TaskId, words: &[Word], after: Option<&TaskId>) {
        let earlier = after.and_then(|id| self.ledger.tasks.get(id)).map(|it| as_context(it));
        let task = self.task_named(task);
        task.predecessor = after.cloned().or(task.predecessor.take());
        task.inherit(words.iter().cloned().chain(earlier.unwrap_or_default()));
    }
}
