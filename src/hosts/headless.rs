//! A host with nobody at the keyboard: its command, and its output reduced to a few signals.

use schemars::JsonSchema;
use serde::Serialize;

use super::json::Field;
use super::{Launched, Wiring};
use crate::model::phrase::Phrase;
use crate::model::text::Text;
use crate::model::time::Time;

pub trait Headless: Sync {
    /// Reads its prompt from standard input and prints an event a line. `arguments` are the user's.
    /// It adds nothing that widens the host's permissions or bypasses its trust.
    fn command(&self, wiring: &Wiring, arguments: &[String]) -> Launched;

    /// `brief` as it must be written for the host to pass it on as plain text.
    fn prompt(&self, brief: &str) -> String {
        brief.to_owned()
    }

    /// What a line of its standard output signals. None if the line is no event.
    fn read_event(&self, line: &str, now: Time) -> Option<Vec<Signal>>;

    /// What a line of its standard error signals, where its events leave something out.
    fn read_complaint(&self, _line: &str) -> Option<Signal> {
        None
    }

    /// What its exit code says, where its events leave the kind of a failure out.
    fn read_exit(&self, _code: i32) -> Option<Fault> {
        None
    }

    /// Whether its events say how full the context is. If not, its transcript is read for that.
    fn reports_context(&self) -> bool;

    /// The size of its context, where neither its events nor its record give one.
    fn usual_window(&self) -> Option<u64> {
        None
    }

    /// How the user lets it do what it denied.
    fn how_to_allow(&self, denials: &[Denial]) -> Permit;
}

#[derive(Clone, Debug, PartialEq)]
pub enum Signal {
    /// Tokens in the main agent's context.
    Context(u64),
    /// Tokens to add to those spent.
    Spent(Tokens),
    /// The main agent's words.
    Said(Text),
    Denied(Denial),
    /// A limit is in force until then.
    Resets(Time),
    /// The agent ended its turn.
    Completed,
    Failed {
        fault: Fault,
        message: Text,
    },
}

impl Signal {
    pub(super) fn denied(tool: &str, reason: &str) -> Self {
        Self::Denied(Denial { tool: Text::short(tool), reason: Text::short(reason) })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    Limit,
    /// Only the user can mend it: a login, a bill, a model that does not exist.
    Setup,
    /// It may go away by itself.
    Other,
}

impl Fault {
    pub fn of_status(status: u16) -> Self {
        match status {
            429 => Self::Limit,
            401..=404 => Self::Setup,
            _ => Self::Other,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Tokens {
    /// Cached ones included.
    pub input: u64,
    pub output: u64,
}

impl Tokens {
    pub(super) fn of_usage(usage: Field) -> Self {
        Self { input: usage.sum(&["input_tokens"]), output: usage.sum(&["output_tokens"]) }
    }
}

impl std::ops::AddAssign for Tokens {
    fn add_assign(&mut self, more: Self) {
        self.input = self.input.saturating_add(more.input);
        self.output = self.output.saturating_add(more.output);
    }
}

/// A call that the host's own permission settings kept from running.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Denial {
    /// In the host's own vocabulary.
    pub tool: Text,
    pub reason: Text,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Permit {
    /// Host arguments that allow it for one run; empty if there are none.
    pub arguments: Vec<String>,
    /// Completes "Allow it …": the setting that does so for good.
    pub setting: Phrase,
}
