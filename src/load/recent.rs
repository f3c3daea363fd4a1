//! Which tasks a hook and `status` can do without: those that ended well long ago.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};

use super::work_left::latest_writes;
use crate::model::capsule::Capsule;
use crate::model::fold::Ledger;
use crate::model::id::JournalId;
use crate::model::session::Session;
use crate::model::status::State;
use crate::model::task::Task;
use crate::system::process::{self, Liveness, ProcessList};

/// So many of the latest tasks are kept, whatever their state.
const LATEST_TASKS: usize = 50;

/// Leaves out what can neither have work left, nor be the best fit for anyone who asks. The
/// `sessions` stay in any case.
pub(super) fn narrow(ledger: &mut Ledger, mut sessions: Vec<JournalId>) {
    let live = ProcessList::default();
    let terminals: HashSet<_> = live.all().iter().filter_map(|it| it.terminal()).collect();
    let is_at_hand = |Session { whereabouts, .. }: &Session| {
        whereabouts.terminal.as_ref().is_some_and(|it| terminals.contains(it))
            || whereabouts
                .process
                .as_ref()
                .is_some_and(|it| process::liveness(it) == Liveness::Alive)
    };
    let current = ledger.each_session().filter(|(id, it)| {
        id.is_terminal() || it.is_busy() || it.owes_transcript || is_at_hand(it)
    });
    sessions.extend(current.map(|(id, _)| id.clone()));

    let mut by_age = Vec::from_iter(ledger.tasks.values().map(Box::as_ref));
    by_age.sort_by_key(|task| Reverse(task.last_at));
    let writes = BTreeSet::from_iter(latest_writes(by_age.iter().copied()).into_values());
    let mut latest_in_worktree = HashMap::new();
    let is_kept = |&(rank, task): &(usize, &Task)| {
        let state = Capsule::new(Box::new(task.clone())).state();
        let is_latest_there = state == State::Idle
            && *latest_in_worktree.entry(task.worktree.clone()).or_insert(rank) == rank;
        rank < LATEST_TASKS
            || is_latest_there
            || !(state == State::Idle || state.is_closed())
            || task.belongs_to_format()
            || task.files.values().any(|file| writes.contains(&file.seq))
    };
    let tasks = by_age.into_iter().enumerate().filter(is_kept).map(|(_, it)| it.id.clone());
    ledger.keep_only(tasks.collect(), sessions);
}
