//! The brief's account of the live tree: what changed meanwhile, and what already exists.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::page::{Page, Rest, quote};
use super::quotes::Quotes;
use super::sections::Subject;
use crate::model::capsule::Capsule;
use crate::model::file_history::Ownership;
use crate::model::version::Head;
use crate::repo::Commit;
use crate::resume::{ArtifactState, Drift, FileState, HeadMove, TaskFile};

pub(super) fn since(page: &mut Page, capsule: &Capsule, drift: &Drift) {
    let limit = page.room.item;
    page.section("Changed since");
    if let Some(failure) = &drift.failure {
        page.item(format!("The tree could not be examined: {}", quote(failure, limit)));
    }
    if drift.worktree_gone {
        page.item(format!(
            "The task's worktree {} is gone; this is another.",
            quote(&capsule.task.worktree, 80)
        ));
    }
    head(page, drift);
    let in_state = |state| {
        drift.files.iter().filter(move |file| file.state == state).map(|file| file.path.as_str())
    };
    page.paths(
        "Changed since the task last wrote them; read again and keep those changes",
        Rest::Drift,
        in_state(FileState::Changed),
    );
    page.paths("Deleted since the task wrote them", Rest::Drift, in_state(FileState::Deleted));
    page.paths("Put back as they were before the task", Rest::Drift, in_state(FileState::Reverted));
    page.paths(
        "Other files changed in the tree",
        Rest::Drift,
        drift.other_files.iter().map(String::as_str),
    );
    for (task, paths) in drift.later_tasks.iter().take(page.room.items.min(3)) {
        page.paths(
            &format!("A later session (task {task}) worked on"),
            Rest::Drift,
            paths.iter().map(String::as_str),
        );
    }
    let newer = capsule.outline.iter().flat_map(|outline| &outline.newer);
    page.list(
        Rest::StateFiles,
        newer.map(|note| {
            format!(
                "{}, newer than what was saved, and wins over it: {}",
                note.label,
                quote(&note.text, limit)
            )
        }),
    );
    if drift.estimated {
        page.item("No hook recorded this session, so this rests on times and recorded contents. Files that its commands changed, and others' uncommitted edits elsewhere, are not known.");
    }
}

fn head(page: &mut Page, drift: &Drift) {
    let (gained, lost) = (&drift.commits.gained, &drift.commits.lost);
    let was = drift.was.clone().unwrap_or_default();
    if let Some(operation) = drift.operation {
        page.item(format!(
            "A {} is under way. Ask the user before you edit or commit.",
            operation.name()
        ));
    }
    if drift.switched_branch() {
        let name = |head: &Head| {
            head.branch
                .as_ref()
                .map_or("a detached HEAD".to_owned(), |it| format!("branch {}", quote(it, 80)))
        };
        page.item(format!(
            "The task was on {}; this is {}. Ask the user if that is not intended.",
            name(&was),
            name(&drift.now)
        ));
    }
    let commit: String =
        was.commit.unwrap_or_default().chars().filter(char::is_ascii_hexdigit).take(8).collect();
    match drift.head {
        HeadMove::Same => {}
        HeadMove::Ahead => page.item(format!("HEAD is ahead by {} commit(s).", gained.len())),
        HeadMove::Behind => page.item(format!(
            "HEAD is behind the task's commit {commit} by {} commit(s).",
            lost.len()
        )),
        HeadMove::Diverged => page.item(format!(
            "HEAD has diverged from the task's commit {commit}: {} new, {} no longer there.",
            gained.len(),
            lost.len()
        )),
        HeadMove::Missing => {
            page.item(format!("The task's commit {commit} is missing from this repository."))
        }
    }
    let limit = page.room.item;
    let line = |lead: &str, it: &Commit| {
        format!(
            "{lead} {} by {}: {}",
            it.short_id(),
            quote(&it.author, 60),
            quote(&it.subject, limit)
        )
    };
    page.list(Rest::Drift, gained.iter().map(|it| line("New commit", it)));
    page.list(Rest::Drift, lost.iter().map(|it| line("No longer in HEAD:", it)));
}

pub(super) fn existing_files(page: &mut Page, subject: &Subject) {
    let (drift, current) = (subject.drift, subject.current_seq());
    page.section("Files that already exist: read before writing");
    let files = by_interest(&drift.files, &subject.quotes);
    let exists =
        |state| !matches!(state, FileState::Removed | FileState::Deleted | FileState::Reverted);
    let group = |ownership, uncommitted| {
        let present = files.iter().filter(move |it| exists(it.state) && it.ownership == ownership);
        present.filter(move |file| file.uncommitted == uncommitted)
    };
    let (latest, earlier): (Vec<&&TaskFile>, Vec<_>) =
        group(Ownership::Ours, true).partition(|file| file.record.seq > current);
    let (room, is_split) = (page.room, !latest.is_empty() && !earlier.is_empty());
    let (most, fewer) = (room.paths.div_ceil(2).max(room.paths.min(16)), room.few * 2);
    let mut row = |lead, most, files: Vec<&&TaskFile>| {
        let paths = files.iter().map(|file| quote(&file.path, room.item.min(160)));
        page.row(lead, most, Rest::Drift, paths);
    };
    if is_split {
        row("Written for the current request, uncommitted:", most, latest);
        row("Written earlier in this task, uncommitted:", fewer.max(room.items), earlier);
    } else {
        row("Written by this task, uncommitted:", most, [latest, earlier].concat());
    }
    row(
        "Written by this task, committed or ignored:",
        fewer,
        group(Ownership::Ours, false).collect(),
    );
    let uncertain = group(Ownership::Uncertain, true).collect();
    row("Changed while its commands ran, perhaps by them:", fewer, uncertain);
    let removed = files.iter().filter(|file| file.state == FileState::Removed);
    row("Removed during this task:", fewer, removed.collect());
    page.section("Expected files");
    for (wanted, lead) in [
        (ArtifactState::Present, "Present; read before writing"),
        (ArtifactState::Changed, "Present and changed since; read before writing"),
        (ArtifactState::Missing, "Missing"),
    ] {
        page.paths(
            lead,
            Rest::Drift,
            drift
                .artifacts
                .iter()
                .filter(|(_, state)| *state == wanted)
                .map(|(path, _)| path.as_str()),
        );
    }
}

/// The latest first, but neither routine edits nor a folder with very many crowd out the others.
fn by_interest<'a>(files: &'a [TaskFile], quotes: &Quotes) -> Vec<&'a TaskFile> {
    const CROWD: usize = 6;
    let mut files: Vec<_> = files.iter().collect();
    files.sort_by_cached_key(|TaskFile { record, .. }| {
        let mut changes = record.revisions.iter().map(|it| it.seq).chain([record.seq]);
        (changes.all(|seq| quotes.is_routine_at(seq)), Reverse(record.seq))
    });
    let mut in_folder = HashMap::<_, usize>::new();
    let (first, crowd): (Vec<_>, Vec<_>) = files.into_iter().partition(|file| {
        let count = in_folder.entry(file.path.rsplit_once('/').map(|it| it.0)).or_default();
        *count += 1;
        *count <= CROWD
    });
    [first, crowd].concat()
}
