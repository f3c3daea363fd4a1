//! Pushes this machine's tasks, and takes forgotten ones off the remote.

use std::collections::{BTreeMap, BTreeSet};

use borsh::{BorshDeserialize, BorshSerialize};

use super::{Exchange, MachineRef, is_void, read_state, remote_key, write_state};
use crate::git::{FileChange, Object, Remote};
use crate::model::error::Result;
use crate::model::id::TaskId;
use crate::model::status::Problem;
use crate::model::task::Task;
use crate::store::Store;
use crate::sync::wire::{FileKind, FileName, MAX_FILE_BYTES, too_large};
use crate::sync::{Erasures, Outgoing, Packer};

const SENT: &str = "sync/sent";
/// A ref starts a new history after this many commits, so that old versions leave the remote.
const MAX_HISTORY: u32 = 200;

/// What was last pushed to one remote, by task.
#[derive(Default, BorshSerialize, BorshDeserialize)]
pub struct Sent(BTreeMap<TaskId, SentTask>);

#[derive(Clone, BorshSerialize, BorshDeserialize)]
struct SentTask {
    fingerprint: u64,
    /// None if there was nothing to say.
    path: Option<String>,
    last_act: i64,
}

impl Sent {
    pub fn all(store: &Store) -> Vec<Self> {
        store.files_in(SENT).filter_map(|path| read_state(&path)).collect()
    }

    pub fn to(store: &Store, remote: &Remote) -> Self {
        read_state(&store.folder().join(SENT).join(remote_key(remote))).unwrap_or_default()
    }

    pub fn tasks(&self) -> impl Iterator<Item = &TaskId> {
        self.0.keys()
    }

    /// Whether others know of `task` but lack one of our acts on it, such as `done`.
    pub fn owes(&self, task: &Task) -> bool {
        match self.0.get(&task.id) {
            Some(sent_task) => sent_task.last_act < last_own_act(task),
            None => !task.work_by_machine().is_empty() && last_own_act(task) > 0,
        }
    }

    pub fn holds(&self, task: &TaskId) -> bool {
        self.0.contains_key(task)
    }
}

