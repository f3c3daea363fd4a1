//! The protocol between our plugin and us: the events that it forwards, and our replies.

use std::time::Duration;

use super::home;
use super::message::{Message, Part, broken_by, instant};
use crate::hosts::hooks::{Hook, Hooks, Keys, Reading, events};
use crate::hosts::report::stopped_by_user;
use crate::hosts::wiring::plugin_file;
use crate::hosts::{Moment, Report};
use crate::model::event::{Event, Start};
use crate::model::status::Cause;
use crate::model::text::Text;
use crate::system::now;

/// The host's own back-off stays under this. A longer wait is the provider's limit.
const LONGEST_RETRY: Duration = Duration::from_secs(60);
/// The options before a subcommand that take no value.
const SWITCHES: &str = "--print-logs --pure --mdns -c --continue --fork --auto --mini --no-replay";

pub const HOOKS: Hooks = Hooks {
    events: &[
        ("start", session_start),
        ("compacted", |_| events::started(Start::Compact)),
        ("prompt", submitted),
        ("call", before_tool),
        ("permission", permission),
        ("result", after_tool),
        ("idle", turn_end),
        ("error", |hook| events::at(Moment::Ending, [broken_by(hook.field("error"))?])),
        ("retry", retry),
        ("end", |_| events::at(Moment::Ending, [Event::Ended { cause: Cause::User }])),
    ],
    keys: Keys { event: "event", turn: "turn", subagent: "agent", ..Keys::STANDARD },
    prepare,
    takes_context: |moment| {
        matches!(moment, Moment::Prompt | Moment::AfterTool | Moment::SessionStart(Start::Compact))
    },
    reply: plugin_file::write_reply,
    ..Hooks::STANDARD
};

fn prepare(hook: &mut Hook) {
    let subcommand = hook.owner.as_ref().and_then(|owner| owner.subcommand(SWITCHES));
    hook.unattended = subcommand.as_deref() == Some("run");
    // If there are several databases, the right one is found when the history is next searched.
    hook.transcript =
        <[_; 1]>::try_from(home::databases(hook.host, hook.env)).ok().map(|[only]| only);
}

/// A new session in a process that has had others is how the host clears.
fn session_start(hook: &mut Hook) -> Reading {
    events::started(if !hook.field("new").is_true() {
        Start::Resume
    } else if hook.field("title").text().contains("(fork #") {
        Start::Fork
    } else if hook.field("others").or_default::<u64>() > 0 {
        Start::Clear
    } else {
        Start::Fresh
    })
}

fn submitted(hook: &mut Hook) -> Reading {
    let message: Message = hook.field("message").or_default();
    let words = Vec::from_iter(hook.field("parts").items().filter_map(|it: Part| it.words()));
    Some((Moment::Prompt, vec![message.prompt(&words, false, hook.turn())?]))
}

fn before_tool(hook: &mut Hook) -> Reading {
    let part: Part = hook.field("part").get()?;
    Some((Moment::BeforeTool, vec![part.call(hook.subagent.clone(), &hook.cwd)]))
}

fn permission(hook: &mut Hook) -> Reading {
    let part: Part = hook.field("part").get()?;
    Some((Moment::Other, vec![Report::Permission { tool: part.tool(&hook.cwd) }]))
}

fn after_tool(hook: &mut Hook) -> Reading {
    let part: Part = hook.field("part").get()?;
    Some((Moment::AfterTool, part.result(Some(part.tool(&hook.cwd)))))
}

fn turn_end(hook: &mut Hook) -> Reading {
    let message: Message = hook.field("message").or_default();
    if message.error.is_present() {
        return events::at(Moment::Ending, [broken_by(message.error)?]);
    }
    // The host stops after a call only if the user refused it.
    if message.finish.text() == "tool-calls" {
        return events::at(Moment::Ending, [stopped_by_user()]);
    }
    // `opencode run` exits now, so it cannot be sent back to work.
    let moment = Moment::TurnEnd { continued: hook.unattended };
    events::at(moment, [Event::TurnEnded { reply: Text::long(&hook.field("text").text()) }])
}

fn retry(hook: &mut Hook) -> Reading {
    let next = instant(hook.field("next").get()?);
    let message = Text::short(&hook.field("message").text());
    let limit = Event::TurnBroke { cause: Cause::Limit, message, resets_at: Some(next) };
    events::at(Moment::Ending, [limit]).filter(|_| next.since(now()) > LONGEST_RETRY)
}
