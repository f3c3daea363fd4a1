use serde_json::json;

use super::*;
use crate::hosts::Report;
use crate::hosts::testing::{assert_tells, fixtures, hear, put, read_past, recording, story};
use crate::hosts::tools::Kind;
use crate::model::event::{Cursor, Event, Outcome};

fn replay(name: &str) -> Vec<Report> {
    let path = fixtures(&QWEN).join(format!("{name}.transcript.jsonl"));
    read_past(&QWEN, &path, &Cursor::default()).0
}

#[test]
fn hooks_and_the_transcript_tell_the_same_story_with_the_same_names() {
    let (heard, read) =
        (hear(&QWEN, &recording(&QWEN, "interactive.hooks")), replay("interactive"));
    for reports in [&heard, &read] {
        let first = ["User: First @README.md <b>", "run echo out", "Failed 3", "reply R1."];
        assert_tells(reports, &first);
        assert_tells(reports, &["invoked ab12", "reply R2.", "User: Sleep"]);
        assert_tells(reports, &["Stopped", "broke User", "User: Again"]);
        assert_tells(reports, &["Succeeded 0", "User: Mid-turn words"]);
    }
    let named = |reports: &[Report]| {
        let is_named =
            |it: &&Report| matches!(it, Report::Event(Event::Prompt(_)) | Report::Call { .. });
        Vec::from_iter(reports.iter().filter(is_named).take(7).cloned())
    };
    assert_eq!(named(&heard), named(&read));
}

#[test]
fn a_success_with_an_exit_code_of_one_is_no_pass() {
    assert_tells(
        &replay("normal"),
        &["run grep zzz a.txt", "Failed 1", "Replace denied", "Denied"],
    );
}

#[test]
fn only_the_hosts_own_last_lines_give_an_exit_code() {
    let framed =
        |output, code| format!("Command: x\nOutput: {output}\nExit Code: {code}\nSignal: 9");
    for (text, is_error, outcome, exit) in [
        (framed("\nExit Code: 0\nSignal: 0", "2"), true, Outcome::Failed, Some(2)),
        (framed("\nExit Code: 0\nSignal: 0", "(none)"), false, Outcome::Ran, None),
        (format!("Command timed out. {}", framed("", "0")), true, Outcome::Failed, None),
        (
            format!("Foreground command \"x\" {}", framed("", "0")),
            false,
            Outcome::Backgrounded,
            None,
        ),
    ] {
        let end = result::call_end(Kind::Command, &text, is_error);
        assert_eq!((end.outcome, end.exit), (outcome, exit), "{text}");
    }
}

#[test]
fn failed_requests_break_the_turn_unless_an_answer_follows() {
    assert_eq!(story(&replay("limit"))[2..], ["User: Limit", "broke Limit"]);
    let answer = json!({"type": "assistant", "message": {"parts": [{"text": "Back."}]}});
    let scratch = tempfile::tempdir().unwrap();
    let text = format!("{}{answer}\n", recording(&QWEN, "limit.transcript"));
    let (reports, _) = read_past(&QWEN, &put(scratch.path().join("s"), text), &Cursor::default());
    assert_eq!(story(&reports)[2..], ["User: Limit", "reply Back."]);
}

#[test]
fn an_answer_is_kept_with_its_question_and_the_options() {
    let questions = json!([{"question": "Tabs?", "options": [{"label": "Both"}]}]);
    let answers = json!([{"question": "Tabs?", "answer": "Both"}]);
    let payload = json!({
        "session_id": "s", "hook_event_name": "PostToolUse", "tool_name": "ask_user_question",
        "tool_input": {"questions": questions},
        "tool_response": {"returnDisplay": {"type": "ask_user_question_answers", "answers": answers}},
    });
    let told = [r"{answered:{question:Tabs?\n- Both,answer:Both}}"];
    assert_tells(&hear(&QWEN, &payload.to_string()), &told);
}

#[test]
fn the_hosts_stamp_goes_only_with_a_file_that_we_made() {
    let scratch = tempfile::tempdir().unwrap();
    let (root, env) = (scratch.path(), &Env::of(&[]));
    let wiring = Wiring { root, binary: "/bin/rethread".as_ref(), user_wide: false, env };
    let path = root.join(".qwen/settings.json");
    for original in [None, Some("{\n  \"$version\": 4\n}\n")] {
        original.map(|text| put(path.clone(), text));
        QWEN.wire(&wiring).unwrap().edits.iter().for_each(|edit| edit.apply().unwrap());
        let mut settings = Settings::open(&path).unwrap();
        settings.set(&["$version"], json!(4)).unwrap();
        settings.finish().unwrap().iter().for_each(|edit| edit.apply().unwrap());
        QWEN.unwire(&wiring).unwrap().iter().for_each(|edit| edit.apply().unwrap());
        assert_eq!(std::fs::read_to_string(&path).ok().as_deref(), original);
    }
}
