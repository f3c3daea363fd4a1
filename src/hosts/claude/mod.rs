//! Claude Code.

mod abridge;
mod family;
mod headless;
mod home;
mod hook;
mod job;
mod limit;
mod mcp;
mod memory;
mod prompt;
mod queue;
mod record;
mod result;
#[cfg(test)]
mod tests;
mod tool;
mod transcript;
mod wiring;

use std::path::{Path, PathBuf};

use super::{
    Atlas, Caller, HookCall, Host, Installed, Launch, Launched, Reply, Report, Room, Transcript,
    Wired, Wiring, reply, subagents,
};
use crate::model::error::Result;
use crate::model::event::{Cursor, Process};
use crate::model::time::Time;
use crate::system::env::Env;
use crate::system::files::FileEdit;
use crate::system::process::ProcessList;

const NAME: &str = "claude";
const TITLE: &str = "Claude Code";

pub struct Claude;

impl Host for Claude {
    fn name(&self) -> &'static str {
        NAME
    }

    fn title(&self) -> &'static str {
        TITLE
    }

    fn read_hook(&self, payload: &str, env: &Env) -> Result<Option<HookCall>> {
        hook::read(payload, env)
    }

    fn write_reply(&self, call: &HookCall, reply: &Reply) -> String {
        reply::write(call, reply)
    }

    /// The session's id in a command's environment follows `/clear` and `/branch`.
    fn caller(&self, env: &Env) -> Option<Caller> {
        let session = env.var("CLAUDE_CODE_SESSION_ID");
        (session.is_some() || env.var("CLAUDECODE").is_some()).then_some(Caller { session })
    }

    fn hook_room(&self, call: &HookCall, _: &str, _: &str, _: &Env) -> Room {
        wiring::room(&call.event)
    }

    /// Without it, a result of over 50,000 characters is replaced by a preview.
    fn long_result_key(&self) -> Option<(&'static str, serde_json::Value)> {
        Some(("anthropic/maxResultSizeChars", 200_000.into()))
    }

    fn wire(&self, wiring: &Wiring) -> Result<Wired> {
        wiring::wire(wiring)
    }

    fn unwire(&self, wiring: &Wiring) -> Result<Vec<FileEdit>> {
        wiring::unwire(wiring)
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

    fn transcripts(&self, atlas: &mut Atlas, roots: &[PathBuf], env: &Env) -> Vec<Transcript> {
        home::transcripts(atlas, roots, env)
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
        subagents::read(&family::Session(transcript), cursor, sink)
    }

    fn owner(
        &self,
        transcript: &Transcript,
        _: Time,
        _: &ProcessList,
        env: &Env,
    ) -> Option<Process> {
        home::owner(&transcript.session, env)
    }

    fn shows_owner(&self) -> bool {
        true
    }

    fn worktrees_folder(&self) -> Option<&'static str> {
        Some(".claude/worktrees")
    }

    fn has_skill(&self, name: &str, root: &Path, env: &Env) -> bool {
        home::has_skill(name, root, env)
    }
}
