//! Copilot CLI's history: a folder for each session, with a JSONL transcript in it. The host
//! writes that late, so a kill may lose its last records.

pub mod record;
mod replay;
pub mod tail;

use std::path::PathBuf;

use self::record::Record;
use super::{COPILOT, home};
use crate::hosts::history::{History, OwnerFinder, Sink, jsonl};
use crate::hosts::{HistoryCache, Transcript};
use crate::model::error::Result;
use crate::model::event::{Cursor, Process};
use crate::system::env::Env;
use crate::system::files::entries;
use crate::system::process::ProcessList;

pub struct CopilotHistory;

impl History for CopilotHistory {
    /// A path says nothing of the project, so the caller asks each session once for its folder.
    fn transcripts(&self, cache: &mut HistoryCache, _: &[PathBuf], env: &Env) -> Vec<Transcript> {
        let transcript = |folder: PathBuf| {
            let session = folder.file_name()?.to_str()?.to_owned();
            Some(Transcript { session, path: folder.join(home::TRANSCRIPT) })
        };
        let folders = home::sessions(env).into_iter().flat_map(|it| entries(&it));
        folders
            .filter_map(transcript)
            .filter(|it| !cache.is_foreign(it) && it.path.exists())
            .collect()
    }

    fn folder(&self, transcript: &Transcript) -> Option<PathBuf> {
        jsonl::find(&transcript.path, |line| Record::parse(line)?.folder())
    }

    fn read(&self, transcript: &Transcript, cursor: &Cursor, sink: Sink) -> Result<Cursor> {
        let cwd = self.folder(transcript).unwrap_or_default();
        jsonl::read(&transcript.path, cursor, replay::Replay::new(&transcript.path, cwd, sink))
    }

    fn owner_finder(&self) -> Option<OwnerFinder> {
        Some(lock_holder)
    }
}

/// A kill leaves the lock behind, and its number may be given to another process.
fn lock_holder(transcript: &Transcript, live: &ProcessList, _: &Env) -> Option<Process> {
    let holds = |pid| transcript.path.with_file_name(format!("inuse.{pid}.lock")).exists();
    live.running(COPILOT.name).find(|it| holds(it.pid)).map(|it| it.identity())
}
