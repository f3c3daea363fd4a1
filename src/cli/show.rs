//! `show`: a task's brief, or its summary once it is done.

use rethread::model::error::Result;
use rethread::model::task::Closing;
use rethread::resume::{Project, TaskReport};
use serde_json::json;

use super::done;
use super::terminal::Terminal;

pub fn run(project: &Project, terminal: &Terminal, name: Option<&str>) -> Result<()> {
    let board = project.board()?;
    let capsule = project.select(&board, name)?;
    let task = TaskReport::from(&*capsule);
    if let Some(Closing::Done { completion, commit }) = &capsule.task.closing {
        terminal.report(
            &json!({"task": task, "brief": null, "summary": completion, "commit": commit}),
            || {
                done::summary(terminal, capsule.id(), completion, commit.as_deref());
            },
        );
        return Ok(());
    }
    let drift = project.ground(&board, &capsule);
    let brief = project.brief(&board, &capsule, &drift);
    terminal
        .report(&json!({"task": task, "brief": brief, "drift": drift}), || terminal.text(&brief));
    Ok(())
}
