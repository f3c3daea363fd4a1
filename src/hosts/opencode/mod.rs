//! OpenCode.

mod database;
mod headless;
mod history;
mod home;
mod hook;
mod message;
#[cfg(test)]
mod tests;
mod tool;
mod wiring;

use std::path::{Path, PathBuf};

use super::{
    Atlas, Caller, HookCall, Host, Installed, Launch, Launched, Reply, Report, Room, Transcript,
    Wired, Wiring,
};
use crate::model::error::Result;
use crate::model::event::Cursor;
use crate::model::time::Time;
use crate::system::env::Env;
use crate::system::files::{FileEdit, Stamp};

const NAME: &str = "opencode";
const TITLE: &str = "OpenCode";

pub struct OpenCode;

impl Host for OpenCode {
    fn name(&self) -> &'static str {
        NAME
    }

    fn title(&self) -> &'static str {
        TITLE
    }

    fn read_hook(&self, payload: &str, env: &Env) -> Result<Option<HookCall>> {
        hook::read(payload, env)
    }

    fn write_reply(&self, _: &HookCall, reply: &Reply) -> String {
        hook::reply(reply)
    }

    /// Our plugin tells commands their session; the host does not.
    fn caller(&self, env: &Env) -> Option<Caller> {
        let session = env.var("RETHREAD_OPENCODE_SESSION");
        (session.is_some() || env.var("OPENCODE").is_some()).then_some(Caller { session })
    }

    /// It cuts a result at 50 KiB or 2,000 lines.
    fn mcp_room(&self, client: &str) -> Option<Room> {
        (client == NAME).then_some(Room { bytes: 48_000, ..Room::COMMAND_OUTPUT })
    }

    fn wire(&self, wiring: &Wiring) -> Result<Wired> {
        wiring::wire(wiring)
    }

    fn unwire(&self, wiring: &Wiring) -> Result<Vec<FileEdit>> {
        Ok(Vec::from_iter(wiring::unwire(wiring)))
    }

    fn installed(&self, wiring: &Wiring) -> Vec<Installed> {
        wiring::installed(wiring)
    }

    fn sample_event(&self, folder: &str) -> String {
        serde_json::json!({"session_id": "sample", "event": "start", "cwd": folder}).to_string()
    }

    fn launch(&self, launch: &Launch) -> Launched {
        wiring::launch(launch)
    }

    fn headless(&self) -> &dyn super::headless::Headless {
        self
    }

    fn transcripts(&self, _: &mut Atlas, roots: &[PathBuf], env: &Env) -> Vec<Transcript> {
        home::databases(env).iter().flat_map(|path| history::sessions(path, roots)).collect()
    }

    fn transcript_folder(&self, transcript: &Transcript) -> Option<PathBuf> {
        history::folder(transcript)
    }

    fn may_have_news(&self, transcript: &Transcript, _: Stamp, cursor: &Cursor, _: Time) -> bool {
        history::may_have_news(transcript, cursor)
    }

    fn read_transcript(
        &self,
        transcript: &Transcript,
        cursor: &Cursor,
        sink: &mut dyn FnMut(Time, Report),
    ) -> Result<Cursor> {
        history::read(transcript, cursor, sink)
    }

    fn has_skill(&self, name: &str, root: &Path, env: &Env) -> bool {
        home::has_skill(name, root, env)
    }
}
