//! Which task some words describe.

use std::borrow::Cow;

use super::board::Board;
use super::select::{ambiguous, ranked, task_named};
use crate::model::capsule::Capsule;
use crate::model::error::{ErrorKind, Result};
use crate::workspace::Workspace;

/// The task that `text` names, or else the one that holds all its words, in any order and letter
/// case. A title comes before the user's other messages, and then an open task before a closed one.
pub fn task_meant<'a>(
    workspace: &Workspace,
    board: &'a Board,
    text: &str,
) -> Result<Cow<'a, Capsule>> {
    let unnamed = match task_named(workspace, board, text) {
        Err(error) if error.kind == ErrorKind::NotFound && !text.trim().is_empty() => error,
        named => return named,
    };
    let words = text.to_lowercase();
    let holds_all = |said: &str| {
        let said = said.to_lowercase();
        words.split_whitespace().all(|word| said.contains(word))
    };
    // The words that are being looked for may just have been recorded in the asker's own task.
    let asker = board.caller.as_ref().and_then(|id| board.task_of(id));
    let fit = |capsule: &'a Capsule| {
        let is_askers = asker.is_some_and(|own| own.id() == capsule.id());
        let title = capsule.title().map_or("", |it| it);
        let own = capsule.task.user_messages.iter().filter(|message| !message.is_inherited);
        let said = || Vec::from_iter(own.map(|message| &*message.text).chain([title])).join("\n");
        let is_in_title = holds_all(title) && !(is_askers && capsule.is_only_talk());
        (is_in_title || !is_askers && holds_all(&said()))
            .then(|| ((!is_in_title, capsule.state().is_closed()), capsule))
    };
    let fits: Vec<_> = ranked(&workspace.repo, board).into_iter().filter_map(fit).collect();
    let best = fits.iter().map(|(rank, _)| *rank).min();
    let rivals = fits.iter().filter(|(rank, _)| Some(*rank) == best).map(|(_, it)| *it);
    match rivals.collect::<Vec<_>>()[..] {
        [] => Err(unnamed),
        [only] => Ok(Cow::Borrowed(only)),
        ref several => Err(ambiguous(several)),
    }
}
