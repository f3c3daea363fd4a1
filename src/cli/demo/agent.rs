//! The demo's scripted agent. It really does each thing, and calls the real hook as Claude Code would.

use std::io::Write;
use std::path::Path;
use std::process::Stdio;

use rethread::model::error::{AtPath, Result};
use rethread::system::program;
use serde_json::{Value, json};

use super::Scratch;
use super::script::SCRIPT;

pub struct Agent<'a> {
    session: &'static str,
    scratch: &'a Scratch,
    calls: u32,
    /// What the last hook had the host show to the user.
    notice: String,
}

/// The first session, run as a process of its own so that it can be killed.
pub fn play_agent() -> Result<()> {
    let locate = || {
        let root = std::env::current_dir()?;
        Ok(Scratch { home: root.join(".."), root, binary: std::env::current_exe()? })
    };
    let scratch = locate().at(Path::new("."))?;
    let mut agent = Agent::start("first", &scratch)?;
    let request =
        "Add a CSV export of the orders, then run the migration. Never change orders.txt.";
    println!("user:  {request}");
    agent.prompt(request)?;
    for (path, content) in [SCRIPT.export, SCRIPT.test] {
        println!("agent: writes {path}");
        agent.write(path, content)?;
    }
    let [test, migration] = [SCRIPT.test, SCRIPT.migration].map(|it| SCRIPT.command_for(it));
    println!("agent: runs {test}\n       {}", agent.shell(&test)?.trim());
    println!("agent: runs {migration}");
    agent.hook("PreToolUse", json!({"tool_name": SCRIPT.tool, "tool_use_id": "last", "tool_input": {"command": migration}}))?;
    scratch.confined(program::own_shell(&migration)).status().at(&scratch.root).map(drop)
}

impl<'a> Agent<'a> {
    pub(super) fn start(session: &'static str, scratch: &'a Scratch) -> Result<Self> {
        let agent = Self { session, scratch, calls: 0, notice: String::new() };
        agent.hook("SessionStart", json!({"source": "startup"}))?;
        Ok(agent)
    }

    /// Returns what the hook adds to the prompt.
    pub fn prompt(&self, prompt: &str) -> Result<String> {
        let reply = self.hook("UserPromptSubmit", json!({"prompt": prompt}))?;
        Ok(reply["hookSpecificOutput"]["additionalContext"].as_str().unwrap_or_default().to_owned())
    }

    /// Returns the hook's reason, if it refuses.
    pub fn write(&mut self, path: &str, content: &str) -> Result<String> {
        let path = self.scratch.root.join(path);
        let input = json!({"file_path": path, "content": content});
        self.call("Write", input, || std::fs::write(&path, content).map(|()| (0, String::new())))
    }

    pub fn fix_the_test(&mut self) -> Result<()> {
        let (path, (old, new)) = (self.scratch.root.join(SCRIPT.export.0), SCRIPT.fix);
        let content = self.call("Read", json!({"file_path": path}), || {
            Ok((0, std::fs::read_to_string(&path)?))
        })?;
        let input = json!({"file_path": path, "old_string": old, "new_string": new});
        self.call("Edit", input, || {
            std::fs::write(&path, content.replace(old, new)).map(|()| (0, String::new()))
        })?;
        self.shell(&SCRIPT.command_for(SCRIPT.test))?;
        self.hook(
            "Stop",
            json!({"last_assistant_message": "The export quotes commas, and the test passes."}),
        )?;
        Ok(())
    }

    /// Returns what the user is told.
    pub fn tidy_up(&mut self) -> Result<String> {
        self.shell("git clean -fdq")?;
        Ok(self.notice.clone())
    }

    fn shell(&mut self, command: &str) -> Result<String> {
        let scratch = self.scratch;
        self.call(SCRIPT.tool, json!({"command": command}), || {
            let output = scratch.confined(program::own_shell(command)).output()?;
            Ok((
                output.status.code().unwrap_or(1),
                String::from_utf8_lossy(&output.stdout).into_owned(),
            ))
        })
    }

    /// Does `act` between the two hooks, unless the first refuses. Returns its output or the reason.
    fn call(
        &mut self,
        tool: &str,
        input: Value,
        act: impl FnOnce() -> std::io::Result<(i32, String)>,
    ) -> Result<String> {
        self.calls += 1;
        let mut call =
            json!({"tool_name": tool, "tool_input": input, "tool_use_id": self.calls.to_string()});
        let reply = self.hook("PreToolUse", call.clone())?;
        if let Some(reason) = reply["hookSpecificOutput"]["permissionDecisionReason"].as_str() {
            return Ok(reason.to_owned());
        }
        let (exit, output) = act().at(&self.scratch.root)?;
        let reply = if exit == 0 {
            call["tool_response"] = json!({"stdout": output});
            self.hook("PostToolUse", call)?
        } else {
            call["error"] = json!(format!("Exit code {exit}\n{output}"));
            self.hook("PostToolUseFailure", call)?
        };
        reply["systemMessage"].as_str().unwrap_or_default().clone_into(&mut self.notice);
        Ok(output)
    }

    fn hook(&self, event: &str, mut payload: Value) -> Result<Value> {
        payload["hook_event_name"] = json!(event);
        payload["session_id"] = json!(self.session);
        payload["cwd"] = json!(self.scratch.root);
        let run = || {
            let mut command = self.scratch.command(&self.scratch.binary);
            command.args(["hook", "claude"]).env("CLAUDE_PID", std::process::id().to_string());
            let mut hook = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
            hook.stdin
                .take()
                .map(|mut input| input.write_all(payload.to_string().as_bytes()))
                .transpose()?;
            hook.wait_with_output()
        };
        Ok(serde_json::from_slice(&run().at(&self.scratch.binary)?.stdout).unwrap_or_default())
    }
}
