//! "Needs attention": what waits for an answer, what may have run, and what the tree holds now.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::quoting::quote;
use super::section::Section;
use super::{Purpose, Subject};
use crate::git::Commit;
use crate::load::{Drift, FileState, HeadMove, TaskFile};
use crate::model::capsule::Capsule;
use crate::model::file_history::Ownership;
use crate::model::path::ProjectPath;
use crate::model::task::{Approval, Fate, Task, Unanswered};
use crate::model::text::Text;
use crate::model::version::Head;

/// How many paths a line names, and how many where they matter less.
const MANY: usize = 40;
const FEW: usize = 12;

pub(super) fn section(subject: &Subject, ceiling: usize) -> Section {
    let task = &subject.capsule.task;
    let report = super::drift_report(subject.capsule, subject.command);
    let is_standalone = subject.purpose == Purpose::Standalone;
    let place =
        if is_standalone { subject.log() } else { format!("{} and {report}", subject.log()) };
    let mut section = Section::new("Needs attention", ceiling, place);
    let approvals: Vec<_> =
        task.approvals.iter().rev().map(|it| approval(&section, task, it)).collect();
    section.list(approvals);
    let calls = task.unanswered.iter().rev().map(|call| unanswered(&section, subject, call));
    section.list(calls.collect::<Vec<_>>());
    section.list(task.background.iter().rev().map(|label| {
        let command = quote(label, 300);
        match subject.pid_of(label) {
            Some(pid) => format!("Background process, still running (pid {pid}): {command}"),
            None => format!("Started in the background, and may have ended: {command}"),
        }
    }));
    changed_since(&mut section, subject.capsule, subject.drift);
    files(&mut section, subject, &task.outside_files, is_standalone);
    section
}

fn approval(section: &Section, task: &Task, approval: &Approval) -> String {
    let answer = match (approval.granted, &approval.reply) {
        (_, None) => {
            let lead = "Open approval, which only the user can give; do not go ahead without it";
            let next = task.spoken().find(|word| word.seq > approval.seq);
            let next = next.map(|it| {
                format!("\n- The user's next message did not close it: {}", quote(&it.text, 400))
            });
            return section.quoting(lead, &approval.ask) + &next.unwrap_or_default();
        }
        (Some(true), _) => "The user approved it.".to_owned(),
        (Some(false), _) => "The user denied it: do not do it.".to_owned(),
        (None, Some(reply)) => format!("The user replied: {}", quote(reply, 300)),
    };
    format!("Asked earlier: {}. {answer}", quote(&approval.ask, 300))
}

fn unanswered(section: &Section, subject: &Subject, call: &Unanswered) -> String {
    let what = super::command_in(&call.label, &call.folder);
    match (call.fate, subject.pid_of(&call.label)) {
        (Fate::OpenQuestion, _) => {
            section.quoting("The user has not answered this, so ask again", &call.label)
        }
        (_, Some(pid)) => format!(
            "{what} is still running (pid {pid}), outcome unknown. Do not start it again beside itself."
        ),
        (Fate::InFlight, _) => format!(
            "{what}: outcome unknown. It may have run in part or in full; check before repeating it."
        ),
        (Fate::AtPrompt, _) => {
            format!("{what} was left at a permission prompt, so it may not have run.")
        }
        (Fate::StoppedByUser, _) => {
            format!("{what} was stopped by the user. Do not repeat it unless asked.")
        }
    }
}

pub(super) fn paths<'a>(
    paths: impl IntoIterator<Item = &'a ProjectPath>,
) -> impl Iterator<Item = String> {
    paths.into_iter().map(|path| quote(path, 160))
}

/// What others have done since the task last ran.
pub(super) fn changed_since(section: &mut Section, capsule: &Capsule, drift: &Drift) {
    if let Some(failure) = &drift.failure {
        section.item(format!("The tree could not be examined: {}", quote(failure, 300)));
    }
    if drift.worktree_gone {
        let name = quote(&capsule.task.worktree, 80);
        section.item(format!("The task's worktree {name} is gone; this is another."));
    }
    head(section, drift);
    for (state, lead) in [
        (
            FileState::Changed,
            "Changed since the task last wrote them; read again and keep those changes",
        ),
        (FileState::Deleted, "Deleted since the task wrote them"),
        (FileState::Reverted, "Put back as they were before the task"),
    ] {
        let files = drift.files.iter().filter(|file| file.state == state);
        section.row(lead, MANY, paths(files.map(|file| &file.path)));
    }
    section.row("Other files changed since", FEW, paths(&drift.other_files));
    for (task, files) in drift.later_tasks.iter().take(3) {
        section.row(&format!("A later session (task {task}) worked on"), FEW, paths(files));
    }
    let newer = capsule.outline.iter().flat_map(|outline| &outline.newer).map(|note| {
        let lead = format!("{}, newer than what was saved, and wins over it", note.label);
        section.quoting(&lead, &note.text)
    });
    section.list(newer.collect::<Vec<_>>());
}

