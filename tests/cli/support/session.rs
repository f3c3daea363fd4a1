//! A scripted Claude Code session: a real process to kill, real effects, and the real hook.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use rethread::git::Repo;
use rethread::model::id::JournalId;
use rethread::model::tree::FILE_CLOCK_LAG;
use rethread::store::Store;
use serde_json::{Value, json};

use super::{BINARY, Output, Sandbox, finish};

pub struct Session<'a> {
    pub id: String,
    /// What the hook answered when the session started.
    pub greeting: Reply,
    /// Added to the hook's environment.
    pub env: Vec<(&'static str, &'static str)>,
    /// Its hooks may tell of a failure on standard error.
    pub may_fault: bool,
    /// The subagent that makes the calls, if one does.
    agent: Option<&'static str>,
    sandbox: &'a Sandbox,
    folder: PathBuf,
    /// Stands for the host. It waits on its input until it is killed.
    process: Child,
    turn: u32,
    calls: u32,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reply {
    pub context: String,
    pub notice: String,
    /// Why a call, or the end of a turn, was refused.
    pub refusal: String,
}

impl<'a> Session<'a> {
    pub(super) fn start(sandbox: &'a Sandbox, id: &str, folder: &Path) -> Self {
        let process = Command::new("git").arg("stripspace").stdin(Stdio::piped()).spawn().unwrap();
        let (id, folder) = (id.to_owned(), folder.to_owned());
        let mut session = Self {
            id,
            greeting: Reply::default(),
            env: Vec::new(),
            may_fault: false,
            agent: None,
            sandbox,
            folder,
            process,
            turn: 0,
            calls: 0,
        };
        session.greeting = session.hook("SessionStart", json!({"source": "startup"}));
        session
    }

    /// `program` as the host would start it.
    fn command(&self, program: &str) -> Command {
        let mut command = self.sandbox.command(program);
        command.current_dir(&self.folder).envs(self.env.iter().copied()).env("CLAUDECODE", "1");
        command
            .env("CLAUDE_PID", self.process.id().to_string())
            .env("CLAUDE_CODE_SESSION_ID", &self.id);
        command
    }

    /// Sends `payload` to as many handlers as the answer takes, and joins its parts.
    #[track_caller]
    pub fn hook(&self, event: &str, payload: Value) -> Reply {
        let mut reply = self.handler(1, event, payload.clone());
        let is_marker = |line: &&str| line.starts_with("[rethread] This is part 1 of");
        let Some(marker) = reply.context.split_inclusive('\n').find(is_marker) else {
            return reply;
        };
        reply.context = reply.context.replacen(marker, "", 1);
        for number in 2..=8 {
            let part = self.handler(number, event, payload.clone()).context;
            reply.context += part.split_once('\n').unwrap_or_default().1;
        }
        reply
    }

    /// Sends `payload` with the keys that every event has, and waits for the work it sets off.
    #[track_caller]
    pub fn handler(&self, number: u32, event: &str, mut payload: Value) -> Reply {
        payload["hook_event_name"] = json!(event);
        payload["session_id"] = json!(self.id);
        payload["cwd"] = json!(self.folder);
        if let Some(agent) = self.agent {
            (payload["agent_id"], payload["agent_type"]) = (json!(agent), json!("general-purpose"));
        }
        payload["prompt_id"] = json!(format!("turn-{}", self.turn));
        let arguments = ["hook", "claude", "--part", &number.to_string()];
        let output = finish(self.command(BINARY).args(arguments), &payload.to_string());
        assert!(output.code == 0 && (self.may_fault || output.stderr.is_empty()), "{output:#?}");
        let store = Store::open(Repo::discover(&self.folder).store_folder()).unwrap();
        store.await_chores(&JournalId::new("claude", &self.id), Duration::from_secs(60));
        let reply: Value = if output.stdout.is_empty() {
            json!({})
        } else {
            serde_json::from_str(&output.stdout).unwrap()
        };
        let text =
            |pointer| reply.pointer(pointer).and_then(Value::as_str).unwrap_or_default().to_owned();
        Reply {
            context: text("/hookSpecificOutput/additionalContext"),
            notice: text("/systemMessage"),
            refusal: text("/hookSpecificOutput/permissionDecisionReason") + &text("/reason"),
        }
    }

    pub fn prompt(&mut self, prompt: &str) -> Reply {
        self.turn += 1;
        self.hook("UserPromptSubmit", json!({"prompt": prompt}))
    }

