//! Loading: journals, transcripts, live processes and formats become capsules.

use std::path::PathBuf;
use std::time::Duration;

use crate::hosts::{self, Transcript};
use crate::model::capsule::Capsule;
use crate::model::error::Result;
use crate::model::event::{Event, Record, Witness};
use crate::model::fold::Ledger;
use crate::model::id::JournalId;
use crate::model::phrase::Phrase;
use crate::model::session::Session;
use crate::model::status::Problem;
use crate::model::task::Task;
use crate::model::time::Time;
use crate::phrase;
use crate::resume::Project;
use crate::resume::project::Asker;
use crate::store::{FORMAT, Lock, Replay};
use crate::system;
use crate::system::process::{self, Census, Liveness};

/// How long a hook's failure stays in reports.
const FAULT_SHOWN_FOR: Duration = Duration::from_secs(24 * 60 * 60);

/// Every task of a project, as of one moment. Loading changes nothing outside the store.
#[derive(Debug)]
pub struct Board {
    pub capsules: Vec<Capsule>,
    pub problems: Vec<Problem>,
    pub now: Time,
    /// Its tasks have moved to `capsules`.
    pub(crate) ledger: Ledger,
    /// The session that is asking, if one is.
    pub caller: Option<JournalId>,
    /// Sessions that were found dead in a turn, which the record does not say yet.
    pub(crate) lost: Vec<JournalId>,
    /// Sessions in a turn whose process is known neither to be alive nor to be gone.
    pub(crate) unseen: Vec<JournalId>,
    /// The folder that holds the formats' state.
    pub(crate) site: PathBuf,
}

/// How much of the hosts' own history to read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    Journals,
    /// Also the transcripts of the caller and of sessions that stopped in a turn.
    OpenTurns,
    /// Also sessions that no hook has seen.
    Everything,
}

impl Project {
    /// Loads every task, from the journals, the hosts' histories and the formats' files.
    pub fn board(&self) -> Result<Board> {
        let board = self.load(Reach::Everything)?;
        if (board.ledger.unapplied.is_some() || self.store.pending_erasing().is_some())
            && let Ok((_lock, board)) = self.lock_and_load(Reach::Everything)
        {
            return Ok(board);
        }
        Ok(board)
    }

    /// For commands that decide something from the board and record it.
    pub(crate) fn lock_and_load(&self, reach: Reach) -> Result<(Lock, Board)> {
        let lock = self.store.lock()?;
        self.finish_erasing()?;
        // In this order, as a `done` that ends in between has settled its own files.
        let (is_filing, board) = (self.is_filing(), self.load(reach)?);
        let Some(unapplied) = board.ledger.unapplied.as_ref().filter(|_| !is_filing) else {
            return Ok((lock, board));
        };
        let failure = self.finish_swapping(&board, unapplied).err();
        let mut board = self.load(reach)?;
        board
            .problems
            .extend(failure.map(|error| self.problem(self.repo.root.clone(), error.in_full())));
        Ok((lock, board))
    }

    /// As [`lock_and_load`](Self::lock_and_load), for a hook, which answers with or without the lock.
    pub(crate) fn load_to_answer(&self, reach: Reach) -> Result<(Option<Lock>, Board)> {
        match self.lock_and_load(reach) {
            Ok((lock, board)) => Ok((Some(lock), board)),
            Err(_) => Ok((None, self.load(reach)?)),
        }
    }

