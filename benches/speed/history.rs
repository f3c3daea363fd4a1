//! Seeded sessions, laid out as the hosts write them.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use fastrand::Rng;
use serde_json::{Value, json};

use crate::recall::transcript::Transcript;
use crate::scene::{Scene, size};

/// Said once, in the first prompt of session 0.
pub const RULE: &str = "Never edit vendor/legacy.c";
/// How many of a project's files the sessions work on.
pub const FILES: usize = 200;
const WORDS: [&str; 12] = [
    "parser", "export", "cache", "token", "render", "index", "queue", "schema", "retry", "config",
    "layout", "import",
];

pub fn session(number: usize) -> String {
    format!("{:08x}-0000-4000-8000-{number:012x}", (number as u32).wrapping_mul(0x9e37_79b9))
}

pub fn file(number: usize) -> String {
    format!("src/part{}/{}{number}.rs", number / 50, WORDS[number % WORDS.len()])
}

/// A tool call in Claude Code's terms. `told` is what the model reads of its result.
pub struct Call {
    pub tool: &'static str,
    pub input: Value,
    pub told: String,
    pub response: Value,
}

pub struct Author {
    random: Rng,
    code: String,
    mean_output: usize,
}

impl Author {
    /// `BENCH_SEED` gives other inputs.
    pub fn new(mean_output: usize) -> Self {
        let seed = std::env::var("BENCH_SEED").map_or(1, |it| it.parse().unwrap());
        let mut author = Self { random: Rng::with_seed(seed), code: String::new(), mean_output };
        let line = |number| {
            let [name, function, argument] = [(); 3].map(|()| author.words(1));
            format!("    let {name}_{number} = {function}(\"{argument}\");\n")
        };
        author.code = (0..2_000).map(line).collect();
        author
    }

    pub fn words(&mut self, count: usize) -> String {
        Vec::from_iter((0..count).map(|_| WORDS[self.random.usize(..WORDS.len())])).join(" ")
    }

    pub fn output(&mut self) -> String {
        let length = self.random.usize(..self.mean_output * 2);
        self.code[self.random.usize(..self.code.len() - length)..][..length].to_owned()
    }

    pub fn command(&mut self) -> String {
        let (word, number) = (self.words(1), self.random.u32(..1_000));
        match self.random.u8(..4) {
            0 => format!("cargo test {word} 2>&1 | tail -{number}"),
            1 => format!("grep -rn {word}_{number} src"),
            2 => format!("git status --short && git log -{number} --oneline"),
            _ => format!("./run.sh {word} --limit {number}"),
        }
    }

    /// Half are reads, a quarter edits, and a quarter commands.
    pub fn any_call(&mut self, root: &Path) -> Call {
        let tool = ["Read", "Read", "Edit", "Bash"][self.random.usize(..4)];
        self.call(tool, root)
    }

    pub fn call(&mut self, tool: &'static str, root: &Path) -> Call {
        let (path, told) = (root.join(file(self.random.usize(..FILES))), self.output());
        match tool {
            "Read" => {
                let response = json!({"type": "text", "file": {"filePath": path, "content": told}});
                Call { tool, input: json!({"file_path": path}), told, response }
            }
            "Edit" => {
                let (old, new) = (self.words(8), self.words(9));
                let input = json!({"file_path": path, "old_string": old, "new_string": new});
                let response = json!({"filePath": path, "originalFile": told});
                Call { tool, input, told: "The file has been updated.".to_owned(), response }
            }
            _ => {
                let response = json!({"stdout": told, "stderr": "", "interrupted": false});
                Call { tool, input: json!({"command": self.command()}), told, response }
            }
        }
    }

    fn request(&mut self, session: usize, turn: usize) -> String {
        match (session, turn) {
            (0, 0) => format!("Port the exporter. {RULE}."),
            _ => format!("Fix the {} of ticket {session}-{turn}", self.words(12)),
        }
    }

    /// Takes turns of `calls` calls while `goes_on`, given the turns and bytes so far.
    pub fn claude(
        &mut self,
        scene: &Scene,
        number: usize,
        calls: usize,
        goes_on: impl Fn(usize, u64) -> bool,
    ) -> Transcript {
        let mut transcript = Transcript::create(&scene.home, &scene.root, &session(number));
        let path = transcript.path.clone();
        for turn in (0..).take_while(|turn| goes_on(*turn, size(&path))) {
            transcript.prompt(&self.request(number, turn));
            for _ in 0..calls {
                let Call { tool, input, told, response } = self.any_call(&scene.root);
                let id = transcript.call(tool, &input);
                transcript.result(&id, &told, Some(&response));
            }
            transcript.words(&format!("Changed the {}.", self.words(30)), true);
        }
        transcript
    }

    /// Session 0 as Codex writes it, where every call is a command inside a script.
    pub fn codex(&mut self, scene: &Scene, bytes: u64) -> PathBuf {
        let (id, cwd) = (session(0), &scene.root);
        let folder = scene.home.join(".codex/sessions/2026/01/01");
        fs::create_dir_all(&folder).unwrap();
        let path = folder.join(format!("rollout-2026-01-01T00-00-00-{id}.jsonl"));
        let (mut file, mut ordinals) = (BufWriter::new(File::create(&path).unwrap()), 0..);
        let mut put = |kind: &str, payload: Value| {
            let (now, ordinal) = (format!("{:.6}", jiff::Timestamp::now()), ordinals.next());
            let line =
                json!({"timestamp": now, "ordinal": ordinal, "type": kind, "payload": payload});
            serde_json::to_writer(&mut file, &line).unwrap();
            file.write_all(b"\n").unwrap();
        };
        put(
            "session_meta",
            json!({"id": id, "cwd": cwd, "source": "cli", "base_instructions": {}}),
        );
        for number in (0..).take_while(|_| size(&path) < bytes) {
            let turn = session(number + 1);
            let item = |item| json!({"type": "item_completed", "turn_id": turn, "item": item});
            let content = json!([{"type": "text", "text": self.request(0, number)}]);
            put("event_msg", json!({"type": "task_started", "turn_id": turn}));
            put("turn_context", json!({"turn_id": turn, "cwd": cwd}));
            put("event_msg", item(json!({"type": "UserMessage", "id": turn, "content": content})));
            for call in (0..20).map(|call| format!("call_{number}_{call}")) {
                let (command, output) = (self.command(), self.output());
                let script =
                    format!("text(await tools.exec_command({}));", json!({"cmd": command}));
                let request = json!({"type": "custom_tool_call", "call_id": call, "name": "exec", "input": script});
                put("response_item", request);
                let execution = json!({
                    "type": "CommandExecution", "id": format!("exec-{call}"),
                    "command": ["/bin/bash", "-lc", command], "cwd": format!("file://{}", cwd.display()),
                    "source": "unified_exec_startup", "status": "completed",
                    "aggregated_output": output, "exit_code": 0,
                });
                put("event_msg", item(execution));
                let result = json!({"exit_code": 0, "output": output}).to_string();
                let told = ["Script completed\nWall time 0.4 seconds\nOutput:\n", &result];
                let told = told.map(|text| json!({"type": "input_text", "text": text}));
                let result =
                    json!({"type": "custom_tool_call_output", "call_id": call, "output": told});
                put("response_item", result);
                let info = json!({"last_token_usage": {"total_tokens": 1020}});
                put("event_msg", json!({"type": "token_count", "info": info}));
            }
            let reply = format!("Changed the {}.", self.words(30));
            put(
                "event_msg",
                json!({"type": "task_complete", "turn_id": turn, "last_agent_message": reply}),
            );
        }
        path
    }
}
