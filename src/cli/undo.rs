//! `undo`.

use rethread::actions::{self, UndoneAction};
use rethread::model::error::Result;
use rethread::phrase;
use rethread::workspace::Workspace;

use super::terminal::Terminal;

pub fn run(workspace: &Workspace, terminal: &Terminal) -> Result<()> {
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
            UndoneAction::Done => phrase!("Task {task} is open again.", "A tarefa {task} está aberta de novo."),
            UndoneAction::Restore => phrase!("Put back:", "Devolvido:"),
        });
        terminal.some_rows(&undone.files, 30);
        if let Some(commit) = &undone.commit {
            terminal.say(phrase!(
                "Its commit {commit:.8} stays. While that is the latest, `git reset --soft HEAD~` takes it back.",
                "O commit {commit:.8} permanece. Enquanto for o último, `git reset --soft HEAD~` o desfaz."
            ));
        }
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
