//! Journals what the hosts' transcripts know and the hooks did not see.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::time::Duration;

use super::board::transcript_of;
use super::project::Asker;
use super::translate::{self, Awaited};
use super::{Project, Reach};
use crate::hosts::{self, HOSTS, Host, Report, Transcript, UNNAMED_CALL};
use crate::model::error::Result;
use crate::model::event::{
    Author, Briefing, Call, CallResult, Event, Occasion, Outcome, Record, Seat, Witness,
};
use crate::model::fold::Ledger;
use crate::model::id::{JournalId, TaskId};
use crate::model::session::Session;
use crate::model::status::Problem;
use crate::model::time::Time;
use crate::repo::Repo;
use crate::store::{FORMAT, Replay, Store};

/// A hook and a transcript never tell of one event further apart than this.
const LARGEST_LAG: Duration = Duration::from_secs(60 * 60);

/// A transcript that may hold something new.
struct Source {
    host: &'static dyn Host,
    id: JournalId,
    transcript: Transcript,
    tree: Repo,
}

impl Project {
    pub(super) fn read_transcripts(
        &self,
        mut replay: Replay,
        reach: Reach,
        problems: &mut Vec<Problem>,
    ) -> Result<Replay> {
        let sources = self.sources(&replay.ledger, reach);
        if sources.is_empty() {
            return Ok(replay);
        }
        let lock = self.may_record().then(|| self.store.lock_named("transcripts").ok()).flatten();
        if lock.is_some() {
            // Another reader may have journalled the same records while we waited.
            replay = self.store.catch_up(replay)?;
        }
        for source in sources {
            let session = replay.ledger.sessions.get(&source.id).cloned();
            let read = if lock.is_some() {
                self.journal_transcript(&source, session.as_ref())
            } else {
                // A store that we may not write is no reason to know less.
                source.read(&self.store, session.as_ref(), |seq, at, event| {
                    replay.ledger.apply(&source.id, &Record { seq, at, v: FORMAT, event });
                })
            };
            problems.extend(
                read.err().map(|error| self.problem(source.transcript.path, *error.message)),
            );
        }
        if lock.is_some() { self.store.catch_up(replay) } else { Ok(replay) }
    }

    fn journal_transcript(&self, source: &Source, session: Option<&Session>) -> Result<()> {
        let mut journal = self.store.journal(&source.id)?;
        let mut written = Ok(());
        source.read(&self.store, session, |seq, at, event| {
            journal.push_as(seq, at, event);
            if written.is_ok() {
                written = journal.spill();
            }
        })?;
        written.and_then(|()| journal.commit_unsynced())
    }

    fn sources(&self, ledger: &Ledger, reach: Reach) -> Vec<Source> {
        let is_wanted = |id: &JournalId, session: &Session| match reach {
            Reach::Journals => false,
            Reach::OpenTurns => {
                let is_caller = matches!(&self.asker, Asker::Session(caller) if caller == id);
                is_caller || session.is_busy() || session.owes_transcript
            }
            Reach::Everything => true,
        };
        let known = |(id, session): (&JournalId, &Session)| {
            let transcript = transcript_of(id, session).filter(|_| is_wanted(id, session))?;
            let host = hosts::named(id.host());
            let host = host.filter(|host| host.may_have_news(&transcript, &session.cursor))?;
            let tree =
                self.repo.sibling(&session.seat.worktree).unwrap_or_else(|| self.repo.clone());
            Some(Source { host, id: id.clone(), transcript, tree })
        };
        let mut sources: Vec<_> = ledger.sessions.iter().filter_map(known).collect();
        if reach == Reach::Everything {
            let unseen = self.unseen_sources(ledger);
            sources.retain(|known| unseen.iter().all(|newer| newer.id != known.id));
            sources.extend(unseen);
        }
        sources
    }

