//! Replays a Gemini CLI transcript. It is a log of changes: a message is written again whenever
//! its calls move on, and the history that survives a compaction is copied under new ids.

use std::collections::{BTreeMap, VecDeque};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::record::{self, Record, ToolCall};
use crate::hosts::gemini::result::{Finished, is_told_by_host};
use crate::hosts::gemini::tool::TOOLS;
use crate::hosts::history::Sink;
use crate::hosts::history::jsonl::{Broken, RecordReader};
use crate::hosts::kept_settings::{self, MODEL};
use crate::hosts::{Report, Tool};
use crate::model::event::{Event, SessionSettings};
use crate::model::id::digest;
use crate::model::text::Text;
use crate::model::time::Time;

/// How many turns back a rewind is followed.
const TURNS_KEPT: usize = 50;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Memory {
    now: Time,
    settings: SessionSettings,
    /// The id of the model's last message.
    answer: String,
    /// That message's calls, and whether each has its result.
    calls: BTreeMap<String, bool>,
    /// The latest prompts' ids, shortened, with the names of their turns.
    turns: VecDeque<(String, String)>,
    is_turn_open: bool,
    /// The latest turn has ended normally.
    is_answered: bool,
    /// The host has reopened the file, and may be copying history into it.
    is_copying: bool,
    /// The last input of a read that stopped among copies, where it may be a summary.
    copied_input: Option<Text>,
}

pub struct Replay<'a> {
    cwd: PathBuf,
    sink: Sink<'a>,
    memory: Memory,
    /// A prompt's id, turn and reports. The next record shows whether it is only a copy.
    prompt: Option<(String, String, Vec<Report>)>,
    /// The model's words. They end the turn unless their message is written again with calls.
    words: Option<String>,
    /// The text of the last record in the user's role. The next one shows whether it is a summary.
    last_input: String,
}

impl<'a> Replay<'a> {
    pub fn new(cwd: PathBuf, sink: Sink<'a>) -> Self {
        let (memory, prompt, words, last_input) = Default::default();
        Self { cwd, sink, memory, prompt, words, last_input }
    }

    fn event(&mut self, event: Event) {
        (self.sink)(self.memory.now, Report::Event(event));
    }

    fn settle_prompt(&mut self, is_copy: bool) {
        let Some((id, turn, reports)) = self.prompt.take().filter(|_| !is_copy) else { return };
        let memory = &mut self.memory;
        memory.turns.drain(..memory.turns.len().saturating_sub(TURNS_KEPT));
        memory.turns.push_back((id, turn));
        (memory.is_turn_open, memory.is_answered) = (true, false);
        reports.into_iter().for_each(|report| (self.sink)(memory.now, report));
    }

    fn end_turn(&mut self) {
        if let Some(words) = self.words.take() {
            (self.memory.is_turn_open, self.memory.is_answered) = (false, true);
            self.event(Event::TurnEnded { reply: Text::long(&words) });
        }
    }

    fn message(&mut self, record: &Record) {
        let id = record.id.text();
        if id != self.memory.answer {
            self.end_turn();
            self.memory.now = Time::parse(&record.timestamp.text()).unwrap_or(self.memory.now);
        }
        match &*record.kind.text() {
            "user" => {
                self.last_input = record.text();
                let files = record.attachments();
                let prompt =
                    record::prompt(&self.last_input, !files.is_empty(), &self.memory.answer);
                self.prompt = prompt.map(|(turn, report)| {
                    (shortened(&id), turn, [report].into_iter().chain(files).collect())
                });
            }
            "gemini" if record.is_answer() => self.answer(record),
            "gemini" if record.follows_summary() => {
                self.event(Event::Compacted);
                if !self.last_input.trim().is_empty() {
                    self.event(Event::Summarised { text: Text::user(&self.last_input) });
                }
            }
            _ => {
                if let Some(broke) = record.broken_turn().filter(|_| self.memory.is_turn_open) {
                    self.memory.is_turn_open = false;
                    self.event(broke);
                }
            }
        }
    }

