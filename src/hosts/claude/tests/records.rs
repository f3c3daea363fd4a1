//! Records as an older release writes them, for tests to put together.

use serde_json::{Value, json};

use super::*;

pub fn user(content: impl Into<Value>) -> Value {
    json!({"type": "user", "message": {"content": content.into()}})
}

pub fn says(text: &str) -> Value {
    let message = json!({"content": [{"type": "text", "text": text}], "stop_reason": null});
    json!({"type": "assistant", "version": "2.1.37", "message": message})
}

pub fn calls(id: &str, name: &str, input: Value) -> Value {
    let block = json!({"type": "tool_use", "id": id, "name": name, "input": input});
    json!({"type": "assistant", "message": {"content": [block]}})
}

pub fn runs(command: &str) -> Value {
    calls(command, "Bash", json!({"command": command}))
}

pub fn result(id: &str, response: Value) -> Value {
    with(user(json!([{"type": "tool_result", "tool_use_id": id}])), "toolUseResult", response)
}

pub fn queue(operation: &str, content: impl Into<Value>) -> Value {
    json!({"type": "queue-operation", "operation": operation, "content": content.into()})
}

pub fn with(mut record: Value, key: &str, value: impl Into<Value>) -> Value {
    record[key] = value.into();
    record
}

/// The records as lines, with the `n`th dated `first + n * step` seconds into a day.
pub fn dated(records: &[Value], first: usize, step: usize) -> String {
    let line = |(index, record): (usize, &Value)| {
        let second = first + index * step;
        let time = format!("2027-01-01T00:{:02}:{:02}Z", second / 60, second % 60);
        format!("{}\n", with(with(record.clone(), "timestamp", time), "uuid", second.to_string()))
    };
    records.iter().enumerate().map(line).collect()
}

pub fn reports_of(records: &[Value]) -> Vec<Report> {
    let (reports, cursor) = read_whole(dated(records, 0, 1));
    assert_eq!(cursor.skipped, 0);
    reports
}

pub fn story_of(records: &[Value]) -> Vec<String> {
    story(&reports_of(records))
}

pub fn hook_story(mut payload: Value) -> Vec<String> {
    payload["session_id"] = json!("s");
    story(&CLAUDE.read_hook(&payload.to_string(), &Env::of(&[])).unwrap().unwrap().reports)
}
