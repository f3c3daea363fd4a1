//! Taking a task up: one owner at a time, and a brief for it.

use crate::hosts;
use crate::model::capsule::Capsule;
use crate::model::cues;
use crate::model::error::{Error, ErrorKind, Result};
use crate::model::event::{Act, Briefing, Event, Occasion};
use crate::model::id::JournalId;
use crate::model::status::State;
use crate::model::task::Task;
use crate::model::text::Text;
use crate::phrase;
use crate::resume::{Board, Drift, Project, Reach};

#[derive(Clone, Debug, Default)]
pub struct TakeUp {
    /// Take it from a session that is still working on it, or from another worktree.
    pub take_over: bool,
    /// What the agent is to say once it has taken a real step.
    pub ack: Option<String>,
}

#[derive(Debug)]
pub struct Taken {
    pub brief: String,
    pub drift: Drift,
}

impl Project {
    /// Continues the task `name`: returns its brief, and binds the calling session to it.
    pub fn take_up(&self, name: &str, request: &TakeUp) -> Result<Taken> {
        let recorded = self.lock_and_load(Reach::Everything).and_then(|(_lock, board)| {
            self.take_up_locked(&board, &*self.find(&board, name)?, request, Occasion::Asked)
        });
        match recorded {
            // A sandbox or a full disk may forbid writing, and reading a brief must still work.
            Err(error) if error.is_read_only() || error.is_disk_full() => {
                let reader = Self { store: self.store.in_memory(), ..self.clone() };
                let board = reader.board()?;
                let capsule = reader.find(&board, name)?;
                reader.admit(&board, &capsule, request).map(|()| reader.taken(&board, &capsule))
            }
            recorded => recorded,
        }
    }

    pub(crate) fn take_up_locked(
        &self,
        board: &Board,
        capsule: &Capsule,
        request: &TakeUp,
        occasion: Occasion,
    ) -> Result<Taken> {
        self.admit(board, capsule, request)?;
        let (reloaded, reopened);
        let (board, capsule) = if capsule.state() == State::Done {
            self.record_act(board, &capsule.task, Act::Reopened)?;
            reloaded = self.load(Reach::Journals)?;
            reopened = self.find(&reloaded, capsule.task.id.as_str())?;
            (&reloaded, &*reopened)
        } else {
            (board, capsule)
        };
        let taken = self.taken(board, capsule);
        self.file_failed_attempts(board)?;
        self.note_briefing(board, capsule, occasion, request.ack.as_deref())?;
        Ok(taken)
    }

    fn taken(&self, board: &Board, capsule: &Capsule) -> Taken {
        let drift = self.ground(board, capsule);
        Taken { brief: self.brief(board, capsule, &drift), drift }
    }

    fn admit(&self, board: &Board, capsule: &Capsule, request: &TakeUp) -> Result<()> {
        let id = capsule.id();
        refuse_if_filed_as_done(capsule)?;
        if request.take_over {
            return Ok(());
        }
        self.refuse_if_running(board, capsule)?;
        if board.caller.is_some() && !self.lives_here()(&capsule) {
            let root = self.tree_of(&capsule.task).root;
            let root = root.display();
            let message = phrase!(
                "task {id} lives in the worktree {root}",
                "a tarefa {id} está na worktree {root}"
            );
            return Err(Error::new(ErrorKind::Refused, message).hint(phrase!(
                "`rethread resume {id}` in a terminal opens it there; --take-over moves it here.",
                "`rethread resume {id}` em um terminal a abre lá; --take-over a traz para cá."
            )));
        }
        Ok(())
    }

    /// A task that is known to be running refuses everyone but its own session.
    pub(crate) fn refuse_if_running(&self, board: &Board, capsule: &Capsule) -> Result<()> {
        let (task, id) = (&capsule.task, capsule.id());
        let worker = task.worker().map(|stint| &stint.journal);
        let is_own = worker.is_some() && worker == board.caller.as_ref();
        if capsule.state() != State::Running || capsule.is_unseen || is_own {
            return Ok(());
        }
        let session = worker.and_then(|journal| Some((journal, board.session(journal)?)));
        let process = session.and_then(|(_, it)| it.seat.process.as_ref()).or(task.claim.as_ref());
        let pid = process.map(|process| format!(" (pid {})", process.pid)).unwrap_or_default();
        let message = match session {
            Some((journal, _)) => {
                let host = hosts::named(journal.host()).map_or(journal.host(), |host| host.title());
                let name = journal.session();
                phrase!(
                    "task {id} is running in {host} session {name}{pid}",
                    "a tarefa {id} está em execução na sessão {name} do {host}{pid}"
                )
            }
            None => phrase!(
                "task {id} is running in another process{pid}",
                "a tarefa {id} está em execução em outro processo{pid}"
            ),
        };
        let hint = phrase!(
            "Stop it first, or add --take-over.",
            "Pare-a primeiro, ou acrescente --take-over."
        );
        Err(Error::new(ErrorKind::Running, message).hint(hint))
    }

