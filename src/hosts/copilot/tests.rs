use serde_json::{Value, json};

use super::COPILOT;
use crate::hosts::testing::{assert_tells, fixtures, put, read_past, recording, story};
use crate::hosts::{HookCall, Report};
use crate::model::event::Cursor;
use crate::system::env::Env;

const SESSION: &str = "7b76028e-169f-4002-8c2b-410f18f683d2";

fn told_by(name: &str) -> Vec<Report> {
    let path = fixtures(&COPILOT).join(format!("{name}.transcript.jsonl"));
    read_past(&COPILOT, &path, &Cursor::default()).0
}

fn read(event: &str, mut payload: Value) -> Vec<String> {
    (payload["hook_event_name"], payload["session_id"]) = (event.into(), "s".into());
    story(&COPILOT.read_hook(&payload.to_string(), &Env::of(&[])).unwrap().unwrap().reports)
}

/// The recorded hooks, with their session's transcript in its place.
fn recorded_hooks() -> Vec<HookCall> {
    let home = tempfile::tempdir().unwrap();
    let folder = &crate::shell::with_slashes(home.path());
    let transcript = home.path().join(format!(".copilot/session-state/{SESSION}/events.jsonl"));
    put(transcript, recording(&COPILOT, "tools.transcript"));
    let payloads = recording(&COPILOT, "tools.hooks").replace("/home/user", folder);
    let env = Env::of(&[("HOME", folder)]);
    payloads.lines().filter_map(|it| COPILOT.read_hook(it, &env).unwrap()).collect()
}

#[test]
fn only_the_last_line_says_how_a_command_went() {
    for (text, told) in [
        ("ok\n<shellId: 0 completed with exit code 0>", "Succeeded 0"),
        (
            "<shellId: 0 completed with exit code 0>\n<shellId: 1 completed with exit code 2>",
            "Failed 2",
        ),
        ("<exited with exit code 1>", "Failed 1"),
        ("<shellId: 0 completed with exit code 0>\nmore", "Ran "),
        ("<command started in background with shellId: 2>", "Backgrounded "),
        ("", "Ran "),
    ] {
        let result = json!({"result_type": "success", "text_result_for_llm": text});
        let call = json!({"tool_name": "Bash", "tool_input": {"command": "make test"}, "tool_result": result});
        assert!(read("PostToolUse", call)[0].starts_with(told), "{text}");
    }
}

#[test]
fn hooks_pair_results_with_calls_and_keep_a_subagent_in_its_session() {
    let calls = recorded_hooks();
    assert!(calls.iter().all(|it| it.session == SESSION));
    let reports = Vec::from_iter(calls.into_iter().flat_map(|it| it.reports));
    assert_tells(&reports, &["Subagent", "{subagent_started", "run echo sub", "Succeeded 0"]);
    assert_eq!(story(&reports).iter().filter(|it| it.starts_with("User: ")).count(), 1);
    assert!(story(&reports).contains(&"reply Done.".to_owned()));
    let of_call = |wanted: &str| {
        reports.iter().find(|it| matches!(it, Report::Call { id, .. } if id == wanted)).cloned()
    };
    let failed_late = reports.iter().find_map(|it| match it {
        Report::Result { id, exit: Some(2), .. } => of_call(id),
        _ => None,
    });
    assert_eq!(story(failed_late.as_slice()), ["run sleep 1; exit 2"]);
    assert!(
        reports.iter().all(|it| !matches!(it, Report::Result { id, .. } if of_call(id).is_none()))
    );
}

#[test]
fn a_transcript_has_denials_late_results_and_broken_turns() {
    let tools = told_by("tools");
    assert_tells(&tools, &["Replace a.txt", "Succeeded", "run env", "Denied"]);
    assert_tells(&tools, &["run sleep 1; exit 2", "Backgrounded"]);
    assert_tells(&tools, &["{subagent_started", "run echo sub", "Succeeded 0", "{subagent_ended"]);
    assert_tells(&tools, &["Look", "Succeeded", "Failed 2"]);
    assert!(!format!("{tools:?}").contains("Added by a hook"));
    assert_tells(&told_by("stopped"), &["broke User", "User: Limit", "broke Limit"]);
}

#[test]
fn a_skills_text_is_not_the_users() {
    let called = |name: &str, body: &str| {
        let prompt = format!(
            "The user explicitly invoked the \"/{name}\" skill. Follow its instructions now.\n\n\
             <skill-context name=\"{name}\">\n{body}\n</skill-context>"
        );
        read("UserPromptSubmit", json!({ "prompt": prompt }))
    };
    let ours = crate::hosts::prompts::command_text::template("ab12");
    assert_eq!(called("rethread", &ours), ["invoked ab12"]);
    let theirs = called("tidy", "Tidy up.\n\n\nARGUMENTS: Keep the tabs.");
    assert!(
        theirs[0] == "User: /tidy Keep the tabs." && theirs[2].contains("Tidy up."),
        "{theirs:?}"
    );
}

#[test]
fn three_tools_share_the_name_edit() {
    for (input, told) in [
        (json!({"path": "a", "old_str": "x", "new_str": "y"}), "Edit a"),
        (json!({"command": "create", "path": "a", "file_text": "x"}), "Replace a"),
        (json!("*** Begin Patch\n*** Delete File: a\n*** End Patch"), "Remove a"),
    ] {
        assert_eq!(read("PreToolUse", json!({"tool_name": "Edit", "tool_input": input})), [told]);
    }
}
