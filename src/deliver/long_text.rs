//! Getting all of a long text to an agent, though a host passes on only so much at a time.
//!
//! We cannot see what a host did with a part. So the first part always names private files that
//! hold the rest, for the agent to read if the other parts did not arrive.

use std::path::PathBuf;

use super::parts;
use crate::hosts::Capacity;
use crate::model::error::Result;
use crate::model::id::{JournalId, digest};
use crate::record;
use crate::store::Store;
use crate::workspace::Workspace;

/// The room for the words of the note about the rest, and for each file's name after its folder.
const NOTE_BYTES: usize = 250;
const FILE_NAME_BYTES: usize = 32;

/// `brief` as the result of an agent's own call, such as a command or an MCP tool: at most
/// `capacity.parts` texts. The hook after that call gives `caller` the rest, where it has the room.
pub fn brief_as_result(
    workspace: &Workspace,
    brief: &str,
    capacity: Capacity,
    caller: Option<&JournalId>,
) -> Vec<String> {
    let mut parts = in_parts(workspace, brief, capacity);
    let rest = parts.split_off(capacity.parts.min(parts.len())).concat();
    if let Some(caller) = caller.filter(|_| !rest.is_empty()) {
        // The first part says where else the rest is, so a store that we cannot write is no loss.
        let kept = workspace.store.keep_brief(&format!("{caller}.rest"), &rest);
        kept.and_then(|_| {
            record::with_memo(&workspace.store, caller, |memo, _| memo.is_owed_rest = true)
        })
        .ok();
    }
    parts
}

/// What the result of the session's last call had no room for.
pub(crate) fn take_rest(store: &Store, session: &JournalId) -> Option<String> {
    store.take_brief(&format!("{session}.rest"))
}

/// The first part of a hook's `context`. The others wait for the event's other handlers.
pub(crate) fn first_part(
    workspace: &Workspace,
    session: &JournalId,
    context: &str,
    capacity: Capacity,
) -> String {
    let mut parts = in_parts(workspace, context, capacity).into_iter().take(capacity.parts);
    let first = parts.next().unwrap_or_default();
    // The first part stands alone, so a full disk must not keep it from the agent.
    queue_parts(&workspace.store, session, &Vec::from_iter(parts)).ok();
    first
}

/// The part that no other handler of this event has taken yet.
pub(crate) fn next_part(store: &Store, session: &JournalId) -> Option<String> {
    let parts = take_queue(store, session);
    let (next, others) = parts.split_first()?;
    queue_parts(store, session, others).ok();
    Some(next.clone())
}

/// The part of `context` with this `handler`'s number, for when the store cannot queue parts.
pub(crate) fn own_part(
    workspace: &Workspace,
    handler: u32,
    context: &str,
    capacity: Capacity,
) -> Option<String> {
    let mut parts = in_parts(workspace, context, capacity).into_iter().take(capacity.parts);
    parts.nth(handler.saturating_sub(1) as usize)
}

pub(crate) fn take_queue(store: &Store, session: &JournalId) -> Vec<String> {
    let queue = store.take_brief(&format!("{session}.parts"));
    queue.and_then(|it| serde_json::from_str(&it).ok()).unwrap_or_default()
}

fn queue_parts(store: &Store, session: &JournalId, parts: &[String]) -> Result<()> {
    if parts.is_empty() {
        return Ok(());
    }
    let queue = serde_json::json!(parts).to_string();
    store.keep_brief(&format!("{session}.parts"), &queue).map(drop)
}

/// Writes `text` to as few private files as any host's tools read whole.
pub(crate) fn write_as_files(store: &Store, text: &str) -> Result<Vec<PathBuf>> {
    let name = digest(&[text.as_bytes()], 8);
    let keep = |(number, content): (usize, String)| {
        store.keep_brief(&format!("{name}-{number}.md"), &content)
    };
    (1..).zip(parts::for_files(text)).map(keep).collect()
}

fn in_parts(workspace: &Workspace, text: &str, capacity: Capacity) -> Vec<String> {
    if capacity.holds(text) {
        return vec![text.to_owned()];
    }
    let path_bytes = workspace.store.folder().as_os_str().len() + FILE_NAME_BYTES;
    let note_bytes =
        NOTE_BYTES + workspace.command().len() + parts::for_files(text).len() * path_bytes;
    let parts = parts::cut(text, capacity, note_bytes);
    let way = match write_as_files(&workspace.store, &parts.get(1..).unwrap_or_default().concat()) {
        Ok(files) => how_to_read(&files),
        // A sandbox may forbid writing to the store.
        Err(_) => {
            let task = record::task_named_by(text).map(|id| format!(" {id}")).unwrap_or_default();
            format!(
                "send the output of `{} show{task}` to a file, and read all of that in pieces.",
                workspace.command()
            )
        }
    };
    let note = format!(
        "The others may come before or after it. If you lack any, get the rest before you act: {way}"
    );
    parts::marked(parts, &note)
}

/// Tells the agent to read `files`. The paths come last, quoted for a shell.
pub(crate) fn how_to_read(files: &[PathBuf]) -> String {
    let paths = Vec::from_iter(files.iter().map(|path| crate::shell::with_slashes(path)));
    let paths = shlex::try_join(paths.iter().map(|path| &**path)).unwrap_or_default();
    format!("read or `cat` each of these down to its `End of file` line, one at a time: {paths}")
}
