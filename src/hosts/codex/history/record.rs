//! The records of a Codex transcript, as far as we read them.

use std::borrow::Cow;

use jiff::tz::TimeZone;

use crate::hosts::codex::limit;
use crate::hosts::json::{Field, fields};
use crate::model::event::Event;
use crate::model::status::Cause;
use crate::model::text::Text;
use crate::model::time::Time;

fields! { pub struct Record { timestamp, ordinal, #[serde(rename = "type")] kind; payload: Payload<'a> } }

fields! {
    /// The fields of every kind of record, so that a line is scanned only once.
    pub struct Payload {
        #[serde(rename = "type")] kind,
        // What a session says of itself.
        cwd, source, parent_thread_id, forked_from_id, history_base, git, cli_version,
        // What opens, describes or closes a turn.
        turn_id, collaboration_mode_kind, message, last_agent_message, error, reason, num_turns,
        info, rate_limits, item, started_at_ms, model, approval_policy, sandbox_policy,
        // What the model is given or asks for. In code mode it asks to run a script.
        role, content, call_id, name, namespace, input, arguments, output,
        // What releases that record no items say of a call.
        invocation, result, changes, stderr, status, success, agent_thread_id,
    }
}

impl<'a> Record<'a> {
    pub fn parse(line: &'a [u8]) -> Option<Self> {
        serde_json::from_str(str::from_utf8(line).ok()?).ok()
    }

    /// The record's type, or its payload's where the record is only an envelope.
    pub fn kind(&self) -> Cow<'a, str> {
        match self.kind.text() {
            kind if kind == "event_msg" || kind == "response_item" => self.payload.kind.text(),
            kind => kind,
        }
    }
}

/// The texts in a list of parts, or the string that stands in place of one.
pub fn text_of(content: Field<'_>) -> String {
    fields! { struct Part { text } }

    let parts = || content.items().filter_map(|part: Part| part.text.string());
    content.string().unwrap_or_else(|| Vec::from_iter(parts()).concat())
}

impl Payload<'_> {
    /// The source of a session that the host started for itself is an object.
    pub fn is_of_subagent(&self) -> bool {
        let is_source = |key| self.source.field(key).is_present();
        self.parent_thread_id.is_present() || is_source("subagent") || is_source("internal")
    }

    pub fn is_planning(&self) -> bool {
        self.collaboration_mode_kind.text() == "plan"
    }

    /// The error that ended the turn, if one did.
    pub fn broken_turn(&self, resets_at: Option<Time>, now: Time) -> Option<Event> {
        fields! { struct Failure { message, codex_error_info } }

        let failure: Failure = self.error.get()?;
        let kind = failure.codex_error_info.json();
        let is_limit =
            ["usage_limit", "rate_limit", "quota", "429"].iter().any(|it| kind.contains(it));
        let stated = || limit::resets_at(&failure.message.text(), now, TimeZone::system);
        Some(Event::TurnBroke {
            cause: if is_limit { Cause::Limit } else { Cause::Error },
            message: Text::short(&failure.message.text()),
            resets_at: resets_at.filter(|at| *at > now).or_else(stated).filter(|_| is_limit),
        })
    }

    pub fn usage(&self) -> Option<Event> {
        fields! { struct Info { last_token_usage, model_context_window, total_tokens } }

        let info: Info = self.info.get()?;
        let used = info.last_token_usage.or_default::<Info>().total_tokens.get();
        Some(Event::Usage { used, window: info.model_context_window.get() })
    }

    /// When the last of the allowances that are used up starts again.
    pub fn resets_at(&self) -> Option<Time> {
        fields! { struct Limits { primary, secondary, used_percent, resets_at } }

        let limits: Limits = self.rate_limits.or_default();
        let spent = [limits.primary, limits.secondary].into_iter().filter_map(|limit| {
            let limit: Limits = limit.get()?;
            limit.resets_at.get::<i64>().filter(|_| limit.used_percent.get() >= Some(100.0))
        });
        spent.max()?.checked_mul(1_000_000).map(Time)
    }

    pub fn is_script(&self) -> bool {
        self.name.text() == "exec"
    }

    /// The tool's name as hooks give it.
    fn tool_name(&self) -> String {
        let (namespace, name) = (self.namespace.text(), self.name.text());
        match &*namespace {
            "functions" => name.into_owned(),
            server if server.starts_with("mcp__") => {
                format!("{}__{name}", server.trim_end_matches('_'))
            }
            _ => format!("{namespace}{name}"),
        }
    }

    /// Each tool that the model calls, with its input.
    pub fn calls(&self) -> Vec<(String, serde_json::Value)> {
        if self.is_script() {
            return super::script::calls(&self.input.text());
        }
        let arguments = serde_json::from_str(&self.arguments.text());
        vec![(self.tool_name(), arguments.unwrap_or_else(|_| self.input.text().into()))]
    }
}