    /// The sessions that ran in this project by their own account, and have no journal.
    fn unseen_sources(&self, ledger: &Ledger) -> Vec<Source> {
        let trees = self.repo.worktrees();
        let roots: Vec<_> = trees.iter().map(|tree| tree.root.clone()).collect();
        let tree_of = |folder: &Path| {
            let found = Repo::discover(folder);
            trees.iter().find(|tree| **tree == found).cloned()
        };
        let mut sources = Vec::new();
        for &host in HOSTS {
            for transcript in host.transcripts(&roots, &self.env) {
                let id = JournalId::new(host.name(), &transcript.session);
                let is_seen = ledger.sessions.get(&id).is_some_and(|it| is_seated(it, &transcript));
                if !is_seen
                    && let Some(tree) =
                        host.transcript_folder(&transcript).as_deref().and_then(tree_of)
                {
                    sources.push(Source { host, id, transcript, tree });
                }
            }
        }
        sources
    }
}

impl Source {
    /// Hands `emit` each event that the journal lacks, with the sequence that puts it in its place.
    fn read(
        &self,
        store: &Store,
        session: Option<&Session>,
        mut emit: impl FnMut(i64, Time, Event),
    ) -> Result<()> {
        let cursor = session.map(|session| session.cursor.clone()).unwrap_or_default();
        let is_seated = session.is_some_and(|session| is_seated(session, &self.transcript));
        let hooked = session
            .is_some_and(|it| it.seat.witness == Witness::Hooks && it.seat.process.is_some());
        let mut seated = (!is_seated).then(|| {
            let transcript = Some(self.transcript.path.to_string_lossy().into_owned());
            let seat = session.map(|session| session.seat.clone()).unwrap_or_default();
            let witness = if hooked { Witness::Hooks } else { Witness::Transcript };
            Event::Seated(Seat { transcript, witness, worktree: self.tree.worktree(), ..seat })
        });
        let mut awaited = HashMap::new();
        let mut journalled: Option<Journalled> = None;
        // Without hooks the transcript's order is the order, whatever its clock did.
        let mut seq =
            session.filter(|it| !hooked && it.cursor.offset > 0).map_or(0, |it| it.last_seq);
        let mut emit = |at: Time, event| {
            for event in seated.take().into_iter().chain([event]) {
                seq = at.0.max(seq + 1);
                emit(seq, at, event);
            }
        };
        let mut last_at = Time::default();
        let next = self.host.read_transcript(&self.transcript, &cursor, &mut |at, report| {
            last_at = at;
            let journalled = journalled.get_or_insert_with(|| {
                Journalled::read(store, &self.id, session.map(|_| at), hooked)
            });
            for event in self.events(report, &mut awaited) {
                // A transcript that is read anew must not bring back what was erased.
                let erased =
                    session.is_some_and(|it| it.erased_until.0 > 0 && at <= it.erased_until);
                if journalled.lacks(at, &event) && !erased {
                    emit(journalled.date(at, &event), event);
                }
            }
        })?;
        if next != cursor {
            // The last cursor must be the last folded, so it is dated by the clock.
            emit(last_at.max(crate::system::now()), Event::TranscriptRead(next));
        }
        Ok(())
    }

    fn events(&self, report: Report, awaited: &mut HashMap<String, Awaited>) -> Vec<Event> {
        match report {
            Report::Event(Event::Prompt(prompt)) => {
                let (mut events, task) = translate::prompt(prompt);
                events.splice(1..1, task.map(briefed));
                events
            }
            Report::Event(event) => vec![event],
            Report::Call { id, agent, tool } => {
                let (call, memo) = translate::call(&self.tree.root, &id, agent, &tool);
                awaited.insert(id, memo);
                vec![Event::Call(call)]
            }
            Report::Result { id, outcome, exit, output, .. } => {
                let result =
                    translate::result(awaited.remove(&id).as_ref(), &id, outcome, exit, &output);
                vec![Event::Result(result)]
            }
            Report::Permission { .. } | Report::Compaction { .. } => Vec::new(),
            Report::Invoked { turn, arguments, planning } => {
                vec![translate::invocation(turn, &arguments, planning)]
            }
        }
    }
}

