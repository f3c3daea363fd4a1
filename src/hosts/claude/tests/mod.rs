//! Tests on recordings of Claude Code 2.1.358, and on settings as people save them.

mod authors;
mod history;
mod hooks;
mod records;
mod subagents;
mod transcripts;
mod turns;
mod wiring;

use std::fs;
use std::path::{Path, PathBuf};

use super::CLAUDE;
use crate::hosts::testing::{assert_tells, put, read_past, recording, story};
use crate::hosts::{Report, Transcript};
use crate::model::event::{Cursor, Event};
use crate::system::env::Env;

fn fixture(name: &str) -> String {
    recording(&CLAUDE, name)
}

/// What the hooks of a run's first session report.
fn hooked(run: &str) -> Vec<Report> {
    let payloads = fixture(&format!("{run}.hooks"));
    let read = |payload| CLAUDE.read_hook(payload, &Env::of(&[])).unwrap();
    let calls: Vec<_> = payloads.lines().filter_map(read).collect();
    let first = calls[0].session.clone();
    calls.into_iter().filter(|call| call.session == first).flat_map(|call| call.reports).collect()
}

fn read_on(path: &Path, cursor: &Cursor) -> (Vec<Report>, Cursor) {
    read_past(&CLAUDE, path, cursor)
}

fn read_whole(content: impl AsRef<[u8]>) -> (Vec<Report>, Cursor) {
    let scratch = tempfile::tempdir().unwrap();
    read_on(&put(scratch.path().join("s.jsonl"), content), &Cursor::default())
}

fn replayed(run: &str) -> Vec<Report> {
    let (reports, cursor) = read_whole(fixture(&format!("{run}.transcript")));
    assert_eq!(cursor.skipped, 0);
    reports
}
