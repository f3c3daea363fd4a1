//! The agent CLIs. A folder per host, and nothing outside it knows its ways.

mod atlas;
mod attachment;
mod claude;
mod codex;
mod command_text;
mod config_folder;
mod gemini;
pub mod headless;
mod hook_table;
mod json;
mod jsonl;
mod markup;
mod opencode;
mod other_tool;
mod output;
mod patch;
mod payload;
mod question;
mod reply;
mod report;
mod room;
mod settings;
mod skim;
mod subagents;
#[cfg(test)]
mod testing;
mod todo_list;

use std::path::{Path, PathBuf};
use std::process::Command;

pub use atlas::Atlas;
pub use attachment::Attachment;
pub use output::Output;
pub use report::{HookCall, Moment, Reply, Report, Tool, UNNAMED_CALL, schedule_key};
pub use room::Room;
use serde_json::{Value, json};

use crate::model::error::{Error, ErrorKind, Result};
use crate::model::event::{Cursor, Process};
use crate::model::phrase::Phrase;
use crate::model::time::Time;
use crate::system::env::Env;
use crate::system::files::resolve;
use crate::system::files::{FileEdit, Stamp};
use crate::system::process::ProcessList;

/// The first is the default.
pub static HOSTS: &[&dyn Host] =
    &[&claude::Claude, &codex::Codex, &gemini::Gemini, &opencode::OpenCode];

pub fn named(name: &str) -> Option<&'static dyn Host> {
    HOSTS.iter().copied().find(|host| host.name().eq_ignore_ascii_case(name))
}

/// As [`named`], with an error that lists the hosts.
pub fn find(name: &str) -> Result<&'static dyn Host> {
    named(name).ok_or_else(|| {
        let known = HOSTS.iter().map(|host| host.name()).collect::<Vec<_>>().join(", ");
        let message = crate::phrase!(
            "there is no host `{name}`; choose from {known}",
            "não existe o agente `{name}`; escolha entre {known}"
        );
        Error::new(ErrorKind::Usage, message)
    })
}

pub trait Host: Sync {
    /// Its command, and its name in ours.
    fn name(&self) -> &'static str;

    /// Its name for people.
    fn title(&self) -> &'static str;

    /// Reads a hook's input. None for an event that we have no use for.
    fn read_hook(&self, payload: &str, env: &Env) -> Result<Option<HookCall>>;

    /// What the hook prints for a reply that says something.
    fn write_reply(&self, call: &HookCall, reply: &Reply) -> String;

    /// How much the host passes on whole in reply to `call`, whose input was `payload`, if the reply
    /// is `context`.
    fn hook_room(&self, _call: &HookCall, _payload: &str, _context: &str, _env: &Env) -> Room {
        Room::UNLIMITED
    }

    /// How much of an MCP tool's result it passes on whole, if it cuts any and `client` is its name.
    fn mcp_room(&self, _client: &str) -> Option<Room> {
        None
    }

    /// What an MCP tool's `_meta` must hold for the host not to cut a long result.
    fn long_result_key(&self) -> Option<(&'static str, Value)> {
        None
    }

    /// Whether this process was started by the host's agent.
    fn caller(&self, env: &Env) -> Option<Caller>;

    /// What must change for the host to call us; nothing if it already does.
    fn wire(&self, wiring: &Wiring) -> Result<Wired>;

    /// What must change to take out all that [`wire`](Host::wire) put in.
    fn unwire(&self, wiring: &Wiring) -> Result<Vec<FileEdit>>;

    /// Each place from which the host would call us in the worktree, whoever wrote it.
    fn installed(&self, wiring: &Wiring) -> Vec<Installed>;

    /// A hook's input that says that a session has started in `folder`.
    fn sample_event(&self, folder: &str) -> String {
        json!({"session_id": "sample", "hook_event_name": "SessionStart", "cwd": folder})
            .to_string()
    }

    /// Whether wiring a project has to go in the user's own settings, and so reaches projects that
    /// never asked for it.
    fn wires_per_user(&self) -> bool {
        false
    }

    /// The command that opens the host in a terminal.
    fn launch(&self, launch: &Launch) -> Launched;

    /// Its way of working with nobody at the keyboard.
    fn headless(&self) -> &dyn headless::Headless;

    /// The sessions in the host's history that may have run under one of `roots`. Cheap: what it
    /// must open a file to learn, it keeps in `atlas` for the next call.
    fn transcripts(&self, atlas: &mut Atlas, roots: &[PathBuf], env: &Env) -> Vec<Transcript>;

