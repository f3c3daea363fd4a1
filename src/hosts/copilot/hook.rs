//! Copilot CLI's hooks: the standard events with other fields, no ids, and another reply.

use std::path::Path;

use serde_json::json;

use super::history::tail;
use super::tool::{self, Trailer};
use super::{home, prompt, todos};
use crate::hosts::hooks::caller::Guest;
use crate::hosts::hooks::{Hook, Hooks, Keys, Reading, events};
use crate::hosts::json::Object;
use crate::hosts::tools::CallEnd;
use crate::hosts::{Capacity, HookCall, Moment, Reply, Report, Tool};
use crate::model::event::{Event, Outcome, Start};
use crate::model::status::Cause;
use crate::model::text::Text;
use crate::system::env::Env;

pub const HOOKS: Hooks = Hooks {
    // No event tells a failed turn from a retry, or reports Esc. The transcript has both.
    events: &[
        ("SessionStart", session_start),
        ("UserPromptSubmit", submitted),
        ("PreToolUse", before_tool),
        ("PostToolUse", after_tool),
        ("PostToolUseFailure", failed),
        ("Notification", notified),
        ("SubagentStop", events::subagent_end),
        ("PreCompact", |_| events::started(Start::Compact)),
        ("Stop", turn_end),
        ("SessionEnd", session_end),
    ],
    keys: Keys { session_alias: Some("sessionId"), tool_response: "tool_result", ..Keys::STANDARD },
    project_variable: Some("COPILOT_PROJECT_DIR"),
    prepare,
    takes_context: |moment| moment != Moment::SessionStart(Start::Compact),
    // It cuts what all hooks together add to a tool's result at 10 KiB.
    capacity: |call, _, _, _| match call.moment {
        Moment::AfterTool => Capacity::of(10_000),
        _ => Capacity::UNLIMITED,
    },
    reply,
    guest: Some(Guest { of: "claude", is_caller }),
    is_failure_a_refusal: true,
    ..Hooks::STANDARD
};

/// VS Code's own agent sends much the same, but keeps its transcript under another name.
fn is_caller(payload: &Object, env: &Env) -> bool {
    let transcript = payload.field("transcript_path").string();
    ["COPILOT_CLI", "COPILOT_PROJECT_DIR"].iter().any(|name| env.var(name).is_some())
        && payload.field("timestamp").is_present()
        && !payload.field("hookEventName").is_present()
        && transcript.is_none_or(|path| Path::new(&path).ends_with(home::TRANSCRIPT))
}

fn prepare(hook: &mut Hook) {
    // A subagent's events carry its own id as the session's.
    if let Some(parent) = hook.field("parent_agent_id").string() {
        hook.session = parent;
    }
    let usual = || Some(home::sessions(hook.env)?.join(&hook.session).join(home::TRANSCRIPT));
    hook.transcript = hook.transcript.clone().or_else(usual);
    let is_headless =
        |it: &String| matches!(it.split('=').next(), Some("-p" | "--prompt" | "--output-format"));
    hook.unattended = hook.owner.as_ref().is_some_and(|it| it.arguments().iter().any(is_headless));
}

fn reply(call: &HookCall, reply: &Reply) -> String {
    let mut output = match (&reply.refusal, call.moment) {
        (Some(reason), Moment::BeforeTool) => {
            json!({ "permissionDecision": "deny", "permissionDecisionReason": reason })
        }
        (Some(reason), Moment::TurnEnd { .. }) => json!({ "decision": "block", "reason": reason }),
        _ => json!({}),
    };
    if let Some(context) = &reply.context {
        output["additionalContext"] = json!(context);
    }
    // The user is shown only lines of progress, which the host takes out before it reads the rest.
    match &reply.notice {
        Some(notice) => format!("{}\n{output}", json!({ "type": "progress", "message": notice })),
        None => output.to_string(),
    }
}

