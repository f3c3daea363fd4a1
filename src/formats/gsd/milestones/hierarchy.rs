//! A `.gsd/` folder's milestones, slices and tasks, and which of them is active.

use std::collections::{BTreeSet, HashSet};

use super::database::Database;
use super::units::{self, Unit, leading_id};
use crate::formats::gsd::markup;
use crate::formats::gsd::state_tree::{Entry, Folder, StateTree, gsd_home};
use crate::formats::markdown::Frontmatter;
use crate::system::files;

pub struct Hierarchy<'a> {
    pub tree: &'a StateTree<'a>,
    pub state: Folder,
    /// One folder under `phases/` holds all of a milestone's files.
    pub is_flat: bool,
    pub database: Option<Database<'a>>,
    pub milestones: Vec<Milestone>,
}

pub struct Milestone {
    pub unit: Unit,
    pub folder: Folder,
}

/// A milestone, with a slice and a task where there are any to work on.
pub struct Position<'a> {
    pub milestone: &'a Milestone,
    pub title: String,
    pub slices: Vec<Unit>,
    pub slice: Option<Slice>,
    pub task: Option<Unit>,
}

pub struct Slice {
    pub unit: Unit,
    pub folder: Folder,
    pub task_folder: Folder,
    /// The plan's file and text.
    pub plan: Option<(Entry, String)>,
    pub tasks: Vec<Unit>,
}

impl Position<'_> {
    /// `M001/S02/T01`, as far as it goes.
    pub fn name(&self) -> String {
        let units =
            [Some(&self.milestone.unit), self.slice.as_ref().map(|s| &s.unit), self.task.as_ref()];
        units.iter().flatten().map(|unit| unit.id.as_str()).collect::<Vec<_>>().join("/")
    }

    pub fn is_done(&self) -> bool {
        self.milestone.unit.is_done
            || self.slice.as_ref().is_some_and(|slice| slice.unit.is_done)
            || self.task.as_ref().is_some_and(|task| task.is_done)
    }
}

impl<'a> Hierarchy<'a> {
    pub fn of(tree: &'a StateTree<'a>) -> Option<Self> {
        let entry = tree.state.as_ref()?;
        if gsd_home(tree.site.env)
            .is_some_and(|home| files::resolve(&home) == tree.absolute(".gsd"))
        {
            return None;
        }
        let state = tree.open(entry);
        tree.check_state_file(&state);
        let phases = tree.subfolder(&state, "phases");
        let number = |entry: &Entry| entry.name().split('-').next()?.parse::<u16>().ok();
        let flat_id = |entry: &Entry| Some(format!("M{:03}", number(entry)?));
        let is_flat = phases.folders().any(|entry| number(entry).is_some());
        let parent = if is_flat { phases } else { tree.subfolder(&state, "milestones") };
        let database = Database::of(tree, &state);
        let mut hierarchy = Self { tree, state, is_flat, database, milestones: Vec::new() };

        let id_of = |entry: &Entry| {
            if is_flat { flat_id(entry) } else { Some(leading_id(entry.name(), 'M')?.0) }
        };
        let mut folders: Vec<(String, Folder)> =
            parent.folders().filter_map(|entry| Some((id_of(entry)?, tree.open(entry)))).collect();
        for unit in hierarchy.database.iter().flat_map(Database::milestones) {
            let folder = match folders.iter().position(|(id, _)| *id == unit.id) {
                Some(index) => folders.remove(index).1,
                None => Folder::empty(parent.join(&unit.id)),
            };
            hierarchy.milestones.push(Milestone { unit, folder });
        }
        let queue = tree.text_in(&hierarchy.state, "QUEUE-ORDER.json").unwrap_or_default();
        let order: Vec<String> = units::ids(&queue, 'M').collect();
        folders.sort_by_key(|(id, _)| {
            (order.iter().position(|queued| queued == id).unwrap_or(usize::MAX), id.clone())
        });
        for (id, folder) in folders {
            let unit = hierarchy.milestone_on_disk(&id, &folder);
            hierarchy.milestones.push(Milestone { unit, folder });
        }
        Some(hierarchy)
    }

