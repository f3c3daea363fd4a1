//! What Codex keeps in its own folder: history and skills.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use super::record::{Meta, payload};
use crate::hosts::skim::patterns;
use crate::hosts::{Transcript, jsonl};
use crate::system::env::Env;
use crate::system::files::resolve;

/// The history has a folder for the year, the month and the day.
const HISTORY_DEPTH: usize = 3;
/// What a session says of itself comes before the system prompt, and within this many bytes.
const META_HEAD: usize = 2048;

patterns! {
    INSTRUCTIONS = r#","base_instructions":"#;
}

/// Codex follows links in its variable, and files the user's trust under the result.
pub fn folder(env: &Env) -> Option<PathBuf> {
    let named = env.path("CODEX_HOME").and_then(|path| std::path::absolute(path).ok());
    named.map(|path| resolve(&path)).or_else(|| Some(env.home()?.join(".codex")))
}

/// The history that `transcript` is filed in.
pub fn history_of(transcript: &Path) -> Option<&Path> {
    transcript.ancestors().nth(HISTORY_DEPTH + 1)
}

pub fn transcripts(env: &Env) -> Vec<Transcript> {
    let latest = folder(env).map(|home| latest_files(&home.join("sessions"))).unwrap_or_default();
    latest.into_iter().map(|(session, path)| Transcript { session, path }).collect()
}

/// Each session's file in `history`. A rewind goes on in a new file, so the latest stands for it.
pub fn latest_files(history: &Path) -> BTreeMap<String, PathBuf> {
    let mut latest = BTreeMap::<String, PathBuf>::new();
    for path in rollouts(history) {
        let Some((session, _)) = ids(&path) else { continue };
        let known = latest.entry(session.to_owned()).or_default();
        if path.file_name() > known.file_name() {
            *known = path;
        }
    }
    latest
}

/// The file with the id `file` among those of the same session as `transcript`.
pub fn earlier_part(transcript: &Transcript, file: &str) -> Option<PathBuf> {
    let is_it = |path: &PathBuf| ids(path) == Some((&transcript.session, file));
    rollouts(history_of(&transcript.path)?).into_iter().find(is_it)
}

fn rollouts(history: &Path) -> Vec<PathBuf> {
    let entries = |folder: PathBuf| fs::read_dir(folder).into_iter().flatten().flatten();
    (0..=HISTORY_DEPTH).fold(vec![history.to_owned()], |folders, _| {
        folders.into_iter().flat_map(entries).map(|entry| entry.path()).collect()
    })
}

/// The session's id and the file's own, from `rollout-TIME-SESSION[_FILE].jsonl`.
fn ids(path: &Path) -> Option<(&str, &str)> {
    let name = path.file_name()?.to_str()?.strip_prefix("rollout-")?.strip_suffix(".jsonl")?;
    let ids = name.get("0000-00-00T00-00-00-".len()..).filter(|ids| !ids.is_empty())?;
    Some(ids.split_once('_').unwrap_or((ids, ids)))
}

pub fn transcript_folder(path: &Path) -> Option<PathBuf> {
    let place = |line: &[u8]| {
        let meta: Meta = payload(line).ok()?;
        let folder = PathBuf::from(meta.cwd.string()?);
        Some((!meta.is_subagent()).then_some(folder))
    };
    let abridged = || {
        let mut head = Vec::with_capacity(META_HEAD);
        let file = path.is_file().then(|| File::open(path).ok())??;
        file.take(META_HEAD as u64).read_to_end(&mut head).ok()?;
        head.truncate(INSTRUCTIONS.find(&head)?);
        head.extend(b"}}");
        place(&head)
    };
    abridged().or_else(|| jsonl::find(path, place))?
}

pub fn has_skill(name: &str, root: &Path, env: &Env) -> bool {
    if matches!(name, "" | "." | "..") || name.contains(['/', '\\']) {
        return false;
    }
    let project = [".agents/skills", ".codex/skills"].map(|skills| root.join(skills));
    let own = folder(env).map(|home| [home.join("skills"), home.join("skills/.system")]);
    let shared = env.home().map(|home| home.join(".agents/skills"));
    let mut folders = project.into_iter().chain(own.into_iter().flatten()).chain(shared);
    folders.any(|skills| skills.join(name).join("SKILL.md").is_file())
}
