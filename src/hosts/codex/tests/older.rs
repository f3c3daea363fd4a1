//! Transcripts in the legacy mode, which records no items.

use super::*;

fn says(text: &str) -> Value {
    json!({"type": "agent_message", "message": text})
}

fn script(id: &str) -> [Value; 2] {
    [
        json!({"type": "custom_tool_call", "name": "exec", "call_id": id, "input": "work()"}),
        json!({"type": "custom_tool_call_output", "call_id": id, "output": "Script completed"}),
    ]
}

fn patched(file: &str) -> Value {
    json!({"type": "patch_apply_end", "call_id": file, "success": true, "changes": {file: {"type": "update"}}})
}

#[test]
fn words_edits_and_outside_calls_come_in_order() {
    let [begins, ends] = script("c");
    let created = json!({
        "type": "mcp_tool_call_end", "call_id": "m",
        "invocation": {"server": "hub", "tool": "create_issue", "arguments": {"title": "Bug"}},
        "result": {"Ok": {"content": [{"text": "Done."}], "structuredContent": {"number": 7}}},
    });
    let compacted = json!({"type": "compacted", "message": "Another language model started to solve this problem:\nSo far."});
    let over = json!({"type": "task_complete", "last_agent_message": "Fixed."});
    let records = [
        user_message("Go."),
        says("Hm."),
        begins,
        patched("a.rs"),
        created,
        ends,
        compacted,
        says("Fixed."),
        over,
    ];
    let told = [
        "User: Go.",
        "{said:{text:Hm.}}",
        "Edit a.rs",
        "Succeeded ",
        r#"Other { label: "mcp__hub__create_issue title=\"Bug\"" }"#,
        "Succeeded Done.\n{\"number\":7}",
        "compacted",
        "{summarised:{text:So far.}}",
        "reply Fixed.",
    ];
    assert_eq!(story(&read_whole(&events(&records))), told);
}

#[test]
fn a_subagents_edits_are_read_without_the_history_that_it_copied() {
    let scratch = tempfile::tempdir().unwrap();
    let file = |id: &str, records: &[Value]| {
        let name = format!("sessions/2027/01/01/rollout-2027-01-01T00-00-00-{id}.jsonl");
        put(scratch.path().join(name), events(records))
    };
    let turn = |id: &str| json!({"type": "task_started", "turn_id": id});
    let over = json!({"type": "task_complete", "last_agent_message": "Fixed."});
    let (copied, own) = (user_message("Go."), user_message("Fix b."));
    file("05", &[turn("02"), copied, patched("a.rs"), turn("06"), own, patched("b.rs"), over]);
    let spawns =
        json!({"type": "function_call", "name": "spawn_agent", "call_id": "c", "arguments": "{}"});
    let spawned =
        json!({"type": "function_call_output", "call_id": "c", "output": r#"{"agent_id":"05"}"#});
    let path = file("01", &[user_message("Go."), spawns, spawned]);
    let (reports, _) = read_on(&Transcript { session: "01".into(), path }, &Cursor::default());
    let told = ["Succeeded ", "Edit b.rs", "Succeeded ", "{subagent_ended:{id:05,reply:Fixed.}}"];
    assert_eq!(story(&reports)[2..], told);
}
