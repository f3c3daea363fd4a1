//! Cursor's hooks. It sends these payloads also to the hooks that are wired for Claude Code.

use std::path::Path;

use serde_json::json;

use super::{history, tool};
use crate::hosts::hooks::caller::Guest;
use crate::hosts::hooks::{Hook, Hooks, Keys, Reading, Window, events};
use crate::hosts::json::Field;
use crate::hosts::report::stopped_by_user;
use crate::hosts::tools::CallEnd;
use crate::hosts::{Capacity, HookCall, Moment, Output, Reply, Report, Tool};
use crate::model::event::{Event, Outcome, Start};
use crate::model::status::Cause;
use crate::shell::path_in;

/// Before a tool, the host may refuse the call unless the reply says this in so many words.
const GO_AHEAD: &str = r#"{"continue":true,"permission":"allow"}"#;

pub const HOOKS: Hooks = Hooks {
    events: &[
        ("sessionStart", |_| events::started(Start::Fresh)),
        ("beforeSubmitPrompt", events::prompt),
        ("preToolUse", events::before_tool),
        ("postToolUse", after_tool),
        ("postToolUseFailure", failed),
        ("preCompact", |_| events::started(Start::Compact)),
        ("stop", turn_end),
        ("sessionEnd", session_end),
    ],
    keys: Keys {
        session: "conversation_id",
        session_alias: Some("session_id"),
        turn: "generation_id",
        tool_response: "tool_output",
        ..Keys::STANDARD
    },
    project_variable: Some("CURSOR_PROJECT_DIR"),
    prepare,
    // One process of the editor has many conversations.
    window: |call| Window { shared: true, ..Window::of_owner(call) },
    // The host does not wait for the answer to a start.
    takes_context: |moment| matches!(moment, Moment::Prompt | Moment::AfterTool),
    capacity: |_, _, _, _| Capacity::of(10_000),
    reply,
    go_ahead: Some(GO_AHEAD),
    has_flat_table: true,
    guest: Some(Guest {
        of: "claude",
        is_caller: |payload, _| payload.field("cursor_version").is_present(),
    }),
    ..Hooks::STANDARD
};

/// Most events have no folder or an empty one, and the user's own hooks run outside the project.
fn prepare(hook: &mut Hook) {
    let root = hook.field("workspace_roots").items::<String>().next();
    let root = root.map(|it| path_in(Path::new(""), &it));
    hook.project = hook.project.take().or(root);
    if let Some(project) = hook.project.clone().filter(|_| hook.field("cwd").string().is_none()) {
        hook.cwd = project;
    }
    hook.unattended = hook.field("is_background_agent").is_true();
}

fn reply(call: &HookCall, reply: &Reply) -> String {
    let (mut output, mut told) =
        (json!({ "continue": true }), Vec::from_iter(reply.notice.clone()));
    match (&reply.refusal, call.moment) {
        (Some(reason), Moment::BeforeTool) => {
            output = json!({ "permission": "deny", "agent_message": reason });
            // Some releases give the model only the message that is meant for the user.
            told.push(reason.clone());
        }
        (None, Moment::BeforeTool) => output["permission"] = json!("allow"),
        (Some(reason), Moment::TurnEnd { .. }) => output["followup_message"] = json!(reason),
        _ => {}
    }
    if let Some(context) = &reply.context {
        output["additional_context"] = json!(context);
    }
    if !told.is_empty() {
        output["user_message"] = json!(told.join("\n"));
    }
    output.to_string()
}

fn after_tool(hook: &mut Hook) -> Reading {
    // The result is JSON inside a string.
    let (tool, text) = (hook.tool(), hook.tool_response().text());
    let result = Field::parse(&text);
    let end = match tool {
        Tool::Shell { .. } => {
            let streams = ["output", "stdout", "stderr"].map(|key| result.field(key).string());
            let output = Vec::from_iter(streams.into_iter().flatten()).join("\n");
            CallEnd::by_exit(result.field("exitCode").get(), Output::from(output))
        }
        _ => CallEnd::of_response(&tool, result),
    };
    let mut reports = hook.result(hook.call_id(), tool, end);
    reports
        .extend(tool::todos(&hook.tool_name(), hook.tool_input()).into_iter().map(Report::Event));
    Some((Moment::AfterTool, reports))
}

fn failed(hook: &mut Hook) -> Reading {
    let outcome = match &*hook.field("failure_type").text() {
        _ if hook.field("is_interrupt").is_true() => Outcome::Stopped,
        "permission_denied" => Outcome::Denied,
        _ => Outcome::Failed,
    };
    let end = CallEnd::with(outcome, hook.field("error_message").text());
    // Older releases read no reply to this event.
    Some((Moment::Other, vec![end.report(hook.call_id(), Some(hook.tool()))]))
}

fn turn_end(hook: &mut Hook) -> Reading {
    let transcript = hook.transcript.as_deref();
    match &*hook.field("status").text() {
        "aborted" => events::at(Moment::Ending, [stopped_by_user()]),
        "error" => {
            let error = transcript.and_then(history::last_error).unwrap_or_default();
            events::at(Moment::Ending, [history::broken_by(&error)])
        }
        _ => {
            let continued = hook.field("loop_count").or_default::<u64>() > 0;
            let reply = transcript.and_then(history::last_words).unwrap_or_default();
            events::at(Moment::TurnEnd { continued }, [Event::TurnEnded { reply }])
        }
    }
}

fn session_end(hook: &mut Hook) -> Reading {
    let cause = if hook.field("reason").text() == "error" { Cause::Error } else { Cause::User };
    events::at(Moment::Ending, [Event::Ended { cause }])
}
