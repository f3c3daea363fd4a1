//! What the commands report. These types are the JSON output.

use schemars::JsonSchema;
use serde::Serialize;

use super::row::{Folder, LONGEST_TITLE};
use crate::load::Board;
use crate::model::capsule::Capsule;
use crate::model::id::TaskId;
use crate::model::path::ProjectPath;
use crate::model::phrase::Phrase;
use crate::model::status::{Cause, Problem, Progress, Resumption, State, Trust};
use crate::model::task::{Approval, FirstStep};
use crate::model::text::{Text, cut_middle, one_line};
use crate::phrase;

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Listing {
    /// The best fit first.
    pub tasks: Vec<TaskReport>,
    pub problems: Vec<Problem>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct TaskReport {
    pub id: TaskId,
    /// The saved objective, else the host's own title, else the opening request, on one line.
    pub title: Option<String>,
    /// The path of the worktree that it lives in.
    pub project: Option<String>,
    /// Whether that folder can be opened.
    pub folder: Folder,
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
    pub story_path: Option<ProjectPath>,
    pub phase: Option<Text>,
    pub message: Phrase,
    pub brief: Option<String>,
}

impl Listing {
    pub fn of(board: &Board, capsules: &[&Capsule]) -> Self {
        let tasks = capsules.iter().copied().map(TaskReport::from).collect();
        Self { tasks, problems: board.problems.clone() }
    }
}

impl From<&Capsule> for TaskReport {
    fn from(capsule: &Capsule) -> Self {
        let (task, outline) = (&capsule.task, capsule.outline.as_ref());
        let owner = task.owner().map(|owner| &owner.journal);
        Self {
            id: capsule.id().clone(),
            title: capsule.title().map(|text| one_line(text, LONGEST_TITLE)),
            project: capsule.project.as_deref().map(str::to_owned),
            folder: Folder::Present,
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
            branch: capsule.branch().map(str::to_owned),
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
