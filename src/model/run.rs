//! What the record keeps of unattended runs. It outlives the supervisor, so that starting `run`
//! again resets no count and forgets no rate limit.

use std::collections::BTreeMap;

use borsh::{BorshDeserialize, BorshSerialize};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::event::Process;
use super::phrase::Phrase;
use super::text::Text;
use super::time::Time;
use crate::phrase;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RunAct {
    /// A supervisor took the task on, with what the user typed for it.
    Ordered {
        supervisor: Process,
        request: Option<Text>,
        verify: Vec<Text>,
    },
    Began {
        host: String,
    },
    /// `retry_at` is when the attempt's host is worth trying again.
    Ended {
        ending: Ending,
        changed: bool,
        retry_at: Option<Time>,
    },
    /// The agent called `done`, and was told to leave that to the supervisor.
    Proposed {
        summary: Text,
    },
}

/// How an attempt ended.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    BorshSerialize,
    BorshDeserialize,
    JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    /// The agent ended its turn. Whether the task is done is another matter.
    Finished,
    Crash,
    Hung,
    Limit,
    Error,
    /// Its context was nearly full, and it saved a capsule when asked.
    Cycled,
    CycledUnsaved,
    Deadline,
    Interrupted,
    /// The host would not work at all, as after a failed login or a bad flag.
    Refused,
}

#[derive(Clone, Debug, Default, PartialEq, BorshSerialize, BorshDeserialize)]
pub struct Runs {
    /// The latest supervisor, which may be long gone.
    pub supervisor: Option<Process>,
    /// Oldest first. An attempt that its host refused to start is not counted.
    pub attempts: Vec<Attempt>,
    /// When each host's limit lifts, or its back-off ends.
    pub retry_at: BTreeMap<String, Time>,
    /// What the agent of the latest attempt wanted `done` to say.
    pub summary: Option<Text>,
}

#[derive(Clone, Debug, PartialEq, BorshSerialize, BorshDeserialize)]
pub struct Attempt {
    /// The sequence of its start, and later of its end.
    pub seq: i64,
    pub host: String,
    /// None while it runs, and for ever if its supervisor was killed.
    pub ending: Option<Ending>,
    pub changed: bool,
    /// Its supervisor, which is named in the environment of every process that the attempt started.
    pub supervisor: Option<Process>,
}

impl Runs {
    pub fn open_attempt(&self) -> Option<&Attempt> {
        self.attempts.last().filter(|attempt| attempt.ending.is_none())
    }
}

impl Ending {
    /// Completes "Attempt 2 …".
    pub fn account(self) -> Phrase {
        match self {
            Self::Finished => phrase!("ended its turn", "encerrou o turno"),
            Self::Crash => phrase!("crashed", "caiu"),
            Self::Hung => phrase!("hung, and was stopped", "travou e foi encerrada"),
            Self::Limit => phrase!("hit a rate limit", "atingiu um limite de uso"),
            Self::Error => phrase!("ended in an API error", "terminou com um erro de API"),
            Self::Cycled => phrase!(
                "saved a capsule as its context filled",
                "salvou uma cápsula quando o contexto encheu"
            ),
            Self::CycledUnsaved => phrase!(
                "did not save as its context filled, so the capsule is derived from the record",
                "não salvou quando o contexto encheu, então a cápsula é derivada do registro"
            ),
            Self::Deadline => {
                phrase!("was stopped at the deadline", "foi encerrada no fim do prazo")
            }
            Self::Interrupted => phrase!("was interrupted", "foi interrompida"),
            Self::Refused => phrase!("could not start", "não pôde começar"),
        }
    }
}
