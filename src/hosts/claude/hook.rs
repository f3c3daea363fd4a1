//! Claude Code's hook payloads.

use std::path::{Path, PathBuf};

use super::job::{self, JobEnd};
use super::limit::api_error;
use super::prompt::{self, Submitted, slash_command};
use super::result::{Ending, Response};
use super::tool::{self, Input, scheduled_key};
use super::{TITLE, home};
use crate::hosts::json::fields;
use crate::hosts::{HookCall, Moment, Output, Report, Tool, payload, todo_list};
use crate::model::error::Result;
use crate::model::event::{Event, Outcome};
use crate::model::status::Cause;
use crate::model::text::Text;
use crate::system::env::Env;
use crate::system::process::{ProcessInfo, ancestors};
use crate::system::{descendants, now};

fields! {
    /// The keys of every event, and of each call in a batch.
    struct Payload {
        session_id, hook_event_name, cwd, transcript_path, prompt_id, permission_mode, agent_id,
        agent_type, source, reason, prompt, tool_name, tool_input, tool_use_id, tool_response,
        tool_calls, error, is_interrupt, stop_hook_active, last_assistant_message,
        background_tasks, context_window, session_crons,
    }
}

pub fn read(payload: &str, env: &Env) -> Result<Option<HookCall>> {
    let payload: Payload = payload::parse(payload, TITLE)?;
    let session = payload::session(payload.session_id, TITLE)?;
    let project = env.path("CLAUDE_PROJECT_DIR");
    let cwd = payload.cwd.string().map(PathBuf::from).or_else(|| project.clone());
    let cwd = cwd.or_else(|| std::env::current_dir().ok()).unwrap_or_default();
    let event = payload.hook_event_name.text().into_owned();
    let Some((moment, mut reports)) = payload.interpret(&event, &cwd) else { return Ok(None) };
    // A skill that the user calls by name is loaded without the Skill tool.
    if let Some((name, _)) = slash_command(&prompt::typed(&payload.prompt.text()))
        && matches!(reports[..], [Report::Event(Event::Prompt(_))])
        && home::has_skill(name, project.as_ref().unwrap_or(&cwd), env)
    {
        reports.push(Report::Event(Event::SkillLoaded { name: Text::short(name) }));
    }
    // A supervisor needs the window's size long before the turn ends, and no event of `-p` has it.
    if moment == Moment::BeforeTool && env.var(descendants::MARK).is_some() {
        reports.extend(payload.window().map(Report::Event));
    }
    let is_heard = !matches!(moment, Moment::TurnEnd { .. } | Moment::Ending | Moment::Other);
    let by_subagent = payload.agent_id.string().is_some();
    Ok(Some(HookCall {
        session,
        event,
        moment,
        cwd,
        project,
        transcript: payload.transcript_path.string().map(PathBuf::from),
        owner: owner(env),
        unattended: is_unattended(env),
        by_subagent,
        // In a subagent it would reach only the subagent.
        takes_context: is_heard && !by_subagent,
        reports,
    }))
}

