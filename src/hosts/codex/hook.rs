//! Codex's hooks: the standard protocol, with much left to be read from the transcript.

use std::collections::BTreeSet;

use super::history::item::end_in_output;
use super::history::tail::Tail;
use super::{processes, prompt, tool, wiring};
use crate::hosts::hooks::{Hook, Hooks, Keys, Reading, events};
use crate::hosts::report::stopped_by_user;
use crate::hosts::tools::CallEnd;
use crate::hosts::{Moment, Report, Tool};
use crate::model::event::{Event, Outcome, Start};
use crate::model::id::JournalId;
use crate::model::text::Text;

/// More names than a prompt calls skills by. A pasted script may hold any number.
const MOST_MENTIONS: usize = 32;
/// A patch that the agent gives as a command has hooks of its own, which name the command here.
const PARENT_CALL: &str = "parent_tool_use_id";

pub const HOOKS: Hooks = Hooks {
    events: &[
        ("SessionStart", session_start),
        ("UserPromptSubmit", submitted),
        ("PreToolUse", |hook| {
            events::before_tool(hook).filter(|_| !hook.field(PARENT_CALL).is_present())
        }),
        ("PermissionRequest", events::permission),
        ("PostToolUse", after_tool),
        ("SubagentStart", events::subagent_start),
        ("SubagentStop", events::subagent_end),
        ("Stop", turn_end),
        ("Interrupt", interrupted),
        ("SessionEnd", events::session_end),
    ],
    keys: Keys { turn: "turn_id", call_id: &[PARENT_CALL, "tool_use_id"], ..Keys::STANDARD },
    prepare,
    window: processes::window,
    // A new session's start fires only with its first prompt, which may make an answer to the start
    // needless or wrong.
    takes_context: |moment| !matches!(moment, Moment::SessionStart(Start::Fresh | Start::Clear)),
    capacity: |call, _, _, env| wiring::capacity(call, env),
    ..Hooks::STANDARD
};

fn prepare(hook: &mut Hook) {
    hook.unattended = hook.owner.as_ref().is_some_and(processes::is_headless);
    // A command's hooks name the folder that it runs in, which may be in another project.
    if hook.tool_name() == "Bash" {
        hook.project = tail(hook).folder(&hook.cwd);
    }
    // A subagent's hooks name its own transcript, and its parent's session.
    if hook.subagent.is_some() {
        hook.transcript = None;
    }
}

fn tail(hook: &Hook) -> Tail {
    Tail(hook.field("transcript_path").string().map(Into::into))
}

fn session_start(hook: &mut Hook) -> Reading {
    if hook.field("source").text() != "fork" {
        return events::session_start(hook);
    }
    // The session that this process ran last may be another window's, so the parent is named.
    let parent = tail(hook).forked_from().map(|id| JournalId::new(hook.host.name, &id));
    events::at(Moment::SessionStart(Start::Fork), parent.map(|parent| Event::Forked { parent }))
}

fn submitted(hook: &mut Hook) -> Reading {
    let (text, tail) = (hook.field("prompt").text(), tail(hook));
    let planning = hook.is_planning() || tail.is_planning();
    let proposed = || tail.plan().map(|(_, plan)| Text::user(&plan));
    let mut reports = prompt::reports(&text, hook.turn(), planning, proposed);
    let mentioned = BTreeSet::from_iter(prompt::mentions(prompt::typed(&text)).take(MOST_MENTIONS));
    let skills =
        mentioned.into_iter().filter(|name| hook.host.has_skill(name, &hook.cwd, hook.env));
    reports.extend(skills.map(|it| Report::Event(Event::SkillLoaded { name: Text::short(it) })));
    Some((Moment::Prompt, reports))
}

fn after_tool(hook: &mut Hook) -> Reading {
    let (id, response) = (hook.call_id(), hook.tool_response());
    let tool = match hook.tool() {
        Tool::Other { label } if tail(hook).only_reads(&id) => Tool::Look { label },
        tool => tool,
    };
    let end = match tool {
        Tool::Shell { .. } => CallEnd::by_exit(tail(hook).exit_code(&id), response.text().into()),
        Tool::Write { .. } => match end_in_output(&response.text()) {
            failure @ CallEnd { outcome: Outcome::Failed, .. } => failure,
            _ => CallEnd::of(Outcome::Succeeded),
        },
        _ => CallEnd::of_response(&tool, response),
    };
    let mut more = Vec::new();
    if matches!(tool, Tool::Question { .. }) {
        let response = response.string().unwrap_or_else(|| response.json().to_owned());
        let answers = tool::answers(tool::questions(&hook.tool_input().or_default()), &response);
        more.extend(answers.into_iter().map(Report::Event));
    }
    if let turn @ Some(_) = hook.turn().filter(|_| hook.subagent.is_none()) {
        more.extend(prompt::printed_brief(&tool, &end.output, turn));
    }
    Some((Moment::AfterTool, hook.result(id, tool, end).into_iter().chain(more).collect()))
}

/// A plan is no tool call in Codex: a turn ends with it.
fn turn_end(hook: &mut Hook) -> Reading {
    let (plan, message) = (tail(hook).plan(), hook.field("last_assistant_message").string());
    let reply = message.as_ref().or(plan.as_ref().map(|(_, text)| text));
    let ended = Report::Event(Event::TurnEnded { reply: Text::long(reply.map_or("", |it| it)) });
    let proposed =
        plan.map(|(id, text)| Report::Call { id, agent: None, tool: Tool::Plan { text } });
    Some((events::turn_end_moment(hook), proposed.into_iter().chain([ended]).collect()))
}

fn interrupted(hook: &mut Hook) -> Reading {
    events::subagent_end(hook).or_else(|| events::at(Moment::Ending, [stopped_by_user()]))
}
