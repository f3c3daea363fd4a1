//! Droid's transcripts, which fill the gaps in its hooks.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::DROID;
use crate::hosts::history::jsonl::{self, Broken, RecordReader};
use crate::hosts::history::{History, Sink, by_project};
use crate::hosts::json::{Field, fields};
use crate::hosts::prompts::{self, markup};
use crate::hosts::tools::{CallEnd, Kind, OpenCall};
use crate::hosts::{HistoryCache, Output, Report, Transcript};
use crate::model::error::Result;
use crate::model::event::{Author, Cursor, Event, Outcome, Prompt};
use crate::model::id::digest;
use crate::model::status::Cause;
use crate::model::text::Text;
use crate::model::time::Time;
use crate::system::env::Env;

/// How many bytes a hook reads from the end. Nearly always the first is enough.
const LOOK_BACK: [u64; 4] = [16 << 10, 256 << 10, 2 << 20, 16 << 20];

fields! {
    #[serde(rename_all = "camelCase")]
    struct Record { #[serde(rename = "type")] kind, id, timestamp, reason, summary_text; message: Option<Message<'a>> }
}
fields! { #[serde(rename_all = "camelCase")] struct Message { role, content, visibility, hook_event_name } }
fields! { struct Block { text, id, name, input, tool_use_id, content, is_error } }

impl<'a> Message<'a> {
    fn blocks(&self) -> impl Iterator<Item = Block<'a>> + use<'a> {
        self.content.items()
    }

    fn text(&self) -> String {
        Vec::from_iter(self.blocks().filter_map(|block| block.text.string())).join("\n")
    }

    /// The host's own messages are for the user's eyes only, or for the model's.
    fn is_from(&self, role: &str) -> bool {
        self.role.text() == role && matches!(&*self.visibility.text(), "" | "both")
    }
}

/// What a message in the user's role amounts to. The host sends a command's expansion as a notice.
pub fn prompt(sent: &str, turn: Option<String>) -> Option<Report> {
    let typed = markup::without_outer(sent, &["system-reminder", "system-notification"]);
    if !typed.is_empty() {
        return Some(prompts::report(typed, turn, false));
    }
    let notice = markup::tagged(sent, "system-notification")?.trim();
    Some(match prompts::report(notice, turn, false) {
        Report::Event(Event::Prompt(it)) => by_host(it),
        invoked => invoked,
    })
}

fn by_host(prompt: Prompt) -> Report {
    Report::Event(Event::Prompt(Prompt { author: Author::Host, ..prompt }))
}

pub fn call_end(kind: Kind, result: Field, is_error: bool) -> CallEnd {
    let output = Output::of_result(result);
    let text = output.text();
    let exited = text.trim_end().strip_suffix(']').filter(|_| kind == Kind::Command);
    if let Some((output, code)) = exited.and_then(|it| it.rsplit_once("[Process exited with code "))
    {
        return CallEnd::by_exit(code.parse().ok(), output.trim_end().into());
    }
    match (kind, is_error) {
        (_, true) if text.starts_with("Error: [rethread]") => CallEnd::of(Outcome::Denied),
        (_, true) if text.contains("Tool execution cancelled") => CallEnd::of(Outcome::Stopped),
        (_, true) => CallEnd::with(Outcome::Failed, output),
        (Kind::Command, _) => CallEnd::with(Outcome::Ran, output),
        (Kind::BackgroundCommand, _) => CallEnd::of(Outcome::Backgrounded),
        (Kind::Unlisted, _) => CallEnd::with(Outcome::Succeeded, output),
        (Kind::Listed, _) => CallEnd::of(Outcome::Succeeded),
    }
}

/// What the end of the transcript tells a hook. The host writes a call down before it runs any hook
/// for it, and each hook once that has run.
#[derive(Default)]
pub struct Tail {
    /// The content of the model's latest message.
    answer: String,
    /// The prompt before that, if no hook has run since the session's start.
    pub unseen_prompt: Option<Report>,
}

impl Tail {
    pub fn read(path: &Path) -> Self {
        let (mut tail, mut latest, mut is_seen) = (Self::default(), None, false);
        jsonl::find_last(path, &LOOK_BACK, |line| {
            let record: Record = serde_json::from_slice(line).ok()?;
            let message = record.message?;
            if let Some(event) = message.hook_event_name.string() {
                if event == "SessionStart" && !is_seen {
                    tail.unseen_prompt = latest.take();
                }
                is_seen = true;
            } else if message.is_from("assistant") && tail.answer.is_empty() {
                tail.answer = message.content.json().to_owned();
            } else if message.is_from("user") && latest.is_none() {
                latest = prompt(&message.text(), record.id.string());
            }
            (is_seen && !tail.answer.is_empty()).then_some(())
        });
        tail
    }

    fn answer(&self) -> Message<'_> {
        Message { content: Field::parse(&self.answer), ..Message::default() }
    }

    pub fn last_words(&self) -> Text {
        Text::long(&self.answer().text())
    }

    /// The id of a call, and whether it is the first in its message.
    pub fn identify(&self, name: &str, input: Field) -> (String, bool) {
        let given: Value = input.or_default();
        let calls = self.answer().blocks().filter(|block| block.name.is_present()).enumerate();
        let named = Vec::from_iter(calls.filter(|(_, call)| call.name.text() == name));
        // The host, or another hook, may have rewritten the input of a tool's only call.
        let same = named
            .iter()
            .find(|(_, it)| named.len() == 1 || it.input.or_default::<Value>() == given);
        match same {
            Some((index, call)) => (call.id.text().into_owned(), *index == 0),
            None => {
                (digest(&[&self.answer, name, &given.to_string()].map(str::as_bytes), 16), false)
            }
        }
    }
}

pub struct DroidHistory;

impl History for DroidHistory {
    fn transcripts(
        &self,
        cache: &mut HistoryCache,
        roots: &[PathBuf],
        env: &Env,
    ) -> Vec<Transcript> {
        let Some(home) = super::home(env) else { return Vec::new() };
        by_project::transcripts(&home.join("sessions"), "", cache, roots)
    }

    fn folder(&self, transcript: &Transcript) -> Option<PathBuf> {
        by_project::folder(&transcript.path)
    }

    fn read(&self, transcript: &Transcript, cursor: &Cursor, sink: Sink) -> Result<Cursor> {
        let cwd = self.folder(transcript).unwrap_or_default();
        jsonl::read(&transcript.path, cursor, Replay { cwd, sink, memory: Memory::default() })
    }
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Memory {
    now: Time,
    calls: BTreeMap<String, OpenCall>,
    /// A hook has run at the end of a turn that is not over yet, so the next prompt is that hook's.
    is_sent_back: bool,
}

struct Replay<'a> {
    cwd: PathBuf,
    sink: Sink<'a>,
    memory: Memory,
}

impl Replay<'_> {
    fn answer(&mut self, message: &Message) -> Vec<Report> {
        let words = Text::long(&message.text());
        let call = |block: Block| {
            let (id, name) = (block.id.string()?, block.name.string()?);
            let (tool, open) = DROID.tools.open(&name, block.input, &self.cwd);
            self.memory.calls.insert(id.clone(), open);
            Some(Report::Call { id, agent: None, tool })
        };
        let calls = Vec::from_iter(message.blocks().filter_map(call));
        let said = match calls.is_empty() {
            true => Some(Event::TurnEnded { reply: words }),
            false => (!words.is_empty()).then_some(Event::Said { text: words }),
        };
        said.map(Report::Event).into_iter().chain(calls).collect()
    }

    fn input(&mut self, message: &Message, turn: Option<String>) -> Vec<Report> {
        let result = |block: Block| {
            let (id, open) = self.memory.calls.remove_entry(&*block.tool_use_id.text())?;
            let end = call_end(open.kind, block.content, block.is_error.is_true());
            Some(open.close(id, end))
        };
        let mut reports = Vec::from_iter(message.blocks().filter_map(result).flatten());
        reports.extend(prompt(&message.text(), turn).map(|report| match report {
            Report::Event(Event::Prompt(it)) if self.memory.is_sent_back => by_host(it),
            report => report,
        }));
        reports
    }
}

