//! A command's payloads in the hosts that [`Agent`](crate::agent::Agent) has no words for, made from
//! the conformance suite's samples.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::history::Call;

pub const HOSTS: [&str; 8] = ["copilot", "cursor", "pi", "gsd", "qwen", "kilo", "kimi", "droid"];

fn fixture(host: &str, name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/hosts").join(host).join(name)
}

fn sample(host: &str, name: &str) -> Value {
    let text = fs::read_to_string(fixture(host, "samples.json")).unwrap();
    serde_json::from_str::<Value>(&text).unwrap()[name].take()
}

pub fn prompt(host: &str) -> Value {
    sample(host, "prompt")
}

/// The payloads before and after the call `id`.
pub fn around(host: &str, id: &str, Call { input, told, .. }: &Call) -> [Value; 2] {
    let mut payloads = ["command", "unexplained_result"].map(|name| sample(host, name));
    for payload in &mut payloads {
        // Droid names its calls only in its transcript, and may repeat a command.
        let input = json!({"command": input["command"], "description": id});
        match host {
            "kilo" => {
                (payload["part"]["callID"], payload["part"]["state"]["input"]) = (json!(id), input)
            }
            _ => payload["tool_input"] = input,
        }
        (payload["tool_use_id"], payload["tool_call_id"]) = (json!(id), json!(id));
        if host == "droid" {
            payload["transcript_path"] = json!(fixture(host, "normal.transcript.jsonl"));
        }
    }
    let (keys, output): (&[&str], _) = match host {
        "copilot" => (&["tool_result", "text_result_for_llm"], json!(told)),
        "cursor" => (&["tool_output"], json!(json!({"stdout": told, "exitCode": 0}).to_string())),
        "pi" | "gsd" => (&["tool_response", "content"], json!([{"type": "text", "text": told}])),
        "qwen" => (&["tool_response", "llmContent"], json!(format!("Output: {told}"))),
        "kilo" => (&["part", "state", "output"], json!(told)),
        "kimi" => (&["tool_output"], json!(told)),
        _ => (&["tool_response"], json!(told)),
    };
    *keys.iter().fold(&mut payloads[1], |value, key| &mut value[*key]) = output;
    payloads
}
