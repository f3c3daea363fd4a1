//! Reads a hook's payload by a host's table of events, and applies the rules that hold for all
//! hosts.

pub mod caller;
pub mod events;
mod reply;

use std::path::{Path, PathBuf};

use serde_json::json;

use self::caller::Guest;
use super::json::{Field, Object};
use super::tools::CallEnd;
use super::{Capacity, HookCall, Host, Moment, Reply, Report, Tool};
use crate::model::error::{Error, ErrorKind, Result};
use crate::model::event::{Event, Outcome, TodoUpdate};
use crate::model::phrase::Phrase;
use crate::system::env::Env;
use crate::system::process::{ProcessInfo, ancestors};
use crate::{phrase, shell};

/// What one event amounts to. None if we have no use for it.
pub type Reading = Option<(Moment, Vec<Report>)>;
pub type EventReader = fn(&mut Hook) -> Reading;

/// How a host talks to its hooks.
pub struct Hooks {
    /// The events that we ask for, by the host's names. The first is the start of a session.
    pub events: &'static [(&'static str, EventReader)],
    pub keys: Keys,
    /// The variable that names the folder which the host was started in.
    pub project_variable: Option<&'static str>,
    /// Adds what the host tells in a way of its own, such as that nobody is at the keyboard.
    pub prepare: fn(&mut Hook),
    /// The process whose end is the session's end.
    pub owner: fn(&Env) -> Option<ProcessInfo>,
    pub window: fn(&HookCall) -> Window,
    /// Whether context that is given at this moment reaches the model.
    pub takes_context: fn(Moment) -> bool,
    /// See [`Host::hook_capacity`].
    pub capacity: fn(&HookCall, &str, &str, &Env) -> Capacity,
    pub reply: fn(&HookCall, &Reply) -> String,
    /// What to print when we have nothing to say, if the host may take silence for a refusal.
    pub go_ahead: Option<&'static str>,
    /// Whether a hook that fails may keep a tool from running, in this host or in a guest of it.
    pub is_failure_a_refusal: bool,
    /// Whether its settings list an event's handlers directly, and not in groups.
    pub has_flat_table: bool,
    /// Set if it also runs the hooks that are wired for another host.
    pub guest: Option<Guest>,
    /// For a host whose hooks other programs run too: fields that only those others send.
    pub foreign_keys: &'static [&'static str],
}

/// The names of the fields of a payload.
pub struct Keys {
    pub event: &'static str,
    pub session: &'static str,
    /// The name that some events use in its place.
    pub session_alias: Option<&'static str>,
    pub turn: &'static str,
    /// It is there only when a subagent caused the event.
    pub subagent: &'static str,
    /// The first of these that is there holds the id of a call.
    pub call_id: &'static [&'static str],
    pub tool_response: &'static str,
}

impl Hooks {
    /// The protocol that Claude Code began and other hosts copy: a command for each event, with
    /// JSON in and out. A host states only where it differs from this.
    pub const STANDARD: Self = Self {
        events: &[
            ("SessionStart", events::session_start),
            ("UserPromptSubmit", events::prompt),
            ("PreToolUse", events::before_tool),
            ("PostToolUse", events::after_tool),
            ("Stop", events::turn_end),
            ("SessionEnd", events::session_end),
        ],
        keys: Keys::STANDARD,
        project_variable: None,
        prepare: |_| {},
        owner: |_| parent_program(),
        window: Window::of_owner,
        takes_context: |_| true,
        capacity: |_, _, _, _| Capacity::UNLIMITED,
        reply: reply::write,
        go_ahead: None,
        is_failure_a_refusal: false,
        has_flat_table: false,
        guest: None,
        foreign_keys: &[],
    };
}

impl Keys {
    pub const STANDARD: Self = Self {
        event: "hook_event_name",
        session: "session_id",
        session_alias: None,
        turn: "prompt_id",
        subagent: "agent_id",
        call_id: &["tool_use_id"],
        tool_response: "tool_response",
    };
}

