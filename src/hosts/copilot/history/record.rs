//! One line of a transcript, or of the output of a headless run.

use std::borrow::Cow;
use std::path::PathBuf;

use crate::hosts::headless::Fault;
use crate::hosts::json::{Field, fields};

fields! {
    #[serde(rename_all = "camelCase")]
    pub struct Record { #[serde(rename = "type")] kind, timestamp, agent_id; data: Data<'a> }
}
fields! {
    #[serde(rename_all = "camelCase")]
    pub struct Data {
        context, content, transformed_content, source, is_autopilot_continuation,
        interaction_id, agent_mode, model, tool_requests, phase, chunk_index, chunk_count,
        tool_call_id, tool_name, arguments, success, result, error, shell_execution, tool_telemetry,
        usage, agent_name, summary_content, hook_type, error_type, status_code, message,
    }
}

impl<'a> Record<'a> {
    pub fn parse(line: &'a [u8]) -> Option<Self> {
        serde_json::from_slice(line).ok()
    }

    /// Where the session works, if this record opens or reopens it.
    pub fn folder(&self) -> Option<PathBuf> {
        self.data.context.field("cwd").string().map(PathBuf::from)
    }

    /// Whether a message of the agent's is the last of its turn.
    pub fn is_reply(&self) -> bool {
        let data = &self.data;
        let chunks = data.chunk_index.or_default::<u64>().saturating_add(1);
        data.tool_requests.items::<Field>().next().is_none()
            && data.phase.text() != "commentary"
            && chunks >= data.chunk_count.or_default()
    }

    /// What a call returned, without what hooks added to that.
    pub fn returned(&self) -> Cow<'a, str> {
        let text = self.data.result.field("content").text();
        let added = text.find(" Additional guidance from postToolUse hooks:");
        match added.and_then(|at| text[..at].rfind("\n\nTool \"")) {
            Some(end) => text[..end].to_owned().into(),
            None => text,
        }
    }

    /// The kind of an error that ended a turn.
    pub fn fault(&self) -> Fault {
        match &*self.data.error_type.text() {
            "rate_limit" | "quota" => Fault::Limit,
            "authentication" | "authorization" | "policy" => Fault::Setup,
            _ => self.data.status_code.get().map_or(Fault::Other, Fault::of_status),
        }
    }
}
