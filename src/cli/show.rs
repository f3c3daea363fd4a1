//! `show`: a task's brief, or its summary once it is done.

use rethread::find::TaskReport;
use rethread::model::error::Result;
use rethread::model::task::Closing;
use rethread::resume::output::Shown;
use rethread::workspace::Workspace;
use rethread::{deliver, load};

use super::board_until_exit;
use super::done;
use super::terminal::Terminal;

pub fn run(workspace: &Workspace, terminal: &Terminal, name: Option<&str>) -> Result<()> {
    let board = board_until_exit(workspace)?;
    let capsule = load::select(workspace, &board, name)?;
    let task = TaskReport::from(&*capsule);
    if let Some(Closing::Done { completion, commit }) = &capsule.task.closing {
        terminal.report(
            &Shown::Done { task: &task, brief: (), summary: completion, commit: commit.as_deref() },
            || {
                done::summary(terminal, capsule.id(), completion, commit.as_deref());
            },
        );
        return Ok(());
    }
    let drift = load::ground(workspace, &board, &capsule);
    let brief = deliver::resume_brief(workspace, &board, &capsule, &drift);
    terminal.report(&Shown::Open { task: &task, brief: &brief, drift: &drift }, || {
        terminal.text(&brief)
    });
    Ok(())
}
