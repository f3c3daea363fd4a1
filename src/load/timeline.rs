//! A task's history, in full, for people and for what a brief had to cut.

use std::collections::{BTreeSet, HashMap};

use schemars::JsonSchema;
use serde::Serialize;

use super::Board;
use crate::model::capsule::Capsule;
use crate::model::error::Result;
use crate::model::event::Effect;
use crate::model::event::{Act, Author, Event, Occasion, Outcome, Prompt, Record, TodoUpdate};
use crate::model::id::JournalId;
use crate::model::path::ProjectPath;
use crate::model::status::Cause;
use crate::model::task::Task;
use crate::model::text::Text;
use crate::model::time::Time;
use crate::store::Store;

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Entry {
    #[serde(serialize_with = "crate::model::time::as_text")]
    #[schemars(with = "String")]
    pub at: Time,
    pub session: JournalId,
    pub kind: EntryKind,
    pub text: Text,
    /// A request's number, as `--from` counts it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub request: Option<usize>,
    /// A step's number, as `restore --before` counts it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub step: Option<usize>,
    /// The files that a step changed, or may have.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<ProjectPath>,
    /// How a call ended; absent if it got no result.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outcome: Option<Outcome>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exit: Option<i32>,
    /// A call's error or the end of its output, a rejection's feedback, or the question that was answered.
    #[serde(skip_serializing_if = "str::is_empty")]
    pub detail: Text,
    #[serde(skip)]
    seq: i64,
    /// The sequences of a step's call. A transcript and a hook may each have recorded it.
    #[serde(skip)]
    call_seqs: Vec<i64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum EntryKind {
    User,
    /// A prompt from the host, or from us.
    Notice,
    /// A prompt that the agent scheduled, or that another agent sent.
    AgentPrompt,
    /// A file that came with the user's message, by its path in the store.
    Attached,
    Answer,
    Plan,
    Call,
    Guarded,
    Agent,
    Compacted,
    /// What the host put in place of the conversation when it compacted it.
    Summary,
    Crash,
    Limit,
    Error,
    Stopped,
    Resumed,
    Nudged,
    Saved,
    Approval,
    Verified,
    Restarted,
    Discarded,
    Undone,
    Done,
}

/// The task's history, oldest first.
pub fn timeline(store: &Store, board: &Board, capsule: &Capsule) -> Result<Vec<Entry>> {
    let task = &capsule.task;
    let terminals = board.ledger.sessions.keys().filter(|journal| journal.is_terminal());
    let journals: BTreeSet<_> =
        task.participants.iter().map(|participant| &participant.journal).chain(terminals).collect();
    let numbers: HashMap<_, _> = task.requests().map(|request| request.seq).zip(1..).collect();
    let mut entries = Vec::<Entry>::new();
    for journal in journals {
        let mut calls = HashMap::new();
        store.each_record(journal, 0, |record| match record.event {
            Event::Result(result) => {
                let entry = calls.get(&result.id).and_then(|&index: &usize| entries.get_mut(index));
                let is_open = |entry: &&mut Entry| {
                    matches!(entry.outcome, None | Some(Outcome::Ran | Outcome::Backgrounded))
                };
                if let Some(entry) = entry.filter(is_open) {
                    (entry.outcome, entry.exit, entry.detail) =
                        (Some(result.outcome), result.exit, result.detail);
                }
            }
            // A transcript may tell of a call long before its turn comes and its hook runs. Once
            // it has ended, its id may be given to a repeat.
            Event::Call(ref call)
                if calls.get(&call.id).is_some_and(|&index| entries[index].outcome.is_none()) =>
            {
                let entry = entries.get_mut(calls[&call.id]).filter(|it| !it.call_seqs.is_empty());
                entry.into_iter().for_each(|entry| entry.call_seqs.push(record.seq));
            }
            _ if concerns(task, journal, &record) => {
                if let Event::Call(call) = &record.event {
                    calls.insert(call.id.clone(), entries.len());
                }
                let request = numbers.get(&record.seq).copied();
                entries.extend(Entry::of(journal, record).map(|entry| Entry { request, ..entry }));
            }
            _ => {}
        })?;
    }
    if let Some(first) = task.participants.first() {
        let inherited =
            task.user_messages.iter().filter(|word| word.is_inherited).filter_map(|word| {
                let (author, text) = (Author::User, word.text.clone());
                let event = Event::Prompt(Prompt { turn: None, author, text, planning: false });
                // A sequence follows the clock, so it is the best date that a word has.
                Entry::of(&first.journal, Record { seq: word.seq, at: Time(word.seq), v: 0, event })
            });
        entries.extend(inherited.map(|it| Entry { request: numbers.get(&it.seq).copied(), ..it }));
    }
    entries.sort_by_key(|entry| entry.seq);
    // The agent's last words in a turn come from the transcript and from the hook.
    entries.dedup_by(|a, b| {
        a.kind != EntryKind::Call
            && a.kind != EntryKind::User
            && (a.kind, &a.text) == (b.kind, &b.text)
    });
    number_steps(&mut entries, task);
    Ok(entries)
}

fn number_steps(entries: &mut [Entry], task: &Task) {
    let changes = task
        .files
        .iter()
        .flat_map(|(path, file)| file.changes.iter().map(move |it| (it.step, path)));
    let mut changed = HashMap::<_, BTreeSet<_>>::new();
    for (step, path) in changes.chain(task.discarded.iter().map(|it| (it.step, &it.path))) {
        changed.entry(step).or_default().insert(path);
    }
    for (entry, number) in entries.iter_mut().filter(|it| !it.call_seqs.is_empty()).zip(1..) {
        let files = entry.call_seqs.iter().filter_map(|seq| changed.remove(seq)).flatten();
        (entry.step, entry.files) = (Some(number), files.cloned().collect());
    }
}

/// Whether `record`, from `journal`, is part of `task`'s history.
fn concerns(task: &Task, journal: &JournalId, record: &Record) -> bool {
    match &record.event {
        Event::Task { task: id, .. } => *id == task.id,
        Event::Briefed(briefing) => briefing.task == task.id,
        _ => task.participants.iter().any(|it| {
            it.journal == *journal && (it.began..it.left.unwrap_or(i64::MAX)).contains(&record.seq)
        }),
    }
}

impl Entry {
    /// Whether this is the step whose call has the sequence `seq`.
    pub(crate) fn is_step(&self, seq: i64) -> bool {
        self.call_seqs.contains(&seq)
    }

    pub(crate) fn is_not_after(&self, seq: i64) -> bool {
        self.seq <= seq
    }

    /// The entry for `record`, or None if the record is only bookkeeping.
    pub(crate) fn of(journal: &JournalId, record: Record) -> Option<Self> {
        let (mut detail, mut exit) = (Text::default(), None);
        let is_step = matches!(&record.event, Event::Call(call) if call.effect == Effect::Step);
        let bare = |kind| (kind, Text::default());
        let (kind, text) = match record.event {
            Event::Prompt(prompt) if prompt.text.is_empty() => return None,
            Event::Prompt(prompt) if prompt.author == Author::Agent => {
                (EntryKind::AgentPrompt, prompt.text)
            }
            Event::Prompt(prompt) if prompt.author == Author::User => {
                (EntryKind::User, prompt.text)
            }
            Event::Prompt(prompt) => (EntryKind::Notice, prompt.text),
            Event::Answered { question, answer } => {
                detail = question;
                (EntryKind::Answer, answer)
            }
            Event::PlanAccepted { plan } => (EntryKind::Plan, plan),
            Event::Todos(TodoUpdate::Replace(todos)) => {
                let items: Vec<_> = todos.iter().map(|todo| &*todo.text).collect();
                (EntryKind::Plan, Text::long(&items.join("\n")))
            }
            Event::Call(call) if !call.body.is_empty() => (EntryKind::Call, call.body),
            Event::Call(call) => (EntryKind::Call, call.label),
            Event::Attached { file } => (EntryKind::Attached, Text::short(&file)),
            Event::Expanded { text } => (EntryKind::Notice, text),
            Event::Summarised { text } => (EntryKind::Summary, text),
            Event::Guarded { path, .. } => (EntryKind::Guarded, Text::short(&path)),
            Event::Said { text }
            | Event::TurnEnded { reply: text }
            | Event::SubagentEnded { reply: text, .. }
                if !text.is_empty() =>
            {
                (EntryKind::Agent, text)
            }
            Event::Compacted => bare(EntryKind::Compacted),
            Event::Lost => bare(EntryKind::Crash),
            Event::TurnBroke { cause, message, .. } => match cause {
                Cause::Crash => (EntryKind::Crash, message),
                Cause::Limit => (EntryKind::Limit, message),
                Cause::Error => (EntryKind::Error, message),
                Cause::Clear | Cause::User => (EntryKind::Stopped, message),
            },
            Event::Briefed(briefing) if briefing.occasion != Occasion::Reminder => {
                bare(EntryKind::Resumed)
            }
            Event::Nudged => bare(EntryKind::Nudged),
            Event::Task { act, .. } => match act {
                Act::Saved(save) => {
                    let lists =
                        [save.rules, save.asks, save.done, save.decisions, save.rejected].concat();
                    let said: Vec<&str> = [&save.next_action]
                        .into_iter()
                        .chain(&save.waiting_on)
                        .chain(&lists)
                        .map(|it| &**it)
                        .collect();
                    detail = Text::user(&said.join("\n"));
                    (EntryKind::Saved, save.objective)
                }
                Act::Approved { reply, .. } => (EntryKind::Approval, reply),
                Act::Verified { check, exit: code, detail: error, .. } => {
                    (exit, detail) = (code, error);
                    (EntryKind::Verified, check.command)
                }
                Act::Done { completion, .. } => (EntryKind::Done, completion.summary),
                Act::Discarded { .. } => bare(EntryKind::Discarded),
                Act::Restarted { .. } => bare(EntryKind::Restarted),
                Act::Undone { .. } => bare(EntryKind::Undone),
                _ => return None,
            },
            _ => return None,
        };
        let session = journal.clone();
        Some(Self {
            at: record.at,
            session,
            kind,
            text,
            request: None,
            step: None,
            files: Vec::new(),
            call_seqs: Vec::from_iter(is_step.then_some(record.seq)),
            outcome: None,
            exit,
            detail,
            seq: record.seq,
        })
    }
}
