//! What the commands report. These types are the JSON output.

use std::collections::{BTreeMap, HashMap};

use schemars::JsonSchema;
use serde::Serialize;

use crate::model::capsule::Capsule;
use crate::model::file_history::{FileRecord, Ownership};
use crate::model::id::TaskId;
use crate::model::phrase::Phrase;
use crate::model::status::{Cause, Problem, Progress, Resumption, State, Trust};
use crate::model::task::{Approval, FirstStep, Task};
use crate::model::text::{Text, cut_middle};
use crate::phrase;
use crate::resume::{Board, Project};

/// A task with no changes to commit leaves `status` once this many others have come after it.
const RECENT_TASKS: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// What may still need attention.
    Current,
    /// All that is neither done nor discarded.
    Open,
    All,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Listing {
    /// The best fit first.
    pub tasks: Vec<TaskReport>,
    pub problems: Vec<Problem>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct TaskReport {
    pub id: TaskId,
    pub objective: Option<String>,
    pub next_action: Option<String>,
    pub waiting_on: Option<Text>,
    pub source: &'static str,
    pub state: State,
    pub cause: Option<Cause>,
    pub trust: Trust,
    pub resumption: Resumption,
    pub position: Option<String>,
    pub progress: Option<Progress>,
    pub phase: Option<Text>,
    pub last_action: Option<Text>,
    /// RFC 3339.
    pub updated_at: Option<String>,
    /// The host and session that last worked on it.
    pub host: Option<String>,
    pub session: Option<String>,
    /// Who began it, if that was on another machine.
    pub from: Option<Text>,
    pub branch: Option<String>,
    /// The linked worktree's name; null for the main one.
    pub worktree: Option<String>,
    /// The step that made it `acted`.
    pub evidence: Option<FirstStep>,
    pub approvals: Vec<Approval>,
    pub definition_hash: Option<String>,
    pub warnings: Vec<Phrase>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Choice {
    Continue,
    Review,
    Restart,
    Discard,
    /// There was nothing to choose about.
    NoSession,
}

/// What came of a choice.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Outcome {
    pub action: Choice,
    pub task: Option<TaskId>,
    pub story_path: Option<String>,
    pub phase: Option<Text>,
    pub message: Phrase,
    pub brief: Option<String>,
}

impl Board {
    pub fn listing(&self, capsules: &[&Capsule]) -> Listing {
        let tasks = capsules.iter().copied().map(TaskReport::from).collect();
        Listing { tasks, problems: self.problems.clone() }
    }
}

impl Project {
    /// The best fit first.
    pub fn in_scope<'a>(&self, board: &'a Board, scope: Scope) -> Vec<&'a Capsule> {
        let mut capsules = self.ranked(board);
        capsules.retain(|capsule| scope == Scope::All || !capsule.state().is_closed());
        if scope != Scope::Current {
            return capsules;
        }
        let mut times: Vec<_> = board.capsules.iter().map(|capsule| capsule.task.last_at).collect();
        times.sort_unstable();
        let recent = times.iter().rev().nth(RECENT_TASKS - 1).copied().unwrap_or_default();
        let mut trees = BTreeMap::new();
        capsules.retain(|capsule| {
            let (task, is_recent) = (&capsule.task, capsule.task.last_at >= recent);
            if capsule.state() != State::Idle || capsule.outline.is_some() {
                return true;
            }
            if task.files.is_empty() {
                return is_recent && task.commits.is_empty();
            }
            let tree = trees.entry(&task.worktree).or_insert_with(|| self.uncommitted(board, task));
            // A file that is uncommitted again is the work of whoever wrote it last.
            let holds = |(path, file): (&String, &FileRecord)| {
                !file.only_output
                    && (file.ownership == Ownership::Ours || task.last_edit == 0)
                    && tree.get(path).is_some_and(|last| is_recent || *last == file.seq)
            };
            !tree.is_empty() && task.files.iter().any(holds)
        });
        capsules
    }

    /// The files that tasks have left uncommitted in `task`'s worktree, each with its last write.
    fn uncommitted<'a>(&self, board: &'a Board, task: &Task) -> HashMap<&'a String, i64> {
        let (status, mut last_writes) = (self.tree_of(task).status().ok(), HashMap::new());
        if status.as_ref().is_some_and(|it| it.dirty.is_empty()) {
            return last_writes;
        }
        let neighbours = board.capsules.iter().filter(|it| it.task.worktree == task.worktree);
        for (path, file) in neighbours.flat_map(|it| &it.task.files) {
            if status.as_ref().is_none_or(|it| it.dirty.contains_key(path)) {
                let last = last_writes.entry(path).or_insert(file.seq);
                *last = file.seq.max(*last);
            }
        }
        last_writes
    }
}

