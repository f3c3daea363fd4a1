//! What a supervisor reads from the record and writes to it: the order, each attempt, the verdict.

mod attempt;
mod verdict;

use std::borrow::Cow;
use std::path::PathBuf;

use crate::actions::{self, SaveRequest};
use crate::load::{self, Board};
use crate::model::capsule::Capsule;
use crate::model::error::{Error, ErrorKind, Result};
use crate::model::event::{Act, Event, Process};
use crate::model::id::TaskId;
use crate::model::run::{RunAct, Runs};
use crate::model::status::State;
use crate::model::text::{Text, one_line};
use crate::phrase;
use crate::record::Reach;
use crate::system::process::{self, Liveness};
use crate::workspace::{Asker, Workspace};
use crate::write;

pub use attempt::{AttemptProgress, AttemptResult, RecordedAttempt};
pub use verdict::Verdict;

/// What `run` was asked to do.
#[derive(Clone, Debug, Default)]
pub struct Order {
    /// None means a new task if there is a prompt, and else the one that fits best.
    pub task: Option<String>,
    pub prompt: Option<String>,
    pub verify: Vec<String>,
    /// Checks that the user did not type, but has seen and agreed to.
    pub consented: Vec<Text>,
    pub take_over: bool,
}

/// A task that this process has taken on.
#[derive(Clone, Debug)]
pub struct Assignment {
    /// Its asker is the supervisor, which acts for the user even if an agent started it.
    workspace: Workspace,
    task: TaskId,
    /// The root of the task's worktree.
    root: PathBuf,
    supervisor: Process,
    take_over: bool,
    /// The prompt as typed. The record's copy is masked and may be cut.
    typed_prompt: Option<String>,
    /// The id that people see.
    pub id: TaskId,
    /// Fixed from the start, so that an agent cannot pass by editing its plan.
    pub checks: Vec<String>,
    /// The task's earlier runs, as they stood before this one.
    pub runs: Runs,
    pub open_approval: Option<Text>,
}

impl Assignment {
    pub fn supervisor(&self) -> &Process {
        &self.supervisor
    }

    fn capsule<'a>(&self, board: &'a Board) -> Result<Cow<'a, Capsule>> {
        load::task_named(&self.workspace, board, self.task.as_str())
    }

    fn event(&self, act: RunAct) -> Event {
        write::task_event(&self.task, Act::Run(act))
    }
}

/// The task that `order` is about; for a new one, a capsule that is not on record yet.
pub fn ordered_task<'a>(
    workspace: &Workspace,
    board: &'a Board,
    order: &Order,
) -> Result<Cow<'a, Capsule>> {
    match (&order.task, &order.prompt) {
        (None, Some(_)) => actions::new_capsule(workspace, board).map(Cow::Owned),
        (name, _) => load::select(workspace, board, name.as_deref()),
    }
}

/// The checks that the run would execute without the user's having typed or allowed them. Those
/// that an agent saved are never executed, as that would get round its host's permissions.
pub fn checks_to_allow(
    workspace: &Workspace,
    board: &Board,
    capsule: &Capsule,
    order: &Order,
) -> Vec<Text> {
    let typed: Vec<_> = order.verify.iter().map(|command| Text::long(command)).collect();
    let by_agent = workspace.is_asked_by_agent();
    let planned = capsule.outline.iter().flat_map(|outline| &outline.verify);
    let untyped = planned.filter(|command| !typed.contains(command));
    let all = untyped.chain(typed.iter().filter(|_| by_agent));
    all.filter(|command| !board.ledger.allowed.contains(*command)).cloned().collect()
}

/// The dead supervisors whose agents may still be at work here, or on the task `name`.
pub fn dead_supervisors(workspace: &Workspace, board: &Board, name: Option<&str>) -> Vec<Process> {
    let named = name.and_then(|name| load::task_named(workspace, board, name).ok());
    let attempts = load::tasks_here(&workspace.repo, board)
        .chain(named.as_deref())
        .filter_map(|capsule| capsule.task.runs.open_attempt()?.supervisor.clone());
    attempts.filter(|it| process::liveness(it) == Liveness::Gone).collect()
}

