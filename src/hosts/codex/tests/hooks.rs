//! Hook payloads and replies.

use super::*;
use crate::hosts::Reply;
use crate::model::event::Prompt;

/// A hook that runs while the transcript holds `transcript`.
fn hook_after(transcript: &str, event: &str, mut keys: Value) -> Option<HookCall> {
    let scratch = tempfile::tempdir().unwrap();
    keys["transcript_path"] = json!(put(scratch.path().join("s.jsonl"), transcript));
    (keys["session_id"], keys["cwd"]) = (json!("s"), json!("/p"));
    keys["hook_event_name"] = json!(event);
    hook(&keys.to_string())
}

fn prompted(transcript: &str, prompt: &str) -> Vec<Report> {
    hook_after(transcript, "UserPromptSubmit", json!({ "prompt": prompt })).unwrap().reports
}

#[test]
fn a_recorded_session_is_told_in_our_terms() {
    let reports = hooked("normal");
    assert_tells(&reports, &["{started:fresh}", "User: Add a greeting", "Look", "Succ", "{todos:"]);
    assert_tells(&reports, &["Replace greet.py", "Succeeded", "Edit greet.py"]);
    assert_tells(&reports, &["run echo 1 test failed", "Ran 1 test failed"]);
    assert_tells(&reports, &["reply greet.py is written", "{ended:"]);
}

#[test]
fn a_commands_project_and_exit_code_come_from_the_transcript() {
    let id = "exec-03c38747-20e4-460d-a666-1b8900fdc7ab";
    let keys =
        json!({"tool_name": "Bash", "tool_input": {"command": "pwd; exit 2"}, "tool_use_id": id});
    let before = hook_after(&until("scripts", id), "PreToolUse", keys.clone()).unwrap();
    let cwd = crate::shell::path_in("".as_ref(), "/p");
    assert_eq!((before.cwd, before.project), (cwd, Some("/home/dev/project".into())));
    for (end, told) in [("custom_tool_call_output", "Failed 2"), (id, "Ran")] {
        let after = hook_after(&until("scripts", end), "PostToolUse", keys.clone()).unwrap();
        assert_tells(&after.reports, &[told]);
    }
}

#[test]
fn a_patch_given_as_a_command_is_one_write() {
    let patch = "*** Begin Patch\n*** Add File: z\n+z\n*** End Patch";
    let run = |command: String| {
        let keys = json!({"tool_name": "Bash", "tool_input": {"command": command}});
        hook_after("", "PreToolUse", keys).unwrap().reports
    };
    assert_tells(&run(format!("cd a && apply_patch <<'E'\n{patch}\nE")), &["Replace z"]);
    assert_tells(&run(format!("apply_patch <<'E'\n{patch}\nE\nmake")), &["run apply_patch"]);
    let inner = json!({"tool_name": "apply_patch", "tool_input": {"command": patch},
        "tool_use_id": "inner", "parent_tool_use_id": "outer"});
    assert!(hook_after("", "PreToolUse", inner.clone()).is_none());
    let after = hook_after("", "PostToolUse", inner).unwrap();
    assert!(matches!(&after.reports[..], [Report::Result { id, .. }] if id == "outer"));
}

#[test]
fn a_plan_is_accepted_only_after_one_was_proposed() {
    let proposed = until("plan", "task_complete");
    let stop = hook_after(&proposed, "Stop", json!({})).unwrap();
    assert_tells(&stop.reports, &["Plan { text: \"# Plan", "reply # Plan"]);
    assert_tells(
        &prompted(&proposed, "Implement the plan."),
        &["Host:", "{plan_accepted:{plan:# Plan"],
    );
    assert_eq!(story(&prompted("", "Implement the plan.")), ["User: Implement the plan."]);
    let planning = prompted(&until("plan", "plan it"), "plan it");
    assert!(matches!(planning[..], [Report::Event(Event::Prompt(Prompt { planning: true, .. }))]));
}

