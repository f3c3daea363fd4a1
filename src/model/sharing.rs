//! What the record keeps so that a task can be sent to another machine, or arrive from one.

use std::collections::BTreeMap;

use borsh::{BorshDeserialize, BorshSerialize};
use serde::{Deserialize, Serialize};

use super::file_history::Ownership;
use super::id::{JournalId, TaskId, digest};
use super::path::ProjectPath;
use super::session::Sessions;
use super::task::{Participant, Task, UserMessage};
use super::text::Text;
use super::time::Time;
use super::version::Version;

/// Begins the session name of every journal that came by `sync`.
const ARRIVED: &str = "synced-";
/// How many hex digits name a task, a journal or a content on a remote.
pub const KEY_DIGITS: usize = 16;

/// Who sent a journal. The name is git's `user.name` there, and proves nothing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, BorshSerialize, BorshDeserialize)]
pub struct Sender {
    pub person: Text,
    pub machine: String,
}

/// The first event of a journal that came by `sync`. All of that journal is about `task`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, BorshSerialize, BorshDeserialize)]
pub struct Arrival {
    pub task: TaskId,
    pub sender: Sender,
    /// The sequence at which the session joined the task; None for commands given from outside it.
    pub joined: Option<i64>,
    /// The session was in a turn when it was sent.
    pub running: bool,
    /// The task's uncommitted files came too.
    pub carries: bool,
}

/// How a session on another machine left one file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LeftFile {
    pub path: ProjectPath,
    pub ownership: Ownership,
    pub version: Version,
}

/// Where a task's record lies, and where its work was done.
#[derive(Clone, Debug, Default, PartialEq, BorshSerialize, BorshDeserialize)]
pub struct Provenance {
    /// The first and last act on it in each journal.
    pub acts: BTreeMap<JournalId, (i64, i64)>,
    /// The last save in each journal.
    pub saves: BTreeMap<JournalId, i64>,
    /// One for each machine, in the order in which they began.
    pub machines: Vec<MachineWork>,
    /// Answers to its approvals that were given elsewhere. They close none here.
    pub answers: Vec<RemoteAnswer>,
}

/// The work on a task that one machine did.
#[derive(Clone, Debug, Default, PartialEq, BorshSerialize, BorshDeserialize)]
pub struct MachineWork {
    /// None for this machine.
    pub sender: Option<Sender>,
    pub at: Time,
    pub steps: u32,
    /// The sequence of its last request.
    pub request: Option<i64>,
    /// The next action that it saved since.
    pub next_action: Option<Text>,
    pub running: bool,
    pub carries: bool,
}

#[derive(Clone, Debug, PartialEq, BorshSerialize, BorshDeserialize)]
pub struct RemoteAnswer {
    pub ask: Text,
    pub reply: Text,
    pub granted: Option<bool>,
}

impl TaskId {
    /// Its name on a remote, safe in a path whatever the id holds.
    pub fn key(&self) -> String {
        digest(&[self.as_str().as_bytes()], KEY_DIGITS)
    }
}

impl JournalId {
    /// Holds the part that concerns the task `key` of another machine's journal `alias`.
    pub fn arrived(host: &str, key: &str, alias: &str) -> Self {
        Self::new(host, &format!("{ARRIVED}{key}-{alias}"))
    }

    pub fn has_arrived(&self) -> bool {
        self.session().starts_with(ARRIVED)
    }

    /// What every machine calls this journal, whichever of them wrote it.
    pub fn alias(&self) -> String {
        match self.session().strip_prefix(ARRIVED).and_then(|rest| rest.split_once('-')) {
            Some((_, alias)) => alias.to_owned(),
            None => digest(&[self.as_str().as_bytes()], KEY_DIGITS),
        }
    }
}

impl Task {
    /// The last request, step or save in each journal: what a `done` must have seen.
    pub fn work(&self) -> BTreeMap<JournalId, i64> {
        let mut work = self.provenance.saves.clone();
        for participant in &self.participants {
            let last = work.entry(participant.journal.clone()).or_default();
            *last = participant.last_work.max(*last);
        }
        work
    }

    /// The work of each machine, or nothing if all of it was done here.
    pub fn work_by_machine(&self) -> &[MachineWork] {
        let machines = &self.provenance.machines;
        if machines.iter().any(|machine| machine.sender.is_some()) { machines } else { &[] }
    }

    /// Who began it, if that was on another machine.
    pub fn sender(&self) -> Option<&Sender> {
        self.provenance.machines.first()?.sender.as_ref()
    }

    /// Where the first session's record of it begins.
    pub fn first_span<'a>(&'a self, sessions: &Sessions) -> Option<(i64, &'a JournalId)> {
        let start = |participant: &'a Participant| {
            let spans = &sessions.get(&participant.journal)?.spans;
            let span = spans.iter().find(|span| span.task.as_ref() == Some(&self.id))?;
            Some((span.from, &participant.journal))
        };
        self.participants.iter().filter_map(start).min()
    }

    /// What it took over from the task before it, or from the one that it was forked from.
    pub fn inherited_messages(&self) -> Vec<UserMessage> {
        self.user_messages.iter().filter(|message| message.is_inherited).cloned().collect()
    }

    /// The last thing that `machine` set out to do.
    pub fn aim<'a>(&'a self, machine: &'a MachineWork) -> Option<&'a Text> {
        let asked =
            || self.user_messages.iter().rfind(|message| Some(message.seq) == machine.request);
        machine.next_action.as_ref().or_else(|| asked().map(|message| &message.text))
    }
}
