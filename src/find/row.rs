//! What a list shows of one task.

use std::cmp::Reverse;

use borsh::{BorshDeserialize, BorshSerialize};
use schemars::JsonSchema;
use serde::Serialize;

use crate::model::capsule::Capsule;
use crate::model::conversation::{Content, Voice};
use crate::model::id::TaskId;
use crate::model::status::{Cause, State};
use crate::model::text::{cut_middle, one_line};
use crate::model::time::Time;

/// In characters.
pub(super) const LONGEST_TITLE: usize = 200;
/// The most bytes that are kept of each side of the last exchange.
const EXCHANGE_BYTES: usize = 1000;
/// About this many characters of the user's messages are kept to filter on.
const SAID_CHARACTERS: usize = 1500;
const FEWEST_OF_A_MESSAGE: usize = 60;

/// One task. All its text is masked, and all but `project` and `words` is safe to print on a line.
#[derive(Clone, Debug, PartialEq, BorshSerialize, BorshDeserialize)]
pub struct Row {
    pub id: TaskId,
    pub title: String,
    pub state: State,
    pub cause: Option<Cause>,
    /// When it was last worked on or saved.
    pub at: Option<Time>,
    /// The path of the worktree that it lives in.
    pub project: String,
    pub folder: Folder,
    pub branch: Option<String>,
    /// The host that last worked on it.
    pub host: Option<String>,
    /// It is unfinished, or has open items or uncommitted changes.
    pub has_work_left: bool,
    /// Empty except in the rows of [`stream_rows`](super::stream_rows).
    pub words: Words,
}

/// Whether a project's folder can be opened.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, BorshSerialize, BorshDeserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Folder {
    Present,
    /// It was deleted or moved.
    Missing,
    Unreadable,
}

#[derive(Clone, Debug, Default, PartialEq, BorshSerialize, BorshDeserialize)]
pub struct Words {
    /// The user's last message, with its line breaks.
    pub asked: String,
    /// The agent's last words after that message, with their line breaks.
    pub answered: String,
    /// The start of each of the user's messages, on one line, to filter on.
    pub said: String,
}

/// Which rows a list keeps.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    pub since: Option<Time>,
    pub host: Option<&'static str>,
    pub branch: Option<String>,
}

impl Row {
    pub fn of(capsule: &Capsule) -> Self {
        let state = capsule.state();
        Self {
            id: capsule.id().clone(),
            title: one_line(capsule.title().map_or("", |it| it), LONGEST_TITLE),
            state,
            cause: capsule.cause(),
            at: capsule.last_at(),
            project: capsule.project.as_deref().unwrap_or_default().to_owned(),
            folder: Folder::Present,
            branch: capsule.branch().map(|name| one_line(name, LONGEST_TITLE)),
            host: capsule.task.owner().map(|owner| one_line(owner.journal.host(), LONGEST_TITLE)),
            has_work_left: state.is_unfinished() || !state.is_closed() && capsule.has_open_items(),
            words: Words::default(),
        }
    }

    /// The order of tasks from several projects: unfinished work that can be taken up comes first,
    /// and the newest leads each group.
    pub fn order(&self) -> impl Ord + use<> {
        let group = match self.state {
            State::Done | State::Discarded => 6,
            State::Interrupted | State::Paused if self.folder == Folder::Present => 0,
            State::Interrupted | State::Paused => 1,
            State::Running => 2,
            _ if self.has_work_left => 3,
            State::Planned => 4,
            State::Idle => 5,
        };
        (group, Reverse(self.at))
    }
}

impl Words {
    pub fn of(capsule: &Capsule) -> Self {
        let task = &capsule.task;
        let own = || task.user_messages.iter().filter(|message| !message.is_inherited);
        let asked = own().next_back();
        let since = asked.map_or(0, |message| message.seq);
        let later = task.conversation.entries.iter().rev().take_while(|entry| entry.seq >= since);
        let mut answers = later.filter_map(|entry| match &entry.content {
            Content::Message(Voice::Reply | Voice::Remark | Voice::Proposal, text) => Some(text),
            _ => None,
        });
        let share = (SAID_CHARACTERS / own().count().max(1)).max(FEWEST_OF_A_MESSAGE);
        let said = own().rev().take(SAID_CHARACTERS / share).map(|it| one_line(&it.text, share));
        let short = |text: &str| cut_middle(text, EXCHANGE_BYTES).into_owned();
        Self {
            asked: asked.map(|message| short(&message.text)).unwrap_or_default(),
            answered: answers.next().map(|text| short(text)).unwrap_or_default(),
            said: said.collect::<Vec<_>>().join(" "),
        }
    }
}

impl Filter {
    pub fn keeps(&self, row: &Row) -> bool {
        self.since <= row.at
            && self.host.is_none_or(|host| row.host.as_deref() == Some(host))
            && (self.branch.is_none() || self.branch == row.branch)
    }
}
