//! The brief's account of the live tree: what changed meanwhile, and what already exists.

use super::page::{Page, quote};
use crate::model::capsule::Capsule;
use crate::model::task::Ownership;
use crate::model::version::Head;
use crate::repo::Commit;
use crate::resume::{ArtifactState, Drift, FileState, HeadMove};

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
        in_state(FileState::Changed),
    );
    page.paths("Deleted since the task wrote them", in_state(FileState::Deleted));
    page.paths("Put back as they were before the task", in_state(FileState::Reverted));
    page.paths("Other files changed in the tree", drift.other_files.iter().map(String::as_str));
    for (task, paths) in drift.later_tasks.iter().take(page.room.items.min(3)) {
        page.paths(
            &format!("A later session (task {task}) worked on"),
            paths.iter().map(String::as_str),
        );
    }
    let newer = capsule.outline.iter().flat_map(|outline| &outline.newer);
    page.list(newer.map(|note| {
        format!(
            "{}, newer than what was saved, and wins over it: {}",
            note.label,
            quote(&note.text, limit)
        )
    }));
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
    page.list_from("git log", gained.iter().map(|it| line("New commit", it)));
    page.list_from("git reflog", lost.iter().map(|it| line("No longer in HEAD:", it)));
}

pub(super) fn existing_files(page: &mut Page, drift: &Drift) {
    page.section("Files that already exist: read before writing");
    let mut files: Vec<_> = drift.files.iter().collect();
    files.sort_by_key(|file| std::cmp::Reverse(file.record.seq));
    let exists =
        |state| !matches!(state, FileState::Removed | FileState::Deleted | FileState::Reverted);
    let group = |ownership, uncommitted| {
        let present =
            files.iter().filter(move |file| exists(file.state) && file.ownership == ownership);
        present.filter(move |file| file.uncommitted == uncommitted).map(|file| file.path.as_str())
    };
    page.paths("Written by this task, uncommitted", group(Ownership::Ours, true));
    page.paths("Written by this task, committed or ignored", group(Ownership::Ours, false));
    page.paths(
        "Changed while its commands ran, perhaps by them",
        group(Ownership::Uncertain, true),
    );
    let removed = files.iter().filter(|file| file.state == FileState::Removed);
    page.paths("Removed during this task", removed.map(|file| file.path.as_str()));
    page.section("Expected files");
    for (wanted, lead) in [
        (ArtifactState::Present, "Present; read before writing"),
        (ArtifactState::Changed, "Present and changed since; read before writing"),
        (ArtifactState::Missing, "Missing"),
    ] {
        page.paths(
            lead,
            drift
                .artifacts
                .iter()
                .filter(|(_, state)| *state == wanted)
                .map(|(path, _)| path.as_str()),
        );
    }
}
