//! Loading: journals, transcripts, live processes and formats become capsules.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use super::caller::find_caller;
use super::formats::{add_formats, has_format_state};
use super::recent;
use crate::hosts;
use crate::model::capsule::Capsule;
use crate::model::error::Result;
use crate::model::event::{Event, EventSource, Record};
use crate::model::fold::Ledger;
use crate::model::id::{JournalId, TaskId};
use crate::model::session::Session;
use crate::model::status::Problem;
use crate::model::task::Task;
use crate::model::time::Time;
use crate::phrase;
use crate::record::{self, Extent, Reach};
use crate::store::{FEW_SESSIONS, FORMAT, Replay};
use crate::system;
use crate::system::env::Env;
use crate::system::process::{self, Liveness, ProcessList};
use crate::workspace::{Asker, Workspace};

/// How long a hook's failure stays in reports.
const FAULT_SHOWN_FOR: Duration = Duration::from_secs(24 * 60 * 60);

/// Every task of a project, as of one moment. Loading changes nothing outside the store.
#[derive(Debug)]
pub struct Board {
    pub capsules: Vec<Capsule>,
    pub problems: Vec<Problem>,
    pub now: Time,
    /// The fold of all journals. Its tasks have been moved out, into `capsules`.
    pub(crate) ledger: Ledger,
    /// The session that is asking, if one is.
    pub caller: Option<JournalId>,
    /// Sessions that were found dead in a turn, which the record does not say yet.
    pub(crate) lost: Vec<JournalId>,
    /// Sessions in a turn whose process is known neither to be alive nor to be gone.
    pub(crate) unseen: Vec<JournalId>,
    /// The folder that holds the formats' state.
    pub(crate) site: PathBuf,
    /// The idle tasks that have work left. Finding them runs git, so it waits until someone asks.
    pub(super) loose_ends: OnceLock<BTreeSet<TaskId>>,
}

impl Board {
    pub fn session(&self, id: &JournalId) -> Option<&Session> {
        self.ledger.session(id)
    }

    /// The capsule of the task that the session `id` is on.
    pub fn task_of(&self, id: &JournalId) -> Option<&Capsule> {
        let task = self.session(id)?.task.as_ref()?;
        self.capsules.iter().find(|capsule| capsule.task.id == *task)
    }

    /// Whether some state file could not be read at all, and so may hide a task.
    pub fn has_unreadable_state(&self) -> bool {
        self.problems.iter().any(|problem| problem.unreadable)
    }

    /// This machine's sessions whose current segment is on `task`.
    pub(crate) fn sessions_on<'a>(&self, task: &'a Task) -> Vec<&'a JournalId> {
        let is_bound =
            |id: &&JournalId| self.session(id).is_some_and(|it| it.task.as_ref() == Some(&task.id));
        let journals = task.participants.iter().map(|participant| &participant.journal);
        journals.filter(|id| !id.has_arrived()).filter(is_bound).collect()
    }
}

/// Loads every task, after importing as much of the hosts' transcripts as `reach` says.
pub fn board(workspace: &Workspace, reach: Reach) -> Result<Board> {
    let mut problems = Vec::new();
    let replay = record::read_transcripts(workspace, reach, Extent::Whole, &mut problems)?;
    Ok(board_of(workspace, replay, problems))
}

/// As [`board`], but a long history may lack the tasks that ended well long ago. What has work
/// left, the best fit and the caller's own task are the same.
pub fn recent_board(workspace: &Workspace, reach: Reach) -> Result<Board> {
    let mut problems = Vec::new();
    let mut replay = record::read_transcripts(workspace, reach, Extent::Recent, &mut problems)?;
    // A format's task may turn out to be any of the recorded ones.
    if replay.ledger.left_out_until.is_none()
        && replay.ledger.sessions.len() > FEW_SESSIONS
        && !has_format_state(workspace)
    {
        replay = workspace.store.keep_recent(replay, recent::narrow)?;
    }
    let part = board_of(workspace, replay, problems);
    let has_format = part.capsules.iter().any(|capsule| capsule.outline.is_some());
    if has_format && part.ledger.left_out_until.is_some() {
        board(workspace, reach)
    } else {
        Ok(part)
    }
}

