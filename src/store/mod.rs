//! The store: journals, copies of files, and caches that can be rebuilt from the journals.

mod attachments;
mod blobs;
mod cache;
mod erase;
mod faults;
mod import;
mod journal;
mod lines;
mod outbox;
mod places;
mod replay;
mod seal;
mod sweep;
#[cfg(test)]
mod tests;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

pub use blobs::{Copying, LARGEST_COPY};
pub use erase::Erasing;
pub use faults::Fault;
pub use import::Import;
pub use journal::Journal;
pub use places::{Damage, Extent};
pub use replay::Replay;
pub use sweep::is_older;

use crate::model::error::{AtPath, Error, ErrorKind, Result};
use crate::model::id::{JournalId, digest};
use crate::phrase;
use crate::system::files::{self, absent_is_none};
use crate::system::{self, lock};

/// The version of the store's layout and of its records.
pub const FORMAT: u32 = 1;

const LOCK_PATIENCE: Duration = Duration::from_secs(10);
/// The first handler may have long transcripts to read. A host ends a hook after 30 seconds.
const ANSWER_PATIENCE: Duration = Duration::from_secs(28);

#[derive(Clone, Debug)]
pub struct Store {
    folder: PathBuf,
    drafts: import::Drafts,
}

/// Held until dropped.
#[must_use]
pub struct Lock(#[expect(dead_code, reason = "closing the file releases the lock")] File);

impl Store {
    /// Makes nothing. A store of a later release is refused, so that we never write into it.
    pub fn open(folder: PathBuf) -> Result<Self> {
        let marker = folder.join("format");
        let format = absent_is_none(fs::read_to_string(&marker)).at(&marker)?;
        match format.and_then(|text| text.trim().parse::<u32>().ok()) {
            Some(format) if format > FORMAT => Err(newer_format(&marker, format)),
            _ => Ok(Self { folder, drafts: import::Drafts::default() }),
        }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn exists(&self) -> bool {
        self.folder.is_dir()
    }

    /// Makes whatever is missing of the layout.
    pub fn create(&self) -> Result<()> {
        let make = |name| files::make_private_folder(&self.folder.join(name));
        make("").map_err(explain_read_only)?;
        // The ignore file keeps a store made outside git from being committed after a `git init`.
        for (name, content) in [(".gitignore", "*\n".to_owned()), ("format", format!("{FORMAT}\n"))]
        {
            let path = self.folder.join(name);
            if !path.exists() {
                files::replace(&path, content.as_bytes(), Some(0o600))
                    .map_err(explain_read_only)?;
            }
        }
        // These come last: it is a missing folder that has the next writer finish the layout.
        ["cache", "blobs", "live", "journals"]
            .into_iter()
            .try_for_each(make)
            .map_err(explain_read_only)
    }

    /// Where a file of the user's is written before it is renamed into its place.
    pub fn drafts_folder(&self) -> PathBuf {
        self.folder.join("live")
    }

    /// Makes `edits` to the user's files, each in one step.
    pub fn apply(&self, edits: &[files::FileEdit]) -> Result<()> {
        edits.iter().try_for_each(|edit| edit.apply_via(Some(&self.drafts_folder())))
    }

    /// Lets one command at a time decide and record something about a task.
    pub fn lock(&self) -> Result<Lock> {
        self.lock_named("tasks")
    }

    /// Lets the handlers of one of `session`'s events answer one at a time.
    pub fn lock_answer(&self, session: &JournalId) -> Result<Lock> {
        self.lock_within(&format!("{session}.answer"), ANSWER_PATIENCE)
    }

    pub fn lock_named(&self, name: &str) -> Result<Lock> {
        self.lock_within(name, LOCK_PATIENCE)
    }

    fn lock_within(&self, name: &str, patience: Duration) -> Result<Lock> {
        let path = self.live_path(&format!("{name}.lock"));
        let file = self.open_private(&path, files::private().write(true))?;
        lock::exclusive(&file, patience).at(&path)?;
        Ok(Lock(file))
    }

    /// Whether some process holds the lock `name` at this moment.
    pub fn is_locked(&self, name: &str) -> bool {
        let file = File::open(self.live_path(&format!("{name}.lock")));
        file.is_ok_and(|file| file.try_lock_shared().is_err())
    }

    /// Says that a snapshot of `session` is on its way, for as long as any process has the file.
    pub fn announce_snapshot(&self, session: &JournalId) -> Result<File> {
        let path = self.live_path(&format!("{session}.snapshot"));
        let file = self.open_private(&path, files::private().write(true))?;
        file.lock_shared().at(&path)?;
        Ok(file)
    }

    /// Returns once no snapshot of `session` is on its way, or after `patience`.
    pub fn await_snapshots(&self, session: &JournalId, patience: Duration) {
        if let Ok(file) = File::open(self.live_path(&format!("{session}.snapshot"))) {
            // Going on without it is safe: a late snapshot is never taken for a baseline.
            lock::exclusive(&file, patience).ok();
        }
    }

    /// The journal of what is done in this checkout outside any agent.
    pub fn terminal_journal(&self) -> Result<JournalId> {
        Ok(JournalId::new(JournalId::TERMINAL, &self.machine()?))
    }

    /// This store's name. It is unique, so that no two machines ever write the same journal or ref.
    pub fn machine(&self) -> Result<String> {
        let path = self.folder.join("machine");
        if !path.exists() {
            self.create()?;
            let _one_name = self.lock_named("machine")?;
            let seed = format!("{:?}{}{}", system::now(), std::process::id(), path.display());
            if !path.exists() {
                files::replace(&path, digest(&[seed.as_bytes()], 32).as_bytes(), Some(0o600))?;
            }
        }
        // A copy of the project, as in a container image, has the same file under another inode.
        let inode = files::Stamp::of(&path).map_or(0, |stamp| stamp.inode);
        Ok(digest(&[&fs::read(&path).at(&path)?, &inode.to_le_bytes()], 12))
    }

    /// Whether the flag `name` is set. Flags hold choices, such as which hosts were wired.
    pub fn has_flag(&self, name: &str) -> bool {
        self.folder.join(format!("{name}.flag")).exists()
    }

    pub fn set_flag(&self, name: &str, set: bool) -> Result<()> {
        let path = self.folder.join(format!("{name}.flag"));
        if set {
            self.open_private(&path, files::private().write(true)).map(drop)
        } else {
            files::FileEdit::remove(path).apply()
        }
    }

    fn live_path(&self, name: &str) -> PathBuf {
        self.folder.join("live").join(name)
    }

    /// Opens a file of the store, making the layout only if that turns out to be needed.
    fn open_private(&self, path: &Path, options: &fs::OpenOptions) -> Result<File> {
        match absent_is_none(options.open(path)).at(path).map_err(explain_read_only)? {
            Some(file) => Ok(file),
            None => self.create().and_then(|()| options.open(path).at(path)),
        }
    }
}

fn newer_format(path: &Path, format: u32) -> Error {
    let path = path.display();
    let message = phrase!(
        "{path} is in format {format}, and this release reads up to {FORMAT}; it was left untouched",
        "{path} está no formato {format}, e esta versão lê até o {FORMAT}; nada foi alterado"
    );
    Error::new(ErrorKind::NewerFormat, message)
        .hint(phrase!("Upgrade rethread.", "Atualize o rethread."))
}

fn explain_read_only(error: Error) -> Error {
    if !error.is_read_only() {
        return error;
    }
    error.hint(phrase!(
        "The store cannot be written from here. An agent in a sandbox saves with rethread's MCP tools.",
        "Não é possível gravar no armazenamento daqui. Um agente em sandbox salva com as ferramentas MCP do rethread."
    ))
}
