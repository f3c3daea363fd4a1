//! What the end of the transcript tells a hook that its payload does not: which call this is, what
//! the model said last, and whether the context was compacted.

use std::fs::File;
use std::path::Path;

use serde_json::Value;

use super::record::{Record, ToolCall};
use crate::model::event::Event;
use crate::model::id::digest;
use crate::model::status::Cause;
use crate::model::text::Text;
use crate::system::files;

/// How many bytes to read from the end. Nearly always the first is enough.
const WINDOWS: [u64; 4] = [32 << 10, 256 << 10, 2 << 20, 16 << 20];
/// A compaction further back has been seen by an earlier hook.
const ANSWERS_LOOKED_PAST: usize = 2;

#[derive(Default)]
pub struct Tail {
    /// The model's latest message, as written.
    answer: Vec<u8>,
    /// The id that a recent compaction goes by.
    pub compaction: Option<String>,
    /// What the model was last sent has no answer.
    is_unanswered: bool,
    /// The notice that says why, if it is written yet.
    notice: Option<Event>,
}

impl Tail {
    /// A transcript that cannot be read tells nothing.
    pub fn read(path: &Path) -> Self {
        let mut tail = Self::default();
        let Some(length) = path.metadata().ok().filter(|it| it.is_file()).map(|it| it.len()) else {
            return tail;
        };
        for window in WINDOWS.map(|window| window.min(length)) {
            let mut bytes = vec![0; window as usize];
            let read =
                File::open(path).and_then(|it| files::fill_from(&it, length - window, &mut bytes));
            if read.is_err() || tail.scan(&bytes) || window == length {
                break;
            }
        }
        tail
    }

    /// Reads the records in `bytes`, last first. Returns whether they reach far enough back.
    fn scan(&mut self, bytes: &[u8]) -> bool {
        *self = Self::default();
        let (mut answers, mut end) = (Vec::new(), bytes.len());
        for start in memchr::memrchr_iter(b'\n', bytes) {
            let line = &bytes[start + 1..std::mem::replace(&mut end, start)];
            let Some(record) = Record::parse(line) else { continue };
            if answers.is_empty() && !self.is_unanswered {
                self.notice = self.notice.take().or_else(|| record.broken_turn());
                self.is_unanswered = record.kind.text() == "user";
            }
            if record.follows_summary() && self.compaction.is_none() {
                self.compaction = record.id.string();
            } else if record.is_answer() && !answers.contains(&record.id.json()) {
                if answers.is_empty() {
                    self.answer = line.to_owned();
                }
                answers.push(record.id.json());
            }
            if answers.len() > ANSWERS_LOOKED_PAST {
                return true;
            }
        }
        false
    }

    pub fn answer(&self) -> Record<'_> {
        Record::parse(&self.answer).unwrap_or_default()
    }

    /// How the turn broke, asked when it is over. The host reports a failed turn like any other.
    pub fn broken_turn(&self) -> Option<Event> {
        let (cause, message) = (Cause::Error, Text::default());
        let unexplained =
            self.is_unanswered.then_some(Event::TurnBroke { cause, message, resets_at: None });
        self.notice.clone().or(unexplained)
    }

    /// The id of a call, and that of the subagent which makes it. The host writes a call down
    /// before it runs any hook for it.
    pub fn identify(&self, name: &str, input: &Value) -> (String, Option<String>) {
        let answer = self.answer();
        let calls = answer.calls();
        let is_open = |call: &&ToolCall| !call.result.is_present();
        let named = || calls.iter().filter(|call| call.name.text() == name);
        let args = |call: &ToolCall| call.args.or_default::<Value>();
        // The host makes a path absolute, and the user may reword an edit as they allow it.
        let is_alike = |call: &&ToolCall| {
            let args = args(call);
            match (args["file_path"].as_str(), input["file_path"].as_str()) {
                (Some(asked), Some(path)) => {
                    Path::new(asked).file_name() == Path::new(path).file_name()
                }
                _ => args["command"] == input["command"],
            }
        };
        let likeness = |call: &&ToolCall| {
            let args = args(call);
            let given = args.as_object().into_iter().flatten();
            let same = given.filter(|(key, value)| input[key.as_str()] == **value).count();
            (args == *input, same, is_open(call))
        };
        if let Some(call) = named().filter(is_alike).rev().max_by_key(likeness) {
            return (call.id.text().into_owned(), None);
        }
        // A subagent's calls are in a file of its own, while its parent's call stays open.
        let subagent = calls.iter().filter(is_open).find(|call| call.name.text() == "invoke_agent");
        let parts = [answer.id.json(), name, &input.to_string()];
        (digest(&parts.map(str::as_bytes), 16), subagent.and_then(|call| call.id.string()))
    }
}
