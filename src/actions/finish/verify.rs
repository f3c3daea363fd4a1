//! Proving that a task's checks pass: by running them, or from what the journal saw.

use std::collections::HashSet;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;
use std::process::Stdio;
use std::time::Instant;

use crate::git::Repo;
use crate::load::{Board, Drift};
use crate::model::capsule::Capsule;
use crate::model::error::{AtPath, Error, ErrorKind, Result};
use crate::model::event::{Act, Event, Outcome};
use crate::model::outline::Evidence;
use crate::model::text::{Text, one_line};
use crate::model::time::Time;
use crate::redact::MASK;
use crate::shell::{self, Check};
use crate::system::files::{Stamp, resolve_under};
use crate::system::program;
use crate::workspace::Workspace;
use crate::{phrase, write};

/// How much of the end of a check's output is searched for its error.
const OUTPUT_TAIL: u64 = 256 * 1024;

/// Runs `command` for the task, and records the result. The caller has the user's consent.
pub fn run_check(
    workspace: &Workspace,
    board: &Board,
    capsule: &Capsule,
    command: &str,
) -> Result<(Evidence, Text)> {
    let folder = check_folder(&workspace.repo, board, capsule, &workspace.tree_of(&capsule.task));
    run_check_in(workspace, board, capsule, command, &folder)
}

pub(crate) fn run_check_in(
    workspace: &Workspace,
    board: &Board,
    capsule: &Capsule,
    command: &str,
    folder: &Path,
) -> Result<(Evidence, Text)> {
    refuse_if_masked(command)?;
    let tree = workspace.tree_of(&capsule.task);
    let began = Instant::now();
    let run = || {
        let mut output = tempfile::tempfile()?;
        let mut shell = program::shell(command);
        shell.current_dir(folder).stdin(Stdio::null());
        let status = shell.stdout(output.try_clone()?).stderr(output.try_clone()?).status()?;
        let mut tail = Vec::new();
        output.seek(SeekFrom::Start(output.metadata()?.len().saturating_sub(OUTPUT_TAIL)))?;
        output.read_to_end(&mut tail).map(|_| (status, tail))
    };
    let (status, output) = run().at(folder)?;
    let output = String::from_utf8_lossy(&output);
    let checks = shell::parse(command, folder, &tree.root, resolve_under).checks;
    // A pipe hides the runner's exit code, but not its own verdict.
    let hidden_failure =
        checks.iter().any(|it| !it.success_decides) && shell::verdict(&output) == Some(false);
    let passed = status.success() && !hidden_failure;
    let detail = if passed { Text::default() } else { shell::failure_excerpt(&output) };
    let check = Box::new(as_one_check(command, checks));
    write::append_act(
        workspace,
        board,
        &capsule.task,
        Act::Verified { check, passed, exit: status.code(), detail: detail.clone() },
    )?;
    let millis = began.elapsed().as_millis().try_into().ok();
    Ok((Evidence { command: Text::long(command), exit: status.code(), passed, millis }, detail))
}

/// Evidence that `command` passed after the last change to the task's files.
pub(crate) fn journalled_pass(
    workspace: &Workspace,
    board: &Board,
    capsule: &Capsule,
    drift: &Drift,
    command: &str,
) -> Result<Option<Evidence>> {
    let (task, tree) = (&capsule.task, workspace.tree_of(&capsule.task));
    let work = drift.files.iter().filter(|file| !file.record.only_output);
    let changed_at =
        work.filter_map(|file| Stamp::of(&file.path.under(&tree.root))).map(|it| it.changed).max();
    let is_fresh = |seq: i64, at: Time| seq >= task.last_edit && Some(at) >= changed_at;
    let evidence =
        |exit| Some(Evidence { command: Text::long(command), exit, passed: true, millis: None });

    let wanted = as_one_check(
        command,
        shell::parse(
            command,
            &check_folder(&workspace.repo, board, capsule, &tree),
            &tree.root,
            resolve_under,
        )
        .checks,
    );
    if let Some(run) = task.checks.iter().rfind(|run| run.check.covers(&wanted)) {
        return Ok(
            evidence(run.exit).filter(|_| run.passed == Some(true) && is_fresh(run.seq, run.at))
        );
    }
    // The ledger knows nothing of a command that only looks, such as `test -f out`.
    let (label, mut calls, mut last) = (Text::short(command), HashSet::new(), None);
    for journal in board.sessions_on(task) {
        workspace.store.each_record(journal, task.last_edit, |record| match record.event {
            Event::Call(call) if call.label == label => drop(calls.insert(call.id)),
            Event::Result(result) if calls.contains(&result.id) => {
                let passed = result.outcome == Outcome::Succeeded && result.verdict != Some(false);
                last = last.max(Some((record.seq, passed && is_fresh(record.seq, record.at))));
            }
            _ => {}
        })?;
    }
    Ok(evidence(Some(0)).filter(|_| last.is_some_and(|(_, passed)| passed)))
}

/// A plan's commands are meant for the folder that holds the plan.
fn check_folder(repo: &Repo, board: &Board, capsule: &Capsule, tree: &Repo) -> std::path::PathBuf {
    let within = board.site.strip_prefix(&repo.root).ok().filter(|_| capsule.outline.is_some());
    tree.root.join(within.unwrap_or(Path::new(""))).components().collect()
}

/// The check that `command` amounts to. A plain call of a test runner is kept as that runner's
/// check, so that a wider run of the same runner satisfies it.
fn as_one_check(command: &str, mut checks: Vec<Check>) -> Check {
    let is_all = matches!(&checks[..], [only] if only.success_decides && only.failure_decides);
    checks.pop().filter(|_| is_all).unwrap_or_else(|| Check::named(command))
}

/// The record keeps no secret, so a command that held one cannot be run from it.
pub(crate) fn refuse_if_masked(command: &str) -> Result<()> {
    if !command.contains(MASK) {
        return Ok(());
    }
    let command = one_line(command, 300);
    let message = phrase!(
        "the check `{command}` held a secret, which was not kept",
        "a verificação `{command}` continha um segredo, que não foi guardado"
    );
    Err(Error::new(ErrorKind::Refused, message).hint(phrase!(
        "Give it again with --verify, or have it read the secret from the environment.",
        "Informe-a de novo com --verify, ou faça-a ler o segredo do ambiente."
    )))
}
