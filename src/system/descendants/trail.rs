//! Keeping track of the processes below a supervisor, where orphans do not become its children.
//!
//! The mark alone would not do: macOS withholds the environment of its own programs, such as its
//! shells. So the supervisor looks often, and remembers each process and each session that it saw
//! begin below it. It also notes them in a file, for the next run to read if this one is killed.

use std::fs::{self, File};
use std::io::{self, BufReader, Write};
use std::path::PathBuf;

use super::{mark_of, with_descendants};
use crate::model::event::Process;
use crate::system::files::Facts;
use crate::system::process::{self, Liveness, ProcessInfo};

#[derive(Clone)]
pub struct Trail {
    pub supervisor: Process,
    members: Vec<Process>,
    /// Each was led by a member, and still held one at the last look. Until it is empty, its number
    /// is given to no other.
    sessions: Vec<u32>,
    /// What the file holds.
    noted: Vec<Process>,
}

impl Trail {
    /// With all that `supervisor` has noted so far.
    pub fn of(supervisor: &Process) -> Self {
        let noted = read_notes(supervisor).unwrap_or_default();
        Self { supervisor: supervisor.clone(), members: noted.clone(), sessions: vec![], noted }
    }

    pub fn holds(&self, stat: &ProcessInfo) -> bool {
        self.members.contains(&stat.identity())
            || self.sessions.contains(&stat.session) && !is_started_by_our_recorder(stat)
    }

    pub fn look(&mut self) {
        let is_alive = process::liveness(&self.supervisor) == Liveness::Alive;
        let is_child = |stat: &ProcessInfo| is_alive && stat.parent == self.supervisor.pid;
        let found = with_descendants(|stat| is_child(stat) || self.holds(stat));
        let is_ours =
            |it: &&ProcessInfo| it.session == it.pid || self.sessions.contains(&it.session);
        self.sessions = found.iter().filter(is_ours).map(|stat| stat.session).collect();
        self.members = found.iter().map(ProcessInfo::identity).collect();
        // The supervisor's own brief calls of git are not worth a file.
        let notes = if found.iter().all(is_child) { Vec::new() } else { self.members.clone() };
        if notes != self.noted && write_notes(&self.supervisor, &notes).is_ok() {
            self.noted = notes;
        }
    }
}

/// A recorder's git has the mark and the session of the hook that started the recorder.
pub fn is_started_by_our_recorder(stat: &ProcessInfo) -> bool {
    ProcessInfo::of(stat.parent).is_some_and(|parent| parent.is_our_recorder())
}

fn notes_path(supervisor: &Process) -> Option<PathBuf> {
    let name = format!("rethread-run-{}", mark_of(supervisor));
    (!name.contains('/')).then(|| std::env::temp_dir().join(name))
}

fn read_notes(supervisor: &Process) -> Option<Vec<Process>> {
    // The folder may be shared, and no other user may say what is to be ended.
    let path = notes_path(supervisor)?;
    Facts::of(&path).filter(|it| it.is_file && it.is_plainly_readable)?;
    serde_json::from_reader(BufReader::new(File::open(path).ok()?)).ok()
}

fn write_notes(supervisor: &Process, members: &[Process]) -> io::Result<()> {
    let path = notes_path(supervisor).ok_or(io::ErrorKind::InvalidFilename)?;
    if members.is_empty() {
        return fs::remove_file(path);
    }
    let mut draft = tempfile::NamedTempFile::new()?;
    draft.write_all(&serde_json::to_vec(members)?)?;
    Ok(draft.persist(path).map(drop)?)
}
