//! The kept versions of one file, and bringing one of them back.

use std::path::Path;

use aho_corasick::AhoCorasick;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use crate::actions::selection::Selection;
use crate::model::error::{AtPath, Error, ErrorKind, Result};
use crate::model::event::{Act, Event};
use crate::model::id::JournalId;
use crate::model::path::ProjectPath;
use crate::model::time::Time;
use crate::model::version::Version;
use crate::phrase;
use crate::record::Reach;
use crate::store::Copying;
use crate::system::threads;
use crate::workspace::Workspace;
use crate::write::{self, no_copy};

/// An earlier version of a file that the store holds.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct KeptVersion {
    #[serde(serialize_with = "crate::model::time::as_text")]
    #[schemars(with = "String")]
    pub at: Time,
    pub bytes: usize,
    /// A step discarded it, the guard kept it, or a restart, undo or restore replaced it.
    pub rescued: bool,
    #[serde(skip)]
    version: Version,
}

/// The versions of `path` that can be brought back, the likeliest first: what was rescued, then
/// the rest, each newest first.
pub fn kept_versions(workspace: &Workspace, path: &Path) -> Result<Vec<KeptVersion>> {
    let path = file_named(workspace, path)?;
    let telling = AhoCorasick::new([json!(path).to_string(), json!("seated").to_string()]);
    let telling = telling.map_err(std::io::Error::other).at(&path.under(&workspace.repo.root))?;
    let journals = Vec::from_iter(workspace.store.journals()?.into_keys());
    let mut found = Vec::new();
    for versions in threads::map(&journals, |id| versions_in(workspace, id, &path, &telling)) {
        found.extend(versions?);
    }
    found.sort_by_key(|(rescued, at, _)| std::cmp::Reverse((*rescued, *at)));
    let now = workspace.store.capture(&workspace.repo.root, &path, Copying::No)?;
    let mut kept = Vec::<KeptVersion>::new();
    for (rescued, at, version) in found {
        let is_new =
            !version.same_content(&now) && !kept.iter().any(|it| it.version.same_content(&version));
        if let Some(content) =
            version.blob().filter(|_| is_new).and_then(|id| workspace.store.blob(id))
        {
            kept.push(KeptVersion { at, bytes: content.len(), rescued, version });
        }
    }
    Ok(kept)
}

/// Each version of `path` that `journal` names: whether it was rescued, and when. Only lines in
/// which `telling` finds something are parsed.
fn versions_in(
    workspace: &Workspace,
    journal: &JournalId,
    path: &ProjectPath,
    telling: &AhoCorasick,
) -> Result<Vec<(bool, Time, Version)>> {
    let (worktree, mut found) = (workspace.repo.worktree(), Vec::new());
    let mut is_here = worktree.is_empty();
    let find = |lines: &[u8]| telling.find(lines).map(|it| it.start());
    workspace.store.each_record_with(journal, find, |record| {
        let mut note = |named: &ProjectPath, version: &Version, rescued| {
            if is_here && named == path {
                found.push((rescued, record.at, version.clone()));
            }
        };
        match &record.event {
            Event::Whereabouts(whereabouts) => is_here = whereabouts.worktree == worktree,
            Event::Guarded { path, version, .. } => note(path, version, true),
            Event::Call(call) => call
                .writes
                .iter()
                .chain(&call.named)
                .for_each(|it| note(&it.path, &it.version, false)),
            Event::Result(result) => {
                result.writes.iter().for_each(|it| note(&it.path, &it.version, false))
            }
            Event::Looked(look) if look.worktree == worktree => {
                look.changes.iter().for_each(|it| note(&it.path, &it.before, it.discards))
            }
            Event::Snapshot(snapshot) => {
                snapshot.changes.iter().for_each(|it| note(&it.path, &it.before, false))
            }
            Event::Task { act: Act::WritingStateFiles { .. }, .. } => {}
            Event::Task { act, .. } => {
                act.swaps().iter().for_each(|it| note(&it.path, &it.before, true));
            }
            _ => {}
        }
    })?;
    Ok(found)
}

/// Brings back the `number`th of [`kept_versions`], counting from 1.
pub fn restore_version(workspace: &Workspace, path: &Path, number: usize) -> Result<KeptVersion> {
    let (versions, path) = (kept_versions(workspace, path)?, file_named(workspace, path)?);
    let Some(kept) = number.checked_sub(1).and_then(|index| versions.get(index)) else {
        let message = match versions.len() {
            0 => phrase!(
                "no other version of {path} is kept",
                "nenhuma outra versão de {path} está guardada"
            ),
            count => phrase!(
                "only {count} other version(s) of {path} are kept",
                "só {count} outra(s) versão(ões) de {path} estão guardadas"
            ),
        };
        return Err(Error::new(ErrorKind::NotFound, message).hint(phrase!(
            "Add --list to see what is kept.",
            "Acrescente --list para ver o que está guardado."
        )));
    };
    let (_lock, board) = write::lock_and_load(workspace, Reach::Journals)?;
    let swap = write::swap_to(&workspace.store, &workspace.repo, &path, &kept.version)?
        .ok_or_else(|| no_copy(&path))?;
    write::carry_out(
        workspace,
        &board,
        &write::stand_in_task(&workspace.repo, &path),
        Act::Restored { files: vec![swap] },
    )?;
    Ok(kept.clone())
}

/// `path` is as typed. It may lie in another repository that a task has worked in.
fn file_named(workspace: &Workspace, path: &Path) -> Result<ProjectPath> {
    let Selection(mut named) = Selection::new(workspace, &workspace.repo, &[path.to_owned()]);
    let is_in_a_repo =
        |it: &ProjectPath| it.leads_up() && workspace.repo.holding(it).0 != workspace.repo;
    named.pop_if(|it| is_in_a_repo(it)).map_or_else(|| workspace.relative(path), Ok)
}
