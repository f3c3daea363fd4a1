//! Stands for a host: makes its payloads, and runs the hook with them.

use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use rethread::model::id::JournalId;
use serde_json::{Value, json};

use crate::history::{self, Call};
use crate::laps::{Lap, run};
use crate::samples;
use crate::scene::{Scene, binary, files_under, size};

pub const HOSTS: [&str; 4] = ["claude", "codex", "gemini", "opencode"];

/// Dropping it is the host's crash.
pub struct Agent<'a> {
    pub session: String,
    scene: &'a Scene,
    host: &'static str,
    transcript: Option<PathBuf>,
    process: Child,
    turn: String,
}

/// No two payloads are alike, as a repeated one would be dropped.
fn fresh_id() -> String {
    static NEXT: AtomicUsize = AtomicUsize::new(1_000_000);
    history::session(NEXT.fetch_add(1, Ordering::Relaxed))
}

impl<'a> Agent<'a> {
    pub fn new(scene: &'a Scene, host: &'static str) -> Self {
        scene.store().set_flag(host, true).unwrap();
        let process = Command::new("cat").stdin(Stdio::piped()).spawn().unwrap();
        Self { session: fresh_id(), scene, host, transcript: None, process, turn: fresh_id() }
    }

    /// Claude Code, going on with the scene's session 0.
    pub fn resuming(scene: &'a Scene) -> Self {
        let mut agent = Self::new(scene, "claude");
        agent.session = history::session(0);
        let name = format!("{}.jsonl", agent.session);
        agent.transcript = files_under(&scene.home.join(".claude")).find(|it| it.ends_with(&name));
        agent.send(&agent.prompt("Also port the importer"), "").unwrap();
        agent
    }

    /// As [`Self::send_and_go_on`], and then waits off the clock for what the hook left running.
    pub fn send(&self, payload: &str, proof: &str) -> Lap {
        let lap = self.send_and_go_on(payload, proof);
        self.await_chores();
        lap
    }

    pub fn await_chores(&self) {
        let id = JournalId::new(self.host, &self.session);
        self.scene.store().await_chores(&id, Duration::from_secs(60));
    }

    /// Counts if the hook journalled something, met no fault, and replied with `proof`.
    pub fn send_and_go_on(&self, payload: &str, proof: &str) -> Lap {
        let (store, id) = (self.scene.store(), JournalId::new(self.host, &self.session));
        let mut hook = self.scene.command(binary());
        hook.args(["hook", self.host]);
        if self.host == "claude" {
            hook.env("CLAUDE_PID", self.process.id().to_string());
        }
        let before = size(&store.journal_path(&id));
        let ran = run(&mut hook, payload);
        let has_grown = size(&store.journal_path(&id)) > before;
        ran.lap_if(has_grown && ran.stderr().is_empty() && ran.stdout().contains(proof))
    }

    pub fn start(&self, source: &str) -> String {
        let fields = json!({"source": source, "new": true});
        self.payload(["SessionStart", "SessionStart", "start"], fields)
    }

    pub fn prompt(&self, text: &str) -> String {
        if samples::HOSTS.contains(&self.host) {
            return self.placed(samples::prompt(self.host));
        }
        let fields = match self.host {
            "opencode" => json!({"parts": [{"type": "text", "text": text}], "turn": self.turn}),
            _ => json!({"prompt": text}),
        };
        self.payload(["UserPromptSubmit", "BeforeAgent", "prompt"], fields)
    }

    pub fn turn_end(&mut self, reply: &str) -> String {
        let key = self.word(["last_assistant_message", "prompt_response", "text"]);
        let payload = self.payload(["Stop", "AfterAgent", "idle"], json!({key: reply}));
        self.turn = fresh_id();
        payload
    }

    /// The payloads before and after a call. Only Claude Code's may be other than a command.
    pub fn around(&self, call @ Call { tool, input, told, response }: &Call) -> [String; 2] {
        if samples::HOSTS.contains(&self.host) {
            return samples::around(self.host, &fresh_id(), call).map(|it| self.placed(it));
        }
        let (id, tool) = (fresh_id(), self.word([tool, "run_shell_command", "bash"]));
        let before = json!({"tool_name": tool, "tool_input": input, "tool_use_id": id});
        let mut after = before.clone();
        after["tool_response"] = match self.host {
            "claude" => response.clone(),
            "gemini" => json!({"llmContent": format!("Output: {told}"), "returnDisplay": told}),
            _ => json!(told),
        };
        let part = |state| json!({"part": {"tool": tool, "callID": id, "state": state}});
        let (before, after) = match self.host {
            "opencode" => (
                part(json!({"input": input})),
                part(
                    json!({"status": "completed", "input": input, "output": told, "metadata": {"exit": 0}}),
                ),
            ),
            _ => (before, after),
        };
        [
            self.payload(["PreToolUse", "BeforeTool", "call"], before),
            self.payload(["PostToolUse", "AfterTool", "result"], after),
        ]
    }

    fn word<'w>(&self, [usual, gemini, opencode]: [&'w str; 3]) -> &'w str {
        match self.host {
            "gemini" => gemini,
            "opencode" => opencode,
            _ => usual,
        }
    }

    fn payload(&self, event: [&str; 3], mut fields: Value) -> String {
        fields[self.word(["hook_event_name", "hook_event_name", "event"])] =
            json!(self.word(event));
        fields[if self.host == "codex" { "turn_id" } else { "prompt_id" }] = json!(self.turn);
        fields["transcript_path"] = json!(self.transcript);
        self.placed(fields)
    }

    fn placed(&self, mut fields: Value) -> String {
        fields["session_id"] = json!(self.session);
        fields["cwd"] = json!(self.scene.root);
        // Claude Code sends no timestamp, and a payload with one is taken for another host's.
        let key = if self.host == "claude" { "sent_at" } else { "timestamp" };
        fields[key] = json!(jiff::Timestamp::now().to_string());
        fields.to_string()
    }
}

impl Drop for Agent<'_> {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}