/// Where the user sits.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Window {
    pub terminal: Option<String>,
    /// The session's process serves other windows too.
    pub shared: bool,
}

impl Window {
    pub(super) fn of_owner(call: &HookCall) -> Self {
        Self { terminal: call.owner.as_ref().and_then(ProcessInfo::terminal), shared: false }
    }
}

/// The program that ran our hook, whatever shells it used for that.
pub fn parent_program() -> Option<ProcessInfo> {
    ancestors().find(|process| !process.is_go_between())
}

/// A payload that is being read. A reader may correct the fields that become those of a
/// [`HookCall`].
pub struct Hook<'a> {
    pub host: &'a Host,
    pub env: &'a Env,
    payload: Object<'a>,
    pub session: String,
    pub cwd: PathBuf,
    pub project: Option<PathBuf>,
    pub transcript: Option<PathBuf>,
    pub owner: Option<ProcessInfo>,
    pub unattended: bool,
    /// The id of the subagent that caused the event.
    pub subagent: Option<String>,
}

impl<'a> Hook<'a> {
    pub fn field(&self, key: &str) -> Field<'a> {
        self.payload.field(key)
    }

    pub fn turn(&self) -> Option<String> {
        self.field(self.host.hooks.keys.turn).string()
    }

    pub fn is_planning(&self) -> bool {
        self.field("permission_mode").text() == "plan"
    }

    pub fn call_id(&self) -> String {
        let mut keys = self.host.hooks.keys.call_id.iter();
        keys.find_map(|key| self.field(key).string()).unwrap_or_default()
    }

    pub fn tool_name(&self) -> String {
        self.field("tool_name").text().into_owned()
    }

    pub fn tool_input(&self) -> Field<'a> {
        self.field("tool_input")
    }

    pub fn tool_response(&self) -> Field<'a> {
        self.field(self.host.hooks.keys.tool_response)
    }

    pub fn tool(&self) -> Tool {
        self.host.tools.call(&self.tool_name(), self.tool_input(), &self.cwd)
    }

    /// The result of the call `id`, and then what its success means for the record.
    pub fn result(&self, id: String, tool: Tool, mut end: CallEnd) -> Vec<Report> {
        // A command is never taken to have passed when the payload says nothing of how it went.
        let is_unknown = matches!(tool, Tool::Shell { .. }) && !self.tool_response().is_present();
        if is_unknown && end.outcome == Outcome::Succeeded {
            end = CallEnd::of(Outcome::Ran);
        }
        self.host.tools.result(&self.tool_name(), self.tool_input(), id, Some(tool), end)
    }
}

impl Host {
    /// Reads a hook's input. None for an event that we have no use for.
    pub fn read_hook(&self, payload: &str, env: &Env) -> Result<Option<HookCall>> {
        self.read_parsed(self.parse(payload)?, env)
    }

    fn read_parsed(&self, payload: Object, env: &Env) -> Result<Option<HookCall>> {
        let Hooks { keys, events, .. } = &self.hooks;
        let event = payload.field(keys.event).text().into_owned();
        let known = events.iter().find(|(name, _)| *name == event);
        if known.is_none() && !event.is_empty() {
            return Ok(None);
        }
        let mut names = [keys.session].into_iter().chain(keys.session_alias);
        let session = names.find_map(|key| payload.field(key).string()).ok_or_else(|| {
            let key = keys.session;
            self.unusable(phrase!(
                "the hook's input has no {key}",
                "a entrada do hook não tem {key}"
            ))
        })?;
        let Some((_, read)) = known else { return Ok(None) };
        let mut hook = self.open_hook(payload, session, env);
        let by_subagent = hook.subagent.is_some();
        let Some((moment, mut reports)) = read(&mut hook) else { return Ok(None) };
        let is_of_a_call = matches!(moment, Moment::BeforeTool | Moment::AfterTool);
        if hook.subagent.is_some() {
            // A subagent's start, prompt and end are not the session's.
            if !is_of_a_call && moment != Moment::Other {
                return Ok(None);
            }
            reports.retain(|report| !replaces_the_sessions_plan(report));
        }
        // Context that is given in a subagent would reach only the subagent.
        let takes_context = hook.subagent.is_none()
            && (is_of_a_call || matches!(moment, Moment::SessionStart(_) | Moment::Prompt))
            && (self.hooks.takes_context)(moment);
        let millis = hook.field("duration_ms").get();
        let Hook { session, cwd, project, transcript, owner, unattended, .. } = hook;
        Ok(Some(HookCall {
            session,
            event,
            moment,
            cwd,
            project,
            transcript,
            owner,
            unattended,
            millis,
            by_subagent,
            takes_context,
            reports,
        }))
    }

