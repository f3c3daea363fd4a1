//! Changed files, and whose change each is.

use std::time::Duration;

use super::Fold;
use crate::model::event::{Call, CallResult, Outcome, Snapshot, WriteKind, Written};
use crate::model::file_history::{FileRecord, Ownership, Revision, UnobservedInterval};
use crate::model::id::JournalId;
use crate::model::session::Pending;
use crate::model::task::Task;
use crate::model::time::Time;
use crate::model::version::{Change, Version};

/// File times come from a coarser clock than ours, and may lag it by this much.
const FILE_CLOCK_LAG: Duration = Duration::from_millis(10);

impl Fold<'_> {
    pub(super) fn snapshot(&mut self, snapshot: &Snapshot) {
        let mut changes = snapshot.changes.clone();
        let since = self.ledger.tasks.get(&snapshot.task).and_then(|task| task.unobserved.first());
        if let Some(since) = since.map(|interval| interval.from).filter(|_| !changes.is_empty()) {
            for neighbour in self.ledger.tasks.values().filter(|other| other.last_at >= since) {
                changes.retain(|change| !neighbour.wrote(change));
            }
        }
        let learns_head =
            !self.session.sees_head && self.session.task.as_ref() == Some(&snapshot.task);
        if learns_head {
            self.session.head = Some(snapshot.head.clone());
        }
        let seq = self.seq;
        let Some(task) = self.ledger.tasks.get_mut(&snapshot.task) else { return };
        task.absorb(&changes, seq);
        if task.head.is_none() || learns_head && !task.unobserved.is_empty() {
            task.head = Some(snapshot.head.clone());
        }
        task.snapshot_asked = snapshot.asked;
        task.unobserved.retain(|interval| interval.from > snapshot.asked);
        if task.manifest.is_none() {
            task.base_commit.clone_from(&snapshot.head.commit);
        }
        task.manifest = Some(snapshot.manifest.clone());
    }
}

impl Task {
    /// Whether this task is known to have made `change`.
    pub fn wrote(&self, change: &Change) -> bool {
        let file = self.files.get(&change.path);
        file.is_some_and(|file| {
            file.ownership == Ownership::Ours && file.current.same_content(&change.after)
        })
    }

    /// Whether it has changed files, or may have, since its last snapshot.
    pub fn has_unseen_work(&self) -> bool {
        self.manifest.is_none()
            || !self.unobserved.is_empty()
            || self.files.values().any(|file| file.at > self.snapshot_asked)
    }

    /// Takes in those of `changes` that one of the task's commands may have made.
    pub fn absorb(&mut self, changes: &[Change], seq: i64) {
        for change in changes {
            let covering = |interval: &&UnobservedInterval| interval.covers(change.at);
            let interval = self
                .unobserved
                .iter()
                .filter(covering)
                .min_by_key(|interval| interval.to.is_none());
            let writer = self.owner().map(|owner| owner.journal.clone());
            match (self.files.get_mut(&change.path), interval) {
                (Some(file), _) if file.current.same_content(&change.after) => file.foreign = None,
                (Some(file), _) if file.current == Version::Unknown => {
                    file.current = change.after.clone()
                }
                // After a kill anyone may have made the change, so it is still reported as drift.
                (Some(file), None | Some(UnobservedInterval { to: None, .. })) => {
                    if change.at.is_none_or(|at| at > file.at) {
                        file.foreign = Some(change.after.clone());
                    }
                }
                (None, None) => {}
                (Some(file), Some(interval)) => {
                    file.foreign = Some(change.after.clone()).filter(|_| interval.only_checked);
                    (file.ownership, file.current) = (Ownership::Uncertain, change.after.clone());
                    file.at = change.at.unwrap_or(file.at);
                }
                (None, Some(interval)) => {
                    let at = change.at.unwrap_or(interval.from);
                    let mut file = FileRecord::new(Ownership::Uncertain, (seq, at), writer);
                    file.current = change.after.clone();
                    file.revisions.push(Revision::uncertain(self.last_step, change.before.clone()));
                    self.files.insert(change.path.clone(), file);
                }
            }
        }
    }

