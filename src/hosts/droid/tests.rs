use serde_json::json;

use super::history::Tail;
use super::*;
use crate::hosts::json::Field;
use crate::hosts::testing::{assert_tells, fixtures, hear, put, read_past, recording, story};
use crate::model::event::Cursor;

#[test]
fn the_transcript_has_the_prompt_and_the_calls_that_failed() {
    let path = fixtures(&DROID).join("normal.transcript.jsonl");
    let (reports, _) = read_past(&DROID, &path, &Cursor::default());
    assert_eq!(story(&reports)[..3], ["User: Go.", "{said:{text:Starting.}}", "Replace a.txt"]);
    assert_tells(
        &reports,
        &["run echo out", "Failed 3", "run grep", "Failed 1", "Replace", "Denied"],
    );
    assert_eq!(story(&reports).pop().unwrap(), "reply Done.");
}

#[test]
fn only_the_first_hook_after_a_prompt_finds_it_unseen() {
    let (text, scratch) = (recording(&DROID, "normal.transcript"), tempfile::tempdir().unwrap());
    let tail = |lines| {
        let written = String::from_iter(text.split_inclusive('\n').take(lines));
        Tail::read(&put(scratch.path().join("s"), written))
    };
    let (before_call, after_call) = (tail(4), tail(5));
    assert_eq!(story(before_call.unseen_prompt.as_slice()), ["User: Go."]);
    assert_eq!(after_call.unseen_prompt, None);
    let (id, is_first) = after_call.identify("Create", Field::default());
    assert!(is_first && text.contains(&format!(r#""tool_use_id":"{id}""#)));
}

#[test]
fn a_subagents_session_is_passed_over() {
    let scratch = tempfile::tempdir().unwrap();
    for (caller, heard) in [(None, 1), (Some("parent"), 0)] {
        let header = json!({"type": "session_start", "cwd": "/p", "callingSessionId": caller});
        let path = put(scratch.path().join("s"), header.to_string());
        let payload = json!({"session_id": "s", "hook_event_name": "UserPromptSubmit", "prompt": "Go.", "transcript_path": path});
        assert_eq!(hear(&DROID, &payload.to_string()).len(), heard);
    }
}

#[test]
fn a_file_of_hooks_that_hides_ours_is_named() {
    let scratch = tempfile::tempdir().unwrap();
    let (root, env) = (scratch.path(), &Env::of(&[]));
    put(root.join(".factory/hooks.json"), r#"{"Stop": [], "PreCompact": []}"#);
    let wiring = Wiring { root, binary: "/bin/rethread".as_ref(), user_wide: false, env };
    let steps = DROID.wire(&wiring).unwrap().steps_left;
    assert!(matches!(&steps[..], [step] if step.english.contains("settings.json for Stop.")));
}
