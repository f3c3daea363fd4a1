//! Qwen Code with no terminal. Its events look like Claude Code's, but tell of failures, refusals
//! and tokens in other ways.

use super::QWEN;
use crate::hosts::headless::{Denial, Fault, Headless, Permit, Signal, Tokens};
use crate::hosts::json::fields;
use crate::hosts::{Launched, Wiring, gemini};
use crate::model::text::Text;
use crate::model::time::Time;
use crate::phrase;

const API_ERROR: &str = "[API Error: ";
/// The host's own words for a rate limit and for a spent quota, whatever the provider.
const LIMIT_NOTES: [&str; 2] = ["\nPossible quota limitations", "Quota exhausted: "];

fields! {
    struct Line { #[serde(rename = "type")] kind, message, parent_tool_use_id, is_error, error, usage }
}
fields! { struct Block { content, is_error } }

pub struct QwenStream;

impl Headless for QwenStream {
    fn command(&self, wiring: &Wiring, arguments: &[String]) -> Launched {
        let mut launched = QWEN.command(wiring);
        launched.command.args(["--output-format", "stream-json"]).args(arguments);
        launched
    }

    fn prompt(&self, brief: &str) -> String {
        gemini::escape(brief)
    }

    fn read_event(&self, line: &str, _: Time) -> Option<Vec<Signal>> {
        let line: Line = serde_json::from_str(line).ok()?;
        let content = line.message.field("content");
        Some(match &*line.kind.string()? {
            "assistant" if !line.parent_tool_use_id.is_present() => {
                let used = Tokens::of_usage(line.message.field("usage")).input;
                let text = gemini::text_of(content);
                let is_said = !text.is_empty() && !text.starts_with(API_ERROR);
                let said = is_said.then(|| Signal::Said(Text::long(&text)));
                (used > 0).then_some(Signal::Context(used)).into_iter().chain(said).collect()
            }
            "user" => content.items().filter_map(denial).collect(),
            "result" => vec![Signal::Spent(Tokens::of_usage(line.usage)), ending(&line)],
            _ => Vec::new(),
        })
    }

    fn reports_context(&self) -> bool {
        true
    }

    fn how_to_allow(&self, denials: &[Denial]) -> Permit {
        let only_edits = denials.iter().all(|it| matches!(&*it.tool, "write_file" | "edit"));
        let mode = if only_edits { "auto-edit" } else { "yolo" };
        Permit {
            arguments: vec!["--approval-mode".to_owned(), mode.to_owned()],
            setting: phrase!(
                "under `permissions.allow` in .qwen/settings.json",
                "em `permissions.allow`, no .qwen/settings.json"
            ),
        }
    }
}

/// The result's own list of denials is of no use, as it has our guard's refusals too.
fn denial(block: Block) -> Option<Signal> {
    let reason = Some(block.content.text()).filter(|_| block.is_error.is_true())?;
    let (tool, _) =
        reason.strip_prefix("Qwen Code requires permission to use \"")?.split_once('"')?;
    Some(Signal::denied(tool, &reason))
}

fn ending(result: &Line) -> Signal {
    if !result.is_error.is_true() {
        return Signal::Completed;
    }
    let message = result.error.field("message").text();
    let status = message.strip_prefix(API_ERROR).and_then(|it| it.get(..3)?.parse().ok());
    let fault = match status {
        _ if LIMIT_NOTES.iter().any(|note| message.contains(note)) => Fault::Limit,
        status => status.map_or(Fault::Other, Fault::of_status),
    };
    Signal::Failed { fault, message: Text::short(&message) }
}
