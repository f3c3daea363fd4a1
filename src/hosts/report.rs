//! What a host tells us, in terms that name no host, and what we can answer.

use std::path::PathBuf;

use super::{Attachment, Output};
use crate::model::event::{Event, Outcome, Start};
use crate::model::status::Cause;
use crate::model::text::Text;
use crate::shell::{Language, Target};
use crate::system::process::ProcessInfo;

/// The prefix of the id that we give to a call which a transcript shows before the host has named
/// it. Hooks know that call by another id.
pub const UNNAMED_CALL: &str = "unnamed:";

/// One thing that happened, from a hook or a transcript. Calls and results are still raw: paths
/// are absolute, and nothing is masked or cut.
#[derive(Clone, Debug, PartialEq)]
#[expect(clippy::large_enum_variant, reason = "a box would cost an allocation for each event")]
pub enum Report {
    Event(Event),
    /// `agent` is the subagent that makes the call.
    Call {
        id: String,
        agent: Option<String>,
        tool: Tool,
    },
    /// A hook gives `tool` again, so that what it wrote can be hashed; a transcript need not.
    /// `tool` is a look if the host has said, since the call, that the MCP tool only reads.
    /// For a rejection, `output` is the user's feedback alone.
    Result {
        id: String,
        tool: Option<Tool>,
        outcome: Outcome,
        exit: Option<i32>,
        output: Output,
    },
    /// The host asks the user whether `tool` may run.
    Permission {
        tool: Tool,
    },
    /// The user ran our command in the host, as `/rethread ID`. It comes instead of a prompt.
    Invoked {
        turn: Option<String>,
        arguments: String,
        planning: bool,
    },
    /// A file that came with the prompt just reported. Only transcripts have them.
    Attachment(Attachment),
    /// The agent has scheduled prompts to itself, each given by its [`schedule_key`]. They will
    /// reach the hook just as if they were typed. `are_all` says that no others are still
    /// scheduled.
    Scheduled {
        keys: Vec<u64>,
        are_all: bool,
    },
    /// A hook finds that the context was compacted a while ago, in a host that has no event for
    /// it. Later hooks may find the same `id`.
    Compaction {
        id: String,
    },
}

impl Report {
    /// The id of the call that it begins or ends.
    pub fn call_id(&self) -> Option<&str> {
        match self {
            Self::Call { id, .. } | Self::Result { id, .. } => Some(id),
            _ => None,
        }
    }
}

/// The event of a turn that the user stopped.
pub(super) fn stopped_by_user() -> Event {
    Event::TurnBroke { cause: Cause::User, message: Text::default(), resets_at: None }
}

/// Identifies a scheduled prompt by its start, since the host may cut a long one in its list.
pub fn schedule_key(prompt: &Text) -> u64 {
    twox_hash::XxHash64::oneshot(0, &prompt.as_bytes()[..prompt.len().min(Text::SHORT)])
}

#[derive(Clone, Debug, PartialEq)]
pub enum Tool {
    Read {
        path: PathBuf,
    },
    /// `content` is the whole new content, where the call has one target and gives it.
    Write {
        targets: Vec<Target>,
        content: Option<String>,
    },
    Shell {
        command: String,
        language: Language,
        cwd: PathBuf,
        background: bool,
    },
    Question {
        text: String,
    },
    /// The agent proposes a plan for the user to accept.
    Plan {
        text: String,
    },
    Subagent {
        description: String,
    },
    /// Searches, fetches, lists, or keeps the agent's own notes. `label` is the tool's name and
    /// main argument.
    Look {
        label: String,
    },
    /// One of our own MCP tools.
    Ours {
        name: String,
    },
    /// Any other tool. It is taken to do something.
    Other {
        label: String,
    },
}

/// One run of our hook.
#[derive(Clone, Debug)]
pub struct HookCall {
    pub session: String,
    /// The host's name for the event, which a reply may have to repeat.
    pub event: String,
    pub moment: Moment,
    pub cwd: PathBuf,
    /// The folder that the host was started in, where `cwd` follows the agent's `cd`.
    pub project: Option<PathBuf>,
    pub transcript: Option<PathBuf>,
    /// The process whose end is the session's end.
    pub owner: Option<ProcessInfo>,
    pub unattended: bool,
    /// How long the call that has just ended ran, without any wait for permission.
    pub millis: Option<u64>,
    /// A subagent caused it, so `cwd` is the subagent's and may be a worktree of its own.
    pub by_subagent: bool,
    /// Whether context given in reply reaches the model. If not, it waits for the next prompt.
    pub takes_context: bool,
    pub reports: Vec<Report>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    SessionStart(Start),
    Prompt,
    BeforeTool,
    AfterTool,
    /// The agent wants to end its turn. `continued`: a hook has already sent it back once.
    TurnEnd {
        continued: bool,
    },
    /// The turn broke or the session closed. No reply is read.
    Ending,
    Other,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Reply {
    /// For the model.
    pub context: Option<String>,
    /// One line for the user.
    pub notice: Option<String>,
    /// Refuses the call, or the end of the turn, and tells the model why.
    pub refusal: Option<String>,
}
