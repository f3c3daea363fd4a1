//! `opencode run`, and its stream of JSON events. It retries a rate limit for ever and prints
//! nothing of that, so only our plugin tells of one.

use super::message::{error_parts, input_tokens};
use crate::hosts::headless::{Denial, Fault, Headless, Permit, Signal, Tokens};
use crate::hosts::json::{Field, fields};
use crate::hosts::{Host, Launched, Wiring};
use crate::model::text::Text;
use crate::model::time::Time;
use crate::phrase;

/// How it tells the model of a call that needed approval, and of one that a rule forbids.
const DENIED: [&str; 2] = ["The user rejected permission", "The user has specified a rule"];

fields! { struct Line { #[serde(rename = "type")] kind, part, error } }
fields! { struct Part { text, tool, state, reason, tokens } }

pub struct OpenCodeRun(pub &'static Host);

impl Headless for OpenCodeRun {
    fn command(&self, wiring: &Wiring, arguments: &[String]) -> Launched {
        let mut launched = self.0.command(wiring);
        launched.command.args(["run", "--format", "json"]).args(arguments);
        launched
    }

    fn read_event(&self, line: &str, _: Time) -> Option<Vec<Signal>> {
        let line: Line = serde_json::from_str(line).ok()?;
        let part: Part = line.part.or_default();
        Some(match &*line.kind.string()? {
            "text" => vec![Signal::Said(Text::long(&part.text.text()))],
            "tool_use" => part.denial().into_iter().collect(),
            "step_finish" => part.step_finish(),
            "error" => vec![failed(line.error)],
            _ => Vec::new(),
        })
    }

    fn reports_context(&self) -> bool {
        true
    }

    fn how_to_allow(&self, _: &[Denial]) -> Permit {
        let name = self.0.name;
        let setting =
            phrase!("under `permission` in {name}.json", "em `permission`, no {name}.json");
        Permit { arguments: Vec::new(), setting }
    }
}

impl Part<'_> {
    fn denial(&self) -> Option<Signal> {
        let error = self.state.field("error").text();
        let is_denied = DENIED.iter().any(|opening| error.starts_with(opening));
        is_denied.then(|| Signal::denied(&self.tool.text(), &error))
    }

    fn step_finish(&self) -> Vec<Signal> {
        let input = input_tokens(self.tokens);
        let spent =
            Signal::Spent(Tokens { input, output: self.tokens.field("output").or_default() });
        let completed = (self.reason.text() == "stop").then_some(Signal::Completed);
        [Signal::Context(input), spent].into_iter().chain(completed).collect()
    }
}

fn failed(error: Field) -> Signal {
    let (name, status, message) = error_parts(error);
    let fault = match status {
        Some(status) => Fault::of_status(status),
        None if name == "ProviderAuthError" => Fault::Setup,
        None => Fault::Other,
    };
    Signal::Failed { fault, message }
}
