//! Taking tasks out of the journals, without a trace of them and without harm to the rest.

use std::collections::{BTreeMap, BTreeSet};
use std::{fs, io};

use aho_corasick::AhoCorasick;

use super::journal::{encode, sequence_of};
use super::lines::{each_block, each_line};
use super::sweep::note_blobs;
use super::{FORMAT, Store};
use crate::model::error::{AtPath, Result};
use crate::model::event::{Act, Event, Record};
use crate::model::event::{Look, Snapshot};
use crate::model::id::{JournalId, TaskId};
use crate::model::session::{Session, Sessions};
use crate::model::text::Text;
use crate::model::time::Time;
use crate::system::{self, files, threads};

/// This file lists the tasks until every journal is rewritten, so that a killed erasing can be
/// finished.
const PENDING: &str = "erasing";

/// Which tasks to erase, and which to keep.
pub struct Erasing<'a> {
    pub tasks: &'a BTreeSet<TaskId>,
    pub survivors: BTreeSet<&'a TaskId>,
    /// Keeps the records of the copies that the user was told could be restored.
    pub keeps_promises: bool,
}

/// One journal being written anew.
struct Rewrite<'a> {
    erasing: &'a Erasing<'a>,
    session: &'a Session,
    /// For each span, whether its records are erased.
    is_erased: Vec<bool>,
    /// The number of each task that the journal started.
    numbers: BTreeMap<TaskId, u32>,
    /// For each erased span: its first and last moment, and the prompt that it opens with.
    gaps: BTreeMap<usize, (Time, Time, Option<Record>)>,
    /// A placeholder for each erased task that a terminal started, so that later tasks keep their
    /// ids.
    skipped: BTreeMap<u32, Record>,
    cursor: Option<Record>,
}

impl Store {
    /// Rewrites the journals that know of the tasks. Returns the blobs that the erased records
    /// named.
    pub fn erase(&self, erasing: &Erasing, sessions: &Sessions) -> Result<BTreeSet<String>> {
        let pending = self.folder.join(PENDING);
        let quoted = erasing.tasks.iter().map(|id| format!("\"{id}\""));
        let names = AhoCorasick::new(quoted).map_err(io::Error::other).at(&pending)?;
        let order = serde_json::json!([erasing.tasks, erasing.keeps_promises]);
        files::replace_private(&pending, order.to_string().as_bytes())?;
        if !erasing.keeps_promises {
            self.drop_briefs(Time(i64::MAX))?;
        }
        let blank = Box::default();
        let erase_in = |id: &JournalId| {
            let session = sessions.get(id).unwrap_or(&blank);
            match &session.arrival {
                Some(arrival) if erasing.tasks.contains(&arrival.task) => {
                    self.remove_journal(id).map(|()| BTreeSet::new())
                }
                Some(_) => Ok(BTreeSet::new()),
                None => self.rewrite(id, Rewrite::new(erasing, id, session), &names),
            }
        };
        let mut named = BTreeSet::new();
        for blobs in threads::map(&self.readable_journals()?, erase_in) {
            named.extend(blobs?);
        }
        self.clear_caches()?;
        files::remove_all(&pending)?;
        Ok(named)
    }

    /// The tasks and `keeps_promises` of an erasing that has begun and not ended.
    pub fn pending_erasing(&self) -> Option<(BTreeSet<TaskId>, bool)> {
        serde_json::from_slice(&fs::read(self.folder.join(PENDING)).ok()?).ok()
    }

    pub fn remove_journal(&self, id: &JournalId) -> Result<()> {
        let _held = self.journal(id)?;
        files::FileEdit::remove(self.journal_path(id)).apply()?;
        files::FileEdit::remove(self.live_path(id.as_str())).apply()
    }

    fn clear_caches(&self) -> Result<()> {
        self.files_in("cache").try_for_each(|path| files::remove_all(&path))
    }

    /// `names` finds the ids of the tasks to erase. Returns the blobs that the erased records
    /// named.
    fn rewrite(
        &self,
        id: &JournalId,
        mut rewrite: Rewrite,
        names: &AhoCorasick,
    ) -> Result<BTreeSet<String>> {
        let (path, mut named) = (self.journal_path(id), BTreeSet::new());
        let mut is_concerned = rewrite.is_erased.contains(&true);
        if !is_concerned {
            let look = |lines: &[u8]| is_concerned |= names.is_match(lines);
            fs::File::open(&path).and_then(|file| each_block(file, look)).at(&path)?;
        }
        if !is_concerned {
            return Ok(named);
        }
        let mut journal = self.journal(id)?;
        let (mut kept, mut changed) = (Vec::new(), false);
        let sort = |line: &[u8]| {
            let stays = match serde_json::from_slice::<Record>(line) {
                Ok(record) => rewrite.judge(record, &mut kept),
                // A damaged line may hold anything, so it goes with the span that it lies in.
                Err(_) => match sequence_of(line) {
                    Some(seq) => rewrite.erased_span(seq).is_none() && !names.is_match(line),
                    None => true,
                },
            };
            if stays {
                kept.extend(line.iter().chain(b"\n"));
            } else {
                changed = true;
                note_blobs(line, &mut named);
            }
        };
        fs::File::open(&path).and_then(|file| each_line(file, sort)).at(&path)?;
        if !changed {
            return Ok(named);
        }
        if rewrite.is_erased.last() == Some(&true) {
            journal.memo.clear();
        }
        rewrite.close(&mut kept);
        // Whoever waits for the old file's lock finds it replaced, and opens the new one.
        files::replace_private(&path, &kept)?;
        journal.commit().map(|()| named)
    }
}

