//! What a task must show before it is done. Whatever it fails to show stays in its capsule.

use super::verify::{journalled_pass, run_check, run_check_in};
use crate::load::{self, Board};
use crate::model::capsule::Capsule;
use crate::model::error::{Error, ErrorKind, Result};
use crate::model::event::Act;
use crate::model::outline::{Evidence, Update};
use crate::model::path::ProjectPath;
use crate::model::phrase::Phrase;
use crate::model::task::CheckRun;
use crate::model::text::{Text, one_line};
use crate::phrase;
use crate::shell::Check;
use crate::system::files::Stamp;
use crate::workspace::Workspace;
use crate::write;

/// A missing artifact is recorded as the failure of this command on it.
const EXISTS: &str = "test -e ";

pub(crate) struct RequiredCheck<'a> {
    pub command: &'a str,
    /// Where a check last failed, if that is why it is demanded.
    failed_in: Option<&'a str>,
}

/// The task's verify commands. If it has none, the failing checks that it broke or wrote. A check
/// that already failed before the task is not required.
pub(crate) fn required_checks(capsule: &Capsule) -> Vec<RequiredCheck<'_>> {
    let commands = capsule.verify_commands();
    if !commands.is_empty() {
        return commands
            .into_iter()
            .map(|command| RequiredCheck { command, failed_in: None })
            .collect();
    }
    let written = write::changed_files(&capsule.task);
    let is_own = |run: &&CheckRun| {
        let Check { command, folder, .. } = &run.check;
        let names_its_file = shlex::Shlex::new(command).any(|word| {
            let file = word.split("::").next().unwrap_or_default().trim_start_matches("./");
            written.iter().any(|path| std::path::Path::new(folder).join(file) == **path)
        });
        (run.broken_here || names_its_file) && !command.starts_with(EXISTS)
    };
    let failing = capsule.task.failing_checks().filter(is_own);
    failing
        .map(|run| RequiredCheck {
            command: &run.check.command,
            failed_in: Some(&run.check.folder),
        })
        .collect()
}

/// Runs the required checks or, for an agent, looks for their passes in the journal.
pub(crate) fn prove_done(
    workspace: &Workspace,
    board: &Board,
    capsule: &Capsule,
) -> Result<Vec<Evidence>> {
    let (mut evidence, mut failures) = (Vec::new(), Vec::new());
    let (required_checks, by_agent) = (required_checks(capsule), workspace.is_asked_by_agent());
    let drift =
        (by_agent && !required_checks.is_empty()).then(|| load::ground(workspace, board, capsule));
    for required in &required_checks {
        let proof = match &drift {
            Some(drift) if required.failed_in.is_none() => {
                journalled_pass(workspace, board, capsule, drift, required.command)?
                    .ok_or_else(|| not_run(required))
            }
            Some(_) => Err(not_run(required)),
            None => run_required(workspace, board, capsule, required)?,
        };
        match proof {
            Ok(pass) => evidence.push(pass),
            Err(failure) => failures.push(failure),
        }
    }
    // A check may be what makes an expected file, so these are looked for last.
    failures.extend(missing_artifacts(workspace, board, capsule)?);
    if failures.is_empty() {
        return Ok(evidence);
    }
    // An agent reads the failures in our error. Otherwise they go in the format's files, for
    // whoever resumes from those.
    if !by_agent && capsule.state().is_unfinished() {
        note_failures_in_state_files(workspace, board, capsule, &failures)?;
    }
    let id = capsule.id();
    let listed = |all: Phrase, next: &Phrase| {
        let (english, portuguese) =
            (all.english + "\n  " + &next.english, all.portuguese + "\n  " + &next.portuguese);
        Phrase { english, portuguese }
    };
    let message = failures
        .iter()
        .fold(phrase!("task {id} is not done:", "a tarefa {id} não está concluída:"), listed);
    let hint = match required_checks.iter().any(|required| required.failed_in.is_some()) {
        true => phrase!(
            "Mend that and run this again. If another check should decide, name it with `rethread save --verify`.",
            "Corrija isso e execute de novo. Se outra verificação deve decidir, indique-a com `rethread save --verify`."
        ),
        false => phrase!(
            "The task stays open. Mend that and run this again.",
            "A tarefa continua aberta. Corrija isso e execute de novo."
        ),
    };
    Err(Error::new(ErrorKind::Unverified, message).hint(hint))
}

