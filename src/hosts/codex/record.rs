//! The lines of a Codex transcript. Most are told apart, and passed over, by their first bytes.

use std::borrow::Cow;

use jiff::tz::TimeZone;
use serde::Deserialize;

use super::limit;
use crate::hosts::json::{Field, fields};
use crate::hosts::jsonl::Broken;
use crate::hosts::skim::{patterns, word};
use crate::model::event::Event;
use crate::model::status::Cause;
use crate::model::text::Text;
use crate::model::time::Time;

/// A line's type stands within this many bytes of its time.
const HEAD: usize = 64;

patterns! {
    KIND = r#","type":""#;
}

pub struct Head<'a> {
    pub timestamp: Cow<'a, str>,
    /// The payload's type, or the line's own where the payload has none.
    pub kind: Cow<'a, str>,
}

pub fn head(line: &[u8]) -> Result<Head<'_>, Broken> {
    fields! { struct Line { timestamp, #[serde(rename = "type")] kind, payload } }

    if let Some(head) = glance(line) {
        return Ok(head);
    }
    let line: Line = serde_json::from_slice(line).map_err(|_| Broken)?;
    let inner = line.payload.or_default::<Line>().kind;
    let kind = if inner.is_present() { inner } else { line.kind };
    Ok(Head { timestamp: line.timestamp.text(), kind: kind.text() })
}

/// For a line that is laid out just as the host writes it.
fn glance(line: &[u8]) -> Option<Head<'_>> {
    let rest = line.strip_prefix(br#"{"timestamp":""#)?;
    let timestamp = word(rest)?;
    let rest = &rest[timestamp.len()..];
    let rest = &rest[KIND.find(&rest[..rest.len().min(HEAD)])? + KIND.needle().len()..];
    let mut kind = word(rest)?;
    let payload = rest[kind.len()..].strip_prefix(br#"","payload":{"#)?;
    if matches!(kind, "event_msg" | "response_item") {
        kind = word(payload.strip_prefix(br#""type":""#)?)?;
    }
    Some(Head { timestamp: timestamp.into(), kind: kind.into() })
}

pub fn payload<'a, T: Deserialize<'a>>(line: &'a [u8]) -> Result<T, Broken> {
    #[derive(Deserialize)]
    struct Line<T> {
        payload: T,
    }

    let line = str::from_utf8(line).map_err(|_| Broken)?;
    serde_json::from_str::<Line<T>>(line).map(|line| line.payload).map_err(|_| Broken)
}

/// The texts in a list of parts, or the string that stands in place of one.
pub fn text_of(content: Field<'_>) -> String {
    fields! { struct Part { text } }

    let parts = || content.items().filter_map(|part: Part| part.text.string());
    content.string().unwrap_or_else(|| Vec::from_iter(parts()).concat())
}

fields! {
    pub struct Meta { cwd, source, parent_thread_id, forked_from_id, history_base, git }
}

impl Meta<'_> {
    /// The source of a session that the host started for itself is an object.
    pub fn is_subagent(&self) -> bool {
        fields! { struct Source { subagent, internal } }

        let source: Source = self.source.or_default();
        [self.parent_thread_id, source.subagent, source.internal].iter().any(|it| it.is_present())
    }
}

fields! {
    /// What opens, describes or closes a turn.
    pub struct Turn {
        turn_id, cwd, collaboration_mode_kind, message, last_agent_message, error, reason, num_turns,
    }
}

impl Turn<'_> {
    pub fn is_planning(&self) -> bool {
        self.collaboration_mode_kind.text() == "plan"
    }

    /// The error that ended it, if one did.
    pub fn breakage(&self, resets_at: Option<Time>, now: Time) -> Option<Event> {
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
}

fields! { pub struct TokenCount { info, rate_limits } }

impl TokenCount<'_> {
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
}

fields! {
    /// What the model asks for, or is answered. In code mode it asks to run a script.
    pub struct Request { call_id, name, namespace, input, arguments, output }
}

impl Request<'_> {
    pub fn is_script(&self) -> bool {
        self.name.text() == "exec"
    }

    /// The tool's name as hooks give it.
    pub fn tool_name(&self) -> String {
        let (namespace, name) = (self.namespace.text(), self.name.text());
        match &*namespace {
            "functions" => name.into_owned(),
            server if server.starts_with("mcp__") => {
                format!("{}__{name}", server.trim_end_matches('_'))
            }
            _ => format!("{namespace}{name}"),
        }
    }

    /// Each tool that it calls, with its input.
    pub fn calls(&self) -> Vec<(String, serde_json::Value)> {
        if self.is_script() {
            return super::script::calls(&self.input.text());
        }
        let arguments = serde_json::from_str(&self.arguments.text());
        vec![(self.tool_name(), arguments.unwrap_or_else(|_| self.input.text().into()))]
    }
}
