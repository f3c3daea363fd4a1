//! Reading hook payloads and replying to them.

use serde_json::{Value, json};

use super::*;
use crate::hosts::{Caller, HookCall, Reply};

fn hook(event: &str, mut keys: Value) -> Option<HookCall> {
    keys["session_id"] = json!("s");
    keys["cwd"] = json!("/p");
    keys["hook_event_name"] = json!(event);
    CLAUDE.read_hook(&keys.to_string(), &Env::of(&[])).unwrap()
}

fn prompt(text: &str) -> Vec<String> {
    story(&hook("UserPromptSubmit", json!({ "prompt": text })).unwrap().reports)
}

#[test]
fn each_call_gets_one_result_with_its_outcome() {
    let reports = hooked("tools");
    assert_tells(&reports, &["run echo out", "Failed 3", "run grep", "Ran", "run rm x", "Denied"]);
    assert_tells(&reports, &["Replace forbidden.txt", "Denied PreToolUse:Write hook error"]);
    assert_tells(
        &reports,
        &["Look { label: \"Skill tidy", "Succeeded", "{skill_loaded:{name:tidy"],
    );
    assert_tells(&reports, &["run sleep 5", "Backgrounded", "run seq", "Succeeded 0"]);
    assert_tells(&reports, &["{background:{running:[sleep 5]}}", "reply Done.", "Host: <task-"]);
}

#[test]
fn the_users_feedback_and_answers_are_kept() {
    let reports = hooked("interruptions");
    assert_tells(&reports, &["run touch two", "permission", "Rejected Never touch two."]);
    assert_tells(
        &reports,
        &["{answered:{question:Which store?\\n- SQLite: a\\n- Files: b,answer:SQLite}}"],
    );
    assert_tells(&reports, &["run touch s3", "{ended:{cause:crash}}"]);
}

#[test]
fn a_plan_is_accepted_only_when_the_host_says_so() {
    let reports = hooked("plan");
    assert_tells(&reports, &["Plan { text: \"# Plan A", "permission", "Rejected Use b instead."]);
    assert_tells(&reports, &["permission", "Succeeded", "{plan_accepted:{plan:# Plan B"]);
    assert_tells(
        &reports,
        &["Plan { text: \"# Plan C", "permission", "{clearing:", "{ended:{cause:clear}}"],
    );
}

#[test]
fn a_background_command_ends_with_its_notice() {
    assert_tells(&hooked("queue"), &["Host: <task-notification>", "Failed 4", "reply Bg seen."]);
}

#[test]
fn limits_compaction_and_exits_are_told_apart() {
    let reports = hooked("queue");
    assert_tells(&reports, &["User: Limit.", "broke Limit"]);
    assert_tells(
        &reports,
        &["reply More.", "compacted", "{started:compact}", "{ended:{cause:user"],
    );
}

#[test]
fn both_styles_of_todo_are_read() {
    assert_tells(&hooked("tools"), &["{todos:{replace:[{id:,text:One,status:pending}]}}"]);
    assert_tells(&hooked("tasks"), &["{todos:{add:{id:1,text:Write greet.py,status:pending}}}"]);
    assert_tells(&hooked("tasks"), &["{todos:{change:{id:1,text:null,status:completed}}}"]);
}

#[test]
fn a_subagent_acts_in_its_own_name_and_never_speaks_for_the_user() {
    let reports = hooked("subagent");
    assert_tells(
        &reports,
        &["Subagent", "{subagent_started", "run ls", "Succeeded", "{subagent_e"],
    );
    assert!(reports.iter().any(|it| matches!(it, Report::Call { agent: Some(_), .. })));
    assert!(hook("UserPromptSubmit", json!({ "agent_id": "a", "prompt": "Go." })).is_none());
}

#[test]
fn only_our_own_command_is_an_invocation() {
    assert_eq!(prompt(" /rethread  ab12\n"), ["invoked ab12"]);
    assert_eq!(prompt("/rethread"), ["invoked "]);
    for text in ["/rethreaded x", "/rethread/src is slow", "[rethread] A brief", "<div> is off"] {
        assert_eq!(prompt(text), [format!("User: {text}")]);
    }
}

#[test]
fn an_mcp_tool_is_ours_a_look_or_a_step() {
    let tool = |name| {
        let keys = json!({ "tool_name": name, "tool_input": { "query": "q", "path": 3 } });
        story(&hook("PreToolUse", keys).unwrap().reports).remove(0)
    };
    assert_eq!(tool("mcp__rethread__save"), "Ours { name: \"save\" }");
    assert_eq!(
        tool("mcp__hub__search_code"),
        tool("mcp__hub__create_code").replace("create", "search")
    );
    assert_eq!(tool("mcp__hub__merge"), r#"Other { label: "mcp__hub__merge path=3 query=\"q\"" }"#);
}

#[test]
fn a_long_outputs_end_is_read_from_where_the_host_saved_it() {
    let scratch = tempfile::tempdir().unwrap();
    let saved = put(scratch.path().join("out.txt"), "line\n".repeat(9000) + "2 failed\n");
    let response = json!({ "stdout": "line\n", "persistedOutputPath": saved });
    let call = hook("PostToolUse", json!({ "tool_name": "Bash", "tool_response": response }));
    let [Report::Result { output, .. }] = &call.unwrap().reports[..] else { panic!() };
    assert!(output.text().starts_with("line\n") && output.text().ends_with("2 failed\n"));
}

#[test]
fn the_environment_names_the_owner_and_the_caller() {
    let pid = std::process::id().to_string();
    let env = Env::of(&[
        ("CLAUDE_PID", &pid),
        ("CLAUDE_CODE_SESSION_ATTENDED", "0"),
        ("CLAUDE_CODE_SESSION_ID", "s"),
    ]);
    let call = CLAUDE.read_hook(r#"{"session_id":"s","hook_event_name":"Stop"}"#, &env);
    let call = call.unwrap().unwrap();
    assert!(call.unattended && call.owner.unwrap().pid == std::process::id());
    assert_eq!(CLAUDE.caller(&env), Some(Caller { session: Some("s".into()) }));
    assert_eq!(CLAUDE.caller(&Env::of(&[("CLAUDE_PROJECT_DIR", "/p")])), None);
}

#[test]
fn a_reply_holds_only_what_its_event_takes() {
    let [context, notice, refusal] = ["C", "N", "R"].map(|text| Some(text.to_owned()));
    let reply = Reply { context, notice, refusal };
    let written = |event| -> Value {
        serde_json::from_str(&CLAUDE.write_reply(&hook(event, json!({})).unwrap(), &reply)).unwrap()
    };
    let mut expected = json!({
        "systemMessage": "N",
        "hookSpecificOutput": { "hookEventName": "UserPromptSubmit", "additionalContext": "C" },
    });
    assert_eq!(written("UserPromptSubmit"), expected);
    expected["hookSpecificOutput"] = json!({
        "hookEventName": "PreToolUse",
        "additionalContext": "C",
        "permissionDecision": "deny",
        "permissionDecisionReason": "R",
    });
    assert_eq!(written("PreToolUse"), expected);
    assert_eq!(
        written("Stop"),
        json!({ "decision": "block", "reason": "R", "systemMessage": "N" })
    );
}
