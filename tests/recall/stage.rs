//! Plays a script into a scratch repository: real files and commits, a transcript, and the hooks.

use std::fs;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use rethread::deliver::{react, workspace_of};
use rethread::model::id::JournalId;
use rethread::system::env::Env;
use rethread::system::files::resolve;
use rethread::system::program::empty_environment;
use rethread::{hosts, system};
use serde_json::{Value, json};

use super::script::{Script, Step};
use super::system::search_path;
use super::transcript::{SESSION, Transcript};

const BINARY: &str = env!("CARGO_BIN_EXE_rethread");
const LIMIT: &str = "You've hit your limit";
const REJECTED: &str = "The user doesn't want to proceed with this tool use. The tool use was \
    rejected. To tell you how to proceed, the user said:\n";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Witness {
    /// The hooks ran, and the host kept its transcript as ever.
    Hooks,
    Transcript,
}

/// A project and a home as a session left them when its process was killed.
pub struct Stage {
    pub project: PathBuf,
    pub home: PathBuf,
    transcript: Transcript,
    /// Stands for the host, if hooks run.
    host: Option<Child>,
    background: Vec<Value>,
    _scratch: tempfile::TempDir,
}

impl Stage {
    pub fn play(script: &Script, witness: Witness) -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let base = resolve(scratch.path());
        let (project, home) = (base.join("project"), base.join("home"));
        let transcript = Transcript::create(&home, &project, SESSION);
        let host = (witness == Witness::Hooks)
            .then(|| Command::new("cat").stdin(Stdio::piped()).spawn().unwrap());
        let mut stage =
            Self { project, home, transcript, host, background: Vec::new(), _scratch: scratch };
        script.files.iter().for_each(|path| stage.extend(path));
        stage.git(&["init", "-qb", "main"], 0);
        stage.commit(".", "First commit", -3600);
        stage.hook("SessionStart", json!({"source": "startup"}));
        let is_prompt = |step: &Step| matches!(step, Step::User(_));
        let last_prompt = script.steps.iter().rposition(is_prompt).unwrap();
        for (index, step) in script.steps.iter().enumerate() {
            stage.take(step);
            // The hook snapshots at every turn. The first and the last are those that a brief uses.
            let is_due = is_prompt(step) || matches!(step, Step::Reply(_) | Step::Limit);
            if stage.host.is_some() && is_due && (index == 0 || index >= last_prompt) {
                let journal = JournalId::new("claude", SESSION);
                stage.rethread(&["settle", journal.as_str(), &system::now().0.to_string()]);
            }
        }
        if let Some(mut host) = stage.host.take() {
            host.kill().unwrap();
            host.wait().unwrap();
        }
        stage
    }

    /// `program` in the project, with the scratch home and nothing else of ours.
    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        let ours = std::path::Path::new(BINARY).parent().unwrap();
        empty_environment(&mut command, &Env::current());
        command.current_dir(&self.project).env("HOME", &self.home);
        command.env("PATH", search_path(ours.into())).env("GIT_CONFIG_NOSYSTEM", "1");
        command
    }

    pub fn rethread(&self, arguments: &[&str]) -> String {
        output(self.command(BINARY).args(arguments))
    }

    fn take(&mut self, step: &Step) {
        let shell = |command: &str| json!({"command": command});
        let printed = |text: &str| json!({"stdout": text, "stderr": "", "interrupted": false});
        match step {
            Step::User(text) => {
                self.transcript.prompt(text);
                self.hook("UserPromptSubmit", json!({"prompt": text}));
            }
            Step::Aside(text) => {
                self.transcript.aside(text);
                self.hook("UserPromptSubmit", json!({"prompt": text}));
            }
            Step::Say(text) => self.transcript.words(text, false),
            Step::Reply(text) => {
                self.transcript.words(text, true);
                self.hook(
                    "Stop",
                    json!({"last_assistant_message": text, "background_tasks": self.background}),
                );
            }
            Step::Read(path) => {
                let path = self.project.join(path);
                let content = fs::read_to_string(&path).unwrap_or_default();
                let response =
                    json!({"type": "text", "file": {"filePath": path, "content": content}});
                self.call("Read", json!({"file_path": path}), &content, response);
            }
            Step::Grep(pattern) => {
                let response =
                    json!({"mode": "files_with_matches", "filenames": [], "numFiles": 0});
                self.call("Grep", json!({"pattern": pattern}), "No files found", response);
            }
            Step::Change(path) => self.change(path),
            Step::Shell { command, output, passes: true } => {
                self.call("Bash", shell(command), output, printed(output));
            }
            Step::Shell { command, output, passes: false } => {
                let (mut call, error) =
                    (self.begin("Bash", shell(command)), format!("Exit code 1\n{output}"));
                self.transcript.result(id(&call), &error, None);
                call["error"] = json!(error);
                self.hook("PostToolUseFailure", call);
            }
            Step::Background(command) => {
                let input = json!({"command": command, "run_in_background": true});
                let response = json!({"stdout": "", "stderr": "", "backgroundTaskId": "b1"});
                self.call("Bash", input, "Command running in background with ID: b1", response);
                self.background.push(json!({"status": "running", "command": command}));
            }
            Step::Commit(subject) => {
                let call =
                    self.begin("Bash", shell(&format!("git add . && git commit -m '{subject}'")));
                let output = self.commit(".", subject, 0);
                self.succeed(call, &output, printed(&output));
            }
            Step::Ask { question, answer } => {
                let questions = json!([{"question": question, "header": "Choice", "options": []}]);
                let told = format!("User has answered your questions: {question:?}={answer:?}.");
                let response = json!({"questions": questions, "answers": {question: answer}});
                self.call("AskUserQuestion", json!({"questions": questions}), &told, response);
            }
            Step::Reject { command, feedback } => {
                let mut call = self.begin("Bash", shell(command));
                self.transcript.result(id(&call), &format!("{REJECTED}{feedback}"), None);
                call["tool_response"] = json!(format!("{REJECTED}{feedback}"));
                self.hook("PostToolBatch", json!({"tool_calls": [call]}));
            }
            Step::Plan(plan) => {
                let told = format!("User has approved your plan.\n\n## Approved Plan:\n{plan}");
                self.call("ExitPlanMode", json!({"plan": plan}), &told, json!({"plan": plan}));
            }
            Step::Todos(todos) => {
                let todo = |(text, status): &(String, &str)| json!({"content": text, "status": status, "activeForm": text});
                let todos: Vec<_> = todos.iter().map(todo).collect();
                let (told, response) = ("Todos have been modified.", json!({"newTodos": todos}));
                self.call("TodoWrite", json!({"todos": todos}), told, response);
            }
            Step::Start(command) => drop(self.begin("Bash", shell(command))),
            Step::Limit => {
                self.transcript.limit(LIMIT);
                self.hook(
                    "StopFailure",
                    json!({"error": "rate_limit", "last_assistant_message": LIMIT}),
                );
            }
            Step::Colleague { path, subject } => {
                self.extend(path);
                self.commit(path, subject, 60);
            }
        }
    }

    fn change(&mut self, path: &str) {
        let file_path = self.project.join(path);
        let call = if file_path.exists() {
            self.begin(
                "Edit",
                json!({"file_path": file_path, "old_string": "", "new_string": "line\n"}),
            )
        } else {
            self.begin("Write", json!({"file_path": file_path, "content": "line\n"}))
        };
        self.extend(path);
        let told = format!("The file {} has been updated successfully.", file_path.display());
        self.succeed(call, &told, json!({"filePath": file_path}));
    }

    fn call(&mut self, tool: &str, input: Value, told: &str, response: Value) {
        let call = self.begin(tool, input);
        self.succeed(call, told, response);
    }

    fn begin(&mut self, tool: &str, input: Value) -> Value {
        let id = self.transcript.call(tool, &input);
        let call = json!({"tool_name": tool, "tool_input": input, "tool_use_id": id});
        self.hook("PreToolUse", call.clone());
        call
    }

    fn succeed(&mut self, mut call: Value, told: &str, response: Value) {
        self.transcript.result(id(&call), told, Some(&response));
        call["tool_response"] = response;
        self.hook("PostToolUse", call);
    }

    /// What `rethread hook claude` does, without a process for each of thousands of events.
    fn hook(&self, event: &str, mut payload: Value) {
        let Some(host) = &self.host else { return };
        payload["hook_event_name"] = json!(event);
        payload["session_id"] = json!(SESSION);
        payload["transcript_path"] = json!(self.transcript.path);
        payload["cwd"] = json!(self.project);
        payload["prompt_id"] = json!(self.transcript.turn);
        let (payload, pid) = (payload.to_string(), host.id().to_string());
        let env = Env::of(&[("HOME", self.home.to_str().unwrap()), ("CLAUDE_PID", &pid)]);
        let call = hosts::find("claude").unwrap().read_hook(&payload, &env).unwrap().unwrap();
        let journal = JournalId::new("claude", SESSION);
        let reaction =
            react(workspace_of(&call, env).unwrap(), &journal, &call, &payload, 1).unwrap();
        assert_eq!(reaction.reply.refusal, None);
    }

    /// Adds a line to a file, which it makes if need be.
    fn extend(&self, path: &str) {
        let path = self.project.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, fs::read_to_string(&path).unwrap_or_default() + "line\n").unwrap();
    }

    fn commit(&self, path: &str, subject: &str, seconds_from_now: i64) -> String {
        self.git(&["add", path], 0);
        self.git(&["commit", "-m", subject], seconds_from_now)
    }

    fn git(&self, arguments: &[&str], seconds_from_now: i64) -> String {
        let date = format!("{} +0000", jiff::Timestamp::now().as_second() + seconds_from_now);
        let mut git = self.command("git");
        git.args(["-c", "user.name=Tester", "-c", "user.email=tester@example.com"]);
        output(git.args(arguments).env("GIT_AUTHOR_DATE", &date).env("GIT_COMMITTER_DATE", &date))
    }
}

fn id(call: &Value) -> &str {
    call["tool_use_id"].as_str().unwrap()
}

fn output(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}
