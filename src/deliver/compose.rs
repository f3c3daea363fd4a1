//! Gathers the live facts that a brief states, so that `brief/` itself can be pure.

use std::path::Path;

use crate::brief::{AIM, LARGEST, Purpose, Size, Subject};
use crate::hosts::HOSTS;
use crate::load::{Board, Drift};
use crate::model::capsule::Capsule;
use crate::model::text::Text;
use crate::system::process;
use crate::workspace::Workspace;

/// The brief of `capsule`, with the `drift` that [`crate::load::ground`] found. This changes
/// nothing.
pub fn resume_brief(
    workspace: &Workspace,
    board: &Board,
    capsule: &Capsule,
    drift: &Drift,
) -> String {
    compose(workspace, board, capsule, drift, Purpose::Resume)
}

/// The brief and the task's diff, for a reader who has no rethread. This changes nothing.
pub fn handoff(workspace: &Workspace, board: &Board, capsule: &Capsule, drift: &Drift) -> String {
    let brief = compose(workspace, board, capsule, drift, Purpose::Standalone);
    crate::brief::with_changes(&brief, &crate::load::diff(workspace, capsule, drift))
}

pub(crate) fn compose(
    workspace: &Workspace,
    board: &Board,
    capsule: &Capsule,
    drift: &Drift,
    purpose: Purpose,
) -> String {
    let root = workspace.tree_of(&capsule.task).root;
    let is_installed =
        |name: &&Text| HOSTS.iter().any(|host| host.has_skill(name, &root, &workspace.env));
    let from_format = capsule.outline.iter().flat_map(|outline| &outline.skills);
    let mut skills: Vec<_> =
        capsule.task.skills.iter().filter(is_installed).chain(from_format).collect();
    skills.sort();
    skills.dedup();
    let command = &workspace.command();
    let subject = Subject {
        capsule,
        drift,
        purpose,
        now: board.now,
        command,
        store: workspace.store.folder(),
        elsewhere: (root != workspace.repo.root).then(|| root.to_string_lossy().into_owned()),
        still_running: still_running(capsule, &root),
        skills,
    };
    let limit = workspace.env.preferences().brief_bytes;
    subject.brief(Size { aim: limit.unwrap_or(AIM), most: limit.unwrap_or(LARGEST) })
}

/// The task's commands that some process is running now. A host starts them in a session of their
/// own, so they often outlive it.
fn still_running(capsule: &Capsule, root: &Path) -> Vec<(Text, u32)> {
    let task = &capsule.task;
    let labels = task.unanswered.iter().map(|call| &call.label).chain(&task.background);
    labels
        .rev()
        .take(5)
        .filter_map(|label| Some((label.clone(), process::running(label, root)?)))
        .collect()
}
