//! The latest run of each kind of command or outside tool.

use borsh::{BorshDeserialize, BorshSerialize};

use super::conversation::StepEnding;
use super::event::{Call, CallKind};
use super::path::ProjectPath;
use super::task::Task;
use super::text::Text;
use super::time::Time;
use crate::shell::{self, Check};

/// How many runs a task remembers. The journal has them all.
const RUNS_KEPT: usize = 100;
/// How many different runs of one kind are kept if they act outside the project. Creating a second
/// issue does not outdate the first.
const OUTSIDE_RUNS_OF_A_KIND: usize = 10;

#[derive(Clone, Debug, PartialEq, BorshSerialize, BorshDeserialize)]
pub struct LastRun {
    pub seq: i64,
    pub at: Time,
    pub label: Text,
    pub folder: ProjectPath,
    pub ending: StepEnding,
    pub output: Text,
    /// How many runs of its kind there have been, up to and with this one.
    pub count: u32,
    /// How many edits the task had made by its end.
    pub edits_before: u32,
    /// It acts where a look at the tree would not show it, as by sending a message.
    pub acts_outside: bool,
    /// It is a call of an outside tool, and not a command.
    pub is_tool: bool,
    /// There is a later run of its kind.
    pub is_repeated: bool,
    /// A part of it, or a narrower check, has run again since.
    pub partly_rerun: bool,
    /// The kinds of command of which it is still the latest run.
    pub kinds: Vec<String>,
    checks: Vec<Check>,
}

impl Task {
    /// Takes `call` as the latest run of each of its kinds.
    pub(crate) fn note_run(
        &mut self,
        (seq, at): (i64, Time),
        call: &Call,
        ending: StepEnding,
        output: &Text,
    ) {
        let kinds = kinds_of(call);
        if kinds.is_empty() {
            return;
        }
        let is_outside = |kind: &str| call.kind == CallKind::Other || shell::acts_outside(kind);
        let runs = &mut self.last_runs;
        let mut count = 1;
        for kind in &kinds {
            let alike = runs.iter_mut().rev().filter(|run| run.kinds.contains(kind));
            for (nth, earlier) in alike.enumerate() {
                if earlier.kinds.len() <= kinds.len() {
                    count = count.max(earlier.count + 1);
                }
                let is_other_deed = is_outside(kind)
                    && nth + 1 < OUTSIDE_RUNS_OF_A_KIND
                    && earlier.label != call.label;
                earlier.is_repeated = true;
                earlier.partly_rerun |= !is_other_deed;
                if !is_other_deed && !earlier.is_wider_failure_than(call) {
                    earlier.kinds.retain(|it| it != kind);
                }
            }
        }
        runs.retain(|run| !run.kinds.is_empty());
        if runs.len() >= RUNS_KEPT {
            runs.remove(least_missed(runs));
        }
        runs.push(LastRun {
            seq,
            at,
            label: call.label.clone(),
            folder: call.folder.clone(),
            ending,
            output: output.clone(),
            count,
            edits_before: self.edits,
            acts_outside: kinds.iter().any(|kind| is_outside(kind)),
            is_tool: call.kind == CallKind::Other,
            is_repeated: false,
            partly_rerun: false,
            kinds,
            checks: call.checks.clone(),
        });
    }
}

impl LastRun {
    /// One test that passes says nothing of the others that failed beside it.
    fn is_wider_failure_than(&self, later: &Call) -> bool {
        let is_wider =
            |check: &Check| later.checks.iter().any(|it| check.covers(it) && !it.covers(check));
        let is_repeated = |check: &Check| later.checks.iter().any(|it| it.covers(check));
        self.ending.failed() && self.checks.iter().any(|it| is_wider(it) && !is_repeated(it))
    }
}

/// The run to forget. Tools and commands are each sure of half of the room. We cannot tell which
/// tools only read, so the one that was called most often is forgotten first.
fn least_missed(runs: &[LastRun]) -> usize {
    let tools = || runs.iter().enumerate().filter(|(_, run)| run.is_tool);
    let index = if tools().count() > RUNS_KEPT / 2 {
        tools().rev().max_by_key(|(_, run)| (run.is_repeated, run.count)).map(|(index, _)| index)
    } else {
        let first = |fits: fn(&LastRun) -> bool| runs.iter().position(fits);
        first(|run| !run.acts_outside).or_else(|| first(|run| !run.is_tool))
    };
    index.unwrap_or(0)
}

/// None for a call that only edits files, which the tree shows.
fn kinds_of(call: &Call) -> Vec<String> {
    let checks = call.checks.iter().map(|check| format!("{} in {}", check.runner, check.folder));
    let mut kinds: Vec<_> = checks.chain(call.programs.iter().map(Text::to_string)).collect();
    kinds.sort_unstable();
    kinds.dedup();
    // A tool's label begins with its name.
    if kinds.is_empty() && call.kind != CallKind::Write && call.writes.is_empty() {
        kinds.extend(call.label.split_whitespace().next().map(str::to_owned));
    }
    kinds
}
