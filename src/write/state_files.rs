//! Keeping a format's state files in step with the record.

use std::path::PathBuf;

use crate::formats::{FORMATS, Format, Site, Writing};
use crate::load::{self, Board};
use crate::model::capsule::Capsule;
use crate::model::error::{AtPath, Result};
use crate::model::file_history::Ownership;
use crate::model::outline::{Outline, Update};
use crate::model::path::ProjectPath;
use crate::model::task::Task;
use crate::system::lock_file::LockFile;
use crate::workspace::Workspace;

/// Writes `update` to the capsule's state files, if it has any.
pub(crate) fn update_state_files(
    workspace: &Workspace,
    board: &Board,
    capsule: &Capsule,
    update: Update,
) -> Result<Writing> {
    // Noting a first step touches no file that the format's own tools write, and an agent waits for
    // it, so it takes no lock.
    let is_shared = capsule.outline.is_some() && !matches!(update, Update::Acted { .. });
    let _format_lock = if is_shared { lock_state_files(workspace, board)? } else { None };
    let writing = state_file_edits(workspace, board, capsule, update)?;
    workspace.store.apply(&writing.edits)?;
    Ok(writing)
}

/// Keeps a format's own writers out, from before its files are read until they are written.
pub(crate) fn lock_state_files(workspace: &Workspace, board: &Board) -> Result<Option<LockFile>> {
    let lock_file = |site: Site| FORMATS.iter().find_map(|format| format.lock_file(&site));
    let take = |path: PathBuf| LockFile::take(&path, &workspace.store.drafts_folder()).at(&path);
    load::sites(workspace, board.now).find_map(lock_file).map(take).transpose()
}

/// What `update` means for the capsule's state files; nothing if it has none.
pub(crate) fn state_file_edits(
    workspace: &Workspace,
    board: &Board,
    capsule: &Capsule,
    update: Update,
) -> Result<Writing> {
    let site = load::site_of(workspace, board);
    let found_in_format = capsule.outline.as_ref().and_then(|outline| {
        let format = format_of(outline)?;
        // The format gets its own reading back, with the paths as it gave them.
        let listed = format.read(&site).tasks.into_iter().find(|it| it.id == outline.id);
        let found = || format.find(&site, outline.id.as_str()).filter(|it| it.id == outline.id);
        Some((format, listed.or_else(found)?))
    });
    found_in_format.map_or_else(
        || Ok(Writing::default()),
        |(format, outline)| format.write(&site, &outline, update),
    )
}

/// The files that the task certainly changed, without those that are only a command's output.
pub(crate) fn changed_files(task: &Task) -> Vec<ProjectPath> {
    let ours = task
        .files
        .iter()
        .filter(|(_, file)| file.ownership == Ownership::Ours && !file.only_output);
    ours.map(|(path, _)| path.clone()).collect()
}

fn format_of(outline: &Outline) -> Option<&'static dyn Format> {
    FORMATS.iter().copied().find(|format| format.name() == outline.source)
}
