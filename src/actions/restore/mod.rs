//! Bringing files back as they were before a step. `undo` takes it back.

mod versions;

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;
pub use versions::{KeptVersion, kept_versions, restore_version};

use super::selection::Selection;
use crate::git::Repo;
use crate::load::{self, Board, Entry};
use crate::model::capsule::Capsule;
use crate::model::error::{Error, ErrorKind, Result};
use crate::model::event::{Act, Swap};
use crate::model::file_history::Discarded;
use crate::model::id::TaskId;
use crate::model::path::ProjectPath;
use crate::model::task::Task;
use crate::model::text::Text;
use crate::model::version::Version;
use crate::record::{Contents, Reach};
use crate::store::Copying;
use crate::workspace::Workspace;
use crate::{phrase, write};

#[derive(Clone, Debug, Default)]
pub struct Restore {
    /// Files and folders. None at all means the files that the step changed.
    pub paths: Vec<PathBuf>,
    /// A step's number, as `log` shows it. None means the last step that discarded work.
    pub before: Option<usize>,
    /// The task whose step is meant.
    pub task: Option<String>,
}

/// What a restore will do.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct RestorePlan {
    pub task: TaskId,
    /// The number of the step, and its command.
    pub before: usize,
    pub step: Text,
    pub brought_back: Vec<ProjectPath>,
    /// They did not exist before the step.
    pub removed: Vec<ProjectPath>,
    /// Those of the files above that were changed again after the step. `undo` brings that back.
    pub changed_since: Vec<ProjectPath>,
    /// There is no copy of what they held, or none could be kept of what they hold.
    pub left_out: Vec<ProjectPath>,
    #[serde(skip)]
    recorded_as: TaskId,
    #[serde(skip)]
    swaps: Vec<Swap>,
}

/// Changes nothing outside the store.
pub fn plan_restore(workspace: &Workspace, request: &Restore) -> Result<RestorePlan> {
    // The step may have been cut off before any look could follow it.
    let (_lock, board) = write::lock_and_look(workspace, request.task.as_deref())?;
    let capsule = task_of(workspace, &board, request)?;
    let (task, tree, store) = (&capsule.task, workspace.tree_of(&capsule.task), &workspace.store);
    let selection = Selection::new(workspace, &tree, &request.paths);
    let timeline = load::timeline(store, &board, &capsule)?;
    let together = match (request.before, &selection.0[..]) {
        (None, []) => steps_that_lost_work(workspace, &tree, task),
        _ => Vec::new(),
    };
    let first = together.first().copied().or_else(|| last_discard(task, &selection));
    let step = step_of(&timeline, &capsule, request.before, first)?;
    let versions = versions_around(task, (step, &together), &selection);
    let is_unchanged = |it: &&ProjectPath| !versions.keys().any(|path| path.is_within(it));
    if let Some(path) = selection.0.iter().find(is_unchanged) {
        let number = step.step.unwrap_or_default();
        let message = phrase!(
            "neither step {number} nor a later one is known to have changed {path}",
            "não consta que o passo {number} ou outro depois dele tenha alterado {path}"
        );
        return Err(Error::new(ErrorKind::NotFound, message));
    }
    let mut plan = RestorePlan {
        task: capsule.id().clone(),
        before: step.step.unwrap_or_default(),
        step: step.text.clone(),
        brought_back: Vec::new(),
        removed: Vec::new(),
        changed_since: Vec::new(),
        left_out: Vec::new(),
        recorded_as: task.id.clone(),
        swaps: Vec::new(),
    };
    for (path, (before, after)) in versions {
        let mut contents = Contents::new(store, &tree, path);
        let (before, live) =
            (contents.resolve(before), store.capture(&tree.root, path, Copying::No)?);
        if before == live && write::is_reachable(&tree, path) {
            continue;
        }
        contents.keep(&before)?;
        let Some(swap) = write::swap_to(store, &tree, path, &before)? else {
            plan.left_out.push(path.clone());
            continue;
        };
        if before == Version::Absent { &mut plan.removed } else { &mut plan.brought_back }
            .push(path.clone());
        plan.changed_since.extend(after.filter(|it| !it.same_content(&live)).map(|_| path.clone()));
        plan.swaps.push(swap);
    }
    // What cannot come back at its old place must stay at the new one.
    if !plan.left_out.is_empty() {
        let was_moved = |path: &ProjectPath| {
            task.files.get(path).is_some_and(|file| file.changes.iter().any(|it| it.moved_in))
        };
        plan.swaps.retain(|swap| swap.after != Version::Absent || !was_moved(&swap.path));
        plan.left_out.extend(plan.removed.extract_if(.., |path| was_moved(path)));
    }
    // A file may stand where a folder has to come back.
    plan.swaps.sort_by_key(|swap| swap.after != Version::Absent);
    Ok(plan)
}

