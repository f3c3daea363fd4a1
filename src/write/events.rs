//! Adding what a command or a hook has decided about a task to the journals.

use crate::load::Board;
use crate::model::capsule::Capsule;
use crate::model::error::Result;
use crate::model::event::Look;
use crate::model::event::{Act, Event, Whereabouts};
use crate::model::id::{JournalId, TaskId};
use crate::model::task::Task;
use crate::record::{self, Seen};
use crate::store::Store;
use crate::workspace::Workspace;

pub(crate) fn task_event(task: &TaskId, act: Act) -> Event {
    Event::Task { task: task.clone(), act }
}

/// The journal that this command writes to: the calling session's, or the terminal's.
pub(crate) fn own_journal(store: &Store, board: &Board) -> Result<JournalId> {
    board.caller.clone().map_or_else(|| store.terminal_journal(), Ok)
}

/// Records `events` about `task`, after all that `board` knows of it.
pub(crate) fn append_events(
    workspace: &Workspace,
    board: &Board,
    task: &Task,
    events: Vec<Event>,
) -> Result<()> {
    let mut journal = own_journal(&workspace.store, board)?;
    if journal.is_terminal() && task.last_seq > board.now.0 && !task.work_by_machine().is_empty() {
        // The task's sequences are in the future, from another machine's fast clock. A separate
        // journal keeps them from pushing our other tasks' sequences ahead too.
        journal = JournalId::new(journal.host(), &(journal.alias() + &task.id.key()));
    }
    let session = board.ledger.sessions.get(&journal);
    let worktree =
        if journal.is_terminal() { workspace.tree_of(task) } else { workspace.repo.clone() }
            .worktree();
    let is_known_at =
        session.is_some_and(|it| !journal.is_terminal() || it.whereabouts.worktree == worktree);
    let located = (!is_known_at)
        .then(|| Event::Whereabouts(Whereabouts { worktree, ..Whereabouts::default() }));
    let after = task.last_seq.max(session.map_or(0, |it| it.last_seq));
    workspace.store.append(&journal, after, located.into_iter().chain(events))
}

/// Records one `act` on `task`.
pub(crate) fn append_act(
    workspace: &Workspace,
    board: &Board,
    task: &Task,
    act: Act,
) -> Result<()> {
    append_events(workspace, board, task, vec![task_event(&task.id, act)])
}

/// Lets the sessions of a closed task start another.
pub(crate) fn release_sessions(store: &Store, board: &Board, task: &Task) -> Result<()> {
    let bound = board.sessions_on(task);
    bound
        .into_iter()
        .try_for_each(|journal| store.append(journal, task.last_seq, [Event::Released]))
}

/// Records that those of `sessions` which are on `task` were cut off. One that proves to be
/// alive opens its turn again with its next call.
pub(crate) fn mark_lost(
    store: &Store,
    board: &Board,
    task: &Task,
    sessions: &[JournalId],
) -> Result<()> {
    let mut on_task = board.sessions_on(task).into_iter().filter(|it| sessions.contains(it));
    on_task.try_for_each(|id| store.append(id, task.last_seq, [Event::Lost]))
}

/// Tells the record of `session` which files would join it to a format's task.
pub(crate) fn note_expected(store: &Store, board: &Board, session: &JournalId) -> Result<()> {
    let open = board.capsules.iter().filter(|capsule| !capsule.state().is_closed());
    let expected =
        open.filter_map(|it| Some((it.task.id.clone(), it.outline.as_ref()?.artifacts.clone())));
    let outputs = expected.filter(|(_, paths)| !paths.is_empty()).collect();
    match board.session(session) {
        Some(known) if known.expected != outputs => {
            store.append(session, 0, [Event::Expected { outputs }])
        }
        _ => Ok(()),
    }
}

/// The event that records the match between a task and a format's task, if that is not on record
/// yet.
pub(crate) fn link_event(capsule: &Capsule) -> Option<Event> {
    let (task, outline) = (&capsule.task, capsule.id().clone());
    (task.id != outline && task.linked.is_none())
        .then(|| task_event(&task.id, Act::Linked { outline }))
}

/// Looks at the worktree of `task`, and records what has changed since the last look.
pub(crate) fn look_for(workspace: &Workspace, board: &Board, task: &Task) -> Result<Seen> {
    let (tree, repos) = (workspace.tree_of(task), Vec::from_iter(task.repos.iter().cloned()));
    record::look(&workspace.store, &tree, &repos, |look| {
        let look = Look { task: Some(task.id.clone()), ..look };
        append_events(workspace, board, task, vec![Event::Looked(look)])
    })
}
