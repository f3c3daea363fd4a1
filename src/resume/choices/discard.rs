//! Discard: setting a task, or a damaged state file, aside. `undo` takes back either.

use std::path::PathBuf;

use crate::model::error::{AtPath, Result};
use crate::model::event::Act;
use crate::model::outline::Update;
use crate::model::status::Problem;
use crate::resume::{Project, Reach};
use crate::system::files::FileEdit;

impl Project {
    /// Archives the task, and leaves the work in the tree alone.
    pub fn discard(&self, name: &str, take_over: bool) -> Result<()> {
        let (_lock, board) = self.lock_and_load(Reach::Everything)?;
        let capsule = self.find(&board, name)?;
        self.refuse_if_not_free(&board, &capsule, take_over)?;
        let _theirs = self.lock_state_files(&board)?;
        let files = self.filed_swaps(&board, &capsule, Update::Discarded)?;
        // A crash is otherwise found only by looking, and `undo` would bring back an idle task.
        self.give_up_on(&board, &capsule.task, &[&board.lost[..], &board.unseen].concat())?;
        self.carry_out(&board, &capsule.task, Act::Discarded { files })?;
        self.release_sessions(&board, &capsule.task)
    }

    /// Sets an unreadable state file aside under a new name, which it returns.
    pub fn discard_damaged(&self, problem: &Problem) -> Result<PathBuf> {
        let (_lock, board) = self.lock_and_load(Reach::Journals)?;
        let path = self.repo.root.join(&problem.path);
        let archive = path.with_added_extension(format!("discarded.{}", board.now.0 / 1000));
        let content = std::fs::read(&path).at(&path)?;
        let edits = [FileEdit::write(archive.clone(), content), FileEdit::remove(path)];
        let files = self.swaps_for(&self.repo, &edits)?;
        self.carry_out(&board, &self.file_task(&problem.path), Act::Restored { files })?;
        Ok(archive)
    }
}
