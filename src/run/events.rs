//! What a run tells whoever watches it: events as they happen, and a report at the end.

use schemars::JsonSchema;
use serde::Serialize;

use crate::actions::Finished;
use crate::hosts::headless::{Denial, Permit, Tokens};
use crate::model::error::Failure;
use crate::model::id::TaskId;
use crate::model::outline::Evidence;
use crate::model::run::Ending;
use crate::model::text::Text;
use crate::model::time::{Time, as_text};

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum RunEvent<'a> {
    /// Processes that a killed run had left at work were ended.
    SurvivorsEnded {
        processes: usize,
    },
    Started {
        task: &'a TaskId,
        checks: Vec<Text>,
        #[serde(serialize_with = "as_text")]
        #[schemars(with = "String")]
        deadline: Time,
    },
    /// Without `hooked`, the guard is off and no request to save reaches the agent.
    AttemptStarted {
        attempt: u32,
        max_attempts: u32,
        host: &'a str,
        hooked: bool,
    },
    SaveRequested {
        context_percent: u8,
    },
    /// The session after a context cycle took a real step, and then said so.
    Acknowledged,
    AttemptEnded(&'a AttemptReport),
    Waiting {
        host: &'a str,
        #[serde(serialize_with = "as_text")]
        #[schemars(with = "String")]
        until: Time,
    },
    Checked {
        #[serde(flatten)]
        evidence: &'a Evidence,
        detail: &'a Text,
    },
    /// The agent ended its turn with this still to do.
    LeftOpen {
        what: Text,
    },
    Report(&'a Report),
    /// The run could not begin or go on. A watcher gets this as the run's error instead.
    Error(Failure<'a>),
}

/// One line of `run --json`.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Dated<'a> {
    #[serde(flatten)]
    pub event: &'a RunEvent<'a>,
    #[serde(serialize_with = "as_text")]
    #[schemars(with = "String")]
    pub at: Time,
}

/// What is going on now, for a live status line.
#[derive(Clone, Copy, Debug)]
pub enum Status<'a> {
    Working { attempt: u32, host: &'a str, since: Time, context_percent: Option<u8> },
    Waiting { host: &'a str, until: Time },
    Checking { since: Time },
}

pub trait Watcher {
    fn event(&mut self, event: &RunEvent);

    /// Called about once a second, and may be called more often.
    fn status(&mut self, status: Status);
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct AttemptReport {
    pub attempt: u32,
    pub host: &'static str,
    pub ending: Ending,
    pub message: Text,
    pub changed: bool,
    pub seconds: u64,
    pub tokens: Option<Tokens>,
    pub denials: Vec<Denial>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Report {
    pub task: TaskId,
    #[serde(flatten)]
    pub stop_reason: StopReason,
    /// Those of this run.
    pub attempts: Vec<AttemptReport>,
    pub waited_seconds: u64,
    pub tokens: Option<Tokens>,
    /// The checks as they last ran.
    pub evidence: Vec<Evidence>,
    /// What the agent of the last attempt said last.
    pub last_words: Option<Text>,
    pub done: Option<Finished>,
}

impl Report {
    pub(super) fn new(task: TaskId) -> Self {
        let (attempts, evidence) = (Vec::new(), Vec::new());
        Self {
            task,
            stop_reason: StopReason::AlreadyDone,
            attempts,
            waited_seconds: 0,
            tokens: None,
            evidence,
            last_words: None,
            done: None,
        }
    }

    pub(super) fn add(&mut self, attempt: AttemptReport) {
        if let Some(tokens) = attempt.tokens {
            *self.tokens.get_or_insert_default() += tokens;
        }
        self.attempts.push(attempt);
    }
}

/// Why a run is over.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(tag = "outcome", rename_all = "snake_case")]
pub enum StopReason {
    Done {
        verified: bool,
    },
    AlreadyDone,
    MaxAttempts {
        #[serde(skip)]
        attempts: u32,
    },
    NoProgress {
        #[serde(skip)]
        attempts: u32,
    },
    Deadline {
        /// No host is free before this.
        #[serde(skip)]
        resets_at: Option<Time>,
    },
    Approval {
        ask: Text,
    },
    Question {
        question: Text,
    },
    /// The agent ended its turn with no file changed. Only its last words can tell why.
    Unchanged,
    /// A check exited with 126 or 127, so it said nothing of the work.
    BrokenCheck {
        command: Text,
        cause: Text,
    },
    /// The checks pass, but the commit would hold changes that may not be the task's.
    Uncommitted {
        message: Text,
    },
    Denied {
        host: &'static str,
        denials: Vec<Denial>,
        allow: Permit,
    },
    /// All else passes, but for these checks that an agent added.
    Consent {
        commands: Vec<Text>,
    },
    Discarded,
    Refused {
        host: &'static str,
        message: Text,
    },
    Interrupted {
        signal: i32,
    },
}

impl StopReason {
    pub fn exit_code(&self) -> u8 {
        match self {
            Self::Done { .. } | Self::AlreadyDone => 0,
            Self::Refused { .. } => 1,
            Self::MaxAttempts { .. } | Self::NoProgress { .. } | Self::Deadline { .. } => 3,
            Self::Approval { .. }
            | Self::Question { .. }
            | Self::Unchanged
            | Self::BrokenCheck { .. }
            | Self::Uncommitted { .. }
            | Self::Denied { .. }
            | Self::Consent { .. }
            | Self::Discarded => 4,
            Self::Interrupted { signal } => u8::try_from(128 + signal).unwrap_or(1),
        }
    }
}
