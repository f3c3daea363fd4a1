//! Reads a session from OpenCode's database. A message's rows change until it is complete, so the
//! cursor stays before the first that is not, and remembers what was told of the rest.

use std::collections::{BTreeSet, VecDeque};
use std::path::{Path, PathBuf};

use rusqlite::{Connection, OptionalExtension, Row};
use serde::{Deserialize, Serialize};

use super::message::{Message, Part, Times, broken_by, instant};
use super::{database, home};
use crate::hosts::history::{History, Sink};
use crate::hosts::kept_settings::{self, MODEL};
use crate::hosts::report::stopped_by_user;
use crate::hosts::{HistoryCache, Host, Report, Transcript};
use crate::model::error::{Error, Result};
use crate::model::event::{Cursor, Event, Outcome, SessionSettings};
use crate::model::id::{JournalId, digest, quick_hash};
use crate::model::text::Text;
use crate::model::time::Time;
use crate::system::env::Env;
use crate::system::files::{Stamp, resolve};

/// How many turns back an undo is followed.
const TURNS_KEPT: usize = 30;

/// Both queries give a row's id, time and data. Data of over 8 MiB is skipped.
const MESSAGES: &str = "
    SELECT id, time_created, iif(octet_length(data) > 8388608, '', data) FROM message
    WHERE session_id = ?1 AND (time_created, id) > (?2, ?3) ORDER BY time_created, id";
const PARTS: &str = "
    SELECT id, time_created, iif(octet_length(data) > 8388608, '', data) FROM part
    WHERE message_id = ?1 ORDER BY id";
const LATER_ANSWER: &str = "
    SELECT 1 FROM message WHERE session_id = ?1 AND (time_created, id) > (?2, ?3)
    AND json_valid(data) AND data ->> 'role' = 'assistant'";

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct Memory {
    /// The time and id of the last message that is read for good.
    settled: (i64, String),
    /// Digests of what has been told of the messages after it.
    told: BTreeSet<String>,
    /// The ids of the prompts that began the latest turns.
    turns: VecDeque<String>,
    /// When the model's last message was complete. A prompt from before then was queued.
    busy_until: Time,
    settings: SessionSettings,
    now: Time,
    /// A digest of the title that was last reported.
    title: String,
}

