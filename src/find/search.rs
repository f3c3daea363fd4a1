//! Finding text in every task's history.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use regex::bytes::{Regex, RegexBuilder};
use schemars::JsonSchema;
use serde::Serialize;

use crate::load::Board;
use crate::load::{Entry, EntryKind};
use crate::model::capsule::Capsule;
use crate::model::error::{Error, ErrorKind, Result};
use crate::model::event::{Event, Outcome, Record, TodoUpdate};
use crate::model::id::{JournalId, TaskId};
use crate::model::text::{Text, one_line};
use crate::model::time::Time;
use crate::phrase;
use crate::store::Store;
use crate::system::threads;

const LONGEST_TEXT: usize = 1000;
const JOURNALS_PER_BATCH: usize = 8;
/// How many bytes a snippet shows before and after the match.
const CONTEXT: (usize, usize) = (40, 160);

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Found {
    /// Newest first.
    pub hits: Vec<Hit>,
    /// How many older hits were left out.
    pub more: usize,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Hit {
    pub task: TaskId,
    #[serde(serialize_with = "crate::model::time::as_text")]
    #[schemars(with = "String")]
    pub at: Time,
    /// None for what a format's files say.
    pub session: Option<JournalId>,
    pub kind: EntryKind,
    /// One line around the match.
    pub snippet: String,
}

/// The newest `limit` places where `text` stands as it is, letter case apart.
pub fn search(store: &Store, board: &Board, text: &str, limit: usize) -> Result<Found> {
    let needle = Needle::new(text)?;
    let tasks = Tasks::of(board);
    let journals: Vec<_> = board.ledger.sessions.keys().collect();
    let batches: Vec<_> = journals.chunks(JOURNALS_PER_BATCH).collect();
    let searched = threads::map(&batches, |journals| -> Result<_> {
        let mut newest = Newest::default();
        for journal in *journals {
            newest.matches.extend(matches_in(store, journal, &needle, &tasks)?);
        }
        Ok(newest.cut_to(limit))
    });
    let mut newest = Newest::default();
    for batch in searched {
        let Newest { matches, more } = batch?;
        newest.matches.extend(matches);
        newest.more += more;
    }
    newest = newest.cut_to(limit);
    let listed: HashSet<_> = newest.matches.iter().map(|it| it.task).collect();
    for capsule in
        board.capsules.iter().filter(|it| it.outline.is_some() && !listed.contains(it.id()))
    {
        let next = capsule.next_action().map(|next| Text::long(&next.subject));
        let mut texts = capsule.objective().cloned().into_iter().chain(next);
        if let Some(text) = texts.find(|it| needle.is_in(it)) {
            let (task, at) = (capsule.id(), capsule.last_at().unwrap_or_default());
            newest.matches.push(Match { task, at, session: None, kind: EntryKind::Plan, text });
        }
    }
    let Newest { matches, more } = newest.cut_to(limit);
    Ok(Found { hits: matches.iter().map(|it| needle.hit(it)).collect(), more })
}

/// The matches in `journal`, with the latest first.
fn matches_in<'a>(
    store: &Store,
    journal: &'a JournalId,
    needle: &Needle,
    tasks: &Tasks<'a>,
) -> Result<impl Iterator<Item = Match<'a>> + use<'a>> {
    let (mut matches, mut calls) = (Vec::new(), HashSet::new());
    let find = |lines: &[u8]| needle.as_journalled.find(lines).map(|it| it.start());
    store.each_record_with(journal, find, |record| {
        let (seq, at) = (record.seq, record.at);
        if let Some(task) = tasks.of_record(journal, &record)
            && !matches!(&record.event, Event::Call(call) if !calls.insert(call.id.clone()))
            && let Some((kind, texts)) = said_in(journal, record)
            && let Some(text) = texts.into_iter().find(|text| needle.is_in(text))
        {
            matches.push((seq, Match { task, at, session: Some(journal), kind, text }));
        }
    })?;
    matches.sort_by_key(|&(seq, _)| Reverse(seq));
    // The agent's last words in a turn come from both the transcript and the hook, so one copy is
    // dropped.
    matches.dedup_by(|(_, one), (_, next)| {
        (one.kind, next.kind) == (EntryKind::Agent, EntryKind::Agent) && one.text == next.text
    });
    Ok(matches.into_iter().map(|(_, found)| found))
}

