//! What the tests of every host share.

use std::fs;
use std::path::{Path, PathBuf};

use super::{Host, Report, Tool, Transcript};
use crate::model::event::{Cursor, Event};
pub use crate::testing::mutations;

/// The folder with the recordings of `host`.
pub fn fixtures(host: &Host) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/hosts").join(host.name)
}

pub fn recording(host: &Host, name: &str) -> String {
    fs::read_to_string(fixtures(host).join(format!("{name}.jsonl"))).unwrap()
}

/// What the transcript at `path` holds past `cursor`, and the new cursor.
pub fn read_past(host: &Host, path: &Path, cursor: &Cursor) -> (Vec<Report>, Cursor) {
    let (transcript, mut reports) =
        (Transcript { session: "s".into(), path: path.into() }, Vec::new());
    let next = host.read_transcript(&transcript, cursor, &mut |_, report| reports.push(report));
    (reports, next.unwrap())
}

pub fn put(path: PathBuf, content: impl AsRef<[u8]>) -> PathBuf {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, content).unwrap();
    path
}

/// A line for each report, without the ids and the bookkeeping.
pub fn story(reports: &[Report]) -> Vec<String> {
    let line = |report: &Report| {
        Some(match report {
            Report::Call { tool: Tool::Shell { command, .. }, .. } => format!("run {command}"),
            Report::Call { tool: Tool::Write { targets, .. }, .. } => {
                format!("{:?} {}", targets[0].kind, targets[0].path.file_name()?.display())
            }
            Report::Call { tool, .. } => format!("{tool:?}"),
            Report::Result { outcome, exit: Some(exit), .. } => format!("{outcome:?} {exit}"),
            Report::Result { outcome, output, .. } => format!("{outcome:?} {}", output.text()),
            Report::Compaction { .. } | Report::Scheduled { .. } => return None,
            Report::Attachment(it) => format!("attached {}", it.extension),
            Report::Permission { .. } => "permission".to_owned(),
            Report::Invoked { arguments, .. } => format!("invoked {arguments}"),
            Report::Event(Event::Prompt(it)) if it.text.is_empty() => return None,
            Report::Event(Event::Prompt(it)) => format!("{:?}: {}", it.author, it.text),
            Report::Event(Event::TurnEnded { reply }) => format!("reply {reply}"),
            Report::Event(Event::TurnBroke { cause, .. }) => format!("broke {cause:?}"),
            Report::Event(
                Event::Usage { .. }
                | Event::Lineage { .. }
                | Event::OnBranch { .. }
                | Event::Titled { .. },
            ) => {
                return None;
            }
            Report::Event(Event::Configured(_)) => return None,
            Report::Event(Event::Background { running }) if running.is_empty() => return None,
            Report::Event(event) => serde_json::to_string(event).unwrap().replace('"', ""),
        })
    };
    reports.iter().filter_map(line).collect()
}

/// Each of `expected` begins a line of the story, in this order and with none between.
#[track_caller]
pub fn assert_tells(reports: &[Report], expected: &[&str]) {
    let story = story(reports);
    let fits = |lines: &[String]| lines.iter().zip(expected).all(|(a, b)| a.starts_with(b));
    assert!(story.windows(expected.len()).any(fits), "{expected:#?} is not in {story:#?}");
}

/// What the hooks of `host` report for `payloads`, of which there is one on each line.
pub fn hear(host: &Host, payloads: &str) -> Vec<Report> {
    let env = crate::system::env::Env::of(&[]);
    let calls = payloads.lines().filter_map(|payload| host.read_hook(payload, &env).unwrap());
    calls.flat_map(|call| call.reports).collect()
}
