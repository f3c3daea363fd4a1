//! What a hook prints, in the standard protocol.

use serde_json::{Map, json};

use crate::hosts::{HookCall, Moment, Reply};

/// Codex drops the whole of a reply that has one key which it does not know.
pub fn write(call: &HookCall, reply: &Reply) -> String {
    let (mut output, mut specific) = (Map::new(), Map::new());
    let put = |map: &mut Map<_, _>, key: &str, value: &str| map.insert(key.into(), json!(value));
    match (&reply.refusal, call.moment) {
        (Some(reason), Moment::BeforeTool) => {
            put(&mut specific, "permissionDecision", "deny");
            put(&mut specific, "permissionDecisionReason", reason);
        }
        (Some(reason), Moment::TurnEnd { .. }) => {
            put(&mut output, "decision", "block");
            put(&mut output, "reason", reason);
        }
        _ => {}
    }
    if let Some(context) = &reply.context {
        put(&mut specific, "additionalContext", context);
    }
    if let Some(notice) = &reply.notice {
        put(&mut output, "systemMessage", notice);
    }
    if !specific.is_empty() {
        put(&mut specific, "hookEventName", &call.event);
        output.insert("hookSpecificOutput".into(), specific.into());
    }
    json!(output).to_string()
}
