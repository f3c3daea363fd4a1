//! What the transcript reader carries from one read to the next.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::queue::Queue;
use crate::model::event::SessionSettings;
use crate::model::text::Text;
use crate::model::time::Time;

/// More calls than ever wait for a result at once.
pub const OPEN_CALL_LIMIT: usize = 64;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Memory {
    pub now: Time,
    pub cwd: PathBuf,
    pub branch: Text,
    /// A digest of the title that was last reported.
    pub title: String,
    /// The user gave that title, so none that the host makes up replaces it.
    pub is_named: bool,
    pub settings: SessionSettings,
    /// The host's name for the latest turn.
    pub turn: Option<String>,
    /// The last turn in which the agent spoke, and so the one that a queued prompt was typed in.
    pub answered_turn: Option<String>,
    pub is_turn_open: bool,
    pub planning: bool,
    /// The command that the user just called. The next record shows whether it is a skill.
    pub command: Option<Text>,
    /// The session that the records so far were copied from.
    pub parent: Option<String>,
    pub queue: Queue,
    /// What the user has run outside the conversation since the last request.
    pub local_input: Option<Text>,
    /// The keys of the prompts that the agent has scheduled.
    pub scheduled: Vec<u64>,
    /// The id of each background job, with that of the call that started it.
    pub jobs: Vec<(String, String)>,
    open_calls: Vec<OpenCall>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct OpenCall {
    pub id: String,
    pub name: String,
    /// The new text that a `TaskUpdate` gives to a todo.
    pub subject: Option<Text>,
    /// It is a tool that we do not know, so only its result says what it did.
    #[serde(rename = "is_outside")]
    pub is_unlisted: bool,
}

impl Memory {
    pub fn open_call(&self, id: &str) -> Option<&OpenCall> {
        self.open_calls.iter().find(|call| call.id == id)
    }

    pub fn open(&mut self, call: OpenCall) {
        push_capped(&mut self.open_calls, call);
    }

    pub fn close(&mut self, id: &str) -> Option<OpenCall> {
        let index = self.open_calls.iter().position(|call| call.id == id)?;
        Some(self.open_calls.remove(index))
    }
}

/// Adds `item`, and drops the oldest if the list is full, as the memory is stored after each read.
pub fn push_capped<T>(list: &mut Vec<T>, item: T) {
    if list.len() >= OPEN_CALL_LIMIT {
        list.remove(0);
    }
    list.push(item);
}
