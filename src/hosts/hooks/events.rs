//! Readers for the events of the standard protocol. A host lists those that fit it.

use super::{Hook, Reading};
use crate::hosts::tools::CallEnd;
use crate::hosts::{Moment, Output, Report, Tool, prompts};
use crate::model::event::{Event, Start};
use crate::model::status::Cause;
use crate::model::text::Text;

/// The reading of an event that needs no more than `events`.
pub fn at(moment: Moment, events: impl IntoIterator<Item = Event>) -> Reading {
    Some((moment, events.into_iter().map(Report::Event).collect()))
}

pub fn session_start(hook: &mut Hook) -> Reading {
    started(hook.field("source").get().unwrap_or(Start::Fresh))
}

pub fn started(start: Start) -> Reading {
    let compacted = (start == Start::Compact).then_some(Event::Compacted);
    at(Moment::SessionStart(start), compacted.into_iter().chain([Event::Started(start)]))
}

pub fn prompt(hook: &mut Hook) -> Reading {
    let text = hook.field("prompt").string()?;
    Some((Moment::Prompt, vec![prompts::report(text.trim(), hook.turn(), hook.is_planning())]))
}

pub fn before_tool(hook: &mut Hook) -> Reading {
    let call = Report::Call { id: hook.call_id(), agent: hook.subagent.clone(), tool: hook.tool() };
    Some((Moment::BeforeTool, vec![call]))
}

pub fn permission(hook: &mut Hook) -> Reading {
    Some((Moment::Other, vec![Report::Permission { tool: hook.tool() }]))
}

/// Some hosts send this event for a command that failed too, so only an exit code proves a pass.
pub fn after_tool(hook: &mut Hook) -> Reading {
    let (tool, response) = (hook.tool(), hook.tool_response());
    let end = match tool {
        Tool::Shell { .. } => {
            CallEnd::by_exit(response.field("exit_code").get(), Output::of_result(response))
        }
        _ => CallEnd::of_response(&tool, response),
    };
    Some((Moment::AfterTool, hook.result(hook.call_id(), tool, end)))
}

pub fn subagent_start(hook: &mut Hook) -> Reading {
    let kind = Text::short(&hook.field("agent_type").text());
    at(Moment::Other, [Event::SubagentStarted { id: hook.subagent.clone()?, kind }])
}

pub fn subagent_end(hook: &mut Hook) -> Reading {
    at(
        Moment::Other,
        [Event::SubagentEnded { id: hook.subagent.clone()?, reply: last_words(hook) }],
    )
}

pub fn turn_end(hook: &mut Hook) -> Reading {
    at(turn_end_moment(hook), [Event::TurnEnded { reply: last_words(hook) }])
}

pub fn turn_end_moment(hook: &Hook) -> Moment {
    Moment::TurnEnd { continued: hook.field("stop_hook_active").is_true() }
}

pub fn session_end(hook: &mut Hook) -> Reading {
    let cause = match &*hook.field("reason").text() {
        "clear" => Cause::Clear,
        "prompt_input_exit" | "resume" | "logout" => Cause::User,
        _ => Cause::Crash,
    };
    let turn = hook.turn().filter(|_| cause == Cause::Clear);
    let clearing = turn.map(|turn| Event::Clearing { turn });
    at(Moment::Ending, clearing.into_iter().chain([Event::Ended { cause }]))
}

fn last_words(hook: &Hook) -> Text {
    Text::long(&hook.field("last_assistant_message").text())
}