fn board_of(workspace: &Workspace, replay: Replay, mut problems: Vec<Problem>) -> Board {
    problems.extend(store_problems(workspace, &replay));
    let damage: Vec<_> = replay.damage().map(|(id, damage)| (id.clone(), damage.lines)).collect();
    let (mut ledger, now) = (replay.ledger, system::now());
    let (caller, live) = (find_caller(workspace, &ledger), ProcessList::default());
    let (mut lost, mut unseen, mut stopped) = (Vec::new(), Vec::new(), Vec::new());
    let is_busy = |(id, it): &(&JournalId, &Session)| it.is_busy() && caller.as_ref() != Some(id);
    for (id, session) in ledger.each_session().filter(is_busy) {
        let liveness = liveness_in(&workspace.env, &live, id, session);
        match liveness {
            Liveness::Alive => continue,
            Liveness::Gone => lost.push(id.clone()),
            Liveness::Unknown | Liveness::Likely => unseen.push(id.clone()),
        }
        stopped.extend((liveness != Liveness::Likely).then(|| id.clone()));
    }
    for id in &stopped {
        let seq = ledger.session(id).map_or(0, |session| session.last_seq) + 1;
        ledger.apply(id, &Record { seq, at: now, v: FORMAT, event: Event::Lost });
    }
    if let Some((erased, _)) = workspace.store.pending_erasing() {
        ledger.tasks.retain(|id, _| !erased.contains(id));
    }
    let tasks = std::mem::take(&mut ledger.tasks).into_values();
    let mut roots = HashMap::<String, Arc<str>>::new();
    let capsule = |mut task: Box<Task>| {
        task.claim.take_if(|launcher| {
            let is_own = workspace.asker == Asker::Supervisor && launcher.pid == std::process::id();
            is_own || process::liveness(launcher) != Liveness::Alive
        });
        let skipped_in = |journal: &JournalId| {
            let lines = damage.iter().find(|(id, _)| id == journal).map_or(0, |(_, lines)| *lines);
            // A live host may be in the middle of writing its last line.
            let unread = |session: &Session| {
                let is_torn = session.cursor.unfinished > 0
                    && liveness_in(&workspace.env, &live, journal, session) == Liveness::Gone;
                session.cursor.skipped + u32::from(is_torn)
            };
            lines + ledger.session(journal).map_or(0, unread)
        };
        let skipped =
            task.participants.iter().map(|participant| skipped_in(&participant.journal)).sum();
        let last = task.worker().or(task.owner()).filter(|participant| participant.left.is_none());
        let is_unseen = task.claim.is_none() && last.is_some_and(|it| unseen.contains(&it.journal));
        let root = || workspace.tree_of(&task).root.to_string_lossy().into();
        let project = Some(roots.entry(task.worktree.clone()).or_insert_with(root).clone());
        // A session's title is about the first task in it.
        let opener = task.participants.first().and_then(|it| ledger.session(&it.journal));
        let began_it =
            |it: &&Session| it.spans.iter().find_map(|it| it.task.as_ref()) == Some(&task.id);
        let host_title = opener.filter(began_it).and_then(|session| session.title.clone());
        Capsule { skipped, is_unseen, project, host_title, ..Capsule::new(task) }
    };
    let capsules = tasks.map(capsule).collect();
    let mut board = Board {
        capsules,
        problems,
        now,
        ledger,
        caller,
        lost,
        unseen,
        site: workspace.repo.root.clone(),
        loose_ends: OnceLock::new(),
    };
    add_formats(workspace, &mut board);
    board
}

pub fn liveness(env: &Env, id: &JournalId, session: &Session) -> Liveness {
    liveness_in(env, &ProcessList::default(), id, session)
}

/// As [`liveness`], for one session of many.
pub(crate) fn liveness_in(
    env: &Env,
    live: &ProcessList,
    id: &JournalId,
    session: &Session,
) -> Liveness {
    let by_host = || {
        let (host, transcript) = (hosts::named(id.host())?, record::transcript_of(id, session)?);
        let owner = host.owner(&transcript, session.last_at, live, env)?;
        Some(if host.shows_owner() { process::liveness(&owner) } else { Liveness::Likely })
    };
    let is_open =
        hosts::named(id.host()).and_then(|it| it.is_open(&record::transcript_of(id, session)?));
    match (session.whereabouts.process.as_ref().map(process::liveness), is_open) {
        _ if session.whereabouts.event_source == EventSource::Sync => Liveness::Gone,
        (Some(Liveness::Gone), _) | (_, Some(false)) => Liveness::Gone,
        (_, Some(true)) => Liveness::Alive,
        (Some(liveness), None) => liveness,
        (None, None) => by_host().unwrap_or(Liveness::Gone),
    }
}

fn store_problems(workspace: &Workspace, replay: &Replay) -> Vec<Problem> {
    let damaged = replay.damage().map(|(id, damage)| {
        let (count, line) = (damage.lines, damage.first_line);
        let message = phrase!(
            "line {line} cannot be parsed; {count} damaged line(s) were passed over",
            "não foi possível ler a linha {line}; {count} linha(s) danificada(s) foram ignoradas"
        );
        let unreadable = !replay.ledger.sessions.contains_key(id);
        Problem { unreadable, ..workspace.problem(workspace.store.journal_path(id), message) }
    });
    let recent =
        workspace.store.faults().pop().filter(|it| system::now().since(it.at) < FAULT_SHOWN_FOR);
    let fault = recent.map(|fault| {
        let message =
            phrase!("a hook failed at {}: {}", "um hook falhou em {}: {}", fault.at, fault.message);
        workspace.problem(workspace.store.fault_log(), message)
    });
    let journals = replay.denied.iter().map(|id| workspace.store.journal_path(id));
    let denied = journals.chain(workspace.store.denied_files(false)).map(|it| workspace.denial(it));
    damaged.chain(denied).chain(fault).collect()
}
