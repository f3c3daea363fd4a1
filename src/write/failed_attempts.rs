//! Telling a format's files of the attempts that failed, and of their errors.

use super::state_files::{changed_files, update_state_files};
use crate::load::Board;
use crate::model::capsule::Capsule;
use crate::model::error::Result;
use crate::model::event::{Event, EventSource};
use crate::model::last_run::LastRun;
use crate::model::outline::Update;
use crate::model::status::Cause;
use crate::model::text::{cut_middle, one_line};
use crate::model::time::Time;
use crate::system::files::Stamp;
use crate::workspace::Workspace;

const MOST_ERRORS: usize = 2;
const ERROR_BYTES: usize = 500;

/// Writes down the attempts that failed since anyone last looked: in the journal, so that the
/// crash is known where the process cannot be seen, and in the format's own files.
pub(crate) fn note_failed_attempts(workspace: &Workspace, board: &Board) -> Result<()> {
    // With an in-memory store, each hook handler composes the brief itself, so none may change the
    // files that it is made from.
    if workspace.store.is_in_memory() {
        return Ok(());
    }
    workspace.unless_in_hook(write_failed_attempts(workspace, board))
}

fn write_failed_attempts(workspace: &Workspace, board: &Board) -> Result<()> {
    for id in &board.lost {
        let after = board.session(id).map_or(0, |session| session.last_seq);
        workspace.store.append(id, after, [Event::Lost])?;
    }
    for capsule in &board.capsules {
        let Some(outline) = &capsule.outline else { continue };
        // A model may date its note in the future, so the file's own time caps that date.
        let changed = Stamp::of(&outline.state_file.under(&workspace.repo.root));
        let state_written_at = changed.map_or(outline.saved_at, |it| {
            outline.saved_at.min(Some(it.changed.plus(Stamp::CLOCK_LAG)))
        });
        let Some((account, _)) = failure(capsule).filter(|(_, at)| state_written_at < Some(*at))
        else {
            continue;
        };
        let update = Update::AttemptFailed {
            account: &account,
            next_action: &capsule.next_action().map(|it| it.sentence()).unwrap_or_default(),
            files: &changed_files(&capsule.task),
        };
        // A file that is damaged or locked must not stop a resume. The next look tries again.
        update_state_files(workspace, board, capsule, update)
            .map(drop)
            .or_else(|error| if error.is_disk_full() { Err(error) } else { Ok(()) })?;
    }
    Ok(())
}

/// How and when the latest attempt failed, if it did and is over.
fn failure(capsule: &Capsule) -> Option<(String, Time)> {
    let (task, attempt) = (&capsule.task, capsule.task.owner()?);
    let is_watched = task.event_source == EventSource::Hooks;
    if !is_watched || task.worker().is_some() || capsule.state().is_closed() {
        return None;
    }
    let latest = task.last_runs.iter().rev().take_while(|run| run.seq > attempt.began);
    let failed: Vec<_> = latest.filter(|run| run.ending.failed()).take(MOST_ERRORS).collect();
    let is_red = task.failing_checks().any(|run| run.seq > attempt.began);
    let breakage = capsule.breakage();
    let how = match breakage.map(|it| it.cause) {
        Some(cause @ (Cause::Crash | Cause::Limit | Cause::Error)) => cause.as_predicate(),
        None if is_red => "ended with a failing check",
        _ => return None,
    };
    let mut account = format!("An attempt in {} {how}.", attempt.journal.host());
    let said = breakage.map(|it| one_line(&it.message, 300)).filter(|it| !it.is_empty());
    account.extend(said.map(|message| format!(" The host said: {message}")));
    account.extend(failed.iter().copied().map(error_of));
    Some((account, failed.iter().map(|run| run.at).fold(attempt.last_at, Time::max)))
}

fn error_of(run: &LastRun) -> String {
    let exit = run.ending.exit.filter(|code| *code != 0);
    let exit = exit.map(|code| format!(" with exit {code}")).unwrap_or_default();
    let output = one_line(&cut_middle(&run.output, ERROR_BYTES), ERROR_BYTES);
    let colon = if output.is_empty() { "." } else { ": " };
    format!(" `{}` failed{exit}{colon}{output}", one_line(&run.label, 150))
}
