//! The uncommitted work of other people that a task's steps have discarded.

use super::take_back::holds_only;
use crate::git::Repo;
use crate::model::file_history::Discarded;
use crate::model::task::Task;
use crate::model::version::Version;
use crate::store::{Copying, Store};

/// Asking git about a file takes a while, so only so many of the latest steps and of each one's files
/// are looked into.
const MOST_STEPS: usize = 32;
const MOST_FILES: usize = 8;

/// For each of the latest steps that discarded someone else's work, one such file that has not come
/// back. The latest step is first.
pub(crate) fn others_lost_work<'a>(
    store: &Store,
    tree: &Repo,
    task: &'a Task,
) -> impl Iterator<Item = &'a Discarded> {
    let is_gone = |it: &&Discarded| {
        !it.is_stashed
            && !it.is_restored
            && !store
                .capture(&tree.root, &it.path, Copying::No)
                .is_ok_and(|live| live == it.version)
    };
    let steps = task.discarded.chunk_by(|a, b| a.step == b.step).rev().take(MOST_STEPS);
    steps.filter_map(move |step| {
        let gone = || step.iter().filter(|it| !is_plainly_own(task, it)).filter(is_gone);
        let is_untouched = |it: &&Discarded| {
            task.files
                .get(&it.path)
                .is_none_or(|file| file.changes.iter().all(|c| c.step >= it.step))
        };
        let is_mixed = |it: &&Discarded| was_others_work(store, tree, task, it);
        gone().find(is_untouched).or_else(|| gone().take(MOST_FILES).find(is_mixed))
    })
}

/// Whether the task made the file, and nobody else ever changed it.
fn is_plainly_own(task: &Task, discarded: &Discarded) -> bool {
    let file = task.files.get(&discarded.path);
    file.is_some_and(|it| *it.origin() == Version::Absent && !it.had_other_writers())
}

fn was_others_work(store: &Store, tree: &Repo, task: &Task, discarded: &Discarded) -> bool {
    let changes = task.files.get(&discarded.path).into_iter().flat_map(|file| &file.changes);
    let earlier: Vec<_> = changes.filter(|it| it.step < discarded.step).collect();
    !holds_only((store, tree), &discarded.path, &discarded.version, &earlier)
}
