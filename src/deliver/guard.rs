//! Read before write: a session may not replace earlier work that it has never seen.

use std::collections::HashMap;

use super::react::refuse;
use crate::hosts::Reply;
use crate::load::{self, Board};
use crate::model::capsule::Capsule;
use crate::model::error::Result;
use crate::model::event::{CallKind, CallResult, Event, Outcome, Written};
use crate::model::id::{JournalId, TaskId};
use crate::model::path::ProjectPath;
use crate::model::text::one_line;
use crate::record::{self, Reach, version_key};
use crate::store::Store;
use crate::system::files::resolve;
use crate::workspace::Workspace;
use crate::{brief, phrase};

/// What a session's own journal says of it and one file.
#[derive(Default)]
struct FileKnowledge {
    /// The sequence at which it last read the file.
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
    let (path, repo) = (&file.path, &workspace.repo);
    // A task in another worktree knows the file by another path.
    let in_others: HashMap<_, _> = repo
        .worktrees()
        .into_iter()
        .filter_map(|tree| {
            let whole = resolve(&path.folder().under(&repo.root)).join(path.name());
            Some((tree.worktree(), ProjectPath::between(&tree.root, &whole)?))
        })
        .collect();
    let records = board.capsules.iter().filter_map(|capsule| {
        Some((capsule, capsule.task.files.get(in_others.get(&capsule.task.worktree)?)?))
    });
    let last_write = records.clone().map(|(_, record)| record).max_by_key(|record| record.seq);
    if last_write.is_some_and(|record| record.writer.as_ref() == Some(id)) {
        return Ok(None);
    }
    let is_open = |capsule: &Capsule| !capsule.state().is_closed();
    let left_by = records.clone().find(|(it, record)| is_open(it) && !record.only_output);
    let expects =
        |it: &&Capsule| it.task.worktree == repo.worktree() && it.artifacts().contains(path);
    let expected_by = board.capsules.iter().filter(|it| is_open(it)).find(expects);
    let protector = match (left_by.map(|(capsule, _)| capsule), expected_by) {
        (_, Some(capsule)) if !workspace.repo.is_ignored(path) => capsule,
        (Some(capsule), None) if workspace.repo.is_uncommitted(path)? => capsule,
        _ => return Ok(None),
    };
    let known = knowledge_of(&workspace.store, id, path)?;
    let has_seen =
        known.last_seen.is_some_and(|seen| last_write.is_none_or(|record| seen > record.seq));
    // One refusal is enough where nothing can be lost, and no agent gets stuck.
    let was_warned = known.was_refused && workspace.store.has_copy(&file.version);
    Ok((!has_seen && !was_warned).then_some(protector))
}

fn knowledge_of(store: &Store, id: &JournalId, path: &ProjectPath) -> Result<FileKnowledge> {
    let mut known = FileKnowledge::default();
    let mut calls = HashMap::new();
    store.each_record(id, 0, |record| match record.event {
        Event::Call(call) => {
            let reads = call.reads.iter().any(|read| read == path);
            calls.insert(call.id, (call.kind, reads));
        }
        Event::Result(CallResult { id, outcome, .. }) => {
            let Some((kind, reads)) = calls.remove(&id) else { return };
            // A command may show the file and then fail at something else.
            let ran = matches!(outcome, Outcome::Succeeded | Outcome::Ran)
                || outcome == Outcome::Failed && kind == CallKind::Shell;
            if ran && reads {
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
