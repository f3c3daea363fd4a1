//! `save`.

use std::path::PathBuf;

use rethread::actions::{self, SaveRequest};
use rethread::model::error::Result;
use rethread::phrase;
use rethread::workspace::Workspace;

use super::args::TaskName;
use super::terminal::Terminal;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    task: TaskName,
    /// Start a new task
    #[arg(long, conflicts_with = "id")]
    new: bool,
    /// What the task is to achieve
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    objective: String,
    /// The first thing that the next session should do
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    next: String,
    /// What must happen before work can go on
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    waiting_on: Option<String>,
    /// A rule that must hold; repeatable
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    rule: Vec<String>,
    /// Something that needs the user's approval first; repeatable
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    ask: Vec<String>,
    /// Something already done; repeatable
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    done: Vec<String>,
    /// A decision taken; repeatable
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    decision: Vec<String>,
    /// An approach that failed; repeatable
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    rejected: Vec<String>,
    /// A file that must exist when the task is done; repeatable
    #[arg(long, value_name = "PATH")]
    artifact: Vec<PathBuf>,
    /// A command that must pass when the task is done; repeatable
    #[arg(long, value_name = "CMD")]
    verify: Vec<String>,
}

pub fn run(workspace: &Workspace, terminal: &Terminal, arguments: Arguments) -> Result<()> {
    let saved = actions::save(
        workspace,
        &SaveRequest {
            task: arguments.task.id,
            new: arguments.new,
            objective: arguments.objective,
            next_action: arguments.next,
            waiting_on: arguments.waiting_on,
            rules: arguments.rule,
            asks: arguments.ask,
            done: arguments.done,
            decisions: arguments.decision,
            rejected: arguments.rejected,
            artifacts: arguments.artifact,
            verify: arguments.verify,
        },
    )?;
    terminal.report(&saved, || {
        terminal.say(phrase!("Saved task {}.", "Tarefa {} salva.", saved.task));
        saved.notice.iter().for_each(|notice| terminal.say(notice.clone()));
    });
    Ok(())
}
