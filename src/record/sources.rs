//! Which transcripts are this project's, and which of them may hold something new.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use borsh::{BorshDeserialize, BorshSerialize};

use crate::git::Repo;
use crate::hosts::{self, HOSTS, HistoryCache, Host, Transcript};
use crate::model::error::Result;
use crate::model::event::EventSource;
use crate::model::fold::Ledger;
use crate::model::id::{JournalId, quick_hash};
use crate::model::session::Session;
use crate::store::{FEW_SESSIONS, Replay, Store};
use crate::system::files::{Stamp, resolve};
use crate::system::threads;
use crate::workspace::{Asker, Located, Workspace};

const DISCOVERY_CACHE: &str = "survey";
/// Holds a sorted number for each transcript, as it was when it was last imported. The recent part of
/// the ledger cannot tell that of the sessions which it has left out.
const IMPORTED_CACHE: &str = "imported";

/// How much of the hosts' own history to read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    Journals,
    /// Also the transcripts of the caller and of sessions that stopped in a turn.
    OpenTurns,
    /// Also sessions that no hook has seen.
    Everything,
}

/// How much of the ledger is wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    Whole,
    /// Its recent part will do.
    Recent,
}

/// A transcript to import, with its session and the worktree that the session ran in.
pub(crate) struct Source {
    pub host: &'static Host,
    pub id: JournalId,
    pub transcript: Transcript,
    pub tree: Repo,
}

/// What earlier searches of the hosts' histories found out, kept so that the next is faster.
#[derive(Clone, Default, PartialEq, BorshSerialize, BorshDeserialize)]
pub(crate) struct DiscoveryCache {
    /// Every folder that the project or one of its worktrees was seen in.
    roots: Vec<String>,
    history: HistoryCache,
}

/// The journals, and the transcripts that may know more than they do.
pub(crate) struct Sources {
    pub replay: Replay,
    pub unread: Vec<Source>,
    pub discovery: DiscoveryCache,
    /// The cache has changed, and should be written back.
    pub discovery_changed: bool,
    /// What to give [`keep_imported`] once all that is unread has been imported.
    pub marks: Option<Vec<u64>>,
}

