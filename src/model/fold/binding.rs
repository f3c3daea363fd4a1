//! Which task a session is working on.

use std::collections::HashSet;

use super::Fold;
use crate::model::id::TaskId;
use crate::model::session::{Heritage, Turn};
use crate::model::task::{Closing, Stint, Task, Word, WordKind};

/// How much of a session's earlier words a task inherits. It is more than a brief can hold, so a
/// brief always says when some are missing.
const INHERITED_BYTES: usize = 64 * 1024;

impl Fold<'_> {
    /// The session's task, started now if it has none.
    pub(super) fn own_task(&mut self) -> &mut Task {
        let id = self.session.task.clone().unwrap_or_else(|| {
            let id = self.next_task_id();
            self.start(&id);
            id
        });
        self.task_named(&id)
    }

    pub(super) fn next_task_id(&self) -> TaskId {
        TaskId::of_segment(self.journal, self.session.segments + 1)
    }

    /// Begins a segment with a task of its own.
    pub(super) fn start(&mut self, id: &TaskId) {
        self.session.segments += 1;
        self.join(id);
        match self.session.heritage.clone() {
            Some(Heritage::Forked(parent)) => {
                let words = self.ledger.tasks.get(&parent).map(|it| it.words.clone());
                self.inherited(id, &words.unwrap_or_default(), None);
                self.task_named(id).predecessor = Some(parent);
            }
            Some(Heritage::Left(earlier)) => self.inherited(id, &[], Some(&earlier)),
            None => {}
        }
    }

    /// Makes this session the owner of `id`. A turn that has changed nothing yet goes with it.
    pub(super) fn join(&mut self, id: &TaskId) {
        let moving = self.session.task.as_ref() != Some(id);
        let mut words = if moving { self.withdraw_turn() } else { Vec::new() };
        words.append(&mut self.session.waiting_words);
        self.session.task = Some(id.clone());
        let (journal, seq, at) = (self.journal, self.seq, self.at);
        let (worktree, witness) = (self.session.seat.worktree.clone(), self.session.seat.witness);
        let head = self.session.head.clone();
        let began =
            if self.session.turn == Turn::Open { self.session.turn_info.began } else { seq };
        let task = self.task_named(id);
        task.words
            .retain(|known| !known.is_inherited || words.iter().all(|it| it.seq != known.seq));
        task.words.extend(words);
        task.words.sort_by_key(|word| word.seq);
        (task.worktree, task.witness, task.claim) = (worktree, witness, None);
        task.closing.take_if(|closing| *closing == Closing::Discarded);
        task.head = task.head.take().or(head);
        let earlier = task.stints.iter().position(|stint| stint.journal == *journal);
        let stint = earlier.map(|index| task.stints.remove(index)).unwrap_or_else(|| Stint {
            journal: journal.clone(),
            began,
            left: None,
            turn: Turn::Ended,
            last_at: at,
            last_work: seq,
            steps: 0,
        });
        // Whoever was still at work has been taken over from.
        for other in task.stints.iter_mut().filter(|other| other.turn == Turn::Open) {
            other.turn = Turn::Ended;
        }
        task.stints.push(Stint { left: None, ..stint });
    }

    /// Takes the open turn back from the current task, and returns what the user said in it.
    pub(super) fn withdraw_turn(&mut self) -> Vec<Word> {
        let info = self.session.turn_info.clone();
        let untouched = self.session.turn == Turn::Open && !info.edited;
        let turn = if untouched { info.before } else { self.session.turn.clone() };
        let Some(task) = self.leave(turn, if untouched { info.began } else { self.seq }) else {
            return Vec::new();
        };
        let first = task.words.partition_point(|word| !untouched || word.seq < info.began);
        let words = task.words.split_off(first);
        let nothing_left = task.spoken().all(|word| word.kind == WordKind::Rule)
            && task.files.is_empty()
            && task.saved.is_none()
            && task.stints.len() == 1;
        if nothing_left {
            let id = task.id.clone();
            self.ledger.tasks.remove(&id);
        }
        words
    }

    pub(super) fn release(&mut self) {
        self.leave(self.session.turn.clone(), self.seq);
        self.session.proof = None;
    }

    /// Ends the segment, leaving `turn` as the way its last turn ended.
    fn leave(&mut self, turn: Turn, seq: i64) -> Option<&mut Task> {
        let id = self.session.task.take()?;
        self.session.heritage = Some(Heritage::Left(id.clone()));
        let task = self.ledger.tasks.get_mut(&id)?;
        if let Some(stint) = task.stints.iter_mut().find(|stint| stint.journal == *self.journal) {
            stint.left = Some(seq);
            stint.turn = if turn == Turn::Open { Turn::Ended } else { turn };
        }
        Some(task)
    }

    /// Notes a request, a step or a save. On a closed task that is work which whoever closed it had
    /// not seen, or this session would have been released; so the task is open again.
    pub(super) fn note_work(&mut self) {
        let (journal, seq) = (self.journal, self.seq);
        let Some(task) = self.task() else { return };
        task.closing = None;
        let Some(index) = task.stints.iter().position(|stint| stint.journal == *journal) else {
            return;
        };
        task.stints[index].last_work = seq;
        if task.owner().is_some_and(|owner| owner.turn != Turn::Open) {
            task.stints[index..].rotate_left(1);
        }
    }
}

impl Task {
    pub(super) fn inherit(&mut self, words: impl Iterator<Item = Word>) {
        let mut known: HashSet<_> =
            self.words.iter().map(|word| (word.seq, word.text.clone())).collect();
        let new = words.filter(|word| known.insert((word.seq, word.text.clone())));
        self.words.extend(new.map(|word| Word { is_inherited: true, ..word }));
        self.words.sort_by_key(|word| word.seq);
    }
}

/// The agent still has the earlier task's words in its context, so its successor needs them too.
pub(super) fn as_context(task: &Task) -> Vec<Word> {
    let mut bytes = 0;
    let fits = |word: &&Word| {
        let has_room = bytes < INHERITED_BYTES;
        bytes += word.text.len();
        has_room
    };
    let count = task.words.iter().rev().take_while(fits).count();
    let latest = &task.words[task.words.len() - count..];
    let inherit = |word: &Word| match word.kind {
        WordKind::Rule => word.clone(),
        // The call that it refused is no part of this task.
        WordKind::Feedback => Word::new(word.seq, WordKind::Context, word.text.clone()),
        _ => Word { kind: WordKind::Context, ..word.clone() },
    };
    latest.iter().map(inherit).collect()
}