fn run_required(
    workspace: &Workspace,
    board: &Board,
    capsule: &Capsule,
    required: &RequiredCheck,
) -> Result<std::result::Result<Evidence, Phrase>> {
    let (run, detail) = match required.failed_in {
        Some(folder) => {
            let folder = workspace.tree_of(&capsule.task).root.join(folder);
            run_check_in(workspace, board, capsule, required.command, &folder)?
        }
        None => run_check(workspace, board, capsule, required.command)?,
    };
    let (shown, detail) = (one_line(required.command, 300), one_line(&detail, 400));
    let exit = run.exit.map_or("?".to_owned(), |code| code.to_string());
    let failure = phrase!(
        "`{shown}` failed (exit code {exit}) {detail}",
        "`{shown}` falhou (código de saída {exit}) {detail}"
    );
    Ok(if run.passed { Ok(run) } else { Err(failure) })
}

/// Records each missing expected file as a failing check, and clears those that exist by now.
fn missing_artifacts(
    workspace: &Workspace,
    board: &Board,
    capsule: &Capsule,
) -> Result<Vec<Phrase>> {
    let record = |command: &str, passed: bool| {
        let detail = Text::short(if passed { "" } else { "an expected file is missing" });
        let check = Box::new(Check::named(command));
        let act = Act::Verified { check, passed, exit: Some(i32::from(!passed)), detail };
        write::append_act(workspace, board, &capsule.task, act)
    };
    let (root, mut artifacts) = (workspace.tree_of(&capsule.task).root, capsule.artifacts());
    artifacts.retain(|path| Stamp::of(&path.under(&root)).is_none());
    let test =
        |path: &ProjectPath| format!("{EXISTS}{}", shlex::try_quote(path).unwrap_or_default());
    let tests: Vec<_> = artifacts.iter().map(test).collect();
    let verify = capsule.verify_commands();
    for command in capsule.task.failing_checks().map(|run| &*run.check.command) {
        if command.starts_with(EXISTS)
            && !tests.iter().any(|it| it == command)
            && !verify.contains(&command)
        {
            record(command, true)?;
        }
    }
    tests.iter().try_for_each(|test| record(test, false))?;
    let missing = |path: &ProjectPath| phrase!("{0} is missing", "falta {0}", one_line(path, 300));
    Ok(artifacts.iter().map(missing).collect())
}

fn note_failures_in_state_files(
    workspace: &Workspace,
    board: &Board,
    capsule: &Capsule,
    failures: &[Phrase],
) -> Result<()> {
    let failures: Vec<_> = failures.iter().map(Phrase::to_string).collect();
    let update = Update::AttemptFailed {
        account: &format!("Verification failed: {}.", failures.join("; ")),
        next_action: &capsule.next_action().map(|next| next.sentence()).unwrap_or_default(),
        files: &write::changed_files(&capsule.task),
    };
    write::update_state_files(workspace, board, capsule, update).map(drop)
}

fn not_run(required: &RequiredCheck) -> Phrase {
    let shown = one_line(required.command, 300);
    let folder = required.failed_in.filter(|folder| !folder.is_empty());
    let place = folder.map(|folder| format!(" ({}/)", one_line(folder, 200))).unwrap_or_default();
    phrase!(
        "run `{shown}`{place}: it has not passed since the last edit",
        "execute `{shown}`{place}: não passou desde a última edição"
    )
}
