//! After an attempt: how it ended, and whether to verify, try again or fetch the user. Pure.

use super::assignment::Aftermath;
use crate::hosts::headless::{Denial, Fault, Signal, Tokens};
use crate::model::run::Ending;
use crate::model::status::Cause;
use crate::model::text::Text;
use crate::model::time::Time;

const DENIALS_KEPT: usize = 5;

/// All that a host's process told us, in bounded space.
#[derive(Clone, Debug, Default)]
pub struct Account {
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

#[derive(Clone, Debug, PartialEq)]
pub enum Sequel {
    Verify,
    Retry,
    Discarded,
    Approval(Text),
    Question(Text),
    Denied,
}

impl Account {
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

    pub fn ending(&self, left: &Aftermath) -> Ending {
        let recorded = left.breakage.as_ref().map(|breakage| breakage.cause);
        let stated = self.failure.as_ref().map(|(fault, _)| *fault);
        let fault = match stated.filter(|it| *it != Fault::Other).or(self.exit_fault).or(stated) {
            Some(Fault::Other) | None if recorded == Some(Cause::Limit) => Some(Fault::Limit),
            fault => fault,
        };
        let is_clean = self.completed || self.exit == Some(0) && !self.gave_events && left.changed;
        match (self.cut, fault) {
            // A host may linger after its turn, for a command that it left in the background.
            (Some(cut), _) if cut != Ending::Hung || !is_clean => cut,
            _ if is_clean => match left.saved {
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
    pub fn sequel(&self, ending: Ending, left: &Aftermath, has_checks: bool) -> Sequel {
        if left.is_discarded {
            return Sequel::Discarded;
        }
        if let Some(ask) = &left.approval {
            return Sequel::Approval(ask.clone());
        }
        if let Some(waiting) = &left.waiting_on {
            return Sequel::Question(waiting.clone());
        }
        match ending {
            _ if left.is_done => Sequel::Verify,
            Ending::Finished if has_checks && left.worked => Sequel::Verify,
            Ending::Finished => match self.obstacle(left, has_checks) {
                Some(obstacle) => obstacle,
                None if has_checks || left.left_open.is_none() => Sequel::Verify,
                None => Sequel::Retry,
            },
            Ending::CycledUnsaved if has_checks && self.completed => Sequel::Verify,
            _ => Sequel::Retry,
        }
    }

    /// What kept an agent that ended its turn from finishing, if only the user can remove it.
    pub fn obstacle(&self, left: &Aftermath, has_checks: bool) -> Option<Sequel> {
        let gave_up = !has_checks && left.last_step < self.denied_at;
        if !self.denials.is_empty() && (!left.changed || gave_up) {
            return Some(Sequel::Denied);
        }
        left.question.clone().map(Sequel::Question)
    }
}
