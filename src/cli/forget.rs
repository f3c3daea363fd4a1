//! `forget`.

use rethread::model::error::Result;
use rethread::workspace::Workspace;
use rethread::{actions, load, phrase, write};

use super::terminal::Terminal;

#[derive(clap::Args)]
pub struct Arguments {
    /// The task's id, or the start of it
    id: String,
}

pub fn run(workspace: &Workspace, terminal: &Terminal, arguments: &Arguments) -> Result<()> {
    let mut name = arguments.id.clone();
    if terminal.is_interactive()
        && !terminal.yes
        && let board = write::recovered_board(workspace)?
        && let Ok(capsule) = load::task_named(workspace, &board, &name)
    {
        terminal.summary(&capsule, board.now);
        if !terminal.confirm(phrase!(
            "Erase it for good, and at the next sync from the remote and other machines?",
            "Apagá-la de vez, e na próxima sincronização do remoto e das outras máquinas?"
        )) {
            return Ok(());
        }
        name = capsule.task.id.to_string();
    }
    let forgotten = actions::forget(workspace, &name)?;
    terminal.report(&forgotten, || {
        terminal.say(phrase!(
            "Task {} is erased, with {} stored file(s). Your project's files and the agent's own transcript are untouched.",
            "A tarefa {} foi apagada, com {} arquivo(s) guardado(s). Os arquivos do projeto e a transcrição do próprio agente ficaram intactos.",
            forgotten.task,
            forgotten.blobs
        ));
        let heirs = phrase!(
            "These keep the words that they inherited from it:",
            "Estas mantêm as palavras que herdaram dela:"
        );
        terminal.ids( heirs, &forgotten.heirs);
        if let Some(path) = &forgotten.state_file {
            terminal.say(phrase!("{path} still tells of it.", "{path} ainda fala dela."));
        }
        for path in &forgotten.unread {
            terminal.say(phrase!(
                "{path} could not be read, and may still tell of it.",
                "Não foi possível ler {path}, que ainda pode falar dela."
            ));
        }
        if forgotten.shared {
            terminal.say(phrase!(
                "`rethread sync` takes it off the remote and the other machines.",
                "`rethread sync` a retira do remoto e das outras máquinas."
            ));
        }
    });
    Ok(())
}
