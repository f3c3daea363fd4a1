//! Finding words in every task's history.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use borsh::{BorshDeserialize, BorshSerialize};
use regex::bytes::{Regex, RegexBuilder};
use schemars::JsonSchema;
use serde::Serialize;

use super::Projects;
use super::views::View;
use crate::load::{Board, Entry, EntryKind};
use crate::model::capsule::Capsule;
use crate::model::error::{Error, ErrorKind, Result};
use crate::model::event::{Event, Outcome, Record, TodoUpdate};
use crate::model::id::{JournalId, TaskId};
use crate::model::status::Problem;
use crate::model::text::{Text, one_line};
use crate::model::time::Time;
use crate::phrase;
use crate::store::Store;
use crate::system::threads;

const LONGEST_TEXT: usize = 1000;
const JOURNALS_PER_BATCH: usize = 8;
/// How many bytes a snippet shows before and after the match.
const CONTEXT: (usize, usize) = (40, 160);
const TASKS: View<Tasks> =
    View { name: "search", follows_git: false, make: |_, board, _| Tasks::of(board) };

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Found {
    /// Newest first.
    pub hits: Vec<Hit>,
    /// How many older hits were left out.
    pub more: usize,
    pub problems: Vec<Problem>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Hit {
    pub task: TaskId,
    /// The path of the worktree that the task lives in.
    pub project: String,
    #[serde(serialize_with = "crate::model::time::as_text")]
    #[schemars(with = "String")]
    pub at: Time,
    /// None for what a format's files say.
    pub session: Option<JournalId>,
    pub kind: EntryKind,
    /// One line around the match.
    pub snippet: String,
}

/// The newest `limit` places that hold all the words of `text`, in any order and letter case.
pub fn search(store: &Store, board: &Board, text: &str, limit: usize) -> Result<Found> {
    let found = search_tasks(store, &Tasks::of(board), &Needle::new(text)?, limit)?;
    Ok(Found { problems: board.problems.clone(), ..found })
}

impl Projects {
    /// As [`search`], in all projects.
    pub fn search(&self, text: &str, limit: usize) -> Result<Found> {
        let needle = Needle::new(text)?;
        let (found, problems) = self.visit_all(|visit, problems| {
            let (tasks, store) = visit.get_with_store(&TASKS, problems)?;
            search_tasks(&store, &tasks, &needle, limit)
        });
        let more: usize = found.iter().map(|it| it.more).sum();
        let mut hits: Vec<_> = found.into_iter().flat_map(|it| it.hits).collect();
        hits.sort_by_key(|hit| Reverse(hit.at));
        let more = more + hits.len().saturating_sub(limit);
        hits.truncate(limit);
        Ok(Found { hits, more, problems })
    }
}

fn search_tasks(store: &Store, tasks: &Tasks, needle: &Needle, limit: usize) -> Result<Found> {
    let batches: Vec<_> = tasks.journals.chunks(JOURNALS_PER_BATCH).collect();
    let searched = threads::map(&batches, |journals| -> Result<_> {
        let mut newest = Newest::default();
        for journal in *journals {
            newest.matches.extend(matches_in(store, journal, needle, tasks)?);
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
    let listed: HashSet<_> = newest.matches.iter().map(|it| &it.task.id).collect();
    for task in tasks.all.iter().filter(|it| !listed.contains(&it.id)) {
        if let Some(text) = task.outlined.iter().find(|it| needle.is_in(it)).cloned() {
            let (at, kind) = (task.last_at, EntryKind::Plan);
            newest.matches.push(Match { task, at, session: None, kind, text });
        }
    }
    let Newest { matches, more } = newest.cut_to(limit);
    let hits = matches.iter().map(|it| needle.hit(it)).collect();
    Ok(Found { hits, more, problems: Vec::new() })
}

/// The matches in `journal`, with the latest first.
fn matches_in<'a>(
    store: &Store,
    (journal, spans): &'a (JournalId, Vec<Span>),
    needle: &Needle,
    tasks: &'a Tasks,
) -> Result<impl Iterator<Item = Match<'a>> + use<'a>> {
    let (mut matches, mut calls) = (Vec::new(), HashSet::new());
    let find = |lines: &[u8]| needle.as_journalled.find(lines).map(|it| it.start());
    store.each_record_with(journal, find, |record| {
        let (seq, at) = (record.seq, record.at);
        if let Some(task) = tasks.of_record(spans, &record)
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
    task: &'a Searched,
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
    words: Vec<Regex>,
    /// The longest word as JSON spells it, so that only the lines which hold it need parsing.
    as_journalled: Regex,
}

impl Needle {
    fn new(text: &str) -> Result<Self> {
        let literal = |text: &str| {
            RegexBuilder::new(&regex::escape(text)).case_insensitive(true).build().ok()
        };
        let needle = || {
            let longest = text.split_whitespace().max_by_key(|word| word.len())?;
            let json = serde_json::to_string(longest).ok()?;
            let as_journalled = literal(json.strip_prefix('"')?.strip_suffix('"')?)?;
            let words = text.split_whitespace().map(literal).collect::<Option<_>>()?;
            Some(Self { words, as_journalled })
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
        self.words.iter().all(|word| word.is_match(text.as_bytes()))
    }

    fn hit(&self, &Match { task, at, session, kind, ref text }: &Match) -> Hit {
        let places = self.words.iter().filter_map(|word| word.find(text.as_bytes()));
        let place = places.min_by_key(|it| it.start()).map_or(0..0, |found| found.range());
        let start = text.floor_char_boundary(place.start.saturating_sub(CONTEXT.0));
        let end = text.ceil_char_boundary(place.end + CONTEXT.1);
        let cut = |is_cut| if is_cut { "…" } else { "" };
        let around = one_line(&text[start..end], usize::MAX);
        let snippet = format!("{}{around}{}", cut(start > 0), cut(end < text.len()));
        let (project, task) = (task.project.clone(), task.id.clone());
        Hit { task, project, at, session: session.cloned(), kind, snippet }
    }
}

/// What search needs to know of a board.
#[derive(BorshSerialize, BorshDeserialize)]
struct Tasks {
    /// In the order of their recorded ids.
    all: Vec<Searched>,
    journals: Vec<(JournalId, Vec<Span>)>,
}

#[derive(BorshSerialize, BorshDeserialize)]
struct Searched {
    id: TaskId,
    /// The id that events name it by.
    recorded: TaskId,
    project: String,
    last_at: Time,
    /// Its objective and next action, where a format's files may be all that tells of them.
    outlined: Vec<Text>,
}

/// The sequences of a journal that belong to the task at an index.
type Span = (std::ops::Range<i64>, usize);

impl Tasks {
    fn of(board: &Board) -> Self {
        let mut capsules: Vec<_> = board.capsules.iter().collect();
        capsules.sort_by_key(|capsule| &capsule.task.id);
        let mut journals: BTreeMap<_, _> =
            board.ledger.sessions.keys().map(|id| (id, Vec::new())).collect();
        for (index, capsule) in capsules.iter().enumerate() {
            for it in &capsule.task.participants {
                let span = (it.began..it.left.unwrap_or(i64::MAX), index);
                journals.entry(&it.journal).or_default().push(span);
            }
        }
        Self {
            all: capsules.into_iter().map(Searched::of).collect(),
            journals: journals.into_iter().map(|(id, spans)| (id.clone(), spans)).collect(),
        }
    }

    fn of_record(&self, spans: &[Span], record: &Record) -> Option<&Searched> {
        let named = |id| self.all.binary_search_by_key(&id, |it| &it.recorded).ok();
        self.all.get(match &record.event {
            Event::Task { task, .. } => named(task)?,
            Event::Briefed(briefing) => named(&briefing.task)?,
            _ => spans.iter().find(|(span, _)| span.contains(&record.seq))?.1,
        })
    }
}

impl Searched {
    fn of(capsule: &Capsule) -> Self {
        let outlined = capsule.outline.iter().flat_map(|_| {
            let next = capsule.next_action().map(|next| Text::long(&next.subject));
            capsule.objective().cloned().into_iter().chain(next)
        });
        Self {
            id: capsule.id().clone(),
            recorded: capsule.task.id.clone(),
            project: capsule.project.as_deref().unwrap_or_default().to_owned(),
            last_at: capsule.last_at().unwrap_or_default(),
            outlined: outlined.collect(),
        }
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