impl From<&Capsule> for TaskReport {
    fn from(capsule: &Capsule) -> Self {
        let (task, outline) = (&capsule.task, capsule.outline.as_ref());
        let owner = task.owner().map(|owner| &owner.journal);
        Self {
            id: capsule.id().clone(),
            objective: capsule.objective().map(|text| cut_middle(text, 2000).into_owned()),
            next_action: capsule
                .next_action()
                .filter(|_| !capsule.state().is_closed())
                .map(|next| next.sentence()),
            waiting_on: capsule.waiting_on().cloned(),
            source: capsule.source(),
            state: capsule.state(),
            cause: capsule.cause(),
            trust: capsule.trust(),
            resumption: task.resumption,
            position: outline.and_then(|it| it.position.clone()),
            progress: capsule.progress(),
            phase: outline.and_then(|it| it.phase.clone()),
            last_action: capsule.last_action().cloned(),
            updated_at: capsule.last_at().map(|at| at.to_string()),
            host: owner.map(|journal| journal.host().to_owned()),
            session: owner.map(|journal| journal.session().to_owned()),
            from: task.sender().map(|sender| sender.person.clone()),
            branch: task.head.as_ref().and_then(|head| head.branch.clone()),
            worktree: Some(task.worktree.clone()).filter(|name| !name.is_empty()),
            evidence: task.first_step.clone(),
            approvals: task.approvals.clone(),
            definition_hash: task.saved.as_ref().map(|saved| saved.definition_hash.clone()),
            warnings: outline.map(|it| it.warnings.clone()).unwrap_or_default(),
        }
    }
}

impl Outcome {
    pub fn no_session() -> Self {
        let message =
            phrase!("There is no unfinished work here.", "Não há trabalho inacabado aqui.");
        Self {
            action: Choice::NoSession,
            task: None,
            story_path: None,
            phase: None,
            message,
            brief: None,
        }
    }

    /// `capsule` is as it was when the choice was made.
    pub fn of(action: Choice, capsule: &Capsule, brief: Option<String>) -> Self {
        let outline = capsule.outline.as_ref();
        let phase = outline.and_then(|it| it.phase.clone()).filter(|_| action != Choice::Restart);
        let (unit, name) = capsule.designation();
        let (english, portuguese) = (unit.english, unit.portuguese);
        let message = match (action, &phase) {
            (Choice::Continue, Some(phase)) => phrase!(
                "Continuing {english} {name} from phase {phase}",
                "Continuando {portuguese} {name} da fase {phase}"
            ),
            (Choice::Continue, None) => {
                phrase!("Continuing {english} {name}", "Continuando {portuguese} {name}")
            }
            (Choice::Review, _) => {
                phrase!("Progress of {english} {name}", "Resumo do Progresso: {portuguese} {name}")
            }
            (Choice::Restart, _) => phrase!(
                "Restarting {english} {name} from the beginning",
                "Recomeçando {portuguese} {name} do início"
            ),
            (Choice::Discard | Choice::NoSession, _) => phrase!(
                "Session discarded. Ready for new work.",
                "Sessão descartada. Pronto para novo épico."
            ),
        };
        let story_path = outline.and_then(|it| it.story_path.clone());
        Self { action, task: Some(capsule.id().clone()), story_path, phase, message, brief }
    }
}
