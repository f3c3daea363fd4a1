//! From this machine's journals to task files.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::PathBuf;

use twox_hash::XxHash64;

use super::allowlist::Allowlist;
use super::changes::{Carried, holds_secret};
use super::local_paths::LocalPaths;
use super::path_check::PathCheck;
use super::wire::{JournalPart, TaskFile};
use crate::git::Repo;
use crate::model::error::Result;
use crate::model::event::{Act, CallKind, CallResult, Effect, Event, Outcome, Record};
use crate::model::event::{Look, Snapshot};
use crate::model::file_history::FileRecord;
use crate::model::file_history::Ownership;
use crate::model::id::{BlobId, JournalId, TaskId};
use crate::model::line_endings;
use crate::model::path::ProjectPath;
use crate::model::session::{Session, Sessions};
use crate::model::sharing::LeftFile;
use crate::model::task::{Closing, Task};
use crate::model::text::Text;
use crate::model::version::Version;
use crate::store::{FORMAT, Store};

pub struct Packer<'a> {
    pub store: &'a Store,
    pub sessions: &'a Sessions,
    pub local_paths: LocalPaths,
    pub person: &'a Text,
    /// The root of each worktree, by name, the asker's first.
    pub trees: Vec<(String, PathBuf)>,
}

/// A task that this machine has events for.
pub struct Outgoing<'a> {
    pub task: &'a Task,
    /// Its uncommitted files, if they are to go too.
    pub carried: Option<Carried>,
    /// Changes whenever the task file may have, so that unchanged journals need not be read.
    pub(super) fingerprint: u64,
    journals: BTreeSet<&'a JournalId>,
}

type RecordsByTask<'a> = HashMap<&'a TaskId, Vec<Record>>;

impl<'a> Packer<'a> {
    /// Those of `tasks` that this machine has something to say about.
    pub fn outgoing(&self, tasks: impl Iterator<Item = &'a Task>) -> Vec<Outgoing<'a>> {
        let mut bound = HashMap::<_, BTreeSet<_>>::new();
        for (id, session) in self.sessions.iter().filter(|(id, _)| !id.has_arrived()) {
            for task in session.spans.iter().filter_map(|span| span.task.as_ref()) {
                bound.entry(task).or_default().insert(id);
            }
        }
        let outgoing = |task: &'a Task| {
            let mut journals = bound.remove(&task.id).unwrap_or_default();
            journals.extend(task.provenance.acts.keys().filter(|id| !id.has_arrived()));
            let fingerprint = (!journals.is_empty()).then(|| self.fingerprint(task, &journals))?;
            Some(Outgoing { task, carried: None, fingerprint, journals })
        };
        tasks.filter_map(outgoing).collect()
    }

    fn fingerprint(&self, task: &Task, journals: &BTreeSet<&JournalId>) -> u64 {
        let sessions = journals.iter().filter_map(|id| self.sessions.get(*id));
        let bound = sessions.filter(|it| it.task.as_ref() == Some(&task.id));
        let facts = (Vec::from_iter(bound.map(|it| it.last_seq)), task, self.person);
        XxHash64::oneshot(0, &borsh::to_vec(&facts).unwrap_or_default())
    }

    /// A task file for each of `tasks`, in their order. Each journal is read once.
    pub(super) fn task_files(&self, tasks: &[&Outgoing]) -> Result<Vec<TaskFile>> {
        let mut by_journal = BTreeMap::<_, Vec<_>>::new();
        for (index, outgoing) in tasks.iter().enumerate() {
            for journal in &outgoing.journals {
                by_journal.entry(*journal).or_default().push((index, outgoing.task));
            }
        }
        let empty = |it: &&Outgoing| TaskFile {
            v: FORMAT,
            task: it.task.id.clone(),
            person: self.person.clone(),
            slices: vec![],
        };
        let mut task_files: Vec<_> = tasks.iter().map(empty).collect();
        for (journal, wanted) in by_journal {
            let Some(session) = self.sessions.get(journal) else { continue };
            let ours: Vec<_> = wanted.iter().map(|(_, task)| *task).collect();
            let mut slices = self.records_by_task(journal, session, &ours)?;
            for (index, task) in wanted {
                let records = slices.remove(&task.id).unwrap_or_default();
                task_files[index].slices.extend(self.journal_part(task, journal, session, records));
            }
        }
        Ok(task_files)
    }

