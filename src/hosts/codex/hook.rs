//! Codex's hook payloads.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::item::Ending;
use super::recent::Recent;
use super::{NAME, TITLE, home, processes, prompt, tool};
use crate::hosts::json::fields;
use crate::hosts::{HookCall, Moment, Report, Tool, payload};
use crate::model::error::Result;
use crate::model::event::{Event, Outcome, Start};
use crate::model::id::JournalId;
use crate::model::status::Cause;
use crate::model::text::Text;
use crate::system::env::Env;
use crate::system::process::ancestors;

/// More names than a prompt calls skills by. A pasted script may hold any number.
const MOST_MENTIONS: usize = 32;

fields! {
    struct Payload {
        session_id, hook_event_name, cwd, transcript_path, turn_id, permission_mode, agent_id,
        agent_type, source, prompt, tool_name, tool_input, tool_use_id, parent_tool_use_id,
        tool_response, stop_hook_active, last_assistant_message,
    }
}

struct Hook<'a> {
    payload: Payload<'a>,
    cwd: &'a Path,
    recent: Recent<'a>,
    agent: Option<String>,
    env: &'a Env,
}

pub fn read(payload: &str, env: &Env) -> Result<Option<HookCall>> {
    let payload: Payload = payload::parse(payload, TITLE)?;
    let session = payload::session(payload.session_id, TITLE)?;
    let cwd = payload.cwd.string().map(PathBuf::from);
    let cwd = cwd.or_else(|| std::env::current_dir().ok()).unwrap_or_default();
    let transcript = payload.transcript_path.string().map(PathBuf::from);
    let (event, agent) = (payload.hook_event_name.text().into_owned(), payload.agent_id.string());
    let is_main = agent.is_none();
    let hook = Hook { payload, cwd: &cwd, recent: Recent(transcript.as_deref()), agent, env };
    let Some((moment, reports)) = hook.interpret(&event) else { return Ok(None) };
    let is_heard = match moment {
        // It fires only with the first prompt, which may make an answer to it needless or wrong.
        Moment::SessionStart(Start::Fresh | Start::Clear) => false,
        Moment::TurnEnd { .. } | Moment::Ending | Moment::Other => false,
        _ => true,
    };
    // A command's hooks name the folder that it runs in, which may be in another project.
    let is_command = hook.payload.tool_name.text() == "Bash";
    let project = is_command.then(|| hook.recent.folder(&cwd)).flatten();
    let owner = ancestors().find(|process| !process.is_shell());
    Ok(Some(HookCall {
        session,
        event,
        moment,
        cwd,
        project,
        // A subagent's hooks name its own transcript, and its parent's session.
        transcript: transcript.filter(|_| is_main),
        unattended: owner.as_ref().is_some_and(processes::is_headless),
        owner,
        by_subagent: !is_main,
        takes_context: is_heard && is_main,
        reports,
    }))
}

