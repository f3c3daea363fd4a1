//! Erasing a task: its records, its copies of files and whatever was made from them.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Serialize;

use crate::load::{self, Board};
use crate::model::error::{Error, ErrorKind, Result};
use crate::model::event::Event;
use crate::model::id::TaskId;
use crate::model::path::ProjectPath;
use crate::model::task::MessageKind;
use crate::model::time::Time;
use crate::record::Reach;
use crate::store::{Erasing, Lock, Store, UserCache};
use crate::sync::{self, Erasures, Sent};
use crate::system;
use crate::workspace::Workspace;
use crate::{phrase, write};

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
    pub state_file: Option<ProjectPath>,
    /// The store's files that could not be read, and so may still tell of it.
    pub unread: Vec<String>,
}

/// Erases the task `name` for good. The project's files stay as they are.
pub fn forget(workspace: &Workspace, name: &str) -> Result<Forgotten> {
    if workspace.is_asked_by_agent() {
        let message = phrase!(
            "forgetting cannot be undone, so it is for the user to do",
            "esquecer não pode ser desfeito, então cabe ao usuário"
        );
        return Err(Error::new(ErrorKind::NeedsConsent, message).hint(phrase!(
            "The user runs `rethread forget` in a terminal of their own.",
            "O usuário executa `rethread forget` em seu próprio terminal."
        )));
    }
    if !workspace.may_record() {
        load::task_named(workspace, &write::recovered_board(workspace)?, name)?;
    }
    let _no_sync = workspace.store.lock_named("sync")?;
    let (lock, board) = write::lock_and_load(workspace, Reach::Everything)?;
    let mut erasures = Erasures::load(&workspace.store)?;
    // A task that was pruned here may still be on a remote.
    let erased = TaskId::parse(name).filter(|id| erasures.0.contains_key(&id.key()));
    let (id, capsule) = match (load::task_named(workspace, &board, name), erased) {
        (Ok(capsule), _) => (capsule.task.id.clone(), Some(capsule)),
        (Err(_), Some(id)) => (id, None),
        (Err(error), None) => return Err(error),
    };
    let was_sent = Sent::all(&workspace.store).iter().any(|sent| sent.holds(&id));
    let shared =
        was_sent || capsule.as_ref().is_none_or(|it| !it.task.work_by_machine().is_empty());
    // The tombstone comes first, so that running this again finishes what a kill left.
    let epoch = system::now().0.max(erasures.epoch(&id.key()) + 1);
    erasures.forget(&id.key(), epoch).by_us = true;
    erasures.keep(&workspace.store)?;
    // A listing names the task's files and keeps their copies. The next look makes a new one.
    workspace.store.drop_listings(&[])?;
    let (blobs, heirs) = erase(workspace, lock, &board, &BTreeSet::from([id.clone()]), false)?;
    sync::drop_mirrors(&workspace.store, Time(i64::MAX))?;
    UserCache::clear(&workspace.env)?;
    let sessions = capsule.iter().flat_map(|it| &it.task.participants);
    sessions.for_each(|it| UserCache::open(&workspace.env).note_forgotten(&it.journal));
    let state_file = capsule.and_then(|it| Some(it.outline.as_ref()?.state_file.clone()));
    let denied = workspace.store.denied_files(true).into_iter();
    let unread = denied.map(|path| workspace.denial(path).path).collect();
    Ok(Forgotten { task: id, blobs, heirs, shared, state_file, unread })
}

/// Takes `tasks` out of the store. Gives the number of blobs that went, and the tasks' heirs.
pub(crate) fn erase(
    Workspace { store, env, .. }: &Workspace,
    lock: Lock,
    board: &Board,
    tasks: &BTreeSet<TaskId>,
    keeps_promises: bool,
) -> Result<(usize, Vec<TaskId>)> {
    let (mut orphans, mut heirs) = (BTreeSet::new(), Vec::new());
    let shelf = UserCache::open(env).shelf(store.folder());
    if !tasks.is_empty() {
        heirs = pass_on_words(store, board, tasks, keeps_promises)?;
        let all = board.capsules.iter().map(|capsule| &capsule.task.id);
        let survivors = all.filter(|id| !tasks.contains(id)).collect();
        let erasing = Erasing { tasks, survivors, keeps_promises };
        // The command that finishes a killed erasing knows only the store.
        shelf.remove().ok();
        orphans = store.erase(&erasing, &board.ledger.sessions)?;
        tasks.iter().try_for_each(|task| sync::drop_carried(store, task))?;
    }
    drop(lock);
    let blobs = store.sweep(orphans)?;
    if !tasks.is_empty() {
        // A reader that began before the rewrite may have cached erased text since. This replaces
        // it.
        store.replay()?;
        store.replay_recent()?;
        shelf.remove().ok();
    }
    Ok((blobs, heirs))
}

/// Copies the user's words that other tasks inherited from `doomed` into those tasks' journals, and
/// returns those tasks. Pruning keeps all such words. `forget` keeps only those of a fork, as they
/// are part of its own conversation.
fn pass_on_words(
    store: &Store,
    board: &Board,
    doomed: &BTreeSet<TaskId>,
    is_pruning: bool,
) -> Result<Vec<TaskId>> {
    let tasks = board.capsules.iter().map(|capsule| &capsule.task);
    let (going, staying): (Vec<_>, Vec<_>) = tasks.partition(|it| doomed.contains(&it.id));
    let spoken: BTreeSet<_> =
        going.iter().flat_map(|it| &it.user_messages).map(|it| it.seq).collect();
    let mut heirs = Vec::new();
    for task in
        staying.into_iter().filter(|it| it.user_messages.iter().any(|it| spoken.contains(&it.seq)))
    {
        let first = task.first_span(&board.ledger.sessions);
        let Some((from, journal)) = first.filter(|(_, it)| !it.has_arrived()) else { continue };
        let mut words = task.inherited_messages();
        words.retain(|word| is_pruning || word.kind != MessageKind::Context);
        words.retain(|word| spoken.contains(&word.seq));
        if !words.is_empty() {
            let mut journal = store.journal(journal)?;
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