/// Puts in place the files of `plan` that are still as it found them.
pub fn restore(workspace: &Workspace, plan: &RestorePlan) -> Result<()> {
    if !plan.changes_files() {
        return Ok(());
    }
    let (_lock, board) = write::lock_and_load(workspace, Reach::Journals)?;
    let capsule = load::task_named(workspace, &board, plan.recorded_as.as_str())?;
    write::carry_out(workspace, &board, &capsule.task, Act::Restored { files: plan.swaps.clone() })
}

impl RestorePlan {
    pub fn changes_files(&self) -> bool {
        !self.swaps.is_empty()
    }
}

/// The task that is named; else, for a numbered step, the one that `log` shows; else the one that
/// discarded work here last.
fn task_of<'a>(
    workspace: &Workspace,
    board: &'a Board,
    request: &Restore,
) -> Result<Cow<'a, Capsule>> {
    if request.task.is_some() || request.before.is_some() {
        return load::select(workspace, board, request.task.as_deref());
    }
    let selection = Selection::new(workspace, &workspace.repo, &request.paths);
    let discarding = load::tasks_here(&workspace.repo, board)
        .filter_map(|capsule| Some((last_discard(&capsule.task, &selection)?, capsule)));
    let latest =
        discarding.max_by_key(|(step, _)| *step).map(|(_, capsule)| Cow::Borrowed(capsule));
    latest.ok_or_else(nothing_discarded)
}

/// The steps that a plain `restore` takes back together, oldest first. They are the discarding steps of
/// the latest turn that lost someone else's work, from the first that did.
fn steps_that_lost_work(workspace: &Workspace, tree: &Repo, task: &Task) -> Vec<i64> {
    let mut lost = load::others_lost_work(&workspace.store, tree, task);
    let Some(latest) = lost.next() else { return Vec::new() };
    let in_turn = |it: &&Discarded| it.turn_began == latest.turn_began && !it.is_stashed;
    let first = lost.take_while(in_turn).last().unwrap_or(latest);
    let later = task.discarded.iter().filter(in_turn).filter(|it| it.step >= first.step);
    Vec::from_iter(BTreeSet::from_iter(later.map(|it| it.step)))
}

/// Work that went into a stash counts only if no other was discarded.
fn last_discard(task: &Task, selection: &Selection) -> Option<i64> {
    let selected =
        task.discarded.iter().filter(|it| selection.0.is_empty() || selection.holds(&it.path));
    Some(selected.max_by_key(|it| (!it.is_stashed, it.step))?.step)
}

/// The step with this `number`, or else with the sequence `discarding`.
fn step_of<'a>(
    timeline: &'a [Entry],
    capsule: &Capsule,
    number: Option<usize>,
    discarding: Option<i64>,
) -> Result<&'a Entry> {
    let Some(number) = number else {
        let entry = discarding.and_then(|step| timeline.iter().find(|entry| entry.is_step(step)));
        return entry.ok_or_else(nothing_discarded);
    };
    timeline.iter().find(|entry| entry.step == Some(number)).ok_or_else(|| {
        let (count, id) =
            (timeline.iter().filter(|entry| entry.step.is_some()).count(), capsule.id());
        let message = phrase!(
            "there is no step {number}: task {id} has {count}",
            "não existe o passo {number}: a tarefa {id} tem {count}"
        );
        Error::new(ErrorKind::NotFound, message)
            .hint(phrase!("`rethread log {id}` numbers them.", "`rethread log {id}` os numera."))
    })
}

fn nothing_discarded() -> Error {
    let message = phrase!(
        "no step is known to have discarded uncommitted work there",
        "não consta que algum passo tenha descartado trabalho sem commit ali"
    );
    Error::new(ErrorKind::NotFound, message).hint(phrase!(
        "`rethread log` numbers the steps; name one with --before.",
        "`rethread log` numera os passos; indique um com --before."
    ))
}

/// What each file to restore held before `step`, and what the step left there where that is known.
/// They are the files of that step and of those taken back `together` with it. With a selection, they
/// are all its files that this step or a later one changed.
fn versions_around<'a>(
    task: &'a Task,
    (step, together): (&Entry, &[i64]),
    selection: &Selection,
) -> BTreeMap<&'a ProjectPath, (&'a Version, Option<&'a Version>)> {
    let is_wanted = |path: &ProjectPath, seq: i64| match selection.0.is_empty() {
        true => step.is_step(seq) || together.contains(&seq),
        false => selection.holds(path) && step.is_not_after(seq),
    };
    let changes = task.files.iter().flat_map(|(path, record)| {
        record.changes.iter().map(move |it| (it.step, path, &it.before, Some(&it.after)))
    });
    let discards = task.discarded.iter().map(|it| (it.step, &it.path, &it.version, None));
    let mut all: Vec<_> = discards.chain(changes).filter(|it| is_wanted(it.1, it.0)).collect();
    all.sort_by_key(|(seq, ..)| *seq);
    let mut versions = BTreeMap::new();
    for (seq, path, before, after) in all {
        let (_, left) = versions.entry(path).or_insert((before, after));
        *left = after.filter(|_| step.is_step(seq) || together.contains(&seq)).or(*left);
    }
    versions
}