/// What the hosts' histories hold, as far as can be told without the ledger.
struct TranscriptListing {
    discovery: DiscoveryCache,
    trees: Vec<Repo>,
    /// The transcripts, without those that are known to be other projects'.
    transcripts: Vec<(&'static Host, Transcript)>,
}

/// Which project a folder belongs to.
#[derive(Clone, Copy)]
enum FolderOwner<'a> {
    Ours(&'a Repo),
    /// Another project inside this one. It is not cached as foreign, since removing its `.git`
    /// makes it ours.
    Nested,
    Foreign,
}

impl DiscoveryCache {
    /// The folders that the project has left. One that is still there may be another project now.
    pub fn former_roots(&self) -> Vec<&Path> {
        self.roots.iter().map(Path::new).filter(|root| !root.exists()).collect()
    }
}

pub(crate) fn find_sources(workspace: &Workspace, reach: Reach, extent: Extent) -> Result<Sources> {
    let store = &workspace.store;
    if let Some(sessions) = workspace.sessions.as_ref().filter(|_| reach == Reach::Everything) {
        return given_sources(workspace, sessions);
    }
    let replay = if extent == Extent::Recent { store.replay_recent() } else { store.replay() }?;
    let mut unread = known_sources(workspace, &replay.ledger, reach);
    let stored = || cached::<DiscoveryCache>(store, DISCOVERY_CACHE);
    if reach != Reach::Everything {
        let discovery = if unread.is_empty() { DiscoveryCache::default() } else { stored() };
        return Ok(Sources { replay, unread, discovery, discovery_changed: false, marks: None });
    }
    let earlier = stored();
    let mut listing = list_transcripts(workspace, earlier.clone());
    let is_long =
        replay.ledger.left_out_until.is_some() || listing.transcripts.len() > FEW_SESSIONS;
    let imported =
        (extent == Extent::Recent && is_long).then(|| cached::<Vec<u64>>(store, IMPORTED_CACHE));
    let marks = imported.as_ref().map(|imported| {
        let marks = threads::map(&listing.transcripts, mark_of);
        if replay.ledger.left_out_until.is_some() {
            let mut is_new = marks.iter().map(|mark| imported.binary_search(mark).is_err());
            listing.transcripts.retain(|_| is_new.next() == Some(true));
        }
        marks
    });
    let (unseen, nested) = unseen_sources(&workspace.repo, &replay.ledger, &mut listing);
    let marks = marks.map(|mut marks| {
        marks.retain(|mark| !nested.contains(mark));
        marks.sort_unstable();
        marks
    });
    let marks = marks.filter(|marks| Some(marks) != imported.as_ref());
    unread.retain(|known| !unseen.contains_key(&known.id));
    unread.extend(unseen.into_values());
    let discovery = listing.discovery;
    Ok(Sources { replay, unread, discovery_changed: discovery != earlier, discovery, marks })
}

/// A number that changes with the transcript.
fn mark_of((host, transcript): &(&Host, Transcript)) -> u64 {
    quick_hash((transcript.path.as_os_str(), &transcript.session, host.revision(transcript)))
}

fn cached<T: BorshDeserialize + Default>(store: &Store, name: &str) -> T {
    store.cached(name).and_then(|it| it.read(name)).unwrap_or_default()
}

fn given_sources(workspace: &Workspace, sessions: &[Located]) -> Result<Sources> {
    let replay = workspace.store.replay()?;
    let known = known_sources(workspace, &replay.ledger, Reach::Everything);
    let mut unread: HashMap<_, _> = known.into_iter().map(|it| (it.id.clone(), it)).collect();
    for session @ Located { host, transcript, tree } in sessions {
        let id = session.journal();
        if !replay.ledger.session(&id).is_some_and(|it| is_known_transcript(it, transcript)) {
            let (transcript, tree) = (transcript.clone(), Repo::clone(tree));
            unread.insert(id.clone(), Source { host, id, transcript, tree });
        }
    }
    let (unread, discovery) = (unread.into_values().collect(), DiscoveryCache::default());
    Ok(Sources { replay, unread, discovery, discovery_changed: false, marks: None })
}

pub(crate) fn keep_discovery(store: &Store, discovery: &DiscoveryCache) {
    store.keep_cache(DISCOVERY_CACHE, DISCOVERY_CACHE, discovery);
}

pub(crate) fn keep_imported(store: &Store, marks: &Vec<u64>) {
    store.keep_cache(IMPORTED_CACHE, IMPORTED_CACHE, marks);
}

/// The sessions in `ledger` whose transcript has changed since it was read.
fn known_sources(workspace: &Workspace, ledger: &Ledger, reach: Reach) -> Vec<Source> {
    let is_wanted = |id: &JournalId, session: &Session| match reach {
        Reach::Journals => false,
        Reach::OpenTurns => {
            let is_caller = matches!(&workspace.asker, Asker::Session(caller) if caller == id);
            is_caller || session.is_busy() || session.owes_transcript
        }
        Reach::Everything => true,
    };
    let source = |&(id, session): &(&JournalId, &Session)| {
        let (host, transcript) = (hosts::named(id.host())?, transcript_of(id, session)?);
        let stamp = Stamp::of_target(&transcript.path)?;
        if !host.may_have_news(&transcript, stamp, &session.cursor, session.last_read.value) {
            return None;
        }
        let tree = workspace
            .repo
            .sibling(&session.whereabouts.worktree)
            .unwrap_or_else(|| workspace.repo.clone());
        Some(Source { host, id: id.clone(), transcript, tree })
    };
    let wanted: Vec<_> = ledger.each_session().filter(|(id, it)| is_wanted(id, it)).collect();
    threads::filter_map(&wanted, source)
}

fn list_transcripts(workspace: &Workspace, mut discovery: DiscoveryCache) -> TranscriptListing {
    let trees = workspace.repo.worktrees();
    for root in trees.iter().map(|tree| tree.root.to_string_lossy().into_owned()) {
        if !discovery.roots.contains(&root) {
            discovery.roots.push(root);
            discovery.history = HistoryCache::default();
        }
    }
    let roots = trees.iter().map(|it| &*it.root).chain(discovery.former_roots());
    let roots: Vec<_> = roots.map(Path::to_owned).collect();
    let mut transcripts = Vec::new();
    for &host in HOSTS {
        let listed = host.transcripts(&mut discovery.history, &roots, &workspace.env).into_iter();
        transcripts
            .extend(listed.filter(|it| !discovery.history.is_foreign(it)).map(|it| (host, it)));
    }
    TranscriptListing { discovery, trees, transcripts }
}

/// The sessions whose transcript says that they ran in this project, where `ledger` does not have
/// that transcript or has an outdated path for it. Also gives the marks of nested projects' sessions.
fn unseen_sources(
    repo: &Repo,
    ledger: &Ledger,
    listing: &mut TranscriptListing,
) -> (HashMap<JournalId, Source>, HashSet<u64>) {
    let TranscriptListing { discovery, trees, transcripts } = listing;
    let former: Vec<_> = discovery.former_roots().into_iter().map(Path::to_owned).collect();
    let DiscoveryCache { roots, history } = discovery;
    let owner_of = |folder: &Path| {
        let (folder, found) = (resolve(folder), Repo::discover(folder));
        match trees.iter().find(|tree| **tree == found) {
            Some(tree) => FolderOwner::Ours(tree),
            None if former.iter().any(|it| folder.starts_with(it)) => FolderOwner::Ours(repo),
            None if roots.iter().any(|it| folder.starts_with(it)) => FolderOwner::Nested,
            None => FolderOwner::Foreign,
        }
    };
    let (mut sources, mut owners, mut nested) = (HashMap::new(), HashMap::new(), HashSet::new());
    let unseen = threads::filter_map(transcripts, |listed @ (host, transcript)| {
        let id = JournalId::new(host.name(), &transcript.session);
        let is_seen = ledger.session(&id).is_some_and(|it| is_known_transcript(it, transcript));
        let by_digest =
            || roots.iter().find(|it| host.ran_in(transcript, it.as_ref())).map(Into::into);
        (!is_seen)
            .then(|| Some((listed, id, host.transcript_folder(transcript).or_else(by_digest)?)))?
    });
    for (listed @ &(host, ref transcript), id, folder) in unseen {
        match *owners.entry(folder).or_insert_with_key(|it| owner_of(it)) {
            FolderOwner::Ours(tree) => {
                let (transcript, tree) = (transcript.clone(), tree.clone());
                sources.insert(id.clone(), Source { host, id, transcript, tree });
            }
            FolderOwner::Foreign => history.add_foreign(transcript),
            FolderOwner::Nested => drop(nested.insert(mark_of(listed))),
        }
    }
    (sources, nested)
}

/// Whether the session's record still points to the right file. A transcript may be moved, and a
/// session may go on in a newer file with no hook to say so.
fn is_known_transcript(session: &Session, transcript: &Transcript) -> bool {
    session.whereabouts.transcript.as_deref().map(Path::new).is_some_and(|known| {
        let is_newer = session.whereabouts.event_source == EventSource::Transcript
            && known.file_name() < transcript.path.file_name();
        known.as_os_str() == transcript.path.as_os_str() || !is_newer && known.exists()
    })
}

pub(crate) fn transcript_of(id: &JournalId, session: &Session) -> Option<Transcript> {
    let path = session.whereabouts.transcript.as_ref()?.into();
    Some(Transcript { session: id.session().to_owned(), path })
}