/// Records `order`, and claims its task for `supervisor`.
pub fn assign(workspace: &Workspace, order: &Order, supervisor: Process) -> Result<Assignment> {
    let mut order = order.clone();
    if workspace.is_asked_by_agent() {
        order.consented.clear();
        take_agents_order(workspace, &mut order)?;
    }
    let supervising = Workspace { asker: Asker::Supervisor, ..workspace.clone() };
    let (_lock, board) = write::lock_and_load(&supervising, Reach::Everything)?;
    let capsule = ordered_task(&supervising, &board, &order)?;
    let task = &capsule.task;
    refuse_if_supervised(&capsule)?;
    load::refuse_if_done_in_format(&capsule)?;
    let reopens = capsule.state() == State::Done && order.prompt.is_some();
    if capsule.state() != State::Discarded && !reopens {
        load::refuse_if_not_free(&board, &capsule, order.take_over)?;
    }
    let wanted = checks_to_allow(workspace, &board, &capsule, &order);
    if wanted.iter().any(|command| !order.consented.contains(command)) {
        return Err(lacks_consent(workspace, &wanted));
    }
    let ordered = RunAct::Ordered {
        supervisor: supervisor.clone(),
        request: order.prompt.as_deref().map(Text::user),
        verify: order.verify.iter().map(|command| Text::long(command)).collect(),
    };
    let acts = [Act::Run(ordered), Act::Claimed { process: supervisor.clone() }];
    let allowances = wanted.into_iter().map(|command| Act::Allowed { command });
    let acts = reopens.then_some(Act::Reopened).into_iter().chain(acts).chain(allowances);
    write::append_events(
        &supervising,
        &board,
        task,
        acts.map(|act| write::task_event(&task.id, act)).collect(),
    )?;

    let board = load::board(&supervising, Reach::Journals)?;
    let capsule = load::task_named(&supervising, &board, task.id.as_str())?;
    // The record masks a secret in a command, so one that was just typed runs as typed.
    let as_typed = |command: &str| {
        let typed = order.verify.iter().find(|typed| *Text::long(typed) == *command);
        typed.map_or(command, String::as_str).to_owned()
    };
    let is_allowed = |command: &&str| board.ledger.allowed.contains(&Text::long(command));
    let allowed = capsule.verify_commands().into_iter().filter(is_allowed);
    let checks: Vec<_> = allowed.map(as_typed).collect();
    checks.iter().try_for_each(|command| actions::refuse_if_masked(command))?;
    Ok(Assignment {
        task: task.id.clone(),
        root: supervising.tree_of(task).root,
        id: capsule.id().clone(),
        checks,
        typed_prompt: order.prompt,
        runs: task.runs.clone(),
        open_approval: task.open_approvals().next().map(|it| it.ask.clone()),
        take_over: order.take_over,
        supervisor,
        workspace: supervising,
    })
}

/// An agent's prompt is not the user's word, so it becomes a capsule in the agent's name.
fn take_agents_order(workspace: &Workspace, order: &mut Order) -> Result<()> {
    let Some(prompt) = order.prompt.take() else { return Ok(()) };
    let on_its_own = Workspace { asker: Asker::Supervisor, ..workspace.clone() };
    let request = SaveRequest {
        task: order.task.clone(),
        new: order.task.is_none(),
        objective: prompt.clone(),
        next_action: prompt,
        ..SaveRequest::default()
    };
    order.task = Some(actions::save_as(&on_its_own, &request, true)?.task.to_string());
    Ok(())
}

fn lacks_consent(workspace: &Workspace, commands: &[Text]) -> Error {
    let listed: Vec<_> = commands.iter().map(|it| format!("`{}`", one_line(it, 300))).collect();
    let listed = listed.join(", ");
    let message = phrase!(
        "nothing was launched, as running these checks needs the user's consent: {listed}",
        "nada foi iniciado, pois executar estas verificações exige o consentimento do usuário: {listed}"
    );
    Error::new(ErrorKind::NeedsConsent, message).hint(match workspace.is_asked_by_agent() {
        true => phrase!(
            "An agent cannot give it: the user runs this command themselves.",
            "Um agente não pode dá-lo: o próprio usuário executa este comando."
        ),
        false => phrase!(
            "Run this in a terminal, or add --yes.",
            "Execute em um terminal, ou acrescente --yes."
        ),
    })
}

fn refuse_if_supervised(capsule: &Capsule) -> Result<()> {
    let supervisor = capsule.task.runs.supervisor.as_ref();
    let Some(other) = supervisor.filter(|it| process::liveness(it) == Liveness::Alive) else {
        return Ok(());
    };
    let (id, pid) = (capsule.id(), other.pid);
    let message = phrase!(
        "task {id} is running under another `rethread run` (pid {pid})",
        "a tarefa {id} está em execução sob outro `rethread run` (pid {pid})"
    );
    let hint = phrase!("Stop that first: `kill {pid}`.", "Pare-o primeiro: `kill {pid}`.");
    Err(Error::new(ErrorKind::Running, message).hint(hint))
}
