//! Codex.

mod calls;
mod config;
mod family;
mod headless;
mod home;
mod hook;
mod item;
mod limit;
mod processes;
mod prompt;
mod recent;
mod record;
mod script;
#[cfg(test)]
mod tests;
mod tool;
mod transcript;
mod wiring;

use std::path::{Path, PathBuf};

use super::{
    Atlas, Caller, HookCall, Host, Installed, Launch, Launched, Reply, Report, Room, Transcript,
    Window, Wired, Wiring, reply, subagents,
};
use crate::model::error::Result;
use crate::model::event::{Cursor, Process};
use crate::model::time::Time;
use crate::system::env::Env;
use crate::system::files::FileEdit;
use crate::system::process::ProcessList;

const NAME: &str = "codex";
const TITLE: &str = "Codex";

pub struct Codex;

impl Host for Codex {
    fn name(&self) -> &'static str {
        NAME
    }

    fn title(&self) -> &'static str {
        TITLE
    }

    fn read_hook(&self, payload: &str, env: &Env) -> Result<Option<HookCall>> {
        hook::read(payload, env)
    }

    /// Our command is a skill here, and so is typed with `$`.
    fn write_reply(&self, call: &HookCall, reply: &Reply) -> String {
        let notice = reply.notice.as_ref().map(|it| it.replace(" /rethread", " $rethread"));
        reply::write(call, &Reply { notice, ..reply.clone() })
    }

    /// In a subagent's shell the thread is its own, and the session its parent's.
    fn caller(&self, env: &Env) -> Option<Caller> {
        let session = env.var("CODEX_SESSION_ID").or_else(|| env.var("CODEX_THREAD_ID"));
        session.is_some().then_some(Caller { session })
    }

    fn hook_room(&self, call: &HookCall, _: &str, _: &str, env: &Env) -> Room {
        wiring::room(call, env)
    }

    /// It cuts any tool's result at 40,000 bytes, and in code mode counts those as escaped JSON.
    fn mcp_room(&self, client: &str) -> Option<Room> {
        (client == "codex-mcp-client").then_some(Room::of(32_000))
    }

    fn wire(&self, wiring: &Wiring) -> Result<Wired> {
        wiring::wire(wiring)
    }

    fn unwire(&self, wiring: &Wiring) -> Result<Vec<FileEdit>> {
        wiring::unwire(wiring)
    }

    /// A project's own hooks do not run in its linked worktrees.
    fn wires_per_user(&self) -> bool {
        true
    }

    fn installed(&self, wiring: &Wiring) -> Vec<Installed> {
        wiring::installed(wiring)
    }

    fn launch(&self, launch: &Launch) -> Launched {
        wiring::launch(launch)
    }

    fn headless(&self) -> &dyn super::headless::Headless {
        self
    }

    /// The history is filed by date, so any session may be the project's.
    fn transcripts(&self, _: &mut Atlas, _roots: &[PathBuf], env: &Env) -> Vec<Transcript> {
        home::transcripts(env)
    }

    fn transcript_folder(&self, transcript: &Transcript) -> Option<PathBuf> {
        home::transcript_folder(&transcript.path)
    }

    fn read_transcript(
        &self,
        transcript: &Transcript,
        cursor: &Cursor,
        sink: &mut dyn FnMut(Time, Report),
    ) -> Result<Cursor> {
        subagents::read(&family::Session::new(transcript), cursor, sink)
    }

    fn owner(
        &self,
        transcript: &Transcript,
        _: Time,
        live: &ProcessList,
        _: &Env,
    ) -> Option<Process> {
        processes::writer(&transcript.path, live)
    }

    fn shows_owner(&self) -> bool {
        true
    }

    fn is_open(&self, transcript: &Transcript) -> Option<bool> {
        processes::is_open(transcript)
    }

    fn window(&self, call: &HookCall) -> Window {
        processes::window(call)
    }

    fn has_skill(&self, name: &str, root: &Path, env: &Env) -> bool {
        home::has_skill(name, root, env)
    }
}
