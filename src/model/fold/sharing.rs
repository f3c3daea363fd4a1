//! Work from other machines: it adds to a task's record, but decides nothing for this machine.

use std::collections::BTreeMap;

use super::Fold;
use crate::model::event::{Act, Event, EventSource, Whereabouts};
use crate::model::file_history::FileRecord;
use crate::model::id::{JournalId, TaskId};
use crate::model::session::Turn;
use crate::model::sharing::{Arrival, LeftFile, MachineWork, RemoteAnswer};
use crate::model::task::{Closing, MessageKind, Task};

impl Fold<'_> {
    /// Applies `event`, and notes on which machine the task was worked on.
    pub(super) fn apply(&mut self, event: &Event) {
        if self.journal.has_arrived() {
            self.synced_event(event);
        } else {
            self.event(event);
        }
        if !event.is_order_free() {
            self.note_span();
            self.note_provenance(event);
            self.count_joining();
        }
    }

    fn synced_event(&mut self, event: &Event) {
        if let Event::Arrived(arrival) = event {
            self.session.whereabouts =
                Whereabouts { event_source: EventSource::Sync, ..Whereabouts::default() };
            self.session.arrival = Some(arrival.clone());
        }
        let Some(id) = self.session.arrival.as_ref().map(|it| it.task.clone()) else { return };
        let (seq, at) = (self.seq, self.at);
        let first_heard_of =
            || Box::new(Task { event_source: EventSource::Sync, ..Task::new(id.clone()) });
        let task = self.ledger.tasks.entry(id.clone()).or_insert_with(first_heard_of);
        let local = (task.worktree.clone(), task.claim.clone(), task.event_source);
        let was_open: Vec<_> = task.approvals.iter().map(|it| it.reply.is_none()).collect();
        // Another machine may not discard or restart work that was last done here.
        let is_foreign = task.event_source == EventSource::Sync;
        match event {
            Event::Task { act: Act::Discarded { .. }, .. } if is_foreign => {
                task.closing = Some(Closing::Discarded);
            }
            Event::Task { act: Act::Restarted { from, .. }, .. } if is_foreign => {
                task.restart(*from, at);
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
        (task.worktree, task.claim, task.event_source) = local;
        task.last_seq = task.last_seq.max(seq);
        for (approval, _) in task.approvals.iter_mut().zip(was_open).filter(|(_, open)| *open) {
            if let Some(reply) = approval.reply.take() {
                let (ask, granted) = (approval.ask.clone(), approval.granted.take());
                task.provenance.answers.retain(|earlier| earlier.ask != ask || granted.is_none());
                task.provenance.answers.push(RemoteAnswer { ask, reply, granted });
            }
        }
    }

    fn arrived(&mut self, arrival: &Arrival) {
        if arrival.joined.is_none() {
            return;
        }
        // A session that is at work here keeps its turn open.
        let worker = self.task_named(&arrival.task).worker().cloned();
        self.join(&arrival.task);
        for participant in &mut self.task_named(&arrival.task).participants {
            if worker.as_ref().is_some_and(|it| it.journal == participant.journal) {
                participant.turn = Turn::Open;
            }
        }
    }

    /// The other machine counted the session's joining as work, so a `done` here must have seen it
    /// too.
    fn count_joining(&mut self) {
        let Some(joined) = self.session.arrival.as_ref().and_then(|it| it.joined) else { return };
        let journal = self.journal;
        let participants = self.task().into_iter().flat_map(|task| &mut task.participants);
        for participant in participants.filter(|participant| participant.journal == *journal) {
            participant.last_work = participant.last_work.max(joined);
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

    fn note_provenance(&mut self, event: &Event) {
        let (journal, seq, at, session) = (self.journal, self.seq, self.at, &*self.session);
        let id = match event {
            Event::Task { task, .. } => Some(task),
            Event::Arrived(arrival) => Some(&arrival.task),
            _ => session.task.as_ref(),
        };
        let Some(task) = id.and_then(|id| self.ledger.tasks.get_mut(id)) else { return };
        let mut saved = None;
        if let Event::Task { act, .. } = event {
            task.provenance.acts.entry(journal.clone()).or_insert((seq, seq)).1 = seq;
            if let Act::Saved(save) = act {
                task.provenance.saves.insert(journal.clone(), seq);
                saved = Some(save.next_action.clone());
            }
        }
        let worked =
            task.participants.iter().any(|it| it.journal == *journal && it.last_work == seq);
        let joined = matches!(event, Event::Arrived(arrival) if arrival.joined.is_some());
        let sender = session.arrival.as_ref().map(|it| &it.sender);
        let machine = sender.map(|it| &it.machine);
        let is_its = |work: &MachineWork| work.sender.as_ref().map(|it| &it.machine) == machine;
        if !(worked || saved.is_some() || joined) {
            return;
        }
        // A task counts as synced for as long as its latest work was done on another machine.
        if sender.is_some() || task.event_source == EventSource::Sync {
            task.event_source = session.whereabouts.event_source;
        }
        if !task.provenance.machines.iter().any(is_its) {
            task.provenance
                .machines
                .push(MachineWork { sender: sender.cloned(), ..MachineWork::default() });
        }
        let asked = task
            .user_messages
            .last()
            .is_some_and(|it| it.seq == seq && it.kind == MessageKind::Request);
        let Some(work) = task.provenance.machines.iter_mut().find(|work| is_its(work)) else {
            return;
        };
        work.at = at;
        work.steps += u32::from(matches!(event, Event::Result(_)));
        if asked || saved.is_some() {
            (work.request, work.next_action) = (asked.then_some(seq).or(work.request), saved);
        }
        if let Some(arrival) = &session.arrival {
            (work.running, work.carries) = (arrival.running, arrival.carries);
        }
    }

    /// Whether a `done` that knew each journal up to `seen` knew all of the task's work.
    pub(super) fn saw_all(&mut self, id: &TaskId, seen: &BTreeMap<JournalId, i64>) -> bool {
        let here = !self.journal.has_arrived();
        let seen: BTreeMap<_, _> = seen.iter().map(|(it, seq)| (it.alias(), *seq)).collect();
        let task = &*self.task_named(id);
        // Loading a brief is no work.
        let only_looked = |journal: &JournalId, last: i64| {
            task.participants.iter().any(|it| it.journal == *journal && it.steps == 0)
                && !task.provenance.saves.contains_key(journal)
                && task.user_messages.iter().all(|message| message.seq != last)
        };
        task.work().iter().filter(|(journal, last)| !only_looked(journal, **last)).all(
            |(journal, last)| {
                // Commands on one machine hold a lock, so a `done` here saw all that terminals here
                // did.
                here && journal.is_terminal() && !journal.has_arrived()
                    || *last <= seen.get(&journal.alias()).copied().unwrap_or(0)
            },
        )
    }
}
