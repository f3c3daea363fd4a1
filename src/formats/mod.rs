//! Other systems' state files, read and written in place. A folder per format.

mod aigent;
mod aiox;
mod conflict;
pub mod dates;
pub mod gsd;
pub mod markdown;
mod moment;
mod stored;

use std::path::{Path, PathBuf};

use crate::model::error::Result;
use crate::model::event::Save;
use crate::model::id::TaskId;
use crate::model::outline::{Outline, Update};
use crate::model::phrase::Phrase;
use crate::model::status::Problem;
use crate::model::time::Time;
use crate::system::env::Env;
use crate::system::files::FileEdit;

pub static FORMATS: &[&dyn Format] = &[&gsd::Gsd, &aiox::Aiox, &aigent::Aigent];

/// A format only works out what to write. The caller locks, keeps copies for `undo`, and writes.
pub trait Format: Sync {
    /// The `source` of its tasks.
    fn name(&self) -> &'static str;

    /// The tasks that are open now, likeliest first. Nearly free in a project without the format.
    fn read(&self, site: &Site) -> Reading;

    /// The task that the user means by `name`: its id, its position or the start of one, or a
    /// file's name. It may be one that [`read`](Format::read) leaves out, finished ones included.
    fn find(&self, site: &Site, name: &str) -> Option<Outline>;

    fn write(&self, site: &Site, task: &Outline, update: Update) -> Result<Writing>;

    /// Gives a save that belongs to no format's task a place in this format, if that is its way.
    fn adopt(&self, _site: &Site, _save: &Save, _session: Option<&str>) -> Result<Option<Adopted>> {
        Ok(None)
    }

    /// The file that the format's own writers create for as long as they change its state.
    fn lock_file(&self, _site: &Site) -> Option<PathBuf> {
        None
    }
}

/// Where and when a format is asked.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    /// The folder that may hold state, with links resolved.
    pub root: &'a Path,
    pub env: &'a Env,
    pub now: Time,
}

#[derive(Debug, Default)]
pub struct Reading {
    pub tasks: Vec<Outline>,
    /// Damaged files, and stale ones that were passed over.
    pub problems: Vec<Problem>,
}

#[derive(Debug, Default)]
pub struct Writing {
    /// Made in order, so a new file comes before the removal of the one it replaces.
    pub edits: Vec<FileEdit>,
    /// When finishing: the commit message by the format's convention.
    pub commit_message: Option<String>,
    /// What the user must still do, or know.
    pub notice: Option<Phrase>,
}

/// A format's new task, and what must be written for it to exist.
#[derive(Debug)]
pub struct Adopted {
    pub task: TaskId,
    pub writing: Writing,
}
