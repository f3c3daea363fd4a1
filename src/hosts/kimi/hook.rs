//! Kimi Code's hooks: the standard events, with other fields.

use serde_json::Value;

use super::opening;
use crate::hosts::hooks::{Hook, Hooks, Keys, Reading, events};
use crate::hosts::json::fields;
use crate::hosts::report::stopped_by_user;
use crate::hosts::tools::{CallEnd, Kind, question};
use crate::hosts::{HookCall, Moment, Output, Reply, Report, prompts};
use crate::model::event::{Event, Outcome};
use crate::model::status::Cause;
use crate::model::text::Text;

/// A hook is given only this many UTF-16 units from the start of a result.
const OUTPUT_LIMIT: usize = 2_000;

pub const HOOKS: Hooks = Hooks {
    events: &[
        ("SessionStart", session_start),
        ("UserPromptSubmit", submitted),
        ("PreToolUse", events::before_tool),
        ("PostToolUse", succeeded),
        ("PostToolUseFailure", failed),
        ("PostCompact", compacted),
        ("Stop", turn_end),
        ("StopFailure", turn_broke),
        ("Interrupt", |_| events::at(Moment::Ending, [stopped_by_user()])),
        ("SessionEnd", |_| events::at(Moment::Ending, [Event::Ended { cause: Cause::User }])),
    ],
    keys: Keys { call_id: &["tool_call_id"], tool_response: "tool_output", ..Keys::STANDARD },
    prepare: |hook| drop(hook.subagent.take_if(|agent| agent == "main")),
    takes_context: |moment| matches!(moment, Moment::SessionStart(_) | Moment::Prompt),
    reply,
    ..Hooks::STANDARD
};

/// The end of a turn is refused in the same way as a call.
fn reply(call: &HookCall, reply: &Reply) -> String {
    let is_turn_end = matches!(call.moment, Moment::TurnEnd { .. });
    let moment = if is_turn_end { Moment::BeforeTool } else { call.moment };
    (Hooks::STANDARD.reply)(&HookCall { moment, ..call.clone() }, reply)
}

fn session_start(hook: &mut Hook) -> Reading {
    let (moment, started) = events::session_start(hook)?;
    Some((moment, started.into_iter().chain(opening::prompt(hook)).collect()))
}

/// A part that the host has added, such as a skill's text, says so in its `meta`.
fn submitted(hook: &mut Hook) -> Reading {
    fields! { struct Part { text, meta } }

    let typed = hook.field("prompt").items().filter(|part: &Part| !part.meta.is_present());
    let text = Vec::from_iter(typed.filter_map(|part| part.text.string())).join("\n");
    let in_full = text.strip_prefix("/skill:rethread").map(|rest| format!("/rethread{rest}"));
    Some((Moment::Prompt, vec![prompts::report(in_full.unwrap_or(text).trim(), None, false)]))
}

fn succeeded(hook: &mut Hook) -> Reading {
    let (tool, text) = (hook.tool(), hook.tool_response().text());
    // The start of an output must not pass for its end.
    let whole = if text.encode_utf16().count() < OUTPUT_LIMIT { &*text } else { "" };
    let end = match Kind::of(&tool) {
        Kind::BackgroundCommand => CallEnd::of(Outcome::Backgrounded),
        // The user or a timeout has moved it to the background.
        Kind::Command if text.starts_with("task_id: ") => CallEnd::of(Outcome::Backgrounded),
        Kind::Command if !hook.tool_response().json().starts_with('"') => CallEnd::of(Outcome::Ran),
        Kind::Command => CallEnd::by_exit(Some(0), whole.into()),
        Kind::Unlisted => CallEnd::with(Outcome::Succeeded, Output::returned(whole)),
        Kind::Listed => CallEnd::of(Outcome::Succeeded),
    };
    let asked = question::asked_by(&tool, hook.tool_input());
    let mut reports = hook.result(hook.call_id(), tool, end);
    let given: Value = asked.first().and_then(|_| whole.parse().ok()).unwrap_or_default();
    let answers = given["answers"].as_object().into_iter().flatten();
    reports.extend(answers.filter_map(|(key, it)| question::answered(&asked, key, it.as_str()?)));
    Some((Moment::AfterTool, reports))
}

fn failed(hook: &mut Hook) -> Reading {
    let message = hook.field("error").field("message").text();
    let exited = message.rsplit_once("Command failed with exit code: ");
    let not_run = message.strip_prefix("Tool \"").and_then(|it| it.split_once("\" was "));
    let end = match (exited, not_run) {
        (Some((output, rest)), _) => {
            let exit = rest.split('.').next().and_then(|code| code.parse().ok());
            CallEnd { exit, ..CallEnd::with(Outcome::Failed, output.trim_end()) }
        }
        (_, Some((_, why))) if why.starts_with("not run because the user rejected") => {
            CallEnd::with(Outcome::Rejected, why.split_once(" Reason: ").unwrap_or_default().1)
        }
        _ if not_run.is_some() || message.starts_with("[rethread]") => CallEnd::of(Outcome::Denied),
        _ if message.ends_with("Interrupted by user") => CallEnd::of(Outcome::Stopped),
        _ => CallEnd::with(Outcome::Failed, message.clone()),
    };
    Some((Moment::AfterTool, vec![end.report(hook.call_id(), Some(hook.tool()))]))
}

/// The host does not read the answer, so the brief waits for the next prompt.
fn compacted(hook: &mut Hook) -> Reading {
    let id = crate::system::now().0.to_string();
    hook.subagent.is_none().then(|| (Moment::Other, vec![Report::Compaction { id }]))
}

fn turn_end(hook: &mut Hook) -> Reading {
    let reply = Text::long(&hook.field("response_text").text());
    events::at(events::turn_end_moment(hook), [Event::TurnEnded { reply }])
}

fn turn_broke(hook: &mut Hook) -> Reading {
    let cause = match &*hook.field("error_type").text() {
        "APIProviderRateLimitError" | "APIProviderQuotaExhaustedError" => Cause::Limit,
        _ => Cause::Error,
    };
    let message = Text::short(&hook.field("error_message").text());
    events::at(Moment::Ending, [Event::TurnBroke { cause, message, resets_at: None }])
}
