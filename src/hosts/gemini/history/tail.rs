//! What the end of the transcript tells a hook that its payload does not: which call this is, what
//! the model said last, and whether the context was compacted.

use std::path::Path;

use serde_json::Value;

use super::record::{Record, ToolCall};
use crate::hosts::history::jsonl;
use crate::model::event::Event;
use crate::model::id::digest;
use crate::model::status::Cause;
use crate::model::text::Text;

/// How many bytes to read from the end. Nearly always the first is enough.
const LOOK_BACK: [u64; 4] = [32 << 10, 256 << 10, 2 << 20, 16 << 20];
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
        let (mut tail, mut answers) = (Self::default(), Vec::new());
        jsonl::find_last(path, &LOOK_BACK, |line| {
            let record = Record::parse(line)?;
            if answers.is_empty() && !tail.is_unanswered {
                tail.notice = tail.notice.take().or_else(|| record.broken_turn());
                tail.is_unanswered = record.kind.text() == "user";
            }
            if record.follows_summary() && tail.compaction.is_none() {
                tail.compaction = record.id.string();
            } else if record.is_answer() && !answers.contains(&record.id.string()) {
                if answers.is_empty() {
                    tail.answer = line.to_owned();
                }
                answers.push(record.id.string());
            }
            (answers.len() > ANSWERS_LOOKED_PAST).then_some(())
        });
        tail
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
