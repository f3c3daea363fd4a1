//! Work from other machines: it adds to a task's story, and decides nothing that is this machine's.

use std::collections::BTreeMap;

use super::Fold;
use crate::model::event::{Act, Event, Seat, Witness};
use crate::model::file_history::FileRecord;
use crate::model::id::{JournalId, TaskId};
use crate::model::session::Turn;
use crate::model::task::{Closing, Task, WordKind};
use crate::model::travel::{Arrival, DistantAnswer, LeftFile, Line};

impl Fold<'_> {
    /// Applies `event`, and keeps the trail of the task that it concerns.
    pub(super) fn follow(&mut self, event: &Event) {
        if self.journal.has_arrived() {
            self.distant(event);
        } else {
            self.event(event);
        }
        if !event.is_order_free() {
            self.note_span();
            self.note_trail(event);
            self.count_joining();
        }
    }

    fn distant(&mut self, event: &Event) {
        if let Event::Arrived(arrival) = event {
            self.session.seat = Seat { witness: Witness::Sync, ..Seat::default() };
            self.session.arrival = Some(arrival.clone());
        }
        let Some(id) = self.session.arrival.as_ref().map(|it| it.task.clone()) else { return };
        let (seq, at) = (self.seq, self.at);
        let first_heard_of = || Box::new(Task { witness: Witness::Sync, ..Task::new(id.clone()) });
        let task = self.ledger.tasks.entry(id.clone()).or_insert_with(first_heard_of);
        let local = (task.worktree.clone(), task.claim.clone(), task.witness);
        let was_open: Vec<_> = task.approvals.iter().map(|it| it.reply.is_none()).collect();
        // Nobody elsewhere sets aside work that was last done here.
        let is_foreign = task.witness == Witness::Sync;
        match event {
            Event::Task { act: Act::Discarded { .. }, .. } if is_foreign => {
                task.closing = Some(Closing::Discarded);
            }
            Event::Task { act: Act::Restarted { from, .. }, .. } if is_foreign => {
                task.restart(*from, at, &[]);
            }
            Event::Task { act: Act::Discarded { .. } | Act::Restarted { .. }, .. } => {}
            Event::Arrived(arrival) => self.arrived(arrival),
            Event::FilesLeft { files } => self.files_left(files),
            // The session stays bound, so that it can never start a task of its own.
            Event::Released if self.session.turn == Turn::Open => self.session.turn = Turn::Ended,
            Event::Released => {}
            _ => self.event(event),
        }
        let task = self.task_named(&id);
        (task.worktree, task.claim, task.witness) = local;
        task.last_seq = task.last_seq.max(seq);
        for (approval, _) in task.approvals.iter_mut().zip(was_open).filter(|(_, open)| *open) {
            if let Some(reply) = approval.reply.take() {
                let (ask, granted) = (approval.ask.clone(), approval.granted.take());
                task.trail.answers.retain(|earlier| earlier.ask != ask || granted.is_none());
                task.trail.answers.push(DistantAnswer { ask, reply, granted });
            }
        }
    }

    fn arrived(&mut self, arrival: &Arrival) {
        if arrival.joined.is_none() {
            return;
        }
        // A session that is at work here has not been taken over from.
        let worker = self.task_named(&arrival.task).worker().cloned();
        self.join(&arrival.task);
        for stint in &mut self.task_named(&arrival.task).stints {
            if worker.as_ref().is_some_and(|it| it.journal == stint.journal) {
                stint.turn = Turn::Open;
            }
        }
    }

    /// Joining is work where it happened, so a `done` here must say that it has seen it.
    fn count_joining(&mut self) {
        let Some(joined) = self.session.arrival.as_ref().and_then(|it| it.joined) else { return };
        let journal = self.journal;
        let stints = self.task().into_iter().flat_map(|task| &mut task.stints);
        for stint in stints.filter(|stint| stint.journal == *journal) {
            stint.last_work = stint.last_work.max(joined);
        }
    }

    fn files_left(&mut self, files: &[LeftFile]) {
        let (journal, seq, at) = (self.journal, self.seq, self.at);
        let Some(task) = self.task() else { return };
        for LeftFile { path, ownership, version } in files {
            let unheard_of = || FileRecord::new(*ownership, (seq, at), Some(journal.clone()));
            let file = task.files.entry(path.clone()).or_insert_with(unheard_of);
            if file.writer.as_ref() == Some(journal) {
                (file.ownership, file.current) = (*ownership, version.clone());
            }
        }
    }

    fn note_trail(&mut self, event: &Event) {
        let (journal, seq, at, session) = (self.journal, self.seq, self.at, &*self.session);
        let id = match event {
            Event::Task { task, .. } => Some(task),
            Event::Arrived(arrival) => Some(&arrival.task),
            _ => session.task.as_ref(),
        };
        let Some(task) = id.and_then(|id| self.ledger.tasks.get_mut(id)) else { return };
        let mut saved = None;
        if let Event::Task { act, .. } = event {
            task.trail.acts.entry(journal.clone()).or_insert((seq, seq)).1 = seq;
            if let Act::Saved(save) = act {
                task.trail.saves.insert(journal.clone(), seq);
                saved = Some(save.next_action.clone());
            }
        }
        let worked = task.stints.iter().any(|it| it.journal == *journal && it.last_work == seq);
        let joined = matches!(event, Event::Arrived(arrival) if arrival.joined.is_some());
        let sender = session.arrival.as_ref().map(|it| &it.sender);
        let machine = sender.map(|it| &it.machine);
        let is_its = |line: &Line| line.sender.as_ref().map(|it| &it.machine) == machine;
        if !(worked || saved.is_some() || joined) {
            return;
        }
        // A task is foreign for as long as its latest work is.
        if sender.is_some() || task.witness == Witness::Sync {
            task.witness = session.seat.witness;
        }
        if !task.trail.lines.iter().any(is_its) {
            task.trail.lines.push(Line { sender: sender.cloned(), ..Line::default() });
        }
        let asked =
            task.words.last().is_some_and(|it| it.seq == seq && it.kind == WordKind::Request);
        let Some(line) = task.trail.lines.iter_mut().find(|line| is_its(line)) else { return };
        line.at = at;
        line.steps += u32::from(matches!(event, Event::Result(_)));
        if asked || saved.is_some() {
            (line.request, line.next_action) = (asked.then_some(seq).or(line.request), saved);
        }
        if let Some(arrival) = &session.arrival {
            (line.running, line.carries) = (arrival.running, arrival.carries);
        }
    }

    /// Whether a `done` that knew each journal up to `seen` knew all of the task's work.
    pub(super) fn saw_all(&mut self, id: &TaskId, seen: &BTreeMap<JournalId, i64>) -> bool {
        let here = !self.journal.has_arrived();
        let seen: BTreeMap<_, _> = seen.iter().map(|(it, seq)| (it.alias(), *seq)).collect();
        let task = &*self.task_named(id);
        // Loading a brief is no work.
        let only_looked = |journal: &JournalId, last: i64| {
            task.stints.iter().any(|it| it.journal == *journal && it.steps == 0)
                && !task.trail.saves.contains_key(journal)
                && task.words.iter().all(|word| word.seq != last)
        };
        task.work().iter().filter(|(journal, last)| !only_looked(journal, **last)).all(
            |(journal, last)| {
                // Commands on one machine take turns.
                here && journal.is_terminal() && !journal.has_arrived()
                    || *last <= seen.get(&journal.alias()).copied().unwrap_or(0)
            },
        )
    }
}
