//! Changed files: steps and what was seen of files go to the worktree's [`Tree`], and what it
//! finds goes to the tasks.

use std::time::Duration;

use super::Fold;
use crate::model::event::{
    Call, CallResult, EventSource, Look, Outcome, Snapshot, Swap, WriteKind, Written,
};
use crate::model::file_history::{FileRecord, Ownership, StepChange};
use crate::model::id::{JournalId, TaskId};
use crate::model::path::ProjectPath;
use crate::model::session::Pending;
use crate::model::task::Task;
use crate::model::time::Time;
use crate::model::tree::{End, Finding, Found, TimedStep, Tree};
use crate::model::version::Version;

/// A host times a call itself, and its hook takes up to this long to be heard.
const HOOK_DELAY: Duration = Duration::from_millis(500);

impl Fold<'_> {
    fn tree(&mut self) -> &mut Tree {
        self.ledger.trees.entry(self.session.whereabouts.worktree.clone()).or_default()
    }

    /// Only hooks see files. A transcript, or another machine, tells only what a call named.
    fn sees_files(&self) -> bool {
        self.session.whereabouts.event_source == EventSource::Hooks
    }

    pub(super) fn begin_step(&mut self, call: &Call) {
        if let Some(task) = self.task() {
            task.repos.extend(call.repos.iter().cloned());
        }
        if !self.sees_files() {
            return;
        }
        let now = self.at;
        for file in
            call.writes.iter().chain(&call.named).filter(|it| it.version != Version::Unknown)
        {
            let findings = self.tree().before_call(file, now);
            self.take_findings(findings);
        }
        let mut step = TimedStep::new(self.journal.clone(), call, (self.seq, now));
        (step.task, step.turn_began) = (self.session.task.clone(), self.session.turn_info.began_at);
        self.tree().begin(step);
    }

    /// The session may have changed worktree during the call, so every tree is searched.
    pub(super) fn cancel_step(&mut self, call: &str) {
        self.ledger.trees.values_mut().for_each(|tree| tree.cancel(self.journal, call));
    }

    /// Closes the open steps that `which` picks, though nobody saw when they ended.
    pub(super) fn give_up_steps(&mut self, which: impl Fn(&TimedStep) -> bool) {
        let steps = self.ledger.trees.values_mut().flat_map(|tree| tree.steps_of(self.journal));
        for step in steps.filter(|step| step.end == End::NotYet && which(step)) {
            step.end = End::By(self.at);
        }
    }

    /// What changes after its turn is not put down to a command that was left in the background.
    pub(super) fn give_up_background(&mut self) {
        let pending: Vec<_> = self.session.pending.iter().map(|it| it.call.id.clone()).collect();
        self.give_up_steps(|step| !pending.contains(&step.call));
    }

    /// Closes the step of `call`, which ended just now. `ran_for` leaves out a wait for permission.
    pub(super) fn end_step(&mut self, call: &str, ran_for: Option<Duration>) {
        let mut steps = self.ledger.trees.values_mut().flat_map(|tree| tree.steps_of(self.journal));
        let Some(step) = steps.find(|step| step.call == call && !matches!(step.end, End::At(_)))
        else {
            return;
        };
        step.end = End::At(self.at);
        step.began =
            step.began.max(ran_for.map_or(step.began, |it| self.at.minus(it + HOOK_DELAY)));
        // A look in the middle of the step could not know that the step was still running.
        let Some(task) = step.task.as_ref().and_then(|id| self.ledger.tasks.get_mut(id)) else {
            return;
        };
        let is_open = |file: &FileRecord| {
            file.changes.last().is_some_and(|it| it.step == step.seq && it.is_doubtful)
        };
        for (path, file) in task.files.iter_mut().filter(|(_, file)| is_open(file)) {
            if step.names(path)
                && !step.may_hold_gits(false)
                && (step.began..=self.at).contains(&file.at)
            {
                file.changes.last_mut().into_iter().for_each(|it| it.is_doubtful = false);
                file.update_ownership();
            }
        }
    }

    /// Records what a call did to the files that it said it would write.
    pub(super) fn record_writes(&mut self, pending: &Pending, result: &CallResult) {
        let (now, sees_files) = (self.at, self.sees_files());
        // Only a look can tell git's part of a change from the call's own.
        if sees_files && pending.call.traits.brings_in {
            return;
        }
        for Written { path, kind, version: announced, .. } in &pending.call.writes {
            let written = result.writes.iter().find(|written| written.path == *path);
            let seen = written.filter(|it| sees_files && it.version != Version::Unknown);
            let last_seen = seen.and_then(|file| self.tree().after_call(file, now));
            let before = last_seen.unwrap_or_else(|| announced.clone());
            let after = written.map_or(Version::Unknown, |written| written.version.clone());
            let is_unknown = after == Version::Unknown;
            let did_nothing =
                if is_unknown { result.outcome == Outcome::Failed } else { after == before };
            if did_nothing {
                continue;
            }
            let moved_in = written.is_some_and(|it| it.moved_in);
            let change = StepChange { moved_in, ..StepChange::certain(pending.seq, before, after) };
            let is_output = kind.leaves_no_work();
            let (task, journal) = (self.session.task.clone(), self.journal.clone());
            if sees_files {
                self.tree().note_writer(path, task.clone(), (now, now));
            }
            let what = Found::Change { change, is_output };
            self.take_finding(Finding { task, journal, path: path.clone(), at: now, what });
        }
    }

    pub(super) fn looked(&mut self, look: &Look) {
        let tree = self.ledger.trees.entry(look.worktree.clone()).or_default();
        let findings = tree.follow(look, self.at, false);
        self.take_findings(findings);
        // Where a hook cannot read HEAD without git, only looks tell where it stands.
        if !self.session.sees_head && look.task.is_none() && !look.is_partial {
            self.session.head = Some(look.head.clone());
            let has_moved_it =
                |task: &&mut Task| task.head.is_none() || Time(task.last_step) > look.since;
            if let Some(task) = self.task().filter(has_moved_it) {
                task.head = Some(look.head.clone());
            }
        }
    }

    /// The first release looked at the tree only at the ends of a turn, so it never saw which step
    /// made a change.
    pub(super) fn snapshot(&mut self, Snapshot { task, asked, head, changes, .. }: &Snapshot) {
        let (changes, now) = (changes.clone(), self.at);
        let Some(task) = self.ledger.tasks.get_mut(task) else { return };
        task.head.get_or_insert_with(|| head.clone());
        let look = Look { began: *asked, changes, ..Look::default() };
        let tree = self.ledger.trees.entry(task.worktree.clone()).or_default();
        let findings = tree.follow(&look, now, true);
        self.take_findings(findings);
    }

    fn take_findings(&mut self, findings: Vec<Finding>) {
        for finding in findings {
            self.take_finding(finding);
        }
    }

    fn take_finding(&mut self, finding: Finding) {
        let is_own = finding.journal == *self.journal;
        let is_doubtful =
            matches!(&finding.what, Found::Change { change, .. } if change.is_doubtful);
        // The step's task may since have become part of another, or the step may be the first edit
        // after a task was closed.
        let id = match finding.task.clone().filter(|id| self.ledger.tasks.contains_key(id)) {
            Some(id) => Some(id),
            None if is_own && !is_doubtful => Some(self.own_task().id.clone()),
            None if is_own => self.session.task.clone(),
            None => self.ledger.session(&finding.journal).and_then(|it| it.task.clone()),
        };
        let Some(id) = id else { return };
        if is_own && !is_doubtful {
            self.bring_task_here(&id);
        }
        let edited = self.ledger.tasks.get_mut(&id).is_some_and(|task| task.take(finding));
        self.session.turn_info.edited |= edited && is_own;
    }

    /// A task lives in the worktree where it last edited. Its earlier files stay where they are, so
    /// their paths change.
    fn bring_task_here(&mut self, id: &TaskId) {
        let here = &self.session.whereabouts.worktree;
        let Some(task) = self.ledger.tasks.get_mut(id).filter(|it| it.worktree != *here) else {
            return;
        };
        let there = std::mem::replace(&mut task.worktree, here.clone());
        let way = |from, to| self.ledger.trees.get(from)?.paths_to.get(to);
        let Some((back, forth)) = way(here, &there).zip(way(&there, here)) else { return };
        let rebased =
            |path: &ProjectPath| path.below(forth).unwrap_or_else(|| back.join(path).cleaned());
        let files = std::mem::take(&mut task.files).into_iter();
        task.files = files.map(|(path, file)| (rebased(&path), file)).collect();
        task.discarded.iter_mut().for_each(|it| it.path = rebased(&it.path));
        let repos = task.repos.iter().map(rebased).chain([back.clone()]);
        task.repos = repos.filter(|repo| !repo.is_empty()).collect();
    }

    pub(super) fn changed_worktree(&mut self, from: &str, back: &ProjectPath, forth: &ProjectPath) {
        let here = self.session.whereabouts.worktree.clone();
        self.tree().paths_to.insert(from.to_owned(), back.clone());
        self.ledger.trees.entry(from.to_owned()).or_default().paths_to.insert(here, forth.clone());
    }

    /// A task's file that `restore` or `undo` replaces is still as the task left it.
    pub(super) fn swapped(&mut self, swaps: &[Swap]) {
        let (seq, worktree) = (self.seq, &self.session.whereabouts.worktree);
        let here = |task: &&mut Box<Task>| task.worktree == *worktree && task.closing.is_none();
        for task in self.ledger.tasks.values_mut().filter(here) {
            for Swap { path, before, after, .. } in swaps {
                for lost in task.discarded.iter_mut().filter(|it| it.path == *path) {
                    lost.is_restored =
                        lost.version == *after || lost.is_restored && lost.version != *before;
                }
                let is_its = |file: &FileRecord| {
                    file.current == *before && file.changes.iter().any(|it| it.before == *after)
                };
                if task.files.get(path).is_some_and(is_its)
                    && let Some(file) = task.files.get_mut(path)
                {
                    let is_doubtful = file.changes.last().is_some_and(|it| it.is_doubtful);
                    let change = StepChange::certain(seq, before.clone(), after.clone());
                    file.add(StepChange { is_doubtful, ..change });
                }
            }
        }
    }
}

