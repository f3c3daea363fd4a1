//! What subagents did, from their own transcripts or from the session's copies.

use serde_json::{Value, json};

use super::records::*;
use super::*;
use crate::system::files::Stamp;

fn work() -> Vec<Value> {
    let edit = calls("e", "Edit", json!({"file_path": "a.rs"}));
    let read = calls("r", "Read", json!({"file_path": "a.rs"}));
    let records = [
        user("Fix it."),
        read,
        result("r", json!({})),
        edit,
        result("e", json!({})),
        says("Fixed."),
    ];
    records.map(|record| with(record, "isSidechain", true)).to_vec()
}

fn delegates() -> Value {
    calls("t", "Task", json!({"description": "Fix"}))
}

fn returns() -> Value {
    result("t", json!({"status": "completed", "agentId": "a1", "content": [{"text": "Fixed."}]}))
}

const STEPS: [&str; 3] = ["Subagent", "Edit a.rs", "Succeeded"];
const ENDED: &str = "{subagent_ended:{id:a1,reply:Fixed.}}";

#[test]
fn a_subagents_steps_and_report_come_once_and_in_their_place() {
    let scratch = tempfile::tempdir().unwrap();
    let own = dated(&[user("Go."), delegates(), returns(), says("Done.")], 0, 10);
    let path = put(scratch.path().join("s.jsonl"), own);
    put(scratch.path().join("s/subagents/agent-a1.jsonl"), dated(&work(), 11, 1) + "damaged\n");
    put(scratch.path().join("s/subagents/agent-acompact-1.jsonl"), dated(&work(), 11, 1));
    let (reports, cursor) = read_on(&path, &Cursor::default());
    assert_tells(
        &reports,
        &[&["User: Go."], &STEPS[..], &[ENDED, "Succeeded", "reply Done."]].concat(),
    );
    assert!(
        reports.iter().any(|it| matches!(it, Report::Call { agent: Some(id), .. } if id == "a1"))
    );
    assert_eq!(cursor.skipped, 1);
    assert_eq!(read_on(&path, &cursor), (Vec::new(), cursor));
}

#[test]
fn a_subagent_is_followed_while_the_sessions_own_file_stands_still() {
    let scratch = tempfile::tempdir().unwrap();
    let path = put(scratch.path().join("s.jsonl"), dated(&[user("Go."), delegates()], 0, 1));
    let child = scratch.path().join("s/subagents/agent-a1.jsonl");
    put(child.clone(), dated(&work()[..3], 2, 1));
    let (_, cursor) = read_on(&path, &Cursor::default());
    let transcript = Transcript { session: "s".into(), path: path.clone() };
    let later = crate::model::time::Time(i64::MAX);
    let has_news = || CLAUDE.may_have_news(&transcript, Stamp::of(&path).unwrap(), &cursor, later);
    assert!(!has_news());
    put(child, dated(&work(), 2, 1));
    assert!(has_news());
    assert_eq!(story(&read_on(&path, &cursor).0), ["Edit a.rs", "Succeeded ", ENDED]);
}

#[test]
fn with_no_transcript_of_its_own_a_subagent_is_read_from_the_sessions_copies() {
    let copy = |message| json!({"type": "progress", "data": {"agentId": "a1", "message": message}});
    let copies = work().into_iter().map(copy).collect();
    let reports = reports_of(&[vec![delegates()], copies, vec![returns()]].concat());
    assert_tells(&reports, &[&STEPS[..], &["Succeeded", ENDED]].concat());
}
