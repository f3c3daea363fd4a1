//! Working out what a file would hold without a task's changes. Nothing here writes the file.

use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;

use super::Board;
use super::diff::{line_counts, text_of};
use crate::git::Repo;
use crate::model::capsule::Capsule;
use crate::model::file_history::{FileRecord, Ownership, StepChange};
use crate::model::path::ProjectPath;
use crate::model::version::Version;
use crate::record::{Contents, Obstacle};
use crate::store::Store;

/// Takes `changes` out of `version`, newest first, until `is_enough` says so. Other people's lines
/// stay.
pub(crate) fn take_back(
    contents: &mut Contents,
    version: &Version,
    changes: &[&StepChange],
    is_enough: impl Fn(&Version) -> bool,
) -> Result<Version, Obstacle> {
    let mut version = contents.resolve(version);
    // Changes that follow each other directly are merged as one, so only their ends need copies.
    for run in changes.chunk_by(|earlier, later| earlier.after == later.before).rev() {
        let (Some(first), Some(last)) = (run.first(), run.last()) else { continue };
        if is_enough(&version) {
            break;
        }
        // The file may be as one of the run's changes left it, and then nothing needs merging.
        let place = run.iter().rposition(|change| change.after.same_content(&version));
        let mut earlier = run[..place.map_or(0, |place| place + 1)].iter().map(|it| &it.before);
        if let Some(enough) = earlier.rfind(|it| is_enough(it)) {
            return Ok(enough.clone());
        }
        let last = place.map_or(last, |place| &run[place]);
        version = contents.carry_over((&last.after, &first.before), &version)?;
    }
    Ok(version)
}

/// Whether `version` of `path` differs from the last commit by nothing but `changes`.
pub(crate) fn holds_only(
    (store, tree): (&Store, &Repo),
    path: &ProjectPath,
    version: &Version,
    changes: &[&StepChange],
) -> bool {
    let mut contents = Contents::new(store, tree, path);
    let committed = contents.in_commit(tree.holding(path).0.head_commit().as_deref());
    let is_committed = |version: &Version| version.same_content(&committed);
    take_back(&mut contents, version, changes, is_committed).is_ok_and(|it| is_committed(&it))
}

/// Changes to a file that may not be the task's.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Doubt {
    pub path: ProjectPath,
    /// How many lines they added and removed. None for a file that is not text, or has no copy.
    pub lines: Option<(usize, usize)>,
}

impl Doubt {
    pub(crate) fn of(contents: &mut Contents, path: &ProjectPath, changes: &[&StepChange]) -> Self {
        let lines = changes.iter().try_fold((0, 0), |(added, removed), change| {
            let [old, new] = [&change.before, &change.after].map(|it| text_of(contents, it));
            let counts = line_counts(&old?, &new?);
            Some((added + counts.0, removed + counts.1))
        });
        Self { path: path.clone(), lines }
    }
}

impl fmt::Display for Doubt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.lines {
            Some((added, removed)) => write!(f, "{} (+{added} -{removed})", self.path),
            None => self.path.fmt(f),
        }
    }
}

impl Board {
    /// The other tasks that are known to have written `path` in the worktree of `capsule`.
    pub(crate) fn other_writers<'a>(
        &'a self,
        capsule: &'a Capsule,
        path: &'a ProjectPath,
    ) -> impl Iterator<Item = (&'a Capsule, &'a FileRecord)> {
        let task = &capsule.task;
        let others = self
            .capsules
            .iter()
            .filter(|it| it.task.id != task.id && it.task.worktree == task.worktree);
        others
            .filter_map(move |other| Some((other, other.task.files.get(path)?)))
            .filter(|(_, record)| record.ownership == Ownership::Ours)
    }
}
