//! The store: journals, copies of files, and caches that can be rebuilt from the journals.

mod attachments;
mod blobs;
mod cache;
mod checksum;
mod erase;
mod faults;
mod import;
mod journal;
mod lines;
mod listings;
mod locations;
mod locks;
mod outbox;
mod recent;
mod replay;
mod sweep;
#[cfg(test)]
mod tests;
mod user_cache;

use std::fs::{self, File};
use std::path::{Path, PathBuf};

pub use blobs::{Copying, LARGEST_COPY, STORE_CEILING};
pub use erase::Erasing;
pub use faults::Fault;
pub use import::{Import, JournalCopies};
pub use journal::Journal;
pub use locations::{Damage, JournalFile};
pub use locks::{Chore, Lock};
pub use recent::FEW_SESSIONS;
pub use replay::Replay;
pub use sweep::is_older;
pub use user_cache::UserCache;

use crate::model::error::{AtPath, Error, ErrorKind, Result};
use crate::model::id::{JournalId, digest};
use crate::phrase;
use crate::system::files::{self, FileId, absent_is_none};
use crate::system::{self, access};

/// The version of the store's layout and of its records.
pub const FORMAT: u32 = 1;

#[derive(Clone, Debug)]
pub struct Store {
    folder: PathBuf,
    drafts: import::Drafts,
    /// Whatever is recorded stays in memory, and no journal on disk changes.
    is_in_memory: bool,
    /// It stands in for a store that the project does not have, and that must not be made.
    is_stand_in: bool,
    allowance: locks::Allowance,
}

impl Store {
    /// Makes nothing. A store of a later release is refused, so that we never write into it.
    pub fn open(folder: PathBuf) -> Result<Self> {
        let marker = folder.join("format");
        // Each record has its version too, so a marker that cannot be read is no loss.
        let format = fs::read_to_string(&marker).ok();
        match format.and_then(|text| text.trim().parse::<u32>().ok()) {
            Some(format) if format > FORMAT => Err(newer_format(&marker, format)),
            _ => Ok(Self {
                folder,
                drafts: Default::default(),
                is_in_memory: false,
                is_stand_in: false,
                allowance: None,
            }),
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
                files::replace_private(&path, content.as_bytes()).map_err(explain_read_only)?;
            }
        }
        // The folders come last, because a writer calls this only when it finds one missing.
        ["cache", "copies", "live", "journals"]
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

    /// The files that we may not read. Unless it looks `everywhere`, it looks only at the top of
    /// the store and at its caches; [`Replay::denied`] has the journals.
    pub fn denied_files(&self, everywhere: bool) -> Vec<PathBuf> {
        let walk =
            walkdir::WalkDir::new(&self.folder).into_iter().filter_map(|entry| match entry {
                Ok(entry) => Some(entry.into_path()),
                Err(error) => error.path().map(Path::to_owned),
            });
        let near = [self.folder.clone()].into_iter().chain(self.files_in(""));
        let mut paths: Vec<_> =
            if everywhere { walk.collect() } else { near.chain(self.files_in("cache")).collect() };
        paths.dedup();
        paths.retain(|path| access::is_denied(path));
        paths
    }

    /// The journal of what is done in this checkout outside any agent.
    pub fn terminal_journal(&self) -> Result<JournalId> {
        let mut id = JournalId::new(JournalId::TERMINAL, &self.machine()?);
        // If we may not read that journal, as after `sudo`, another name is derived from it.
        while access::is_denied(&self.journal_path(&id)) && self.journal_path(&id).exists() {
            id = JournalId::new(JournalId::TERMINAL, &digest(&[id.as_str().as_bytes()], 12));
        }
        Ok(id)
    }

    /// This store's name. It is unique, so that no two machines ever write the same journal or ref.
    pub fn machine(&self) -> Result<String> {
        let path = self.folder.join("machine");
        let is_lost = || !path.exists() || access::is_denied(&path);
        if is_lost() {
            self.create()?;
            let _one_name = self.lock_named("machine")?;
            let seed = format!("{:?}{}{}", system::now(), std::process::id(), path.display());
            if is_lost() {
                files::replace_private(&path, digest(&[seed.as_bytes()], 32).as_bytes())?;
            }
        }
        // A copy of the project, as in a container image, has the same content but must get another
        // name.
        let number = FileId::of(&path).map_or(0, FileId::number);
        Ok(digest(&[&fs::read(&path).at(&path)?, &number.to_le_bytes()], 12))
    }

    /// Whether the flag `name` is set. Flags hold choices, such as which hosts were wired.
    pub fn has_flag(&self, name: &str) -> bool {
        self.folder.join(format!("{name}.flag")).exists()
    }

    pub fn set_flag(&self, name: &str, set: bool) -> Result<()> {
        let path = self.folder.join(format!("{name}.flag"));
        if set {
            self.open_replaceable(&path, files::private().write(true)).map(drop)
        } else {
            files::FileEdit::remove(path).apply()
        }
    }

    fn live_path(&self, name: &str) -> PathBuf {
        self.folder.join("live").join(name)
    }

    /// Opens a file that holds no record. If we may not read it, it is replaced with a new one.
    fn open_replaceable(&self, path: &Path, options: &fs::OpenOptions) -> Result<File> {
        self.open_private(path, options).or_else(|error| {
            let is_cleared = access::is_denied(path) && fs::remove_file(path).is_ok();
            if is_cleared { self.open_private(path, options) } else { Err(error) }
        })
    }

    /// Opens a file of the store, making the layout only if that turns out to be needed.
    fn open_private(&self, path: &Path, options: &fs::OpenOptions) -> Result<File> {
        match absent_is_none(files::open(options, path)).at(path).map_err(explain_read_only)? {
            Some(file) => Ok(file),
            None => self.create().and_then(|()| files::open(options, path).at(path)),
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
