//! Reads tasks and their changes on other threads, so that no key waits for a disk or for git.

use std::ops::ControlFlow;
use std::path::Path;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread;

use rethread::find::{self, Batch, Coverage, Previews};
use rethread::load::FileDiff;
use rethread::model::error::Result;
use rethread::workspace::Workspace;

use super::TaskKey;

pub(super) enum News {
    Rows(Batch),
    /// No more rows will come.
    Read(Result<()>),
    Changes(TaskKey, Vec<FileDiff>),
}

/// Dropping it ends its threads, each after the project that it is reading.
pub(super) struct Feed {
    sender: Sender<News>,
    news: Receiver<News>,
    wanted: Sender<TaskKey>,
}

impl Feed {
    pub fn new(workspace: &Workspace, coverage: Coverage) -> Self {
        let ((sender, news), (wanted, requests)) = (channel(), channel::<TaskKey>());
        let (mut previews, answers) = (Previews::new(workspace, coverage), sender.clone());
        thread::spawn(move || {
            while let Ok(first) = requests.recv() {
                // The user has already moved past all but the last.
                let task = requests.try_iter().last().unwrap_or(first);
                let changes = previews.changes(Path::new(&task.0), &task.1);
                answers.send(News::Changes(task, changes)).ok();
            }
        });
        Self { sender, news, wanted }
    }

    pub fn read_rows(&self, workspace: &Workspace, coverage: Coverage) {
        let (workspace, sender) = (workspace.clone(), self.sender.clone());
        thread::spawn(move || {
            let outcome = find::stream_rows(&workspace, coverage, |batch| {
                let is_heard = sender.send(News::Rows(batch)).is_ok();
                if is_heard { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            });
            sender.send(News::Read(outcome)).ok();
        });
    }

    pub fn read_changes(&self, task: TaskKey) {
        self.wanted.send(task).ok();
    }

    pub fn wait(&self) -> News {
        self.news.recv().unwrap_or(News::Read(Ok(())))
    }

    pub fn arrived(&self) -> Vec<News> {
        self.news.try_iter().collect()
    }
}
