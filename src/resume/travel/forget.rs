//! Erasing a task: its records, its copies of files and whatever was made from them.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Serialize;

use crate::model::error::{Error, ErrorKind, Result};
use crate::model::event::Event;
use crate::model::id::TaskId;
use crate::model::task::WordKind;
use crate::model::time::Time;
use crate::resume::{Board, Project, Reach};
use crate::store::{Erasing, Lock};
use crate::sync::{self, Erasures, Sent};
use crate::system::threads;
use crate::{phrase, system};

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Forgotten {
    pub task: TaskId,
    /// How many copies of files were removed.
    pub blobs: usize,
    /// The tasks that keep, as their own, words that they inherited from it.
    pub heirs: Vec<TaskId>,
    /// A remote has it, until the next `sync`.
    pub shared: bool,
    /// A format's own file that still tells of it.
    pub state_file: Option<String>,
    /// The store's files that could not be read, and so may still tell of it.
    pub unread: Vec<String>,
}

impl Project {
    /// Erases the task `name` for good. The project's files stay as they are.
    pub fn forget(&self, name: &str) -> Result<Forgotten> {
        if self.is_asked_by_agent() {
            let message = phrase!(
                "forgetting cannot be undone, so it is for the user to do",
                "esquecer não pode ser desfeito, então cabe ao usuário"
            );
            return Err(Error::new(ErrorKind::NeedsConsent, message).hint(phrase!(
                "The user runs `rethread forget` in a terminal of their own.",
                "O usuário executa `rethread forget` em seu próprio terminal."
            )));
        }
        if !self.may_record() {
            self.find(&self.board()?, name)?;
        }
        let _no_sync = self.store.lock_named("sync")?;
        let (lock, board) = self.lock_and_load(Reach::Everything)?;
        let mut erasures = Erasures::load(&self.store)?;
        // A task that was pruned here may still be on a remote.
        let erased = TaskId::parse(name).filter(|id| erasures.0.contains_key(&id.key()));
        let (id, capsule) = match (self.find(&board, name), erased) {
            (Ok(capsule), _) => (capsule.task.id.clone(), Some(capsule)),
            (Err(_), Some(id)) => (id, None),
            (Err(error), None) => return Err(error),
        };
        let was_sent = Sent::all(&self.store).iter().any(|sent| sent.holds(&id));
        let shared = was_sent || capsule.as_ref().is_none_or(|it| !it.task.lines().is_empty());
        // The tombstone comes first, so that running this again finishes what a kill left.
        let epoch = system::now().0.max(erasures.epoch(&id.key()) + 1);
        erasures.forget(&id.key(), epoch).by_us = true;
        erasures.keep(&self.store)?;
        let (blobs, heirs) = self.erase(lock, &board, &BTreeSet::from([id.clone()]), false)?;
        sync::drop_mirrors(&self.store, Time(i64::MAX))?;
        let state_file = capsule.and_then(|it| Some(it.outline.as_ref()?.state_file.clone()));
        let denied = self.store.denied_files(true).into_iter();
        let unread = denied.map(|path| self.denial(path).path).collect();
        Ok(Forgotten { task: id, blobs, heirs, shared, state_file, unread })
    }

    /// Takes `tasks` out of the store. Gives the number of blobs that went, and the tasks' heirs.
    pub(crate) fn erase(
        &self,
        lock: Lock,
        board: &Board,
        tasks: &BTreeSet<TaskId>,
        keeps_promises: bool,
    ) -> Result<(usize, Vec<TaskId>)> {
        let (mut orphans, mut heirs) = (BTreeSet::new(), Vec::new());
        if !tasks.is_empty() {
            heirs = self.bequeath(board, tasks, keeps_promises)?;
            let all = board.capsules.iter().map(|capsule| &capsule.task.id);
            let survivors = all.filter(|id| !tasks.contains(id)).collect();
            let erasing = Erasing { tasks, survivors, keeps_promises };
            orphans = self.store.erase(&erasing, &board.ledger.sessions)?;
            tasks.iter().try_for_each(|task| sync::drop_carried(&self.store, task))?;
        }
        drop(lock);
        let sweep = || self.store.sweep(orphans);
        if tasks.is_empty() {
            return Ok((sweep()?, heirs));
        }
        // The next command need not wait for a fresh fold.
        let blobs = threads::both(sweep, || threads::drop_apart(self.store.replay())).0?;
        // A reader that began before the rewrite may have written its cache since.
        self.store.replay()?;
        Ok((blobs, heirs))
    }

    /// Finishes an erasing that was killed. The caller holds the lock on tasks.
    pub(crate) fn finish_erasing(&self) -> Result<()> {
        let Some((tasks, keeps_promises)) = self.store.pending_erasing() else { return Ok(()) };
        let ledger = self.store.replay()?.ledger;
        let survivors = ledger.tasks.keys().filter(|id| !tasks.contains(id)).collect();
        let erasing = Erasing { tasks: &tasks, survivors, keeps_promises };
        self.store.erase(&erasing, &ledger.sessions).map(drop)
    }

    /// A task that inherited words from one of `doomed` records them, so that pruning costs it
    /// nothing. What is forgotten on purpose stays only in a fork, whose own conversation it is.
    fn bequeath(
        &self,
        board: &Board,
        doomed: &BTreeSet<TaskId>,
        is_pruning: bool,
    ) -> Result<Vec<TaskId>> {
        let tasks = board.capsules.iter().map(|capsule| &capsule.task);
        let (going, staying): (Vec<_>, Vec<_>) = tasks.partition(|it| doomed.contains(&it.id));
        let spoken: BTreeSet<_> = going.iter().flat_map(|it| &it.words).map(|it| it.seq).collect();
        let mut heirs = Vec::new();
        for task in
            staying.into_iter().filter(|it| it.words.iter().any(|it| spoken.contains(&it.seq)))
        {
            let first = task.first_span(&board.ledger.sessions);
            let Some((from, journal)) = first.filter(|(_, it)| !it.has_arrived()) else { continue };
            let mut words = task.inherited_words();
            words.retain(|word| is_pruning || word.kind != WordKind::Context);
            words.retain(|word| spoken.contains(&word.seq));
            if !words.is_empty() {
                let mut journal = self.store.journal(journal)?;
                journal.push_as(
                    from,
                    board.now,
                    Event::Inherited { task: task.id.clone(), words, after: None },
                );
                journal.commit()?;
                heirs.push(task.id.clone());
            }
        }
        Ok(heirs)
    }
}
