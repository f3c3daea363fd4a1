//! What is worked out from a project's tasks, kept in the user's cache for as long as nothing that
//! it rests on has changed.

use std::collections::HashSet;

use borsh::{BorshDeserialize, BorshSerialize};

use super::Folder;
use super::projects::{Projects, Site};
use crate::load::{self, Board};
use crate::model::error::Result;
use crate::model::id::quick_hash;
use crate::model::status::{Problem, State};
use crate::phrase;
use crate::record::Reach;
use crate::store::{JournalCopies, Store, UserCache};
use crate::system::threads;
use crate::workspace::{Located, Workspace};

/// What the transcripts told, for a project that has no store to journal it in.
const JOURNALS: &str = "journals";

/// One thing that is made from each project's board.
pub(super) struct View<T> {
    pub name: &'static str,
    /// It also rests on what is committed.
    pub follows_git: bool,
    pub make: fn(&Workspace, &Board, Folder) -> T,
}

/// A view as it lies in the cache.
#[derive(BorshSerialize, BorshDeserialize)]
pub(super) struct Kept<T> {
    /// None if it may be out of date although no file has changed.
    pub mark: Option<u64>,
    pub value: T,
}

/// A project as it is now.
pub(super) struct Visit<'a> {
    site: &'a Site,
    pub shelf: UserCache,
    workspace: Workspace,
    has_store: bool,
}

impl Projects {
    /// Runs `job` in `site`. Whatever goes wrong there is only a problem of that project.
    pub(super) fn visit<R>(
        &self,
        site: &Site,
        job: impl FnOnce(&Visit, &mut Vec<Problem>) -> Result<R>,
    ) -> (Option<R>, Vec<Problem>) {
        let mut problems = Vec::new();
        let outcome = Visit::begin(self, site).and_then(|visit| job(&visit, &mut problems));
        let root = &site.repo.root;
        for problem in &mut problems {
            problem.path = root.join(&problem.path).to_string_lossy().into_owned();
            // Only a command in that project can set the file aside.
            problem.unreadable = false;
        }
        let message = match (site.folder, &outcome) {
            (Folder::Present, Ok(_)) => None,
            (Folder::Present, Err(error)) => Some((*error.message).clone()),
            // Where it has tasks, they carry the mark.
            (Folder::Missing, Ok(_)) if !site.sessions.is_empty() => None,
            (Folder::Missing, _) => Some(phrase!(
                "this project was deleted or moved",
                "este projeto foi apagado ou movido"
            )),
            (Folder::Unreadable, _) => Some(phrase!(
                "this project's folder cannot be read",
                "não é possível ler a pasta deste projeto"
            )),
        };
        let path = root.to_string_lossy().into_owned();
        problems.extend(message.map(|message| Problem { path, message, unreadable: false }));
        (outcome.ok(), problems)
    }

    /// What `job` gives in each project, in the order of their paths.
    pub(super) fn visit_all<R: Send>(
        &self,
        job: impl Fn(&Visit, &mut Vec<Problem>) -> Result<R> + Sync,
    ) -> (Vec<R>, Vec<Problem>) {
        let mut all = Vec::new();
        let visit = |site| (site, self.visit(site, &job));
        threads::stream(&self.sites, visit, |visited| {
            all.push(visited);
            std::ops::ControlFlow::Continue(())
        });
        all.sort_by_key(|&(site, _)| &site.repo.root);
        let (values, problems): (Vec<_>, Vec<_>) = all.into_iter().map(|(_, it)| it).unzip();
        (values.into_iter().flatten().collect(), problems.concat())
    }
}

impl<'a> Visit<'a> {
    fn begin(projects: &Projects, site: &'a Site) -> Result<Self> {
        let (repo, env) = (site.repo.clone(), projects.env.clone());
        let shelf = projects.cache.shelf(&repo.store_folder());
        let workspace = Workspace::in_repo(repo, site.repo.root.clone(), env)?;
        let has_store = site.folder == Folder::Present && workspace.store.exists();
        Ok(Self { site, shelf, workspace, has_store })
    }

