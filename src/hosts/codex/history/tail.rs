//! What a hook is not told, read from the transcript. The host has written that before it runs a
//! hook.

use std::path::{Path, PathBuf};

use super::item::Item;
use super::record::{Payload, Record};
use super::transcript_folder;
use crate::hosts::history::jsonl;

const LOOK_BACK: [u64; 3] = [8 << 10, 128 << 10, 1 << 20];

/// The path of the transcript. With none, every question finds nothing.
pub struct Tail(pub Option<PathBuf>);

impl Tail {
    /// The session's folder: where it began, unless `cwd` hints that it was reopened elsewhere.
    pub fn folder(&self, cwd: &Path) -> Option<PathBuf> {
        let began = transcript_folder(self.0.as_ref()?);
        if began.as_ref().is_some_and(|began| cwd.starts_with(began)) {
            return began;
        }
        self.last("turn_context", |turn| turn.cwd.string()).map(PathBuf::from).or(began)
    }

    /// The exit code of the command `id`, if it has been written yet.
    pub fn exit_code(&self, id: &str) -> Option<i32> {
        self.of_call(id, |item| item.exit_code.get())
    }

    /// Whether the MCP tool of the call `id` is annotated as one that only reads.
    pub fn only_reads(&self, id: &str) -> bool {
        self.of_call(id, |item| item.read_only_hint.get()).unwrap_or_default()
    }

    /// A token count closes each of the model's responses, so the search stops at the last one.
    fn of_call<T>(&self, id: &str, pick: impl Fn(&Item) -> Option<T>) -> Option<T> {
        jsonl::find_last(self.0.as_ref()?, &LOOK_BACK, |line| {
            let record = Record::parse(line)?;
            match &*record.kind() {
                "token_count" => Some(None),
                "item_completed" => {
                    let item: Item = record.payload.item.get()?;
                    (item.id.text() == id).then(|| pick(&item))
                }
                _ => None,
            }
        })?
    }

    pub fn is_planning(&self) -> bool {
        self.last("task_started", |turn| Some(turn.is_planning())).unwrap_or_default()
    }

    /// The id and the text of the plan that the latest turn ended with.
    pub fn plan(&self) -> Option<(String, String)> {
        self.last("item_completed", |completed| {
            let item: Item = completed.item.get()?;
            match &*item.kind.text() {
                "AgentMessage" | "Reasoning" => None,
                "Plan" => Some(item.id.string().zip(item.text.string())),
                _ => Some(None),
            }
        })?
    }

    pub fn forked_from(&self) -> Option<String> {
        self.first(|meta| meta.forked_from_id.string())
    }

    /// The version of the Codex that began the transcript.
    pub fn version(&self) -> Option<String> {
        self.first(|meta| meta.cli_version.string())
    }

    fn first<T>(&self, pick: impl Fn(&Payload) -> Option<T>) -> Option<T> {
        jsonl::find(self.0.as_ref()?, |line| Some(pick(&Record::parse(line)?.payload)))?
    }

    fn last<T>(&self, kind: &str, pick: impl Fn(&Payload) -> Option<T>) -> Option<T> {
        jsonl::find_last(self.0.as_ref()?, &LOOK_BACK, |line| {
            pick(&Record::parse(line).filter(|record| record.kind() == kind)?.payload)
        })
    }
}