impl Exchange<'_> {
    /// Makes our ref hold the present state of `tasks`, and returns those that it lacked.
    pub fn send(
        &mut self,
        packer: &Packer,
        tasks: &[Outgoing],
        erasures: &Erasures,
    ) -> Result<Vec<TaskId>> {
        let index = self.store.folder().join(SENT).join(&self.key);
        let (before, mut sent) = (read_state::<Sent>(&index).unwrap_or_default(), Sent::default());
        let empty = MachineRef::default();
        let machine_ref = self.seen.refs.get(&self.machine).unwrap_or(&empty);
        let (mut stale, mut wanted, mut news) =
            (Vec::new(), RefChanges::default(), BTreeSet::new());
        for outgoing in tasks {
            let (id, fingerprint) = (&outgoing.task.id, outgoing.fingerprint);
            let is_there =
                |it: &&SentTask| it.path.iter().all(|path| machine_ref.files.contains_key(path));
            match before.0.get(id).filter(|it| it.fingerprint == fingerprint).filter(is_there) {
                Some(sent_task) => drop(sent.0.insert(id.clone(), sent_task.clone())),
                None => stale.push(outgoing),
            }
            if outgoing.carried.is_some() || outgoing.task.closing.is_some() {
                let carried = outgoing.carried.as_ref().filter(|it| !it.files.is_empty());
                let content = carried.and_then(|it| serde_json::to_vec(it).ok());
                let name = FileName {
                    key: &id.key(),
                    epoch: erasures.epoch(&id.key()),
                    kind: FileKind::Changes,
                };
                news.extend(wanted.put(machine_ref, &name, content).1.then_some(id));
            }
        }
        for (outgoing, task_file) in stale.iter().zip(packer.task_files(&stale)?) {
            let (task, key) = (outgoing.task, outgoing.task.id.key());
            let content =
                serde_json::to_vec(&task_file).ok().filter(|_| !task_file.slices.is_empty());
            if content.as_ref().is_some_and(|it| it.len() as u64 > MAX_FILE_BYTES) {
                let (path, message) = (task.id.to_string(), too_large());
                self.problems.push(Problem { path, message, unreadable: false });
                continue;
            }
            let name = FileName { key: &key, epoch: erasures.epoch(&key), kind: FileKind::Task };
            // A task's file is never removed, because `forget` finds the refs to rewrite by the
            // files at their tips.
            let (path, is_new) = match content {
                Some(_) => wanted.put(machine_ref, &name, content),
                None => (None, false),
            };
            news.extend(is_new.then_some(&task.id));
            let (fingerprint, last_act) = (outgoing.fingerprint, last_own_act(task));
            sent.0.insert(task.id.clone(), SentTask { fingerprint, path, last_act });
        }
        let voided = self.voided(erasures);
        for (key, erasure) in erasures.0.iter().filter(|(_, it)| it.forgotten > 0) {
            if erasure.by_us || voided.values().any(|keys| keys.contains(key)) {
                let name = FileName { key, epoch: erasure.forgotten, kind: FileKind::Forgotten };
                wanted.put(machine_ref, &name, Some(Vec::new()));
            }
        }
        let starts_anew = voided.contains_key(&self.machine) || self.seen.depth >= MAX_HISTORY;
        if starts_anew || !wanted.0.is_empty() {
            self.publish(&self.machine.clone(), &wanted, starts_anew.then_some(erasures))?;
        }
        // A machine may never sync again, so its copy of a forgotten task is taken out for it.
        for machine in voided.keys().filter(|it| **it != self.machine).cloned().collect::<Vec<_>>()
        {
            self.publish(&machine, &RefChanges::default(), Some(erasures))?;
        }
        self.mirror_holds_forgotten |= !voided.is_empty();
        if !stale.is_empty() || sent.0.len() != before.0.len() {
            write_state(&index, &sent)?;
        }
        Ok(news.into_iter().cloned().collect())
    }

    /// Commits `wanted` on a machine's ref and pushes. With `erasures`, as a new history that lacks
    /// what they void.
    fn publish(
        &mut self,
        machine: &str,
        wanted: &RefChanges,
        erasures: Option<&Erasures>,
    ) -> Result<()> {
        let machine_ref = self.seen.refs.get(machine);
        let mut files = Vec::new();
        if let Some((machine_ref, erasures)) = machine_ref.zip(erasures) {
            let stays = |(path, object): &(&String, &Object)| {
                object.bytes.is_some()
                    && FileName::parse(path).is_some_and(|it| !is_void(&it, erasures))
            };
            files.extend(
                machine_ref
                    .files
                    .iter()
                    .filter(stays)
                    .map(|(path, it)| (&**path, FileChange::Known(it))),
            );
        }
        files.extend(wanted.0.iter().map(|(path, content)| {
            (&**path, content.as_deref().map_or(FileChange::Removed, FileChange::New))
        }));
        let (tip, is_ours) = (machine_ref.map(|it| it.tip.as_str()), machine == self.machine);
        let (commit, objects) =
            self.mirror.commit(machine, tip.filter(|_| erasures.is_none()), &files)?;
        self.mirror.push(machine, &commit, tip.filter(|_| !is_ours))?;
        if is_ours {
            self.seen.depth = if erasures.is_some() { 0 } else { self.seen.depth + 1 };
        }
        let paths = Vec::from_iter(files.into_iter().map(|(path, _)| path.to_owned()));
        let earlier = self.seen.refs.remove(machine).filter(|_| erasures.is_none());
        let mut machine_ref = MachineRef { tip: commit, ..earlier.unwrap_or_default() };
        for (path, object) in paths.into_iter().zip(objects) {
            match object {
                Some(object) => machine_ref.files.insert(path, object),
                None => machine_ref.files.remove(&path),
            };
        }
        self.seen.refs.insert(machine.to_owned(), machine_ref);
        self.changed = true;
        Ok(())
    }

    /// For each machine whose ref still holds forgotten tasks, their keys.
    fn voided(&self, erasures: &Erasures) -> BTreeMap<String, BTreeSet<String>> {
        let mut voided = BTreeMap::<_, BTreeSet<_>>::new();
        let is_forgotten =
            |path: &str| path.get(3..19).is_some_and(|it| erasures.forgotten(it) > 0);
        for (machine, _, name, _) in self.files(is_forgotten).filter(|it| is_void(&it.2, erasures))
        {
            voided.entry(machine.to_owned()).or_default().insert(name.key.to_owned());
        }
        voided
    }
}

/// The files to write into a ref; None removes one.
#[derive(Default)]
struct RefChanges(BTreeMap<String, Option<Vec<u8>>>);

impl RefChanges {
    /// Makes `content` the only file under `name`. Gives its path, and whether `machine_ref` lacks
    /// it.
    fn put(
        &mut self,
        machine_ref: &MachineRef,
        name: &FileName,
        content: Option<Vec<u8>>,
    ) -> (Option<String>, bool) {
        let (start, path) = (format!("{name}."), content.as_ref().map(|it| name.path(it)));
        let present = machine_ref.files.range(start.clone()..).map(|(path, _)| path);
        let others =
            present.take_while(|it| it.starts_with(&start)).filter(|it| Some(*it) != path.as_ref());
        self.0
            .extend(others.filter(|it| FileName::parse(it).is_some()).map(|it| (it.clone(), None)));
        let lacking = path.clone().filter(|path| !machine_ref.files.contains_key(path));
        let is_new = lacking.is_some();
        self.0.extend(lacking.map(|path| (path, content)));
        (path, is_new)
    }
}

fn last_own_act(task: &Task) -> i64 {
    let own = task.provenance.acts.iter().filter(|(journal, _)| !journal.has_arrived());
    own.map(|(_, (_, last))| *last).max().unwrap_or(0)
}
