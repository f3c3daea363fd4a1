//! `claude -p`, and its stream of JSON events.

use std::collections::BTreeSet;

use super::history::record::tokens_used;
use super::{CLAUDE, limit};
use crate::hosts::headless::{Denial, Fault, Headless, Permit, Signal, Tokens};
use crate::hosts::json::fields;
use crate::hosts::{Launched, Wiring};
use crate::model::text::Text;
use crate::model::time::Time;
use crate::phrase;

const EDIT_TOOLS: [&str; 3] = ["Write", "Edit", "NotebookEdit"];

fields! {
    struct Line {
        #[serde(rename = "type")] kind,
        subtype, message, parent_tool_use_id, error, api_error_status, is_error, result, errors,
        usage, tool_name, decision_reason_type, rate_limit_info,
    }
}
fields! { struct Message { content, usage } }
fields! { struct Block { text } }
fields! { #[serde(rename_all = "camelCase")] struct RateLimit { status, resets_at } }

pub struct ClaudePrint;

impl Headless for ClaudePrint {
    fn command(&self, wiring: &Wiring, arguments: &[String]) -> Launched {
        let mut launched = CLAUDE.command(wiring);
        let print = ["-p", "--output-format", "stream-json", "--verbose"];
        launched.command.args(print).args(arguments);
        launched
    }

    fn read_event(&self, line: &str, now: Time) -> Option<Vec<Signal>> {
        let line: Line = serde_json::from_str(line).ok()?;
        Some(match (&*line.kind.string()?, &*line.subtype.text()) {
            ("assistant", _) if !line.parent_tool_use_id.is_present() => line.reply(now),
            ("system", "permission_denied") => line.denial().into_iter().collect(),
            ("rate_limit_event", _) => line.reset().into_iter().collect(),
            ("result", _) => line.result(),
            _ => Vec::new(),
        })
    }

    fn reports_context(&self) -> bool {
        true
    }

    fn how_to_allow(&self, denials: &[Denial]) -> Permit {
        let tools: BTreeSet<&str> = denials.iter().map(|denial| &*denial.tool).collect();
        let (edits, others): (Vec<_>, Vec<_>) =
            tools.into_iter().partition(|tool| EDIT_TOOLS.contains(tool));
        let mut arguments = Vec::new();
        if !edits.is_empty() {
            arguments.extend(["--permission-mode".to_owned(), "acceptEdits".to_owned()]);
        }
        if !others.is_empty() {
            arguments.extend(["--allowedTools".to_owned(), others.join(",")]);
        }
        let setting = phrase!(
            "under `permissions.allow` in .claude/settings.local.json",
            "em `permissions.allow`, no .claude/settings.local.json"
        );
        Permit { arguments, setting }
    }
}

impl Line<'_> {
    fn reply(&self, now: Time) -> Vec<Signal> {
        let message: Message = self.message.or_default();
        let text: String = message.content.items().map(|block: Block| block.text.text()).collect();
        if let Some(kind) = self.error.string() {
            let fault = match &*kind {
                "rate_limit" => Fault::Limit,
                "authentication_failed" | "billing_error" => Fault::Setup,
                _ => self.fault(),
            };
            let reset = limit::resets_at(&text, now).map(Signal::Resets);
            let failed = Signal::Failed { fault, message: Text::short(&text) };
            return reset.into_iter().chain([failed]).collect();
        }
        let used = tokens_used(message.usage).unwrap_or_default();
        let said = (!text.is_empty()).then(|| Signal::Said(Text::long(&text)));
        (used > 0).then_some(Signal::Context(used)).into_iter().chain(said).collect()
    }

    /// A hook's refusal, such as our guard's, is not for the user to lift.
    fn denial(&self) -> Option<Signal> {
        let tool =
            self.tool_name.string().filter(|_| self.decision_reason_type.text() != "hook")?;
        Some(Signal::denied(&tool, &self.message.text()))
    }

    fn reset(&self) -> Option<Signal> {
        let limit: RateLimit = self.rate_limit_info.get()?;
        let seconds = limit.resets_at.get().filter(|_| limit.status.text() == "rejected")?;
        Some(Signal::Resets(jiff::Timestamp::from_second(seconds).ok()?.into()))
    }

    fn result(&self) -> Vec<Signal> {
        let ending = if self.is_error.is_true() || self.subtype.text() != "success" {
            let message = self.result.string().or_else(|| self.errors.items().next());
            let message = Text::short(&message.unwrap_or_else(|| self.subtype.text().into_owned()));
            Signal::Failed { fault: self.fault(), message }
        } else {
            Signal::Completed
        };
        let input = tokens_used(self.usage).unwrap_or_default();
        vec![Signal::Spent(Tokens { input, output: self.usage.sum(&["output_tokens"]) }), ending]
    }

    fn fault(&self) -> Fault {
        self.api_error_status.get().map_or(Fault::Other, Fault::of_status)
    }
}
