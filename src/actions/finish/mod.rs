//! Finishing a task: verify, summarise, commit if asked, and only then retire the capsule.

mod commit;
mod required_checks;
mod verify;

use std::path::PathBuf;

use commit::{commit_message, plan_commit, short_subject, wants_commit};
use required_checks::{prove_done, required_checks};
use schemars::JsonSchema;
use serde::Serialize;

use crate::load::Doubt;
use crate::load::{self, Board, Drift};
use crate::model::capsule::Capsule;
use crate::model::error::{Error, ErrorKind, Result};
use crate::model::event::Act;
use crate::model::file_history::Ownership;
use crate::model::id::TaskId;
use crate::model::outline::{Completion, Evidence, Update};
use crate::model::path::ProjectPath;
use crate::model::phrase::Phrase;
use crate::model::run::RunAct;
use crate::model::task::{CheckRun, NoteKind};
use crate::model::text::{Text, one_line};
use crate::phrase;
use crate::system::process::{self, Liveness};
use crate::workspace::Workspace;
use crate::write;

pub(crate) use verify::{journalled_pass, refuse_if_masked, run_check};

#[derive(Clone, Debug, Default)]
pub struct Finish {
    pub summary: Option<String>,
    /// None leaves it to the task's format; without one, nothing is committed.
    pub commit: Option<bool>,
    /// Doubtful files, or folders of them, that the user says belong in the commit.
    pub include: Vec<PathBuf>,
    /// Files or folders that the user says do not.
    pub exclude: Vec<PathBuf>,
    /// The user has agreed to what [`FinishPlan`] lists. An agent's word for that is not taken.
    pub consent: bool,
    /// The user wants none of the files that [`FinishPlan`] lists committed. If the task's own work is
    /// in one of them, no commit is made.
    pub leave_mixed: bool,
}

