//! Claude Code's history: a folder for each project, with a JSONL transcript for each session.

mod memory;
mod prompts;
mod queue;
pub mod record;
mod replay;
mod subagents;

use std::path::{Path, PathBuf};

use super::home;
use crate::hosts::history::{self, History, OwnerFinder, Sink, jsonl};
use crate::hosts::json::fields;
use crate::hosts::{HistoryCache, Transcript};
use crate::model::error::Result;
use crate::model::event::{Cursor, Process};
use crate::system::env::Env;
use crate::system::files::{entries, resolve};
use crate::system::process::ProcessInfo;
use crate::system::threads;

/// The host cuts a longer name for a project's history here, and adds a hash.
const FOLDER_NAME_LIMIT: usize = 200;

pub struct ClaudeHistory;

impl History for ClaudeHistory {
    fn transcripts(
        &self,
        cache: &mut HistoryCache,
        roots: &[PathBuf],
        env: &Env,
    ) -> Vec<Transcript> {
        let Some(home) = home::folder(env) else { return Vec::new() };
        let names: Vec<String> = roots.iter().map(|root| history_name(root)).collect();
        let may_be_ours = |history: &PathBuf| {
            let name = history.file_name().unwrap_or_default().to_string_lossy();
            // The name is only a hint: its spelling has changed between releases, and one that the
            // user set may serve many projects.
            !name.starts_with('-')
                || names.iter().any(|ours| name.starts_with(ours))
                || files(history, "jsonl").find_map(|path| transcript_folder(&path)).is_some_and(
                    |folder| roots.iter().any(|root| resolve(&folder).starts_with(root)),
                )
        };
        let histories: Vec<_> = entries(&home.join("projects"))
            .filter(|history| !cache.is_foreign_folder(history))
            .collect();
        let mut found = Vec::new();
        for (history, is_ours) in histories.iter().zip(threads::map(&histories, may_be_ours)) {
            if is_ours {
                found.extend(files(history, "jsonl").filter_map(|path| {
                    Some(Transcript { session: path.file_stem()?.to_str()?.into(), path })
                }));
            } else {
                cache.add_foreign_folder(history);
            }
        }
        found.sort_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));
        found
    }

    fn folder(&self, transcript: &Transcript) -> Option<PathBuf> {
        transcript_folder(&transcript.path)
    }

    fn read(&self, transcript: &Transcript, cursor: &Cursor, sink: Sink) -> Result<Cursor> {
        history::subagents::read(&subagents::Session(transcript), cursor, sink)
    }

    fn owner_finder(&self) -> Option<OwnerFinder> {
        Some(|transcript, _, env| owner(&transcript.session, env))
    }
}

fn history_name(root: &Path) -> String {
    let spell = |unit| u8::try_from(unit).ok().filter(u8::is_ascii_alphanumeric).unwrap_or(b'-');
    let root = root.to_string_lossy();
    root.encode_utf16().take(FOLDER_NAME_LIMIT).map(spell).map(char::from).collect()
}

fn transcript_folder(path: &Path) -> Option<PathBuf> {
    fields! { #[serde(rename_all = "camelCase")] struct Record { cwd, is_sidechain } }

    jsonl::find(path, |line| {
        let record: Record = serde_json::from_slice(line).ok()?;
        let folder = PathBuf::from(record.cwd.string()?);
        Some((!record.is_sidechain.is_true()).then_some(folder))
    })?
}

/// The host keeps a note of each live session's process. A killed session leaves its note behind,
/// so the start time has to match too.
fn owner(session: &str, env: &Env) -> Option<Process> {
    files(&home::folder(env)?.join("sessions"), "json").find_map(|path| {
        let note = home::read_json(&path).filter(|note| note["sessionId"] == session)?;
        let process = ProcessInfo::of(note["pid"].as_u64()?.try_into().ok()?)?.identity();
        (note["procStart"].as_str()?.parse() == Ok(process.started)).then_some(process)
    })
}

fn files(folder: &Path, extension: &'static str) -> impl Iterator<Item = PathBuf> + use<> {
    entries(folder).filter(move |path| path.extension().is_some_and(|it| it == extension))
}