    fn open_hook<'a>(&'a self, payload: Object<'a>, session: String, env: &'a Env) -> Hook<'a> {
        let native = |text: String| shell::path_in(Path::new(""), &text);
        let path = |key| payload.field(key).string().map(native);
        let project = self.hooks.project_variable.and_then(|name| env.var(name)).map(native);
        let cwd = path("cwd").or_else(|| project.clone()).or_else(|| std::env::current_dir().ok());
        let mut hook = Hook {
            host: self,
            env,
            session,
            cwd: cwd.unwrap_or_default(),
            project,
            transcript: path("transcript_path"),
            owner: (self.hooks.owner)(env),
            unattended: false,
            subagent: payload.field(self.hooks.keys.subagent).string(),
            payload,
        };
        (self.hooks.prepare)(&mut hook);
        hook
    }

    /// The error never quotes the payload, which is not masked yet.
    fn parse<'a>(&self, payload: &'a str) -> Result<Object<'a>> {
        serde_json::from_str(payload.trim_start_matches('\u{feff}')).map_err(|error| {
            let (line, column) = (error.line(), error.column());
            self.unusable(phrase!(
                "the hook's input is not a JSON object (line {line}, column {column})",
                "a entrada do hook não é um objeto JSON (linha {line}, coluna {column})"
            ))
        })
    }

    fn unusable(&self, message: Phrase) -> Error {
        let title = self.title;
        Error::new(ErrorKind::Host, message).hint(phrase!(
            "This command is for {title} to run. `rethread doctor` tests the wiring.",
            "Este comando é para o {title} executar. `rethread doctor` testa a ligação."
        ))
    }

    /// What the hook prints for a reply that says something.
    pub fn write_reply(&self, call: &HookCall, reply: &Reply) -> String {
        let as_typed = format!(" {}", self.command_line.our_command);
        let reply = Reply {
            context: reply.context.clone().filter(|_| call.takes_context),
            notice: reply.notice.as_ref().map(|it| it.replace(" /rethread", &as_typed)),
            refusal: reply.refusal.clone(),
        };
        (self.hooks.reply)(call, &reply)
    }

    /// What the hook must print when it has nothing to say.
    pub fn go_ahead(&self) -> Option<&'static str> {
        self.hooks.go_ahead
    }

    /// How much the host passes on whole in reply to `call`, whose input was `payload`, if the
    /// reply is `context`.
    pub fn hook_capacity(
        &self,
        call: &HookCall,
        payload: &str,
        context: &str,
        env: &Env,
    ) -> Capacity {
        (self.hooks.capacity)(call, payload, context, env)
    }

    /// Where the user sits who caused `call`.
    pub fn window(&self, call: &HookCall) -> Window {
        (self.hooks.window)(call)
    }

    /// A hook's input that says that a session has started in `folder`.
    pub fn sample_event(&self, folder: &str) -> String {
        let Hooks { keys, events, .. } = &self.hooks;
        let start = events.first().map(|(name, _)| name);
        json!({keys.session: "sample", keys.event: start, "cwd": folder}).to_string()
    }
}

/// A session has one todo list and one accepted plan, and a subagent's own must not replace them.
fn replaces_the_sessions_plan(report: &Report) -> bool {
    matches!(
        report,
        Report::Event(Event::Todos(TodoUpdate::Replace(_)) | Event::PlanAccepted { .. })
    )
}