impl Payload<'_> {
    fn interpret(&self, event: &str, cwd: &Path) -> Option<(Moment, Vec<Report>)> {
        let agent = self.agent_id.string();
        let only = |moment, event| (moment, vec![Report::Event(event)]);
        Some(match event {
            "SessionStart" if agent.is_none() => payload::session_start(self.source),
            "UserPromptSubmit" if agent.is_none() => {
                let text = prompt::typed(&self.prompt.text());
                let submitted = Submitted {
                    text: &text,
                    turn: self.prompt_id.string(),
                    planning: self.permission_mode.text() == "plan",
                    author: prompt::author(&text),
                };
                let ends = job::announced(&text).into_iter().flat_map(JobEnd::reports);
                // A subagent's own hook has given its report.
                let results = ends.filter(|it| matches!(it, Report::Result { .. }));
                (Moment::Prompt, [submitted.report()].into_iter().chain(results).collect())
            }
            "PreToolUse" => {
                let call = Report::Call { id: self.call_id(), agent, tool: self.tool(cwd) };
                (Moment::BeforeTool, vec![call])
            }
            "PermissionRequest" => {
                (Moment::Other, vec![Report::Permission { tool: self.tool(cwd) }])
            }
            "PostToolUse" => (Moment::AfterTool, self.success(cwd)),
            "PostToolUseFailure" => {
                let mut ending = Ending::failure(&self.error.text())?;
                if self.is_interrupt.is_true() {
                    ending.outcome = Outcome::Stopped;
                }
                (Moment::AfterTool, vec![ending.report(self.call_id(), Some(self.tool(cwd)))])
            }
            // Calls that ran have had an event of their own.
            "PostToolBatch" => {
                let refused = self.tool_calls.items().filter_map(|call: Payload| {
                    let ending = Ending::refusal(&call.tool_response.text())?;
                    Some(ending.report(call.call_id(), Some(call.tool(cwd))))
                });
                (Moment::Other, Some(Vec::from_iter(refused)).filter(|it| !it.is_empty())?)
            }
            // The agent that writes a compaction's summary has no type.
            "SubagentStart" | "SubagentStop" => {
                let (id, kind) = (agent?, Text::short(&self.agent_type.string()?));
                if event == "SubagentStart" {
                    only(Moment::Other, Event::SubagentStarted { id, kind })
                } else {
                    only(Moment::Other, Event::SubagentEnded { id, reply: self.last_words() })
                }
            }
            "Stop" if agent.is_none() => {
                (Moment::TurnEnd { continued: self.stop_hook_active.is_true() }, self.turn_end())
            }
            "StopFailure" if agent.is_none() => {
                let message = self.last_assistant_message.text();
                only(Moment::Ending, api_error(&self.error.text(), &message, now()))
            }
            "SessionEnd" if agent.is_none() => {
                let cause = match &*self.reason.text() {
                    "clear" => Cause::Clear,
                    "prompt_input_exit" | "resume" | "logout" => Cause::User,
                    _ => Cause::Crash,
                };
                let turn = self.prompt_id.string().filter(|_| cause == Cause::Clear);
                let clearing = turn.map(|turn| Event::Clearing { turn });
                let events = clearing.into_iter().chain([Event::Ended { cause }]);
                (Moment::Ending, events.map(Report::Event).collect())
            }
            _ => return None,
        })
    }

    fn success(&self, cwd: &Path) -> Vec<Report> {
        let (name, input) = (self.tool_name.text(), self.tool_input.or_default::<Input>());
        let response: Response = self.tool_response.or_default();
        let tool = input.tool(&name, self.tool_input, cwd);
        let returned =
            matches!(tool, Tool::Other { .. }).then(|| Output::of_result(self.tool_response));
        let ending = response.ending(&name, returned);
        let succeeded = ending.outcome == Outcome::Succeeded;
        let result = ending.report(self.call_id(), Some(tool));
        let mut events = response.events(&name, input.subject.string().map(|it| Text::short(&it)));
        // What a tool is given is documented, and what it answers is not.
        if events.is_empty() && succeeded {
            events.extend(match &*name {
                "TodoWrite" if input.todos.is_present() => Some(todo_list::replaced(input.todos)),
                "Skill" => {
                    input.skill.string().map(|it| Event::SkillLoaded { name: Text::short(&it) })
                }
                _ => None,
            });
        }
        if self.agent_id.string().is_some() {
            // A subagent's own list would replace the session's.
            events.retain(|_| name != "TodoWrite" && name != "ExitPlanMode");
        }
        let scheduled =
            input.scheduled(&name).map(|key| Report::Scheduled { keys: vec![key], are_all: false });
        [result].into_iter().chain(events.into_iter().map(Report::Event)).chain(scheduled).collect()
    }

    fn window(&self) -> Option<Event> {
        fields! { struct Window { context_window_size } }

        let window = self.context_window.or_default::<Window>().context_window_size.get();
        let is_main = self.agent_id.string().is_none();
        window.filter(|_| is_main).map(|_| Event::Usage { used: None, window })
    }

    fn turn_end(&self) -> Vec<Report> {
        fields! { struct Task { status, command, description, prompt } }

        let running = self.background_tasks.items().filter_map(|task: Task| {
            let is_over = matches!(&*task.status.text(), "completed" | "failed" | "killed");
            let label = task.command.string().or_else(|| task.description.string())?;
            (!is_over).then(|| Text::short(&label))
        });
        let background = Event::Background { running: running.collect() };
        let events = [background, Event::TurnEnded { reply: self.last_words() }];
        let keys = self.session_crons.items().map(|it: Task| scheduled_key(it.prompt)).collect();
        let scheduled =
            self.session_crons.is_present().then_some(Report::Scheduled { keys, are_all: true });
        scheduled
            .into_iter()
            .chain(self.window().into_iter().chain(events).map(Report::Event))
            .collect()
    }

    fn call_id(&self) -> String {
        self.tool_use_id.text().into_owned()
    }

    fn tool(&self, cwd: &Path) -> Tool {
        tool::named(&self.tool_name.text(), self.tool_input, cwd)
    }

    fn last_words(&self) -> Text {
        Text::long(&self.last_assistant_message.text())
    }
}

fn owner(env: &Env) -> Option<ProcessInfo> {
    match env.var("CLAUDE_PID").and_then(|pid| pid.parse().ok()) {
        Some(pid) => ProcessInfo::of(pid),
        None => ancestors().find(|process| !process.is_shell()),
    }
}

fn is_unattended(env: &Env) -> bool {
    match env.var("CLAUDE_CODE_SESSION_ATTENDED") {
        Some(attended) => attended == "0",
        None => env.var("CLAUDE_CODE_ENTRYPOINT").is_some_and(|entry| entry.starts_with("sdk-")),
    }
}
