//! Claude Code's hooks: the standard protocol, with more events and more in each.

use super::job::{self, JobEnd};
use super::limit::api_error;
use super::prompt::{self, Submitted, slash_command};
use super::result::{self, Response};
use super::tool;
use crate::hosts::hooks::{Hook, Hooks, Reading, events, parent_program};
use crate::hosts::json::fields;
use crate::hosts::{Capacity, Moment, Output, Report, Tool};
use crate::model::event::{Event, Outcome};
use crate::model::text::Text;
use crate::system::env::Env;
use crate::system::process::ProcessInfo;
use crate::system::{descendants, now};

pub const HOOKS: Hooks = Hooks {
    events: &[
        ("SessionStart", events::session_start),
        ("UserPromptSubmit", submitted),
        ("PreToolUse", before_tool),
        ("PermissionRequest", events::permission),
        ("PostToolUse", succeeded),
        ("PostToolUseFailure", failed),
        ("PostToolBatch", refused_in_batch),
        ("SubagentStart", |hook| events::subagent_start(hook).filter(|_| is_real_subagent(hook))),
        ("SubagentStop", |hook| events::subagent_end(hook).filter(|_| is_real_subagent(hook))),
        ("Stop", turn_end),
        ("StopFailure", turn_broke),
        ("SessionEnd", events::session_end),
    ],
    project_variable: Some("CLAUDE_PROJECT_DIR"),
    prepare: |hook| hook.unattended = is_unattended(hook.env),
    owner,
    capacity: |call, _, _, _| capacity(&call.event),
    foreign_keys: &["timestamp", "sessionId", "hookEventName", "conversation_id", "cursor_version"],
    // Copilot CLI runs these hooks too.
    is_failure_a_refusal: true,
    ..Hooks::STANDARD
};

/// The host takes only 10,000 characters from one handler, so each event that may be answered with
/// a brief has enough handlers for the longest one.
pub fn capacity(event: &str) -> Capacity {
    let parts = if matches!(event, "SessionStart" | "UserPromptSubmit") { 8 } else { 1 };
    Capacity { parts, ..Capacity::of(10_000) }
}

fn submitted(hook: &mut Hook) -> Reading {
    let text = prompt::typed(&hook.field("prompt").text());
    let (turn, planning, author) = (hook.turn(), hook.is_planning(), prompt::author(&text));
    let mut reports = vec![Submitted { text: &text, turn, planning, author }.report()];
    // Only results are taken from a notice, as a subagent's own hook has given its last words.
    let ends = job::announced(&text).into_iter().flat_map(JobEnd::reports);
    reports.extend(ends.filter(|it| matches!(it, Report::Result { .. })));
    // A skill that the user calls by name is loaded without the Skill tool.
    if let Some((name, _)) = slash_command(&text)
        && matches!(reports[..], [Report::Event(Event::Prompt(_))])
        && hook.host.has_skill(name, hook.project.as_ref().unwrap_or(&hook.cwd), hook.env)
    {
        reports.push(Report::Event(Event::SkillLoaded { name: Text::short(name) }));
    }
    Some((Moment::Prompt, reports))
}

fn before_tool(hook: &mut Hook) -> Reading {
    let (moment, mut reports) = events::before_tool(hook)?;
    // A supervisor needs the context's size long before the turn ends, and `-p` never prints it.
    if hook.env.var(descendants::MARK).is_some() {
        reports.extend(context_size(hook));
    }
    Some((moment, reports))
}

fn succeeded(hook: &mut Hook) -> Reading {
    let (name, input, tool) = (hook.tool_name(), hook.tool_input(), hook.tool());
    let response = Response::of(&name, hook.tool_response());
    let returned =
        matches!(tool, Tool::Other { .. }).then(|| Output::of_result(hook.tool_response()));
    let mut reports = hook.result(hook.call_id(), tool, response.call_end(&name, returned));
    // The response says more than the input does, but its shape is not documented. So the effect
    // that was read from the input stands only when the response gives none.
    let events = response.events(&name, tool::new_subject(&name, input));
    if !events.is_empty() {
        reports.splice(1.., events.into_iter().map(Report::Event));
    }
    let scheduled = tool::scheduled(&name, input);
    reports.extend(scheduled.map(|key| Report::Scheduled { keys: vec![key], are_all: false }));
    Some((Moment::AfterTool, reports))
}

fn failed(hook: &mut Hook) -> Reading {
    let mut end = result::failure(&hook.field("error").text())?;
    if hook.field("is_interrupt").is_true() {
        end.outcome = Outcome::Stopped;
    }
    Some((Moment::AfterTool, vec![end.report(hook.call_id(), Some(hook.tool()))]))
}

/// The calls of a batch that ran have each had an event of their own.
fn refused_in_batch(hook: &mut Hook) -> Reading {
    fields! { struct Call { tool_use_id, tool_name, tool_input, tool_response } }

    let refused = hook.field("tool_calls").items().filter_map(|call: Call| {
        let end = result::refusal(&call.tool_response.text())?;
        let tool = hook.host.tools.call(&call.tool_name.text(), call.tool_input, &hook.cwd);
        Some(end.report(call.tool_use_id.text().into_owned(), Some(tool)))
    });
    Some((Moment::Other, Vec::from_iter(refused))).filter(|(_, reports)| !reports.is_empty())
}

/// The agent that writes a compaction's summary has no type.
fn is_real_subagent(hook: &Hook) -> bool {
    hook.field("agent_type").string().is_some()
}

fn turn_end(hook: &mut Hook) -> Reading {
    fields! { struct Job { status, command, description } }

    let running = hook.field("background_tasks").items().filter_map(|job: Job| {
        let is_over = matches!(&*job.status.text(), "completed" | "failed" | "killed");
        let label = job.command.string().or_else(|| job.description.string())?;
        (!is_over).then(|| Text::short(&label))
    });
    let background = Report::Event(Event::Background { running: running.collect() });
    let crons = hook.field("session_crons");
    let keys = crons.items().map(tool::scheduled_key).collect();
    let scheduled = crons.is_present().then_some(Report::Scheduled { keys, are_all: true });
    let (moment, ended) = events::turn_end(hook)?;
    let before = [scheduled, context_size(hook), Some(background)];
    Some((moment, before.into_iter().flatten().chain(ended).collect()))
}

fn turn_broke(hook: &mut Hook) -> Reading {
    let (kind, message) = (hook.field("error").text(), hook.field("last_assistant_message").text());
    events::at(Moment::Ending, [api_error(&kind, &message, now())])
}

fn context_size(hook: &Hook) -> Option<Report> {
    let window = Some(hook.field("context_window").field("context_window_size").get()?);
    hook.subagent.is_none().then_some(Report::Event(Event::Usage { used: None, window }))
}

fn owner(env: &Env) -> Option<ProcessInfo> {
    match env.var("CLAUDE_PID").and_then(|pid| pid.parse().ok()) {
        Some(pid) => ProcessInfo::of(pid),
        None => parent_program(),
    }
}

fn is_unattended(env: &Env) -> bool {
    match env.var("CLAUDE_CODE_SESSION_ATTENDED") {
        Some(attended) => attended == "0",
        None => env.var("CLAUDE_CODE_ENTRYPOINT").is_some_and(|entry| entry.starts_with("sdk-")),
    }
}
