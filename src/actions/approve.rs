//! Answering an open approval, which only the user can do.

use crate::model::error::{Error, ErrorKind, Result};
use crate::model::event::Act;
use crate::model::id::TaskId;
use crate::model::text::Text;
use crate::record::Reach;
use crate::workspace::Workspace;
use crate::{load, phrase, write};

/// Closes the task's open approvals, and returns what they asked.
pub fn approve(
    workspace: &Workspace,
    name: Option<&str>,
    granted: bool,
) -> Result<(TaskId, Vec<Text>)> {
    if workspace.is_asked_by_agent() {
        let message = phrase!(
            "only the user can answer an approval",
            "só o usuário pode responder a uma aprovação"
        );
        return Err(Error::new(ErrorKind::NeedsConsent, message).hint(phrase!(
            "Ask them: their reply closes it, as does `rethread approve` in their own terminal.",
            "Pergunte: a resposta a encerra, assim como `rethread approve` no terminal do usuário."
        )));
    }
    let (_lock, board) = write::lock_and_load(workspace, Reach::Everything)?;
    let mut asking = load::ranked(&workspace.repo, &board);
    asking.retain(|it| !it.state().is_closed() && it.task.open_approvals().next().is_some());
    let capsule = match (name, &asking[..]) {
        (Some(name), _) => Some(load::task_named(workspace, &board, name)?),
        (None, [_, _, ..]) => return Err(load::ambiguous(&asking)),
        (None, only) => only.first().map(|it| std::borrow::Cow::Borrowed(*it)),
    };
    let asks: Vec<_> =
        capsule.iter().flat_map(|it| it.task.open_approvals()).map(|it| it.ask.clone()).collect();
    let Some(capsule) = capsule.filter(|_| !asks.is_empty()) else {
        return Err(Error::new(
            ErrorKind::NotFound,
            phrase!("no approval is open", "não há aprovação em aberto"),
        ));
    };
    let reply = Text::short(if granted { "approved" } else { "denied" });
    write::append_act(workspace, &board, &capsule.task, Act::Approved { granted, reply })?;
    Ok((capsule.id().clone(), asks))
}