    fn milestone_on_disk(&self, id: &str, folder: &Folder) -> Unit {
        let text = |suffix| self.tree.text(self.file(folder, &[id], suffix)?);
        let is_done = text("SUMMARY").is_some_and(|summary| !reports_failure(&summary));
        let context = if is_done { None } else { text("CONTEXT") }.unwrap_or_default();
        let depends = Frontmatter::of(&context).unwrap_or_default().list("depends_on");
        let is_empty = folder.files().next().is_none() && folder.get("slices").is_none();
        let is_shelved = is_empty || self.file(folder, &[id], "PARKED").is_some();
        Unit { is_done, is_shelved, depends, ..Unit::named(id) }
    }

    /// The files in `folder` of the unit that `ids` lead to, in the order in which GSD tries them.
    pub fn files<'f>(&self, folder: &'f Folder, ids: &[&str], suffix: &str) -> Vec<&'f Entry> {
        let number = |id: &&str| {
            format!("{:02}", id.get(1..).and_then(|n| n.parse::<u16>().ok()).unwrap_or(0))
        };
        let own = ids.last().copied().unwrap_or_default();
        if self.is_flat {
            let numbered = ids.iter().map(number).collect::<Vec<_>>().join("-");
            let named = if ids.len() > 1 { ids[1..].join("-") } else { own.to_owned() };
            return [numbered, named]
                .iter()
                .filter_map(|stem| folder.get(&format!("{stem}-{suffix}.md")))
                .collect();
        }
        let (start, bare) =
            (format!("{own}-").to_lowercase(), format!("{suffix}.md").to_lowercase());
        let rank = |entry: &Entry| {
            let name = entry.name().to_lowercase();
            match name.strip_prefix(&start) {
                Some(rest) if rest == bare => Some(0),
                Some(rest) => rest.strip_suffix(&bare)?.ends_with('-').then_some(1),
                None => (name == bare && ids.len() < 3).then_some(2),
            }
        };
        let mut found: Vec<_> =
            folder.files().filter_map(|entry| Some((rank(entry)?, entry))).collect();
        found.sort_by_key(|(rank, _)| *rank);
        found.into_iter().map(|(_, entry)| entry).collect()
    }

    pub fn file<'f>(&self, folder: &'f Folder, ids: &[&str], suffix: &str) -> Option<&'f Entry> {
        self.files(folder, ids, suffix).into_iter().next()
    }

    pub fn milestone(&self, id: &str) -> Option<&Milestone> {
        self.milestones.iter().find(|milestone| milestone.unit.id.eq_ignore_ascii_case(id))
    }

    pub fn active_milestone(&self) -> Option<&Milestone> {
        let is_done = |id: &String| self.milestone(id).is_some_and(|other| other.unit.is_done);
        let mut ready = self.milestones.iter().filter(|it| is_ready(&it.unit, is_done));
        // GSD names a worktree after the milestone that is worked on in it.
        let root = self.tree.site.root;
        let is_here = |it: &&Milestone| root.ends_with(format!("worktrees/{}", it.unit.id));
        ready.clone().find(is_here).or_else(|| ready.next())
    }

    /// The slices that have files of their own, each with the folder that holds them.
    pub fn slice_folders(&self, milestone: &Milestone) -> Vec<(String, Folder)> {
        if self.is_flat {
            let id = |entry: &Entry| match leading_id(entry.name(), 'S') {
                Some((id, _)) => Some(id),
                None => {
                    Some(format!("S{:02}", entry.name().split('-').nth(1)?.parse::<u16>().ok()?))
                }
            };
            let ids: BTreeSet<String> = milestone.folder.files().filter_map(id).collect();
            return ids.into_iter().map(|id| (id, milestone.folder.clone())).collect();
        }
        let parent = self.tree.subfolder(&milestone.folder, "slices");
        let slice = |entry: &Entry| Some((leading_id(entry.name(), 'S')?.0, self.tree.open(entry)));
        parent.folders().filter_map(slice).collect()
    }

    /// The slice and task named, whether or not a plan lists them; else the active ones.
    pub fn position<'p>(
        &self,
        milestone: &'p Milestone,
        slice: Option<&str>,
        task: Option<&str>,
    ) -> Position<'p> {
        let id = milestone.unit.id.as_str();
        let roadmap =
            self.file(&milestone.folder, &[id], "ROADMAP").and_then(|file| self.tree.text(file));
        let roadmap = roadmap.unwrap_or_default();
        let mut folders = self.slice_folders(milestone);
        let mut slices: Vec<Unit> =
            self.database.iter().flat_map(|database| database.slices(id)).collect();
        if slices.is_empty() {
            slices = units::slices(&roadmap);
            if slices.is_empty() {
                slices = folders.iter().map(|(id, _)| Unit::named(id)).collect();
            }
            for (slice, folder) in &folders {
                let is_summarised = self.file(folder, &[id, slice], "SUMMARY").is_some();
                slices
                    .iter_mut()
                    .filter(|unit| unit.id == *slice)
                    .for_each(|unit| unit.is_done |= is_summarised);
            }
        }
        let slice = choose(&slices, slice).map(|unit| {
            let folder = match folders.iter().position(|(id, _)| *id == unit.id) {
                Some(index) => folders.swap_remove(index).1,
                None => Folder::empty(milestone.folder.join(&format!("slices/{}", unit.id))),
            };
            self.slice(id, unit, folder)
        });
        let task = slice.as_ref().and_then(|slice| {
            let mut task = choose(&slice.tasks, task)?;
            let is_listed = slice.tasks.iter().any(|listed| listed.id == task.id);
            task.is_done |= !is_listed && self.task_file(id, slice, &task.id, "SUMMARY").is_some();
            Some(task)
        });
        let titles = [&milestone.unit.title, markup::title(&roadmap).unwrap_or_default()];
        let title =
            Unit::titled(id, titles.into_iter().find(|t| !t.is_empty()).unwrap_or_default()).title;
        Position { milestone, title, slices, slice, task }
    }

    fn slice(&self, milestone: &str, mut unit: Unit, folder: Folder) -> Slice {
        let file = self.file(&folder, &[milestone, &unit.id], "PLAN");
        let plan = file.and_then(|file| Some((file.clone(), self.tree.text(file)?)));
        let text = plan.as_ref().map_or("", |(_, text)| text);
        if unit.title.is_empty() {
            unit.title = Unit::titled(&unit.id, markup::title(text).unwrap_or_default()).title;
        }
        let rows: Vec<Unit> =
            self.database.iter().flat_map(|db| db.tasks(milestone, &unit.id)).collect();
        let mut listed = if rows.is_empty() { units::tasks(text) } else { Vec::new() };
        let task_folder =
            if self.is_flat { folder.clone() } else { self.tree.subfolder(&folder, "tasks") };
        let mut slice = Slice { unit, folder, task_folder, plan, tasks: rows };
        for task in &mut listed {
            task.is_done |= self.task_file(milestone, &slice, &task.id, "SUMMARY").is_some();
        }
        slice.tasks.append(&mut listed);
        slice
    }

    pub fn task_file<'s>(
        &self,
        milestone: &str,
        slice: &'s Slice,
        task: &str,
        suffix: &str,
    ) -> Option<&'s Entry> {
        self.file(&slice.task_folder, &[milestone, &slice.unit.id, task], suffix)
    }
}

