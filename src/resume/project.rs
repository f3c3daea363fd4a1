//! A thin front to the stages, for programs that use rethread as a library.

use std::borrow::Cow;
use std::path::Path;

use super::{
    Board, Drift, Entry, FileDiff, Finish, Finished, Fit, LaunchRequest, Restart, RestartPlan,
    SaveRequest, Saved, TakeUp, Taken,
};
use crate::hosts::Launched;
use crate::model::capsule::Capsule;
use crate::model::error::Result;
use crate::system::env::Env;
use crate::workspace::Workspace;
use crate::{actions, deliver, load, write};

/// One working tree, and the record of the tasks in it.
#[derive(Clone, Debug)]
pub struct Project(Workspace);

impl Project {
    /// Opens the project that `folder` lies in. This creates nothing.
    pub fn open(folder: &Path, env: Env) -> Result<Self> {
        Workspace::open(folder, env).map(Self)
    }

    /// Loads every task from the journals, the hosts' histories and the formats' files.
    pub fn board(&self) -> Result<Board> {
        write::recovered_board(&self.0)
    }

    /// The task that a user who names none most likely means.
    pub fn best_fit<'a>(&self, board: &'a Board) -> Fit<'a> {
        load::best_fit(&self.0.repo, board)
    }

    /// The task that `name` means: an id or its start, a format's position, or a session's id.
    pub fn find<'a>(&self, board: &'a Board, name: &str) -> Result<Cow<'a, Capsule>> {
        load::task_named(&self.0, board, name)
    }

    /// How the live project differs from what the task last saw.
    pub fn ground(&self, board: &Board, capsule: &Capsule) -> Drift {
        load::ground(&self.0, board, capsule)
    }

    /// The text that a resuming agent gets. This changes nothing.
    pub fn brief(&self, board: &Board, capsule: &Capsule, drift: &Drift) -> String {
        deliver::resume_brief(&self.0, board, capsule, drift)
    }

    /// Continues the task `name`: returns its brief, and binds the calling session to it.
    pub fn take_up(&self, name: &str, request: &TakeUp) -> Result<Taken> {
        deliver::take_up(&self.0, name, request)
    }

    /// The command that opens an agent on the task. The task counts as running from now until this
    /// process ends, so run the command in its place.
    pub fn launch(&self, name: &str, request: &LaunchRequest) -> Result<Launched> {
        deliver::launch(&self.0, name, request)
    }

    /// All that was said and done on the task, in order.
    pub fn timeline(&self, board: &Board, capsule: &Capsule) -> Result<Vec<Entry>> {
        load::timeline(&self.0.store, board, capsule)
    }

    /// What the task has changed in each of its files.
    pub fn diff(&self, capsule: &Capsule, drift: &Drift) -> Vec<FileDiff> {
        load::diff(&self.0, capsule, drift)
    }

    /// What a restart would do. This changes nothing outside the store.
    pub fn plan_restart(
        &self,
        board: &Board,
        capsule: &Capsule,
        request: &Restart,
    ) -> Result<RestartPlan> {
        actions::plan_restart(&self.0, board, capsule, request)
    }

    /// Carries out `previewed`, unless the files have changed since that plan was made.
    pub fn restart(&self, name: &str, request: &Restart, previewed: &RestartPlan) -> Result<()> {
        actions::restart(&self.0, name, request, previewed)
    }

    /// Sets the task aside, and leaves its files as they are.
    pub fn discard(&self, name: &str, take_over: bool) -> Result<()> {
        actions::discard(&self.0, name, take_over)
    }

    /// Saves a capsule.
    pub fn save(&self, request: &SaveRequest) -> Result<Saved> {
        actions::save(&self.0, request)
    }

    /// Verifies the task, commits it if asked to, and marks it done.
    pub fn finish(&self, name: &str, request: &Finish) -> Result<Finished> {
        actions::finish(&self.0, name, request)
    }
}