    /// Sorts the records of `journal` by which of `tasks` they belong to.
    fn records_by_task<'t>(
        &self,
        journal: &JournalId,
        session: &Session,
        tasks: &[&'t Task],
    ) -> Result<RecordsByTask<'t>> {
        let first_act = tasks.iter().filter_map(|task| task.provenance.acts.get(journal)).min();
        let from = first_act.filter(|_| session.spans.is_empty()).map_or(0, |(first, _)| *first);
        let mut records = Vec::new();
        self.store.each_record(journal, from, |record| records.push(record))?;
        records.sort_by_key(|record| record.seq);
        let mut slices: RecordsByTask = tasks.iter().map(|task| (&task.id, Vec::new())).collect();
        let mut assign = |task: Option<&TaskId>, like: &Record, event| {
            if let Some(slice) = task.and_then(|id| slices.get_mut(id)) {
                slice.push(Record { seq: like.seq, at: like.at, v: FORMAT, event });
            }
        };
        let (mut current, mut head, mut reads) = (None, None, HashSet::new());
        for record in &records {
            let span = session.span_at(record.seq).and_then(|index| session.spans.get(index));
            let task = span.and_then(|span| span.task.as_ref());
            if task != current {
                assign(current, record, Event::Released);
                head.clone().into_iter().for_each(|it| assign(task, record, Event::Moved(it)));
                current = task;
            }
            match &record.event {
                Event::Task { task, .. } => assign(Some(task), record, record.event.clone()),
                Event::Moved(moved) => {
                    assign(task, record, Event::Moved(head.insert(moved.clone()).clone()))
                }
                Event::Snapshot(Snapshot { head: seen, .. })
                | Event::Looked(Look { head: seen, is_partial: false, .. })
                    if head.is_none() =>
                {
                    assign(task, record, Event::Moved(seen.clone()))
                }
                // What was only read says nothing that a brief needs.
                Event::Call(call) if (call.kind, call.effect) == (CallKind::Read, Effect::Look) => {
                    reads.insert(&call.id);
                }
                Event::Result(result) if reads.contains(&result.id) => {}
                Event::Guarded { id, .. } => {
                    let denied = CallResult { outcome: Outcome::Denied, ..CallResult::default() };
                    assign(task, record, Event::Result(CallResult { id: id.clone(), ..denied }));
                }
                Event::Inherited { .. } | Event::Released => {}
                event => assign(task, record, event.clone()),
            }
        }
        Ok(slices)
    }

    fn journal_part(
        &self,
        task: &Task,
        journal: &JournalId,
        session: &Session,
        mut records: Vec<Record>,
    ) -> Option<JournalPart> {
        let span = session.spans.iter().find(|span| span.task.as_ref() == Some(&task.id));
        Self::revise_acts(task, &mut records);
        // A host's summary covers the whole session, whose other tasks may not be shared.
        if task.predecessor.is_some()
            || session.spans.iter().any(|span| span.task.as_ref().is_some_and(|id| *id != task.id))
        {
            records.retain(|record| !matches!(record.event, Event::Summarised { .. }));
        }
        if span.is_some() {
            let beside = |like: &Record, event| Record { event, ..like.clone() };
            let began = task.first_span(self.sessions).filter(|(_, first)| *first == journal);
            // Its inherited words are another task's, which may not be shared, so that task is only
            // named.
            if let Some(after) = task.predecessor.clone().filter(|_| began.is_some()) {
                let inherited = Event::Inherited {
                    task: task.id.clone(),
                    words: Vec::new(),
                    after: Some(after),
                };
                records.insert(0, beside(records.first()?, inherited));
            }
            let written = task.files.iter().filter(|(_, it)| {
                it.writer.as_ref() == Some(journal) && it.ownership == Ownership::Ours
            });
            let files = written.map(|(path, file)| self.left_file(task, path, file)).collect();
            records.push(beside(records.last()?, Event::FilesLeft { files }));
        }
        let (root, local_paths) = (self.root_of(task)?, &self.local_paths);
        let (paths, refused) = (PathCheck::new(root), BTreeMap::new());
        let mut allowlist = Allowlist { task: &task.id, paths, local_paths, refused };
        let cleared = |it: Record| Some(Record { event: allowlist.admit(&it.event)?, ..it });
        let records: Vec<_> = records.into_iter().filter_map(cleared).collect();
        (!records.is_empty()).then(|| JournalPart {
            host: journal.host().to_owned(),
            alias: journal.alias(),
            joined: span.map(|span| span.joined),
            running: task.worker().is_some_and(|participant| participant.journal == *journal),
            records,
        })
    }

    fn revise_acts(task: &Task, records: &mut Vec<Record>) {
        // A discard or a restart that was undone is not sent. Nor is one on a task that only others
        // worked on, since declining a task must not set it aside for them.
        let is_ours = task.provenance.machines.iter().any(|line| line.sender.is_none());
        records.retain(|record| match &record.event {
            Event::Task { act: Act::Discarded { .. }, .. } => {
                is_ours && task.closing == Some(Closing::Discarded)
            }
            Event::Task { act: Act::Restarted { .. }, .. } => {
                is_ours && task.restarted_at >= Some(record.at)
            }
            _ => true,
        });
        for record in records {
            // `seen` says how much of each journal `done` covers. A reader may count as work a
            // prompt that here came before the session joined, so all of our earlier events are
            // covered.
            if let Event::Task { act: Act::Done { seen, .. }, .. } = &mut record.event
                && matches!(task.closing, Some(Closing::Done { .. }))
            {
                let own = seen.iter_mut().filter(|(journal, _)| !journal.has_arrived());
                own.for_each(|(_, seq)| *seq = record.seq.max(*seq));
            }
        }
    }

    /// How the task left a file. Its hash is sent only if we have the content and find no secret in
    /// it.
    fn left_file(&self, task: &Task, path: &ProjectPath, file: &FileRecord) -> LeftFile {
        let live = |blob: &BlobId| {
            let content = std::fs::read(path.under(self.root_of(task)?)).ok()?;
            (BlobId::of(&content) == *blob).then_some(content)
        };
        let shared = |blob, mode| {
            let content = self.store.blob(blob).or_else(|| live(blob));
            let content = content.filter(|it| !holds_secret(path, it))?;
            let root = self.root_of(task)?;
            let as_in_git = line_endings::to_lf(&content)
                .filter(|_| Repo::discover(root).checks_out_crlf(path));
            Some(Version::File { blob: as_in_git.map_or(blob.clone(), |it| BlobId::of(&it)), mode })
        };
        let version = match &file.current {
            Version::File { blob, mode } => shared(blob, *mode).unwrap_or_default(),
            Version::Absent => Version::Absent,
            _ => Version::Unknown,
        };
        LeftFile { path: path.to_owned(), ownership: file.ownership, version }
    }

    fn root_of(&self, task: &Task) -> Option<&PathBuf> {
        let own = self.trees.iter().find(|(name, _)| *name == task.worktree);
        own.or(self.trees.first()).map(|(_, root)| root)
    }
}
