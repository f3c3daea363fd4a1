//! Reads the transcripts of a session's subagents along with its own, as one stream in order of
//! time.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::{Path, PathBuf};

use super::{Sink, jsonl};
use crate::hosts::json::Object;
use crate::hosts::{Report, Tool, Transcript};
use crate::model::error::Result;
use crate::model::event::{Cursor, Event, SubagentCursor};
use crate::model::text::Text;
use crate::model::time::Time;

/// The transcripts of one session and of its subagents.
pub trait SessionFiles {
    fn read_own(&self, cursor: &Cursor, sink: Sink) -> Result<Cursor>;

    /// The ids of the subagents that can be found even if the session's records do not name them.
    fn listed(&self) -> Vec<String> {
        Vec::new()
    }

    fn path_of(&self, subagent: &str) -> Option<PathBuf>;

    /// Reads the whole of a subagent's transcript, as if it were a session's.
    fn read_subagent(&self, transcript: &Transcript, sink: Sink) -> Result<Cursor>;
}

/// What a reader reports to have the subagent `id` read. It is not passed on: were the subagent's
/// end never recorded, the session would seem to be at work for ever.
pub fn mention(id: String) -> Report {
    Report::Event(Event::SubagentStarted { id, kind: Text::default() })
}

/// Whether a subagent's call may have an effect. What it only looked at is of no use later.
pub fn is_step(tool: &Tool) -> bool {
    matches!(tool, Tool::Write { .. } | Tool::Shell { .. } | Tool::Other { .. })
}

/// Whether a subagent that was still at work has written more.
pub fn have_news(cursor: &Cursor) -> bool {
    let has_grown = |read: &SubagentCursor| {
        read.open_path.as_ref().and_then(|it| size(it.as_ref())).is_some_and(|it| it != read.bytes)
    };
    cursor.subagents.values().any(has_grown)
}

pub fn read(files: &impl SessionFiles, cursor: &Cursor, sink: Sink) -> Result<Cursor> {
    let (looked_for, waiting, ready) = Default::default();
    let cursors = cursor.subagents.clone();
    let mut merge = Merge { files, sink, cursors, looked_for, waiting, ready, skipped: 0 };
    for id in files.listed().iter().chain(cursor.subagents.keys()) {
        merge.look_for(id);
    }
    let mut next = files.read_own(cursor, &mut |at, report| merge.own_report(at, report))?;
    merge.report_until(Time(i64::MAX));
    next.skipped = next.skipped.saturating_add(merge.skipped);
    Ok(Cursor { subagents: merge.cursors, ..next })
}

struct Merge<'a, F> {
    files: &'a F,
    sink: Sink<'a>,
    cursors: BTreeMap<String, SubagentCursor>,
    /// Whether each subagent's transcript was found.
    looked_for: BTreeMap<String, bool>,
    /// The transcripts with news, by when they begin. Each is only read once its time has come, so
    /// that memory holds just the subagents that worked side by side.
    waiting: BTreeMap<(Time, String), PathBuf>,
    /// What has been read and not reported, oldest first.
    ready: VecDeque<(Time, Report)>,
    skipped: u32,
}

impl<F: SessionFiles> Merge<'_, F> {
    fn own_report(&mut self, at: Time, report: Report) {
        let is_replaced = match &report {
            Report::Event(Event::SubagentStarted { id, .. }) => {
                self.look_for(id);
                true
            }
            // The subagent's own transcript has the same report.
            Report::Event(Event::SubagentEnded { id, .. }) => self.look_for(id),
            _ => false,
        };
        self.report_until(at);
        if !is_replaced {
            (self.sink)(at, report);
        }
    }

    /// Whether the subagent `id` has a transcript.
    fn look_for(&mut self, id: &str) -> bool {
        if let Some(is_found) = self.looked_for.get(id) {
            return *is_found;
        }
        let path = self.files.path_of(id);
        self.looked_for.insert(id.to_owned(), path.is_some());
        let Some(path) = path else { return false };
        if self.cursors.get(id).map(|read| read.bytes) != size(&path) {
            let time = |line: &[u8]| {
                Time::parse(&serde_json::from_slice::<Object>(line).ok()?.field("timestamp").text())
            };
            self.waiting
                .insert((jsonl::find(&path, time).unwrap_or_default(), id.to_owned()), path);
        }
        true
    }

    fn report_until(&mut self, until: Time) {
        while let Some(next) = self.waiting.first_entry().filter(|it| it.key().0 <= until) {
            let ((began, session), path) = next.remove_entry();
            self.report_ready(began);
            self.load(&Transcript { session, path });
        }
        self.report_ready(until);
    }

    fn report_ready(&mut self, until: Time) {
        while let Some((at, report)) = self.ready.pop_front_if(|(at, _)| *at <= until) {
            (self.sink)(at, report);
        }
    }

    /// Takes in a subagent's steps and reports.
    fn load(&mut self, transcript: &Transcript) {
        let Transcript { session: id, path } = transcript;
        let before = self.cursors.remove(id).unwrap_or_default();
        let bytes = size(path).unwrap_or_default();
        let (mut steps, mut mentioned) = (BTreeSet::new(), Vec::new());
        let (mut until, mut is_over) = (before.until, false);
        let ended = |reply| Report::Event(Event::SubagentEnded { id: id.clone(), reply });
        let mut take = |at: Time, report| {
            let report = match report {
                Report::Call { id: call, tool, .. } if is_step(&tool) => {
                    steps.insert(call.clone());
                    Report::Call { id: call, agent: Some(id.clone()), tool }
                }
                Report::Result { ref id, .. } if steps.contains(id) => report,
                Report::Event(Event::TurnEnded { reply }) => ended(reply),
                Report::Event(Event::TurnBroke { .. }) => ended(Text::default()),
                Report::Event(Event::SubagentStarted { id, .. }) => return mentioned.push(id),
                _ => return,
            };
            is_over = matches!(report, Report::Event(_));
            // Reports with the same time as the last one are repeated, and the journal drops them.
            if at >= before.until {
                until = until.max(at);
                self.ready.insert(self.ready.partition_point(|(it, _)| *it <= at), (at, report));
            }
        };
        let skipped = self.files.read_subagent(transcript, &mut take).map_or(1, |it| it.skipped);
        self.skipped = self.skipped.saturating_add(skipped.saturating_sub(before.skipped));
        let open_path = (!is_over).then(|| path.to_string_lossy().into_owned());
        self.cursors.insert(id.clone(), SubagentCursor { bytes, until, skipped, open_path });
        for id in mentioned {
            self.look_for(&id);
        }
    }
}

fn size(path: &Path) -> Option<u64> {
    path.metadata().ok().map(|it| it.len())
}
