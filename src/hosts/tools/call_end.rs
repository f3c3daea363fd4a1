//! How a tool call ended.

use crate::hosts::json::Field;
use crate::hosts::{Output, Report, Tool};
use crate::model::event::{Event, Outcome};

#[derive(Clone)]
pub struct CallEnd {
    pub outcome: Outcome,
    pub exit: Option<i32>,
    pub output: Output,
}

impl CallEnd {
    pub fn of(outcome: Outcome) -> Self {
        Self::with(outcome, Output::default())
    }

    pub fn with(outcome: Outcome, output: impl Into<Output>) -> Self {
        Self { outcome, exit: None, output: output.into() }
    }

    /// A negative code is that of a command which the host killed, and says nothing of how it went.
    pub fn by_exit(exit: Option<i32>, output: Output) -> Self {
        let exit = exit.filter(|code| *code >= 0);
        let outcome = match exit {
            None => Outcome::Ran,
            Some(0) => Outcome::Succeeded,
            Some(_) => Outcome::Failed,
        };
        Self { outcome, exit, output }
    }

    /// For a `tool` that is no command. Its `response` is kept only if it is an error, or if it is
    /// all that shows what the tool did.
    pub fn of_response(tool: &Tool, response: Field) -> Self {
        match tool {
            _ if response.field("isError").is_true() => {
                Self::with(Outcome::Failed, Output::of_result(response))
            }
            Tool::Other { .. } => Self::with(Outcome::Succeeded, Output::of_result(response)),
            _ => Self::of(Outcome::Succeeded),
        }
    }

    /// Its report, and then the call's `effect` if it succeeded.
    pub fn with_effect(self, id: String, tool: Option<Tool>, effect: Option<Event>) -> Vec<Report> {
        let effect = effect.filter(|_| self.outcome == Outcome::Succeeded);
        [self.report(id, tool)].into_iter().chain(effect.map(Report::Event)).collect()
    }

    pub fn report(self, id: String, tool: Option<Tool>) -> Report {
        Report::Result { id, tool, outcome: self.outcome, exit: self.exit, output: self.output }
    }
}