/// What becomes a [`Hit`] if it is among the newest.
struct Match<'a> {
    task: &'a TaskId,
    at: Time,
    session: Option<&'a JournalId>,
    kind: EntryKind,
    text: Text,
}

#[derive(Default)]
struct Newest<'a> {
    matches: Vec<Match<'a>>,
    /// How many older ones were left out.
    more: usize,
}

impl Newest<'_> {
    fn cut_to(mut self, limit: usize) -> Self {
        self.matches.sort_by_key(|it| Reverse(it.at));
        self.more += self.matches.len().saturating_sub(limit);
        self.matches.truncate(limit);
        self
    }
}

struct Needle {
    plain: Regex,
    /// The text as JSON spells it, so that only the journal lines which hold it need parsing.
    as_journalled: Regex,
}

impl Needle {
    fn new(text: &str) -> Result<Self> {
        let literal = |text: &str| {
            RegexBuilder::new(&regex::escape(text)).case_insensitive(true).build().ok()
        };
        let needle = || {
            let json = serde_json::to_string(text).ok()?;
            let as_journalled = literal(json.strip_prefix('"')?.strip_suffix('"')?)?;
            Some(Self { plain: literal(text)?, as_journalled })
        };
        let is_in_bounds = !text.trim().is_empty() && text.chars().count() <= LONGEST_TEXT;
        is_in_bounds.then(needle).flatten().ok_or_else(|| {
            let message = phrase!(
                "give 1 to {LONGEST_TEXT} characters to search for",
                "indique de 1 a {LONGEST_TEXT} caracteres para buscar"
            );
            Error::new(ErrorKind::Usage, message)
        })
    }

    fn is_in(&self, text: &str) -> bool {
        self.plain.is_match(text.as_bytes())
    }

    fn hit(&self, &Match { task, at, session, kind, ref text }: &Match) -> Hit {
        let place = self.plain.find(text.as_bytes()).map_or(0..0, |found| found.range());
        let start = text.floor_char_boundary(place.start.saturating_sub(CONTEXT.0));
        let end = text.ceil_char_boundary(place.end + CONTEXT.1);
        let cut = |is_cut| if is_cut { "…" } else { "" };
        let around = one_line(&text[start..end], usize::MAX);
        let snippet = format!("{}{around}{}", cut(start > 0), cut(end < text.len()));
        Hit { task: task.clone(), at, session: session.cloned(), kind, snippet }
    }
}

/// The tasks, by what a record may know them by.
struct Tasks<'a> {
    by_id: HashMap<&'a TaskId, &'a Capsule>,
    by_session: HashMap<&'a JournalId, Vec<&'a Capsule>>,
}

impl<'a> Tasks<'a> {
    fn of(board: &'a Board) -> Self {
        let mut by_session = HashMap::<_, Vec<_>>::new();
        for capsule in &board.capsules {
            for participant in &capsule.task.participants {
                by_session.entry(&participant.journal).or_default().push(capsule);
            }
        }
        Self { by_id: board.capsules.iter().map(|it| (&it.task.id, it)).collect(), by_session }
    }

    fn of_record(&self, journal: &JournalId, record: &Record) -> Option<&'a TaskId> {
        let capsule = match &record.event {
            Event::Task { task, .. } => self.by_id.get(task),
            _ => {
                let mut capsules = self.by_session.get(journal)?.iter();
                capsules.find(|it| crate::load::concerns(&it.task, journal, record))
            }
        };
        capsule.map(|capsule| capsule.id())
    }
}

/// What the log shows of a record, and the words that it leaves to the brief.
fn said_in(journal: &JournalId, record: Record) -> Option<(EntryKind, Vec<Text>)> {
    Some(match record.event {
        Event::Result(result) if result.outcome == Outcome::Rejected => {
            (EntryKind::User, vec![result.detail])
        }
        Event::Result(result) => (EntryKind::Error, vec![result.detail]),
        Event::Call(call) => (EntryKind::Call, vec![call.label, call.body]),
        Event::Todos(TodoUpdate::Add(todo)) => (EntryKind::Plan, vec![todo.text]),
        Event::Todos(TodoUpdate::Change { text, .. }) => (EntryKind::Plan, vec![text?]),
        Event::Todos(TodoUpdate::Replace(todos)) => {
            (EntryKind::Plan, todos.into_iter().map(|todo| todo.text).collect())
        }
        _ => {
            Entry::of(journal, record).map(|entry| (entry.kind, vec![entry.text, entry.detail]))?
        }
    })
}
