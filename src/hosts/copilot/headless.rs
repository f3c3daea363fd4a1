//! Copilot CLI with no terminal. It prints most of the records that its transcript gets.

use super::COPILOT;
use super::history::record::Record;
use crate::hosts::headless::{Denial, Fault, Headless, Permit, Signal};
use crate::hosts::json::Field;
use crate::hosts::{Launched, Wiring};
use crate::model::text::Text;
use crate::model::time::Time;
use crate::phrase;

pub struct CopilotStream;

impl Headless for CopilotStream {
    fn command(&self, wiring: &Wiring, arguments: &[String]) -> Launched {
        let mut launched = COPILOT.command(wiring);
        launched.command.args(["--output-format", "json"]).args(arguments);
        launched
    }

    fn read_event(&self, line: &str, _: Time) -> Option<Vec<Signal>> {
        let record = Record::parse(line.as_bytes())?;
        let is_main = !record.agent_id.is_present();
        let signal = match &*record.kind.string()? {
            "assistant.message" if is_main => {
                record.data.content.string().map(|it| Signal::Said(Text::long(&it)))
            }
            "tool.execution_complete" => denial(&record),
            "session.error" if is_main => {
                let message = Text::short(&record.data.message.text());
                Some(Signal::Failed { fault: record.fault(), message })
            }
            "result" => Some(match Field::parse(line).field("exitCode").get() {
                Some(0) => Signal::Completed,
                _ => Signal::Failed { fault: Fault::Other, message: Text::default() },
            }),
            _ => None,
        };
        Some(Vec::from_iter(signal))
    }

    fn reports_context(&self) -> bool {
        false
    }

    fn how_to_allow(&self, denials: &[Denial]) -> Permit {
        Permit {
            arguments: denials.iter().map(|it| format!("--allow-tool={}", it.tool)).collect(),
            setting: phrase!(
                "by approving it for this folder when `copilot` asks",
                "aprovando-o para esta pasta quando o `copilot` perguntar"
            ),
        }
    }
}

/// The record names no tool, but shows whether it was a command. A hook's refusal is worded
/// otherwise, and is not for the user to lift.
fn denial(record: &Record) -> Option<Signal> {
    let reason = record.data.error.field("message").text();
    let category = record.data.tool_telemetry.field("properties").field("shell_error_category");
    let tool = if category.is_present() { "shell" } else { "write" };
    reason.starts_with("Permission denied").then(|| Signal::denied(tool, &reason))
}
