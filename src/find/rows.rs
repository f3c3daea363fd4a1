//! The rows of one project or of all, at once or as they become known.

use std::collections::{HashMap, HashSet};
use std::ops::ControlFlow;
use std::path::PathBuf;

use serde_json::Value;

use super::projects::{Projects, Site};
use super::views::{Kept, View};
use super::{Filter, Folder, Row, TaskReport, Words};
use crate::load::{self, Board, Scope};
use crate::model::capsule::Capsule;
use crate::model::error::Result;
use crate::model::status::{Problem, State};
use crate::store::UserCache;
use crate::system::threads;
use crate::workspace::Workspace;
use crate::write;

// Only the views that ask what is uncommitted run git, which costs more than all the rest.
const LISTED: View<Vec<Row>> = View {
    name: "list",
    follows_git: false,
    make: |_, board, folder| board.capsules.iter().map(|it| row_in(folder, it)).collect(),
};
const LISTED_REPORTS: View<Vec<(Row, String)>> = View {
    name: "list-json",
    follows_git: false,
    make: |_, board, folder| {
        board.capsules.iter().map(|it| with_report(row_in(folder, it), it)).collect()
    },
};
const CURRENT: View<Vec<(Row, String)>> = View {
    name: "status",
    follows_git: true,
    make: |workspace, board, folder| {
        let rows = weighed(workspace, board, folder).into_iter();
        let current = rows.filter(|(row, _)| {
            row.has_work_left || matches!(row.state, State::Running | State::Planned)
        });
        current.map(|(row, capsule)| with_report(row, capsule)).collect()
    },
};
const WITH_WORDS: View<Vec<Row>> = View {
    name: "picker",
    follows_git: true,
    make: |workspace, board, folder| {
        let rows = weighed(workspace, board, folder).into_iter();
        rows.map(|(row, capsule)| Row { words: Words::of(capsule), ..row }).collect()
    },
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coverage {
    ThisProject,
    AllProjects,
}

/// All the rows of one project, done and discarded ones included, with the best fit first.
#[derive(Clone, Debug)]
pub struct Batch {
    /// Stands for the project. A batch replaces any earlier one that has the same key.
    pub key: PathBuf,
    pub rows: Vec<Row>,
    pub problems: Vec<Problem>,
}

/// Hands `take` the rows that the cache has, at once, and then those of each project that has
/// changed, as it is read. It returns when all are current, or when `take` breaks.
pub fn stream_rows(
    workspace: &Workspace,
    coverage: Coverage,
    mut take: impl FnMut(Batch) -> ControlFlow<()>,
) -> Result<()> {
    let cache = UserCache::open(&workspace.env);
    let own = cache.shelf(&workspace.repo.store_folder());
    let shelves = match coverage {
        Coverage::ThisProject => vec![own.clone()],
        Coverage::AllProjects => cache.shelves(),
    };
    let batch =
        |shelf: &UserCache, rows, problems| Batch { key: shelf.name().to_owned(), rows, problems };
    let mut marks = HashMap::new();
    for shelf in &shelves {
        let Some(Kept { mark, value }) = shelf.read(WITH_WORDS.name) else { continue };
        marks.insert(shelf.name(), mark);
        if take(batch(shelf, value, Vec::new())).is_break() {
            return Ok(());
        }
    }
    if coverage == Coverage::ThisProject {
        // The order depends on who asks, so the board is always loaded.
        let board = write::recovered_board(workspace)?;
        let value = (WITH_WORDS.make)(workspace, &board, Folder::Present);
        let kept = Kept { mark: None, value };
        own.keep(WITH_WORDS.name, &kept);
        let _ = take(batch(&own, kept.value, board.problems.clone()));
        return Ok(());
    }
    let projects = Projects::find(&workspace.env);
    let shelf_of = |site: &Site| cache.shelf(&site.repo.store_folder());
    let present: HashSet<_> =
        projects.sites.iter().map(|site| shelf_of(site).name().to_owned()).collect();
    for shelf in shelves.iter().filter(|shelf| !present.contains(shelf.name())) {
        if take(batch(shelf, Vec::new(), Vec::new())).is_break() {
            return Ok(());
        }
    }
    let read = |site| {
        let (rows, problems) = projects.visit(site, |visit, problems| {
            let mark = visit.mark(&WITH_WORDS)?;
            let is_shown = mark.is_some() && marks.get(visit.shelf.name()) == Some(&mark);
            if is_shown && site.folder == Folder::Present {
                return Ok(None);
            }
            visit.get(&WITH_WORDS, problems).map(Some)
        });
        Some(batch(&shelf_of(site), rows.unwrap_or(Some(Vec::new()))?, problems))
    };
    threads::stream(&projects.sites, read, |it| it.map_or(ControlFlow::Continue(()), &mut take));
    Ok(())
}

impl Projects {
    /// The tasks of all projects, with unfinished work first.
    pub fn rows(&self, scope: Scope, filter: &Filter) -> (Vec<Row>, Vec<Problem>) {
        if scope == Scope::Current {
            let (rows, problems) = self.gather(&CURRENT, |(row, _)| row, scope, filter);
            return (rows.into_iter().map(|(row, _)| row).collect(), problems);
        }
        self.gather(&LISTED, |row| row, scope, filter)
    }

    /// As [`rows`](Self::rows), with each task as the JSON of its [`TaskReport`].
    pub fn reports(&self, scope: Scope, filter: &Filter) -> (Vec<Value>, Vec<Problem>) {
        let view = if scope == Scope::Current { &CURRENT } else { &LISTED_REPORTS };
        let (rows, problems) = self.gather(view, |(row, _)| row, scope, filter);
        (threads::filter_map(&rows, |(_, json)| serde_json::from_str(json).ok()), problems)
    }

    fn gather<T: borsh::BorshSerialize + borsh::BorshDeserialize + Send>(
        &self,
        view: &View<Vec<T>>,
        row_of: fn(&T) -> &Row,
        scope: Scope,
        filter: &Filter,
    ) -> (Vec<T>, Vec<Problem>) {
        let is_kept =
            |row: &Row| (scope == Scope::All || !row.state.is_closed()) && filter.keeps(row);
        let (found, problems) = self.visit_all(|visit, problems| visit.get(view, problems));
        let mut all = Vec::with_capacity(found.iter().map(Vec::len).sum());
        all.extend(found.into_iter().flatten().filter(|it| is_kept(row_of(it))));
        all.sort_by_cached_key(|it| row_of(it).order());
        (all, problems)
    }
}

fn row_in(folder: Folder, capsule: &Capsule) -> Row {
    Row { folder, ..Row::of(capsule) }
}

fn with_report(row: Row, capsule: &Capsule) -> (Row, String) {
    let report = TaskReport { folder: row.folder, ..capsule.into() };
    (row, serde_json::to_string(&report).unwrap_or_default())
}

/// Every task, the best fit first, with uncommitted changes counted as work left.
fn weighed<'a>(workspace: &Workspace, board: &'a Board, folder: Folder) -> Vec<(Row, &'a Capsule)> {
    let has_git = folder == Folder::Present && workspace.repo.has_git();
    let row = |capsule: &'a Capsule| {
        let mut row = row_in(folder, capsule);
        if has_git {
            row.has_work_left = board.has_work_left(&workspace.repo, capsule);
        }
        (row, capsule)
    };
    load::in_scope(workspace, board, Scope::All).into_iter().map(row).collect()
}
