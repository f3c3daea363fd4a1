//! `approve`.

use rethread::model::error::Result;
use rethread::phrase;
use rethread::resume::Project;
use rethread::resume::output::Answered;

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

pub fn run(project: &Project, terminal: &Terminal, arguments: &Arguments) -> Result<()> {
    let granted = !arguments.deny;
    let (task, asks) = project.approve(arguments.task.id.as_deref(), granted)?;
    terminal.report(&Answered { task: &task, granted, asks: &asks }, || {
        let label =
            if granted { phrase!("Approved:", "Aprovado:") } else { phrase!("Denied:", "Negado:") };
        asks.iter().for_each(|ask| terminal.field(label.clone(), ask));
    });
    Ok(())
}
