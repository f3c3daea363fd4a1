//! GSD's state: milestones in `.gsd/` (GSD 2) and phases in `.planning/` (GSD 1).

mod expected_files;
mod handoff;
mod markup;
mod milestones;
mod planning;
mod skills;
mod state_tree;
mod summary;
#[cfg(test)]
mod tests;
mod verify_commands;

use self::state_tree::StateTree;
use super::{Format, Reading, Site, Writing};
use crate::model::error::{Error, ErrorKind, Result};
use crate::model::outline::{Outline, Update};
use crate::phrase;

const NAME: &str = "gsd";

pub struct Gsd;

impl Format for Gsd {
    fn name(&self) -> &'static str {
        NAME
    }

    fn read(&self, site: &Site) -> Reading {
        let tree = StateTree::of(site);
        let mut tasks = milestones::read(&tree);
        // A migration leaves `.planning/` behind, with plans that `.gsd/` now tracks.
        let migrated = milestones::is_present(&tree);
        let earlier = planning::read(&tree).into_iter();
        tasks.extend(earlier.filter(|task| !migrated || task.state.is_unfinished()));
        let tasks = tasks.into_iter().map(|task| tree.with_findings(task)).collect();
        Reading { tasks, problems: tree.into_problems() }
    }

    fn find(&self, site: &Site, name: &str) -> Option<Outline> {
        let (tree, name) = (StateTree::of(site), without_format(name));
        let found = milestones::find(&tree, name).or_else(|| planning::find(&tree, name));
        found.map(|task| tree.with_findings(task))
    }

    fn write(&self, site: &Site, task: &Outline, update: Update) -> Result<Writing> {
        if matches!(update, Update::Acted { .. }) {
            return Ok(Writing::default());
        }
        let (tree, id) = (StateTree::of(site), &task.id);
        let name = without_format(id.as_str());
        let writing = milestones::write(&tree, name, update);
        writing.or_else(|| planning::write(&tree, name, update)).unwrap_or_else(|| {
            let message = phrase!(
                "{id} is no longer in GSD's files",
                "{id} não está mais nos arquivos do GSD"
            );
            Err(Error::new(ErrorKind::NotFound, message).hint(phrase!(
                "Run `rethread status` to see the open tasks.",
                "Execute `rethread status` para ver as tarefas abertas."
            )))
        })
    }
}

/// `name` without the `gsd:` of an id.
fn without_format(name: &str) -> &str {
    let name = name.trim().trim_end_matches('/');
    name.split_once(':')
        .filter(|(format, _)| format.eq_ignore_ascii_case(NAME))
        .map_or(name, |n| n.1)
}
