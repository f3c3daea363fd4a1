//! Telling our own words from the user's, when a host sends them back as a prompt.

use crate::model::id::TaskId;
use crate::resume::brief::{LAST_LINE, MARK};

/// A prompt that is one of our own texts come back.
pub(super) struct Ours<'a> {
    pub first_line: &'a str,
    /// The task whose brief it is.
    pub task: Option<TaskId>,
    /// What the user typed after pasting it.
    pub added: &'a str,
}

pub(super) fn recognise(prompt: &str) -> Option<Ours<'_>> {
    let first_line = prompt.lines().next()?;
    let heading = first_line.strip_prefix(MARK)?.trim();
    let task = ["Resume task ", "Start task "].iter().find_map(|lead| heading.strip_prefix(lead));
    let added = prompt.rsplit_once(&format!("\n{LAST_LINE}")).map_or("", |(_, added)| added.trim());
    Some(Ours { first_line, task: task.and_then(TaskId::parse), added })
}
