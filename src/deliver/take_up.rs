//! Taking a task up: one owner at a time, and a brief for it.

use super::compose::resume_brief;
use crate::load::{self, Board, Drift};
use crate::model::capsule::Capsule;
use crate::model::cues;
use crate::model::error::{Error, ErrorKind, Result};
use crate::model::event::{Act, Briefing, Event, Occasion};
use crate::model::status::State;
use crate::model::text::Text;
use crate::record::{self, Reach};
use crate::store::Store;
use crate::workspace::Workspace;
use crate::{phrase, write};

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

/// Continues the task `name`: returns its brief, and binds the calling session to it.
pub fn take_up(workspace: &Workspace, name: &str, request: &TakeUp) -> Result<Taken> {
    let recorded = write::lock_and_load(workspace, Reach::Everything).and_then(|(_lock, board)| {
        take_up_locked(
            workspace,
            &board,
            &*load::task_named(workspace, &board, name)?,
            request,
            Occasion::Asked,
        )
    });
    match recorded {
        // A sandbox or a full disk may forbid writing, and reading a brief must still work.
        Err(error) if error.is_read_only() || error.is_disk_full() => {
            let reader = Workspace { store: workspace.store.in_memory(), ..workspace.clone() };
            let board = write::recovered_board(&reader)?;
            let capsule = load::task_named(&reader, &board, name)?;
            refuse_unless_available(&reader, &board, &capsule, request)
                .map(|()| brief_and_drift(&reader, &board, &capsule))
        }
        recorded => recorded,
    }
}

/// As [`take_up`], for a caller that holds the lock on tasks and has loaded `board` under it.
pub(crate) fn take_up_locked(
    workspace: &Workspace,
    board: &Board,
    capsule: &Capsule,
    request: &TakeUp,
    occasion: Occasion,
) -> Result<Taken> {
    refuse_unless_available(workspace, board, capsule, request)?;
    let (reloaded, reopened);
    let (board, capsule) = if capsule.state() == State::Done {
        write::append_act(workspace, board, &capsule.task, Act::Reopened)?;
        reloaded = load::board(workspace, Reach::Journals)?;
        reopened = load::task_named(workspace, &reloaded, capsule.task.id.as_str())?;
        (&reloaded, &*reopened)
    } else {
        (board, capsule)
    };
    let taken = brief_and_drift(workspace, board, capsule);
    write::note_failed_attempts(workspace, board)?;
    note_briefing(workspace, board, capsule, occasion, request.ack.as_deref())?;
    Ok(taken)
}

fn brief_and_drift(workspace: &Workspace, board: &Board, capsule: &Capsule) -> Taken {
    let drift = load::ground(workspace, board, capsule);
    Taken { brief: resume_brief(workspace, board, capsule, &drift), drift }
}

fn refuse_unless_available(
    workspace: &Workspace,
    board: &Board,
    capsule: &Capsule,
    request: &TakeUp,
) -> Result<()> {
    let id = capsule.id();
    load::refuse_if_done_in_format(capsule)?;
    if request.take_over {
        return Ok(());
    }
    load::refuse_if_running(board, capsule)?;
    if board.caller.is_some() && !load::lives_here(&workspace.repo)(&capsule) {
        let root = workspace.tree_of(&capsule.task).root;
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

/// Records that the caller got the brief, and readies the hooks for what follows.
pub(crate) fn note_briefing(
    workspace: &Workspace,
    board: &Board,
    capsule: &Capsule,
    occasion: Occasion,
    ack: Option<&str>,
) -> Result<()> {
    let next = capsule.next_action().map(|next| next.subject).unwrap_or_default();
    let mentioned =
        [capsule.waiting_on().map_or("", |it| it), &next].into_iter().flat_map(cues::names);
    let format_ack = capsule.outline.as_ref().and_then(|outline| outline.ack.clone());
    let briefing = Briefing {
        task: capsule.task.id.clone(),
        occasion,
        ack: ack
            .map(|ack| Text::short(&ack.replace("{capsule_id}", capsule.id().as_str())))
            .or(format_ack),
        named: mentioned.take(20).map(Text::short).collect(),
        expected: capsule.artifacts().into_iter().take(50).collect(),
        waits_on_user: capsule.waits_on_user(),
    };
    let takes_over =
        board.caller.is_some() && !matches!(occasion, Occasion::Reminder | Occasion::Unasked);
    let given_up = write::mark_lost(
        &workspace.store,
        board,
        &capsule.task,
        if takes_over { &board.unseen } else { &[] },
    );
    let events = write::link_event(capsule).into_iter().chain([Event::Briefed(briefing)]).collect();
    let recorded =
        given_up.and_then(|()| write::append_events(workspace, board, &capsule.task, events));
    workspace.unless_in_hook(
        recorded.and_then(|()| ready_hooks(&workspace.store, board, capsule, occasion)),
    )
}

fn ready_hooks(store: &Store, board: &Board, capsule: &Capsule, occasion: Occasion) -> Result<()> {
    if occasion == Occasion::Reminder {
        return Ok(());
    }
    if let Some(caller) = &board.caller {
        record::with_memo(store, caller, |memo, _| {
            (memo.due.proof, memo.due.taken_over) = (true, None);
            (memo.has_request, memo.is_past_offers) = (true, true);
        })?;
    }
    if occasion != Occasion::Unasked {
        tell_other_sessions(store, board, capsule)?;
    }
    Ok(())
}

/// Has each of the task's other sessions told, when it is next used, that the task went on without it.
pub(crate) fn tell_other_sessions(store: &Store, board: &Board, capsule: &Capsule) -> Result<()> {
    let sessions = board.sessions_on(&capsule.task).into_iter();
    for other in sessions.filter(|it| Some(*it) != board.caller.as_ref()) {
        record::with_memo(store, other, |memo, _| {
            memo.due.taken_over = Some(capsule.id().clone())
        })?;
    }
    Ok(())
}