/// A session may go on in a newer file, and with no hook to say so.
fn is_seated(session: &Session, transcript: &Transcript) -> bool {
    session.seat.transcript.as_ref().is_some_and(|known| {
        session.seat.witness != Witness::Transcript
            || Path::new(known).file_name() >= transcript.path.file_name()
    })
}

pub(super) fn briefed(task: TaskId) -> Event {
    let (named, expected) = (Vec::new(), Vec::new());
    Event::Briefed(Briefing {
        task,
        occasion: Occasion::Asked,
        ack: None,
        named,
        expected,
        waits_on_user: false,
    })
}

/// What a journal already holds of the stretch that is being read.
struct Journalled {
    keys: HashSet<String>,
    /// The sequence of each result that came with no exit code, by its call.
    unjudged: HashMap<String, i64>,
    hooked: bool,
    /// The last prompt or call was in the journal, so what goes with it is too.
    in_known_stretch: bool,
}

impl Journalled {
    fn read(store: &Store, id: &JournalId, from: Option<Time>, hooked: bool) -> Self {
        let (keys, unjudged) = Default::default();
        let mut known = Self { keys, unjudged, hooked, in_known_stretch: hooked };
        if let Some(from) = from {
            // An unreadable journal has already failed the replay.
            store
                .each_record(id, from.minus(LARGEST_LAG).0, |record| match &record.event {
                    Event::Result(it)
                        if matches!(it.outcome, Outcome::Ran | Outcome::Backgrounded) =>
                    {
                        known.unjudged.insert(it.id.clone(), record.seq);
                    }
                    event => known.keys.extend(known.keys_of(record.at, event)),
                })
                .ok();
        }
        known
    }

    /// Hooks and transcripts date an event differently; two readings of a transcript do not.
    fn keys_of(&self, at: Time, event: &Event) -> Vec<String> {
        let when = if self.hooked { 0 } else { at.0 };
        match event {
            Event::Prompt(prompt) => {
                let by_turn =
                    prompt.turn.iter().filter(|_| self.hooked).map(|turn| format!("turn {turn}"));
                by_turn.chain([format!("prompt {when} {}", prompt.text)]).collect()
            }
            Event::Call(call) => vec![format!("call {}", call.id)],
            Event::Answered { answer, .. } => vec![format!("answer {when} {answer}")],
            Event::Result(result) => vec![format!("result {}", result.id)],
            Event::TurnEnded { .. } if !self.hooked => vec![format!("end {when}")],
            Event::TurnBroke { .. } => vec![format!("broke {}", at.0)],
            _ => Vec::new(),
        }
    }

    /// An exit code goes after the result that lacked it, which alone has the files' hashes.
    fn date(&self, at: Time, event: &Event) -> Time {
        let Event::Result(result) = event else { return at };
        self.unjudged.get(&result.id).map_or(at, |seq| at.max(Time(seq + 1)))
    }

    fn lacks(&mut self, at: Time, event: &Event) -> bool {
        if self.keys.is_empty() && !self.hooked {
            return true;
        }
        let keys = self.keys_of(at, event);
        let is_known = keys.iter().any(|key| self.keys.contains(key));
        match event {
            Event::Prompt(prompt) if prompt.author == Author::Host => {
                return !is_known && !self.in_known_stretch;
            }
            Event::Call(Call { id, .. }) | Event::Result(CallResult { id, .. })
                if self.hooked && self.in_known_stretch && id.starts_with(UNNAMED_CALL) =>
            {
                return false;
            }
            Event::Prompt(_) | Event::Call(_) => self.in_known_stretch = is_known,
            Event::Rewound { .. } | Event::Forked { .. } => {}
            _ if event.is_order_free() || !keys.is_empty() => {}
            _ => return !self.in_known_stretch,
        }
        !is_known
    }
}
