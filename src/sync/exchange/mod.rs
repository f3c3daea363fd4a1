//! One visit to a remote: what it holds, what of that is new here, and what it lacks of ours.

mod send;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use borsh::{BorshDeserialize, BorshSerialize};

pub use self::send::Sent;
use super::erasures::Erasures;
use super::unpack::{ReceivedFile, Unpacker};
use super::wire::{FileKind, FileName, MAX_FILE_BYTES, is_hex, is_plausible, too_large};
use crate::git::{Mirror, NAMESPACE, Object, Remote, Repo};
use crate::model::error::{AtPath, Result};
use crate::model::id::{TaskId, digest};
use crate::model::phrase::Phrase;
use crate::model::session::Sessions;
use crate::model::status::Problem;
use crate::model::text::one_line;
use crate::model::time::Time;
use crate::phrase;
use crate::store::{Store, is_older};
use crate::system::{self, files};

const MIRRORS: &str = "sync/remotes";
/// How much is read from the mirror at once.
const BATCH_BYTES: u64 = 32 * 1024 * 1024;

pub struct Exchange<'a> {
    store: &'a Store,
    mirror: Mirror<'a>,
    key: String,
    machine: String,
    seen: RemoteState,
    changed: bool,
    /// What was refused, by name.
    pub problems: Vec<Problem>,
    /// The mirror has held a task that is now forgotten, so it is removed on closing.
    pub mirror_holds_forgotten: bool,
}

/// What we know of a remote. It goes with its mirror, and losing both costs only time.
#[derive(Default, BorshSerialize, BorshDeserialize)]
struct RemoteState {
    refs: BTreeMap<String, MachineRef>,
    /// The keys of the tasks that have yet to be taken in.
    unread: BTreeSet<String>,
    /// How many commits our ref has gained since its history began.
    depth: u32,
}

/// One machine's ref.
#[derive(Default, BorshSerialize, BorshDeserialize)]
struct MachineRef {
    tip: String,
    files: BTreeMap<String, Object>,
}

/// Names a remote by where it is, so that consent does not pass to another behind the same name.
pub fn remote_key(remote: &Remote) -> String {
    digest(&[remote.urls.as_bytes()], 16)
}

/// Removes the mirrors that were made before `cutoff`. The next sync fetches anew.
pub fn drop_mirrors(store: &Store, cutoff: Time) -> Result<()> {
    let is_old = |path: &PathBuf| {
        !path.join("git/HEAD").exists() || is_older(&path.join("git/HEAD"), cutoff)
    };
    store.files_in(MIRRORS).filter(is_old).try_for_each(|path| {
        // The state is removed first, so that a mirror which is only half removed is never taken
        // for whole.
        files::remove_all(&path.join("seen")).and_then(|()| files::remove_all(&path))
    })
}

impl<'a> Exchange<'a> {
    /// Fetches. The caller holds the `sync` lock until [`close`](Self::close).
    pub fn open(store: &'a Store, repo: &'a Repo, remote: &'a Remote) -> Result<Self> {
        let key = remote_key(remote);
        let folder = store.folder().join(MIRRORS).join(&key);
        let (busy, seen) = (folder.join("busy"), read_state::<RemoteState>(&folder.join("seen")));
        // A git that was killed may have left locks and half a pack.
        let seen = seen.filter(|_| !busy.exists());
        if seen.is_none() {
            files::remove_all(&folder)?;
            std::fs::create_dir_all(&folder).at(&folder)?;
        }
        std::fs::write(&busy, "").at(&busy)?;
        let mut exchange = Self {
            store,
            mirror: repo.mirror(remote, folder.join("git"))?,
            key,
            machine: store.machine()?,
            changed: seen.is_none(),
            seen: seen.unwrap_or_default(),
            problems: Vec::new(),
            mirror_holds_forgotten: false,
        };
        exchange.refresh().map(|()| exchange)
    }

    fn refresh(&mut self) -> Result<()> {
        let mut earlier = std::mem::take(&mut self.seen.refs);
        for (machine, tip) in self.mirror.fetch()? {
            let mut machine_ref = earlier.remove(&machine).unwrap_or_default();
            if machine_ref.tip != tip {
                let listed = is_hex(&machine, 12).then(|| self.mirror.list(&tip).ok()).flatten();
                let Some(files) = listed else {
                    self.problems.push(refusal(&machine, "", not_ours()));
                    continue;
                };
                let added =
                    files.iter().filter(|(path, it)| machine_ref.files.get(*path) != Some(it));
                let removed =
                    machine_ref.files.iter().filter(|(path, _)| !files.contains_key(*path));
                let names = added.chain(removed).filter_map(|(path, _)| FileName::parse(path));
                self.seen.unread.extend(names.map(|name| name.key.to_owned()));
                let strays = files.keys().filter(|path| FileName::parse(path).is_none()).take(20);
                self.problems.extend(strays.map(|path| refusal(&machine, path, not_ours())));
                (machine_ref, self.changed) = (MachineRef { tip, files }, true);
            }
            self.seen.refs.insert(machine, machine_ref);
        }
        self.changed |= !earlier.is_empty();
        Ok(())
    }

    /// The tombstones on the remote that `erasures` lacks: each task's key, and the epoch.
    pub fn tombstones(&self, erasures: &Erasures) -> BTreeMap<String, i64> {
        let (mut found, now) = (BTreeMap::new(), system::now());
        for (_, _, name, _) in self.files(|path| path.contains(".forgotten.")) {
            if name.epoch > erasures.forgotten(name.key) && is_plausible(name.epoch, now) {
                let latest = found.entry(name.key.to_owned()).or_default();
                *latest = name.epoch.max(*latest);
            }
        }
        found
    }

