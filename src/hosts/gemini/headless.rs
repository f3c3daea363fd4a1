//! Gemini CLI with no terminal, and its stream of JSON events.

use super::GEMINI;
use crate::hosts::headless::{Denial, Fault, Headless, Permit, Signal, Tokens};
use crate::hosts::json::fields;
use crate::hosts::{Launched, Wiring};
use crate::model::text::Text;
use crate::model::time::Time;
use crate::phrase;

const SHELL: &str = "run_shell_command";
/// With nobody to ask, a tool that needs approval is not offered at all.
const WITHHELD: [&str; 3] = ["write_file", "replace", SHELL];

fields! { struct Line { #[serde(rename = "type")] kind, role, content, status, error, stats, tool_id } }
fields! { struct Failure { #[serde(rename = "type")] kind, message } }

pub struct GeminiStream;

impl Headless for GeminiStream {
    fn command(&self, wiring: &Wiring, arguments: &[String]) -> Launched {
        let mut launched = GEMINI.command(wiring);
        launched.command.args(["--output-format", "stream-json"]).args(arguments);
        launched
    }

    fn prompt(&self, brief: &str) -> String {
        (GEMINI.command_line.escape)(brief)
    }

    fn read_event(&self, line: &str, _: Time) -> Option<Vec<Signal>> {
        let line: Line = serde_json::from_str(line).ok()?;
        Some(match &*line.kind.string()? {
            "message" if line.role.text() == "assistant" => {
                vec![Signal::Said(Text::long(&line.content.text()))]
            }
            "tool_result" => line.denial().into_iter().collect(),
            "result" => line.result(),
            _ => Vec::new(),
        })
    }

    /// It exits with an API error's HTTP status, of which only the low byte survives. Its own codes
    /// are for a failed login, bad input, bad settings and an untrusted folder.
    fn read_exit(&self, code: i32) -> Option<Fault> {
        match u16::try_from(code).ok()? {
            41 | 42 | 52 | 55 => Some(Fault::Setup),
            low @ 144.. => Some(Fault::of_status(low + 256)),
            _ => None,
        }
    }

    fn reports_context(&self) -> bool {
        false
    }

    fn usual_window(&self) -> Option<u64> {
        Some(1_048_576)
    }

    fn how_to_allow(&self, denials: &[Denial]) -> Permit {
        let needs_shell = denials.iter().any(|denial| &*denial.tool == SHELL);
        let mode = if needs_shell { "yolo" } else { "auto_edit" };
        Permit {
            arguments: vec!["--approval-mode".to_owned(), mode.to_owned()],
            setting: phrase!(
                "with a rule in ~/.gemini/policies",
                "com uma regra em ~/.gemini/policies"
            ),
        }
    }
}

impl Line<'_> {
    fn denial(&self) -> Option<Signal> {
        let (failure, id): (Failure, _) = (self.error.get()?, self.tool_id.text());
        let tool = WITHHELD.into_iter().find(|tool| id.starts_with(tool))?;
        let reason = match (&*failure.kind.text(), failure.message.text()) {
            ("tool_not_registered", _) => {
                "it needs approval, so it is not offered in a headless run".into()
            }
            ("policy_violation", message) if !message.contains("[rethread]") => message,
            _ => return None,
        };
        Some(Signal::denied(tool, &reason))
    }

    fn result(&self) -> Vec<Signal> {
        let failure: Failure = self.error.or_default();
        let fault = if failure.kind.text().contains("Quota") { Fault::Limit } else { Fault::Other };
        let ending = match &*self.status.text() {
            "success" => Signal::Completed,
            _ => Signal::Failed { fault, message: Text::short(&failure.message.text()) },
        };
        vec![Signal::Spent(Tokens::of_usage(self.stats)), ending]
    }
}
