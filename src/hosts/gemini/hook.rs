//! Gemini CLI's hooks: the standard protocol under other names, with no ids and another reply.

use std::path::Path;

use serde_json::json;

use super::history::record::{self, text_of};
use super::history::tail::Tail;
use super::result::Finished;
use super::{GEMINI, capacity, failure};
use crate::hosts::hooks::{Hook, Hooks, Reading, events, parent_program};
use crate::hosts::json::fields;
use crate::hosts::prompts::markup;
use crate::hosts::{HookCall, Moment, Reply, Report, Tool};
use crate::model::event::{Event, Start};
use crate::model::status::Cause;
use crate::model::text::Text;
use crate::system::process::{ProcessInfo, ancestors};

pub const HOOKS: Hooks = Hooks {
    // PreCompress is of no use: it fires before every request, compacting or not.
    events: &[
        ("SessionStart", session_start),
        ("BeforeAgent", submitted),
        ("BeforeTool", before_tool),
        ("AfterTool", after_tool),
        ("Notification", permission),
        ("AfterAgent", turn_end),
        ("SessionEnd", session_end),
    ],
    prepare: |hook| hook.unattended = hook.owner.as_ref().is_some_and(is_headless),
    owner: |_| worker(),
    // Context that is given at a start is dropped after `/clear`, and spoils a headless prompt.
    takes_context: |moment| matches!(moment, Moment::Prompt | Moment::AfterTool),
    capacity: |call, payload, context, _| capacity::of_hook(call, payload, context),
    reply,
    is_failure_a_refusal: true,
    ..Hooks::STANDARD
};

fn reply(call: &HookCall, reply: &Reply) -> String {
    let mut output = json!({});
    if let Some(reason) = &reply.refusal {
        output["decision"] =
            json!(if call.moment == Moment::BeforeTool { "deny" } else { "block" });
        output["reason"] = json!(reason);
    }
    if let Some(context) = &reply.context {
        let context = markup::explaining_escapes(context);
        output["hookSpecificOutput"] =
            json!({ "hookEventName": call.event, "additionalContext": context });
    }
    if let Some(notice) = &reply.notice {
        output["systemMessage"] = json!(notice);
    }
    output.to_string()
}

fn tail(hook: &Hook) -> Tail {
    hook.transcript.as_deref().map(Tail::read).unwrap_or_default()
}

fn session_start(hook: &mut Hook) -> Reading {
    // On a resume, the path names a file that does not last.
    if hook.field("source").get() == Some(Start::Resume) {
        hook.transcript = None;
    }
    events::session_start(hook)
}

fn submitted(hook: &mut Hook) -> Reading {
    let tail = tail(hook);
    let (_, prompt) =
        record::prompt(&hook.field("prompt").text(), false, &tail.answer().id.text())?;
    let compaction = tail.compaction.map(|id| Report::Compaction { id });
    Some((Moment::Prompt, compaction.into_iter().chain([prompt]).collect()))
}

/// The id of the call. A subagent's payload is just like the session's, so this also finds whose it
/// is.
fn identify(hook: &mut Hook, tail: &Tail) -> String {
    let (id, subagent) = tail.identify(&hook.tool_name(), &hook.tool_input().or_default());
    hook.subagent = hook.subagent.take().or(subagent);
    id
}

fn before_tool(hook: &mut Hook) -> Reading {
    let id = identify(hook, &tail(hook));
    let call = Report::Call { id, agent: hook.subagent.clone(), tool: hook.tool() };
    Some((Moment::BeforeTool, vec![call]))
}

fn after_tool(hook: &mut Hook) -> Reading {
    fields! { #[serde(rename_all = "camelCase")] struct Response { llm_content, error } }

    let tail = tail(hook);
    let (id, tool) = (identify(hook, &tail), hook.tool());
    let response: Response = hook.tool_response().or_default();
    let finished = Finished {
        name: &hook.tool_name(),
        input: hook.tool_input(),
        text: &text_of(response.llm_content),
        is_error: response.error.is_present(),
        is_unlisted: matches!(tool, Tool::Other { .. }),
    };
    let mut reports = finished.reports(|end| hook.result(id, tool, end));
    let compaction = tail.compaction.filter(|_| hook.subagent.is_none());
    reports.extend(compaction.map(|id| Report::Compaction { id }));
    Some((Moment::AfterTool, reports))
}

/// The notice names only a command or a file, so the call itself comes from the transcript.
fn permission(hook: &mut Hook) -> Reading {
    let (details, tail) = (hook.field("details"), tail(hook));
    let call = tail.answer().calls().into_iter().find(|call| {
        let asked = |key| call.args.field(key).string();
        match details.field("filePath").string() {
            Some(path) => {
                asked("file_path").is_some_and(|it| hook.cwd.join(it) == Path::new(&path))
            }
            None => asked("command").is_some_and(|it| it == details.field("command").text()),
        }
    })?;
    let tool = hook.host.tools.call(&call.name.text(), call.args, &hook.cwd);
    Some((Moment::Other, vec![Report::Permission { tool }]))
}

fn turn_end(hook: &mut Hook) -> Reading {
    let tail = tail(hook);
    if let Some(broke) = tail.broken_turn() {
        return events::at(Moment::Ending, [broke]);
    }
    // The payload has all that was said in the turn, run together.
    let (said, last) = (hook.field("prompt_response").text(), tail.answer().text());
    let is_last = !last.is_empty() && said.trim_end().ends_with(last.trim_end());
    let reply = if is_last { &last } else { said.trim_end_matches("[no response text]") };
    events::at(events::turn_end_moment(hook), [Event::TurnEnded { reply: Text::long(reply) }])
}

fn session_end(hook: &mut Hook) -> Reading {
    let cause = match &*hook.field("reason").text() {
        "clear" => Cause::Clear,
        // A headless run leaves mid-turn when the API fails.
        _ if hook.unattended => {
            failure::cause(&hook.transcript.clone().unwrap_or_default(), hook.env)
        }
        _ => Cause::User,
    };
    events::at(Moment::Ending, [Event::Ended { cause }])
}

/// The host runs as a launcher and a worker. The worker is named only `node`, and it outlives a
/// killed launcher.
fn worker() -> Option<ProcessInfo> {
    let mut programs = ancestors().filter(|it| !it.is_go_between()).take(2);
    programs.find(|it| it.runs(GEMINI.name)).or_else(parent_program)
}

pub fn is_headless(worker: &ProcessInfo) -> bool {
    worker.arguments().iter().any(|it| matches!(it.split('=').next(), Some("-p" | "--prompt")))
}