impl<'a> Rewrite<'a> {
    fn new(erasing: &'a Erasing, id: &JournalId, session: &'a Session) -> Self {
        // What is said between two tasks, such as the report after `done`, is about the first.
        let follow = |goes: &mut bool, task: &Option<TaskId>| {
            *goes = task.as_ref().map_or(*goes, |task| erasing.tasks.contains(task));
            Some(*goes)
        };
        let is_erased = session.spans.iter().map(|span| &span.task).scan(false, follow).collect();
        let started = (1..=session.segments).filter(|_| id.is_terminal());
        let numbers = started.map(|number| (TaskId::of_segment(id, number), number)).collect();
        let (gaps, skipped) = Default::default();
        Self { erasing, session, is_erased, numbers, gaps, skipped, cursor: None }
    }

    /// The span that `seq` lies in, if it is erased. Records before the first span count as part of
    /// it.
    fn erased_span(&self, seq: i64) -> Option<usize> {
        let index = self.session.span_at(seq).unwrap_or(0);
        self.is_erased.get(index).is_some_and(|goes| *goes).then_some(index)
    }

    /// Whether `record` stays as it is. What takes its place is written to `kept`.
    fn judge(&mut self, mut record: Record, kept: &mut Vec<u8>) -> bool {
        let (tasks, promises) = (self.erasing.tasks, self.erasing.keeps_promises);
        // A hook has written it since the journal was folded, so it may be the next task's.
        let is_new = record.seq > self.session.last_seq && !record.event.is_order_free();
        let span = self.erased_span(record.seq).filter(|_| !is_new);
        match &mut record.event {
            Event::Whereabouts(_) | Event::Moved(_) | Event::Erased { .. } => return true,
            Event::Guarded { .. } if promises => return true,
            // Only the last cursor counts, and an earlier one may remember erased text.
            Event::TranscriptRead(_) if !self.is_erased.contains(&true) => return true,
            Event::TranscriptRead(_) => {
                self.cursor = Some(record);
                return false;
            }
            Event::Offered { tasks: offered } if offered.iter().any(|id| tasks.contains(id)) => {
                offered.retain(|id| !tasks.contains(id));
                encode(&record, kept);
                return false;
            }
            Event::Offered { .. } => return true,
            Event::Task { task, .. } | Event::Inherited { task, .. } if !tasks.contains(task) => {
                return true;
            }
            Event::Task { task, act } => {
                let rescued = act.swaps().iter().filter(|_| matches!(act, Act::Undone { .. }));
                for swap in rescued.filter(|_| promises) {
                    let (id, path, version) =
                        (String::new(), swap.path.clone(), swap.before.clone());
                    let event = Event::Guarded { id, path, version };
                    encode(&Record { seq: record.seq, at: record.at, v: FORMAT, event }, kept);
                }
                if let Some(&segments) = self.numbers.get(task) {
                    let event = Event::Erased { segments, until: Time::default() };
                    self.skipped.entry(segments).or_insert(Record { event, ..record.clone() });
                }
            }
            Event::Inherited { .. } => {}
            Event::Briefed(briefing) if tasks.contains(&briefing.task) => {}
            Event::Snapshot(Snapshot { task, .. })
            | Event::Looked(Look { task: Some(task), .. })
                if tasks.contains(task) => {}
            Event::Snapshot(Snapshot { task, .. })
            | Event::Looked(Look { task: Some(task), .. })
                if self.erasing.survivors.contains(task) =>
            {
                return true;
            }
            _ if span.is_none() => return true,
            _ => {}
        }
        if let Some(index) = span {
            let gap = self.gaps.entry(index).or_insert((record.at, record.at, None));
            (gap.0, gap.1) = (gap.0.min(record.at), gap.1.max(record.at));
            let opens = self.session.spans.get(index).is_some_and(|it| it.from == record.seq);
            if let (Event::Prompt(prompt), true) = (&mut record.event, opens && index > 0) {
                // The earlier task's last turn must still end as this prompt ended it.
                prompt.text = Text::default();
                gap.2 = Some(record);
            }
        }
        false
    }

    /// Writes the records that stand in for what was erased.
    fn close(self, kept: &mut Vec<u8>) {
        for (index, (at, last, prompt)) in &self.gaps {
            let Some(span) = self.session.spans.get(*index) else { continue };
            let is_last = index + 1 == self.session.spans.len();
            let until = if is_last { system::now().max(*last) } else { *last };
            let event = Event::Erased { segments: span.segments, until };
            prompt.iter().for_each(|prompt| encode(prompt, kept));
            encode(&Record { seq: span.from, at: *at, v: FORMAT, event }, kept);
        }
        let last_of_run = |(number, _): &(&u32, _)| !self.skipped.contains_key(&(*number + 1));
        let marks = self.skipped.iter().filter(last_of_run).map(|(_, record)| record);
        marks.chain(&self.cursor).for_each(|record| encode(record, kept));
    }
}