impl Hook<'_> {
    fn interpret(&self, event: &str) -> Option<(Moment, Vec<Report>)> {
        let (payload, agent) = (&self.payload, self.agent.clone());
        let only = |moment, event| (moment, vec![Report::Event(event)]);
        Some(match event {
            // A patch that was given as a command has been reported as that command.
            "PreToolUse" if !payload.parent_tool_use_id.is_present() => (
                Moment::BeforeTool,
                vec![Report::Call { id: self.call_id(), agent, tool: self.tool() }],
            ),
            "PermissionRequest" => (Moment::Other, vec![Report::Permission { tool: self.tool() }]),
            "PostToolUse" => (Moment::AfterTool, self.result()),
            "SubagentStart" => {
                let kind = Text::short(&payload.agent_type.text());
                only(Moment::Other, Event::SubagentStarted { id: agent?, kind })
            }
            "SubagentStop" | "Interrupt" if agent.is_some() => {
                let reply = Text::long(&payload.last_assistant_message.text());
                only(Moment::Other, Event::SubagentEnded { id: agent?, reply })
            }
            _ if agent.is_some() => return None,
            // The session that this process ran last may be a stranger's, so the parent is named.
            "SessionStart" if payload.source.text() == "fork" => {
                let parent = self.recent.forked_from().map(|id| JournalId::new(NAME, &id));
                let forked = parent.map(|parent| Report::Event(Event::Forked { parent }));
                (Moment::SessionStart(Start::Fork), Vec::from_iter(forked))
            }
            "SessionStart" => payload::session_start(payload.source),
            "UserPromptSubmit" => (Moment::Prompt, self.prompt()),
            "Stop" => {
                (Moment::TurnEnd { continued: payload.stop_hook_active.is_true() }, self.turn_end())
            }
            "Interrupt" => {
                let (cause, message) = (Cause::User, Text::default());
                only(Moment::Ending, Event::TurnBroke { cause, message, resets_at: None })
            }
            // Its reason is always `other`. The user cannot clear while a turn is open.
            "SessionEnd" => only(Moment::Ending, Event::Ended { cause: Cause::Crash }),
            _ => return None,
        })
    }

    fn prompt(&self) -> Vec<Report> {
        let (text, turn) = (self.payload.prompt.text(), self.payload.turn_id.string());
        let planning = self.payload.permission_mode.text() == "plan"
            || self.recent.is_planning() == Some(true);
        let proposed = || self.recent.plan().map(|(_, plan)| Text::user(&plan));
        let mut reports = prompt::reports(&text, turn, planning, proposed);
        let mentioned =
            BTreeSet::from_iter(prompt::mentions(prompt::typed(&text)).take(MOST_MENTIONS));
        let skills = mentioned.into_iter().filter(|name| home::has_skill(name, self.cwd, self.env));
        reports
            .extend(skills.map(|it| Report::Event(Event::SkillLoaded { name: Text::short(it) })));
        reports
    }

    fn result(&self) -> Vec<Report> {
        fields! { #[serde(rename_all = "camelCase")] struct Response { is_error } }

        let (id, response) = (self.call_id(), self.payload.tool_response);
        let tool = match self.tool() {
            Tool::Other { label } if self.recent.only_reads(&id) => Tool::Look { label },
            tool => tool,
        };
        let (name, input) = (self.payload.tool_name.text(), self.payload.tool_input.or_default());
        let Ending { outcome, exit, output } = match tool {
            Tool::Shell { .. } => Ending::by_exit(self.recent.exit_code(&id), response.into()),
            Tool::Write { .. } => match Ending::of_output(&response.text()) {
                failure @ Ending { outcome: Outcome::Failed, .. } => failure,
                _ => Ending::of(Outcome::Succeeded),
            },
            _ if response.or_default::<Response>().is_error.is_true() => {
                Ending::returning(Outcome::Failed, response)
            }
            Tool::Other { .. } => Ending::returning(Outcome::Succeeded, response),
            _ => Ending::of(Outcome::Succeeded),
        };
        let events = match tool {
            Tool::Question { .. } => {
                let response = response.string().unwrap_or_else(|| response.json().to_owned());
                tool::answers(tool::questions(&input), &response)
            }
            // A subagent's own list would replace the session's.
            _ => Vec::from_iter(tool::todos(&name, &input).filter(|_| self.agent.is_none())),
        };
        let turn = self.payload.turn_id.string().filter(|_| self.agent.is_none());
        let briefed = turn.and_then(|turn| prompt::printed_brief(&tool, &output, Some(turn)));
        let result = Report::Result { id, tool: Some(tool), outcome, exit, output };
        [result].into_iter().chain(events.into_iter().map(Report::Event)).chain(briefed).collect()
    }

    fn turn_end(&self) -> Vec<Report> {
        let (plan, message) = (self.recent.plan(), self.payload.last_assistant_message.string());
        let reply = message.as_ref().or(plan.as_ref().map(|(_, text)| text));
        let ended = Event::TurnEnded { reply: Text::long(reply.map_or("", |it| it)) };
        let proposed =
            plan.map(|(id, text)| Report::Call { id, agent: None, tool: Tool::Plan { text } });
        proposed.into_iter().chain([Report::Event(ended)]).collect()
    }

    fn call_id(&self) -> String {
        let Payload { parent_tool_use_id, tool_use_id, .. } = self.payload;
        parent_tool_use_id.string().unwrap_or_else(|| tool_use_id.text().into_owned())
    }

    fn tool(&self) -> Tool {
        let input = self.payload.tool_input.or_default();
        tool::named(&self.payload.tool_name.text(), &input, self.cwd)
    }
}
