//! `undo` and `restore`.

use std::path::PathBuf;

use jiff::tz::TimeZone;
use rethread::actions::{self, UndoneAction};
use rethread::model::error::Result;
use rethread::model::time::Time;
use rethread::phrase;
use rethread::resume::output::Restored;
use rethread::workspace::Workspace;

use super::terminal::Terminal;

#[derive(clap::Args)]
pub struct RestoreArguments {
    /// The file to bring back
    path: PathBuf,
    /// List its kept versions, and change nothing
    #[arg(long)]
    list: bool,
    /// Which of the listed versions
    #[arg(long, value_name = "N", default_value_t = 1, conflicts_with = "list")]
    number: usize,
}

pub fn undo(workspace: &Workspace, terminal: &Terminal) -> Result<()> {
    let undone = actions::undo(workspace)?;
    terminal.report(&undone, || {
        let task = undone.task.as_ref().map_or("", |id| id.as_str());
        terminal.say(match undone.action {
            UndoneAction::Restart => phrase!(
                "Took back the restart of task {task}.",
                "O recomeço da tarefa {task} foi desfeito."
            ),
            UndoneAction::Discard => {
                phrase!("Task {task} is back.", "A tarefa {task} está de volta.")
            }
            UndoneAction::Restore => phrase!("Put back:", "Devolvido:"),
        });
        terminal.some_rows(&undone.files, 30);
        if !undone.replaced.is_empty() {
            terminal.heading(phrase!(
                "Changed in between; `rethread restore PATH` brings that back:",
                "Alterados nesse meio-tempo; `rethread restore CAMINHO` os recupera:"
            ));
            terminal.some_rows(&undone.replaced, usize::MAX);
        }
        if !undone.left.is_empty() {
            terminal.heading(phrase!(
                "Left as they are, since no copy could be kept:",
                "Mantidos como estão, pois não foi possível guardar uma cópia:"
            ));
            terminal.some_rows(&undone.left, usize::MAX);
        }
    });
    Ok(())
}

pub fn restore(
    workspace: &Workspace,
    terminal: &Terminal,
    arguments: &RestoreArguments,
) -> Result<()> {
    let path = arguments.path.display().to_string();
    if arguments.list {
        let versions = actions::kept_versions(workspace, &arguments.path)?;
        terminal.report(&Restored::Listed { path: &path, versions: &versions }, || {
            terminal.say(phrase!(
                "{} kept version(s) of {path}",
                "{} versão(ões) guardada(s) de {path}",
                versions.len()
            ));
            for (number, kept) in (1..).zip(&versions) {
                terminal.line(format!("  {number}  {}  {} bytes", local(kept.at), kept.bytes));
            }
        });
        return Ok(());
    }
    let kept = actions::restore(workspace, &arguments.path, arguments.number)?;
    terminal.report(&Restored::One { path: &path, restored: &kept }, || {
        terminal.say(phrase!(
            "Restored {path} as it was at {}. `rethread undo` takes this back.",
            "{path} foi restaurado como estava em {}. `rethread undo` desfaz isto.",
            local(kept.at)
        ));
    });
    Ok(())
}

fn local(time: Time) -> String {
    time.timestamp().to_zoned_datetime(TimeZone::system()).strftime("%F %T").to_string()
}
