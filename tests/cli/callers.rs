//! Other programs run the hooks that are wired for Claude Code.

use serde_json::{Value, json};

use crate::support::{Sandbox, assert_holds, assert_lacks, finish, section};

const IN_COPILOT: (&str, &str) = ("COPILOT_CLI", "1");
const GO_AHEAD: &str = "{\"continue\":true,\"permission\":\"allow\"}\n";

/// What `rethread hook ARGUMENTS` prints. It must not complain.
fn hook(project: &Sandbox, arguments: &str, env: &[(&str, &str)], payload: &Value) -> String {
    let mut command = project.command("rethread");
    command.arg("hook").args(arguments.split(' ')).envs(env.iter().copied());
    let output = finish(&mut command, &payload.to_string());
    assert_eq!(output.stderr, "");
    output.success()
}

fn of_cursor(project: &Sandbox, conversation: &str, event: &str, mut payload: Value) -> Value {
    let common = json!({
        "conversation_id": conversation, "generation_id": "g1", "hook_event_name": event,
        "cursor_version": "3.9.16", "workspace_roots": [project.root], "cwd": "",
    });
    payload.as_object_mut().unwrap().extend(common.as_object().unwrap().clone());
    payload
}

fn hosts_with_journals(project: &Sandbox) -> Vec<String> {
    let journals = std::fs::read_dir(project.root.join(".git/rethread/journals"));
    let names = journals.into_iter().flatten().map(|it| it.unwrap().file_name());
    let host = |name: &str| name.chars().take_while(char::is_ascii_alphabetic).collect::<String>();
    names.map(|name| host(name.to_str().unwrap())).collect()
}

#[test]
fn the_payload_tells_the_caller_whatever_it_inherited() {
    let in_claude = [("CLAUDECODE", "1"), ("CLAUDE_CODE_SESSION_ID", "outer"), IN_COPILOT];
    let own = [("CLAUDE_CODE_SESSION_ID", "s"), IN_COPILOT];
    let dated = json!({"timestamp": "2027-01-04T01:01:51.714Z"});
    let of_editor =
        json!({"timestamp": "2027-01-04T01:01:51.714Z", "transcript_path": "/t/s.jsonl"});
    for (env, mut payload, expected) in [
        (&[IN_COPILOT, ("CURSOR_VERSION", "3")][..], json!({}), &["claude"][..]),
        (&in_claude, dated.clone(), &["copilot"]),
        (&own, dated.clone(), &["claude"]),
        (&in_claude, json!({"cursor_version": "3", "conversation_id": "s"}), &["cursor"]),
        (&[], dated, &[]),
        (&[IN_COPILOT], of_editor, &[]),
        (&[], json!({"hookEventName": "user_prompt_submit"}), &[]),
    ] {
        let project = Sandbox::new();
        project.ok(&["init", "--host", "claude"]);
        let is_cursor = expected == ["cursor"];
        payload["hook_event_name"] = json!(if is_cursor { "sessionStart" } else { "SessionStart" });
        payload["session_id"] = json!("s");
        let printed = hook(&project, "claude", env, &payload);
        assert_eq!(printed, if is_cursor { GO_AHEAD } else { "" });
        assert_eq!(hosts_with_journals(&project), expected, "{payload}");
    }
}

#[test]
fn a_payload_of_another_shape_is_no_fault() {
    let project = Sandbox::new();
    project.ok(&["init", "--host", "claude"]);
    let permission = json!({"hookName": "permissionRequest", "sessionId": "s", "timestamp": 1});
    assert_eq!(hook(&project, "claude", &[IN_COPILOT], &permission), "");
    assert_eq!(hook(&project, "claude", &[], &json!({"event": "start", "working_dir": "."})), "");
    assert_eq!(hosts_with_journals(&project), [""; 0]);
    assert_eq!(project.json(&["status"])["problems"], json!([]));
}

