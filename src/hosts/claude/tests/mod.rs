//! Tests on recordings of Claude Code 2.1.358, and on settings as people save them.

mod history;
mod hooks;
mod transcripts;
mod wiring;

use std::fs;
use std::path::{Path, PathBuf};

use super::Claude;
use crate::hosts::{Host, Report, Tool, Transcript};
use crate::model::event::{Cursor, Event};
use crate::system::env::Env;

fn fixture(name: &str) -> String {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/hosts/claude");
    fs::read_to_string(folder.join(format!("{name}.jsonl"))).unwrap()
}

fn put(path: PathBuf, content: impl AsRef<[u8]>) -> PathBuf {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, content).unwrap();
    path
}

/// What the hooks of a run's first session report.
fn hooked(run: &str) -> Vec<Report> {
    let payloads = fixture(&format!("{run}.hooks"));
    let read = |payload| Claude.read_hook(payload, &Env::of(&[])).unwrap();
    let calls: Vec<_> = payloads.lines().filter_map(read).collect();
    let first = calls[0].session.clone();
    calls.into_iter().filter(|call| call.session == first).flat_map(|call| call.reports).collect()
}

fn read_on(path: &Path, cursor: &Cursor) -> (Vec<Report>, Cursor) {
    let transcript = Transcript { session: "s".into(), path: path.to_owned() };
    let mut reports = Vec::new();
    let next = Claude.read_transcript(&transcript, cursor, &mut |_, report| reports.push(report));
    (reports, next.unwrap())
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

/// A line for each report, without the ids and the bookkeeping.
fn story(reports: &[Report]) -> Vec<String> {
    let line = |report: &Report| {
        Some(match report {
            Report::Call { tool: Tool::Shell { command, .. }, .. } => format!("run {command}"),
            Report::Call { tool: Tool::Write { targets, .. }, .. } => {
                format!("{:?} {}", targets[0].kind, targets[0].path.file_name()?.display())
            }
            Report::Call { tool, .. } => format!("{tool:?}"),
            Report::Result { outcome, exit: Some(exit), .. } => format!("{outcome:?} {exit}"),
            Report::Result { outcome, output, .. } => format!("{outcome:?} {output}"),
            Report::Compaction { .. } => return None,
            Report::Permission { .. } => "permission".to_owned(),
            Report::Invoked { arguments, .. } => format!("invoked {arguments}"),
            Report::Event(Event::Prompt(it)) => format!("{:?}: {}", it.author, it.text),
            Report::Event(Event::TurnEnded { reply }) => format!("reply {reply}"),
            Report::Event(Event::TurnBroke { cause, .. }) => format!("broke {cause:?}"),
            Report::Event(Event::Usage { .. } | Event::Lineage { .. }) => return None,
            Report::Event(Event::Background { running }) if running.is_empty() => return None,
            Report::Event(event) => serde_json::to_string(event).unwrap().replace('"', ""),
        })
    };
    reports.iter().filter_map(line).collect()
}

/// Each of `expected` begins a line of the story, in this order and with none between.
#[track_caller]
fn assert_tells(reports: &[Report], expected: &[&str]) {
    let story = story(reports);
    let fits = |lines: &[String]| lines.iter().zip(expected).all(|(a, b)| a.starts_with(b));
    assert!(story.windows(expected.len()).any(fits), "{expected:#?} is not in {story:#?}");
}

/// Checks copies of `text` with a few bytes changed, the same ones on every run.
fn mutations(text: &str, mut check: impl FnMut(&[u8])) {
    use proptest::prelude::*;
    use proptest::strategy::ValueTree;

    let mut runner = proptest::test_runner::TestRunner::deterministic();
    let byte = prop_oneof![any::<u8>(), proptest::sample::select(b"\"\\{}[],:\n\0".to_vec())];
    let changes = proptest::collection::vec((0..text.len(), byte), 1..12);
    for _ in 0..25 {
        let mut bytes = text.as_bytes().to_vec();
        for (at, byte) in changes.new_tree(&mut runner).unwrap().current() {
            bytes[at] = byte;
        }
        check(&bytes);
    }
}
