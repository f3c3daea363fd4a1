//! Putting the tasks that formats' state files describe on the board.

use super::board::Board;
use crate::formats::{FORMATS, Site};
use crate::git::Repo;
use crate::model::capsule::Capsule;
use crate::model::event::EventSource;
use crate::model::outline::Outline;
use crate::model::path::ProjectPath;
use crate::model::status::State;
use crate::model::task::Task;
use crate::model::time::Time;
use crate::system::files::Stamp;
use crate::workspace::Workspace;

/// Reads the nearest folder that has any format's state.
pub(crate) fn add_formats(workspace: &Workspace, board: &mut Board) {
    for site in sites(workspace, board.now) {
        let readings: Vec<_> = FORMATS.iter().map(|format| format.read(&site)).collect();
        if readings.iter().all(|it| it.tasks.is_empty() && it.problems.is_empty()) {
            continue;
        }
        board.site = site.root.to_owned();
        for reading in readings {
            for mut problem in reading.problems {
                problem.path = rebase(&workspace.repo, board, &problem.path).to_string();
                board.problems.push(problem);
            }
            reading
                .tasks
                .into_iter()
                .for_each(|outline| attach_outline(&workspace.repo, board, outline));
        }
        break;
    }
    // A task that its format no longer lists may have been finished there.
    for index in 0..board.capsules.len() {
        let capsule = &board.capsules[index];
        let name = capsule.task.linked.as_ref().unwrap_or(&capsule.task.id);
        if capsule.outline.is_none()
            && capsule.task.closing.is_none()
            && capsule.task.belongs_to_format()
        {
            let outline =
                find_outline(workspace, board, name.as_str()).filter(|found| found.id == *name);
            board.capsules[index].outline = outline.map(Box::new);
        }
    }
}

/// Whether some format has a task here, or a file that cannot be read.
pub(crate) fn has_format_state(workspace: &Workspace) -> bool {
    let has_state = |site: Site| {
        let mut readings = FORMATS.iter().map(|format| format.read(&site));
        readings.any(|it| !it.tasks.is_empty() || !it.problems.is_empty())
    };
    sites(workspace, crate::system::now()).any(has_state)
}

pub(crate) fn site_of<'a>(workspace: &'a Workspace, board: &'a Board) -> Site<'a> {
    Site { root: &board.site, env: &workspace.env, now: board.now }
}

/// The folders that may hold a format's state, from where we were asked up to the root.
pub(crate) fn sites(workspace: &Workspace, now: Time) -> impl Iterator<Item = Site<'_>> {
    let roots = workspace.start.ancestors().take_while(|it| it.starts_with(&workspace.repo.root));
    roots.map(move |root| Site { root, env: &workspace.env, now })
}

pub(crate) fn find_outline(workspace: &Workspace, board: &Board, name: &str) -> Option<Outline> {
    let outline =
        FORMATS.iter().find_map(|format| format.find(&site_of(workspace, board), name))?;
    Some(rebased(&workspace.repo, board, outline))
}

/// Gives `outline` to the recorded task that is the same work, or else a capsule of its own.
/// Formats' tasks end up last on the board, in the formats' own order.
fn attach_outline(repo: &Repo, board: &mut Board, outline: Outline) {
    let outline = rebased(repo, board, outline);
    let worktree = repo.worktree();
    let state_written_at = Stamp::of(&outline.state_file.under(&repo.root)).map(|it| it.changed);
    let is_same_task =
        |task: &Task| task.id == outline.id || task.linked.as_ref() == Some(&outline.id);
    // Where hooks ran, a session joined the format's task when it wrote an expected file. One known
    // only from its transcript is matched here.
    let wrote_an_output = |capsule: &Capsule| {
        let (task, state) = (&capsule.task, capsule.state());
        let is_free = task.event_source == EventSource::Transcript
            && !task.belongs_to_format()
            && !state.is_closed();
        let mut outputs = outline.artifacts.iter().filter_map(|path| task.files.get(path));
        // Finished work that is older than the state file belongs to an earlier task of the plan.
        is_free
            && task.worktree == worktree
            && outputs.any(|it| state != State::Idle || Some(it.at) > state_written_at)
    };
    let matching = board.capsules.iter().enumerate().filter(|(_, capsule)| {
        capsule.outline.is_none() && (is_same_task(&capsule.task) || wrote_an_output(capsule))
    });
    let best = matching.max_by_key(|(_, Capsule { task, .. })| {
        (!is_untouched(task), is_same_task(task), task.closing.is_none(), task.last_seq)
    });
    let recorded = best.map(|(index, _)| index).map(|index| board.capsules.remove(index));
    board.capsules.retain(|it| !(it.task.id == outline.id && is_untouched(&it.task)));
    board.capsules.push(match recorded {
        Some(capsule) => Capsule { outline: Some(outline.into()), ..capsule },
        None => capsule_of(repo, outline),
    });
}

pub(crate) fn capsule_of(repo: &Repo, outline: Outline) -> Capsule {
    let task = Task { worktree: repo.worktree(), ..Task::new(outline.id.clone()) };
    let project = Some(repo.root.to_string_lossy().into());
    Capsule { outline: Some(outline.into()), project, ..Capsule::new(task) }
}

/// Makes the outline's paths relative to the worktree, so that they compare with the journal's.
fn rebased(repo: &Repo, board: &Board, mut outline: Outline) -> Outline {
    for path in outline.artifacts.iter_mut().chain([&mut outline.state_file]) {
        *path = rebase(repo, board, path);
    }
    outline
}

fn rebase(repo: &Repo, board: &Board, path: &str) -> ProjectPath {
    ProjectPath::of(&repo.root, &board.site).unwrap_or_default().join(path)
}

/// Whether the capsule came from elsewhere, and nobody here has taken it up.
pub fn is_foreign(repo: &Repo, capsule: &Capsule) -> bool {
    let task = &capsule.task;
    let arrived =
        |outline: &Outline| is_untouched(task) && repo.arrived_by_git(&outline.state_file);
    task.event_source == EventSource::Sync || capsule.outline.as_deref().is_some_and(arrived)
}

/// Whether no session has worked on `task`, and nobody has saved it.
fn is_untouched(task: &Task) -> bool {
    task.participants.is_empty() && task.saved.is_none()
}
