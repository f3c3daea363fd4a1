//! `restore`.

use std::path::{Path, PathBuf};

use rethread::actions::{self, Restore, RestorePlan};
use rethread::model::error::{Error, ErrorKind, Result};
use rethread::model::text::one_line;
use rethread::phrase;
use rethread::resume::output::Restored;
use rethread::workspace::Workspace;

use super::terminal::{Terminal, local_time};

#[derive(clap::Args)]
pub struct Arguments {
    /// The files or folders to bring back [default: those that the step changed]
    paths: Vec<PathBuf>,
    /// Go back to before this step, as `log` numbers it [default: the last that discarded work]
    #[arg(long, value_name = "STEP")]
    before: Option<usize>,
    /// The task whose step is meant
    #[arg(long, value_name = "ID")]
    task: Option<String>,
    /// Show what can be brought back, and change nothing
    #[arg(long)]
    list: bool,
    /// Which of one file's listed versions
    #[arg(long, value_name = "N", conflicts_with_all = ["list", "before", "task"], requires = "paths")]
    number: Option<usize>,
}

pub fn run(workspace: &Workspace, terminal: &Terminal, arguments: &Arguments) -> Result<()> {
    let Arguments { paths, before, task, list, number } = arguments;
    let request = Restore { paths: paths.clone(), before: *before, task: task.clone() };
    // One file has versions of its own, also from the guard and from restarts.
    let one_file = match &paths[..] {
        [path] if before.is_none() && task.is_none() && !workspace.folder().join(path).is_dir() => {
            Some(path)
        }
        _ => None,
    };
    if number.is_some() && one_file.is_none() {
        let message = phrase!("--number is for one file", "--number vale para um só arquivo");
        return Err(Error::new(ErrorKind::Usage, message));
    }
    let plan = match one_file {
        Some(path) if !actions::kept_versions(workspace, path)?.is_empty() => Err(path),
        // It may be a folder that is gone.
        Some(path) => actions::plan_restore(workspace, &request).map_err(|_| path),
        None => Ok(actions::plan_restore(workspace, &request)?),
    };
    match plan {
        Ok(plan) => before_step(workspace, terminal, &plan, *list),
        Err(path) if *list => list_versions(workspace, terminal, path),
        Err(path) => one_version(workspace, terminal, path, number.unwrap_or(1)),
    }
}

fn before_step(
    workspace: &Workspace,
    terminal: &Terminal,
    plan: &RestorePlan,
    only_lists: bool,
) -> Result<()> {
    if !terminal.json {
        preview(terminal, plan);
    }
    // `undo` takes it back, so only a person at a terminal is asked.
    let asks = terminal.is_interactive() && !terminal.yes;
    let question =
        phrase!("Restore? `rethread undo` takes it back.", "Restaurar? `rethread undo` desfaz.");
    let applied = plan.changes_files() && !only_lists && (!asks || terminal.confirm(question));
    if applied {
        actions::restore(workspace, plan)?;
    }
    terminal.report(&Restored::BeforeStep { plan, applied }, || {
        terminal.say(match applied {
            true => phrase!(
                "Restored. `rethread undo` takes this back.",
                "Restaurado. `rethread undo` desfaz isto."
            ),
            false => phrase!("No file was changed.", "Nenhum arquivo foi alterado."),
        });
    });
    Ok(())
}

fn preview(terminal: &Terminal, plan: &RestorePlan) {
    let (number, task, step) = (plan.before, &plan.task, one_line(&plan.step, 200));
    terminal.say(phrase!(
        "Back to before step {number} of task {task}: {step}",
        "De volta a antes do passo {number} da tarefa {task}: {step}"
    ));
    for (heading, rows) in [
        (phrase!("Put back as they were:", "Voltam a ser como eram:"), &plan.brought_back),
        (
            phrase!("Removed, as they did not exist then:", "Removidos, pois ainda não existiam:"),
            &plan.removed,
        ),
        (
            phrase!(
                "Of these, changed again since that step:",
                "Destes, alterados de novo depois desse passo:"
            ),
            &plan.changed_since,
        ),
        (
            phrase!(
                "Left as they are, for lack of a copy or of their old place:",
                "Mantidos como estão, por falta de cópia ou do lugar antigo:"
            ),
            &plan.left_out,
        ),
    ] {
        if !rows.is_empty() {
            terminal.heading(heading);
            terminal.some_rows(rows, usize::MAX);
        }
    }
    terminal.line("");
}

fn list_versions(workspace: &Workspace, terminal: &Terminal, file: &Path) -> Result<()> {
    let path = file.display().to_string();
    let versions = actions::kept_versions(workspace, file)?;
    terminal.report(&Restored::Listed { path: &path, versions: &versions }, || {
        terminal.say(phrase!(
            "{} kept version(s) of {path}",
            "{} versão(ões) guardada(s) de {path}",
            versions.len()
        ));
        for (number, kept) in (1..).zip(&versions) {
            terminal.line(format!(
                "  {number}  {}  {} bytes",
                local_time(kept.at, "%F %T"),
                kept.bytes
            ));
        }
    });
    Ok(())
}

fn one_version(
    workspace: &Workspace,
    terminal: &Terminal,
    file: &Path,
    number: usize,
) -> Result<()> {
    let path = file.display().to_string();
    let kept = actions::restore_version(workspace, file, number)?;
    terminal.report(&Restored::One { path: &path, restored: &kept }, || {
        terminal.say(phrase!(
            "Restored {path} as it was at {}. `rethread undo` takes this back.",
            "{path} foi restaurado como estava em {}. `rethread undo` desfaz isto.",
            local_time(kept.at, "%F %T")
        ));
    });
    Ok(())
}
