//! Qwen Code's hooks: Claude Code's events, with Gemini CLI's results.

use super::{APPROVAL_MODE, history, result};
use crate::hosts::hooks::{Hook, Hooks, Keys, Reading, events, parent_program};
use crate::hosts::prompts::{self, markup};
use crate::hosts::report::stopped_by_user;
use crate::hosts::tools::{CallEnd, Kind, question};
use crate::hosts::{Capacity, Moment, Reply, Report, claude, gemini, kept_settings};
use crate::model::event::{Event, Outcome};
use crate::system::env::Env;
use crate::system::now;
use crate::system::process::ProcessInfo;

/// A tool's result may have 25,000 characters, and twice that with a hook's context in it.
const AFTER_A_TOOL: Capacity = Capacity::of(20_000);

pub const HOOKS: Hooks = Hooks {
    events: &[
        ("SessionStart", events::session_start),
        ("UserPromptSubmit", submitted),
        ("PreToolUse", events::before_tool),
        ("PermissionRequest", events::permission),
        ("PostToolUse", returned),
        ("PostToolUseFailure", failed),
        ("SubagentStart", events::subagent_start),
        ("SubagentStop", events::subagent_end),
        ("Stop", turn_end),
        ("StopFailure", turn_broke),
        ("SessionEnd", events::session_end),
    ],
    // Its `tool_use_id` is made up for the hooks, and no transcript has it.
    keys: Keys { call_id: &["tool_call_id", "tool_use_id"], ..Keys::STANDARD },
    project_variable: Some("QWEN_PROJECT_DIR"),
    prepare: |hook| hook.unattended = hook.owner.as_ref().is_some_and(gemini::is_headless),
    owner: |env| launcher(env).or_else(parent_program),
    takes_context: |moment| moment != Moment::BeforeTool,
    capacity: |call, _, _, _| match call.moment {
        Moment::AfterTool => AFTER_A_TOOL,
        _ => Capacity::UNLIMITED,
    },
    reply: |call, reply| {
        let context = reply.context.as_deref().map(markup::explaining_escapes);
        (Hooks::STANDARD.reply)(call, &Reply { context, ..reply.clone() })
    },
    ..Hooks::STANDARD
};

/// Some hooks are run by a process of their own, which ends with them.
fn launcher(env: &Env) -> Option<ProcessInfo> {
    ProcessInfo::of(env.var("QWEN_CODE_LAUNCHER_PID")?.parse().ok()?)
}

/// The event also follows each batch of calls, with only what the user has typed meanwhile.
fn submitted(hook: &mut Hook) -> Reading {
    let (sent, typed) = (hook.field("prompt").text(), hook.field("submitted_prompt").text());
    let text = Some(history::users_words(&sent, &typed)).filter(|it| !it.is_empty())?;
    let prompt = prompts::report(text, hook.turn(), hook.is_planning());
    Some((Moment::Prompt, approval_mode(hook).into_iter().chain([prompt]).collect()))
}

/// No transcript has the mode, and the user may change it at any time.
fn approval_mode(hook: &Hook) -> Option<Report> {
    let mode = hook.field("permission_mode").text().replace('_', "-");
    kept_settings::changes(&mut Default::default(), &[(APPROVAL_MODE, &mode)]).map(Report::Event)
}

fn returned(hook: &mut Hook) -> Reading {
    let (tool, response) = (hook.tool(), hook.tool_response());
    let end =
        result::call_end(Kind::of(&tool), &gemini::text_of(response.field("llmContent")), false);
    let asked = question::asked_by(&tool, hook.tool_input());
    let mut reports = hook.result(hook.call_id(), tool, end);
    reports.extend(result::decisions(&asked, response.field("returnDisplay")));
    Some((Moment::AfterTool, reports))
}

fn failed(hook: &mut Hook) -> Reading {
    let (id, tool) = (hook.call_id(), hook.tool());
    if hook.field("is_interrupt").is_true() && hook.subagent.is_none() {
        let stopped = CallEnd::of(Outcome::Stopped).report(id, Some(tool));
        return Some((Moment::Ending, vec![stopped, Report::Event(stopped_by_user())]));
    }
    let end = result::call_end(Kind::of(&tool), &hook.field("error").text(), true);
    Some((Moment::AfterTool, vec![end.report(id, Some(tool))]))
}

fn turn_end(hook: &mut Hook) -> Reading {
    let (used, window) = (hook.field("input_tokens").get(), hook.field("context_limit").get());
    let usage = window.map(|_| Report::Event(Event::Usage { used, window }));
    let (moment, ended) = events::turn_end(hook)?;
    Some((moment, [approval_mode(hook), usage].into_iter().flatten().chain(ended).collect()))
}

fn turn_broke(hook: &mut Hook) -> Reading {
    let (kind, message) = (hook.field("error").text(), hook.field("error_details").text());
    events::at(Moment::Ending, [claude::api_error(&kind, &message, now())])
}
