//! From other machines' task files to journals of their own. Nothing in a task file is trusted.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::allowlist::Allowlist;
use super::changes::{self, Carried};
use super::erasures::Erasures;
use super::local_paths::LocalPaths;
use super::path_check::{Objection, PathCheck};
use super::wire::{
    FileKind, FileName, JournalPart, TaskFile, decode, is_key, is_plausible, is_task_id,
};
use crate::model::error::Result;
use crate::model::event::{Event, Record};
use crate::model::id::{JournalId, TaskId};
use crate::model::path::ProjectPath;
use crate::model::phrase::Phrase;
use crate::model::sharing::{Arrival, Sender};
use crate::model::text::{Text, one_line};
use crate::model::time::Time;
use crate::phrase;
use crate::store::{FORMAT, Store};
use crate::system::files;

pub struct Unpacker<'a> {
    pub store: &'a Store,
    pub root: &'a Path,
    pub erasures: &'a Erasures,
    /// The last sequence number of each journal that was written here, by alias. A copy of this
    /// project may send the same journals back.
    pub local: BTreeMap<String, i64>,
    pub machine: &'a str,
    pub now: Time,
}

/// A file of some machine's ref.
pub struct ReceivedFile<'a> {
    pub machine: &'a str,
    pub path: &'a str,
    pub name: FileName<'a>,
    pub content: Vec<u8>,
}

#[derive(Default)]
pub struct Unpacked {
    /// The task, if anything of it was new here.
    pub news: Option<TaskId>,
    /// What was left out of which file, and why.
    pub refusals: Vec<(usize, Phrase)>,
    /// A file was refused whole. It is tried again, since a later release or a later date may
    /// accept it.
    pub retry: bool,
}

/// One journal as it will be written.
struct ReceivedJournal {
    id: JournalId,
    arrival: Arrival,
    records: Vec<Record>,
}

impl Unpacker<'_> {
    /// Takes in all that the remote holds of the task `key`.
    pub fn unpack(&self, key: &str, received: &[ReceivedFile]) -> Result<Unpacked> {
        let (mut unpacked, mut inbound, mut carried) =
            (Unpacked::default(), Vec::new(), Vec::new());
        for (index, file) in received.iter().enumerate() {
            let mut refused = BTreeMap::new();
            let checked = match file.name.kind {
                FileKind::Task => self.check(file, &mut refused).map(|it| inbound.extend(it)),
                _ => self.check_changes(file, &mut refused).map(|it| carried.push(it)),
            };
            unpacked.retry |= checked.is_err();
            let stray = refused.iter().take(20).map(|(path, objection)| {
                let (path, Phrase { english, portuguese }) =
                    (one_line(path, 200), objection.reason());
                phrase!(
                    "the path {path} was refused: {english}",
                    "o caminho {path} foi recusado: {portuguese}"
                )
            });
            unpacked.refusals.extend(checked.err().into_iter().chain(stray).map(|it| (index, it)));
        }
        let Some(task) = inbound.first().map(|it| it.arrival.task.clone()) else {
            return Ok(unpacked);
        };
        if self.erasures.bars(&task) || self.was_pruned(key, &inbound) {
            return Ok(unpacked);
        }
        let mut changed = false;
        for machine in received.iter().map(|it| it.machine).collect::<BTreeSet<_>>() {
            let path = changes::path_for(self.store, key, machine);
            match carried.iter().find(|(from, _)| *from == machine) {
                Some((_, content)) => changed |= write_if_new(&path, content)?,
                None => files::remove_all(&path)?,
            }
        }
        for mut journal in merged(inbound) {
            let machine = &journal.arrival.sender.machine;
            journal.arrival.carries = carried.iter().any(|(from, _)| from == machine);
            if write_if_new(&self.store.journal_path(&journal.id), &journal.lines())? {
                self.store.note_written(&journal.id);
                changed = true;
            }
        }
        unpacked.news = changed.then_some(task);
        Ok(unpacked)
    }

    fn was_pruned(&self, key: &str, inbound: &[ReceivedJournal]) -> bool {
        let Some(erasure) = self.erasures.0.get(key).filter(|it| !it.pruned.is_empty()) else {
            return false;
        };
        inbound.iter().all(|journal| {
            let mut records = journal.records.iter().filter(|it| !it.event.is_order_free());
            let known = erasure.pruned.get(&journal.id.alias());
            known.is_some_and(|known| records.all(|record| record.seq <= *known))
        })
    }

    fn check(
        &self,
        file: &ReceivedFile,
        refused: &mut BTreeMap<ProjectPath, Objection>,
    ) -> std::result::Result<Vec<ReceivedJournal>, Phrase> {
        let TaskFile { task, person, slices, .. } = decode(&file.content)?;
        let is_named_well = |slice: &JournalPart| {
            let host = slice.host.as_bytes();
            is_key(&slice.alias)
                && (1..=20).contains(&host.len())
                && host.iter().all(u8::is_ascii_lowercase)
        };
        if !is_task_id(&task) || task.key() != file.name.key || !slices.iter().all(is_named_well) {
            return Err(phrase!("it holds an id that is not valid", "contém um id inválido"));
        }
        let sequences = |it: &JournalPart| {
            it.records.iter().map(|it| it.seq).chain(it.joined).collect::<Vec<_>>()
        };
        if !slices.iter().flat_map(sequences).all(|seq| is_plausible(seq, self.now)) {
            return Err(phrase!(
                "task {task} is dated over ten years from now; check both machines' clocks",
                "a tarefa {task} está datada mais de dez anos à frente; confira o relógio das duas máquinas"
            ));
        }
        let person = Text::new(&one_line(&person, 200), 80);
        let sender = Sender { person, machine: file.machine.to_owned() };
        let local_paths = &LocalPaths::default();
        let paths = PathCheck::new(self.root);
        let mut allowlist = Allowlist { task: &task, paths, local_paths, refused: BTreeMap::new() };
        let inbound = |slice| self.journal(slice, &sender, &mut allowlist);
        let inbound = slices.into_iter().filter_map(inbound).collect();
        refused.append(&mut allowlist.refused);
        Ok(inbound)
    }

    fn journal(
        &self,
        slice: JournalPart,
        sender: &Sender,
        allowlist: &mut Allowlist,
    ) -> Option<ReceivedJournal> {
        let id = JournalId::arrived(&slice.host, &allowlist.task.key(), &slice.alias);
        let joined = slice.joined.filter(|_| !id.is_terminal());
        // Our own task file is read only for a task that was pruned here.
        let known = self.local.get(&slice.alias).filter(|_| sender.machine != self.machine);
        let is_wanted = |record: &Record| {
            known.is_none_or(|known| record.seq > *known)
                && (joined.is_some() || matches!(record.event, Event::Task { .. }))
        };
        let cleared = |Record { seq, at, event, .. }| {
            let event = allowlist.admit(&event)?;
            Some(Record { seq, at: Time(at.0.max(0)), v: FORMAT, event })
        };
        let mut records: Vec<_> =
            slice.records.into_iter().filter(is_wanted).filter_map(cleared).collect();
        records.sort_by_key(|record| record.seq);
        records.iter_mut().for_each(|record| record.at = record.at.min(self.now));
        let (task, sender, running) = (allowlist.task.clone(), sender.clone(), slice.running);
        let arrival = Arrival { task, sender, joined, running, carries: false };
        records.iter().any(|it| !it.event.is_order_free()).then_some(ReceivedJournal {
            id,
            arrival,
            records,
        })
    }

    fn check_changes<'d>(
        &self,
        file: &ReceivedFile<'d>,
        refused: &mut BTreeMap<ProjectPath, Objection>,
    ) -> std::result::Result<(&'d str, Vec<u8>), Phrase> {
        let mut carried: Carried = decode(&file.content)?;
        let paths = PathCheck::new(self.root);
        carried.files.retain(|file| {
            let Some(objection) = paths.objection(&file.path) else { return true };
            // A name that is only unfit here is kept, so that applying the changes names it too.
            let is_kept = objection != Objection::Stray;
            refused.insert(file.path.clone(), objection);
            is_kept
        });
        Ok((file.machine, serde_json::to_vec(&carried).unwrap_or_default()))
    }
}