/// The end of a turn whose outcome has this `reason`, unless it ended well.
fn broken_turn(reason: &str) -> Option<Event> {
    let cause = match reason {
        "model_rate_limited" | "model_usage_exhausted" => Cause::Limit,
        "cancelled" | "permission_rejected" => Cause::User,
        _ if reason == "error" || reason.starts_with("model_") => Cause::Error,
        _ => return None,
    };
    Some(Event::TurnBroke {
        cause,
        message: Text::short(&reason.replace('_', " ")),
        resets_at: None,
    })
}

impl RecordReader for Replay<'_> {
    type Memory = Memory;

    fn recall(&mut self, memory: Memory) {
        self.memory = memory;
    }

    fn record(&mut self, line: &[u8]) -> std::result::Result<(), Broken> {
        let record: Record = serde_json::from_slice(line).map_err(|_| Broken)?;
        let message = record.message.unwrap_or_default();
        self.memory.now = Time::parse(&record.timestamp.text()).unwrap_or(self.memory.now);
        let reports = match &*record.kind.text() {
            "message" if message.hook_event_name.is_present() => {
                self.memory.is_sent_back = message.hook_event_name.text() == "Stop";
                Vec::new()
            }
            "message" if message.is_from("assistant") => {
                self.memory.is_sent_back = false;
                self.answer(&message)
            }
            "message" if message.is_from("user") => self.input(&message, record.id.string()),
            "agent_turn_outcome" => {
                self.memory.is_sent_back = false;
                Vec::from_iter(broken_turn(&record.reason.text()).map(Report::Event))
            }
            "compaction_state" => {
                let text = Text::user(&record.summary_text.text());
                [Event::Compacted, Event::Summarised { text }].map(Report::Event).to_vec()
            }
            _ => Vec::new(),
        };
        reports.into_iter().for_each(|report| (self.sink)(self.memory.now, report));
        Ok(())
    }

    fn finish(self) -> Memory {
        self.memory
    }
}
