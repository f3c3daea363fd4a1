//! What a task in any project has changed, for a list that shows one task after another.

use std::path::{Path, PathBuf};

use super::{Coverage, Projects};
use crate::git::Repo;
use crate::load::{self, Board, FileDiff};
use crate::model::id::TaskId;
use crate::record::Reach;
use crate::workspace::Workspace;

/// It keeps the last project that it read, and makes no store in any other than its own.
pub struct Previews {
    workspace: Workspace,
    coverage: Coverage,
    projects: Option<Projects>,
    /// A store's folder, and its project if that could be read.
    last: Option<(PathBuf, Option<(Workspace, Board)>)>,
}

impl Previews {
    /// Reads nothing yet.
    pub fn new(workspace: &Workspace, coverage: Coverage) -> Self {
        Self { workspace: workspace.clone(), coverage, projects: None, last: None }
    }

    /// Empty if the task, or the `project` that it lives in, cannot be read.
    pub fn changes(&mut self, project: &Path, task: &TaskId) -> Vec<FileDiff> {
        let store = Repo::discover(project).store_folder();
        if self.last.as_ref().is_none_or(|(known, _)| *known != store) {
            self.last = Some((store.clone(), self.load(&store)));
        }
        let Some((_, Some((workspace, board)))) = &self.last else { return Vec::new() };
        let capsule = board.capsules.iter().find(|capsule| capsule.id() == task);
        capsule
            .map_or(Vec::new(), |it| load::diff(workspace, it, &load::ground(workspace, board, it)))
    }

    fn load(&mut self, store: &Path) -> Option<(Workspace, Board)> {
        if self.coverage == Coverage::ThisProject && store == self.workspace.repo.store_folder() {
            let board = load::board(&self.workspace, Reach::Everything).ok()?;
            return Some((self.workspace.clone(), board));
        }
        let projects = self.projects.get_or_insert_with(|| Projects::find(&self.workspace.env));
        let site = projects.sites.iter().find(|site| site.repo.store_folder() == store)?;
        projects.visit(site, |visit, _| visit.load()).0
    }
}
