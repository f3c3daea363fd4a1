//! "Last runs": what each kind of command or outside tool did when it last ran.

use super::quoting::{block_within, quote};
use super::section::Section;
use super::{Subject, ago, command_in, counted};
use crate::model::conversation::StepEnding;
use crate::model::event::Outcome;
use crate::model::last_run::LastRun;
use crate::model::text::one_line;
use crate::shell;

const LABEL_CHARACTERS: usize = 220;
/// A plain success shows its output only if it is among so many latest runs.
const LATEST_WITH_OUTPUT: usize = 5;

pub(super) fn section(subject: &Subject, ceiling: usize) -> Section {
    let runs = &subject.capsule.task.last_runs;
    let mut section = Section::new("Last runs", ceiling, subject.log());
    let (mut inside, mut outside, mut repeated) = (Vec::new(), Vec::new(), Vec::new());
    for (nth, run) in runs.iter().rev().filter(|run| !run.is_tool).enumerate() {
        let is_plain = run.ending.outcome == Outcome::Succeeded && !run.ending.hides_exit;
        let shows_output = nth < LATEST_WITH_OUTPUT || run.acts_outside || !is_plain;
        let item = describe(subject, run, if shows_output { ceiling / 5 } else { 0 });
        let is_latest = || !runs.iter().any(|it| it.seq > run.seq && it.kinds == run.kinds);
        match run.acts_outside {
            true if is_latest() => outside.push(item),
            true => repeated.push(item),
            false => inside.push(item),
        }
    }
    if !runs.is_empty() && subject.drift.touches_files() {
        section.item("Files have changed since these ran, so their results may be out of date.");
    }
    section.list(inside);
    // These get a list of their own, so that later runs never crowd them out and nobody repeats
    // them.
    section.list(outside.into_iter().chain(repeated).map(|it| format!("Outside the tree: {it}")));
    tools(&mut section, subject, ceiling);
    section
}

/// The tools that were called least often come first, so that many looks never hide one message.
fn tools(section: &mut Section, subject: &Subject, ceiling: usize) {
    let all = subject.capsule.task.last_runs.iter().rev();
    let mut runs = Vec::from_iter(all.filter(|run| run.is_tool));
    runs.sort_by_key(|run| (run.is_repeated, if run.is_repeated { 0 } else { run.count }));
    let kinds = runs.iter().filter(|run| !run.is_repeated).count();
    let output_bytes = ceiling / kinds.clamp(5, 16);
    section.list(runs.iter().enumerate().map(|(nth, run)| {
        let shows_output = nth < LATEST_WITH_OUTPUT || kinds <= LATEST_WITH_OUTPUT;
        let item = describe(subject, run, if shows_output { output_bytes } else { 0 });
        format!("Outside the tree: {item}")
    }));
    if kinds > 2 * LATEST_WITH_OUTPUT {
        let names = runs[..kinds].iter().flat_map(|run| &run.kinds).map(|name| quote(name, 80));
        section.row("Outside tools that it called", usize::MAX, names);
    }
}

fn describe(subject: &Subject, run: &LastRun, output_bytes: usize) -> String {
    let edits = subject.capsule.task.edits.saturating_sub(run.edits_before);
    let facts = [
        Some(how_it_went(run.ending)),
        Some(ago(subject.now.since(run.at))),
        (run.count > 1).then(|| format!("run {} of its kind", run.count)),
        (edits > 0).then(|| format!("{} since", counted(edits as usize, "edit"))),
        run.partly_rerun.then(|| "a part of it has run again since".to_owned()),
    ];
    let facts: Vec<_> = facts.into_iter().flatten().collect();
    let line = format!(
        "{}: {}",
        command_in(&one_line(&run.label, LABEL_CHARACTERS), &run.folder),
        facts.join("; ")
    );
    if run.output.is_empty() || output_bytes == 0 {
        return line;
    }
    // The runner's own verdict sums up a pass.
    let has_passed = run.ending.verdict == Some(true) && !run.ending.failed();
    let output = run
        .output
        .lines()
        .rfind(|it| has_passed && shell::verdict(it) == Some(true))
        .unwrap_or(&run.output);
    format!("{line}\n{}", block_within(output, output_bytes, &subject.log()).trim_end())
}

pub(super) fn how_it_went(StepEnding { outcome, exit, verdict, hides_exit }: StepEnding) -> String {
    match (outcome, exit, verdict) {
        (Outcome::Backgrounded, ..) => "started in the background",
        (Outcome::Stopped | Outcome::Denied | Outcome::Rejected, ..) => "stopped",
        (Outcome::Failed, Some(code @ 1..), _) => return format!("failed with exit {code}"),
        (Outcome::Failed, ..) => "failed",
        (_, _, Some(false)) => "its output reports a failure",
        (_, _, Some(true)) if hides_exit => "what was seen of its output reports a pass",
        (_, _, Some(true)) => "passed",
        (Outcome::Ran, ..) => "ran, exit not seen",
        (Outcome::Succeeded, ..) if hides_exit => {
            "exit 0 for the line, which hides the check's own"
        }
        (Outcome::Succeeded, Some(0), _) => "exit 0",
        (Outcome::Succeeded, ..) => "ok",
    }
    .to_owned()
}
