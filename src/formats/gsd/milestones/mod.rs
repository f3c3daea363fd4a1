//! GSD 2: finds the continue files in `.gsd/`, and the work that each belongs to.

mod auto_mode;
mod database;
mod describe;
mod hierarchy;
mod units;
mod write;

use self::hierarchy::{Hierarchy, Milestone, Position};
use self::units::{ids, leading_id};
use super::handoff::{Handoff, because_finished};
use super::markup;
use super::state_tree::{Entry, StateTree};
use crate::formats::{Writing, file_time};
use crate::model::error::Result;
use crate::model::outline::{Outline, Update};
use crate::model::phrase::Phrase;
use crate::model::status::State;
use crate::phrase;

/// The name of work that belongs to no milestone.
const UNPLACED: &str = "project";

/// Something to work on, with the continue files that speak of it, best first.
struct Work<'a> {
    position: Option<Position<'a>>,
    handoffs: Vec<Handoff>,
}

impl Work<'_> {
    fn name(&self) -> String {
        self.position.as_ref().map_or(UNPLACED.to_owned(), Position::name)
    }
}

pub fn is_present(tree: &StateTree) -> bool {
    let state = tree.state.as_ref().map(|entry| tree.open(entry)).unwrap_or_default();
    ["milestones", "phases"].iter().any(|name| state.get(name).is_some())
}

pub fn read(tree: &StateTree) -> Vec<Outline> {
    let Some(hierarchy) = Hierarchy::of(tree) else { return Vec::new() };
    let mut works = paused(&hierarchy);
    if let Some(active) =
        hierarchy.active_milestone().map(|milestone| hierarchy.position(milestone, None, None))
    {
        let slice_of = |position: &Position| {
            (position.milestone.unit.id.clone(), position.slice.as_ref().map(|s| s.unit.id.clone()))
        };
        if !works
            .iter()
            .flat_map(|work| &work.position)
            .any(|position| slice_of(position) == slice_of(&active))
        {
            works.push(Work { position: Some(active), handoffs: Vec::new() });
        }
    }
    let mut tasks: Vec<Outline> = works.iter().map(|work| describe::of(&hierarchy, work)).collect();
    tasks.sort_by_key(|task| task.state == State::Planned);
    tasks
}

pub fn find(tree: &StateTree, name: &str) -> Option<Outline> {
    let hierarchy = Hierarchy::of(tree)?;
    Some(describe::of(&hierarchy, &named(&hierarchy, name)?))
}

/// None if `name` is no work of this generation's.
pub fn write(tree: &StateTree, name: &str, update: Update) -> Option<Result<Writing>> {
    let hierarchy = Hierarchy::of(tree)?;
    let mut work = named(&hierarchy, name)?;
    // If `name` is a slice or milestone that has gained tasks since, the update is still for `name`
    // and not for its first task.
    if let Some(position) = work.position.as_mut().filter(|position| position.name() != name) {
        position.task = None;
        position.slice = position.slice.take().filter(|_| name.contains('/'));
    }
    Some(write::of(&hierarchy, &work, update))
}

fn named<'p>(hierarchy: &'p Hierarchy, name: &str) -> Option<Work<'p>> {
    let mut works = paused(hierarchy);
    let wanted = format!("{}/", name.to_lowercase());
    let fits = |work: &Work| {
        let own = format!("{}/", work.name().to_lowercase());
        own.starts_with(&wanted)
            || own.contains(&format!("/{wanted}"))
            || work.handoffs.iter().any(|h| h.file.is_named(name))
    };
    if let Some(index) = works.iter().position(fits) {
        return Some(works.swap_remove(index));
    }
    let mut parts = name.split('/').peekable();
    let milestone = match parts.next_if(|part| leading_id(part, 'M').is_some()) {
        Some(id) => hierarchy.milestone(id)?,
        None => hierarchy.active_milestone()?,
    };
    let mut next_id = |kind| {
        let part =
            parts.next_if(|part| leading_id(part, kind).is_some_and(|(_, rest)| rest.is_empty()));
        part.map(str::to_uppercase)
    };
    let (slice, task) = (next_id('S'), next_id('T'));
    let position = hierarchy.position(milestone, slice.as_deref(), task.as_deref());
    let has_slice = |id: &String| position.slices.iter().any(|unit| unit.id == *id);
    let has_task = |id: &String| {
        position.slice.iter().flat_map(|slice| &slice.tasks).any(|unit| unit.id == *id)
    };
    if parts.next().is_some() || !slice.iter().all(has_slice) || !task.iter().all(has_task) {
        return None;
    }
    // A task that was finished in GSD may have left its continue file, now stale, to be removed.
    let files = position
        .slice
        .iter()
        .flat_map(|s| hierarchy.files(&s.folder, &[&milestone.unit.id, &s.unit.id], "CONTINUE"));
    let handoffs = files.filter_map(|file| Handoff::read(hierarchy.tree, file));
    let handoffs = handoffs
        .filter(|handoff| {
            position.is_done() && task.is_some() && stated(handoff, "task", 'T') == task
        })
        .collect();
    Some(Work { position: Some(position), handoffs })
}

