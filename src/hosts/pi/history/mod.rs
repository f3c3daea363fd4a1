//! pi's history: a folder for each project, with a JSONL file for each session. A file's entries
//! form a tree, as the user can go back to any of them and carry on from there.

mod replay;
mod tree;

use std::path::{Path, PathBuf};

use super::message::Message;
use crate::hosts::history::{History, Sink, by_project, jsonl};
use crate::hosts::json::fields;
use crate::hosts::{HistoryCache, Host, Transcript};
use crate::model::error::Result;
use crate::model::event::Cursor;
use crate::system::env::Env;

fields! {
    #[serde(rename_all = "camelCase")]
    struct Entry {
        #[serde(rename = "type")] kind, id, parent_id, timestamp, parent_session, summary, name,
        provider, model_id;
        message: Message<'a>,
    }
}

pub struct TreeHistory {
    pub host: &'static Host,
    /// Where the sessions of some roots may be, either directly or in a folder for each project.
    pub folders: fn(&[PathBuf], &Env) -> Vec<PathBuf>,
}

impl History for TreeHistory {
    fn transcripts(
        &self,
        cache: &mut HistoryCache,
        roots: &[PathBuf],
        env: &Env,
    ) -> Vec<Transcript> {
        let mut paths = Vec::new();
        for folder in (self.folders)(roots, env) {
            let grouped = by_project::transcripts(&folder, "", cache, roots).into_iter();
            paths.extend(grouped.map(|it| it.path).chain(by_project::files(&folder, "jsonl")));
        }
        paths.sort();
        paths.dedup();
        let named = |path: PathBuf| Some(Transcript { session: session_in(&path)?.into(), path });
        paths.into_iter().filter_map(named).collect()
    }

    fn folder(&self, transcript: &Transcript) -> Option<PathBuf> {
        by_project::folder(&transcript.path)
    }

    fn read(&self, transcript: &Transcript, cursor: &Cursor, sink: Sink) -> Result<Cursor> {
        let cwd = self.folder(transcript).unwrap_or_default();
        jsonl::read(&transcript.path, cursor, replay::Replay::new(self.host, transcript, cwd, sink))
    }
}

/// A file is named `TIME_ID.jsonl`.
fn session_in(path: &Path) -> Option<&str> {
    Some(path.file_stem()?.to_str()?.split_once('_')?.1)
}
