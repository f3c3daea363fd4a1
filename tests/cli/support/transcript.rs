//! A Claude Code transcript, written record by record.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::Sandbox;

pub struct Transcript {
    pub path: PathBuf,
    pub folder: PathBuf,
    /// Records are dated this many seconds ago.
    pub age: i64,
}

impl Transcript {
    pub fn new(sandbox: &Sandbox, session: &str, folder: &Path) -> Self {
        let name = folder.to_str().unwrap().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        let history = sandbox.home.join(".claude/projects").join(name);
        fs::create_dir_all(&history).unwrap();
        Self { path: history.join(format!("{session}.jsonl")), folder: folder.into(), age: 0 }
    }

    pub fn raw(&self, bytes: &[u8]) {
        let mut file = fs::File::options().append(true).create(true).open(&self.path).unwrap();
        file.write_all(bytes).unwrap();
    }

    pub fn add(&self, mut record: Value) {
        let at =
            jiff::Timestamp::from_microsecond(rethread::system::now().0 - self.age * 1_000_000);
        (record["cwd"], record["timestamp"]) = (json!(self.folder), json!(at.unwrap().to_string()));
        self.raw(format!("{record}\n").as_bytes());
    }

    pub fn prompt(&self, turn: &str, text: &str) {
        self.add(json!({"type": "user", "promptId": turn, "message": {"content": text}}));
    }

    pub fn call(&self, id: &str, name: &str, input: Value) {
        let block = json!({"type": "tool_use", "id": id, "name": name, "input": input});
        self.add(json!({"type": "assistant", "message": {"content": [block]}}));
    }

    pub fn write(&self, id: &str, path: &str) {
        self.call(id, "Write", json!({"file_path": self.folder.join(path), "content": "x\n"}));
        let block = json!({"type": "tool_result", "tool_use_id": id});
        self.add(json!({"type": "user", "message": {"content": [block]}}));
    }

    pub fn reply(&self, text: &str) {
        let message =
            json!({"content": [{"type": "text", "text": text}], "stop_reason": "end_turn"});
        self.add(json!({"type": "assistant", "message": message}));
    }
}
