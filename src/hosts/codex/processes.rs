//! Which process has a session, and which window. The terminal UI leaves its sessions to a daemon
//! that all windows share, and that finishes a turn after its window has gone.

use std::fs::{File, TryLockError};
use std::path::Path;
use std::time::Duration;

use super::{CODEX, history};
use crate::hosts::{HookCall, Moment, Transcript, Window};
use crate::model::event::{Process, Start};
use crate::system::files::{absent_is_none, resolve};
use crate::system::process::{self, ProcessInfo, ProcessList};

/// The kernel notes a terminal's last input to within 8 seconds, and a first prompt starts slowly.
const JUST_TYPED: Duration = Duration::from_secs(30);
/// The options before a subcommand that take no value.
const SWITCHES: &str =
    "--strict-config --cloud --oss --approve-for-me --full-auto --yolo --worktree
    --search --no-alt-screen --no-daemon --dangerously-bypass-approvals-and-sandbox
    --dangerously-bypass-hook-trust";

/// Codex locks a file for as long as it has a session loaded. None for a release that does not.
pub fn is_open(transcript: &Transcript) -> Option<bool> {
    let locks = history::home_of(&transcript.path)?.join("thread-writer-locks");
    // Codex holds this lock while it takes a session's. By holding it too, we keep our brief test
    // of the session's lock from making Codex fail to take it.
    let coordination = File::open(locks.join(".coordination.lock")).ok()?;
    let _ = coordination.try_lock_shared();
    let lock = absent_is_none(File::open(locks.join(format!("{}.lock", transcript.session))));
    match lock.ok()?.map(|lock| lock.try_lock_shared()) {
        None | Some(Ok(())) => Some(false),
        Some(Err(TryLockError::WouldBlock)) => Some(true),
        Some(Err(TryLockError::Error(_))) => None,
    }
}

/// The Codex that has `transcript` open.
pub fn writer(transcript: &Path, live: &ProcessList) -> Option<Process> {
    let mut ours = live.all().iter().filter(|stat| is_codex(stat));
    ours.find(|stat| stat.has_open(&resolve(transcript))).map(|stat| stat.identity())
}

pub fn is_headless(owner: &ProcessInfo) -> bool {
    matches!(owner.subcommand(SWITCHES).as_deref(), Some("exec" | "e" | "review"))
}

pub fn window(call: &HookCall) -> Window {
    match &call.owner {
        Some(owner) if is_daemon(owner) => {
            let is_prompted =
                matches!(call.moment, Moment::SessionStart(it) if it != Start::Compact);
            Window { terminal: is_prompted.then(|| typed_in(&call.cwd)).flatten(), shared: true }
        }
        _ => Window::of_owner(call),
    }
}

fn is_daemon(stat: &ProcessInfo) -> bool {
    stat.subcommand(SWITCHES).is_some_and(|it| it == "app-server")
}

/// A session starts with its first prompt, so its window has just had input. None if several have.
fn typed_in(folder: &Path) -> Option<String> {
    let is_there = |stat: &ProcessInfo| {
        let is_moved = |word: &String| word.starts_with("-C") || word.starts_with("--cd");
        stat.folder().is_some_and(|cwd| cwd == folder) || stat.arguments().iter().any(is_moved)
    };
    let has_input = |stat: &ProcessInfo| {
        stat.last_input().is_some_and(|at| at.elapsed().unwrap_or_default() < JUST_TYPED)
    };
    let mut terminals = process::all()
        .filter(is_codex)
        .filter(is_there)
        .filter(has_input)
        .filter_map(|it| it.terminal());
    terminals.next().filter(|first| terminals.all(|other| other == *first))
}

fn is_codex(stat: &ProcessInfo) -> bool {
    stat.name.starts_with(CODEX.name)
}
