//! Which transcripts are this project's, and which of them may hold something new.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use borsh::{BorshDeserialize, BorshSerialize};

use crate::hosts::{self, Foreign, HOSTS, Host, Transcript};
use crate::model::event::Witness;
use crate::model::fold::Ledger;
use crate::model::id::JournalId;
use crate::model::session::Session;
use crate::repo::Repo;
use crate::resume::loading::board::transcript_of;
use crate::resume::project::Asker;
use crate::resume::{Project, Reach};
use crate::system::files::{self, resolve};
use crate::system::threads;

pub(crate) struct Source {
    pub host: &'static dyn Host,
    pub id: JournalId,
    pub transcript: Transcript,
    pub tree: Repo,
}

/// What earlier looks at the hosts' histories have learnt.
#[derive(Clone, Default, PartialEq, BorshSerialize, BorshDeserialize)]
pub(crate) struct Survey {
    /// Every folder that the project or one of its worktrees was seen in.
    roots: Vec<String>,
    foreign: Foreign,
}

impl Survey {
    /// The folders that the project has left. One that is still there may be another project now.
    pub fn former_roots(&self) -> Vec<&Path> {
        self.roots.iter().map(Path::new).filter(|root| !root.exists()).collect()
    }
}

impl Project {
    pub(crate) fn last_survey(&self) -> Survey {
        borsh::from_slice(&fs::read(self.store.cache_path("survey")).unwrap_or_default())
            .unwrap_or_default()
    }

    /// Without it the next look is only slower.
    pub(crate) fn keep_survey(&self, survey: &Survey) {
        if let (true, Ok(bytes)) = (self.store.exists(), borsh::to_vec(survey)) {
            files::replace(&self.store.cache_path("survey"), &bytes, Some(0o600)).ok();
        }
    }

    /// The sessions in `ledger` whose transcript has changed since it was read.
    pub(crate) fn known_sources(&self, ledger: &Ledger, reach: Reach) -> Vec<Source> {
        let is_wanted = |id: &JournalId, session: &Session| match reach {
            Reach::Journals => false,
            Reach::OpenTurns => {
                let is_caller = matches!(&self.asker, Asker::Session(caller) if caller == id);
                is_caller || session.is_busy() || session.owes_transcript
            }
            Reach::Everything => true,
        };
        let source = |&(id, session): &(&JournalId, &Session)| {
            let (host, transcript) = (hosts::named(id.host())?, transcript_of(id, session)?);
            if !host.may_have_news(&transcript, &session.cursor, session.last_read.value) {
                return None;
            }
            let tree =
                self.repo.sibling(&session.seat.worktree).unwrap_or_else(|| self.repo.clone());
            Some(Source { host, id: id.clone(), transcript, tree })
        };
        let wanted: Vec<_> = ledger.each_session().filter(|(id, it)| is_wanted(id, it)).collect();
        threads::map(&wanted, source).into_iter().flatten().collect()
    }

    /// The sessions that ran in this project by their own account, and whose transcript `ledger`
    /// does not know or has lost sight of.
    pub(crate) fn unseen_sources(
        &self,
        ledger: &Ledger,
        survey: &mut Survey,
    ) -> HashMap<JournalId, Source> {
        let trees = self.repo.worktrees();
        for root in trees.iter().map(|tree| tree.root.to_string_lossy().into_owned()) {
            if !survey.roots.contains(&root) {
                survey.roots.push(root);
                survey.foreign = Foreign::default();
            }
        }
        let former: Vec<_> = survey.former_roots().into_iter().map(Path::to_owned).collect();
        let roots: Vec<_> = trees.iter().map(|it| it.root.clone()).chain(former.clone()).collect();
        let place = |folder: &Path| {
            let (folder, found) = (resolve(folder), Repo::discover(folder));
            match trees.iter().find(|tree| **tree == found) {
                Some(tree) => Place::Ours(tree),
                None if former.iter().any(|it| folder.starts_with(it)) => Place::Ours(&self.repo),
                None if survey.roots.iter().any(|it| folder.starts_with(it)) => Place::Nested,
                None => Place::Foreign,
            }
        };
        let (mut sources, mut places) = (HashMap::new(), HashMap::new());
        let mut foreign = std::mem::take(&mut survey.foreign);
        for &host in HOSTS {
            let id_of = |transcript: &Transcript| JournalId::new(host.name(), &transcript.session);
            let is_seen = |transcript: &Transcript| {
                ledger.sessions.get(&id_of(transcript)).is_some_and(|it| is_seated(it, transcript))
            };
            let mut unseen = host.transcripts_besides(&mut foreign, &roots, &self.env);
            unseen.retain(|transcript| !foreign.holds_session(transcript) && !is_seen(transcript));
            let folders = threads::map(&unseen, |transcript| host.transcript_folder(transcript));
            for (transcript, folder) in unseen.into_iter().zip(folders) {
                match folder.map(|it| *places.entry(it).or_insert_with_key(|it| place(it))) {
                    Some(Place::Ours(tree)) => {
                        let (id, tree) = (id_of(&transcript), tree.clone());
                        sources.insert(id.clone(), Source { host, id, transcript, tree });
                    }
                    Some(Place::Foreign) => foreign.add_session(&transcript),
                    Some(Place::Nested) | None => {}
                }
            }
        }
        survey.foreign = foreign;
        sources
    }
}

/// A transcript may be moved, and a session may go on in a newer file with no hook to say so.
fn is_seated(session: &Session, transcript: &Transcript) -> bool {
    session.seat.transcript.as_deref().map(Path::new).is_some_and(|known| {
        let is_newer = session.seat.witness == Witness::Transcript
            && known.file_name() < transcript.path.file_name();
        known.as_os_str() == transcript.path.as_os_str() || !is_newer && known.exists()
    })
}

/// Whose a folder is.
#[derive(Clone, Copy)]
enum Place<'a> {
    Ours(&'a Repo),
    /// Another project's inside this one, which a `git init` or its undoing may change.
    Nested,
    Foreign,
}
