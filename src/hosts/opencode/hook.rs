//! What our plugin forwards, and our replies to it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::json;

use super::message::{Message, Part, broken_by, instant, stopped};
use super::{TITLE, home};
use crate::hosts::json::fields;
use crate::hosts::{HookCall, Moment, Reply, Report, payload};
use crate::model::error::Result;
use crate::model::event::{Event, Start};
use crate::model::status::Cause;
use crate::model::text::Text;
use crate::system::env::Env;
use crate::system::now;
use crate::system::process::ancestors;

/// The host's own back-off stays under this. A longer wait is the provider's limit.
const LONGEST_RETRY: Duration = Duration::from_secs(60);
/// The options before a subcommand that take no value.
const SWITCHES: &str = "--print-logs --pure --mdns -c --continue --fork --auto --mini --no-replay";

fields! {
    struct Payload {
        event, session_id, agent, cwd, title, new, others, message, parts, turn, part, text, error,
        next,
    }
}

pub fn read(payload: &str, env: &Env) -> Result<Option<HookCall>> {
    let payload: Payload = payload::parse(payload, TITLE)?;
    let session = payload::session(payload.session_id, TITLE)?;
    let cwd = PathBuf::from(payload.cwd.string().unwrap_or_else(|| ".".to_owned()));
    let owner = ancestors().find(|process| !process.is_shell());
    let unattended =
        owner.as_ref().and_then(|it| it.subcommand(SWITCHES)).as_deref() == Some("run");
    let Some((moment, reports)) = payload.interpret(&cwd, unattended) else { return Ok(None) };
    let is_heard =
        matches!(moment, Moment::Prompt | Moment::AfterTool | Moment::SessionStart(Start::Compact));
    // Among several, the right one is found when the history is next searched.
    let transcript = <[_; 1]>::try_from(home::databases(env)).ok().map(|[only]| only);
    Ok(Some(HookCall {
        session,
        event: payload.event.text().into_owned(),
        moment,
        cwd,
        project: None,
        transcript,
        owner,
        unattended,
        by_subagent: payload.agent.is_present(),
        takes_context: is_heard && !payload.agent.is_present(),
        reports,
    }))
}

pub fn reply(Reply { context, notice, refusal }: &Reply) -> String {
    json!({ "context": context, "notice": notice, "refusal": refusal }).to_string()
}

impl Payload<'_> {
    fn interpret(&self, cwd: &Path, unattended: bool) -> Option<(Moment, Vec<Report>)> {
        let events =
            |moment, events: Vec<_>| (moment, events.into_iter().map(Report::Event).collect());
        let (agent, message) = (self.agent.string(), self.message.or_default::<Message>());
        Some(match &*self.event.text() {
            "start" => {
                let start = self.start();
                events(Moment::SessionStart(start), vec![Event::Started(start)])
            }
            "compacted" => {
                let start = Start::Compact;
                events(Moment::SessionStart(start), vec![Event::Compacted, Event::Started(start)])
            }
            "prompt" => {
                let words = Vec::from_iter(self.parts.items().filter_map(|it: Part| it.words()));
                (Moment::Prompt, vec![message.prompt(&words, false, self.turn.string())?])
            }
            "call" => (Moment::BeforeTool, vec![self.part.get::<Part>()?.call(agent, cwd)]),
            "permission" => (
                Moment::Other,
                vec![Report::Permission { tool: self.part.get::<Part>()?.tool(cwd) }],
            ),
            "result" => {
                let part: Part = self.part.get()?;
                let mut reports = part.result(Some(part.tool(cwd)));
                // A subagent's own list would replace the session's.
                reports.truncate(if agent.is_some() { 1 } else { usize::MAX });
                (Moment::AfterTool, reports)
            }
            "idle" if message.error.is_present() => {
                events(Moment::Ending, vec![broken_by(message.error)?])
            }
            // The host stops after a call only if the user refused it.
            "idle" if message.finish.text() == "tool-calls" => {
                events(Moment::Ending, vec![stopped()])
            }
            // `opencode run` exits now, so it cannot be sent back to work.
            "idle" => events(
                Moment::TurnEnd { continued: unattended },
                vec![Event::TurnEnded { reply: Text::long(&self.text.text()) }],
            ),
            "error" => events(Moment::Ending, vec![broken_by(self.error)?]),
            "retry" => {
                let next = instant(self.next.get()?);
                let resets_at = Some(Some(next).filter(|it| it.since(now()) > LONGEST_RETRY)?);
                let message = Text::short(&self.message.text());
                events(
                    Moment::Ending,
                    vec![Event::TurnBroke { cause: Cause::Limit, message, resets_at }],
                )
            }
            "end" => events(Moment::Ending, vec![Event::Ended { cause: Cause::User }]),
            _ => return None,
        })
    }

    /// A new session in a process that has had others is how the host clears.
    fn start(&self) -> Start {
        if !self.new.is_true() {
            Start::Resume
        } else if self.title.text().contains("(fork #") {
            Start::Fork
        } else if self.others.or_default::<u64>() > 0 {
            Start::Clear
        } else {
            Start::Fresh
        }
    }
}
