//! Gemini CLI.

mod failure;
mod headless;
mod home;
mod hook;
mod record;
mod result;
mod room;
mod tail;
#[cfg(test)]
mod tests;
mod tool;
mod transcript;
mod wiring;

use std::path::{Path, PathBuf};

use super::{
    Atlas, Caller, HookCall, Host, Installed, Launch, Launched, Reply, Report, Room, Transcript,
    Wired, Wiring, jsonl,
};
use crate::model::error::Result;
use crate::model::event::Cursor;
use crate::model::time::Time;
use crate::system::env::Env;
use crate::system::files::FileEdit;

const NAME: &str = "gemini";
const TITLE: &str = "Gemini CLI";

pub struct Gemini;

impl Host for Gemini {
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
        hook::reply(call, reply)
    }

    fn caller(&self, env: &Env) -> Option<Caller> {
        env.var("GEMINI_CLI").map(|_| Caller { session: None })
    }

    fn hook_room(&self, call: &HookCall, payload: &str, context: &str, _: &Env) -> Room {
        room::of_hook(call, payload, context)
    }

    fn mcp_room(&self, client: &str) -> Option<Room> {
        (client == "gemini-cli-mcp-client").then_some(room::OF_MCP_RESULT)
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
        let cwd = home::transcript_folder(&transcript.path).unwrap_or_default();
        jsonl::read(&transcript.path, cursor, transcript::Replay::new(cwd, sink))
    }

    fn has_skill(&self, name: &str, root: &Path, env: &Env) -> bool {
        home::has_skill(name, root, env)
    }
}