/// A new session in a process that has had another is how the host clears.
fn session_start(hook: &mut Hook) -> Reading {
    let had_other = |pid| home::had_other_session(pid, &hook.session, hook.env);
    events::started(match &*hook.field("source").text() {
        "resume" => Start::Resume,
        _ if hook.owner.as_ref().is_some_and(|owner| had_other(owner.pid)) => Start::Clear,
        _ => Start::Fresh,
    })
}

fn submitted(hook: &mut Hook) -> Reading {
    // The event that is meant for a subagent's start has no name in its payload.
    if hook.field("agent_type").is_present() {
        return events::subagent_start(hook).filter(|_| has_a_session(hook));
    }
    Some((Moment::Prompt, prompt::reports(&hook.field("prompt").string()?, None, false)))
}

/// A subagent of a subagent names only its parent, which must not be taken for a session.
fn has_a_session(hook: &Hook) -> bool {
    hook.subagent.is_none()
        || hook.transcript.as_deref().and_then(Path::parent).is_none_or(Path::exists)
}

fn call_id(hook: &Hook) -> Option<String> {
    has_a_session(hook).then(|| tool::call_id(hook.tool_input(), hook.subagent.as_deref()))
}

fn before_tool(hook: &mut Hook) -> Reading {
    let call = Report::Call { id: call_id(hook)?, agent: hook.subagent.clone(), tool: hook.tool() };
    Some((Moment::BeforeTool, vec![call]))
}

fn after_tool(hook: &mut Hook) -> Reading {
    let (name, tool) = (hook.tool_name(), hook.tool());
    let text = hook.tool_response().field("text_result_for_llm").text();
    let (end, event) = match &tool {
        Tool::Shell { .. } => (tool::command_end(&text), None),
        Tool::Question { text: question } => {
            (CallEnd::of(Outcome::Succeeded), tool::answer(Text::long(question), &text))
        }
        _ if todos::are_queried(&name, hook.tool_input()) => {
            (CallEnd::of(Outcome::Succeeded), hook.transcript.as_deref().and_then(todos::stored))
        }
        _ => {
            let end = tool::other_end(matches!(tool, Tool::Other { .. }), &text);
            (end, todos::listed(&name, hook.tool_input()))
        }
    };
    let mut reports = hook.result(call_id(hook)?, tool, end);
    reports.extend(event.map(Report::Event));
    if name == "read_bash" {
        let ended = Trailer::of(&text).filter(|it| it.exit.is_some());
        reports.extend(ended.and_then(|it| late_result(hook, it.shell?, it.end())));
    }
    Some((Moment::AfterTool, reports))
}

fn failed(hook: &mut Hook) -> Reading {
    let end = CallEnd::with(Outcome::Failed, hook.field("error").text());
    Some((Moment::AfterTool, vec![end.report(call_id(hook)?, Some(hook.tool()))]))
}

fn notified(hook: &mut Hook) -> Reading {
    let message = hook.field("message").text();
    let (shell, exit) = message.rsplit_once("(shellId: ")?.1.split_once(')')?;
    let exit = exit.rsplit_once("exit code ")?.1.trim_end_matches('.').parse().ok()?;
    let result = late_result(hook, shell, CallEnd::by_exit(Some(exit), "".into()))?;
    Some((Moment::Other, vec![result]))
}

/// The result of the command that was left running in `shell`.
fn late_result(hook: &Hook, shell: &str, end: CallEnd) -> Option<Report> {
    Some(end.report(tail::call_left_running(hook.transcript.as_deref()?, shell)?, None))
}

fn turn_end(hook: &mut Hook) -> Reading {
    let reply = hook.transcript.as_deref().and_then(tail::reply).unwrap_or_default();
    events::at(events::turn_end_moment(hook), [Event::TurnEnded { reply: Text::long(&reply) }])
}

fn session_end(hook: &mut Hook) -> Reading {
    let cause = match &*hook.field("reason").text() {
        "user_exit" | "abort" => Cause::User,
        "error" | "timeout" => Cause::Error,
        _ => Cause::Crash,
    };
    events::at(Moment::Ending, [Event::Ended { cause }])
}