    /// Returns whether any file changed.
    pub(super) fn record_writes(
        &mut self,
        journal: &JournalId,
        (seq, at): (i64, Time),
        turn_began: i64,
        call: &Call,
        result: &CallResult,
    ) -> bool {
        let mut edited = false;
        for Written { path, kind, version: before, changed_at } in &call.writes {
            let after = result.writes.iter().find(|written| written.path == *path);
            let after = after.map_or(Version::Unknown, |written| written.version.clone());
            let failed = result.outcome == Outcome::Failed;
            if after.same_content(before) || failed && after == Version::Unknown {
                continue;
            }
            let earlier = self.files.get(path);
            let since = earlier.map_or(Time::default(), |file| file.at);
            let ended = self.unobserved.iter().rev().filter(|interval| interval.to.is_some());
            let mut recent = ended
                .take_while(|interval| interval.to > Some(since) && interval.to >= *changed_at);
            let maybe_by_command =
                recent.any(|interval| !interval.only_checked && interval.covers(*changed_at));
            let after_others = earlier.is_some_and(|file| {
                let known = file.current != Version::Unknown && *before != Version::Unknown;
                // A slow snapshot may have seen this very write before its result came.
                let was_seen = file.foreign.as_ref().is_some_and(|it| !it.same_content(&after));
                was_seen || known && !file.current.same_content(before) && !maybe_by_command
            });
            let earlier_in = self.manifest.clone().filter(|_| maybe_by_command);
            let file = self.files.entry(path.clone()).or_insert_with(|| FileRecord {
                only_output: true,
                ..FileRecord::new(Ownership::Ours, (seq, at), None)
            });
            if after_others
                || file
                    .revisions
                    .last()
                    .is_none_or(|last| last.is_uncertain || last.seq < turn_began)
            {
                file.revisions.push(Revision {
                    seq,
                    before: before.clone(),
                    earlier_in,
                    is_uncertain: false,
                    after_others,
                });
            }
            file.only_output &= matches!(kind, WriteKind::Capture | WriteKind::Remove);
            (file.ownership, file.current, file.seq, file.at) = (Ownership::Ours, after, seq, at);
            (file.writer, file.foreign) = (Some(journal.clone()), None);
            if !file.only_output || *kind == WriteKind::Remove {
                (self.last_edit, edited) = (seq, true);
            }
        }
        edited
    }

    /// A call that got no result may or may not have written what it named.
    pub(super) fn record_possible_writes(
        &mut self,
        journal: &JournalId,
        seq: i64,
        pending: &Pending,
    ) {
        for Written { path, kind, version, .. } in &pending.call.writes {
            self.files.entry(path.clone()).or_insert_with(|| FileRecord {
                only_output: *kind == WriteKind::Capture,
                revisions: vec![Revision::uncertain(seq, version.clone())],
                ..FileRecord::new(Ownership::Uncertain, (seq, pending.at), Some(journal.clone()))
            });
        }
    }
}

impl FileRecord {
    pub(super) fn new(
        ownership: Ownership,
        (seq, at): (i64, Time),
        writer: Option<JournalId>,
    ) -> Self {
        let (current, revisions) = (Version::Unknown, Vec::new());
        Self { ownership, current, seq, at, writer, only_output: false, foreign: None, revisions }
    }
}

impl Revision {
    fn uncertain(seq: i64, before: Version) -> Self {
        Self { seq, before, earlier_in: None, is_uncertain: true, after_others: false }
    }
}

impl UnobservedInterval {
    pub fn of(call: &Call, from: Time, to: Option<Time>) -> Self {
        // A formatter or a generator often stands in one line with the check that follows it.
        let does_more = ["&&", ";", "\n", "--fix"].iter().any(|sign| call.label.contains(sign));
        Self { from, to, only_checked: !call.checks.is_empty() && !does_more }
    }

    /// A change of unknown time may have happened in any interval.
    pub fn covers(&self, at: Option<Time>) -> bool {
        at.is_none_or(|at| {
            at >= self.from.minus(FILE_CLOCK_LAG) && self.to.is_none_or(|to| at <= to)
        })
    }
}
