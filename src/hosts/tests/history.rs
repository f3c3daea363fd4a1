//! Transcripts: whole, growing and damaged. A host that keeps a database tests the same by itself.

use std::collections::BTreeSet;
use std::io::Write;

use serde_json::Value;

use super::*;
use crate::hosts::testing::{mutations, put, read_past, story};
use crate::hosts::{Report, Transcript, UNNAMED_CALL};
use crate::model::event::{Cursor, Event};
use crate::system::env::Env;

fn each_transcript(check: impl Fn(&Host, &str)) {
    each_host(|host| recordings(host, ".transcript.jsonl").for_each(|text| check(host, &text)));
}

fn read_whole(host: &Host, content: impl AsRef<[u8]>) -> (Vec<Report>, Cursor) {
    let scratch = tempfile::tempdir().unwrap();
    read_past(host, &put(scratch.path().join("s.jsonl"), content), &Cursor::default())
}

#[test]
fn a_host_that_has_never_run_has_no_sessions() {
    each_host(|host| {
        let home = tempfile::tempdir().unwrap();
        let env = Env::of(&[("HOME", home.path().to_str().unwrap())]);
        assert_eq!(host.transcripts(&mut Default::default(), &["/".into()], &env), []);
        let gone = Transcript { session: "s".into(), path: home.path().join("gone") };
        assert_eq!(host.transcript_folder(&gone), None);
        let cursor = Cursor { offset: 7, ..Cursor::default() };
        assert_eq!(read_past(host, &gone.path, &cursor), (Vec::new(), cursor));
        assert_eq!(entries(home.path()).count(), 0);
    });
}

/// What does not depend on where a read stops, and then what an earlier stop may add to. Words that
/// are last in a read may be taken for a reply, and a call may be reported before the host names
/// it.
fn exact_and_least(reports: Vec<Report>) -> [Vec<String>; 2] {
    let (mut exact, mut least) = (Vec::new(), Vec::new());
    for report in reports {
        match &report {
            Report::Event(Event::Said { .. }) => {}
            Report::Result { id, .. } if id.starts_with(UNNAMED_CALL) => {}
            Report::Call { .. } | Report::Event(Event::TurnEnded { .. }) => least.push(report),
            _ => exact.push(report),
        }
    }
    [exact, least].map(|reports| {
        let mut story = story(&reports);
        story.sort();
        story
    })
}

#[test]
fn reading_in_pieces_gives_what_reading_it_whole_does() {
    each_transcript(|host, text| {
        let mut file = tempfile::NamedTempFile::new().unwrap();
        let (mut reports, mut cursor) = (Vec::new(), Cursor::default());
        for piece in text.as_bytes().chunks(97) {
            file.write_all(piece).unwrap();
            let (more, next) = read_past(host, file.path(), &cursor);
            assert!(cursor.offset == 0 || next.fingerprint == cursor.fingerprint);
            reports.extend(more);
            cursor = next;
        }
        let mut ids = BTreeSet::new();
        assert!(reports.iter().all(|it| !matches!(it, Report::Call { id, .. } if !ids.insert(id))));
        let ([exact, least], whole) =
            (exact_and_least(reports), exact_and_least(read_whole(host, text).0));
        assert_eq!(exact, whole[0]);
        let mut found = least.iter();
        assert!(whole[1].iter().all(|line| found.any(|it| it == line)), "{least:#?}");
        assert_eq!(
            read_past(host, file.path(), &cursor),
            (Vec::new(), Cursor { skipped: 0, ..cursor })
        );
    });
}

#[test]
fn the_order_of_keys_and_the_spacing_change_nothing() {
    each_transcript(|host, text| {
        let saved_again = |line| {
            let mut record: Value = serde_json::from_str(line).unwrap();
            record.sort_all_objects();
            format!("{record:#}").replace('\n', "") + "\r\n\r\n"
        };
        let other = format!("\u{feff}{}", String::from_iter(text.lines().map(saved_again)));
        assert_eq!(read_whole(host, other).0, read_whole(host, text).0);
    });
}

#[test]
fn a_replaced_transcript_is_read_afresh() {
    each_transcript(|host, text| {
        let scratch = tempfile::tempdir().unwrap();
        let path = put(scratch.path().join("s.jsonl"), format!("\n{text}"));
        let (first, cursor) = read_past(host, &path, &Cursor::default());
        let (again, next) = read_past(host, &put(path, text), &cursor);
        assert!(again == first && next.fingerprint != cursor.fingerprint);
    });
}

#[test]
fn a_broken_line_is_counted() {
    each_transcript(|host, text| {
        for line in text.lines().step_by(3) {
            let broken = text.replacen(line, &format!("{},}}", &line[..line.len() - 1]), 1);
            assert_eq!(read_whole(host, broken).1.skipped, 1, "{line}");
        }
    });
}

#[test]
fn damage_never_stops_the_reading() {
    let prompts = |reports: Vec<Report>| {
        reports.iter().filter(|it| matches!(it, Report::Event(Event::Prompt(_)))).count()
    };
    each_transcript(|host, text| {
        let sound = prompts(read_whole(host, text).0);
        mutations(text, |bytes| {
            let (reports, cursor) = read_whole(host, [bytes, b"\n", text.as_bytes()].concat());
            assert!(cursor.skipped <= 24 && prompts(reports) >= sound);
        });
    });
}