#[test]
fn only_one_of_the_hosts_attachments_is_read_as_a_plan() {
    let scratch = tempfile::tempdir().unwrap();
    for (folder, told) in [("attachments", "{plan_accepted:{plan:Do it}}"), ("mine", "User: Read")]
    {
        let path = put(scratch.path().join(folder).join("1/approved-plan.md"), "Do it\n");
        let prompt = format!("Read the approved plan at {} and implement it.", path.display());
        assert_tells(&prompted("", &prompt), &[told]);
    }
}

#[test]
fn our_skill_is_an_invocation_and_words_about_it_are_not() {
    for prompt in ["$rethread a1", " $rethread\na1 ", "[$rethread](/s/SKILL.md) a1", "/rethread a1"]
    {
        assert_eq!(story(&prompted("", prompt)), ["invoked a1"]);
    }
    for prompt in ["$rethreaded", "what is $rethread?"] {
        assert_tells(&prompted("", prompt), &["User:"]);
    }
}

#[test]
fn only_a_brief_that_resume_printed_binds_the_session() {
    for (command, reports) in [("rethread resume a1 --print", 2), ("rethread show a1", 1)] {
        let keys = json!({"tool_name": "Bash", "tool_input": {"command": command}, "turn_id": "t",
            "tool_response": "[rethread] Resume task a1\nQuoted text"});
        assert_eq!(hook_after("", "PostToolUse", keys).unwrap().reports.len(), reports);
    }
}

#[test]
fn an_answer_is_kept_unless_a_secret_was_asked_for() {
    let questions = json!([{"id": "a", "question": "Which?"}, {"id": "b", "question": "Key?", "isSecret": true}]);
    let answers = json!({"answers": {"a": {"answers": ["pg"]}, "b": {"answers": ["hunter"]}}});
    let keys = json!({"tool_name": "request_user_input", "tool_input": {"questions": questions},
        "tool_response": answers.to_string()});
    let reports = hook_after("", "PostToolUse", keys).unwrap().reports;
    assert_eq!(story(&reports[1..]), ["{answered:{question:Which?,answer:pg}}"]);
}

#[test]
fn a_subagents_hooks_neither_move_the_session_nor_take_context() {
    let calls: Vec<_> = fixture("subagent.hooks").lines().filter_map(hook).collect();
    let is_subagents =
        |call: &&HookCall| matches!(call.reports[..], [Report::Call { agent: Some(_), .. }]);
    let call = calls.iter().find(is_subagents).unwrap();
    assert_eq!((&call.transcript, call.takes_context), (&None, false));
    assert_tells(&hooked("subagent"), &["Subagent { description: \"look\" }"]);
}

#[test]
fn a_fork_names_its_parent_and_not_whoever_shares_the_daemon() {
    let call = hook_after(&fixture("fork.transcript"), "SessionStart", json!({"source": "fork"}));
    assert!(matches!(&call.unwrap().reports[..],
        [Report::Event(Event::Forked { parent })] if parent.session().ends_with("cdfb0d398887")));
}

#[test]
fn a_reply_has_only_keys_that_the_event_takes() {
    let text = |text: &str| Some(text.to_owned());
    let reply = Reply { context: text("c"), notice: text("Try: /rethread"), refusal: text("r") };
    let written = |event| {
        let call = hook_after("", event, json!({})).unwrap();
        serde_json::from_str::<Value>(&CODEX.write_reply(&call, &reply)).unwrap()
    };
    let notice = "Try: $rethread";
    assert_eq!(
        written("Stop"),
        json!({"decision": "block", "reason": "r", "systemMessage": notice})
    );
    let specific = json!({"additionalContext": "c", "hookEventName": "UserPromptSubmit"});
    assert_eq!(
        written("UserPromptSubmit"),
        json!({"systemMessage": notice, "hookSpecificOutput": specific})
    );
}