impl Task {
    /// Adds what one of the task's steps was found to have done. Returns whether that is an edit.
    pub fn take(&mut self, Finding { journal, path, at, what, .. }: Finding) -> bool {
        let (change, is_output) = match what {
            Found::Change { change, is_output } => (change, is_output),
            Found::Discard(discarded) => {
                self.discarded.push(discarded);
                return false;
            }
        };
        let (step, is_doubtful) = (change.step, change.is_doubtful);
        let is_removal = change.after == Version::Absent;
        let file = self.files.entry(path).or_insert_with(|| FileRecord {
            only_output: true,
            ..FileRecord::new(Ownership::Uncertain, (step, at), None)
        });
        file.only_output &= is_output;
        if step >= file.seq {
            (file.seq, file.at, file.writer) = (step, at, Some(journal));
        }
        file.add(change);
        let is_edit = !is_doubtful && (!file.only_output || is_removal);
        if is_edit && step > self.last_edit {
            (self.last_edit, self.edits) = (step, self.edits + 1);
            // A look finds the edit only after the runs of the same step have been recorded.
            let later = self.last_runs.iter_mut().filter(|run| run.seq > step);
            later.for_each(|run| run.edits_before += 1);
            self.credit_messages(true);
        }
        is_edit
    }

    /// A call that got no result may or may not have written what it named. Where hooks ran, a look
    /// will tell.
    pub(super) fn record_possible_writes(&mut self, journal: &JournalId, pending: &Pending) {
        let unseen = pending.call.writes.iter().filter(|it| it.version == Version::Unknown);
        for Written { path, kind, .. } in unseen {
            self.files.entry(path.clone()).or_insert_with(|| FileRecord {
                only_output: *kind == WriteKind::Capture,
                ..FileRecord::new(
                    Ownership::Uncertain,
                    (pending.seq, pending.at),
                    Some(journal.clone()),
                )
            });
        }
    }
}

impl StepChange {
    fn certain(step: i64, before: Version, after: Version) -> Self {
        Self { step, before, after, is_doubtful: false, by_check: false, moved_in: false }
    }
}