/// Two task files may hold the same journal. The one that goes further counts, and the other adds
/// only what came before it.
fn merged(mut inbound: Vec<ReceivedJournal>) -> impl Iterator<Item = ReceivedJournal> {
    inbound.sort_by_key(|it| std::cmp::Reverse(it.records.last().map(|record| record.seq)));
    let mut journals = BTreeMap::<JournalId, ReceivedJournal>::new();
    for journal in inbound {
        match journals.get_mut(&journal.id) {
            Some(later) => {
                let first = later.records.first().map_or(0, |record| record.seq);
                later.records.splice(..0, journal.records.into_iter().filter(|it| it.seq < first));
                later.arrival.joined = later.arrival.joined.max(journal.arrival.joined);
            }
            None => drop(journals.insert(journal.id.clone(), journal)),
        }
    }
    journals.into_values()
}

impl ReceivedJournal {
    /// The journal as JSON lines. An open turn is closed with `Lost`, since the session has no
    /// process on this machine.
    fn lines(&self) -> Vec<u8> {
        let beside = |like: &Record, event| Record { seq: like.seq, at: like.at, v: FORMAT, event };
        let arrived = Event::Arrived(Box::new(self.arrival.clone()));
        let first = self.records.first().map(|it| beside(it, arrived));
        let last = self.records.last().map(|it| beside(it, Event::Lost));
        let mut lines = Vec::new();
        for record in
            first.iter().chain(&self.records).chain(last.iter().filter(|_| self.is_open()))
        {
            lines.extend(serde_json::to_vec(record).unwrap_or_default());
            lines.push(b'\n');
        }
        lines
    }

    /// Whether its last turn has no end.
    fn is_open(&self) -> bool {
        let opens = |record: &Record| match record.event {
            Event::Prompt(_) | Event::Call(_) | Event::PlanAccepted { .. } => Some(true),
            Event::TurnEnded { .. } | Event::TurnBroke { .. } => Some(false),
            Event::Ended { .. } | Event::Lost | Event::Released => Some(false),
            _ => None,
        };
        self.records.iter().rev().find_map(opens).unwrap_or(false)
    }
}

fn write_if_new(path: &Path, content: &[u8]) -> Result<bool> {
    let is_new = std::fs::read(path).ok().is_none_or(|stored| stored != content);
    if is_new { files::replace_private(path, content).map(|()| true) } else { Ok(false) }
}
