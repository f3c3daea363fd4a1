//! `approve`.

use rethread::model::error::Result;
use rethread::resume::output::Answered;
use rethread::workspace::Workspace;
use rethread::{actions, phrase};

use super::args::TaskName;
use super::terminal::Terminal;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    task: TaskName,
    /// Refuse instead
    #[arg(long)]
    deny: bool,
}

pub fn run(workspace: &Workspace, terminal: &Terminal, arguments: &Arguments) -> Result<()> {
    let granted = !arguments.deny;
    let (task, asks) = actions::approve(workspace, arguments.task.id.as_deref(), granted)?;
    terminal.report(&Answered { task: &task, granted, asks: &asks }, || {
        let label =
            if granted { phrase!("Approved:", "Aprovado:") } else { phrase!("Denied:", "Negado:") };
        asks.iter().for_each(|ask| terminal.field(label.clone(), ask));
    });
    Ok(())
}
