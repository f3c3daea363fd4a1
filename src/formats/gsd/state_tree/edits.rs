//! The edits that write, remove and archive GSD's files.

use std::fs;
use std::path::PathBuf;

use super::{Folder, StateTree};
use crate::formats::{Writing, conflict, dates};
use crate::model::error::{AtPath, Error, ErrorKind, Result};
use crate::model::id::digest;
use crate::phrase;
use crate::system::files::{self, FileEdit};

impl StateTree<'_> {
    /// As [`confined`](Self::confined), for a file to change. A conflict is the user's to resolve.
    fn changeable(&self, path: &str) -> Result<PathBuf> {
        let absolute = self.confined(path)?;
        if let Ok(Some(text)) = files::read_text(&absolute) {
            conflict::refuse(path, &text)?;
        }
        Ok(absolute)
    }

    pub fn write(&self, path: &str, content: impl Into<Vec<u8>>) -> Result<FileEdit> {
        Ok(FileEdit::write(self.changeable(path)?, content))
    }

    pub fn remove(&self, path: &str) -> Result<FileEdit> {
        Ok(FileEdit::remove(self.changeable(path)?))
    }

    /// Edits that move the file at `path`, if there is one, to where GSD does not look.
    fn archive(&self, path: &str, state: &Folder) -> Result<Vec<FileEdit>> {
        let absolute = self.changeable(path)?;
        // Text that is not UTF-8 is kept too; the other refusals stand.
        let content = match files::read_text(&absolute) {
            Ok(None) => return Ok(Vec::new()),
            Ok(Some(text)) => text.into_bytes(),
            Err(Error { kind: ErrorKind::Io { .. }, .. }) => fs::read(&absolute).at(&absolute)?,
            Err(error) => return Err(error),
        };
        let name = path.rsplit('/').next().unwrap_or_default().trim_start_matches('.');
        let (day, mark) = (dates::day(self.site.now), digest(&[path.as_bytes(), &content], 8));
        let copy = self.write(&state.join(&format!("archive/{day}-{mark}-{name}")), content)?;
        Ok(vec![copy, FileEdit::remove(absolute)])
    }

    /// Archives each of `paths`, and says so.
    pub fn set_aside(&self, paths: &[&str], state: &Folder) -> Result<Writing> {
        let (mut writing, mut moved) = (Writing::default(), Vec::new());
        for path in paths {
            let edits = self.archive(path, state)?;
            moved.extend((!edits.is_empty()).then_some(*path));
            writing.edits.extend(edits);
        }
        let (moved, archive) = (moved.join(", "), state.join("archive/"));
        writing.notice = (!moved.is_empty())
            .then(|| phrase!("Moved to {archive}: {moved}.", "Movido para {archive}: {moved}."));
        Ok(writing)
    }
}

/// Adds `edit`, in place of the removal of a file that was archived to make way for it.
pub fn put(writing: &mut Writing, edit: FileEdit) {
    match writing.edits.iter_mut().find(|earlier| earlier.path == edit.path) {
        Some(earlier) => *earlier = edit,
        None => writing.edits.insert(0, edit),
    }
}
