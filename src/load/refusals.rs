//! Why a task may not be taken up or changed now.

use super::board::Board;
use crate::model::capsule::Capsule;
use crate::model::error::{Error, ErrorKind, Result};
use crate::model::status::State;
use crate::{hosts, phrase};

/// Refuses a task that its format's files mark as done, since only those files can reopen it.
pub(crate) fn refuse_if_done_in_format(capsule: &Capsule) -> Result<()> {
    format_that_says_done(capsule).map_or(Ok(()), |_| Err(already_done(capsule)))
}

/// The format whose files have the task as done.
fn format_that_says_done(capsule: &Capsule) -> Option<&'static str> {
    capsule.outline.as_ref().filter(|it| it.state == State::Done).map(|it| it.source)
}

pub(crate) fn already_done(capsule: &Capsule) -> Error {
    let id = capsule.id();
    let message = phrase!("task {id} is already done", "a tarefa {id} já foi concluída");
    let hint = match format_that_says_done(capsule) {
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

/// A task that is known to be running refuses everyone but its own session.
pub(crate) fn refuse_if_running(board: &Board, capsule: &Capsule) -> Result<()> {
    let (task, id) = (&capsule.task, capsule.id());
    let worker = task.worker().map(|participant| &participant.journal);
    let is_own = worker.is_some() && worker == board.caller.as_ref();
    if capsule.state() != State::Running || capsule.is_unseen || is_own {
        return Ok(());
    }
    let session = worker.and_then(|journal| Some((journal, board.session(journal)?)));
    let process =
        session.and_then(|(_, it)| it.whereabouts.process.as_ref()).or(task.claim.as_ref());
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

pub(crate) fn refuse_if_not_free(board: &Board, capsule: &Capsule, take_over: bool) -> Result<()> {
    match capsule.state() {
        State::Done => Err(already_done(capsule)),
        State::Discarded => {
            let id = capsule.id();
            let message = phrase!("task {id} was discarded", "a tarefa {id} foi descartada");
            let hint = phrase!(
                "`rethread resume {id}` takes it up again.",
                "`rethread resume {id}` a retoma."
            );
            Err(Error::new(ErrorKind::Refused, message).hint(hint))
        }
        _ if take_over => Ok(()),
        _ => refuse_if_running(board, capsule),
    }
}
