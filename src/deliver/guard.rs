//! Read before write: a session may not replace earlier work that it has never seen.

use std::collections::HashMap;

use super::react::refuse;
use crate::hosts::Reply;
use crate::load::{self, Board};
use crate::model::capsule::Capsule;
use crate::model::error::Result;
use crate::model::event::{CallKind, CallResult, Event, Outcome, Written};
use crate::model::file_history::{Ownership, UnobservedInterval};
use crate::model::id::{JournalId, TaskId};
use crate::model::path::ProjectPath;
use crate::model::text::one_line;
use crate::model::time::Time;
use crate::record::{self, Reach, version_key};
use crate::store::Store;
use crate::system::files::Stamp;
use crate::workspace::Workspace;
use crate::{brief, phrase};

/// What a session's own journal says of it and one file.
#[derive(Default)]
struct FileKnowledge {
    /// The sequence at which it last read the file, or ran the command that made it.
    last_seen: Option<i64>,
    was_refused: bool,
}

/// Decides on a call that would replace `files`, which the session is not known to have seen.
/// Few calls get this far, and none twice for one version of a file.
pub(crate) fn guard(
    workspace: &Workspace,
    id: &JournalId,
    call: String,
    files: &[Written],
) -> Result<Reply> {
    let board = load::board(workspace, Reach::Journals)?;
    let mut refused = Vec::new();
    for file in files {
        if let Some(capsule) = protecting_task(workspace, &board, id, file)? {
            refused.push((file, capsule.id(), workspace.store.has_copy(&file.version)));
        }
    }
    record::with_memo(&workspace.store, id, |memo, journal| {
        for Written { path, version, .. } in files {
            match refused.iter().find(|(file, ..)| file.path == *path) {
                Some(_) => {
                    let (id, path, version) = (call.clone(), path.clone(), version.clone());
                    journal.push(board.now, Event::Guarded { id, path, version });
                }
                None => memo.seen.add(version_key(&workspace.repo.root, path)),
            }
        }
    })?;
    let Some((first, ..)) = refused.first() else { return Ok(Reply::default()) };
    let notice = phrase!(
        "stopped the agent from replacing {} without reading it",
        "impediu o agente de substituir {} sem lê-lo",
        one_line(&first.path, 120)
    );
    let refused: Vec<_> =
        refused.iter().map(|&(file, task, kept)| (file.path.as_str(), task, kept)).collect();
    Ok(refuse(&workspace.env, brief::read_first(&refused, &workspace.command()), &notice))
}

/// The open task on whose account `file` may not be replaced by the session `id`.
fn protecting_task<'a>(
    workspace: &Workspace,
    board: &'a Board,
    id: &JournalId,
    file: &Written,
) -> Result<Option<&'a Capsule>> {
    let path = &file.path;
    let worktree = workspace.repo.worktree();
    let here = || board.capsules.iter().filter(|capsule| capsule.task.worktree == worktree);
    let open = || here().filter(|capsule| !capsule.state().is_closed());
    let last_write = here()
        .filter_map(|it| it.task.files.get(path))
        .filter(|record| record.ownership == Ownership::Ours)
        .max_by_key(|record| record.seq);
    if last_write.is_some_and(|record| record.writer.as_ref() == Some(id)) {
        return Ok(None);
    }
    let changed_at = Stamp::of(&path.under(&workspace.repo.root)).map(|stamp| stamp.changed);
    let left_it = |capsule: &&Capsule| match capsule.task.files.get(path) {
        Some(record) => !record.only_output,
        // A session that was killed took no snapshot of what its last commands made.
        None => capsule.task.unobserved.iter().any(|spell| spell.covers(changed_at)),
    };
    let expected_by = open().find(|capsule| capsule.artifacts().contains(path));
    let protector = match (open().find(left_it), expected_by) {
        (_, Some(capsule)) if !workspace.repo.is_ignored(path) => capsule,
        (Some(capsule), None) if workspace.repo.is_uncommitted(path)? => capsule,
        _ => return Ok(None),
    };
    let known = knowledge_of(&workspace.store, id, path, changed_at)?;
    let has_seen =
        known.last_seen.is_some_and(|seen| last_write.is_none_or(|record| seen > record.seq));
    // One refusal is enough where nothing can be lost, and no agent gets stuck.
    let was_warned = known.was_refused && workspace.store.has_copy(&file.version);
    Ok((!has_seen && !was_warned).then_some(protector))
}

fn knowledge_of(
    store: &Store,
    id: &JournalId,
    path: &ProjectPath,
    changed_at: Option<Time>,
) -> Result<FileKnowledge> {
    let mut known = FileKnowledge::default();
    let mut calls = HashMap::new();
    store.each_record(id, 0, |record| match record.event {
        Event::Call(call) => {
            let reads = call.reads.iter().any(|read| read == path);
            calls.insert(call.id, (call.kind, reads, call.opaque.then_some(record.at)));
        }
        Event::Result(CallResult { id, outcome, .. }) => {
            let Some((kind, reads, blind_from)) = calls.remove(&id) else { return };
            // A command may show the file and then fail at something else.
            let ran = matches!(outcome, Outcome::Succeeded | Outcome::Ran)
                || outcome == Outcome::Failed && kind == CallKind::Shell;
            let made_it = blind_from.is_some_and(|from| {
                UnobservedInterval { from, to: Some(record.at), only_checked: false }
                    .covers(changed_at)
            });
            if ran && (reads || made_it) {
                known.last_seen = Some(record.seq);
            }
        }
        Event::Guarded { path: guarded, .. } => known.was_refused |= guarded == *path,
        _ => {}
    })?;
    Ok(known)
}

/// Stops the first write of a session whose task another has taken up, so that it knows.
pub(crate) fn tell_displaced(
    workspace: &Workspace,
    id: &JournalId,
    call: String,
    task: &TaskId,
) -> Result<Reply> {
    let denied = CallResult { id: call, outcome: Outcome::Denied, ..CallResult::default() };
    workspace.store.append(id, 0, [Event::Result(denied)])?;
    let notice = phrase!(
        "another session has taken up task {task}; the agent was told before it wrote anything",
        "outra sessão assumiu a tarefa {task}; o agente foi avisado antes de gravar qualquer coisa"
    );
    Ok(refuse(&workspace.env, brief::displaced(task, &workspace.command()), &notice))
}
