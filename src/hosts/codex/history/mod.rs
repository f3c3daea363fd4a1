//! Codex's history: a JSONL transcript for each session, filed by date.

mod calls;
pub mod item;
mod record;
mod replay;
pub mod script;
mod subagents;
pub mod tail;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use self::record::Record;
use super::processes;
use crate::hosts::history::{self, History, OwnerFinder, Sink, file, jsonl};
use crate::hosts::{HistoryCache, Transcript};
use crate::model::error::Result;
use crate::model::event::Cursor;
use crate::system::env::Env;
use crate::system::files::entries;

/// The history has a folder for the year, the month and the day.
const HISTORY_DEPTH: usize = 3;
/// The folder that archived sessions are moved to. It has no folders inside.
const ARCHIVE: &str = "archived_sessions";

pub struct CodexHistory;

impl History for CodexHistory {
    /// The history is filed by date, so any session may be the project's.
    fn transcripts(&self, _: &mut HistoryCache, _: &[PathBuf], env: &Env) -> Vec<Transcript> {
        let latest = super::home(env).into_iter().flat_map(|it| latest_files(&it));
        latest.map(|(session, path)| Transcript { session, path }).collect()
    }

    fn folder(&self, transcript: &Transcript) -> Option<PathBuf> {
        transcript_folder(&transcript.path)
    }

    fn read(&self, transcript: &Transcript, cursor: &Cursor, sink: Sink) -> Result<Cursor> {
        history::subagents::read(&subagents::Session::new(transcript), cursor, sink)
    }

    fn owner_finder(&self) -> Option<OwnerFinder> {
        Some(|transcript, live, _| processes::writer(&transcript.path, live))
    }

    fn is_open(&self, transcript: &Transcript) -> Option<bool> {
        processes::is_open(transcript)
    }
}

/// Codex's folder, which holds the history that `transcript` is filed in.
pub fn home_of(transcript: &Path) -> Option<&Path> {
    let is_archived = transcript.parent()?.ends_with(ARCHIVE);
    transcript.ancestors().nth(if is_archived { 2 } else { HISTORY_DEPTH + 2 })
}

/// Each session's file under `home`. A rewind goes on in a new file, so the latest stands for it.
fn latest_files(home: &Path) -> BTreeMap<String, PathBuf> {
    // While a file is there both plain and compressed, Codex goes by the plain one.
    fn rank(path: &Path) -> (Option<&str>, bool) {
        (plain_name(path), !file::is_compressed(path))
    }
    let mut latest = BTreeMap::<String, PathBuf>::new();
    for path in all_files(home) {
        let Some((session, _)) = ids(&path) else { continue };
        let known = latest.entry(session.to_owned()).or_default();
        if rank(&path) > rank(known) {
            *known = path;
        }
    }
    latest
}

/// The file with the id `file` among those of the same session as `transcript`.
fn earlier_part(transcript: &Transcript, file: &str) -> Option<PathBuf> {
    let is_it = |path: &PathBuf| ids(path) == Some((&transcript.session, file));
    all_files(home_of(&transcript.path)?).into_iter().find(is_it)
}

fn all_files(home: &Path) -> Vec<PathBuf> {
    let mut files = (0..=HISTORY_DEPTH).fold(vec![home.join("sessions")], |folders, _| {
        folders.iter().flat_map(|folder| entries(folder)).collect()
    });
    files.extend(entries(&home.join(ARCHIVE)));
    files
}

fn plain_name(path: &Path) -> Option<&str> {
    Some(path.file_name()?.to_str()?.trim_end_matches(file::COMPRESSED))
}

/// The session's id and the file's own, from `rollout-TIME-SESSION[_FILE].jsonl`.
fn ids(path: &Path) -> Option<(&str, &str)> {
    let name = plain_name(path)?.strip_prefix("rollout-")?.strip_suffix(".jsonl")?;
    let ids = name.get("0000-00-00T00-00-00-".len()..).filter(|ids| !ids.is_empty())?;
    Some(ids.split_once('_').unwrap_or((ids, ids)))
}

fn transcript_folder(path: &Path) -> Option<PathBuf> {
    jsonl::find_early(path, |line| {
        let meta = Record::parse(line)?.payload;
        let folder = PathBuf::from(meta.cwd.string()?);
        Some((!meta.is_of_subagent()).then_some(folder))
    })?
}