/// The work that has a continue file, latest first. Stale files are reported.
fn paused<'p>(hierarchy: &'p Hierarchy) -> Vec<Work<'p>> {
    let tree = hierarchy.tree;
    let loose =
        ["continue.md", "HANDOFF.md"].into_iter().filter_map(|name| hierarchy.state.get(name));
    let mut files: Vec<(Entry, Option<&Milestone>, Option<String>)> =
        loose.map(|file| (file.clone(), None, None)).collect();
    let mut leftovers = Vec::new();
    for milestone in hierarchy.milestones.iter().filter(|milestone| !milestone.unit.is_shelved) {
        let id = milestone.unit.id.as_str();
        let mut own: Vec<_> = hierarchy
            .files(&milestone.folder, &[id], "CONTINUE")
            .into_iter()
            .map(|file| (file.clone(), None))
            .collect();
        for (slice, folder) in hierarchy.slice_folders(milestone) {
            let found = hierarchy.files(&folder, &[id, &slice], "CONTINUE");
            own.extend(found.into_iter().map(|file| (file.clone(), Some(slice.clone()))));
        }
        if milestone.unit.is_done {
            leftovers.extend(own.into_iter().map(|(file, _)| (file, id)));
        } else {
            files.extend(own.into_iter().map(|(file, slice)| (file, Some(milestone), slice)));
        }
    }
    // GSD never deletes these files, so an old project has dozens.
    if let Some((file, id)) = leftovers.pop() {
        let more = leftovers.len();
        let others = phrase!(
            "(as are those of {more} more such files)",
            "(assim como os de mais {more} arquivos)"
        );
        let why = if more == 0 { because_finished(id) } else { because_finished(id).then(&others) };
        tree.stale(&file.path, &why);
        Handoff::read(tree, &file)
            .into_iter()
            .for_each(|it| it.pass_over(tree, because_finished(id)));
    }

    let read = |(file, milestone, slice)| Some((Handoff::read(tree, &file)?, milestone, slice));
    let handoffs: Vec<(Handoff, _, _)> = files.into_iter().filter_map(read).collect();
    let mut handoffs = file_time::latest_first(handoffs, |(handoff, ..)| Some(&handoff.saved));
    handoffs.sort_by_key(|(handoff, ..)| handoff.is_stub);
    let mut works: Vec<Work> = Vec::new();
    for (handoff, milestone, slice) in handoffs {
        let mut work = match locate(hierarchy, &handoff, milestone, slice) {
            Ok(position) => Work { position, handoffs: Vec::new() },
            Err(why) => {
                handoff.pass_over(tree, why);
                continue;
            }
        };
        match works.iter_mut().find(|known| known.name() == work.name()) {
            Some(known) => {
                let better = known.handoffs.first().map_or("", |better| &better.file.path);
                handoff.pass_over(tree, phrase!("{better} replaces it", "{better} o substitui"));
                known.handoffs.push(handoff);
            }
            None => {
                work.handoffs.push(handoff);
                works.push(work);
            }
        }
    }
    works
}

/// The id that a handoff gives in its frontmatter, or else in its title.
fn stated(handoff: &Handoff, key: &str, kind: char) -> Option<String> {
    let title = || markup::title(&handoff.text).filter(|_| !handoff.has(key));
    ids(handoff.get(key).or_else(title)?, kind).next()
}

/// Where the work of a handoff is, given where the file lies; or why the file is stale.
fn locate<'p>(
    hierarchy: &'p Hierarchy,
    handoff: &Handoff,
    milestone: Option<&'p Milestone>,
    slice: Option<String>,
) -> std::result::Result<Option<Position<'p>>, Phrase> {
    if let Some(why) = handoff.closed() {
        return Err(why);
    }
    let milestone = milestone.or_else(|| hierarchy.milestone(&stated(handoff, "milestone", 'M')?));
    let slice = slice.or_else(|| stated(handoff, "slice", 'S'));
    let task = stated(handoff, "task", 'T');
    let position = milestone
        .or(hierarchy.active_milestone())
        .map(|m| hierarchy.position(m, slice.as_deref(), task.as_deref()));
    if let Some(position) = position.as_ref().filter(|position| position.is_done()) {
        return Err(because_finished(&position.name()));
    }

    // A file that names no task, slice or milestone is overtaken by any that is finished later.
    let mut summaries: Vec<Entry> = Vec::new();
    if milestone.is_none() {
        let done = hierarchy.milestones.iter().filter(|other| other.unit.is_done);
        summaries.extend(
            done.filter_map(|m| hierarchy.file(&m.folder, &[&m.unit.id], "SUMMARY")).cloned(),
        );
    }
    if let Some(position) = position.as_ref().filter(|_| task.is_none()) {
        let id = position.milestone.unit.id.as_str();
        if slice.is_none() {
            let folders = hierarchy.slice_folders(position.milestone);
            summaries.extend(
                folders
                    .iter()
                    .filter_map(|(s, folder)| hierarchy.file(folder, &[id, s], "SUMMARY"))
                    .cloned(),
            );
        }
        if let Some(slice) = &position.slice {
            summaries.extend(
                slice
                    .tasks
                    .iter()
                    .filter_map(|t| hierarchy.task_file(id, slice, &t.id, "SUMMARY"))
                    .cloned(),
            );
        }
    }
    handoff.overtaken(hierarchy.tree, &summaries).map_or(Ok(position), Err)
}