    /// Records that those of `sessions` which are on `task` were cut off. One that proves to be
    /// alive opens its turn again with its next call.
    pub(crate) fn give_up_on(
        &self,
        board: &Board,
        task: &Task,
        sessions: &[JournalId],
    ) -> Result<()> {
        let mut on_task = board.sessions_on(task).into_iter().filter(|it| sessions.contains(it));
        on_task.try_for_each(|id| self.store.append(id, task.last_seq, [Event::Lost]))
    }

    /// Records that the caller got the brief, and readies the hooks for what follows.
    pub(crate) fn note_briefing(
        &self,
        board: &Board,
        capsule: &Capsule,
        occasion: Occasion,
        ack: Option<&str>,
    ) -> Result<()> {
        let next = capsule.next_action().map(|next| next.subject).unwrap_or_default();
        let mentioned =
            [capsule.waiting_on().map_or("", |it| it), &next].into_iter().flat_map(cues::names);
        let filed_ack = capsule.outline.as_ref().and_then(|outline| outline.ack.clone());
        let briefing = Briefing {
            task: capsule.task.id.clone(),
            occasion,
            ack: ack
                .map(|ack| Text::short(&ack.replace("{capsule_id}", capsule.id().as_str())))
                .or(filed_ack),
            named: mentioned.take(20).map(Text::short).collect(),
            expected: capsule.artifacts().into_iter().take(50).map(str::to_owned).collect(),
            waits_on_user: capsule.waits_on_user(),
        };
        let takes_over =
            board.caller.is_some() && !matches!(occasion, Occasion::Reminder | Occasion::Unasked);
        let given_up =
            self.give_up_on(board, &capsule.task, if takes_over { &board.unseen } else { &[] });
        let events = Self::link(capsule).into_iter().chain([Event::Briefed(briefing)]).collect();
        let recorded = given_up.and_then(|()| self.record(board, &capsule.task, events));
        self.unless_in_hook(recorded.and_then(|()| self.ready_hooks(board, capsule, occasion)))
    }

    fn ready_hooks(&self, board: &Board, capsule: &Capsule, occasion: Occasion) -> Result<()> {
        let Some(caller) = board.caller.as_ref().filter(|_| occasion != Occasion::Reminder) else {
            return Ok(());
        };
        self.with_memo(caller, |memo, _| {
            (memo.proving, memo.has_request, memo.displaced_from) = (true, true, None)
        })?;
        let others = board.sessions_on(&capsule.task).into_iter().filter(|other| *other != caller);
        for other in others.filter(|_| occasion != Occasion::Unasked) {
            self.with_memo(other, |memo, _| memo.displaced_from = Some(capsule.id().clone()))?;
        }
        Ok(())
    }
}

/// Only a format's own files say whether its task is open, so no act of ours can reopen that.
pub(crate) fn refuse_if_filed_as_done(capsule: &Capsule) -> Result<()> {
    filed_as_done(capsule).map_or(Ok(()), |_| Err(already_done(capsule)))
}

/// The format whose files have the task as done.
fn filed_as_done(capsule: &Capsule) -> Option<&'static str> {
    capsule.outline.as_ref().filter(|it| it.state == State::Done).map(|it| it.source)
}

pub(crate) fn already_done(capsule: &Capsule) -> Error {
    let id = capsule.id();
    let message = phrase!("task {id} is already done", "a tarefa {id} já foi concluída");
    let hint = match filed_as_done(capsule) {
        Some(format) => phrase!(
            "Its {format} files say so. Reopen it there, or start a new task.",
            "Os arquivos do {format} dizem isso. Reabra-a neles, ou inicie outra tarefa."
        ),
        None => phrase!(
            "`rethread show {id}` has its summary, and `rethread resume {id}` reopens it.",
            "`rethread show {id}` mostra o resumo, e `rethread resume {id}` a reabre."
        ),
    };
    Error::new(ErrorKind::Refused, message).hint(hint)
}
