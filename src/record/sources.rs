//! Which transcripts are this project's, and which of them may hold something new.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::Path;

use borsh::{BorshDeserialize, BorshSerialize};

use crate::git::Repo;
use crate::hosts::{self, HOSTS, HistoryCache, Host, Transcript};
use crate::model::error::Result;
use crate::model::event::EventSource;
use crate::model::fold::Ledger;
use crate::model::id::JournalId;
use crate::model::session::Session;
use crate::store::{Replay, Store};
use crate::system::files::{Stamp, resolve};
use crate::system::threads;
use crate::workspace::{Asker, Located, Workspace};

const DISCOVERY_CACHE: &str = "survey";

/// How much of the hosts' own history to read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    Journals,
    /// Also the transcripts of the caller and of sessions that stopped in a turn.
    OpenTurns,
    /// Also sessions that no hook has seen.
    Everything,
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
}

/// What the hosts' histories hold, as far as can be told without the ledger.
struct TranscriptListing {
    discovery: DiscoveryCache,
    trees: Vec<Repo>,
    /// The transcripts, without those that are known to be other projects'.
    transcripts: Vec<(&'static Host, JournalId, Transcript)>,
    stamps: Stamps,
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

/// The transcripts' files that have been looked at, by path.
type Stamps = HashMap<OsString, Option<Stamp>>;

impl DiscoveryCache {
    /// The folders that the project has left. One that is still there may be another project now.
    pub fn former_roots(&self) -> Vec<&Path> {
        self.roots.iter().map(Path::new).filter(|root| !root.exists()).collect()
    }
}

pub(crate) fn find_sources(workspace: &Workspace, reach: Reach) -> Result<Sources> {
    let stored = || {
        workspace
            .store
            .cached(DISCOVERY_CACHE)
            .and_then(|it| it.read(DISCOVERY_CACHE))
            .unwrap_or_default()
    };
    if reach != Reach::Everything {
        let replay = workspace.store.replay()?;
        let unread = known_sources(workspace, &replay.ledger, reach, &Stamps::new());
        let discovery = if unread.is_empty() { DiscoveryCache::default() } else { stored() };
        return Ok(Sources { replay, unread, discovery, discovery_changed: false });
    }
    if let Some(sessions) = &workspace.sessions {
        return given_sources(workspace, sessions);
    }
    let earlier: DiscoveryCache = stored();
    let replay = workspace.store.replay()?;
    let mut listing = list_transcripts(workspace, earlier.clone());
    let mut unread = known_sources(workspace, &replay.ledger, reach, &listing.stamps);
    let unseen = unseen_sources(&workspace.repo, &replay.ledger, &mut listing);
    unread.retain(|known| !unseen.contains_key(&known.id));
    unread.extend(unseen.into_values());
    let discovery = listing.discovery;
    Ok(Sources { replay, unread, discovery_changed: discovery != earlier, discovery })
}

fn given_sources(workspace: &Workspace, sessions: &[Located]) -> Result<Sources> {
    let replay = workspace.store.replay()?;
    let known = known_sources(workspace, &replay.ledger, Reach::Everything, &Stamps::new());
    let mut unread: HashMap<_, _> = known.into_iter().map(|it| (it.id.clone(), it)).collect();
    for session @ Located { host, transcript, tree } in sessions {
        let id = session.journal();
        if !replay.ledger.session(&id).is_some_and(|it| is_known_transcript(it, transcript)) {
            let (transcript, tree) = (transcript.clone(), Repo::clone(tree));
            unread.insert(id.clone(), Source { host, id, transcript, tree });
        }
    }
    let (unread, discovery) = (unread.into_values().collect(), DiscoveryCache::default());
    Ok(Sources { replay, unread, discovery, discovery_changed: false })
}

pub(crate) fn keep_discovery(store: &Store, discovery: &DiscoveryCache) {
    store.keep_cache(DISCOVERY_CACHE, DISCOVERY_CACHE, discovery);
}

/// The sessions in `ledger` whose transcript has changed since it was read.
fn known_sources(
    workspace: &Workspace,
    ledger: &Ledger,
    reach: Reach,
    stamps: &Stamps,
) -> Vec<Source> {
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
        let listed = stamps.get(transcript.path.as_os_str()).copied();
        let stamp = listed.unwrap_or_else(|| stamp_of(&transcript))?;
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
    let (mut transcripts, mut stamps) = (Vec::new(), Stamps::new());
    for &host in HOSTS {
        let listed = host.transcripts(&mut discovery.history, &roots, &workspace.env);
        for transcript in listed.into_iter().filter(|it| !discovery.history.is_foreign(it)) {
            stamps.entry(transcript.path.clone().into()).or_insert_with(|| stamp_of(&transcript));
            transcripts.push((host, JournalId::new(host.name(), &transcript.session), transcript));
        }
    }
    TranscriptListing { discovery, trees, transcripts, stamps }
}

/// The sessions whose transcript says that they ran in this project, where `ledger` does not have
/// that transcript or has an outdated path for it.
fn unseen_sources(
    repo: &Repo,
    ledger: &Ledger,
    listing: &mut TranscriptListing,
) -> HashMap<JournalId, Source> {
    let TranscriptListing { discovery, trees, transcripts, .. } = listing;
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
    let (mut sources, mut owners) = (HashMap::new(), HashMap::new());
    let unseen = threads::filter_map(transcripts, |listed @ (host, id, transcript)| {
        let is_seen = ledger.session(id).is_some_and(|it| is_known_transcript(it, transcript));
        let by_digest =
            || roots.iter().find(|it| host.ran_in(transcript, it.as_ref())).map(Into::into);
        (!is_seen)
            .then(|| Some((listed, host.transcript_folder(transcript).or_else(by_digest)?)))?
    });
    for (&(host, ref id, ref transcript), folder) in unseen {
        match *owners.entry(folder).or_insert_with_key(|it| owner_of(it)) {
            FolderOwner::Ours(tree) => {
                let (id, transcript, tree) = (id.clone(), transcript.clone(), tree.clone());
                sources.insert(id.clone(), Source { host, id, transcript, tree });
            }
            FolderOwner::Foreign => history.add_foreign(transcript),
            FolderOwner::Nested => {}
        }
    }
    sources
}

fn stamp_of(transcript: &Transcript) -> Option<Stamp> {
    Stamp::of_target(&transcript.path)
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
