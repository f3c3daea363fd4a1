//! A write to a file that a format's task expects makes the session and that task one.

use super::Fold;
use crate::model::event::Call;
use crate::model::path::ProjectPath;
use crate::model::task::{Closing, Task};

impl Fold<'_> {
    pub(super) fn join_if_expected(&mut self, call: &Call) {
        let writes_one =
            |paths: &Vec<ProjectPath>| call.writes.iter().any(|it| paths.contains(&it.path));
        let Some((id, _)) = self.session.expected.iter().find(|(_, paths)| writes_one(paths))
        else {
            return;
        };
        let (id, own) = (id.clone(), self.session.task.clone());
        let task = |id| self.ledger.tasks.get(id).map(Box::as_ref);
        let is_taken = |task: &Task| {
            task.worker().is_some() || matches!(task.closing, Some(Closing::Done { .. }))
        };
        // A session that has saved, or is on another of a format's tasks, has said what its work
        // is.
        let is_settled = |task: &Task| {
            task.saved.is_some() || task.belongs_to_format() || task.participants.len() > 1
        };
        if task(&id).is_some_and(is_taken) || own.as_ref().and_then(task).is_some_and(is_settled) {
            return;
        }
        let mine = own.as_ref().and_then(|own| self.ledger.tasks.remove(own));
        self.session.task = None;
        match (mine, self.ledger.tasks.get_mut(&id)) {
            (Some(mine), Some(theirs))
                if !theirs.participants.is_empty() || theirs.saved.is_some() =>
            {
                theirs.take_in(*mine)
            }
            (Some(mine), _) => drop(
                self.ledger.tasks.insert(id.clone(), Box::new(Task { id: id.clone(), ..*mine })),
            ),
            (None, _) => {}
        }
        self.join(&id);
        self.task_named(&id).merged.extend(own);
    }
}

impl Task {
    /// Adds the later work of `other`.
    fn take_in(&mut self, other: Task) {
        self.user_messages.extend(other.user_messages);
        self.participants.extend(other.participants);
        self.skills.extend(other.skills);
        self.last_runs.extend(other.last_runs.into_iter().map(|mut run| {
            run.edits_before += self.edits;
            run
        }));
        self.edits += other.edits;
        self.conversation.entries.extend_from_slice(&other.conversation.entries);
        self.commit_times.extend(other.commit_times);
        self.outside_files.extend(other.outside_files);
        self.commits.extend(other.commits);
        other.checks.into_iter().for_each(|run| self.record_check(run));
        for (path, mut file) in other.files {
            let earlier = self.files.remove(&path).map(|earlier| earlier.changes);
            file.changes.splice(..0, earlier.unwrap_or_default());
            self.files.insert(path, file);
        }
        self.plan = other.plan.or(self.plan.take());
        if !other.todos.value.is_empty() {
            self.todos = other.todos;
        }
        self.last_edit = self.last_edit.max(other.last_edit);
        self.discarded.extend(other.discarded);
        self.repos.extend(other.repos);
    }
}
