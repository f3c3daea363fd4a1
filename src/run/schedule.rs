//! Between attempts: launch, wait or stop. Pure: the time is passed in.

use std::time::Duration;

use super::StopReason;
use crate::model::run::Ending;
use crate::model::time::Time;

/// A stated reset may be a little early.
const RESET_MARGIN: Duration = Duration::from_secs(5);
const FIRST_BACK_OFF: Duration = Duration::from_secs(10);
const LONGEST_BACK_OFF: Duration = Duration::from_secs(60 * 60);

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The most attempts over the task's life, earlier runs included.
    pub attempts: u32,
    /// The most attempts in a row that may change nothing.
    pub fruitless: u32,
    pub deadline: Time,
    /// How long a host may print nothing.
    pub silence: Duration,
    /// How full a context may get before the agent is asked to save.
    pub context_percent: u8,
    /// How long the agent has to save once it is asked.
    pub save_within: Duration,
}

#[derive(Clone, Debug)]
pub struct Schedule {
    limits: Limits,
    hosts: Vec<Availability>,
    current: usize,
    pub attempts: u32,
    fruitless: u32,
}

#[derive(Clone, Copy, Debug, Default)]
struct Availability {
    free_at: Time,
    /// How many attempts in a row ended in a limit or an error.
    setbacks: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    Launch { host: usize },
    Wait { host: usize, until: Time },
    Stop(StopReason),
}

impl Schedule {
    /// `free_at` has an entry for each host, in the user's order.
    pub fn new(limits: Limits, attempts: u32, free_at: impl Iterator<Item = Option<Time>>) -> Self {
        let availability =
            |time: Option<Time>| Availability { free_at: time.unwrap_or_default(), setbacks: 0 };
        Self {
            limits,
            hosts: free_at.map(availability).collect(),
            current: 0,
            attempts,
            fruitless: 0,
        }
    }

    /// The next step. The schedule stays with one host for as long as that host works.
    pub fn next(&self, now: Time) -> Step {
        let in_turn =
            self.hosts.iter().enumerate().cycle().skip(self.current).take(self.hosts.len());
        let soonest = in_turn.map(|(host, it)| (host, it.free_at.max(now))).min_by_key(|it| it.1);
        match soonest {
            _ if self.fruitless >= self.limits.fruitless => {
                Step::Stop(StopReason::NoProgress { attempts: self.fruitless })
            }
            _ if self.attempts >= self.limits.attempts => {
                Step::Stop(StopReason::MaxAttempts { attempts: self.attempts })
            }
            Some((host, until)) if until < self.limits.deadline && until > now => {
                Step::Wait { host, until }
            }
            Some((host, at)) if at < self.limits.deadline => Step::Launch { host },
            _ => Step::Stop(StopReason::Deadline {
                resets_at: soonest.map(|it| it.1).filter(|at| *at > now),
            }),
        }
    }

    /// Counts an attempt, and gives the time before which its host is not to be tried again.
    pub fn count(
        &mut self,
        host: usize,
        (ending, changed): (Ending, bool),
        resets_at: Option<Time>,
        now: Time,
    ) -> Option<Time> {
        self.current = host;
        self.attempts = self.attempts.saturating_add(u32::from(ending != Ending::Refused));
        self.fruitless = match ending {
            _ if changed => 0,
            // Reading and thinking are progress too, once they are saved.
            Ending::Cycled => 0,
            Ending::Limit => self.fruitless,
            _ => self.fruitless + 1,
        };
        let availability = self.hosts.get_mut(host)?;
        if !matches!(ending, Ending::Limit | Ending::Error) {
            *availability = Availability::default();
            return None;
        }
        availability.setbacks = if changed { 1 } else { availability.setbacks + 1 };
        let back_off =
            FIRST_BACK_OFF.saturating_mul(3_u32.saturating_pow(availability.setbacks - 1));
        availability.free_at = match resets_at.filter(|at| *at > now) {
            Some(stated) => stated.plus(RESET_MARGIN),
            None => now.plus(back_off.min(LONGEST_BACK_OFF)),
        };
        Some(availability.free_at)
    }
}
