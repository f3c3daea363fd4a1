//! Which task some words describe.

use std::borrow::Cow;

use super::board::Board;
use super::select::{ambiguous, ranked, task_named};
use crate::model::capsule::Capsule;
use crate::model::error::{ErrorKind, Result};
use crate::workspace::Workspace;

/// The task that `text` names, or else the one that holds all its words, in any order and letter
/// case. An open task comes before a closed one, and a title before the user's other messages.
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
    let fit = |capsule: &'a Capsule| {
        let title = capsule.title().map_or("", |it| it);
        let own = capsule.task.user_messages.iter().filter(|message| !message.is_inherited);
        let said = || Vec::from_iter(own.map(|message| &*message.text).chain([title])).join("\n");
        let is_in_title = holds_all(title);
        (is_in_title || holds_all(&said()))
            .then(|| ((capsule.state().is_closed(), !is_in_title), capsule))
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
