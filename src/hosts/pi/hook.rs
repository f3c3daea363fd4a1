//! The protocol between our extension and us: the events that it forwards, and our replies.

use std::time::Duration;

use super::message::Message;
use super::tool;
use crate::hosts::hooks::{Hook, Hooks, Keys, Reading, events};
use crate::hosts::report::stopped_by_user;
use crate::hosts::wiring::plugin_file;
use crate::hosts::{Moment, Report, prompts};
use crate::model::event::{Author, Event, Prompt, Start};
use crate::model::status::Cause;
use crate::model::text::Text;
use crate::system::now;
use crate::system::process::ancestors;

pub const HOOKS: Hooks = Hooks {
    events: &[
        ("start", session_start),
        ("compacted", |_| events::started(Start::Compact)),
        ("prompt", submitted),
        ("call", before_tool),
        ("result", after_tool),
        ("idle", turn_end),
        ("end", session_end),
    ],
    keys: Keys { event: "event", turn: "turn", subagent: "agent", ..Keys::STANDARD },
    prepare,
    takes_context: |moment| moment != Moment::BeforeTool,
    reply: plugin_file::write_reply,
    ..Hooks::STANDARD
};

fn prepare(hook: &mut Hook) {
    hook.unattended = hook.subagent.is_none() && hook.field("unattended").is_true();
    // A subagent is a process of its own, which the session's process started.
    if hook.subagent.is_some() {
        hook.owner = ancestors().filter(|process| process.runs(hook.host.name)).nth(1);
    }
}

fn session_start(hook: &mut Hook) -> Reading {
    events::started(match &*hook.field("reason").text() {
        "reload" => return None,
        "fork" => Start::Fork,
        _ if hook.field("prompts").or_default::<u64>() > 0 => Start::Resume,
        "new" => Start::Clear,
        _ if hook.field("follows").is_true() => Start::Clear,
        _ => Start::Fresh,
    })
}

fn submitted(hook: &mut Hook) -> Reading {
    let text = hook.field("prompt");
    let mut report = prompts::report(text.text().trim(), hook.turn(), false);
    if let Report::Event(Event::Prompt(Prompt { author, .. })) = &mut report {
        if !text.is_present() {
            *author = Author::Host;
        } else if hook.field("source").text() == "extension" {
            *author = Author::Agent;
        }
    }
    Some((Moment::Prompt, vec![report]))
}

fn before_tool(hook: &mut Hook) -> Reading {
    let tool = tool::with_home(hook.tool(), &hook.cwd);
    let call = Report::Call { id: hook.call_id(), agent: hook.subagent.clone(), tool };
    Some((Moment::BeforeTool, vec![call]))
}

fn after_tool(hook: &mut Hook) -> Reading {
    let result: Message = hook.tool_response().or_default();
    let end = tool::end(&hook.host.tools, &hook.tool_name(), &result);
    let tool = tool::with_home(hook.tool(), &hook.cwd);
    Some((Moment::AfterTool, hook.result(hook.call_id(), tool, end)))
}

fn turn_end(hook: &mut Hook) -> Reading {
    if hook.field("aborted").is_true() {
        return events::at(Moment::Ending, [stopped_by_user()]);
    }
    let (message, response) =
        (hook.field("message").or_default::<Message>(), hook.field("response"));
    let Some(mut broken) = message.broken(response.field("status").get()) else {
        let ended = Event::TurnEnded { reply: Text::long(&message.words()) };
        return events::at(events::turn_end_moment(hook), [ended]);
    };
    if let Event::TurnBroke { cause: Cause::Limit, resets_at, .. } = &mut broken {
        let seconds = response.field("retry_after").text().parse::<u32>().ok();
        *resets_at = seconds.map(|it| now().plus(Duration::from_secs(it.into())));
    }
    events::at(Moment::Ending, [broken])
}

fn session_end(hook: &mut Hook) -> Reading {
    let cause = if hook.field("reason").text() == "new" { Cause::Clear } else { Cause::User };
    events::at(Moment::Ending, [Event::Ended { cause }])
}