#[test]
fn cursor_wired_twice_is_recorded_once_and_briefed_once() {
    let project = Sandbox::new();
    project.ok(&["init", "--host", "claude", "--host", "cursor"]);
    let send = |conversation, event, payload| {
        let payload = of_cursor(&project, conversation, event, payload);
        ["claude --part 2", "cursor", "claude"].map(|it| hook(&project, it, &[], &payload))
    };
    let call = |id, tool, input| json!({"tool_use_id": id, "tool_name": tool, "tool_input": input});
    send("c1", "beforeSubmitPrompt", json!({"prompt": "Add a greeting."}));
    let mut write = call("t1", "Write", json!({"file_path": "greet.sh", "content": "echo helo\n"}));
    assert_eq!(send("c1", "preToolUse", write.clone()), [GO_AHEAD; 3]);
    project.write("greet.sh", "echo helo\n");
    send("c1", "postToolUse", write.clone());
    let mut test = call("t2", "Shell", json!({"command": "make test"}));
    send("c1", "preToolUse", test.clone());
    test["tool_output"] = json!(r#"{"output":"FAIL: expected hello","exitCode":2}"#);
    send("c1", "postToolUse", test);
    send("c1", "stop", json!({"status": "error", "loop_count": 0}));
    assert_eq!(project.ok(&["log"]).matches("Write greet.sh").count(), 1);
    project.write("greet.sh", "echo mine\n");

    let [part, first, second] = send("c2", "beforeSubmitPrompt", json!({"prompt": "continue"}));
    assert_eq!([part, second], [GO_AHEAD; 2]);
    let reply: Value = serde_json::from_str(&first).unwrap();
    let runs = section(reply["additional_context"].as_str().unwrap(), "Last runs");
    assert_holds(runs, &["make test", "failed", "FAIL: expected hello"]);
    assert_lacks(runs, &["passed"]);
    write["tool_use_id"] = json!("t3");
    assert_holds(&send("c2", "preToolUse", write)[1], &[r#""permission":"deny""#, "greet.sh"]);
}

#[test]
fn nothing_that_goes_wrong_keeps_cursor_from_its_tool() {
    let project = Sandbox::new();
    project.ok(&["init", "--host", "cursor"]);
    let call = of_cursor(&project, "c", "preToolUse", json!({"tool_name": "Shell"}));
    assert_eq!(hook(&project, "claude", &[("RETHREAD_MODE", "off")], &call), GO_AHEAD);
    assert_eq!(hosts_with_journals(&project), [""; 0]);
    let cut = finish(project.command("rethread").args(["hook", "cursor"]), "{ cut");
    assert_eq!(cut.success(), GO_AHEAD);

    let wired: Value = serde_json::from_str(&project.read(".cursor/hooks.json")).unwrap();
    let line = wired["hooks"]["preToolUse"][0]["command"].as_str().unwrap();
    assert_eq!(project.sh(&format!("({})", line.replace("rethread", "gone"))), GO_AHEAD);
}

#[test]
fn a_start_and_a_prompt_whose_handlers_interleave_each_count_once() {
    let project = Sandbox::new();
    let start = of_cursor(&project, "c", "sessionStart", json!({}));
    let prompt = of_cursor(&project, "c", "beforeSubmitPrompt", json!({"prompt": "Use tabs."}));
    for wired in ["claude", "cursor"] {
        hook(&project, wired, &[], &start);
        hook(&project, wired, &[], &prompt);
    }
    let count =
        |text| project.stored_lines(text).lines().filter(|it| it.contains("\"seq\"")).count();
    assert_eq!([count("\"started\":\"fresh\""), count("Use tabs.")], [1, 1]);
}

#[test]
fn a_command_that_copilot_repeats_is_logged_each_time() {
    let project = Sandbox::new();
    let send = |second: u32, mut payload: Value| {
        (payload["session_id"], payload["cwd"]) = (json!("s"), json!(project.root));
        payload["timestamp"] = json!(format!("2027-01-04T01:01:0{second}Z"));
        hook(&project, "claude", &[IN_COPILOT], &payload);
    };
    send(0, json!({"hook_event_name": "UserPromptSubmit", "prompt": "Test it."}));
    for exit in [0, 2] {
        let mut call = json!({"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "make test"}});
        send(exit + 1, call.clone());
        let text = format!("<shellId: 0 completed with exit code {exit}>");
        call["hook_event_name"] = json!("PostToolUse");
        call["tool_result"] = json!({"result_type": "success", "text_result_for_llm": text});
        send(exit + 2, call);
    }
    let log = project.json(&["log"])["events"].take();
    let calls = log.as_array().unwrap().iter().filter(|it| it["text"] == "make test");
    assert_eq!(Vec::from_iter(calls.map(|it| it["outcome"].clone())), ["succeeded", "failed"]);
}

#[test]
fn an_unknown_event_needs_no_session() {
    let (project, payload) = (Sandbox::new(), json!({"hook_event_name": "NewThing"}));
    assert_eq!(hook(&project, "claude", &[], &payload), "");
    assert_eq!(project.json(&["status"])["problems"], json!([]));
}

#[cfg(unix)]
#[test]
fn with_no_binary_claude_codes_wiring_lets_cursor_go_ahead() {
    let project = Sandbox::new();
    project.ok(&["init", "--host", "claude"]);
    let settings: Value =
        serde_json::from_str(&project.read(".claude/settings.local.json")).unwrap();
    let line = settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"].as_str().unwrap();
    let printed =
        project.sh(&line.replace("rethread hook", "false hook").replace("[ -x", "[ ! -x"));
    assert_eq!(serde_json::from_str::<Value>(&printed).unwrap()["permission"], "allow");
}
