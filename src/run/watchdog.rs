//! During an attempt: let it work, ask it to save, or cut it off. Pure: the time is passed in.

use std::time::Duration;

use super::Limits;
use crate::model::run::Ending;
use crate::model::time::Time;

/// How long an agent that has saved gets to leave by itself.
const TIME_TO_LEAVE: Duration = Duration::from_secs(10);
/// How long a host may retry a rate limit in silence. Some never give up.
const OWN_RETRIES: Duration = Duration::from_secs(20);

/// Decides when the supervisor must step in during one attempt.
#[derive(Clone, Copy, Debug)]
pub struct Watchdog {
    limits: Limits,
    asked_at: Option<Time>,
    saved_at: Option<Time>,
}

/// What is known of the attempt now.
#[derive(Clone, Copy, Debug, Default)]
pub struct Observation {
    pub heard_at: Time,
    pub context_percent: Option<u8>,
    /// This session has saved since it was asked to.
    pub saved: bool,
    pub has_call_in_flight: bool,
    /// When a hook told of a rate limit that still holds up the turn.
    pub limited_at: Option<Time>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intervention {
    AskToSave,
    Cut(Ending),
}

impl Watchdog {
    pub fn new(limits: Limits) -> Self {
        Self { limits, asked_at: None, saved_at: None }
    }

    pub fn decide(&mut self, observation: Observation, now: Time) -> Option<Intervention> {
        if now >= self.limits.deadline {
            return Some(Intervention::Cut(Ending::Deadline));
        }
        if now.since(observation.heard_at) >= self.limits.silence {
            return Some(Intervention::Cut(Ending::Hung));
        }
        let is_retrying = observation.limited_at > Some(observation.heard_at);
        if is_retrying && now.since(observation.heard_at) >= OWN_RETRIES {
            return Some(Intervention::Cut(Ending::Limit));
        }
        let Some(asked_at) = self.asked_at else {
            observation.context_percent.filter(|full| *full >= self.limits.context_percent)?;
            self.asked_at = Some(now);
            return Some(Intervention::AskToSave);
        };
        self.saved_at = self.saved_at.or(observation.saved.then_some(now));
        let is_late = now.since(asked_at) >= self.limits.save_within;
        match self.saved_at {
            Some(at)
                if is_late || now.since(at) >= TIME_TO_LEAVE && !observation.has_call_in_flight =>
            {
                Some(Intervention::Cut(Ending::Cycled))
            }
            None if is_late => Some(Intervention::Cut(Ending::CycledUnsaved)),
            _ => None,
        }
    }
}
