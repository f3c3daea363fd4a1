//! After an attempt: how it ended, and whether to verify, try again or fetch the user. Pure.

use super::assignment::AttemptResult;
use crate::hosts::headless::{Denial, Fault, Signal, Tokens};
use crate::model::run::Ending;
use crate::model::status::Cause;
use crate::model::text::Text;
use crate::model::time::Time;

const DENIALS_KEPT: usize = 5;

/// All that a host's process told us, in bounded space.
#[derive(Clone, Debug, Default)]
pub struct HostReport {
    pub gave_events: bool,
    pub completed: bool,
    pub failure: Option<(Fault, Text)>,
    pub resets_at: Option<Time>,
    pub context: Option<u64>,
    pub tokens: Option<Tokens>,
    pub reply: Text,
    pub denials: Vec<Denial>,
    pub denied_at: Time,
    /// The start of its standard error.
    pub complaint: Text,
    /// None if a signal ended it.
    pub exit: Option<i32>,
    pub exit_fault: Option<Fault>,
    /// We ended it, and why.
    pub cut: Option<Ending>,
}

/// What the supervisor does after an attempt. Each of the last four ends the run.
#[derive(Clone, Debug, PartialEq)]
pub enum NextStep {
    Verify,
    Retry,
    Discarded,
    Approval(Text),
    Question(Text),
    Denied,
}

impl HostReport {
    pub fn note(&mut self, signal: Signal, now: Time) {
        match signal {
            Signal::Context(used) => self.context = Some(used),
            Signal::Spent(tokens) => *self.tokens.get_or_insert_default() += tokens,
            Signal::Said(text) => self.reply = text,
            Signal::Resets(time) => self.resets_at = Some(time),
            Signal::Completed => (self.completed, self.failure) = (true, None),
            Signal::Failed { fault, message } => {
                // A host may tell of one failure twice, and know its kind only the first time.
                let known = self.failure.take().filter(|_| fault == Fault::Other);
                (self.completed, self.failure) = (false, known.or(Some((fault, message))));
            }
            Signal::Denied(denial) => {
                self.denied_at = now;
                if self.denials.len() < DENIALS_KEPT
                    && self.denials.iter().all(|it| it.tool != denial.tool)
                {
                    self.denials.push(denial);
                }
            }
        }
    }

    /// The host's own words for what went wrong.
    pub fn message(&self) -> Text {
        match &self.failure {
            Some((_, message)) => message.clone(),
            None if !self.gave_events => self.complaint.clone(),
            None => Text::default(),
        }
    }

    pub fn ending(&self, result: &AttemptResult) -> Ending {
        let recorded = result.breakage.as_ref().map(|breakage| breakage.cause);
        let stated = self.failure.as_ref().map(|(fault, _)| *fault);
        let fault = match stated.filter(|it| *it != Fault::Other).or(self.exit_fault).or(stated) {
            Some(Fault::Other) | None if recorded == Some(Cause::Limit) => Some(Fault::Limit),
            fault => fault,
        };
        let is_clean =
            self.completed || self.exit == Some(0) && !self.gave_events && result.changed;
        match (self.cut, fault) {
            // A host may linger after its turn, for a command that it left in the background.
            (Some(cut), _) if cut != Ending::Hung || !is_clean => cut,
            _ if is_clean => match result.saved {
                Some(true) => Ending::Cycled,
                Some(false) => Ending::CycledUnsaved,
                None => Ending::Finished,
            },
            (_, Some(Fault::Limit)) => Ending::Limit,
            (_, Some(Fault::Setup)) => Ending::Refused,
            (_, Some(Fault::Other)) => Ending::Error,
            _ if !self.gave_events
                && !self.complaint.is_empty()
                && matches!(self.exit, Some(1..128)) =>
            {
                Ending::Refused
            }
            _ => Ending::Crash,
        }
    }

    /// Checks are run only once the agent holds the work complete: half-way, the old tests may well pass.
    pub fn next_step(&self, ending: Ending, result: &AttemptResult, has_checks: bool) -> NextStep {
        if result.is_discarded {
            return NextStep::Discarded;
        }
        if let Some(ask) = &result.approval {
            return NextStep::Approval(ask.clone());
        }
        if let Some(waiting) = &result.waiting_on {
            return NextStep::Question(waiting.clone());
        }
        match ending {
            _ if result.is_done => NextStep::Verify,
            Ending::Finished if has_checks && result.worked => NextStep::Verify,
            Ending::Finished => match self.obstacle(result, has_checks) {
                Some(obstacle) => obstacle,
                None if has_checks || result.left_open.is_none() => NextStep::Verify,
                None => NextStep::Retry,
            },
            Ending::CycledUnsaved if has_checks && self.completed => NextStep::Verify,
            _ => NextStep::Retry,
        }
    }

    /// What kept an agent that ended its turn from finishing, if only the user can remove it.
    pub fn obstacle(&self, result: &AttemptResult, has_checks: bool) -> Option<NextStep> {
        let gave_up = !has_checks && result.last_step < self.denied_at;
        if !self.denials.is_empty() && (!result.changed || gave_up) {
            return Some(NextStep::Denied);
        }
        result.question.clone().map(NextStep::Question)
    }
}
