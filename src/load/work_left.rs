//! Which tasks have work left, which is what the ranking asks first.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::board::Board;
use crate::git::Repo;
use crate::model::capsule::Capsule;
use crate::model::file_history::Ownership;
use crate::model::id::TaskId;
use crate::model::path::ProjectPath;
use crate::model::status::State;
use crate::model::task::Task;
use crate::model::time::Time;

/// Once this many tasks have come after one that ended normally, only files that it was the last to
/// write can still hold it up.
const RECENT_TASKS: usize = 10;
/// Git is asked about so many of the files that were written last.
const MOST_FILES: usize = 400;

impl Board {
    /// Whether the task is unfinished, or ended normally with open todos or uncommitted changes.
    pub fn has_work_left(&self, repo: &Repo, capsule: &Capsule) -> bool {
        match capsule.state() {
            State::Idle => {
                self.loose_ends.get_or_init(|| self.find_loose_ends(repo)).contains(capsule.id())
            }
            state => state.is_unfinished(),
        }
    }

    /// When the oldest of the recent tasks was last worked on.
    pub(super) fn recent_since(&self) -> Time {
        let mut times = Vec::from_iter(self.capsules.iter().map(|it| Reverse(it.task.last_at)));
        match times.len() < RECENT_TASKS {
            true => Time::default(),
            false => times.select_nth_unstable(RECENT_TASKS - 1).1.0,
        }
    }

    fn find_loose_ends(&self, repo: &Repo) -> BTreeSet<TaskId> {
        let (recent, uncommitted) = (self.recent_since(), self.uncommitted_writes(repo));
        let has_any = |capsule: &&Capsule| {
            let (task, is_recent) = (&capsule.task, capsule.task.last_at >= recent);
            let mut work = task.files.iter().filter(|(_, file)| {
                !file.only_output && (file.ownership == Ownership::Ours || task.last_edit == 0)
            });
            // A file that is uncommitted again is the work of whoever wrote it last.
            is_recent && capsule.has_open_items()
                || !uncommitted.is_empty()
                    && work.any(|(path, file)| {
                        let last = uncommitted.get(&(task.worktree.as_str(), path));
                        last.is_some_and(|last| is_recent || *last == file.seq)
                    })
        };
        self.capsules.iter().filter(has_any).map(|capsule| capsule.id().clone()).collect()
    }

    /// The uncommitted files that tasks have written, by worktree, each with its last write.
    fn uncommitted_writes(&self, repo: &Repo) -> BTreeMap<(&str, &ProjectPath), i64> {
        let mut latest = latest_writes(self.capsules.iter().map(|capsule| &*capsule.task));
        for worktree in BTreeSet::from_iter(latest.keys().map(|(worktree, _)| *worktree)) {
            let paths = latest.keys().filter(|it| it.0 == worktree).map(|it| it.1);
            let tree = repo.sibling(worktree).unwrap_or_else(|| repo.clone());
            let uncommitted = tree.uncommitted_among(paths);
            latest.retain(|it, _| it.0 != worktree || uncommitted.contains(it.1));
        }
        latest
    }
}

/// The files that `tasks` wrote last, by worktree, each with the sequence of that write.
pub(super) fn latest_writes<'a>(
    tasks: impl Iterator<Item = &'a Task>,
) -> BTreeMap<(&'a str, &'a ProjectPath), i64> {
    let mut writes = Vec::from_iter(tasks.flat_map(|task| {
        task.files.iter().map(|(path, file)| (Reverse(file.seq), (task.worktree.as_str(), path)))
    }));
    writes.sort_unstable_by_key(|(seq, _)| *seq);
    let mut latest = BTreeMap::new();
    for (Reverse(seq), file) in writes {
        if latest.len() < MOST_FILES {
            latest.entry(file).or_insert(seq);
        }
    }
    latest
}
