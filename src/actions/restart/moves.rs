//! A file that a task moved is not one that it made. A restart removes it only where it also comes
//! back at the place that it was moved from.

use std::collections::{BTreeMap, BTreeSet};

use super::reversal::Reversal;
use crate::git::Repo;
use crate::model::file_history::{FileRecord, StepChange};
use crate::model::path::ProjectPath;
use crate::model::time::Time;
use crate::model::tree::FILE_CLOCK_LAG;
use crate::model::version::Version;
use crate::system::files::born_at;

pub(super) struct Moves<'a> {
    records: &'a BTreeMap<ProjectPath, FileRecord>,
    from: i64,
    /// The files that each step removed, each with what it held.
    removals: BTreeMap<i64, Vec<(&'a ProjectPath, &'a Version)>>,
    /// The files that the restart cannot take back.
    kept: BTreeSet<ProjectPath>,
}

impl<'a> Moves<'a> {
    /// For a restart from the sequence `from`.
    pub fn new(
        records: &'a BTreeMap<ProjectPath, FileRecord>,
        from: i64,
        reversals: &[Reversal],
    ) -> Self {
        let mut removals = BTreeMap::<_, Vec<_>>::new();
        for (path, record) in records {
            for change in record.changes.iter().filter(|it| it.after == Version::Absent) {
                removals.entry(change.step).or_default().push((path, &change.before));
            }
        }
        let kept = reversals.iter().filter(|it| it.swap.is_none() && it.kept.is_some());
        Self { records, from, removals, kept: kept.map(|it| it.path.clone()).collect() }
    }

    pub fn may_remove(&self, path: &ProjectPath) -> bool {
        self.is_safe(path, i64::MAX)
    }

    /// Whether all that was moved to `path` before the sequence `until` comes back where it was.
    fn is_safe(&self, path: &ProjectPath, until: i64) -> bool {
        self.changes_of(path).filter(|it| it.moved_in && it.step < until).all(|arrival| {
            let source = self.source(path, arrival);
            source.is_some_and(|it| !self.kept.contains(it) && self.is_safe(it, arrival.step))
        })
    }

    /// The deepest folder above `path` that was there before the task put a file at `path`.
    pub fn folder_that_stays(&self, tree: &Repo, path: &ProjectPath) -> ProjectPath {
        let Some(first) = self.changes_of(path).next() else { return ProjectPath::default() };
        // A folder that was moved whole is as old as the one that it was.
        let source = self.source(path, first).filter(|_| first.moved_in);
        let was_moved = source.is_some_and(|it| !it.folder().under(&tree.root).exists());
        // A sequence number follows the clock.
        let began = Time(first.step).minus(FILE_CLOCK_LAG);
        let is_older =
            |folder: &ProjectPath| born_at(&folder.under(&tree.root)).is_some_and(|it| it < began);
        path.folders().find(|folder| !was_moved && is_older(folder)).unwrap_or_default()
    }

    fn changes_of(&self, path: &ProjectPath) -> impl Iterator<Item = &'a StepChange> {
        let changes = self.records.get(path).into_iter().flat_map(|record| &record.changes);
        changes.filter(|change| change.step >= self.from)
    }

    /// The file that the step of `arrival` removed, and that had the same content or name.
    fn source(&self, path: &ProjectPath, arrival: &StepChange) -> Option<&'a ProjectPath> {
        let removed = || self.removals.get(&arrival.step).into_iter().flatten();
        let by_content = removed().find(|(_, held)| held.same_content(&arrival.after));
        by_content.or_else(|| removed().find(|(it, _)| it.name() == path.name())).map(|(it, _)| *it)
    }
}
