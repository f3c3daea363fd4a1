//! Cursor's history: a folder for each project, with a JSONL transcript for each conversation. It
//! has calls but no results or ids, and only a prompt may have a time.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::tool::{self, TOOLS};
use crate::hosts::history::jsonl::{self, Broken, RecordReader};
use crate::hosts::history::{History, Sink};
use crate::hosts::json::{Field, fields};
use crate::hosts::prompts::{self, markup::tagged};
use crate::hosts::report::stopped_by_user;
use crate::hosts::tools::CallEnd;
use crate::hosts::{HistoryCache, Report, Transcript, UNNAMED_CALL};
use crate::model::error::Result;
use crate::model::event::{Cursor, Event, Outcome};
use crate::model::status::Cause;
use crate::model::text::Text;
use crate::model::time::Time;
use crate::system::env::Env;
use crate::system::files::{born_at, entries, read_text};

const TRANSCRIPTS: &str = "agent-transcripts";
const TAIL_SIZES: [u64; 2] = [32 * 1024, 1024 * 1024];
/// How long after the first prompt the host may make the file.
const WRITTEN_WITHIN: std::time::Duration = std::time::Duration::from_secs(60);

fields! { struct Record { #[serde(rename = "type")] kind, role, message, status, error } }
fields! { struct Block { text, name, input } }

impl<'a> Record<'a> {
    fn parse(line: &'a [u8]) -> Option<Self> {
        serde_json::from_slice(line).ok()
    }

    fn blocks(&self) -> impl Iterator<Item = Block<'a>> + use<'a> {
        self.message.field("content").items()
    }

    /// The mark stands where the model's reasoning was.
    fn text(&self) -> String {
        let texts = Vec::from_iter(self.blocks().filter_map(|it| it.text.string()));
        let text = texts.join("\n");
        text.trim().trim_end_matches("[REDACTED]").trim_end().to_owned()
    }

    fn has_calls(&self) -> bool {
        self.blocks().any(|it| it.name.is_present())
    }
}

pub struct CursorHistory;

impl History for CursorHistory {
    fn transcripts(&self, _: &mut HistoryCache, roots: &[PathBuf], env: &Env) -> Vec<Transcript> {
        let Some(home) = super::folder(env) else { return Vec::new() };
        let may_be_ours = |project: &PathBuf| {
            let name = slug(Path::new(project.file_name().unwrap_or_default()));
            roots.iter().any(|root| name.starts_with(&slug(root)))
        };
        // Newer releases give each transcript a folder of the same name.
        let transcript = |entry: PathBuf| {
            let session = entry.file_stem()?.to_str()?.to_owned();
            let path = match entry.extension() {
                Some(extension) => (extension == "jsonl").then_some(entry)?,
                None => entry.join(format!("{session}.jsonl")),
            };
            Some(Transcript { session, path })
        };
        let projects = entries(&home.join("projects")).filter(may_be_ours);
        projects.flat_map(|it| entries(&it.join(TRANSCRIPTS))).filter_map(transcript).collect()
    }

    /// Only the CLI notes the folder. Otherwise it is the one that the project's name stands for.
    fn folder(&self, transcript: &Transcript) -> Option<PathBuf> {
        let project = transcript.path.ancestors().find(|it| it.ends_with(TRANSCRIPTS))?.parent()?;
        let marker = read_text(&project.join(".workspace-trusted")).ok().flatten();
        let noted = marker.and_then(|it| Field::parse(&it).field("workspacePath").get());
        noted.or_else(|| {
            let name = slug(Path::new(project.file_name()?));
            let found = match name.split_once('-').filter(|_| cfg!(windows)) {
                Some((drive, rest)) => folders_named(rest, Path::new(&format!(r"{drive}:\"))),
                None => folders_named(&name, Path::new("/")),
            };
            <[_; 1]>::try_from(found).ok().map(|[only]| only)
        })
    }

    fn read(&self, transcript: &Transcript, cursor: &Cursor, sink: Sink) -> Result<Cursor> {
        let path = &transcript.path;
        let written =
            path.metadata().and_then(|it| it.modified()).map(Time::from).unwrap_or_default();
        let asked_at = born_at(path).unwrap_or(written).minus(WRITTEN_WITHIN);
        let (cwd, memory) = (self.folder(transcript).unwrap_or_default(), Memory::default());
        jsonl::read(
            path,
            cursor,
            Replay { cwd, written, sink, memory: Memory { asked_at, ..memory } },
        )
    }
}

/// The host's name for `folder`, with a dash after each word.
fn slug(folder: &Path) -> String {
    // On Windows a drive's letter comes in either case.
    let text = folder.to_string_lossy();
    let text = if cfg!(windows) { text.to_ascii_lowercase().into() } else { text };
    let words = text.split(|it: char| !it.is_ascii_alphanumeric()).filter(|it| !it.is_empty());
    words.flat_map(|word| [word, "-"]).collect()
}

/// The folders under `base` whose path from there has the [`slug`] `name`.
fn folders_named(name: &str, base: &Path) -> Vec<PathBuf> {
    if name.is_empty() {
        return vec![base.to_owned()];
    }
    let inside = |entry: PathBuf| {
        let own = Some(slug(Path::new(entry.file_name()?))).filter(|it| !it.is_empty())?;
        let rest = name.strip_prefix(&own).filter(|_| entry.is_dir())?;
        Some(folders_named(rest, &entry))
    };
    entries(base).filter_map(inside).flatten().collect()
}

/// The agent's last words, if no call or prompt follows them.
pub fn last_words(transcript: &Path) -> Option<Text> {
    jsonl::find_last(transcript, &TAIL_SIZES, |line| {
        let record = Record::parse(line).filter(|it| it.role.is_present())?;
        let is_reply = record.role.text() == "assistant" && !record.has_calls();
        Some(is_reply.then(|| Text::long(&record.text())))
    })?
}

/// What the last record says went wrong.
pub fn last_error(transcript: &Path) -> Option<String> {
    jsonl::find_last(transcript, &TAIL_SIZES, |line| Some(Record::parse(line)?.error.string()))?
}

/// The host gives an error no kind, only its message.
pub fn broken_by(error: &str) -> Event {
    let lower = error.to_lowercase();
    let cause = match () {
        () if lower.starts_with("user aborted") => return stopped_by_user(),
        () if lower.contains("usage limit") || lower.contains("rate limit") => Cause::Limit,
        () => Cause::Error,
    };
    Event::TurnBroke { cause, message: Text::short(error), resets_at: None }
}

/// Reads `Sunday, Aug 23, 2026, 9:00 PM (UTC-7)`.
fn time_of(stamp: &str) -> Option<Time> {
    let (local, zone) = stamp.split_once(", ")?.1.strip_suffix(')')?.split_once(" (UTC")?;
    let local = jiff::civil::DateTime::strptime("%b %d, %Y, %I:%M %p", local).ok()?;
    let (hours, minutes) = zone.split_once(':').unwrap_or((zone, "0"));
    let hours: i8 = if hours.is_empty() { 0 } else { hours.parse().ok()? };
    let minutes =
        i32::from(minutes.parse::<u8>().ok()?) * if zone.starts_with('-') { -1 } else { 1 };
    let offset = jiff::tz::Offset::from_seconds(i32::from(hours) * 3600 + minutes * 60).ok()?;
    Some(offset.to_timestamp(local).ok()?.into())
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Memory {
    /// The time of the latest prompt, or one that is no later.
    asked_at: Time,
    calls: u64,
    /// The agent's words, which end the turn unless more follows.
    words: Option<Text>,
    is_turn_open: bool,
}

struct Replay<'a> {
    cwd: PathBuf,
    /// When the file last changed. All that is in it had happened by then.
    written: Time,
    sink: Sink<'a>,
    memory: Memory,
}

impl Replay<'_> {
    fn close_turn(&mut self, event: Event) {
        if std::mem::take(&mut self.memory.is_turn_open) {
            (self.sink)(self.written, Report::Event(event));
        }
    }

    fn end_turn_if_answered(&mut self) {
        if let Some(reply) = self.memory.words.take() {
            self.close_turn(Event::TurnEnded { reply });
        }
    }

    fn said(&mut self, text: Option<Text>) {
        if let Some(text) = text.filter(|it| !it.is_empty()) {
            (self.sink)(self.memory.asked_at, Report::Event(Event::Said { text }));
        }
    }

    /// The host puts its own context around the user's words, and sends some with no words at all.
    fn prompt(&mut self, text: &str) {
        let query =
            text.split_once("<user_query>").and_then(|it| it.1.rsplit_once("</user_query>"));
        let Some(words) = query.map(|it| it.0).or((!text.starts_with('<')).then_some(text)) else {
            return;
        };
        self.end_turn_if_answered();
        let asked_at = tagged(text, "timestamp").and_then(time_of).unwrap_or(self.memory.asked_at);
        (self.memory.asked_at, self.memory.is_turn_open) = (asked_at, true);
        (self.sink)(asked_at, prompts::report(words.trim(), None, false));
    }

    fn answer(&mut self, record: &Record) {
        let (earlier, text) = (self.memory.words.take(), Text::long(&record.text()));
        self.said(earlier);
        self.memory.is_turn_open = true;
        match record.has_calls() {
            true => self.said(Some(text)),
            false => self.memory.words = Some(text).filter(|it| !it.is_empty()),
        }
        for Block { name, input, .. } in record.blocks().filter(|it| it.name.is_present()) {
            self.memory.calls = self.memory.calls.saturating_add(1);
            let (id, name) = (format!("{UNNAMED_CALL}{}", self.memory.calls), name.text());
            let tool = TOOLS.call(&name, input, &self.cwd);
            let call = Report::Call { id: id.clone(), agent: None, tool };
            let todos = tool::todos(&name, input).into_iter().map(Report::Event);
            for report in
                [call, CallEnd::of(Outcome::Ran).report(id, None)].into_iter().chain(todos)
            {
                (self.sink)(self.written, report);
            }
        }
    }
}

impl RecordReader for Replay<'_> {
    type Memory = Memory;

    fn recall(&mut self, memory: Memory) {
        self.memory = memory;
    }

    fn record(&mut self, line: &[u8]) -> std::result::Result<(), Broken> {
        let record = Record::parse(line).ok_or(Broken)?;
        match (&*record.role.text(), &*record.kind.text()) {
            ("user", _) => self.prompt(&record.text()),
            ("assistant", _) => self.answer(&record),
            (_, "turn_ended") if record.status.text() == "success" => {
                let reply = self.memory.words.take().unwrap_or_default();
                self.close_turn(Event::TurnEnded { reply });
            }
            (_, "turn_ended") => {
                let words = self.memory.words.take();
                self.said(words);
                self.memory.is_turn_open = true;
                self.close_turn(match &*record.status.text() {
                    "aborted" => stopped_by_user(),
                    _ => broken_by(&record.error.text()),
                });
            }
            _ => {}
        }
        Ok(())
    }

    /// Older releases do not record the end of a turn.
    fn finish(mut self) -> Memory {
        self.end_turn_if_answered();
        self.memory
    }
}