    /// The folder that the session itself says it ran in. None for a subagent's or an empty one.
    fn transcript_folder(&self, transcript: &Transcript) -> Option<PathBuf>;

    /// False only if [`read_transcript`](Host::read_transcript) would find nothing. Cheap. `stamp`
    /// is that of the transcript's file.
    fn may_have_news(
        &self,
        _transcript: &Transcript,
        stamp: Stamp,
        cursor: &Cursor,
        read_at: Time,
    ) -> bool {
        stamp.bytes != cursor.offset + cursor.unfinished
            || stamp.changed > read_at.minus(Stamp::CLOCK_LAG)
            || subagents::have_news(cursor)
    }

    /// Hands what is past `cursor` to `sink`, in order and in bounded memory, and returns the new
    /// cursor: an equal one if nothing is new. Starts afresh if the transcript was replaced, which
    /// shows in the fingerprint.
    fn read_transcript(
        &self,
        transcript: &Transcript,
        cursor: &Cursor,
        sink: &mut dyn FnMut(Time, Report),
    ) -> Result<Cursor>;

    /// The live process of a session that no hook has seen, and that was last active at `last_at`.
    /// Where the host leaves no sign, it is any that was running in the session's folder by then.
    fn owner(
        &self,
        transcript: &Transcript,
        last_at: Time,
        live: &ProcessList,
        _env: &Env,
    ) -> Option<Process> {
        let mut earlier =
            live.running(self.name()).filter(|it| it.started_at() < last_at).peekable();
        earlier.peek()?;
        let folder = resolve(&self.transcript_folder(transcript)?);
        earlier.find(|it| it.folder().as_ref() == Some(&folder)).map(|it| it.identity())
    }

    /// Whether [`owner`](Host::owner) rests on a sign that the host leaves.
    fn shows_owner(&self) -> bool {
        false
    }

    /// Whether any process has the session open, where the host gives a way to tell that works
    /// from every PID namespace.
    fn is_open(&self, _transcript: &Transcript) -> Option<bool> {
        None
    }

    /// Where the user sits who caused `call`.
    fn window(&self, call: &HookCall) -> Window {
        Window { terminal: call.owner.as_ref().and_then(|owner| owner.terminal()), shared: false }
    }

    /// The folder of a project in which the host makes worktrees, such as those of subagents.
    fn worktrees_folder(&self) -> Option<&'static str> {
        None
    }

    /// Whether the host can load the skill `name` in the project at `root`.
    fn has_skill(&self, name: &str, root: &Path, env: &Env) -> bool;
}

/// The agent that started this process.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Caller {
    /// None where the host does not tell its commands.
    pub session: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Window {
    pub terminal: Option<String>,
    /// The session's process serves other windows too.
    pub shared: bool,
}

#[derive(Clone, Copy)]
pub struct Wiring<'a> {
    /// The worktree that we were asked in.
    pub root: &'a Path,
    /// Our own executable. Absolute.
    pub binary: &'a Path,
    /// For all of the user's projects, not this one alone.
    pub user_wide: bool,
    pub env: &'a Env,
}

#[derive(Debug, Default)]
pub struct Wired {
    pub edits: Vec<FileEdit>,
    /// What the user must still do in the host, such as trusting the hooks.
    pub steps_left: Vec<Phrase>,
}

/// Hooks of ours, as a host's file has them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Installed {
    pub file: PathBuf,
    pub by: Installer,
    /// The executable that they name. None if they leave it to `PATH`.
    pub binary: Option<PathBuf>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Installer {
    /// `init`, in the worktree at this root.
    Project(PathBuf),
    /// `init --user`.
    User,
    /// A person or a plugin, in a place that `init` does not write.
    Other,
}

impl Wiring<'_> {
    /// For this project, and for all of the user's.
    fn scopes(&self) -> [Self; 2] {
        [false, true].map(|user_wide| Self { user_wide, ..*self })
    }

    fn installer(&self) -> Installer {
        if self.user_wide { Installer::User } else { Installer::Project(self.root.to_owned()) }
    }
}

#[derive(Clone, Copy)]
pub struct Launch<'a> {
    pub wiring: Wiring<'a>,
    /// A short one. Our hook answers it with the brief.
    pub prompt: &'a str,
    /// Reopen this conversation instead of starting one.
    pub session: Option<&'a str>,
}

#[derive(Debug)]
pub struct Launched {
    pub command: Command,
    /// Whether our hooks will run: the host is wired, or took them for this run.
    pub hooked: bool,
}

/// A session in a host's own history.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Transcript {
    pub session: String,
    pub path: PathBuf,
}
