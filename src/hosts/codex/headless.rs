//! `codex exec`, and its stream of JSON events.

use jiff::tz::TimeZone;

use super::{CODEX, limit};
use crate::hosts::headless::{Denial, Fault, Headless, Permit, Signal, Tokens};
use crate::hosts::json::fields;
use crate::hosts::{Launched, Wiring};
use crate::model::text::Text;
use crate::model::time::Time;
use crate::phrase;

fields! { struct Line { #[serde(rename = "type")] kind, item, usage, error } }
fields! { struct Item { #[serde(rename = "type")] kind, text, command, status, aggregated_output } }

pub struct CodexExec;

impl Headless for CodexExec {
    fn command(&self, wiring: &Wiring, arguments: &[String]) -> Launched {
        let mut launched = CODEX.command(wiring);
        launched.command.args(["exec", "--json"]).args(arguments).args(["--", "-"]);
        launched
    }

    fn read_event(&self, line: &str, now: Time) -> Option<Vec<Signal>> {
        let line: Line = serde_json::from_str(line).ok()?;
        Some(match &*line.kind.string()? {
            "item.completed" => line.item.or_default::<Item>().signal().into_iter().collect(),
            "turn.completed" => {
                vec![Signal::Spent(Tokens::of_usage(line.usage)), Signal::Completed]
            }
            "turn.failed" => {
                let message = line.error.field("message").text();
                let resets = limit::resets_at(&message, now, TimeZone::system).map(Signal::Resets);
                let (fault, message) = (fault(&message), Text::short(&message));
                resets.into_iter().chain([Signal::Failed { fault, message }]).collect()
            }
            _ => Vec::new(),
        })
    }

    /// A patch that the sandbox forbids leaves no event.
    fn read_complaint(&self, line: &str) -> Option<Signal> {
        Some(Signal::denied("apply_patch", line.split_once("error=patch rejected: ")?.1))
    }

    fn reports_context(&self) -> bool {
        false
    }

    fn how_to_allow(&self, _: &[Denial]) -> Permit {
        Permit {
            arguments: vec!["--sandbox".to_owned(), "workspace-write".to_owned()],
            setting: phrase!(
                "with `sandbox_mode` and `sandbox_workspace_write` in Codex's config.toml",
                "com `sandbox_mode` e `sandbox_workspace_write`, no config.toml do Codex"
            ),
        }
    }
}

impl Item<'_> {
    fn signal(&self) -> Option<Signal> {
        const READ_ONLY: &str = "Read-only file system";
        match (&*self.kind.text(), &*self.status.text()) {
            ("agent_message", _) => Some(Signal::Said(Text::long(&self.text.text()))),
            ("command_execution", "declined") => {
                Some(Signal::denied("shell", &self.command.text()))
            }
            ("command_execution", "failed") => {
                let output = self.aggregated_output.text();
                Some(Signal::denied("shell", output.lines().find(|it| it.contains(READ_ONLY))?))
            }
            _ => None,
        }
    }
}

/// The event has only a message, with the HTTP status in it if there was one.
fn fault(message: &str) -> Fault {
    let after = message.split_once("status").map(|(_, rest)| rest.trim_start_matches([':', ' ']));
    match after.and_then(|rest| rest.get(..3)?.parse().ok()) {
        Some(status) => Fault::of_status(status),
        None if message.contains("usage limit") => Fault::Limit,
        None if ["Missing environment variable", "sign in again"]
            .iter()
            .any(|it| message.contains(it)) =>
        {
            Fault::Setup
        }
        None => Fault::Other,
    }
}