/// What finishing needs the user's consent for.
#[derive(Clone, Debug, Default)]
pub struct FinishPlan {
    /// Verify commands that the user did not type, and has not yet agreed to.
    pub commands: Vec<Text>,
    /// Files to commit that also hold edits which are not the task's.
    pub mixed: Vec<ProjectPath>,
    /// Files that are committed only if they are included: doubtful ones, and credentials.
    pub undecided: Vec<Doubt>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Finished {
    pub task: TaskId,
    #[serde(flatten)]
    pub completion: Completion,
    pub commit: Option<String>,
    /// Changed files that the commit did not take: credentials, what checks left behind, those in
    /// other repositories, and those that the user left out.
    pub left_out: Vec<ProjectPath>,
    pub notice: Option<Phrase>,
}

/// Verifies the task `name`, commits it if asked to, and marks it done.
pub fn finish(workspace: &Workspace, name: &str, request: &Finish) -> Result<Finished> {
    let board = write::recovered_board(workspace)?;
    finish_loaded(workspace, &board, &*load::task_named(workspace, &board, name)?, request)
}

/// As [`finish`], for a caller that has loaded the task. It is refused if the task has been worked
/// on since.
pub fn finish_loaded(
    workspace: &Workspace,
    board: &Board,
    capsule: &Capsule,
    request: &Finish,
) -> Result<Finished> {
    leave_to_supervisor(workspace, board, capsule, request.summary.as_deref())?;
    let plan = plan_finish(workspace, board, capsule, request)?;
    require_consent(workspace, &plan, request)?;
    for command in plan.commands {
        write::append_act(workspace, board, &capsule.task, Act::Allowed { command })?;
    }
    // Checks and the user's git hooks may take long, so no lock is held that a hook could wait for.
    let _one_at_a_time = workspace.store.lock_named("finish")?;
    let evidence = prove_done(workspace, board, capsule)?;
    conclude(workspace, capsule, request, &plan.mixed, evidence)
}

/// Says what finishing the task needs consent for. This changes nothing.
pub fn plan_finish(
    workspace: &Workspace,
    board: &Board,
    capsule: &Capsule,
    request: &Finish,
) -> Result<FinishPlan> {
    load::refuse_if_not_free(board, capsule, false)?;
    if let Some(open) = capsule.task.open_approvals().next() {
        let (id, ask) = (capsule.id(), one_line(&open.ask, 200));
        let message = phrase!(
            "task {id} still waits for the user's approval: {ask}",
            "a tarefa {id} ainda aguarda a aprovação do usuário: {ask}"
        );
        let hint = phrase!(
            "The user answers it with `rethread approve {id}`, or with --deny.",
            "O usuário responde com `rethread approve {id}`, ou com --deny."
        );
        return Err(Error::new(ErrorKind::NeedsConsent, message).hint(hint));
    }
    let names_files = wants_commit(&workspace.repo, capsule, request)
        || !request.include.is_empty()
        || !request.exclude.is_empty();
    let drift =
        if names_files { load::ground(workspace, board, capsule) } else { Drift::default() };
    let commit = plan_commit(workspace, board, capsule, &drift, request)?;
    let commands =
        required_checks(capsule).into_iter().map(|required| Text::long(required.command));
    // We run nothing on an agent's call, so there is nothing to agree to.
    let needs_consent =
        |command: &Text| !workspace.is_asked_by_agent() && !board.ledger.allowed.contains(command);
    Ok(FinishPlan {
        commands: commands.filter(needs_consent).collect(),
        mixed: commit.mixed,
        undecided: commit.undecided.into_iter().map(|(doubt, _)| doubt).collect(),
    })
}

/// Retires a task that `evidence` has proven done as it stood in `proven`. `mixed` are the
/// files with others' edits that the user was shown.
pub(crate) fn conclude(
    workspace: &Workspace,
    proven: &Capsule,
    request: &Finish,
    mixed: &[ProjectPath],
    evidence: Vec<Evidence>,
) -> Result<Finished> {
    let seen = proven.task.work();
    // Once the files are committed, no later look could tell whose changes they were.
    if workspace.may_record() && !proven.task.participants.is_empty() {
        drop(write::lock_and_look(workspace, Some(proven.task.id.as_str()))?);
    }
    let board = write::recovered_board(workspace)?;
    let capsule = load::task_named(workspace, &board, proven.task.id.as_str())?;
    load::refuse_if_not_free(&board, &capsule, false)?;
    let (task, tree, drift) = (
        &capsule.task,
        workspace.tree_of(&capsule.task),
        load::ground(workspace, &board, &capsule),
    );
    if task.work() != seen {
        let message = phrase!(
            "a session worked on the task while it was being checked",
            "uma sessão trabalhou na tarefa enquanto ela era verificada"
        );
        return Err(Error::new(ErrorKind::Unverified, message)
            .hint(phrase!("Run it again.", "Execute de novo.")));
    }
    // Consent covers the files that the user was shown, and none that has become mixed since.
    let plan = plan_commit(workspace, &board, &capsule, &drift, request)?
        .settle(mixed, request.leave_mixed)?;
    let completion = completion(&capsule, &drift, (request, &plan.files), evidence);
    let format_lock = write::lock_state_files(workspace, &board)?;
    let writing = write::state_file_edits(workspace, &board, &capsule, Update::Done(&completion))?;
    let swaps = write::swaps_for(&workspace.store, &tree, &writing.edits)?;
    let rollback = (!swaps.is_empty())
        .then(|| write::prepare_rollback(workspace, &board, task, &swaps))
        .transpose()?;
    let write_and_commit = || {
        workspace.store.apply(&writing.edits)?;
        // The user's git hooks may take longer than the format's own writers wait.
        drop(format_lock);
        // Git knows nothing of a state file that was never committed and is now removed.
        let (state_files, work) = (swaps.iter().map(|swap| &swap.path), plan.files.iter());
        let work = work.filter(|path| swaps.iter().all(|swap| swap.path != **path));
        let state_files = state_files.filter(|path| tree.is_uncommitted(path).unwrap_or(false));
        let paths: Vec<_> = work.chain(state_files).cloned().collect();
        let message =
            writing.commit_message.clone().unwrap_or_else(|| match given_summary(request) {
                Some(summary) => commit_message(&summary),
                None => commit_message(&short_subject(&completion.summary)),
            });
        if !plan.is_wanted || paths.is_empty() {
            return Ok(None);
        }
        tree.commit(&paths, &message).map_err(|error| {
            error.hint(phrase!(
                "The task stays open. Mend that and run this again, or finish with --no-commit.",
                "A tarefa continua aberta. Corrija isso e execute de novo, ou conclua com --no-commit."
            ))
        })
    };
    // The state files are put back if the commit fails, or the format would take the task for done.
    let commit = write_and_commit()
        .or_else(|error| write::roll_back(workspace, &board, task, &swaps).and(Err(error)))?;

    let done = Act::Done {
        completion: Box::new(completion.clone()),
        commit: commit.clone(),
        seen,
        state_files: swaps,
    };
    let mut events = Vec::from_iter(write::link_event(&capsule));
    events.push(write::task_event(&task.id, done));
    events.extend(rollback.as_ref().map(|_| write::task_event(&task.id, Act::Applied)));
    write::append_events(workspace, &board, task, events)?;
    write::release_sessions(&workspace.store, &board, task)?;
    Ok(Finished {
        task: capsule.id().clone(),
        completion,
        commit,
        left_out: plan.left_out,
        notice: writing.notice,
    })
}

fn require_consent(workspace: &Workspace, plan: &FinishPlan, request: &Finish) -> Result<()> {
    let refuse = |message, hint| Err(Error::new(ErrorKind::NeedsConsent, message).hint(hint));
    let list = |items: &mut dyn Iterator<Item = &str>| {
        items.map(|it| format!("`{}`", one_line(it, 300))).collect::<Vec<_>>().join(", ")
    };
    if request.consent && !workspace.is_asked_by_agent() {
        return Ok(());
    }
    if !plan.commands.is_empty() {
        let commands = list(&mut plan.commands.iter().map(|it| &**it));
        return refuse(
            phrase!(
                "you did not type these checks, so running them needs your consent: {commands}",
                "você não digitou estas verificações, então executá-las exige seu consentimento: {commands}"
            ),
            phrase!(
                "Run this in a terminal, or add --yes.",
                "Execute em um terminal, ou acrescente --yes."
            ),
        );
    }
    if !plan.mixed.is_empty() && !request.leave_mixed {
        let files = list(&mut plan.mixed.iter().map(ProjectPath::as_str));
        return refuse(
            phrase!(
                "committing these needs the user's consent, as they also hold edits that are not the task's: {files}",
                "o commit destes arquivos exige o consentimento do usuário, pois contêm edições que não são da tarefa: {files}"
            ),
            phrase!(
                "The user can run this in a terminal or add --yes. --exclude leaves a file out, and --no-commit finishes without a commit.",
                "O usuário pode executar em um terminal ou acrescentar --yes. --exclude deixa um arquivo de fora, e --no-commit conclui sem commit."
            ),
        );
    }
    Ok(())
}

fn given_summary(request: &Finish) -> Option<Text> {
    // An agent may copy the brief's `<what you did>` as it stands.
    let is_blank =
        |it: &Text| it.is_empty() || it.starts_with('<') && it.find('>') == Some(it.len() - 1);
    request.summary.as_deref().map(Text::long).filter(|summary| !is_blank(summary))
}

fn completion(
    capsule: &Capsule,
    drift: &Drift,
    (request, committed): (&Finish, &[ProjectPath]),
    mut evidence: Vec<Evidence>,
) -> Completion {
    let task = &capsule.task;
    let notes = |kind| task.notes(kind).map(|note| Text::long(&note.text)).collect();
    // A failing check is reported even if it does not keep the task from being done.
    let is_current = |run: &CheckRun| run.seq > task.last_edit && !drift.touches_files();
    let has_own = !evidence.is_empty();
    let telling =
        task.checks.iter().filter(|run| run.passed == Some(false) || !has_own && is_current(run));
    evidence.extend(telling.filter_map(|run| {
        let command = run.check.command.clone();
        Some(Evidence { command, exit: run.exit, passed: run.passed?, millis: None })
    }));
    Completion {
        summary: given_summary(request)
            .or_else(|| capsule.objective().map(|it| Text::long(it)))
            .unwrap_or_default(),
        done: notes(NoteKind::Done),
        decisions: notes(NoteKind::Decision),
        files: drift
            .files
            .iter()
            .filter(|file| file.ownership == Ownership::Ours || committed.contains(&file.path))
            .map(|it| it.path.clone())
            .collect(),
        evidence,
    }
}

/// Under a supervisor, an agent's `done` waits for the checks that the supervisor runs itself.
fn leave_to_supervisor(
    workspace: &Workspace,
    board: &Board,
    capsule: &Capsule,
    summary: Option<&str>,
) -> Result<()> {
    let supervisor = capsule.task.runs.open_attempt().and_then(|it| it.supervisor.as_ref());
    let is_supervised = supervisor.is_some_and(|it| process::liveness(it) != Liveness::Gone);
    if !is_supervised || !workspace.is_asked_by_agent() || capsule.verify_commands().is_empty() {
        return Ok(());
    }
    if let Some(summary) = summary.map(Text::long) {
        write::append_act(workspace, board, &capsule.task, Act::Run(RunAct::Proposed { summary }))?;
    }
    let id = capsule.id();
    let message = phrase!(
        "task {id} is under `rethread run`, which finishes it once the checks pass",
        "a tarefa {id} está sob `rethread run`, que a conclui quando as verificações passarem"
    );
    Err(Error::new(ErrorKind::Refused, message).hint(phrase!(
        "If the work is complete, end your turn; the summary is kept.",
        "Se o trabalho está completo, encerre o turno; o resumo foi guardado."
    )))
}
