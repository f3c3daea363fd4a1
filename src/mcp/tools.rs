//! What an agent may do over MCP. A host may not ask the user's permission for these tools as it
//! would for a shell command, so no tool runs a command, answers an approval or speaks for the
//! user.

use std::path::PathBuf;

use rethread::actions::{self, Finish, SaveRequest};
use rethread::deliver::{self, TakeUp};
use rethread::find::{self, Listing, Outcome};
use rethread::load::{self, Fit, Scope};
use rethread::model::error::Result;
use rethread::model::id::JournalId;
use rethread::workspace::Workspace;
use rethread::write;
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

/// The most tasks or hits that one answer puts in an agent's context.
const MOST_ROWS: usize = 10;

/// A tool, as its arguments. Their doc comments are what the model reads.
pub trait Tool: DeserializeOwned + JsonSchema + 'static {
    const NAME: &str;
    const DESCRIPTION: &str;
    const ACCESS: Access;

    fn run(self, workspace: &Workspace) -> Result<Answer>;
}

#[derive(PartialEq)]
pub enum Access {
    Looks,
    Records,
    /// It may also remove a format's handoff files.
    Retires,
}

pub enum Answer {
    /// What the command of the same name prints with `--json`.
    Data(Value),
    /// A brief is sent as text only. Given structured data too, some hosts show the model only that
    /// data, as escaped JSON, and others show it the brief twice.
    Brief { text: String, caller: Option<JournalId> },
}

impl From<Value> for Answer {
    fn from(value: Value) -> Self {
        Self::Data(value)
    }
}

fn given(text: &str) -> Option<&str> {
    Some(text.trim()).filter(|text| !text.is_empty())
}

// Some model APIs refuse an object's schema that has no `properties`.
#[derive(Deserialize, JsonSchema)]
#[schemars(extend("properties" = {}))]
pub struct Status {}

impl Tool for Status {
    const NAME: &str = "status";
    const DESCRIPTION: &str = "List this project's unfinished and recent tasks, best fit first.";
    const ACCESS: Access = Access::Looks;

    fn run(self, workspace: &Workspace) -> Result<Answer> {
        let board = write::recent_board(workspace)?;
        let capsules = load::in_scope(workspace, &board, Scope::Current);
        let (shown, rest) = capsules.split_at(capsules.len().min(MOST_ROWS));
        let mut listing = json!(Listing::of(&board, shown));
        listing["more"] = json!(rest.len());
        Ok(listing.into())
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Resume {
    /// The task's id, or words from it; by default the one that fits best.
    #[serde(alias = "task")]
    id: String,
    /// Take it from a session that still runs it. Only if the user says so.
    take_over: bool,
}

impl Tool for Resume {
    const NAME: &str = "resume";
    const DESCRIPTION: &str = "Take up earlier work. Returns a brief to follow: the user's \
        requests and rules, the next action, and what changed since.";
    const ACCESS: Access = Access::Records;

    fn run(self, workspace: &Workspace) -> Result<Answer> {
        let (board, name) = (write::recovered_board(workspace)?, given(&self.id));
        let is_sound = !board.has_unreadable_state();
        if name.is_none()
            && is_sound
            && matches!(load::best_fit(&workspace.repo, &board), Fit::None)
        {
            return Ok(json!(Outcome::no_session()).into());
        }
        let capsule = match name {
            Some(name) => load::task_meant(workspace, &board, name)?,
            None => load::select(workspace, &board, None)?,
        };
        let request = TakeUp { take_over: self.take_over, ..TakeUp::default() };
        let text = deliver::take_up(workspace, capsule.task.id.as_str(), &request)?.brief;
        Ok(Answer::Brief { text, caller: board.caller.clone() })
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Save {
    /// The task; by default this session's.
    #[serde(default, alias = "task")]
    id: String,
    /// Start a new task instead.
    #[serde(default)]
    new: bool,
    /// What the task is to achieve.
    objective: String,
    /// The first thing that the next session should do.
    #[serde(alias = "next")]
    next_action: String,
    /// What must happen before work can go on.
    #[serde(default)]
    waiting_on: String,
    /// Rules that must hold.
    #[serde(default)]
    rules: Vec<String>,
    /// Actions that need the user's approval first.
    #[serde(default)]
    asks: Vec<String>,
    /// What is already done.
    #[serde(default)]
    done: Vec<String>,
    #[serde(default)]
    decisions: Vec<String>,
    /// Approaches that failed.
    #[serde(default)]
    rejected: Vec<String>,
    /// Files that must exist at the end.
    #[serde(default)]
    artifacts: Vec<PathBuf>,
    /// Commands that must pass at the end.
    #[serde(default)]
    verify: Vec<String>,
}

impl Tool for Save {
    const NAME: &str = "save";
    const DESCRIPTION: &str =
        "Save a handoff, so that another session can go on with unfinished work.";
    const ACCESS: Access = Access::Records;

    fn run(self, workspace: &Workspace) -> Result<Answer> {
        let saved = actions::save(
            workspace,
            &SaveRequest {
                task: given(&self.id).map(str::to_owned),
                new: self.new,
                objective: self.objective,
                next_action: self.next_action,
                waiting_on: Some(self.waiting_on),
                rules: self.rules,
                asks: self.asks,
                done: self.done,
                decisions: self.decisions,
                rejected: self.rejected,
                artifacts: self.artifacts,
                verify: self.verify,
            },
        )?;
        Ok(json!(saved).into())
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Search {
    /// Plain words, in any order and letter case.
    #[serde(alias = "query")]
    text: String,
}

impl Tool for Search {
    const NAME: &str = "search";
    const DESCRIPTION: &str =
        "Find words in the prompts, replies, commands and errors of every task, newest first.";
    const ACCESS: Access = Access::Looks;

    fn run(self, workspace: &Workspace) -> Result<Answer> {
        Ok(json!(find::search(
            &workspace.store,
            &write::recovered_board(workspace)?,
            &self.text,
            MOST_ROWS
        )?)
        .into())
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Done {
    /// The task; by default this session's.
    #[serde(alias = "task")]
    id: String,
    /// What was done.
    summary: String,
}

impl Tool for Done {
    const NAME: &str = "done";
    const DESCRIPTION: &str = "Close a finished task. Run its checks yourself first: this runs \
        nothing and makes no commit.";
    const ACCESS: Access = Access::Retires;

    fn run(self, workspace: &Workspace) -> Result<Answer> {
        let board = write::recovered_board(workspace)?;
        let capsule = match given(&self.id) {
            Some(name) => load::task_named(workspace, &board, name)?,
            None => std::borrow::Cow::Borrowed(board.own_task()?),
        };
        // A commit would run the repository's hooks, even where a format makes one by default.
        let request =
            Finish { summary: Some(self.summary), commit: Some(false), ..Finish::default() };
        Ok(json!(actions::finish_loaded(workspace, &board, &capsule, &request)?).into())
    }
}
