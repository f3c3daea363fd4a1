//! How much text Gemini CLI passes on whole.

use super::history::record::text_of;
use crate::hosts::json::Object;
use crate::hosts::{Capacity, HookCall, Moment};

/// It cuts the result of a command or an MCP tool at 40,000 characters, a hook's context included.
const RESULT_BYTES: usize = 39_000;
/// Of a longer result it keeps the last 32,000 characters. This much context fits in those, even if
/// it escapes every character.
const ALWAYS_KEPT_BYTES: usize = 7_500;
/// It cuts only a result that is a single block, so a long one is sent as several.
pub const OF_MCP_RESULT: Capacity = Capacity { parts: 4, ..Capacity::of(RESULT_BYTES) };

pub fn of_hook(call: &HookCall, payload: &str, context: &str) -> Capacity {
    let payload: Object = serde_json::from_str(payload).unwrap_or_default();
    let tool = payload.field("tool_name").text();
    let may_be_cut = tool == "run_shell_command" || tool.starts_with("mcp_");
    if call.moment != Moment::AfterTool || !may_be_cut {
        return Capacity::UNLIMITED;
    }
    let output = text_of(payload.field("tool_response").field("llmContent"));
    let escapes = context.matches(['<', '>']).count() * ("&gt;".len() - 1);
    Capacity::of(RESULT_BYTES.saturating_sub(output.len() + escapes).max(ALWAYS_KEPT_BYTES))
}
