//! Gemini CLI's history: a folder for each project, with a JSONL transcript for each session.

mod document;
pub mod record;
mod replay;
pub mod tail;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use self::record::Record;
use crate::hosts::history::{History, Sink, jsonl};
use crate::hosts::{HistoryCache, Transcript};
use crate::model::error::Result;
use crate::model::event::Cursor;
use crate::system::env::Env;
use crate::system::files::{entries, read_text, resolve};

pub struct GeminiHistory;

impl History for GeminiHistory {
    fn transcripts(
        &self,
        cache: &mut HistoryCache,
        roots: &[PathBuf],
        env: &Env,
    ) -> Vec<Transcript> {
        let Some(home) = super::home::folder(env) else { return Vec::new() };
        let chats = |project: &Path| {
            entries(&project.join("chats"))
                .filter(|it| it.extension().is_some_and(|it| it == "jsonl" || it == "json"))
        };
        let may_be_ours = |project: &PathBuf| {
            let folder = marked_root(project)
                .or_else(|| chats(project).find_map(|path| transcript_folder(&path)));
            roots.iter().any(|root| match &folder {
                Some(folder) => resolve(folder).starts_with(root),
                None => is_named_after(project, root),
            })
        };
        let size = |path: &Path| path.metadata().map_or(0, |metadata| metadata.len());
        let mut found = BTreeMap::<String, PathBuf>::new();
        let projects = entries(&home.join("tmp")).filter(may_be_ours);
        let (mut documents, logs): (Vec<_>, Vec<_>) =
            projects.flat_map(|it| chats(&it)).partition(|it| document::is_one(it));
        // A document that was resumed has gone on in a log of the same name.
        let resumed = BTreeSet::from_iter(logs.iter().map(|it| it.file_stem()));
        documents.retain(|it| !resumed.contains(&it.file_stem()));
        for path in logs.into_iter().chain(documents) {
            let Some(session) = session_in(cache, &path) else { continue };
            // Resuming makes a second, empty file for the session, which a kill leaves behind.
            if found.get(&session).is_none_or(|other| size(other) < size(&path)) {
                found.insert(session, path);
            }
        }
        found.into_iter().map(|(session, path)| Transcript { session, path }).collect()
    }

    fn folder(&self, transcript: &Transcript) -> Option<PathBuf> {
        transcript_folder(&transcript.path)
    }

    fn read(&self, transcript: &Transcript, cursor: &Cursor, sink: Sink) -> Result<Cursor> {
        let cwd = transcript_folder(&transcript.path).unwrap_or_default();
        let (path, replay) = (&transcript.path, replay::Replay::new(cwd, sink));
        match document::is_one(path) {
            true => jsonl::read_opened(document::as_lines(path), path, cursor, replay),
            false => jsonl::read(path, cursor, replay),
        }
    }

    fn ran_in(&self, transcript: &Transcript, folder: &Path) -> bool {
        let path = &transcript.path;
        path.ancestors().nth(2).is_some_and(|project| is_named_after(project, folder))
            && is_own_document(path)
    }

    fn is_read_as_it_lies(&self, transcript: &Transcript) -> bool {
        !document::is_one(&transcript.path)
    }
}

/// Older releases name a project's folder by a digest of its root, and record the root nowhere.
fn is_named_after(project: &Path, root: &Path) -> bool {
    project.ends_with(hex::encode(Sha256::digest(root.as_os_str().as_encoded_bytes())))
}

/// Whether it is a document, and not a subagent's.
fn is_own_document(path: &Path) -> bool {
    document::is_one(path)
        && matches!(document::read(path, |it| it.kind.text() != "subagent"), Ok(Some(true)))
}

/// The answer can be cached, because a file's name holds the start of its session's id and so is
/// never reused by another session.
fn session_in(cache: &mut HistoryCache, path: &Path) -> Option<String> {
    cache.session_in(path).map(str::to_owned).or_else(|| {
        let session = match document::is_one(path) {
            true => document::read(path, |it| it.session_id.string()).ok()???,
            false => jsonl::find(path, |line| Record::parse(line)?.session_id.string())?,
        };
        cache.add_session(path, &session);
        Some(session)
    })
}

/// The first message lists the workspace. If the user has turned that off, a marker file names it.
fn transcript_folder(path: &Path) -> Option<PathBuf> {
    let marked = || marked_root(path.parent()?.parent()?);
    if document::is_one(path) {
        return marked().filter(|_| is_own_document(path));
    }
    let mut is_subagent = false;
    let opening = jsonl::find(path, |line| {
        let record = Record::parse(line)?;
        is_subagent |= record.session_kind.text() == "subagent";
        record.id.is_present().then(|| record.text())
    })?;
    let listed = || {
        let context = opening.strip_prefix("<session_context>")?;
        let first = context.split_once("**Workspace Directories:**\n  - ")?.1.lines().next()?;
        Some(PathBuf::from(first))
    };
    listed().or_else(marked).filter(|_| !is_subagent)
}

fn marked_root(project: &Path) -> Option<PathBuf> {
    let marker = read_text(&project.join(".project_root")).ok()??;
    Some(PathBuf::from(marker.trim())).filter(|root| root.is_absolute())
}
