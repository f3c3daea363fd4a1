//! `done`.

use std::path::PathBuf;

use console::style;
use rethread::actions::{self, Finish};
use rethread::model::error::{Error, ErrorKind, Result};
use rethread::model::id::TaskId;
use rethread::model::outline::Completion;
use rethread::model::text::one_line;
use rethread::workspace::Workspace;
use rethread::{load, phrase};

use super::args::TaskName;
use super::board_until_exit;
use super::terminal::Terminal;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    task: TaskName,
    /// What was done; its first line is the commit's subject
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    summary: Option<String>,
    /// Commit the task's files, and no others
    #[arg(long)]
    commit: bool,
    /// Do not commit, even where the task's format would
    #[arg(long, conflicts_with = "commit")]
    no_commit: bool,
    /// Also commit the doubtful changes in this file or folder; repeatable
    #[arg(long, value_name = "PATH")]
    include: Vec<PathBuf>,
    /// Leave this file or folder out of the commit; repeatable
    #[arg(long, value_name = "PATH")]
    exclude: Vec<PathBuf>,
}

pub fn run(workspace: &Workspace, terminal: &Terminal, arguments: Arguments) -> Result<()> {
    let board = board_until_exit(workspace)?;
    let capsule = load::select_own(workspace, &board, arguments.task.id.as_deref())?;
    let mut request = Finish {
        summary: arguments.summary,
        commit: (arguments.commit || arguments.no_commit).then_some(arguments.commit),
        include: arguments.include,
        exclude: arguments.exclude,
        consent: terminal.yes,
        leave_mixed: false,
    };
    if terminal.is_interactive() && !terminal.yes {
        let plan = actions::plan_finish(workspace, &board, &capsule, &request)?;
        if !plan.commands.is_empty() {
            terminal.say(phrase!(
                "You did not type these checks:",
                "Você não digitou estas verificações:"
            ));
            plan.commands.iter().for_each(|command| terminal.text(&format!("  {command}")));
        }
        if !plan.commands.is_empty() && !terminal.confirm(phrase!("Run them?", "Executá-las?")) {
            let message = phrase!(
                "the checks were not run, so the task stays open",
                "as verificações não foram executadas, então a tarefa continua aberta"
            );
            return Err(Error::new(ErrorKind::NeedsConsent, message).hint(phrase!(
                "To run them, agree in a terminal or add --yes.",
                "Para executá-las, confirme em um terminal ou acrescente --yes."
            )));
        }
        // Consent is given only if the user was shown something, or it would cover whatever turns
        // up later.
        request.consent = !plan.commands.is_empty() || !plan.mixed.is_empty();
        if !plan.mixed.is_empty() || !plan.undecided.is_empty() {
            let undecided = Vec::from_iter(plan.undecided.iter().map(ToString::to_string));
            let mixed = Vec::from_iter(plan.mixed.iter().map(ToString::to_string));
            for (heading, rows) in [
                (
                    phrase!(
                        "These also hold edits that are not the task's:",
                        "Estes também contêm edições que não são da tarefa:"
                    ),
                    mixed,
                ),
                (
                    phrase!(
                        "These may not be the task's, or may hold a secret:",
                        "Estes talvez não sejam da tarefa, ou contenham um segredo:"
                    ),
                    undecided,
                ),
            ] {
                if !rows.is_empty() {
                    terminal.say(heading);
                    terminal.some_rows(&rows, usize::MAX);
                }
            }
            request.leave_mixed =
                !terminal.confirm(phrase!("Commit them too?", "Incluí-los no commit?"));
            let root = workspace.tree_of(&capsule.task).root;
            let agreed = plan.undecided.iter().filter(|_| !request.leave_mixed);
            request.include.extend(agreed.map(|it| it.path.under(&root)));
        }
    }
    let finished = actions::finish_loaded(workspace, &board, &capsule, &request)?;
    terminal.report(&finished, || {
        summary(terminal, &finished.task, &finished.completion, finished.commit.as_deref());
        if request.commit == Some(true) && finished.commit.is_none() {
            terminal
                .say(phrase!("\nThere was nothing to commit.", "\nNão havia nada para o commit."));
        }
        if !finished.left_out.is_empty() {
            terminal.heading(phrase!("Left out of the commit:", "Fora do commit:"));
            terminal.some_rows(&finished.left_out, 30);
        }
        finished.notice.iter().for_each(|notice| terminal.say(notice.clone()));
    });
    Ok(())
}

pub fn summary(terminal: &Terminal, task: &TaskId, completion: &Completion, commit: Option<&str>) {
    terminal.line(
        style(terminal.words(phrase!("Task {task} is done.", "A tarefa {task} está concluída.")))
            .green()
            .bold(),
    );
    terminal.text(&completion.summary);
    terminal.some_rows(
        &completion.done.iter().map(|it| format!("- {it}")).collect::<Vec<_>>(),
        usize::MAX,
    );
    if !completion.files.is_empty() {
        terminal.heading(phrase!("Files:", "Arquivos:"));
        terminal.some_rows(&completion.files, 30);
    }
    terminal.heading(phrase!("Evidence:", "Evidências:"));
    for evidence in &completion.evidence {
        let verdict =
            if evidence.passed { phrase!("passed", "passou") } else { phrase!("FAILED", "FALHOU") };
        let exit = evidence
            .exit
            .map(|code| terminal.words(phrase!(", exit code {code}", ", código de saída {code}")));
        terminal.line(format!(
            "  {}: {}{}",
            one_line(&evidence.command, 200),
            terminal.words(verdict),
            exit.unwrap_or_default()
        ));
    }
    if completion.evidence.is_empty() {
        terminal.say(phrase!(
            "  none: no check has run since the last change",
            "  nenhuma: nada foi verificado desde a última alteração"
        ));
    }
    if let Some(commit) = commit {
        terminal.line("");
        terminal.field(phrase!("Commit:", "Commit:"), commit);
    }
}
