//! Where Codex keeps the transcripts of a session's subagents: in its history, like any session's.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::path::PathBuf;

use super::replay::Replay;
use super::{home_of, latest_files};
use crate::hosts::Transcript;
use crate::hosts::history::subagents::SessionFiles;
use crate::hosts::history::{Sink, jsonl};
use crate::model::error::Result;
use crate::model::event::Cursor;

pub struct Session<'a> {
    transcript: &'a Transcript,
    /// Every thread's file. It is only listed for a session that has subagents.
    history: OnceCell<BTreeMap<String, PathBuf>>,
}

impl<'a> Session<'a> {
    pub fn new(transcript: &'a Transcript) -> Self {
        Self { transcript, history: OnceCell::new() }
    }
}

impl SessionFiles for Session<'_> {
    fn read_own(&self, cursor: &Cursor, sink: Sink) -> Result<Cursor> {
        jsonl::read(&self.transcript.path, cursor, Replay::new(self.transcript, sink))
    }

    fn path_of(&self, subagent: &str) -> Option<PathBuf> {
        let list = || home_of(&self.transcript.path).map(latest_files);
        let path = self.history.get_or_init(|| list().unwrap_or_default()).get(subagent);
        // A subagent's records may name the session that started it.
        path.filter(|_| subagent != self.transcript.session).cloned()
    }

    fn read_subagent(&self, transcript: &Transcript, sink: Sink) -> Result<Cursor> {
        jsonl::read(&transcript.path, &Cursor::default(), Replay::of_subagent(transcript, sink))
    }
}
