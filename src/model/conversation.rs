//! The agent's side of a task's conversation: its messages and its steps, the latest in full.

use borsh::{BorshDeserialize, BorshSerialize};

use super::event::Outcome;
use super::task::Task;
use super::text::Text;

/// How much of each sort is kept, which is more than a brief shows. The journal has all of it.
const STEPS_KEPT: usize = 100;
const BYTES_KEPT: usize = 24 * 1024;
/// Old entries are replaced with a count each time that this many have been added.
const PRUNE_EVERY: u32 = 128;

/// Oldest first.
#[derive(Clone, Debug, Default, PartialEq, BorshSerialize, BorshDeserialize)]
pub struct Conversation {
    pub entries: Vec<Entry>,
    added: u32,
}

#[derive(Clone, Debug, PartialEq, BorshSerialize, BorshDeserialize)]
pub struct Entry {
    pub seq: i64,
    pub content: Content,
}

#[derive(Clone, Debug, PartialEq, BorshSerialize, BorshDeserialize)]
pub enum Content {
    Message(Voice, Text),
    Step(Step),
    /// Stands for older entries that are only in the journal.
    Dropped {
        messages: u32,
        steps: u32,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub enum Voice {
    /// The agent's words that ended a turn.
    Reply,
    /// Its words between calls.
    Remark,
    /// What a subagent reported.
    Report,
    /// A prompt that an agent scheduled or delegated.
    Prompt,
    /// A plan that it put to the user.
    Proposal,
    /// The text that a command of the user's stood for.
    Expansion,
}

#[derive(Clone, Debug, PartialEq, BorshSerialize, BorshDeserialize)]
pub struct Step {
    pub label: Text,
    pub by_subagent: bool,
    pub ending: StepEnding,
}

/// How a step went, as far as the host and its output tell.
#[derive(Clone, Copy, Debug, PartialEq, BorshSerialize, BorshDeserialize)]
pub struct StepEnding {
    pub outcome: Outcome,
    pub exit: Option<i32>,
    /// What a test runner's closing words said.
    pub verdict: Option<bool>,
    /// A check stands behind a pipe, `;` or `||`, so a good exit code is not the check's.
    pub hides_exit: bool,
}

impl StepEnding {
    pub fn failed(&self) -> bool {
        self.outcome == Outcome::Failed || self.verdict == Some(false)
    }
}

impl Task {
    /// A transcript may be read late, so `seq` need not be the newest.
    pub(crate) fn add_to_conversation(&mut self, seq: i64, content: Content) {
        if matches!(&content, Content::Message(_, text) if text.is_empty()) {
            return;
        }
        let Conversation { entries, added } = &mut self.conversation;
        entries.insert(entries.partition_point(|it| it.seq <= seq), Entry { seq, content });
        *added += 1;
        if added.is_multiple_of(PRUNE_EVERY) {
            self.prune_conversation();
        }
    }

    fn prune_conversation(&mut self) {
        let entries = &mut self.conversation.entries;
        let (mut steps, mut bytes) = (0, [0; Voice::Expansion as usize + 1]);
        for Entry { content, .. } in entries.iter_mut().rev() {
            match content {
                Content::Step(_) if steps < STEPS_KEPT => steps += 1,
                Content::Step(_) => *content = Content::Dropped { messages: 0, steps: 1 },
                Content::Message(voice, text) if bytes[*voice as usize] < BYTES_KEPT => {
                    bytes[*voice as usize] += text.len();
                }
                Content::Message(..) => *content = Content::Dropped { messages: 1, steps: 0 },
                Content::Dropped { .. } => {}
            }
        }
        // Neighbours are counted together, unless the user spoke between them.
        let words_before = |seq| self.user_messages.partition_point(|message| message.seq < seq);
        entries.dedup_by(|later, earlier| match (&later.content, &mut earlier.content) {
            (
                Content::Dropped { messages, steps },
                Content::Dropped { messages: all, steps: taken },
            ) if words_before(later.seq) == words_before(earlier.seq) => {
                (*all, *taken) = (*all + messages, *taken + steps);
                true
            }
            _ => false,
        });
    }
}
