//! What a hook is not told, from the end of the transcript, which is up to date when it runs.

use std::path::Path;

use super::item::{self, Completed};
use super::record::{Meta, Request, Turn, head, payload};
use super::tool;
use crate::hosts::jsonl;

pub struct Recent<'a>(pub Option<&'a Path>);

impl Recent<'_> {
    /// The folder that `command` was told to run in.
    pub fn workdir(&self, command: &str) -> Option<String> {
        self.last(&["custom_tool_call", "function_call", "task_started"], |kind, line| {
            if kind == "task_started" {
                return Some(None);
            }
            let calls = payload::<Request>(line).ok()?.calls();
            let is_it = |input: &_| tool::command(input).is_some_and(|it| it == command);
            let mut folders = calls
                .iter()
                .filter(|(_, input)| is_it(input))
                .map(|(_, it)| it["workdir"].as_str());
            // A script may run one command in several folders, and nothing says which this is.
            let first = folders.next()?;
            Some(first.filter(|_| folders.all(|other| other == first)).map(str::to_owned))
        })?
    }

    /// The exit code of the command `id`, if it has been written yet.
    pub fn exit_code(&self, id: &str) -> Option<i32> {
        self.last(&["item_completed", "token_count"], |kind, line| {
            if kind == "token_count" {
                return Some(None);
            }
            let line = item::abridge(line);
            let item = payload::<Completed>(&line).ok()?.item;
            (item.id.text() == id).then(|| item.exit_code.get())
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
