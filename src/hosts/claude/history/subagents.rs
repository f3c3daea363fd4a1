//! Where Claude Code keeps the transcripts of a session's subagents.

use std::path::PathBuf;

use super::replay::{Replay, TranscriptOf};
use crate::hosts::Transcript;
use crate::hosts::history::subagents::SessionFiles;
use crate::hosts::history::{Sink, jsonl};
use crate::model::error::Result;
use crate::model::event::Cursor;
use crate::system::files::entries;

pub struct Session<'a>(pub &'a Transcript);

impl Session<'_> {
    fn folder(&self) -> PathBuf {
        self.0.path.with_extension("").join("subagents")
    }
}

impl SessionFiles for Session<'_> {
    fn read_own(&self, cursor: &Cursor, sink: Sink) -> Result<Cursor> {
        let whose =
            if self.folder().is_dir() { TranscriptOf::Session } else { TranscriptOf::LoneSession };
        jsonl::read(&self.0.path, cursor, Replay::new(whose, sink))
    }

    /// The session's own records name a subagent only once it has returned.
    fn listed(&self) -> Vec<String> {
        let id = |path: PathBuf| {
            let name = path.file_name()?.to_str()?;
            Some(name.strip_prefix("agent-")?.strip_suffix(".jsonl")?.to_owned())
        };
        entries(&self.folder()).filter_map(id).collect()
    }

    fn path_of(&self, subagent: &str) -> Option<PathBuf> {
        // The host's own helpers, such as the writer of a summary, have a dash in their ids.
        let is_plain = subagent.bytes().all(|it| it.is_ascii_alphanumeric());
        let name = is_plain.then(|| format!("agent-{subagent}.jsonl"))?;
        // Older releases keep it beside the session's.
        [self.folder().join(&name), self.0.path.with_file_name(&name)]
            .into_iter()
            .find(|it| it.is_file())
    }

    fn read_subagent(&self, transcript: &Transcript, sink: Sink) -> Result<Cursor> {
        jsonl::read(&transcript.path, &Cursor::default(), Replay::new(TranscriptOf::Subagent, sink))
    }
}
