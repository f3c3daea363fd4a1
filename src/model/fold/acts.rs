//! What commands do to a task: save, approve, verify, finish, restart and undo.

use std::ops::Range;

use super::{Fold, Unapplied, UndoKind, Undoable};
use crate::model::event::{Act, Save, Swap, TodoStatus};
use crate::model::id::TaskId;
use crate::model::path::ProjectPath;
use crate::model::session::{Break, Turn};
use crate::model::status::{Cause, Resumption};
use crate::model::task::{
    Approval, Closing, MessageKind, MessageStatus, NoteKind, Saved, SavedNote, Task, UserMessage,
};
use crate::model::text::Text;
use crate::model::time::Time;

/// How far back `undo` reaches.
const UNDO_DEPTH: usize = 20;

impl Fold<'_> {
    pub(super) fn act(&mut self, id: &TaskId, act: &Act) {
        let (seq, at) = (self.seq, self.at);
        match act {
            Act::Saved(save) => self.saved(id, save),
            Act::Approved { granted, reply } => {
                for approval in
                    self.task_named(id).approvals.iter_mut().filter(|it| it.reply.is_none())
                {
                    (approval.reply, approval.granted) = (Some(reply.clone()), Some(*granted));
                }
            }
            Act::Allowed { command } => drop(self.ledger.allowed.insert(command.clone())),
            Act::Verified { check, passed, exit, detail } => {
                self.task_named(id).verified((seq, at), check, (*passed, *exit), detail);
            }
            Act::Linked { outline } => self.task_named(id).linked = Some(outline.clone()),
            Act::Run(act) => self.run_act(id, act),
            Act::WritingStateFiles { .. } => {}
            Act::Applied => self.ledger.unapplied = None,
            Act::Claimed { process } => self.task_named(id).claim = Some(process.clone()),
            Act::Done { completion, commit, seen, state_files } => {
                if self.saw_all(id, seen) {
                    let task = self.task_named(id);
                    task.closing = Some(Closing::Done {
                        completion: completion.clone(),
                        commit: commit.clone(),
                    });
                    task.last_at = at;
                    if !self.journal.has_arrived() {
                        self.remember(id, UndoKind::Done(commit.clone()), state_files);
                    }
                }
            }
            Act::Reopened => {
                let task = self.task_named(id);
                (task.closing, task.last_at) = (None, at);
            }
            Act::Discarded { files } => {
                let task = self.task_named(id);
                task.closing = Some(Closing::Discarded);
                // A format's plan still lists the task, so it will be started afresh, with no call
                // in flight.
                let is_in_plan = task.belongs_to_format();
                let dropped = task.unanswered.extract_if(.., |_| is_in_plan).collect();
                self.remember(id, UndoKind::Discard(dropped), files);
            }
            Act::Restarted { from, files, still_doubtful } => {
                let task = self.task_named(id);
                let before = Box::new(task.clone());
                task.restart(*from, at);
                task.drop_changes(*from, files, still_doubtful);
                self.remember(id, UndoKind::Restart(before), files);
            }
            Act::Restored { files } => {
                self.swapped(files);
                self.remember(id, UndoKind::Restore, files);
            }
            Act::Undone { of, files } => {
                self.swapped(files);
                self.undone(*of);
            }
        }
        if !act.swaps().is_empty() {
            self.ledger
                .promised
                .extend(act.swaps().iter().filter_map(|it| it.before.blob().cloned()));
            let worktree = self.session.whereabouts.worktree.clone();
            self.ledger.unapplied =
                Some(Unapplied { seq, task: id.clone(), worktree, files: act.swaps().to_vec() });
        }
        if let Some(task) = self.ledger.tasks.get_mut(id) {
            task.last_seq = seq;
            if matches!(act, Act::Done { .. } | Act::Discarded { .. } | Act::Restarted { .. }) {
                task.note_missed_by_others(self.journal, seq);
            }
        }
    }

    fn saved(&mut self, id: &TaskId, save: &Save) {
        let is_new = *id == self.next_task_id();
        match (self.journal.is_terminal(), is_new) {
            (true, _) => self.session.segments += u32::from(is_new),
            (false, true) => self.start(id),
            (false, false) if self.session.task.is_none() => self.join(id),
            (false, false) => {}
        }
        let (seq, at) = (self.seq, self.at);
        if !save.by_agent && !self.journal.has_arrived() {
            self.ledger.allowed.extend(save.verify.iter().cloned());
        }
        self.task_named(id).save(seq, at, save);
        if self.session.task.as_ref() == Some(id) {
            self.note_work();
        }
    }

    fn remember(&mut self, task: &TaskId, kind: UndoKind, files: &[Swap]) {
        if self.ledger.undoable.len() == UNDO_DEPTH {
            self.ledger.undoable.remove(0);
        }
        let (seq, worktree) = (self.seq, self.session.whereabouts.worktree.clone());
        self.ledger.undoable.push(Undoable {
            seq,
            task: task.clone(),
            worktree,
            kind,
            files: files.to_vec(),
        });
    }

    fn undone(&mut self, of: i64) {
        let Some(index) = self.ledger.undoable.iter().position(|act| act.seq == of) else { return };
        let Undoable { task, kind, .. } = self.ledger.undoable.remove(index);
        let Some(task) = self.ledger.tasks.get_mut(&task) else { return };
        match kind {
            UndoKind::Discard(dropped) => {
                task.closing = None;
                task.unanswered.extend(dropped);
            }
            UndoKind::Restart(before) => task.undo_restart(*before, of),
            UndoKind::Done(_) => task.closing = None,
            UndoKind::Restore => {}
        }
    }
}

