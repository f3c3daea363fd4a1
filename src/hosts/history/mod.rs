//! A host's own record of its sessions. For a host that keeps none, every question finds nothing.

pub mod attachment;
pub mod by_project;
pub mod cache;
pub mod file;
pub mod jsonl;
pub mod subagents;

use std::path::{Path, PathBuf};

use super::{HistoryCache, Host, Report};
use crate::model::error::Result;
use crate::model::event::{Cursor, Process};
use crate::model::id::quick_hash;
use crate::model::time::Time;
use crate::system::env::Env;
use crate::system::files::{Stamp, resolve};
use crate::system::process::ProcessList;

/// Takes each report of a transcript, with its time.
pub type Sink<'a> = &'a mut dyn FnMut(Time, Report);

/// A session in a host's own history.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Transcript {
    pub session: String,
    pub path: PathBuf,
}

/// The reader of one host's history. The methods of [`Host`] say what each of these must do.
pub trait History: Sync {
    fn transcripts(
        &self,
        cache: &mut HistoryCache,
        roots: &[PathBuf],
        env: &Env,
    ) -> Vec<Transcript>;

    fn folder(&self, transcript: &Transcript) -> Option<PathBuf>;

    fn ran_in(&self, _: &Transcript, _folder: &Path) -> bool {
        false
    }

    fn read(&self, transcript: &Transcript, cursor: &Cursor, sink: Sink) -> Result<Cursor>;

    /// Whether a cursor counts the bytes of the file as it lies on the disk.
    fn is_read_as_it_lies(&self, transcript: &Transcript) -> bool {
        !file::is_compressed(&transcript.path)
    }

    fn may_have_news(
        &self,
        transcript: &Transcript,
        stamp: Stamp,
        cursor: &Cursor,
        read_at: Time,
    ) -> bool {
        stamp.bytes != cursor.offset + cursor.unfinished && self.is_read_as_it_lies(transcript)
            || stamp.changed > read_at.minus(Stamp::CLOCK_LAG)
            || subagents::have_news(cursor)
    }

    fn revision(&self, transcript: &Transcript) -> u64 {
        quick_hash(Stamp::of_target(&transcript.path))
    }

    /// None if the host leaves no sign of which process has a session.
    fn owner_finder(&self) -> Option<OwnerFinder> {
        None
    }

    fn is_open(&self, _: &Transcript) -> Option<bool> {
        None
    }
}

pub type OwnerFinder = fn(&Transcript, &ProcessList, &Env) -> Option<Process>;

impl Host {
    /// The sessions in the host's history that may have run under one of `roots`. It is cheap,
    /// because what it must open a file to learn is kept in `cache` for the next call.
    pub fn transcripts(
        &self,
        cache: &mut HistoryCache,
        roots: &[PathBuf],
        env: &Env,
    ) -> Vec<Transcript> {
        self.history.map(|history| history.transcripts(cache, roots, env)).unwrap_or_default()
    }

    /// The sessions of every folder, which are those under the root of the file system.
    pub fn all_transcripts(&self, cache: &mut HistoryCache, env: &Env) -> Vec<Transcript> {
        // A path on a drive does not begin with `/`.
        self.transcripts(cache, &[if cfg!(windows) { "" } else { "/" }.into()], env)
    }

    /// A number that is cheap to get, and changes whenever the session does.
    pub fn revision(&self, transcript: &Transcript) -> u64 {
        self.history.map_or(0, |history| history.revision(transcript))
    }

    /// The folder that the session itself says it ran in. None for a subagent's or an empty one.
    pub fn transcript_folder(&self, transcript: &Transcript) -> Option<PathBuf> {
        self.history?.folder(transcript)
    }

    /// Whether the session ran in `folder`, where the host has recorded only a digest of its name.
    pub fn ran_in(&self, transcript: &Transcript, folder: &Path) -> bool {
        self.history.is_some_and(|history| history.ran_in(transcript, folder))
    }

    /// A cheap test that is false only if [`read_transcript`](Host::read_transcript) would find
    /// nothing. `stamp` is that of the transcript's file.
    pub fn may_have_news(
        &self,
        transcript: &Transcript,
        stamp: Stamp,
        cursor: &Cursor,
        read_at: Time,
    ) -> bool {
        self.history.is_some_and(|it| it.may_have_news(transcript, stamp, cursor, read_at))
    }

    /// Hands what is past `cursor` to `sink`, in order and in bounded memory, and returns the new
    /// cursor, which is equal to the old one if nothing is new. A transcript that was replaced is
    /// read from its start, and its cursor then has another fingerprint.
    pub fn read_transcript(
        &self,
        transcript: &Transcript,
        cursor: &Cursor,
        sink: Sink,
    ) -> Result<Cursor> {
        self.history.map_or_else(|| Ok(cursor.clone()), |it| it.read(transcript, cursor, sink))
    }

    /// The live process of a session that no hook has seen, and that was last active at `last_at`.
    /// Where the host leaves no sign, it is any that was running in the session's folder by then.
    pub fn owner(
        &self,
        transcript: &Transcript,
        last_at: Time,
        live: &ProcessList,
        env: &Env,
    ) -> Option<Process> {
        if let Some(find) = self.history?.owner_finder() {
            return find(transcript, live, env);
        }
        let mut earlier = live.running(self.name).filter(|it| it.started_at() < last_at).peekable();
        earlier.peek()?;
        let folder = resolve(&self.transcript_folder(transcript)?);
        earlier.find(|it| it.folder().as_ref() == Some(&folder)).map(|it| it.identity())
    }

    /// Whether [`owner`](Host::owner) rests on a sign that the host leaves.
    pub fn shows_owner(&self) -> bool {
        self.history.is_some_and(|history| history.owner_finder().is_some())
    }

    /// Whether any process has the session open, where the host gives a way to tell that works
    /// from every PID namespace.
    pub fn is_open(&self, transcript: &Transcript) -> Option<bool> {
        self.history?.is_open(transcript)
    }
}