pub struct DatabaseHistory(pub &'static Host);

impl History for DatabaseHistory {
    fn transcripts(&self, _: &mut HistoryCache, roots: &[PathBuf], env: &Env) -> Vec<Transcript> {
        home::databases(self.0, env).iter().flat_map(|path| sessions(path, roots)).collect()
    }

    fn folder(&self, transcript: &Transcript) -> Option<PathBuf> {
        let db = database::open(&transcript.path).ok()??;
        Some(describe(&db, &transcript.session).ok()??.0)
    }

    fn read(&self, transcript: &Transcript, cursor: &Cursor, sink: Sink) -> Result<Cursor> {
        read(self.0, transcript, cursor, sink)
    }

    fn may_have_news(&self, transcript: &Transcript, _: Stamp, cursor: &Cursor, _: Time) -> bool {
        may_have_news(transcript, cursor)
    }

    fn revision(&self, transcript: &Transcript) -> u64 {
        let [database, log, _] = database::stamps(&resolve(&transcript.path));
        quick_hash((database, log))
    }
}

/// Sessions are grouped by folder, so that each folder is resolved only once.
fn sessions(path: &Path, roots: &[PathBuf]) -> Vec<Transcript> {
    let list = |db: &Connection| -> rusqlite::Result<Vec<Transcript>> {
        let mut query =
            db.prepare("SELECT directory, id FROM session WHERE parent_id IS NULL ORDER BY 1, 2")?;
        let rows = query.query_map([], |row| Ok((row.get(0)?, row.get(1)?)))?;
        let rows: Vec<(String, String)> = rows.flatten().collect();
        let is_ours =
            |folder: &str| roots.iter().any(|it| resolve(folder.as_ref()).starts_with(it));
        let ours = rows.chunk_by(|a, b| a.0 == b.0).filter(|same| is_ours(&same[0].0)).flatten();
        Ok(ours.map(|(_, id)| Transcript { session: id.clone(), path: path.into() }).collect())
    };
    database::open(path).ok().flatten().and_then(|db| list(&db).ok()).unwrap_or_default()
}

/// A top-level session's folder, and when it was made.
fn describe(db: &Connection, session: &str) -> rusqlite::Result<Option<(PathBuf, i64)>> {
    db.prepare_cached(
        "SELECT directory, time_created FROM session WHERE id = ? AND parent_id IS NULL",
    )?
    .query_row([session], |row| Ok((row.get::<_, String>(0)?.into(), row.get(1)?)))
    .optional()
}

/// Whether there is a message past the cursor. That finds an undo too, because the host deletes
/// messages only as it adds the next prompt.
pub fn may_have_news(transcript: &Transcript, cursor: &Cursor) -> bool {
    let (time, id) = recall(cursor).settled;
    let look = || match database::open(&transcript.path)? {
        Some(db) => db.prepare_cached(MESSAGES)?.exists((&transcript.session, time, id)),
        None => Ok(false),
    };
    look().unwrap_or(true)
}

fn read(host: &Host, transcript: &Transcript, cursor: &Cursor, sink: Sink) -> Result<Cursor> {
    let Transcript { session, path } = transcript;
    let mut read = || -> rusqlite::Result<Option<Cursor>> {
        let Some(db) = database::open(path)? else { return Ok(None) };
        let _one_view = db.unchecked_transaction()?;
        let Some((cwd, created)) = describe(&db, session)? else { return Ok(None) };
        let (memory, skipped) = (recall(cursor), cursor.skipped);
        let mut replay = Replay { db: &db, session, cwd, sink, memory, skipped, is_settling: true };
        replay.follow_undo()?;
        replay.pass_over_copies(host, created)?;
        replay.messages()?;
        replay.title();
        let memo = serde_json::to_string(&replay.memory).unwrap_or_default();
        // The offset only says that reading has begun. The real position is in the memo.
        Ok(Some(Cursor {
            offset: 1,
            fingerprint: session.clone(),
            skipped: replay.skipped,
            memo,
            ..Cursor::default()
        }))
    };
    let next = read().map_err(|error| Error::malformed(path, None, &error.to_string()))?;
    Ok(next.unwrap_or_else(|| cursor.clone()))
}

fn recall(cursor: &Cursor) -> Memory {
    serde_json::from_str(&cursor.memo).unwrap_or_default()
}

struct Replay<'a> {
    db: &'a Connection,
    session: &'a str,
    cwd: PathBuf,
    sink: Sink<'a>,
    memory: Memory,
    skipped: u32,
    /// Every message so far was complete.
    is_settling: bool,
}

