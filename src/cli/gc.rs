//! `gc`.

use rethread::actions::{self, Gc};
use rethread::model::error::Result;
use rethread::phrase;
use rethread::workspace::Workspace;

use super::terminal::Terminal;

#[derive(clap::Args)]
pub struct Arguments {
    /// Keep the tasks that were finished in the last N days
    #[arg(long, value_name = "N", default_value_t = 0)]
    keep_days: u32,
    /// Only list the tasks that would be pruned
    #[arg(long)]
    dry_run: bool,
}

pub fn run(workspace: &Workspace, terminal: &Terminal, arguments: &Arguments) -> Result<()> {
    let Arguments { keep_days, dry_run } = *arguments;
    let collected = actions::gc(workspace, &Gc { keep_days, dry_run })?;
    terminal.report(&collected, || {
        let (tasks, left) = (collected.pruned.len(), size(collected.bytes_left));
        terminal.say(match dry_run {
            true => phrase!(
                "{tasks} finished task(s) would be pruned. The store holds {left}.",
                "{tasks} tarefa(s) concluída(s) seriam removidas. O armazenamento ocupa {left}."
            ),
            false => phrase!(
                "Pruned {tasks} finished task(s) and {} stored file(s), which freed {}. The store holds {left}.",
                "{tasks} tarefa(s) concluída(s) e {} arquivo(s) guardado(s) removidos, liberando {}. O armazenamento ocupa {left}.",
                collected.blobs,
                size(collected.bytes_freed)
            ),
        });
        terminal.ids( phrase!("Tasks:", "Tarefas:"), &collected.pruned);
        let kept = phrase!(
            "Kept for undo, a format's files or the next sync:",
            "Mantidas para o undo, os arquivos de um formato ou a próxima sincronização:"
        );
        terminal.ids( kept, &collected.kept);
    });
    Ok(())
}

fn size(bytes: u64) -> String {
    match bytes {
        ..1024 => format!("{bytes} B"),
        1024..0x100_000 => format!("{} KiB", bytes >> 10),
        _ => format!("{} MiB", bytes >> 20),
    }
}
