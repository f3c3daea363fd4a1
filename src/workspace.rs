//! What every stage starts from: a working tree, its store, the environment, and who is asking.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use crate::git::Repo;
use crate::hosts::{HOSTS, Host, Transcript};
use crate::model::error::{AtPath, Error, ErrorKind, Result};
use crate::model::id::JournalId;
use crate::model::path::ProjectPath;
use crate::model::phrase::Phrase;
use crate::model::status::Problem;
use crate::model::task::Task;
use crate::phrase;
use crate::store::Store;
use crate::system::env::Env;
use crate::system::executable;
use crate::system::files::{MAKE_PRIVATE, inside, is_open_to_others, resolve};

/// One working tree, and the store that it shares with the others.
#[derive(Clone, Debug)]
pub struct Workspace {
    pub repo: Repo,
    pub store: Store,
    pub env: Env,
    pub(crate) start: PathBuf,
    pub(crate) asker: Asker,
    pub(crate) on_progress: Option<fn(ImportProgress)>,
    /// The project's sessions, where the hosts' histories have been searched already.
    pub(crate) sessions: Option<Arc<[Located]>>,
}

/// A session in a host's history, with the worktree that it ran in.
#[derive(Clone)]
pub(crate) struct Located {
    pub host: &'static Host,
    pub transcript: Transcript,
    pub tree: Arc<Repo>,
}

impl Located {
    pub fn journal(&self) -> JournalId {
        JournalId::new(self.host.name(), &self.transcript.session)
    }
}

impl std::fmt::Debug for Located {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.transcript.fmt(f)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Asker {
    /// A person, unless the environment shows a host's variables.
    Shell,
    /// An agent that does not say which session it is.
    SomeAgent,
    Session(JournalId),
    /// `rethread run`, acting for the user once it has the consent that it needs.
    Supervisor,
}

/// How far the import of the hosts' transcripts has come.
#[derive(Clone, Copy, Debug)]
pub struct ImportProgress {
    pub elapsed: Duration,
    pub sessions: usize,
    pub sessions_read: usize,
    pub events: usize,
    pub is_over: bool,
}

impl Workspace {
    /// Opens the project that `folder` lies in. This creates nothing.
    pub fn open(folder: &Path, env: Env) -> Result<Self> {
        let start = resolve(&std::path::absolute(folder).at(folder)?);
        std::fs::read_dir(&start).at(folder)?;
        Self::in_repo(Repo::discover(&start), start, env)
    }

    pub(crate) fn in_repo(repo: Repo, start: PathBuf, env: Env) -> Result<Self> {
        let folder = repo.store_folder();
        // Outside git, we make the store private. One that others can open may have come in a
        // downloaded archive, and its journals could make us change files.
        if !repo.has_git() && is_open_to_others(&folder) {
            return Err(not_our_store(&folder));
        }
        if !folder.exists()
            && let Some(earlier) = repo.store_from_before_git()
        {
            // The store moves under `.git` after a `git init`. If two hooks race to move it, the
            // loser's error is harmless.
            std::fs::rename(earlier, &folder).ok();
        }
        Ok(Self {
            store: Store::open(folder)?,
            repo,
            env,
            start,
            asker: Asker::Shell,
            on_progress: None,
            sessions: None,
        })
    }

    /// The folder that we were asked in.
    pub fn folder(&self) -> &Path {
        &self.start
    }

    /// Treats every later request as an agent's, as the MCP server does.
    pub fn for_agent(self) -> Self {
        Self { asker: Asker::SomeAgent, ..self }
    }

    /// Has `listener` called often while the hosts' transcripts are imported.
    pub fn reporting_to(self, listener: fn(ImportProgress)) -> Self {
        Self { on_progress: Some(listener), ..self }
    }

    pub fn is_asked_by_agent(&self) -> bool {
        match self.asker {
            Asker::Shell => HOSTS.iter().any(|host| host.caller(&self.env).is_some()),
            Asker::SomeAgent | Asker::Session(_) => true,
            Asker::Supervisor => false,
        }
    }

    /// Whether we may write to the store. Outside git, only a command that must write creates it.
    pub fn may_record(&self) -> bool {
        !self.store.is_stand_in() && (self.repo.has_git() || self.store.exists())
    }

    /// The command by which an agent's shell runs us: `rethread`, or our full path if that is not
    /// on PATH.
    pub(crate) fn command(&self) -> String {
        executable::command(&self.env)
    }

    /// A path that the user typed, relative to the project.
    pub(crate) fn relative(&self, path: &Path) -> Result<ProjectPath> {
        let whole = self.start.join(path);
        let folder = whole.parent().and_then(|folder| inside(&self.repo.root, folder));
        folder.and_then(|folder| Some(folder.join(whole.file_name()?.to_str()?))).ok_or_else(|| {
            let path = path.display();
            Error::new(
                ErrorKind::Refused,
                phrase!(
                    "{path} is not a file in this project",
                    "{path} não é um arquivo deste projeto"
                ),
            )
            .hint(phrase!(
                "Give a path inside it, or name another project with -C.",
                "Indique um caminho dentro dele, ou outro projeto com -C."
            ))
        })
    }

    /// The worktree that `task` lives in, or this one if that is gone.
    pub fn tree_of(&self, task: &Task) -> Repo {
        self.repo.sibling(&task.worktree).unwrap_or_else(|| self.repo.clone())
    }

    /// Passes on a failed write, except in a hook, which logs the failure and still answers the
    /// agent.
    pub(crate) fn unless_in_hook(&self, written: Result<()>) -> Result<()> {
        match (written, &self.asker) {
            (Err(fault), Asker::Session(_)) => {
                self.store.note_fault(&fault.to_string()).ok();
                Ok(())
            }
            (written, _) => written,
        }
    }

    pub(crate) fn problem(&self, path: PathBuf, message: Phrase) -> Problem {
        let path = ProjectPath::of_any(&self.repo.root, &path).to_string();
        Problem { path, message, unreadable: false }
    }

    /// The problem of a file of the store that we may not read.
    pub(crate) fn denial(&self, path: PathBuf) -> Problem {
        let message = phrase!(
            "permission denied, so it was passed over; `sudo` may have left it",
            "permissão negada, então foi ignorado; o `sudo` pode tê-lo deixado"
        );
        self.problem(path, message)
    }
}

fn not_our_store(folder: &Path) -> Error {
    let folder = folder.display();
    let message = phrase!(
        "{folder} is not a private folder, so it may have come with a download; it was not read",
        "{folder} não é uma pasta privada e pode ter vindo em um download; ela não foi lida"
    );
    Error::new(ErrorKind::Refused, message).hint(phrase!(
        "Remove it or, if it is your own, make it private with `{MAKE_PRIVATE}`.",
        "Remova-a ou, se for sua, torne-a privada com `{MAKE_PRIVATE}`."
    ))
}
