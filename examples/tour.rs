// Saves a task, loads it as a successor would, and makes each of the four choices.

use rethread::model::status::{Cause, State};
use rethread::resume::{Fit, Restart, SaveRequest, TakeUp, TaskReport};
use rethread::{Env, Project};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = tempfile::tempdir()?;
    // `Env::current()` would also find the sessions in the agent CLIs' own histories.
    let project = Project::open(folder.path(), Env::of(&[]))?;

    // Save.
    let saved = project.save(&SaveRequest {
        objective: "Add CSV export".into(),
        next_action: "Quote fields with commas".into(),
        rules: vec!["Leave the schema alone".into()],
        ..SaveRequest::default()
    })?;
    let id = saved.task.as_str();

    // Load, check for a crash, and summarise.
    let board = project.board()?;
    let Fit::One(capsule) = project.best_fit(&board) else { return Err("no one task fits".into()) };
    let crashed = capsule.cause() == Some(Cause::Crash);
    let summary = TaskReport::from(capsule);
    println!("{id} is {:?}; crashed: {crashed}; next: {:?}", summary.state, summary.next_action);

    // The brief, with what has changed since. Looking records nothing.
    let drift = project.ground(&board, capsule);
    assert!(project.brief(&board, capsule, &drift).contains("Leave the schema alone"));

    // Review.
    let (history, files) = (project.timeline(&board, capsule)?, project.diff(capsule, &drift));
    println!("{} event(s), {} changed file(s)", history.len(), files.len());

    // Continue: give this to the agent.
    println!("{}", project.take_up(id, &TakeUp::default())?.brief);

    // Restart. The plan says what would be reverted, so that the user can be asked first.
    let (board, request) = (project.board()?, Restart::default());
    let plan = project.plan_restart(&board, &*project.find(&board, id)?, &request)?;
    project.restart(id, &request, &plan)?;

    // Discard. `project.undo()` would take it back.
    project.discard(id, false)?;
    assert_eq!(project.find(&project.board()?, id)?.state(), State::Discarded);
    Ok(())
}
