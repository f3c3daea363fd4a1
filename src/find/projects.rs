//! Every project that a host's history or a noted store leads to.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use borsh::{BorshDeserialize, BorshSerialize};

use super::Folder;
use crate::git::Repo;
use crate::hosts::{HOSTS, HistoryCache, Host, Transcript};
use crate::load;
use crate::model::id::{JournalId, quick_hash};
use crate::store::{Store, UserCache};
use crate::system::env::Env;
use crate::system::files::{absent_is_none, resolve};
use crate::system::threads;
use crate::workspace::{Located, Workspace};

const ORIGINS: &str = "origins";

pub struct Projects {
    pub(super) sites: Vec<Site>,
    pub(super) cache: UserCache,
    pub(super) env: Env,
}

/// One project, with all its worktrees.
pub(super) struct Site {
    pub repo: Repo,
    pub folder: Folder,
    /// Each has the worktree that it ran in.
    pub sessions: Vec<Located>,
}

/// Where each session ran, so that its transcript is opened only once to learn that.
#[derive(Default, BorshSerialize, BorshDeserialize)]
struct Origins {
    history: HistoryCache,
    folders: Vec<String>,
    sessions: HashMap<u64, Origin>,
}

#[derive(Clone, Copy, BorshSerialize, BorshDeserialize)]
enum Origin {
    /// An index into the folders.
    In(u32),
    /// The transcript named no folder at this revision.
    Unnamed(u64),
}

impl Projects {
    pub fn find(env: &Env) -> Self {
        let cache = UserCache::open(env);
        let mut sites = BTreeMap::new();
        let noted = cache.noted_stores().into_iter().map(|root| (root, Vec::new()));
        for (folder, sessions) in sessions_by_folder(env, &cache).into_iter().chain(noted) {
            let tree = std::sync::Arc::new(Repo::discover(&folder));
            let site = sites.entry(tree.store_folder()).or_insert_with(|| Site::of(&tree));
            let located = |(host, transcript)| Located { host, transcript, tree: tree.clone() };
            site.sessions.extend(sessions.into_iter().map(located));
        }
        let mut sites: Vec<_> = sites.into_values().collect();
        drop_moved_sessions(&mut sites);
        let shelves: HashSet<_> =
            sites.iter().map(|it| cache.shelf(&it.repo.store_folder()).name().to_owned()).collect();
        for shelf in cache.shelves().iter().filter(|shelf| !shelves.contains(shelf.name())) {
            shelf.remove().ok();
        }
        Self { sites, cache, env: env.clone() }
    }

    /// All projects if that `is_asked`, or if `workspace` is outside a project: it has no git
    /// repository, no store and no format's files, and no session ran in it. Sessions do not make
    /// the home folder a project.
    pub fn around(workspace: &Workspace, is_asked: bool) -> Option<Self> {
        let projects = (is_asked || !is_marked(workspace)).then(|| Self::find(&workspace.env))?;
        let has_sessions = |site: &Site| site.repo == workspace.repo && !site.sessions.is_empty();
        (is_asked || is_home(workspace) || !projects.sites.iter().any(has_sessions))
            .then_some(projects)
    }
}

/// Whether [`Projects::around`] covers all projects unasked.
pub fn is_outside_project(workspace: &Workspace) -> bool {
    !is_marked(workspace) && (is_home(workspace) || Projects::around(workspace, false).is_some())
}

/// Makes the project known to later lists of all projects, if it has a store.
pub fn note_project(folder: &Path, env: &Env) {
    let repo = Repo::discover(folder);
    if repo.store_folder().is_dir() {
        UserCache::open(env).note_store(&main_tree(&repo).root);
    }
}

fn is_marked(workspace: &Workspace) -> bool {
    workspace.may_record() || load::has_format_state(workspace)
}

fn is_home(workspace: &Workspace) -> bool {
    workspace.env.home().is_some_and(|home| resolve(&home) == workspace.repo.root)
}

fn main_tree(tree: &Repo) -> Repo {
    tree.sibling("").unwrap_or_else(|| tree.clone())
}

impl Site {
    fn of(tree: &Repo) -> Self {
        let repo = main_tree(tree);
        let folder = match absent_is_none(fs::read_dir(&repo.root)) {
            Ok(Some(_)) => Folder::Present,
            Ok(None) => Folder::Missing,
            Err(_) => Folder::Unreadable,
        };
        Self { repo, folder, sessions: Vec::new() }
    }
}

/// A project's store moves with it. A session that some store holds is listed there, and not also
/// under the folder that is gone.
fn drop_moved_sessions(sites: &mut Vec<Site>) {
    let is_gone = |site: &Site| site.folder == Folder::Missing && !site.sessions.is_empty();
    if !sites.iter().any(is_gone) {
        return;
    }
    let stores = sites.iter().filter_map(|site| Store::open(site.repo.store_folder()).ok());
    let held: HashSet<JournalId> = stores.flat_map(|store| store.journal_ids()).collect();
    sites.retain_mut(|site| {
        !is_gone(site) || {
            site.sessions.retain(|session| !held.contains(&session.journal()));
            !site.sessions.is_empty()
        }
    });
}

type HostSession = (&'static Host, Transcript);

fn sessions_by_folder(env: &Env, cache: &UserCache) -> Vec<(PathBuf, Vec<HostSession>)> {
    let Origins { mut history, mut folders, sessions: known } =
        cache.read(ORIGINS).unwrap_or_default();
    let mut listed = Vec::new();
    for &host in HOSTS {
        listed.extend(host.all_transcripts(&mut history, env).into_iter().map(|it| (host, it)));
    }
    let key = |it: &Transcript| quick_hash((it.path.as_os_str(), &it.session));
    let mut origins: Vec<_> = listed.iter().map(|(_, it)| known.get(&key(it)).copied()).collect();
    let is_settled = |index: &usize| matches!(origins[*index], Some(Origin::In(_)));
    let open: Vec<_> = (0..listed.len()).filter(|index| !is_settled(index)).collect();
    let learnt = threads::filter_map(&open, |&index| {
        let (host, transcript) = &listed[index];
        let revision = host.revision(transcript);
        let is_same = matches!(origins[index], Some(Origin::Unnamed(seen)) if seen == revision);
        let folder = || host.transcript_folder(transcript).filter(|it| it.is_absolute());
        (!is_same).then(|| (index, revision, folder().map(|it| it.to_string_lossy().into_owned())))
    });
    if !learnt.is_empty() || known.len() != listed.len() {
        let mut numbers: HashMap<_, _> = folders.iter().cloned().zip(0..).collect();
        for (index, revision, folder) in learnt {
            origins[index] = Some(folder.map_or(Origin::Unnamed(revision), |folder| {
                Origin::In(*numbers.entry(folder).or_insert_with_key(|folder| {
                    folders.push(folder.clone());
                    folders.len() as u32 - 1
                }))
            }));
        }
        let keys = listed.iter().map(|(_, transcript)| key(transcript));
        let sessions = keys.zip(origins.iter().flatten().copied()).collect();
        cache.keep(ORIGINS, &Origins { history, folders: folders.clone(), sessions });
    }
    let mut groups: Vec<_> = folders.into_iter().map(|it| (it.into(), Vec::new())).collect();
    for (session, origin) in listed.into_iter().zip(origins) {
        if let Some(Origin::In(number)) = origin
            && let Some((_, sessions)) = groups.get_mut(number as usize)
        {
            sessions.push(session);
        }
    }
    groups.retain(|(_, sessions)| !sessions.is_empty());
    groups
}
