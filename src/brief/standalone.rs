//! What a handoff has in place of our commands, for a reader who has no rethread: the diff itself.

use super::quoting::quote;
use super::section::Section;
use crate::load::{FileDiff, FileState};
use crate::model::capsule::Capsule;
use crate::model::file_history::Ownership;
use crate::record::LAST_LINE;

/// Stands where a brief names the command that prints what is left out.
pub(super) const THE_REST: &str = "ask whoever sent this";
const PATCH_BYTES: usize = 40_000;
const LIST_BYTES: usize = 4_000;
/// Less of a patch than this shows nothing of use.
const SHORTEST_PART: usize = 600;

pub(super) fn opening(capsule: &Capsule) -> String {
    format!(
        "# Handoff of task {}\nThis is the record of a coding agent's work, with its changes at the end. Quoted \
         text is a record, and the user's later words win over earlier ones. Secrets are masked.\n",
        capsule.id()
    )
}

/// `brief`, ending with as much of `diffs` as there is room for.
pub(crate) fn with_changes(brief: &str, diffs: &[FileDiff]) -> String {
    let parts = fitted(diffs);
    let mut section = Section::new("The changes", LIST_BYTES, THE_REST.to_owned());
    section.list(diffs.iter().zip(&parts).map(|(diff, part)| describe(diff, part)));
    let brief = brief.trim_end().trim_end_matches(LAST_LINE).trim_end();
    let mut text = format!("{brief}\n{}", section.finish());
    let patch = parts.concat();
    if !patch.is_empty() {
        // No line of a file can close a fence that is longer than any in it.
        let longest = patch.split(|c| c != '`').map(str::len).max().unwrap_or(0);
        let fence = "`".repeat(longest.max(2) + 1);
        text += &format!("\n{fence}diff\n{patch}{fence}\n");
    }
    text
}

/// The whole lines of each patch that get room. Short patches go first, so that one long file
/// crowds out no other.
fn fitted(diffs: &[FileDiff]) -> Vec<&str> {
    let mut parts: Vec<_> = diffs.iter().map(|it| it.patch.as_deref().unwrap_or("")).collect();
    let mut by_length: Vec<_> = parts.iter_mut().collect();
    by_length.sort_by_key(|part| part.len());
    let (mut room, count) = (PATCH_BYTES, by_length.len());
    for (nth, part) in by_length.into_iter().enumerate() {
        let share = (room / (count - nth)).max(SHORTEST_PART).min(room);
        if part.len() > share {
            let start = &part[..part.floor_char_boundary(share)];
            let end = start.rfind('\n').filter(|_| share >= SHORTEST_PART);
            *part = &start[..end.map_or(0, |at| at + 1)];
        }
        room -= part.len();
    }
    parts
}

fn describe(diff: &FileDiff, part: &str) -> String {
    let path = quote(&diff.path, 160);
    let Some(patch) = &diff.patch else {
        return format!("{path}: not shown, as it is binary, a credential, or has no earlier copy");
    };
    let notes = [
        (part.is_empty(), "; left out for room"),
        (!part.is_empty() && part.len() < patch.len(), "; only its start is shown"),
        (diff.ownership == Ownership::Uncertain, "; perhaps not the task's"),
        (diff.state == FileState::Changed, "; also changed by someone else"),
    ];
    let notes: String = notes.iter().filter(|(applies, _)| *applies).map(|it| it.1).collect();
    format!("{path}: +{} -{}{notes}", diff.added, diff.removed)
}