fn head(section: &mut Section, drift: &Drift) {
    let (gained, lost) = (&drift.commits.gained, &drift.commits.lost);
    let was = drift.was.clone().unwrap_or_default();
    if let Some(operation) = drift.operation {
        let name = operation.name();
        section.item(format!("A {name} is under way. Ask the user before you edit or commit."));
    }
    if drift.switched_branch() {
        let [before, now] = [&was, &drift.now].map(|head: &Head| match &head.branch {
            Some(branch) => format!("branch {}", quote(branch, 80)),
            None => "a detached HEAD".to_owned(),
        });
        section.item(format!(
            "The task was on {before}; this is {now}. Ask the user if that is not intended."
        ));
    }
    let commit: String =
        was.commit.unwrap_or_default().chars().filter(char::is_ascii_hexdigit).take(8).collect();
    let (new, gone) = (gained.len(), lost.len());
    section.list(match drift.head {
        HeadMove::Same => None,
        HeadMove::Ahead => Some(format!("HEAD is ahead by {new} commit(s).")),
        HeadMove::Behind => {
            Some(format!("HEAD is behind the task's commit {commit} by {gone} commit(s)."))
        }
        HeadMove::Diverged => Some(format!(
            "HEAD has diverged from the task's commit {commit}: {new} new, {gone} no longer there."
        )),
        HeadMove::Missing => {
            Some(format!("The task's commit {commit} is missing from this repository."))
        }
    });
    let line = |lead: &str, it: &Commit| {
        let (author, subject) = (quote(&it.author, 60), quote(&it.subject, 160));
        format!("{lead} {} by {author}: {subject}", it.short_id())
    };
    section.list(gained.iter().map(|it| line("New commit", it)));
    section.list(lost.iter().map(|it| line("No longer in HEAD:", it)));
}

fn files(section: &mut Section, subject: &Subject, outside: &[Text], is_standalone: bool) {
    let drift = subject.drift;
    let mut files: Vec<_> = drift.files.iter().collect();
    files.sort_by_key(|file| Reverse(file.record.seq));
    let exists = |it: &TaskFile| matches!(it.state, FileState::AsLeft | FileState::Changed);
    let present = |ownership, uncommitted| {
        let fits = move |it: &&&TaskFile| {
            exists(it) && (it.ownership, it.uncommitted) == (ownership, uncommitted)
        };
        files.iter().filter(fits).map(|file| with_lines(file))
    };
    section.row(
        "Written by this task, uncommitted; read before writing",
        MANY,
        present(Ownership::Ours, true),
    );
    section.row(
        "Changed while its commands ran, perhaps by them",
        FEW,
        files
            .iter()
            .filter(|it| exists(it) && it.uncommitted && it.record.has_doubt())
            .map(|it| with_lines(it)),
    );
    section.row("Written by this task, committed or ignored", FEW, present(Ownership::Ours, false));
    let removed = files.iter().filter(|file| file.state == FileState::Removed);
    let lead = "A step discarded uncommitted work in these that was not the task's";
    let remedy = format!("; tell the user that `{} restore` brings it back", subject.command);
    let remedy = if is_standalone { "" } else { &remedy };
    section.row(&format!("{lead}{remedy}"), FEW, paths(&drift.discarded));
    section.row("Removed during this task", FEW, paths(removed.map(|file| &file.path)));
    section.row("Written outside this project", FEW, outside.iter().rev().map(|it| quote(it, 200)));
    let named: HashSet<_> = drift.other_files.iter().collect();
    let others = drift.other_uncommitted.iter().filter(|path| !named.contains(path));
    let lead = match drift.estimated {
        true => "Also uncommitted; no hook ran, so its commands may have changed these",
        false => "Also uncommitted, and not known to be this task's work",
    };
    section.row(lead, FEW, paths(others));
}

fn with_lines(file: &TaskFile) -> String {
    let path = quote(&file.path, 160);
    match file.lines.filter(|_| file.uncommitted) {
        Some((added, _)) if file.is_new => format!("{path} (new, +{added})"),
        Some((added, removed)) => format!("{path} (+{added} -{removed})"),
        None => path,
    }
}