    /// `view` as of now: from the cache if that is current, and otherwise from the board.
    pub fn get<T: BorshSerialize + BorshDeserialize>(
        &self,
        view: &View<T>,
        problems: &mut Vec<Problem>,
    ) -> Result<T> {
        let mark = self.mark(view)?;
        match mark.and_then(|_| self.shelf.read::<Kept<T>>(view.name)) {
            Some(kept) if kept.mark == mark => Ok(kept.value),
            _ => self.renew(view, mark, problems).map(|(value, _)| value),
        }
    }

    /// As [`get`](Self::get), with a store from which the project's journals can be read.
    pub fn get_with_store<T: BorshSerialize + BorshDeserialize>(
        &self,
        view: &View<T>,
        problems: &mut Vec<Problem>,
    ) -> Result<(T, Store)> {
        let mark = self.mark(view)?;
        let kept = mark.and_then(|_| self.shelf.read::<Kept<T>>(view.name));
        let store = || match self.has_store {
            true => Some(self.workspace.store.clone()),
            false => Some(self.workspace.store.stand_in(self.shelf.read(JOURNALS)?)),
        };
        match kept.filter(|kept| kept.mark == mark).and_then(|kept| Some((kept.value, store()?))) {
            Some(current) => Ok(current),
            None => self.renew(view, mark, problems),
        }
    }

    /// A number that changes with every file that `view` rests on. None if only reading can tell.
    pub fn mark<T>(&self, view: &View<T>) -> Result<Option<u64>> {
        let Workspace { repo, store, .. } = &self.workspace;
        if self.site.folder == Folder::Present && load::has_format_state(&self.workspace) {
            return Ok(None);
        }
        let revision = |Located { host, transcript, .. }: &Located| {
            quick_hash((&transcript.session, host.revision(transcript)))
        };
        let transcripts = self.site.sessions.iter().map(revision).fold(0, u64::wrapping_add);
        let journals = self.has_store.then(|| store.revision()).transpose()?;
        let trees = repo.worktrees();
        let tree = |it: &crate::git::Repo| (it.root.clone(), view.follows_git.then(|| it.index()));
        let trees: Vec<_> = trees.iter().map(tree).collect();
        Ok(Some(quick_hash((transcripts, journals, trees, self.site.folder))))
    }

    /// Makes `view` anew, and keeps it under `mark`, which must have been taken first.
    pub fn renew<T: BorshSerialize>(
        &self,
        view: &View<T>,
        mark: Option<u64>,
        problems: &mut Vec<Problem>,
    ) -> Result<(T, Store)> {
        let (workspace, mut board) = self.load()?;
        if self.site.folder != Folder::Present {
            board.problems.clear();
        }
        // A process may die, and a fault may be mended, with no change to what the mark covers.
        let is_settled = board.problems.is_empty()
            && board.unseen.is_empty()
            && board.capsules.iter().all(|capsule| capsule.state() != State::Running);
        let value = (view.make)(&workspace, &board, self.site.folder);
        let kept = Kept { mark: mark.filter(|_| is_settled), value };
        self.shelf.keep(view.name, &kept);
        problems.append(&mut board.problems);
        Ok((kept.value, workspace.store))
    }

    /// Changes no file of the project, and makes no store in it.
    pub fn load(&self) -> Result<(Workspace, Board)> {
        if self.has_store {
            self.shelf.discard(JOURNALS);
            return Ok((self.workspace.clone(), load::board(&self.workspace, Reach::Everything)?));
        }
        let mut earlier: JournalCopies = self.shelf.read(JOURNALS).unwrap_or_default();
        let size =
            |copies: &JournalCopies| (copies.len(), copies.values().map(|it| it.len()).sum());
        let before: (usize, usize) = size(&earlier);
        // What the user has deleted from a host's history does not live on here.
        let (mut sessions, is_forgotten) = (self.site.sessions.clone(), self.shelf.forgotten());
        sessions.retain(|session| !is_forgotten(&session.journal()));
        let listed: HashSet<_> = sessions.iter().map(Located::journal).collect();
        earlier.retain(|id, _| listed.contains(id));
        let workspace = Workspace {
            store: self.workspace.store.stand_in(earlier),
            sessions: Some(sessions.into()),
            ..self.workspace.clone()
        };
        let board = load::board(&workspace, Reach::Everything)?;
        let copies = workspace.store.copies();
        if size(&copies) != before || copies.is_empty() {
            self.shelf.keep(JOURNALS, &copies);
        }
        Ok((workspace, board))
    }
}
