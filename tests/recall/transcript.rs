//! Writes a session as Claude Code does, for any tool that reads its transcripts.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

pub const SESSION: &str = "5e55107a-0000-4000-8000-000000000001";
const MODEL: &str = "claude-opus-4-5";

pub struct Transcript {
    pub path: PathBuf,
    /// The id of the turn that is under way.
    pub turn: String,
    file: File,
    project: PathBuf,
    session: String,
    records: u64,
}

impl Transcript {
    pub fn create(home: &Path, project: &Path, session: &str) -> Self {
        let name = project.to_str().unwrap().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        let folder = home.join(".claude/projects").join(name);
        fs::create_dir_all(&folder).unwrap();
        let path = folder.join(format!("{session}.jsonl"));
        let file = File::create(&path).unwrap();
        let (project, session) = (project.to_owned(), session.to_owned());
        Self { path, turn: String::new(), file, project, session, records: 0 }
    }

    pub fn prompt(&mut self, text: &str) {
        self.turn = uuid(1, self.records);
        self.user(json!(text), json!({"permissionMode": "default"}));
    }

    /// A prompt typed while the agent works.
    pub fn aside(&mut self, text: &str) {
        let attachment = json!({"type": "queued_command", "prompt": text, "commandMode": "prompt"});
        self.record(json!({"attachment": attachment, "type": "attachment"}), json!({}));
    }

    /// Words that end the turn, or that lead to a call.
    pub fn words(&mut self, text: &str, end_the_turn: bool) {
        let stop = if end_the_turn { "end_turn" } else { "tool_use" };
        self.assistant(json!({"type": "text", "text": text}), stop, MODEL, json!({}));
    }

    /// Gives the call's id.
    pub fn call(&mut self, tool: &str, input: &Value) -> String {
        let id = format!("toolu_{:024}", self.records);
        let block = json!({"type": "tool_use", "id": id, "name": tool, "input": input});
        self.assistant(block, "tool_use", MODEL, json!({}));
        id
    }

    /// `told` is what the model reads. A call with no structured `response` has failed.
    pub fn result(&mut self, id: &str, told: &str, response: Option<&Value>) {
        let block = json!({
            "tool_use_id": id, "type": "tool_result", "content": told, "is_error": response.is_none(),
        });
        let response = response.cloned().unwrap_or_else(|| json!(format!("Error: {told}")));
        self.user(json!([block]), json!({"toolUseResult": response}));
    }

    pub fn limit(&mut self, message: &str) {
        let rest = json!({"isApiErrorMessage": true, "error": "rate_limit"});
        self.assistant(
            json!({"type": "text", "text": message}),
            "stop_sequence",
            "<synthetic>",
            rest,
        );
    }

    fn user(&mut self, content: Value, rest: Value) {
        let message = json!({"role": "user", "content": content});
        self.record(json!({"promptId": self.turn, "type": "user", "message": message}), rest);
    }

    fn assistant(&mut self, block: Value, stop: &str, model: &str, rest: Value) {
        let message = json!({
            "id": format!("msg_{:020}", self.records), "type": "message", "role": "assistant",
            "model": model, "content": [block], "stop_reason": stop, "stop_sequence": null,
            "usage": {"input_tokens": 1000 + self.records, "output_tokens": 20},
        });
        self.record(json!({"message": message, "type": "assistant"}), rest);
    }

    /// The keys come in the host's order. Times are finer than its own, as no model slows the play.
    fn record(&mut self, body: Value, rest: Value) {
        let parent = self.records.checked_sub(1).map(|last| uuid(0, last));
        let parts = [
            json!({"parentUuid": parent, "isSidechain": false}),
            body,
            json!({"uuid": uuid(0, self.records), "timestamp": format!("{:.6}", jiff::Timestamp::now())}),
            rest,
            json!({
                "userType": "external", "cwd": self.project, "sessionId": self.session,
                "version": "2.1.0", "gitBranch": "main",
            }),
        ];
        let record: Value =
            parts.into_iter().flat_map(|it| it.as_object().unwrap().clone()).collect();
        self.file.write_all(format!("{record}\n").as_bytes()).unwrap();
        self.records += 1;
    }
}

fn uuid(kind: u8, number: u64) -> String {
    format!("{number:08x}-000{kind}-4000-8000-{number:012x}")
}
