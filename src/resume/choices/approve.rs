//! Answering an open approval, which only the user can do.

use crate::model::error::{Error, ErrorKind, Result};
use crate::model::event::Act;
use crate::model::id::TaskId;
use crate::model::text::Text;
use crate::phrase;
use crate::resume::{Project, Reach};

impl Project {
    /// Closes the task's open approvals, and returns what they asked.
    pub fn approve(&self, name: Option<&str>, granted: bool) -> Result<(TaskId, Vec<Text>)> {
        if self.is_asked_by_agent() {
            let message = phrase!(
                "only the user can answer an approval",
                "só o usuário pode responder a uma aprovação"
            );
            return Err(Error::new(ErrorKind::NeedsConsent, message).hint(phrase!(
                "Ask them: their reply closes it, as does `rethread approve` in their own terminal.",
                "Pergunte: a resposta a encerra, assim como `rethread approve` no terminal do usuário."
            )));
        }
        let (_lock, board) = self.lock_and_load(Reach::Everything)?;
        let mut asking = self.ranked(&board);
        asking.retain(|it| !it.state().is_closed() && it.task.open_approvals().next().is_some());
        let capsule = match (name, &asking[..]) {
            (Some(name), _) => Some(self.find(&board, name)?),
            (None, [_, _, ..]) => return Err(crate::resume::loading::select::ambiguous(&asking)),
            (None, only) => only.first().map(|it| std::borrow::Cow::Borrowed(*it)),
        };
        let asks: Vec<_> = capsule
            .iter()
            .flat_map(|it| it.task.open_approvals())
            .map(|it| it.ask.clone())
            .collect();
        let Some(capsule) = capsule.filter(|_| !asks.is_empty()) else {
            return Err(Error::new(
                ErrorKind::NotFound,
                phrase!("no approval is open", "não há aprovação em aberto"),
            ));
        };
        let reply = Text::short(if granted { "approved" } else { "denied" });
        self.record_act(&board, &capsule.task, Act::Approved { granted, reply })?;
        Ok((capsule.id().clone(), asks))
    }
}
