//! Tests on recordings of Codex 0.177.4, and on settings as people save them.

mod authors;
mod history;
mod hooks;
mod older;
mod transcripts;
mod wiring;

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::CODEX;
use crate::hosts::testing::{assert_tells, mutations, put, recording, story};
use crate::hosts::{HookCall, Report, Tool, Transcript};
use crate::model::event::{Cursor, Event};
use crate::system::env::Env;

fn fixture(name: &str) -> String {
    recording(&CODEX, name)
}

/// The lines of a transcript before the first that holds `text`.
fn until(run: &str, text: &str) -> String {
    let whole = fixture(&format!("{run}.transcript"));
    assert!(whole.contains(text));
    whole.split_inclusive('\n').take_while(|line| !line.contains(text)).collect()
}

fn hook(payload: &str) -> Option<HookCall> {
    CODEX.read_hook(payload, &Env::of(&[])).unwrap()
}

fn hooked(run: &str) -> Vec<Report> {
    fixture(&format!("{run}.hooks")).lines().filter_map(hook).flat_map(|it| it.reports).collect()
}

fn read_on(transcript: &Transcript, cursor: &Cursor) -> (Vec<Report>, Cursor) {
    let mut reports = Vec::new();
    let next = CODEX.read_transcript(transcript, cursor, &mut |_, report| reports.push(report));
    (reports, next.unwrap())
}

/// What each of these states of one growing file adds.
fn read_growing<const N: usize>(states: [&[u8]; N]) -> ([Vec<Report>; N], Cursor) {
    let (scratch, mut cursor) = (tempfile::tempdir().unwrap(), Cursor::default());
    let reads = states.map(|content| {
        let path = put(scratch.path().join("s.jsonl"), content);
        let reports;
        (reports, cursor) = read_on(&Transcript { session: "s".into(), path }, &cursor);
        reports
    });
    (reads, cursor)
}

fn read_whole(content: &str) -> Vec<Report> {
    let ([reports], cursor) = read_growing([content.as_bytes()]);
    assert_eq!(cursor.skipped, 0);
    reports
}

/// A transcript with these payloads, one a second.
fn events(payloads: &[Value]) -> String {
    let line = |(second, payload): (usize, &Value)| {
        let timestamp = format!("2027-01-01T00:00:{second:02}Z");
        format!("{}\n", json!({"timestamp": timestamp, "type": "event_msg", "payload": payload}))
    };
    payloads.iter().enumerate().map(line).collect()
}

fn user_message(text: &str) -> Value {
    json!({"type": "user_message", "message": text})
}

fn replayed(run: &str) -> Vec<Report> {
    read_whole(&fixture(&format!("{run}.transcript")))
}