impl Task {
    fn save(&mut self, seq: i64, at: Time, save: &Save) {
        let by_agent = save.by_agent;
        self.saved = Some(Saved {
            seq,
            at,
            by_agent,
            objective: save.objective.clone(),
            next_action: save.next_action.clone(),
            waiting_on: save.waiting_on.clone(),
            definition_hash: save.definition_hash.clone(),
        });
        (self.last_at, self.offers, self.closing) = (at, 0, None);
        (self.worktree, self.head) = (save.worktree.clone(), Some(save.head.clone()));
        self.saved_files.extend(save.uncommitted.iter().cloned());
        let texts = |list: &[Text]| list.iter().map(Text::to_string).collect::<Vec<_>>();
        let claimed_rules = if by_agent { texts(&save.rules) } else { Vec::new() };
        for (kind, list) in [
            (NoteKind::ClaimedRule, claimed_rules),
            (NoteKind::Done, texts(&save.done)),
            (NoteKind::Decision, texts(&save.decisions)),
            (NoteKind::Rejected, texts(&save.rejected)),
            (NoteKind::Artifact, save.artifacts.iter().map(ProjectPath::to_string).collect()),
            (NoteKind::Verify, texts(&save.verify)),
        ] {
            // What `done` demands can be corrected by a later save, but not the user's by an agent.
            if matches!(kind, NoteKind::Artifact | NoteKind::Verify) && !list.is_empty() {
                self.notes.retain(|note| note.kind != kind || by_agent && !note.by_agent);
            }
            for text in list {
                if !self.notes(kind).any(|note| note.text == text) {
                    self.notes.push(SavedNote { seq, kind, by_agent, text });
                }
            }
        }
        for rule in save.rules.iter().filter(|_| !by_agent) {
            self.user_messages
                .retain(|message| message.kind != MessageKind::Rule || message.text != *rule);
            self.user_messages.push(UserMessage::new(seq, MessageKind::Rule, rule.clone()));
        }
        for ask in &save.asks {
            if !self.open_approvals().any(|approval| approval.ask == *ask) {
                self.approvals.push(Approval { seq, ask: ask.clone(), reply: None, granted: None });
            }
        }
    }

    /// Forgets what was achieved or planned in `span`. Files are what they are on disk, and stay.
    pub(super) fn void_progress(&mut self, span: Range<i64>) {
        let holds = |seq: i64| !span.contains(&seq);
        self.checks.retain(|run| holds(run.seq));
        self.last_runs.retain(|run| holds(run.seq));
        self.conversation.entries.retain(|entry| holds(entry.seq));
        self.summary.take_if(|summary| !holds(summary.seq));
        self.unanswered.retain(|call| holds(call.seq));
        self.notes.retain(|note| holds(note.seq) || note.kind != NoteKind::Done);
        self.reply.take_if(|reply| !holds(reply.seq));
        self.plan.take_if(|plan| !holds(plan.seq));
        if !holds(self.todos.seq) {
            self.todos.value.clear();
        }
    }

    pub(super) fn restart(&mut self, from: i64, at: Time) {
        // The plan stays, as the user accepted it. So do calls in flight, which may have acted
        // outside the tree.
        let (plan, mut todos, unanswered) =
            (self.plan.take(), self.todos.clone(), self.unanswered.clone());
        self.void_progress(from..i64::MAX);
        todos.value.iter_mut().for_each(|todo| todo.status = TodoStatus::Pending);
        (self.plan, self.todos, self.unanswered) = (plan, todos, unanswered);
        for message in self.user_messages.iter_mut().filter(|message| message.seq >= from) {
            message.status = MessageStatus::Open;
        }
        if let Some(owner) = self.participants.last_mut() {
            owner.turn = Turn::Broke(Break {
                cause: Cause::User,
                message: Text::default(),
                resets_at: None,
            });
        }
        (self.resumption, self.first_step, self.last_action) = (Resumption::None, None, None);
        (self.restarted_at, self.offers) = (Some(at), 0);
        self.redo_from = Some(from);
    }

    /// Forgets the changes from the sequence `from` on that `swaps` took back.
    fn drop_changes(&mut self, from: i64, swaps: &[Swap], still_doubtful: &[ProjectPath]) {
        for swap in swaps {
            let Some(file) = self.files.get_mut(&swap.path) else { continue };
            let keeps_doubtful = still_doubtful.contains(&swap.path);
            file.changes.retain(|it| it.step < from || it.is_doubtful && keeps_doubtful);
            file.current = swap.after.clone();
            file.update_ownership();
            if file.changes.is_empty() {
                self.files.remove(&swap.path);
            }
        }
    }

    /// Goes back to `before`, but keeps what the user has said and the files written since.
    fn undo_restart(&mut self, before: Task, restart: i64) {
        let since = std::mem::replace(self, before);
        self.user_messages
            .extend(since.user_messages.into_iter().filter(|message| message.seq > restart));
        self.approvals = since.approvals;
        for (path, file) in since.files {
            self.files.entry(path).or_insert(file);
        }
        let later =
            since.participants.into_iter().filter(|participant| participant.last_work > restart);
        for participant in later {
            self.participants.retain(|earlier| earlier.journal != participant.journal);
            self.participants.push(participant);
        }
    }
}
