//! What a hook is not told, from the end of the transcript, which is up to date when it runs.

use std::path::{Path, PathBuf};

use super::home;
use super::item::{self, Completed, Item};
use super::record::{Meta, Turn, head, payload};
use crate::hosts::jsonl;

pub struct Recent<'a>(pub Option<&'a Path>);

impl Recent<'_> {
    /// The session's folder: where it began, unless `cwd` hints that it was reopened elsewhere.
    pub fn folder(&self, cwd: &Path) -> Option<PathBuf> {
        let began = home::transcript_folder(self.0?);
        if began.as_ref().is_some_and(|began| cwd.starts_with(began)) {
            return began;
        }
        let latest =
            self.last(&["turn_context"], |_, line| payload::<Turn>(line).ok()?.cwd.string());
        latest.map(PathBuf::from).or(began)
    }

    /// The exit code of the command `id`, if it has been written yet.
    pub fn exit_code(&self, id: &str) -> Option<i32> {
        self.of_call(id, |item| item.exit_code.get())
    }

    /// Whether the MCP tool of the call `id` is annotated as one that only reads.
    pub fn only_reads(&self, id: &str) -> bool {
        self.of_call(id, |item| item.read_only_hint.get()).unwrap_or_default()
    }

    fn of_call<T>(&self, id: &str, pick: impl Fn(&Item) -> Option<T>) -> Option<T> {
        self.last(&["item_completed", "token_count"], |kind, line| {
            if kind == "token_count" {
                return Some(None);
            }
            let (line, _) = item::abridge(line);
            let item = payload::<Completed>(&line).ok()?.item;
            (item.id.text() == id).then(|| pick(&item))
        })?
    }

    pub fn is_planning(&self) -> Option<bool> {
        self.last(&["task_started"], |_, line| Some(payload::<Turn>(line).ok()?.is_planning()))
    }

    /// The id and the text of the plan that the latest turn ended with.
    pub fn plan(&self) -> Option<(String, String)> {
        self.last(&["item_completed"], |_, line| {
            let item = payload::<Completed>(line).ok()?.item;
            match &*item.kind.text() {
                "AgentMessage" | "Reasoning" => None,
                "Plan" => Some(item.id.string().zip(item.text.string())),
                _ => Some(None),
            }
        })?
    }

    pub fn forked_from(&self) -> Option<String> {
        jsonl::find(self.0?, |line| Some(payload::<Meta>(line).ok()?.forked_from_id.string()))?
    }

    fn last<T>(&self, kinds: &[&str], pick: impl Fn(&str, &[u8]) -> Option<T>) -> Option<T> {
        jsonl::find_last(self.0?, |line| {
            let kind = head(line).ok()?.kind;
            kinds.contains(&&*kind).then(|| pick(&kind, line))?
        })
    }
}
