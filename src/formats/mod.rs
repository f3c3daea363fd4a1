//! Other systems' state files, read and written in place.
//!
//! Each format has a folder, and implements [`Format`]. It reads its files into [`Outline`]s, which
//! its `describe` code fills in, and turns an [`Update`] into edits. The files beside the folders
//! hold what the formats share.

mod aigent;
mod aiox;
mod conflict;
mod dates;
mod file_time;
mod gsd;
mod markdown;
mod state_files;
#[cfg(test)]
mod testing;

use std::collections::HashSet;
use std::hash::Hash;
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

    /// Makes a new task of this format for a save that belongs to none. Only a format that keeps
    /// every save does so.
    fn adopt(&self, _site: &Site, _save: &Save, _session: Option<&str>) -> Result<Option<Adopted>> {
        Ok(None)
    }

    /// The file that the format's own writers create for as long as they change its state.
    fn lock_file(&self, _site: &Site) -> Option<PathBuf> {
        None
    }
}

/// The project and the time that a format is asked about.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    /// The folder that may hold state, with links resolved.
    pub root: &'a Path,
    pub env: &'a Env,
    pub now: Time,
}

/// What a format's files say.
#[derive(Debug, Default)]
pub struct Reading {
    pub tasks: Vec<Outline>,
    /// Damaged files, and stale ones that were passed over.
    pub problems: Vec<Problem>,
}

/// The changes that a format's files need.
#[derive(Debug, Default)]
pub struct Writing {
    /// Made in order, so a new file comes before the removal of the one it replaces.
    pub edits: Vec<FileEdit>,
    /// When finishing: the commit message by the format's convention.
    pub commit_message: Option<String>,
    /// What the user must still do, or know.
    pub notice: Option<Phrase>,
}

impl Writing {
    /// Changes no file, and tells the user why.
    fn notice(notice: Phrase) -> Self {
        Self { notice: Some(notice), ..Self::default() }
    }
}

/// A format's new task, and what must be written for it to exist.
#[derive(Debug)]
pub struct Adopted {
    pub task: TaskId,
    pub writing: Writing,
}

/// The first of `items` with each key, in their order.
fn distinct_by<T, K: Eq + Hash>(items: impl IntoIterator<Item = T>, key: fn(&T) -> K) -> Vec<T> {
    let mut seen = HashSet::new();
    items.into_iter().filter(|item| seen.insert(key(item))).collect()
}

fn distinct<T: Clone + Eq + Hash>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    distinct_by(items, T::clone)
}
