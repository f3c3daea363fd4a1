//! A history with a folder for each project, named after its path, and a JSONL transcript for each
//! session, named after its id.

use std::path::{Path, PathBuf};

use super::jsonl;
use crate::hosts::json::fields;
use crate::hosts::{HistoryCache, Transcript};
use crate::system::files::{entries, resolve};
use crate::system::threads;

/// Claude Code cuts a longer name for a project's history here, and adds a hash.
const FOLDER_NAME_LIMIT: usize = 200;

/// The transcripts that may be of a project under `roots`. They lie at `inner` in each of the
/// folders in `base`.
pub fn transcripts(
    base: &Path,
    inner: &str,
    cache: &mut HistoryCache,
    roots: &[PathBuf],
) -> Vec<Transcript> {
    let names: Vec<String> = roots.iter().map(|root| dashed(&root.to_string_lossy())).collect();
    let sessions = |history: &Path| files(&history.join(inner), "jsonl");
    let may_be_ours = |history: &PathBuf| {
        let name = dashed(&history.file_name().unwrap_or_default().to_string_lossy());
        // The name is only a hint: its spelling has changed between releases, and one that the
        // user set may serve many projects.
        let spells_a_path = name.starts_with('-') || name.get(1..3) == Some("--");
        !spells_a_path
            // pi puts one more dash first, and makes the folder before any session is in it.
            || names.iter().any(|ours| name.starts_with(ours) || name[1..].starts_with(ours))
            || sessions(history)
                .find_map(|path| folder(&path))
                .is_some_and(|folder| roots.iter().any(|root| resolve(&folder).starts_with(root)))
    };
    let histories: Vec<_> = entries(base).filter(|it| !cache.is_foreign_folder(it)).collect();
    let mut found = Vec::new();
    for (history, is_ours) in histories.iter().zip(threads::map(&histories, may_be_ours)) {
        if is_ours {
            found.extend(sessions(history).filter_map(|path| {
                Some(Transcript { session: path.file_stem()?.to_str()?.into(), path })
            }));
        } else {
            cache.add_foreign_folder(history);
        }
    }
    found.sort_unstable_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));
    found
}

/// The folder that the transcript at `path` first names. None if it is a subagent's.
pub fn folder(path: &Path) -> Option<PathBuf> {
    origin(path).filter(|(_, is_subagents)| !is_subagents).map(|(folder, _)| folder)
}

pub fn is_subagents(path: &Path) -> bool {
    origin(path).is_some_and(|(_, is_subagents)| is_subagents)
}

fn origin(path: &Path) -> Option<(PathBuf, bool)> {
    fields! {
        #[serde(rename_all = "camelCase")]
        struct Record { cwd, is_sidechain, calling_session_id }
    }

    jsonl::find(path, |line| {
        let record: Record = serde_json::from_slice(line).ok()?;
        let is_subagents = record.is_sidechain.is_true() || record.calling_session_id.is_present();
        Some((record.cwd.string()?.into(), is_subagents))
    })
}

pub fn files(folder: &Path, extension: &'static str) -> impl Iterator<Item = PathBuf> + use<> {
    entries(folder).filter(move |path| path.extension().is_some_and(|it| it == extension))
}

fn dashed(path: &str) -> String {
    let spell = |unit| u8::try_from(unit).ok().filter(u8::is_ascii_alphanumeric).unwrap_or(b'-');
    path.encode_utf16().take(FOLDER_NAME_LIMIT).map(spell).map(char::from).collect()
}
