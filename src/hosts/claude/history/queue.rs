//! Messages that were typed while the agent worked, each to be reported once.
//!
//! A transcript records such a message when it is queued. It may record it again when it reaches
//! the model, but older releases do not, and it may never get there.

use std::mem::take;

use serde::{Deserialize, Serialize};

use crate::model::id::digest;
use crate::model::time::Time;

/// More messages than are ever queued at once.
const MOST_QUEUED: usize = 32;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Queue {
    /// The messages that are not reported yet. The next record may deliver one, and tell more of
    /// it.
    #[serde(skip)]
    held: Vec<(Time, String)>,
    /// The digests of those that were reported before their delivery.
    reported: Vec<String>,
    /// The digest of a message that the user took back to edit, and may send again.
    taken_back: Option<String>,
    /// The host is taking the next prompts from the queue.
    pub is_delivering: bool,
}

#[derive(PartialEq)]
pub enum Arrival {
    /// It was not in the queue.
    Direct,
    Held,
    Reported,
}

impl Queue {
    pub fn add(&mut self, at: Time, text: String) {
        let taken_back = self.taken_back.take();
        if !taken_back.is_some_and(|it| it == key(&text) && self.reported.contains(&it)) {
            self.held.push((at, text));
        }
    }

    pub fn take_back(&mut self, text: &str) {
        self.held.retain(|(_, draft)| draft != text);
        self.taken_back = Some(key(text));
    }

    /// Takes in a prompt that has reached the model. People repeat themselves, so a prompt is only
    /// taken for a reported message if the records say that it has been in the queue.
    pub fn deliver(&mut self, text: &str, was_queued: bool) -> Arrival {
        if let Some(index) = self.held.iter().position(|(_, held)| held == text) {
            self.held.remove(index);
            return Arrival::Held;
        }
        if self.reported.is_empty() {
            return Arrival::Direct;
        }
        let key = key(text);
        let is_sent_again = self.taken_back.take().is_some_and(|it| it == key);
        match self.reported.iter().position(|it| *it == key) {
            Some(index) if was_queued || self.is_delivering || is_sent_again => {
                self.reported.remove(index);
                Arrival::Reported
            }
            _ => Arrival::Direct,
        }
    }

    pub fn is_holding(&self) -> bool {
        !self.held.is_empty()
    }

    /// The held messages, which the caller is to report.
    pub fn release(&mut self) -> Vec<(Time, String)> {
        self.reported.extend(self.held.iter().map(|(_, text)| key(text)));
        self.reported.drain(..self.reported.len().saturating_sub(MOST_QUEUED));
        take(&mut self.held)
    }
}

fn key(text: &str) -> String {
    digest(&[text.as_bytes()], 10)
}