/// The unit named; else the first that is open and waits on no other.
fn choose(units: &[Unit], named: Option<&str>) -> Option<Unit> {
    if let Some(id) = named {
        return Some(
            units.iter().find(|unit| unit.id == id).cloned().unwrap_or_else(|| Unit::named(id)),
        );
    }
    let open: HashSet<&String> = units
        .iter()
        .filter(|unit| !unit.is_done && !unit.is_shelved)
        .map(|unit| &unit.id)
        .collect();
    units.iter().find(|unit| is_ready(unit, |id| !open.contains(id))).cloned()
}

fn is_ready(unit: &Unit, is_done: impl Fn(&String) -> bool) -> bool {
    !unit.is_done && !unit.is_shelved && unit.depends.iter().all(is_done)
}

/// GSD also writes a milestone's summary when it gives up on it.
fn reports_failure(summary: &str) -> bool {
    let status = Frontmatter::of(summary).unwrap_or_default().get("status").unwrap_or_default();
    match status.to_lowercase().as_str() {
        "active" | "pending" | "blocked" | "failed" | "failure" | "incomplete" => true,
        "complete" | "done" | "skipped" | "closed" => false,
        _ => {
            let summary = summary.to_ascii_lowercase();
            summary.lines().any(|line| line.starts_with("# blocker"))
                || ["verification failed", "auto-mode recovery failed"]
                    .iter()
                    .any(|w| summary.contains(w))
        }
    }
}
