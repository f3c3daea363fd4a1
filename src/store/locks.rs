//! The store's locks, and how long we wait for them.

use std::fs::File;
use std::io;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::Store;
use crate::model::error::{AtPath, Result};
use crate::model::id::{JournalId, digest};
use crate::system::{files, lock};

pub(super) const LOCK_PATIENCE: Duration = Duration::from_secs(10);
const LOOK_PATIENCE: Duration = Duration::from_secs(5 * 60);
/// How long a hook waits for all of its locks together.
const HOOK_PATIENCE: Duration = Duration::from_secs(2);
/// How long it waits for a lock that it can do without. The event's other handlers wait meanwhile.
const SHORT_PATIENCE: Duration = Duration::from_millis(700);

/// How much longer a hook may wait. None outside hooks.
pub(super) type Allowance = Option<Arc<Mutex<Duration>>>;

/// Held until dropped.
#[must_use]
pub struct Lock(#[expect(dead_code, reason = "closing the file releases the lock")] File);

/// Work that a hook leaves to a process of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Chore {
    /// At either end of a turn.
    Settle,
    /// Before or after a step.
    Look,
}

impl Chore {
    pub(super) const fn suffix(self) -> &'static str {
        match self {
            Self::Settle => ".settling",
            Self::Look => ".looking",
        }
    }
}

impl Store {
    /// This store as a hook uses it, which must not keep an agent waiting.
    pub fn for_hook(self) -> Self {
        Self { allowance: Some(Arc::new(Mutex::new(HOOK_PATIENCE))), ..self }
    }

    /// Lets one command at a time decide and record something about a task.
    pub fn lock(&self) -> Result<Lock> {
        self.lock_named("tasks")
    }

    /// Lets the handlers of one of `session`'s events answer one at a time.
    pub fn lock_answer(&self, session: &JournalId) -> Result<Lock> {
        self.lock_within(&format!("{session}.answer"), LOCK_PATIENCE)
    }

    pub fn lock_named(&self, name: &str) -> Result<Lock> {
        self.lock_within(name, self.patience())
    }

    /// How long to wait for a lock that a hook can do without.
    pub(super) fn patience(&self) -> Duration {
        if self.allowance.is_some() { SHORT_PATIENCE } else { LOCK_PATIENCE }
    }

    fn lock_within(&self, name: &str, patience: Duration) -> Result<Lock> {
        let path = self.live_path(&format!("{name}.lock"));
        // Whoever takes a lock means to write, which a store in memory must not do.
        if self.is_in_memory {
            return Err(io::ErrorKind::ReadOnlyFilesystem.into()).at(&path);
        }
        let file = self.open_replaceable(&path, files::private().write(true))?;
        self.wait(lock::exclusive, &file, patience).at(&path)?;
        Ok(Lock(file))
    }

    /// Whether some process holds the lock `name` at this moment.
    pub fn is_locked(&self, name: &str) -> bool {
        let file = File::open(self.live_path(&format!("{name}.lock")));
        file.is_ok_and(|file| lock::shared(&file, Duration::ZERO).is_err())
    }

    /// Lets one process at a time look at a worktree. A look may take as long as git does.
    pub fn lock_tree(&self, worktree: &str) -> Result<Lock> {
        self.lock_within(&format!("tree-{}", digest(&[worktree.as_bytes()], 12)), LOOK_PATIENCE)
    }

    /// Says that `chore` is under way for `session`, for as long as any process keeps the file open.
    pub fn announce(&self, session: &JournalId, chore: Chore) -> Result<File> {
        let path = self.live_path(&format!("{session}{}", chore.suffix()));
        let file = self.open_replaceable(&path, files::private().write(true))?;
        self.wait(lock::announce, &file, SHORT_PATIENCE).at(&path)?;
        Ok(file)
    }

    /// Whether no such chore is under way for `session`, at the latest after `patience`.
    pub fn await_chore(&self, session: &JournalId, chore: Chore, patience: Duration) -> bool {
        let file = File::open(self.live_path(&format!("{session}{}", chore.suffix())));
        file.ok().is_none_or(|file| self.wait(lock::await_silence, &file, patience).is_ok())
    }

    /// Returns once no chore at all is under way for `session`, or after `patience` for each.
    pub fn await_chores(&self, session: &JournalId, patience: Duration) {
        for chore in [Chore::Settle, Chore::Look] {
            self.await_chore(session, chore, patience);
        }
    }

    /// Has `take` lock `file` within `patience`, and within what is left of a hook's allowance.
    pub(super) fn wait(
        &self,
        take: fn(&File, Duration) -> io::Result<()>,
        file: &File,
        patience: Duration,
    ) -> io::Result<()> {
        let Some(allowance) = &self.allowance else { return take(file, patience) };
        let left = || allowance.lock().unwrap_or_else(PoisonError::into_inner);
        // Some allowance is always left for the next lock, which may be free in a moment.
        let (patience, began) = (patience.min(*left() * 7 / 8), Instant::now());
        let taken = take(file, patience);
        let mut left = left();
        *left = left.saturating_sub(began.elapsed());
        taken
    }
}