    /// Announces a call, and returns its payload for the hook that follows.
    pub fn begin(&mut self, tool: &str, input: Value) -> (Value, Reply) {
        self.calls += 1;
        // A model takes a while, so no edit just before the call is dated within it.
        if tool == "Bash" {
            std::thread::sleep(FILE_CLOCK_LAG);
        }
        let call = json!({"tool_name": tool, "tool_input": input, "tool_use_id": format!("call-{}", self.calls)});
        let reply = self.hook("PreToolUse", call.clone());
        (call, reply)
    }

    /// Does `act` between the two hooks, unless the first refuses. `act` gives the tool's response,
    /// or its error.
    pub fn call(
        &mut self,
        tool: &str,
        input: Value,
        act: impl FnOnce(&Self) -> Result<Value, String>,
    ) -> Reply {
        let (mut call, before) = self.begin(tool, input);
        if !before.refusal.is_empty() {
            return before;
        }
        let began = Instant::now();
        let (event, key, value) = match act(self) {
            Ok(response) => ("PostToolUse", "tool_response", response),
            Err(error) => ("PostToolUseFailure", "error", json!(error)),
        };
        // Without this, our own wait for a slow git would count as the call's time.
        (call[key], call["duration_ms"]) = (value, json!(began.elapsed().as_millis()));
        self.hook(event, call)
    }

    pub fn read(&mut self, path: &str) -> Reply {
        self.call("Read", json!({"file_path": self.folder.join(path)}), |_| Ok(json!({})))
    }

    pub fn write(&mut self, path: &str, content: &str) -> Reply {
        let path = self.folder.join(path);
        self.call("Write", json!({"file_path": path, "content": content}), |_| {
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(&path, content).map(|()| json!({})).map_err(|error| error.to_string())
        })
    }

    pub fn edit(&mut self, path: &str, old: &str, new: &str) -> Reply {
        let path = self.folder.join(path);
        self.call("Edit", json!({"file_path": path, "old_string": old, "new_string": new}), |_| {
            fs::write(&path, fs::read_to_string(&path).unwrap().replace(old, new)).unwrap();
            Ok(json!({}))
        })
    }

    pub fn shell(&mut self, command: &str) -> Reply {
        self.shell_output(command).0
    }

    /// Also gives what the command printed, unless it was refused.
    pub fn shell_output(&mut self, command: &str) -> (Reply, Option<Output>) {
        let mut ran = None;
        let reply = self.call("Bash", json!({"command": command}), |session| {
            let Output { code, stdout, stderr } =
                ran.insert(finish(session.command("bash").args(["-c", command]), ""));
            match code {
                0 => Ok(json!({"stdout": stdout, "stderr": stderr})),
                code => Err(format!("Exit code {code}\n{stdout}{stderr}")),
            }
        });
        (reply, ran)
    }

    pub fn move_to(&mut self, folder: &Path) {
        folder.clone_into(&mut self.folder);
    }

    /// Has a subagent do `work` in `folder`.
    pub fn delegate(&mut self, folder: &Path, work: impl FnOnce(&mut Self)) {
        let own = std::mem::replace(&mut self.folder, folder.to_owned());
        self.agent = Some("helper");
        self.hook("SubagentStart", json!({}));
        work(self);
        self.hook("SubagentStop", json!({"last_assistant_message": "Reported."}));
        (self.folder, self.agent) = (own, None);
    }

    pub fn stop(&mut self, reply: &str) -> Reply {
        self.hook("Stop", json!({"last_assistant_message": reply, "stop_hook_active": false}))
    }

    /// `/clear`: the same process goes on as the session `id`.
    pub fn clear(&mut self, id: &str) -> Reply {
        self.turn += 1;
        self.clear_in_turn(id)
    }

    /// The clear that accepts a plan.
    pub fn clear_in_turn(&mut self, id: &str) -> Reply {
        self.hook("SessionEnd", json!({"reason": "clear"}));
        id.clone_into(&mut self.id);
        self.hook("SessionStart", json!({"source": "clear"}))
    }

    pub fn exit(self) {
        self.hook("SessionEnd", json!({"reason": "prompt_input_exit"}));
    }

    /// `kill -9`, which fires no hook.
    pub fn kill(self) {}

    /// As [`Self::kill`] during a script, and waits until the process that watches it has noticed.
    pub fn kill_in_step(self) {
        let (sandbox, journal) = (self.sandbox, JournalId::new("claude", &self.id));
        self.kill();
        let noticed = format!("grep -q call_died .git/rethread/journals/{journal}.jsonl");
        let pause = "[ $((tries += 1)) -lt 2000 ] || exit 1; sleep 0.01";
        sandbox.sh(&format!("tries=0; until {noticed}; do {pause}; done"));
        sandbox.await_chores(&journal);
    }
}

impl Drop for Session<'_> {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}