impl Replay<'_> {
    fn title(&mut self) {
        // Until the model has named a session, the host calls it by its date.
        const TITLE: &str =
            "SELECT title FROM session WHERE id = ? AND title NOT LIKE 'New session - %'";
        let query = self.db.prepare_cached(TITLE);
        let title =
            query.and_then(|mut it| it.query_row([self.session], |row| row.get::<_, String>(0)));
        let Ok(title) = title else { return };
        let (text, key) = (Text::short(&title), digest(&[title.as_bytes()], 12));
        if !self.memory.turns.is_empty() && !text.is_empty() && self.memory.title != key {
            self.memory.title = key;
            (self.sink)(self.memory.now, Report::Event(Event::Titled { text }));
        }
    }

    fn follow_undo(&mut self) -> rusqlite::Result<()> {
        let mut query = self.db.prepare_cached("SELECT 1 FROM message WHERE id = ?")?;
        let mut first_gone = None;
        while let Some(turn) = self.memory.turns.back()
            && !query.exists([turn])?
        {
            first_gone = self.memory.turns.pop_back();
        }
        if let Some(turn) = first_gone {
            (self.sink)(self.memory.now, Report::Event(Event::Rewound { turn }));
        }
        Ok(())
    }

    /// A fork begins with copies that keep their times, which is the only link to its parent.
    fn pass_over_copies(&mut self, host: &Host, created: i64) -> rusqlite::Result<()> {
        const PARENT: &str = "
            SELECT original.session_id
            FROM (SELECT id, time_created FROM message WHERE session_id = ?1 AND time_created < ?2
                  ORDER BY time_created DESC LIMIT 1) AS copy
            CROSS JOIN message AS original
            WHERE original.time_created = copy.time_created AND original.id < copy.id
            AND original.session_id <> ?1 ORDER BY original.id";
        if self.memory.settled.0 != 0 {
            return Ok(());
        }
        let mut query = self.db.prepare_cached(PARENT)?;
        let parent = query.query_row((self.session, created), |row| row.get::<_, String>(0));
        if let Some(parent) = parent.optional()? {
            self.memory.settled.0 = created;
            let parent = JournalId::new(host.name, &parent);
            (self.sink)(instant(created), Report::Event(Event::Forked { parent }));
        }
        Ok(())
    }

    fn messages(&mut self) -> rusqlite::Result<()> {
        let (db, (time, id)) = (self.db, self.memory.settled.clone());
        let mut query = db.prepare_cached(MESSAGES)?;
        let mut rows = query.query((self.session, time, id))?;
        while let Some(row) = rows.next()? {
            let (id, time, data) = columns(row);
            let is_passed =
                || db.prepare_cached(LATER_ANSWER)?.exists((self.session, time, id.as_str()));
            let message = serde_json::from_str::<Message>(&data).ok();
            let is_open = match &message {
                Some(message) if message.role.text() == "assistant" => {
                    message.completed().is_none()
                }
                // Its parts are written after it.
                Some(_) => !db.prepare_cached(PARTS)?.exists([&id])?,
                None => false,
            };
            // A crash leaves a message incomplete for good.
            self.is_settling &= !is_open || is_passed()?;
            match message {
                Some(message) if message.role.text() == "user" => {
                    self.prompt(&id, time, &message)?
                }
                Some(message) => self.answer(&id, time, &message)?,
                None => self.skip(&id),
            }
            if self.is_settling {
                self.memory.settled = (time, id);
            }
        }
        if self.is_settling {
            self.memory.told.clear();
        }
        Ok(())
    }

    fn prompt(&mut self, id: &str, time: i64, message: &Message) -> rusqlite::Result<()> {
        let (mut words, mut files) = (Vec::new(), Vec::new());
        self.each_part(id, |_, _, _, part| {
            words.extend(part.words());
            files.extend(part.attachment());
        })?;
        let is_queued = !self.is_settling || instant(time) < self.memory.busy_until;
        let turn = self.memory.turns.back().filter(|_| is_queued).map_or(id, String::as_str);
        let Some(prompt) = message.prompt(&words, !files.is_empty(), Some(turn.to_owned())) else {
            return Ok(());
        };
        let names = ["providerID", "modelID"].map(|key| message.model.field(key).string());
        let model = names.into_iter().flatten().collect::<Vec<_>>().join("/");
        let seen = [(MODEL, &*model), (super::AGENT, &*message.agent.text())];
        let changed = kept_settings::changes(&mut self.memory.settings, &seen).map(Report::Event);
        let reports = [prompt].into_iter().chain(files).chain(changed);
        if self.tell(id, "prompt", instant(time), reports) && !is_queued {
            let turns = &mut self.memory.turns;
            turns.drain(..turns.len().saturating_sub(TURNS_KEPT));
            turns.push_back(id.to_owned());
        }
        Ok(())
    }

    fn answer(&mut self, id: &str, time: i64, message: &Message) -> rusqlite::Result<()> {
        let (mut words, mut has_calls, mut is_refused) = (Vec::new(), false, false);
        self.each_part(id, |replay, part_id, at, part| {
            let written = part.time.or_default::<Times>().start.get().unwrap_or(at);
            let text = part.words().filter(|it| !it.trim().is_empty());
            words.extend(text.map(|text| (part_id.to_owned(), instant(written), text)));
            let state = &part.state;
            // A pending call's input is still arriving.
            if part.kind.text() != "tool" || state.status.text() == "pending" {
                return;
            }
            has_calls = true;
            let times: Times = state.time.or_default();
            let [began, ended] = [times.start, times.end].map(|it| instant(it.get().unwrap_or(at)));
            replay.tell_words(&mut words);
            replay.tell(part_id, "call", began, [part.call(None, &replay.cwd)]);
            let result = part.result(None);
            is_refused |= matches!(&result[..],
                [Report::Result { outcome: Outcome::Rejected, output, .. }] if output.text().is_empty());
            if !result.is_empty() {
                replay.tell(part_id, "result", ended, result);
            }
        })?;
        let Some(completed) = message.completed() else {
            // A message that is settled without being complete was cut off, and will not grow.
            if self.is_settling {
                self.tell_words(&mut words);
            }
            return Ok(());
        };
        self.memory.busy_until = completed;
        let goes_on = match &*message.finish.text() {
            "tool-calls" | "unknown" => true,
            // The user's own `!` command is recorded as a message with no reason for its end.
            finish => has_calls && !finish.is_empty(),
        };
        let mut closing_words =
            || Vec::from_iter(words.drain(..).map(|(.., text)| text)).join("\n");
        let ending = match () {
            () if message.error.is_present() => Vec::from_iter(broken_by(message.error)),
            () if message.summary.is_true() => {
                vec![Event::Compacted, Event::Summarised { text: Text::user(&closing_words()) }]
            }
            () if is_refused => vec![stopped_by_user()],
            () if goes_on => Vec::new(),
            () => vec![Event::TurnEnded { reply: Text::long(&closing_words()) }],
        };
        self.tell_words(&mut words);
        let events = message.usage().into_iter().chain(ending);
        self.tell(id, "end", completed.max(instant(time)), events.map(Report::Event));
        Ok(())
    }

    /// Tells and removes the agent's `words`, each of which has its part's id and time.
    fn tell_words(&mut self, words: &mut Vec<(String, Time, String)>) {
        for (part, at, text) in words.drain(..) {
            self.tell(&part, "said", at, [Report::Event(Event::Said { text: Text::long(&text) })]);
        }
    }

    fn each_part(
        &mut self,
        message: &str,
        mut visit: impl FnMut(&mut Self, &str, i64, &Part),
    ) -> rusqlite::Result<()> {
        let mut query = self.db.prepare_cached(PARTS)?;
        let mut rows = query.query([message])?;
        while let Some(row) = rows.next()? {
            let (id, time, data) = columns(row);
            match serde_json::from_str(&data) {
                Ok(part) => visit(self, &id, time, &part),
                Err(_) => self.skip(&id),
            }
        }
        Ok(())
    }

    fn skip(&mut self, row: &str) {
        if self.tell(row, "broken", self.memory.now, []) {
            self.skipped = self.skipped.saturating_add(1);
        }
    }

    /// False if an earlier read has told this `aspect` of `row`.
    fn tell(
        &mut self,
        row: &str,
        aspect: &str,
        at: Time,
        reports: impl IntoIterator<Item = Report>,
    ) -> bool {
        let key = || digest(&[row.as_bytes(), aspect.as_bytes()], 10);
        let told = &mut self.memory.told;
        let is_new = if self.is_settling {
            told.is_empty() || !told.remove(&key())
        } else {
            told.insert(key())
        };
        if is_new {
            self.memory.now = self.memory.now.max(at);
            reports.into_iter().for_each(|report| (self.sink)(at, report));
        }
        is_new
    }
}

/// A column of the wrong type, or text that is not UTF-8, costs only its row.
fn columns(row: &Row) -> (String, i64, String) {
    (row.get(0).unwrap_or_default(), row.get(1).unwrap_or_default(), row.get(2).unwrap_or_default())
}
