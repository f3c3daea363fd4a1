//! Which tasks a listing shows.

use super::board::Board;
use super::select::ranked;
use crate::model::capsule::Capsule;
use crate::model::status::State;
use crate::workspace::Workspace;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// What may still need attention.
    Current,
    /// All that is neither done nor discarded.
    Open,
    All,
}

/// The best fit first.
pub fn in_scope<'a>(workspace: &Workspace, board: &'a Board, scope: Scope) -> Vec<&'a Capsule> {
    let mut capsules = ranked(&workspace.repo, board);
    capsules.retain(|capsule| scope == Scope::All || !capsule.state().is_closed());
    if scope != Scope::Current {
        return capsules;
    }
    let (best, recent) = (capsules.first().copied(), board.recent_since());
    capsules.retain(|capsule| {
        let task = &capsule.task;
        capsule.state() != State::Idle
            || capsule.outline.is_some()
            || task.files.is_empty() && task.commits.is_empty() && task.last_at >= recent
            || board.has_work_left(&workspace.repo, capsule)
    });
    // A listing must never lead with another task than the one that "continue" would load.
    let lead = best.filter(|best| capsules.first().is_some_and(|first| first.id() != best.id()));
    lead.into_iter().chain(capsules).collect()
}

/// The tasks that have work left or, if none has, those that a plan has next. The best fit first.
pub fn with_work_left<'a>(workspace: &Workspace, board: &'a Board) -> Vec<&'a Capsule> {
    let (mut left, rest): (Vec<_>, Vec<_>) = ranked(&workspace.repo, board)
        .into_iter()
        .partition(|capsule| board.has_work_left(&workspace.repo, capsule));
    if left.is_empty() {
        left.extend(rest.into_iter().filter(|capsule| capsule.state() == State::Planned));
    }
    left
}
