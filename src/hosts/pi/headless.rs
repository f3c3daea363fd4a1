//! `pi --mode json`, and its stream of events. It exits with 0 even if the model failed.

use super::PI;
use super::message::Message;
use crate::hosts::headless::{Denial, Fault, Headless, Permit, Signal, Tokens};
use crate::hosts::json::fields;
use crate::hosts::{Launched, Wiring};
use crate::model::text::Text;
use crate::model::time::Time;
use crate::phrase;

fields! { struct Line { #[serde(rename = "type")] kind, message } }

pub struct PiRun;

impl Headless for PiRun {
    fn command(&self, wiring: &Wiring, arguments: &[String]) -> Launched {
        let mut launched = PI.command(wiring);
        launched.command.args(["--mode", "json"]).args(arguments);
        launched
    }

    fn read_event(&self, line: &str, _: Time) -> Option<Vec<Signal>> {
        let line: Line = serde_json::from_str(line).ok()?;
        let message = (line.kind.string()? == "message_end").then(|| line.message.get::<Message>());
        let answer = message.flatten().filter(|it| it.role.text() == "assistant");
        Some(answer.map(signals).unwrap_or_default())
    }

    fn read_complaint(&self, line: &str) -> Option<Signal> {
        let needs_login = ["No API key found", "No models available"];
        let failed = || Signal::Failed { fault: Fault::Setup, message: Text::short(line) };
        needs_login.iter().any(|opening| line.starts_with(opening)).then(failed)
    }

    fn reports_context(&self) -> bool {
        true
    }

    fn how_to_allow(&self, _: &[Denial]) -> Permit {
        let setting = phrase!(
            "under `defaultTools` in pi's settings.json",
            "em `defaultTools`, no settings.json do pi"
        );
        Permit { arguments: Vec::new(), setting }
    }
}

fn signals(answer: Message) -> Vec<Signal> {
    if answer.stop_reason.text() == "error" {
        let message = Text::short(&answer.error_message.text());
        return vec![Signal::Failed { fault: answer.fault(None), message }];
    }
    let (input, words) = (answer.input_tokens(), Text::long(&answer.words()));
    let spent = Signal::Spent(Tokens { input, output: answer.usage.sum(&["output"]) });
    let said = (!words.is_empty()).then_some(Signal::Said(words));
    let completed = answer.is_reply().then_some(Signal::Completed);
    [Signal::Context(input), spent].into_iter().chain(said).chain(completed).collect()
}
