//! `opencode run`, and its stream of JSON events. It retries a rate limit for ever and prints
//! nothing of that, so only our plugin tells of one.

use super::{OpenCode, wiring};
use crate::hosts::headless::{Denial, Fault, Headless, Permit, Signal, Tokens};
use crate::hosts::json::{Field, fields};
use crate::hosts::{Launched, Wiring};
use crate::model::text::Text;
use crate::model::time::Time;
use crate::phrase;

/// How it tells the model of a call that needed approval, and of one that a rule forbids.
const DENIED: [&str; 2] = ["The user rejected permission", "The user has specified a rule"];

fields! { struct Line { #[serde(rename = "type")] kind, part, error } }
fields! { struct Part { text, tool, state, reason, tokens } }
fields! { struct State { error } }
fields! { struct Usage { input, output, cache } }
fields! { struct Cache { read, write } }
fields! { struct Failure { name, data } }
fields! { #[serde(rename_all = "camelCase")] struct Data { message, status_code } }

impl Headless for OpenCode {
    fn command(&self, wiring: &Wiring, arguments: &[String]) -> Launched {
        let mut launched = wiring::command(wiring);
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
            "error" => vec![failed(&line.error.or_default())],
            _ => Vec::new(),
        })
    }

    fn reports_context(&self) -> bool {
        true
    }

    fn how_to_allow(&self, _: &[Denial]) -> Permit {
        let setting =
            phrase!("under `permission` in opencode.json", "em `permission`, no opencode.json");
        Permit { arguments: Vec::new(), setting }
    }
}

impl Part<'_> {
    fn denial(&self) -> Option<Signal> {
        let error = self.state.or_default::<State>().error.text();
        DENIED.iter().any(|opening| error.starts_with(opening)).then(|| {
            Signal::Denied(Denial {
                tool: Text::short(&self.tool.text()),
                reason: Text::short(&error),
            })
        })
    }

    fn step_finish(&self) -> Vec<Signal> {
        let usage: Usage = self.tokens.or_default();
        let cache: Cache = usage.cache.or_default();
        let inputs = [usage.input, cache.read, cache.write].into_iter().map(Field::or_default);
        let input = inputs.fold(0, u64::saturating_add);
        let spent = Signal::Spent(Tokens { input, output: usage.output.or_default() });
        let completed = (self.reason.text() == "stop").then_some(Signal::Completed);
        [Signal::Context(input), spent].into_iter().chain(completed).collect()
    }
}

fn failed(failure: &Failure) -> Signal {
    let (name, data) = (failure.name.text(), failure.data.or_default::<Data>());
    let fault = match data.status_code.get() {
        Some(status) => Fault::of_status(status),
        None if name == "ProviderAuthError" => Fault::Setup,
        None => Fault::Other,
    };
    Signal::Failed {
        fault,
        message: Text::short(&data.message.string().unwrap_or(name.into_owned())),
    }
}
