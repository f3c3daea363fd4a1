//! The one cache per user, which lets lists and search cover every project. It is private, holds
//! only masked text, and no hook reads or writes it.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use borsh::{BorshDeserialize, BorshSerialize};

use super::replay::build_name;
use super::{checksum, is_older};
use crate::model::error::Result;
use crate::model::id::{JournalId, digest};
use crate::system::env::Env;
use crate::system::files::{self, entries, is_open_to_others};

/// Holds a shelf for each project.
const PROJECTS: &str = "projects";
/// Holds a note for each project that has a store, with that project's folder in it.
const STORES: &str = "stores";
/// Holds an empty file, named by a hash, for each session in which a task was forgotten.
const FORGOTTEN: &str = "forgotten";
/// How long a note is kept once its project is gone.
const MISSED_FOR: Duration = Duration::from_secs(7 * 24 * 60 * 60);
/// An older draft was left by a command that was cut off.
const LONGEST_WRITE: Duration = Duration::from_secs(10 * 60);

/// A folder of the cache. Losing any of it costs only time, so a failed write is ignored.
#[derive(Clone, Debug)]
pub struct UserCache {
    /// None where the user has no home, or others may open the folder.
    top: Option<PathBuf>,
    shelf: PathBuf,
    build: String,
}

impl UserCache {
    /// Makes nothing.
    pub fn open(env: &Env) -> Self {
        let top = env.cache_folder().filter(|folder| !is_open_to_others(folder));
        Self { top, shelf: PathBuf::new(), build: build_name() }
    }

    /// The part for the project whose store is, or would be, at `store_folder`.
    pub fn shelf(&self, store_folder: &Path) -> Self {
        self.shelf_named(name_for(store_folder).as_ref())
    }

    /// The part of each project that has one.
    pub fn shelves(&self) -> Vec<Self> {
        let folders = self.top.iter().flat_map(|top| entries(&top.join(PROJECTS)));
        folders.filter_map(|it| Some(self.shelf_named(it.file_name()?.as_ref()))).collect()
    }

    fn shelf_named(&self, name: &Path) -> Self {
        Self { shelf: Path::new(PROJECTS).join(name), ..self.clone() }
    }

    /// Tells one shelf from another.
    pub fn name(&self) -> &Path {
        &self.shelf
    }

    /// None unless it is whole, and was kept by this build.
    pub fn read<T: BorshDeserialize>(&self, name: &str) -> Option<T> {
        let file = File::open(self.folder()?.join(name)).ok()?;
        let bytes = file.metadata().ok()?.len();
        checksum::read(&self.build, file, bytes)
    }

    pub fn keep(&self, name: &str, value: &impl BorshSerialize) {
        let keep = || {
            let folder = self.folder()?;
            let cutoff = crate::system::now().minus(LONGEST_WRITE);
            let abandoned =
                entries(&folder).filter(|it| files::is_draft(it) && is_older(it, cutoff));
            abandoned.for_each(|draft| drop(fs::remove_file(draft)));
            let draft = || files::draft_in(&folder).ok();
            let draft = draft().or_else(|| self.make(&self.shelf).and_then(|_| draft()))?;
            files::keep_as(checksum::write(&self.build, value, draft).ok()?, &folder.join(name))
                .ok()
        };
        keep();
    }

    pub fn discard(&self, name: &str) {
        self.folder().map(|folder| fs::remove_file(folder.join(name)));
    }

    /// Removes this part, and all that it holds.
    pub fn remove(&self) -> Result<()> {
        self.folder().map_or(Ok(()), |folder| files::remove_all(&folder))
    }

    /// Removes all that tells of any task, also from a folder that others may open. Only the
    /// projects' paths stay.
    pub fn clear(env: &Env) -> Result<()> {
        env.cache_folder().map_or(Ok(()), |top| files::remove_all(&top.join(PROJECTS)))
    }

    /// Notes that the project at `root` has a store, as no host's history may lead there.
    pub fn note_store(&self, root: &Path) {
        let (Some(top), Some(text)) = (&self.top, root.to_str()) else { return };
        // It is written in place, so that a kill leaves no draft. A torn note is written again.
        let note = top.join(STORES).join(name_for(root));
        if !fs::read_to_string(&note).is_ok_and(|noted| noted == text)
            && self.make(STORES.as_ref()).is_some()
            && let Ok(mut file) = files::private().write(true).truncate(true).open(note)
        {
            file.write_all(text.as_bytes()).ok();
        }
    }

    /// Notes that a task of `session` was forgotten. The store says so too, but it goes with its project.
    pub fn note_forgotten(&self, session: &JournalId) {
        let note =
            |folder: PathBuf| File::create(folder.join(name_for(session.to_string().as_ref())));
        self.make(FORGOTTEN.as_ref()).map(note);
    }

    /// The test of whether [`note_forgotten`](Self::note_forgotten) was called for a session.
    pub fn forgotten(&self) -> impl Fn(&JournalId) -> bool + use<> {
        let notes = self.top.iter().flat_map(|top| entries(&top.join(FORGOTTEN)));
        let names = HashSet::<_>::from_iter(
            notes.filter_map(|it| Some(it.file_name()?.to_str()?.to_owned())),
        );
        move |session| !names.is_empty() && names.contains(&name_for(session.to_string().as_ref()))
    }

    /// The folders that were noted. One that has been gone for a week is dropped.
    pub fn noted_stores(&self) -> Vec<PathBuf> {
        let notes = self.top.iter().flat_map(|top| entries(&top.join(STORES)));
        let root_in = |note: PathBuf| {
            let root = PathBuf::from(fs::read_to_string(&note).ok()?);
            let missed = note.with_extension("missed");
            if root.try_exists().unwrap_or(true) {
                fs::remove_file(missed).ok();
            } else if !missed.exists() {
                File::create(missed).ok();
            } else if is_older(&missed, crate::system::now().minus(MISSED_FOR)) {
                fs::remove_file(note).and_then(|()| fs::remove_file(missed)).ok();
                return None;
            }
            Some(root).filter(|root| root.is_absolute())
        };
        notes.filter(|note| note.extension().is_none()).filter_map(root_in).collect()
    }

    fn folder(&self) -> Option<PathBuf> {
        Some(self.top.as_ref()?.join(&self.shelf))
    }

    fn make(&self, part: &Path) -> Option<PathBuf> {
        let top = self.top.as_ref()?;
        let mut folder = top.clone();
        files::make_private_folder(top.parent()?).ok()?;
        files::make_private_folder(top).ok()?;
        for name in part {
            folder.push(name);
            files::make_private_folder(&folder).ok()?;
        }
        Some(folder)
    }
}

fn name_for(path: &Path) -> String {
    digest(&[path.as_os_str().as_encoded_bytes()], 16)
}