    fn answer(&mut self, record: &Record) {
        if record.id.text() != self.memory.answer {
            self.memory.answer = record.id.text().into_owned();
            self.memory.calls.clear();
            self.words = Some(record.text()).filter(|words| !words.trim().is_empty());
            let seen = [(MODEL, &*record.model.text())];
            if let Some(event) = kept_settings::changes(&mut self.memory.settings, &seen) {
                self.event(event);
            }
            if let Some(used) = record.tokens.field("input").get() {
                self.event(Event::Usage { used: Some(used), window: None });
            }
        }
        for call in record.calls() {
            if let Some(words) = self.words.take() {
                self.event(Event::Said { text: Text::long(&words) });
            }
            self.call(&call);
        }
    }

    fn call(&mut self, call: &ToolCall) {
        let (id, name, status) =
            (call.id.text().into_owned(), call.name.text(), call.status.text());
        let is_over = matches!(&*status, "success" | "error" | "cancelled");
        let was_over = self.memory.calls.get(&id).copied();
        if was_over == Some(true) {
            return;
        }
        self.memory.calls.insert(id.clone(), is_over);
        let tool = TOOLS.call(&name, call.args, &self.cwd);
        let is_unlisted = matches!(tool, Tool::Other { .. });
        if was_over.is_none() {
            (self.memory.is_turn_open, self.memory.is_answered) = (true, false);
            (self.sink)(self.memory.now, Report::Call { id: id.clone(), agent: None, tool });
        }
        if !is_over {
            return;
        }
        let is_error = status != "success";
        let text =
            if is_unlisted || is_told_by_host(&name, is_error) { call.told() } else { "".into() };
        let finished =
            Finished { name: &name, input: call.args, text: &text, is_error, is_unlisted };
        self.memory.now = Time::parse(&call.timestamp.text()).unwrap_or(self.memory.now);
        for report in finished.reports(|end| TOOLS.result(&name, call.args, id, None, end)) {
            (self.sink)(self.memory.now, report);
        }
    }

    /// The host also writes a rewind when the last turn failed or was stopped. The user did not
    /// take that request back, so it is not reported as rewound.
    fn rewind(&mut self, id: &str) {
        self.end_turn();
        let (id, turns) = (shortened(id), &mut self.memory.turns);
        let Some(index) = turns.iter().position(|(prompt, _)| *prompt == id) else { return };
        if index + 1 == turns.len() && !self.memory.is_answered {
            return;
        }
        if let Some((_, turn)) = turns.split_off(index).pop_front() {
            self.memory.is_answered = true;
            self.event(Event::Rewound { turn });
        }
    }
}

impl RecordReader for Replay<'_> {
    type Memory = Memory;

    fn recall(&mut self, memory: Memory) {
        self.memory = memory;
        self.last_input = self.memory.copied_input.take().unwrap_or_default().to_string();
    }

    /// A `$patch` trims what the model is sent. It takes back nothing that was said or done.
    fn record(&mut self, line: &[u8]) -> Result<(), Broken> {
        let record = Record::parse(line).ok_or(Broken)?;
        // A message that is new is followed by a `$set`; copies come in a run that a `$patch` ends.
        let is_copy = match &*record.kind.text() {
            "gemini" => !record.is_answer(),
            "user" => self.memory.is_copying,
            _ => record.patch.is_present(),
        };
        self.settle_prompt(is_copy);
        if record.set.is_present() {
            self.memory.is_copying = record.set.field("sessionId").is_present();
        } else if let Some(id) = record.rewind_to.string() {
            self.rewind(&id);
        } else if record.id.is_present() {
            self.message(&record);
        }
        Ok(())
    }

    fn finish(mut self) -> Memory {
        self.settle_prompt(self.memory.is_copying);
        self.end_turn();
        self.memory.copied_input = self.memory.is_copying.then(|| Text::user(&self.last_input));
        self.memory
    }
}

fn shortened(id: &str) -> String {
    digest(&[id.as_bytes()], 8)
}
