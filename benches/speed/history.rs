//! Seeded sessions, laid out as the hosts write them.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use fastrand::Rng;
use serde_json::{Value, json};

use crate::scene::{Scene, size, write};
use crate::transcript::Transcript;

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
        self.claude_in(&scene.home, &scene.root, number, calls, goes_on)
    }

    pub fn claude_in(
        &mut self,
        home: &Path,
        root: &Path,
        number: usize,
        calls: usize,
        goes_on: impl Fn(usize, u64) -> bool,
    ) -> Transcript {
        let mut transcript = Transcript::create(home, root, &session(number));
        let path = transcript.path.clone();
        for turn in (0..).take_while(|turn| goes_on(*turn, size(&path))) {
            transcript.prompt(&self.request(number, turn));
            for _ in 0..calls {
                let Call { tool, input, told, response } = self.any_call(root);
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
        let path = folder.join(format!("rollout-2026-01-01T00-00-00-{id}.jsonl"));
        let (mut put, mut ordinals) = (json_lines(&path), 0..);
        let mut put = |kind: &str, payload: Value| {
            let ordinal = ordinals.next();
            put(&json!({"timestamp": now(), "ordinal": ordinal, "type": kind, "payload": payload}));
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

    /// Session 0 as Gemini CLI writes it: a message again whenever its call moves on, and the
    /// result once more as the user's.
    pub fn gemini(&mut self, scene: &Scene, bytes: u64) -> PathBuf {
        let folder = scene.home.join(".gemini/tmp/project");
        write(&folder.join(".project_root"), scene.root.to_str().unwrap());
        let path = folder.join("chats/session-2026-01-01T00-00-00000000.jsonl");
        let (mut put, mut ids) = (json_lines(&path), (1..).map(session));
        let mut message = |kind: &str, content: Value| json!({"id": ids.next(), "timestamp": now(), "type": kind, "content": content});
        let touch = || json!({"$set": {"lastUpdated": now()}});
        put(&json!({"sessionId": session(0), "startTime": now(), "kind": "main"}));
        for turn in (0..).take_while(|_| size(&path) < bytes) {
            put(&message("user", json!([{"text": self.request(0, turn)}])));
            put(&touch());
            for id in (0..20).map(|call| format!("call_{turn}_{call}")) {
                let Call { tool, input, told, response } = self.any_call(&scene.root);
                let (name, told) = match tool {
                    "Read" => ("read_file", told),
                    "Edit" => ("replace", told),
                    _ => ("run_shell_command", format!("Output: {told}\nProcess Group PGID: 2")),
                };
                let mut answer = message("gemini", json!(""));
                put(&answer);
                put(&touch());
                answer["toolCalls"] =
                    json!([{"id": id, "name": name, "args": input, "status": "scheduled"}]);
                put(&answer);
                let envelope = json!({"id": id, "name": name, "response": {"output": told}});
                let (result, call) =
                    (json!([{"functionResponse": envelope}]), &mut answer["toolCalls"][0]);
                (call["status"], call["result"]) = (json!("success"), result.clone());
                call["resultDisplay"] = if tool == "Read" { json!("") } else { response };
                put(&answer);
                put(&message("user", result));
                put(&touch());
            }
            put(&message("gemini", json!(format!("Changed the {}.", self.words(30)))));
        }
        path
    }

    /// Session 0 in OpenCode's database, with the columns that we read and the indexes on them.
    pub fn opencode(&mut self, scene: &Scene, bytes: u64) -> PathBuf {
        const SCHEMA: &str = "
            PRAGMA journal_mode = off; PRAGMA synchronous = off;
            CREATE TABLE session (id PRIMARY KEY, parent_id, directory, time_created);
            CREATE TABLE message (id PRIMARY KEY, session_id, time_created, data);
            CREATE TABLE part (id PRIMARY KEY, message_id, time_created, data);
            CREATE INDEX by_session ON message (session_id, time_created, id);
            CREATE INDEX by_message ON part (message_id, id);
            BEGIN;";
        let path = scene.home.join(".local/share/opencode/opencode.db");
        write(&path, "");
        let db = rusqlite::Connection::open(&path).unwrap();
        db.execute_batch(SCHEMA).unwrap();
        let mut clock = jiff::Timestamp::now().as_millisecond() - 3_600_000..;
        let row = (scene.root.to_str(), clock.next());
        db.execute("INSERT INTO session VALUES ('s', NULL, ?, ?)", row).unwrap();
        let mut put = |mut message: Value, part: Value| {
            let at = clock.next().unwrap();
            let id = format!("msg_{at}");
            message["time"] = json!({"created": at, "completed": at});
            let row = (&id, at, message.to_string());
            db.execute("INSERT INTO message VALUES (?, 's', ?, ?)", row).unwrap();
            let row = (format!("prt_{at}"), &id, at, part.to_string());
            db.execute("INSERT INTO part VALUES (?, ?, ?, ?)", row).unwrap();
        };
        let answer =
            |finish| json!({"role": "assistant", "finish": finish, "tokens": {"input": 1000}});
        let words = |text: String| json!({"type": "text", "text": text});
        for turn in (0..).take_while(|_| size(&path) < bytes) {
            put(json!({"role": "user", "agent": "build"}), words(self.request(0, turn)));
            for id in (0..20).map(|call| format!("call_{turn}_{call}")) {
                let Call { tool, mut input, told, response } = self.any_call(&scene.root);
                let metadata = match tool {
                    "Bash" => json!({"output": told, "exit": 0}),
                    _ => response,
                };
                input["filePath"] = input["file_path"].take();
                let state = json!({"status": "completed", "input": input, "output": told, "metadata": metadata});
                let tool = tool.to_lowercase();
                put(
                    answer("tool-calls"),
                    json!({"type": "tool", "tool": tool, "callID": id, "state": state}),
                );
            }
            put(answer("stop"), words(format!("Changed the {}.", self.words(30))));
        }
        db.execute_batch("COMMIT").unwrap();
        path
    }
}

fn now() -> String {
    format!("{:.6}", jiff::Timestamp::now())
}

/// Makes the file, and gives what adds a record to it.
fn json_lines(path: &Path) -> impl FnMut(&Value) + use<> {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    let mut file = BufWriter::new(File::create(path).unwrap());
    move |record| {
        serde_json::to_writer(&mut file, record).unwrap();
        file.write_all(b"\n").unwrap();
    }
}
