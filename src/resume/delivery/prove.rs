//! After a brief: the acknowledgement once a step is taken, and one nudge if none is.

use crate::hosts::Reply;
use crate::model::error::Result;
use crate::model::event::{Event, Occasion};
use crate::model::id::JournalId;
use crate::model::outline::Update;
use crate::model::session::Proof;
use crate::phrase;
use crate::resume::{Project, Reach, brief};

impl Project {
    pub(crate) fn after_step(&self, id: &JournalId) -> Result<Reply> {
        let (_lock, board) = self.load_to_answer(Reach::Journals)?;
        let proof = board.session(id).and_then(|session| session.proof.as_ref());
        if proof.is_some_and(|proof| !proof.acted && !proof.diverted) {
            return Ok(Reply::default());
        }
        // Of two steps that end together, one gets here first and the other says nothing.
        let acted = proof.is_some_and(|proof| proof.acted);
        let was_proving = self.with_memo(id, |memo, _| std::mem::take(&mut memo.proving))?;
        let Some(capsule) = board.task_of(id).filter(|_| acted && was_proving) else {
            return Ok(Reply::default());
        };
        self.file(&board, capsule, Update::Acted { session: id.session() })?;
        let Some(ack) = proof.and_then(|proof| proof.briefing.ack.as_ref()) else {
            return Ok(Reply::default());
        };
        let notice = phrase!(
            "the first step is taken, so the agent may now acknowledge",
            "o primeiro passo foi dado, então o agente já pode confirmar"
        );
        Ok(self.say(Some(brief::acknowledge(ack)), &notice))
    }

    pub(crate) fn at_turn_end(&self, id: &JournalId, continued: bool) -> Result<Reply> {
        let board = self.load(Reach::Journals)?;
        let (Some(session), capsule) = (board.session(id), board.task_of(id)) else {
            return Ok(Reply::default());
        };
        let turn = &session.turn_info;
        let excused = continued
            || turn.planning
            || turn.status_only
            || turn.asked
            || session.proposed_plan.is_some();
        match (&session.proof, capsule) {
            (
                Some(Proof { acted: false, nudged: false, diverted: false, briefing }),
                Some(capsule),
            ) if !excused && matches!(briefing.occasion, Occasion::Asked | Occasion::CarryOn) => {
                self.store.append(id, 0, [Event::Nudged])?;
                let notice = phrase!(
                    "the agent took no step on task {}, and was reminded once",
                    "o agente não deu nenhum passo na tarefa {} e foi lembrado uma vez",
                    capsule.id()
                );
                Ok(self.refuse(brief::nudge(capsule, &self.command()), &notice))
            }
            // A question to the user was the step. The turn is over, so only a refusal reaches the agent.
            _ => self.after_step(id).map(|reply| Reply {
                refusal: reply.context,
                context: None,
                ..reply
            }),
        }
    }
}