    /// The key of each task that the remote holds, and whether this machine has sent it.
    pub fn tasks(&self, erasures: &Erasures) -> Vec<(String, bool)> {
        let held = self
            .files(|_| true)
            .filter(|it| it.2.kind == FileKind::Task && !is_void(&it.2, erasures));
        held.map(|(from, _, name, _)| (name.key.to_owned(), from == self.machine)).collect()
    }

    /// Writes what is new into the store, and returns the tasks that it concerns.
    pub fn receive(
        &mut self,
        root: &Path,
        sessions: &Sessions,
        erasures: &Erasures,
    ) -> Result<Vec<TaskId>> {
        if self.seen.unread.is_empty() {
            return Ok(Vec::new());
        }
        let own = sessions.iter().filter(|(id, _)| !id.has_arrived());
        let local = own.map(|(id, session)| (id.alias(), session.last_seq)).collect();
        let (store, machine, now) = (self.store, &self.machine, system::now());
        let unpacker = Unpacker { store, root, erasures, local, machine, now };
        let (mut wanted, mut problems) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
        let is_unread =
            |path: &str| path.get(3..19).is_some_and(|it| self.seen.unread.contains(it));
        for (from, path, name, object) in self.files(is_unread) {
            let is_ours_still = from == machine
                && (name.epoch >= erasures.epoch(name.key) || name.kind == FileKind::Changes);
            match object.bytes {
                _ if name.kind == FileKind::Forgotten
                    || is_void(&name, erasures)
                    || is_ours_still => {}
                Some(..=MAX_FILE_BYTES) => {
                    wanted.entry(name.key).or_default().push((from, path, name, object))
                }
                Some(_) => problems.push(refusal(from, path, too_large())),
                None => problems.push(refusal(from, path, not_ours())),
            }
        }
        let (mut news, mut unread) = (Vec::new(), BTreeSet::new());
        let mut wanted = wanted.into_iter().peekable();
        while wanted.peek().is_some() {
            let (mut batch, mut bytes) = (Vec::new(), 0);
            while let Some((key, files)) = wanted.next_if(|_| bytes < BATCH_BYTES) {
                bytes += files.iter().filter_map(|(.., object)| object.bytes).sum::<u64>();
                batch.push((key, files));
            }
            let objects: Vec<_> = batch.iter().flat_map(|(_, it)| it).map(|it| it.3).collect();
            let mut contents = self.mirror.read(&objects)?.into_iter();
            for (key, files) in batch {
                let deliver = |((machine, path, name, _), content)| ReceivedFile {
                    machine,
                    path,
                    name,
                    content,
                };
                let received: Vec<_> = files.into_iter().zip(&mut contents).map(deliver).collect();
                let unpacked = unpacker.unpack(key, &received)?;
                for (index, reason) in unpacked.refusals {
                    problems.push(refusal(received[index].machine, received[index].path, reason));
                }
                news.extend(unpacked.news);
                unread.extend(unpacked.retry.then(|| key.to_owned()));
            }
        }
        drop(wanted);
        self.problems.append(&mut problems);
        (self.seen.unread, self.changed) = (unread, true);
        Ok(news)
    }

    /// The well-named files of all refs whose paths `pick` takes.
    fn files(
        &self,
        pick: impl Fn(&str) -> bool,
    ) -> impl Iterator<Item = (&str, &str, FileName<'_>, &Object)> {
        let refs = self.seen.refs.iter();
        let all = refs.flat_map(|(from, it)| it.files.iter().map(move |file| (from, file)));
        all.filter(move |(_, (path, _))| pick(path))
            .filter_map(|(from, (path, it))| Some((&**from, &**path, FileName::parse(path)?, it)))
    }

    pub fn close(self) -> Result<Vec<Problem>> {
        let folder = self.store.folder().join(MIRRORS).join(&self.key);
        if self.mirror_holds_forgotten {
            return drop_mirrors(self.store, Time(i64::MAX)).map(|()| self.problems);
        }
        if self.changed {
            write_state(&folder.join("seen"), &self.seen)?;
        }
        files::remove_all(&folder.join("busy")).map(|()| self.problems)
    }
}

fn is_void(name: &FileName, erasures: &Erasures) -> bool {
    name.kind != FileKind::Forgotten && name.epoch < erasures.forgotten(name.key)
}

fn refusal(machine: &str, path: &str, message: Phrase) -> Problem {
    let place = format!("{NAMESPACE}{machine}:{path}");
    Problem { path: one_line(place.trim_end_matches(':'), 200), message, unreadable: false }
}

fn not_ours() -> Phrase {
    phrase!(
        "it was refused: this release writes nothing of the kind",
        "foi recusado: esta versão não grava nada desse tipo"
    )
}

/// Cached state opens with this. Another release ignores it, because it may pack differently or
/// accept what this one refused.
const RELEASE: &str = concat!(env!("CARGO_PKG_VERSION"), "\n");

fn read_state<T: BorshDeserialize>(path: &Path) -> Option<T> {
    borsh::from_slice(std::fs::read(path).ok()?.strip_prefix(RELEASE.as_bytes())?).ok()
}

fn write_state(path: &Path, state: &impl BorshSerialize) -> Result<()> {
    let mut stored = RELEASE.as_bytes().to_vec();
    borsh::to_writer(&mut stored, state).at(path)?;
    files::replace_private(path, &stored)
}