    pub fn load(&self, reach: Reach) -> Result<Board> {
        let mut problems = Vec::new();
        let replay = self.read_transcripts(reach, &mut problems)?;
        problems.extend(self.store_problems(&replay));
        let damage: Vec<_> =
            replay.damage().map(|(id, damage)| (id.clone(), damage.lines)).collect();
        let (mut ledger, now) = (replay.ledger, system::now());
        let (caller, live) = (self.find_caller(&ledger), Census::default());
        let (mut lost, mut unseen, mut stopped) = (Vec::new(), Vec::new(), Vec::new());
        let is_busy =
            |(id, it): &(&JournalId, &Session)| it.is_busy() && caller.as_ref() != Some(id);
        for (id, session) in ledger.each_session().filter(is_busy) {
            let liveness = self.liveness_in(&live, id, session);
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
        if let Some((erased, _)) = self.store.pending_erasing() {
            ledger.tasks.retain(|id, _| !erased.contains(id));
        }
        let tasks = std::mem::take(&mut ledger.tasks).into_values();
        let capsule = |mut task: Box<Task>| {
            task.claim.take_if(|launcher| {
                let is_own = self.asker == Asker::Supervisor && launcher.pid == std::process::id();
                is_own || process::liveness(launcher) != Liveness::Alive
            });
            let skipped_in = |journal: &JournalId| {
                let lines =
                    damage.iter().find(|(id, _)| id == journal).map_or(0, |(_, lines)| *lines);
                // A live host may be in the middle of writing its last line.
                let unread = |session: &Session| {
                    let is_torn = session.cursor.unfinished > 0
                        && self.liveness_in(&live, journal, session) == Liveness::Gone;
                    session.cursor.skipped + u32::from(is_torn)
                };
                lines + ledger.session(journal).map_or(0, unread)
            };
            let skipped = task.stints.iter().map(|stint| skipped_in(&stint.journal)).sum();
            let last = task.worker().or(task.owner()).filter(|stint| stint.left.is_none());
            let is_unseen =
                task.claim.is_none() && last.is_some_and(|it| unseen.contains(&it.journal));
            Capsule { skipped, is_unseen, ..Capsule::new(task) }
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
            site: self.repo.root.clone(),
        };
        self.add_formats(&mut board);
        Ok(board)
    }

    pub fn liveness(&self, id: &JournalId, session: &Session) -> Liveness {
        self.liveness_in(&Census::default(), id, session)
    }

    /// As [`liveness`](Self::liveness), for one session of many.
    pub(crate) fn liveness_in(&self, live: &Census, id: &JournalId, session: &Session) -> Liveness {
        let by_host = || {
            let (host, transcript) = (hosts::named(id.host())?, transcript_of(id, session)?);
            let owner = host.owner(&transcript, session.last_at, live, &self.env)?;
            Some(if host.shows_owner() { process::liveness(&owner) } else { Liveness::Likely })
        };
        let is_open =
            hosts::named(id.host()).and_then(|it| it.is_open(&transcript_of(id, session)?));
        match (session.seat.process.as_ref().map(process::liveness), is_open) {
            _ if session.seat.witness == Witness::Sync => Liveness::Gone,
            (Some(Liveness::Gone), _) | (_, Some(false)) => Liveness::Gone,
            (_, Some(true)) => Liveness::Alive,
            (Some(liveness), None) => liveness,
            (None, None) => by_host().unwrap_or(Liveness::Gone),
        }
    }

    fn store_problems(&self, replay: &Replay) -> Vec<Problem> {
        let damaged = replay.damage().map(|(id, damage)| {
            let (count, line) = (damage.lines, damage.first_line);
            let message = phrase!(
                "line {line} cannot be parsed; {count} damaged line(s) were passed over",
                "não foi possível ler a linha {line}; {count} linha(s) danificada(s) foram ignoradas"
            );
            let unreadable = !replay.ledger.sessions.contains_key(id);
            Problem { unreadable, ..self.problem(self.store.journal_path(id), message) }
        });
        let recent =
            self.store.faults().pop().filter(|it| system::now().since(it.at) < FAULT_SHOWN_FOR);
        let fault = recent.map(|fault| {
            let message = phrase!(
                "a hook failed at {}: {}",
                "um hook falhou em {}: {}",
                fault.at,
                fault.message
            );
            self.problem(self.store.fault_log(), message)
        });
        let journals = replay.denied.iter().map(|id| self.store.journal_path(id));
        let denied = journals.chain(self.store.denied_files(false)).map(|it| self.denial(it));
        damaged.chain(denied).chain(fault).collect()
    }

    /// The problem of a file of the store that we may not read.
    pub(crate) fn denial(&self, path: PathBuf) -> Problem {
        let message = phrase!(
            "permission denied, so it was passed over; `sudo` may have left it",
            "permissão negada, então foi ignorado; o `sudo` pode tê-lo deixado"
        );
        self.problem(path, message)
    }

    pub(crate) fn problem(&self, path: PathBuf, message: Phrase) -> Problem {
        let path =
            path.strip_prefix(&self.repo.root).unwrap_or(&path).to_string_lossy().into_owned();
        Problem { path, message, unreadable: false }
    }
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

    /// This machine's sessions whose current segment is on `task`.
    pub(crate) fn sessions_on<'a>(&self, task: &'a Task) -> Vec<&'a JournalId> {
        let is_bound =
            |id: &&JournalId| self.session(id).is_some_and(|it| it.task.as_ref() == Some(&task.id));
        let journals = task.stints.iter().map(|stint| &stint.journal);
        journals.filter(|id| !id.has_arrived()).filter(is_bound).collect()
    }
}

pub(crate) fn transcript_of(id: &JournalId, session: &Session) -> Option<Transcript> {
    let path = session.seat.transcript.as_ref()?.into();
    Some(Transcript { session: id.session().to_owned(), path })
}
