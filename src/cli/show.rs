//! `show`: a task's brief, or its summary once it is done.

use rethread::find::TaskReport;
use rethread::model::error::Result;
use rethread::model::task::Closing;
use rethread::resume::output::Shown;
use rethread::workspace::Workspace;
use rethread::{deliver, load};

use super::args::TaskName;
use super::board_until_exit;
use super::done;
use super::terminal::Terminal;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    task: TaskName,
    /// Print a handoff with the diff, for a person or a chat that has no rethread
    #[arg(long)]
    standalone: bool,
}

pub fn run(workspace: &Workspace, terminal: &Terminal, arguments: &Arguments) -> Result<()> {
    let board = board_until_exit(workspace)?;
    let capsule = load::select(workspace, &board, arguments.task.id.as_deref())?;
    let task = TaskReport::from(&*capsule);
    if let Some(Closing::Done { completion, commit }) = &capsule.task.closing
        && !arguments.standalone
    {
        terminal.report(
            &Shown::Done { task: &task, brief: (), summary: completion, commit: commit.as_deref() },
            || {
                done::summary(terminal, capsule.id(), completion, commit.as_deref());
            },
        );
        return Ok(());
    }
    let drift = load::ground(workspace, &board, &capsule);
    let write = if arguments.standalone { deliver::handoff } else { deliver::resume_brief };
    let brief = write(workspace, &board, &capsule, &drift);
    terminal.report(&Shown::Open { task: &task, brief: &brief, drift: &drift }, || {
        terminal.text(&brief)
    });
    Ok(())
}
