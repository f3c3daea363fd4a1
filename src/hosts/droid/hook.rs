//! Droid's hooks. They name no call, none follows a call that fails, and `droid exec` sends none
//! for its prompt. The transcript has all three.

use super::history::{self, Tail};
use crate::hosts::history::by_project;
use crate::hosts::hooks::{Hook, Hooks, Keys, Reading, events};
use crate::hosts::tools::Kind;
use crate::hosts::{HookCall, Moment, Reply, Report};
use crate::model::event::Event;
use crate::system::process::ProcessInfo;

const NOT_RUN: &str = "[rethread] This call was not run, as you had yet to see what follows. \
                       Make it again if it still applies.";

pub const HOOKS: Hooks = Hooks {
    events: &[
        ("SessionStart", |hook| of_main_agent(hook, events::session_start)),
        ("UserPromptSubmit", |hook| of_main_agent(hook, submitted)),
        ("PreToolUse", |hook| of_main_agent(hook, before_tool)),
        ("PostToolUse", |hook| of_main_agent(hook, after_tool)),
        ("Stop", |hook| of_main_agent(hook, turn_end)),
        ("SessionEnd", |hook| of_main_agent(hook, events::session_end)),
    ],
    keys: Keys { turn: "message_id", ..Keys::STANDARD },
    project_variable: Some("FACTORY_PROJECT_DIR"),
    prepare: |hook| hook.unattended = hook.owner.as_ref().is_some_and(is_headless),
    takes_context: |moment| moment != Moment::BeforeTool,
    reply,
    ..Hooks::STANDARD
};

/// The terminal UI and editors also start `droid exec`, and talk to it in a protocol.
fn is_headless(process: &ProcessInfo) -> bool {
    let arguments = process.arguments();
    let has = |word| arguments.iter().any(|it| it == word);
    has("exec") && !has("stream-jsonrpc") && !has("acp")
}

/// A subagent is a session of its own, whose prompt is not the user's.
fn of_main_agent(hook: &mut Hook, read: fn(&mut Hook) -> Reading) -> Reading {
    let is_subagents = hook.transcript.as_deref().is_some_and(by_project::is_subagents);
    if is_subagents { None } else { read(hook) }
}

/// The answer to a prompt that was found late can reach the model only as a refusal.
fn reply(call: &HookCall, reply: &Reply) -> String {
    let (moment, late) = match (call.moment, &*call.event) {
        (Moment::Prompt, "PreToolUse") => {
            (Moment::BeforeTool, reply.context.as_ref().map(|it| format!("{NOT_RUN}\n\n{it}")))
        }
        (Moment::Prompt, "Stop") => (Moment::TurnEnd { continued: false }, reply.context.clone()),
        _ => return (Hooks::STANDARD.reply)(call, reply),
    };
    let reply = Reply { context: None, refusal: reply.refusal.clone().or(late), ..reply.clone() };
    (Hooks::STANDARD.reply)(&HookCall { moment, ..call.clone() }, &reply)
}

fn tail(hook: &Hook) -> Tail {
    hook.transcript.as_deref().map(Tail::read).unwrap_or_default()
}

fn submitted(hook: &mut Hook) -> Reading {
    Some((Moment::Prompt, vec![history::prompt(&hook.field("prompt").text(), hook.turn())?]))
}

/// `report`, after the prompt if no hook has seen that.
fn after_prompt(hook: &Hook, prompt: Option<Report>, moment: Moment, report: Report) -> Reading {
    Some(match prompt.filter(|_| hook.unattended) {
        Some(prompt) => (Moment::Prompt, vec![prompt, report]),
        None => (moment, vec![report]),
    })
}

fn before_tool(hook: &mut Hook) -> Reading {
    let tail = tail(hook);
    let (id, is_first) = tail.identify(&hook.tool_name(), hook.tool_input());
    let call = Report::Call { id, agent: hook.subagent.clone(), tool: hook.tool() };
    after_prompt(hook, tail.unseen_prompt.filter(|_| is_first), Moment::BeforeTool, call)
}

fn after_tool(hook: &mut Hook) -> Reading {
    let ((id, _), tool) = (tail(hook).identify(&hook.tool_name(), hook.tool_input()), hook.tool());
    let end = history::call_end(Kind::of(&tool), hook.tool_response(), false);
    Some((Moment::AfterTool, hook.result(id, tool, end)))
}

fn turn_end(hook: &mut Hook) -> Reading {
    let tail = tail(hook);
    let ended = Report::Event(Event::TurnEnded { reply: tail.last_words() });
    after_prompt(hook, tail.unseen_prompt, events::turn_end_moment(hook), ended)
}
