//! Pairs a transcript's calls with their results.
//!
//! A direct call has its id from the start. One in a script gets its id as it ends, so where it
//! outlasts the script or the file, it is read out of the script and reported unnamed.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::mem::take;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::item::{Ending, number_after};
use super::record::{Request, payload, text_of};
use super::tool;
use crate::hosts::jsonl::Broken;
use crate::hosts::skim::{patterns, word};
use crate::hosts::{Output, Report, Tool, UNNAMED_CALL, subagents};
use crate::model::event::Outcome;
use crate::model::text::Text;

/// More calls than are ever open at once, or made by one script.
const MOST_CALLS: usize = 64;

patterns! {
    SCRIPT = r#""name":"exec","#;
    CALL_ID = r#""call_id":""#;
    TODOS = "update_plan";
    COMMAND_RUNS = r#"\"session_id\":"#;
    SCRIPT_RUNS = r#"":"Script running"#;
    ABORTED = "aborted by user";
}

/// All that is stored of it is ids, digests and masked text.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Calls {
    open: Vec<Open>,
    /// The line of the script that is running, until its calls have been read out of it.
    #[serde(skip)]
    script: Vec<u8>,
    /// The digests of its calls that have ended.
    #[serde(skip)]
    ended: Vec<u64>,
    #[serde(skip)]
    pub reports: Vec<Report>,
    /// How many scripts were needed, and proved broken.
    #[serde(skip)]
    pub broken: u32,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Open {
    id: String,
    /// The request whose output will say how it went.
    request: String,
    digest: u64,
    is_command: bool,
    /// It is an outside tool, whose result says what it did.
    is_outside: bool,
    /// The host's number for a command that has outlasted its request.
    process: Option<u64>,
    is_detached: bool,
    questions: Vec<(String, Text)>,
}

impl Calls {
    pub fn request(&mut self, line: &[u8], cwd: &Path) -> Result<(), Broken> {
        // Nearly every script ends with all its calls recorded, and so is never parsed.
        if SCRIPT.find(line).is_some() && TODOS.find(line).is_none() {
            self.begin_script(line, cwd);
            return Ok(());
        }
        let request: Request = payload(line)?;
        let calls = request.calls();
        let todos = calls.iter().filter_map(|(name, input)| tool::todos(name, input));
        self.reports.extend(todos.map(Report::Event));
        let id = request.call_id.text().into_owned();
        match &calls[..] {
            _ if request.is_script() => self.begin_script(line, cwd),
            [(name, input)] if name == "write_stdin" => {
                let process = input["session_id"].as_u64();
                let polled =
                    self.open.iter_mut().find(|it| process.is_some() && it.process == process);
                polled.into_iter().for_each(|call| call.request.clone_from(&id));
            }
            [(name, input)] if name != "wait" => {
                let questions = tool::questions(input);
                let open = Open { id: id.clone(), request: id, questions, ..Open::default() };
                self.open(open, tool::named(name, input, cwd));
            }
            _ => {}
        }
        Ok(())
    }

    fn begin_script(&mut self, line: &[u8], cwd: &Path) {
        self.read_script(cwd);
        self.script.extend(line);
        self.ended.clear();
    }

    /// Reports the calls of the running script that have not ended.
    pub fn read_script(&mut self, cwd: &Path) {
        if self.script.is_empty() {
            return;
        }
        let line = take(&mut self.script);
        let Ok(script) = payload::<Request>(&line) else {
            self.broken += 1;
            return;
        };
        let request = script.call_id.text().into_owned();
        for (index, (name, input)) in script.calls().iter().enumerate().take(MOST_CALLS) {
            let tool = tool::named(name, input, cwd);
            let is_recorded_at_end = name.starts_with("mcp__")
                || matches!(tool, Tool::Shell { .. } | Tool::Write { .. });
            let digest = digest(&tool);
            if let Some(ended) = self.ended.iter().position(|it| *it == digest) {
                self.ended.swap_remove(ended);
            } else if is_recorded_at_end {
                let id = format!("{UNNAMED_CALL}{request}:{index}");
                self.open(Open { id, request: request.clone(), ..Open::default() }, tool);
            }
        }
    }

    fn open(&mut self, open: Open, tool: Tool) {
        self.open.drain(..self.open.len().saturating_sub(MOST_CALLS));
        let (id, is_command) = (open.id.clone(), matches!(tool, Tool::Shell { .. }));
        let is_outside = matches!(tool, Tool::Other { .. });
        self.open.push(Open { digest: digest(&tool), is_command, is_outside, ..open });
        self.reports.push(Report::Call { id, agent: None, tool });
    }

    pub fn output(&mut self, line: &[u8], cwd: &Path) -> Result<(), Broken> {
        if self.script.is_empty() && self.open.is_empty() {
            return Ok(());
        }
        let is_aborted = ABORTED.find(&line[..line.len().min(512)]).is_some();
        let goes_on =
            is_aborted || [&COMMAND_RUNS, &SCRIPT_RUNS].iter().any(|it| it.find(line).is_some());
        let request = call_id(line)?;
        if !self.script.is_empty() && call_id(&self.script)? == request {
            if goes_on { self.read_script(cwd) } else { self.script.clear() }
        }
        for call in Vec::from_iter(self.open.extract_if(.., |call| call.request == request)) {
            match call.id.starts_with(UNNAMED_CALL) {
                false if !is_aborted => {
                    self.answer(call, &text_of(payload::<Request>(line)?.output))
                }
                // The script is over and it has left no record, so it never ran.
                true if !goes_on => self.result(call.id, Ending::of(Outcome::Denied)),
                _ => self.open.push(call),
            }
        }
        Ok(())
    }

    /// A direct call that has no item of its own is settled by what the model is told.
    fn answer(&mut self, call: Open, told: &str) {
        if let process @ Some(_) = number_after(told, "Process running with session ID ") {
            return self.open.push(Open { process, ..call });
        }
        let is_refused = ["blocked by", "verification failed", "rejected"]
            .iter()
            .any(|words| told.lines().next().is_some_and(|first| first.contains(words)));
        let ending = match Ending::of_output(told) {
            Ending { exit: None, .. } if is_refused => Ending::of(Outcome::Denied),
            ending @ Ending { exit: None, .. } if !call.is_command => {
                let output = if call.is_outside {
                    Output::returned(&ending.output.text())
                } else {
                    Output::default()
                };
                Ending { output, ..Ending::of(Outcome::Succeeded) }
            }
            ending => ending,
        };
        self.result(call.id, ending);
        // Older releases name a new subagent's thread nowhere else.
        if let Some(id) = told.strip_prefix(r#"{"agent_id":""#).and_then(|it| word(it.as_bytes())) {
            self.reports.push(subagents::mention(id.to_owned()));
        }
        if !call.questions.is_empty() {
            self.reports.extend(tool::answers(call.questions, told).into_iter().map(Report::Event));
        }
    }

    /// Takes in a call that has ended. Says whether nothing has reported its start.
    pub fn lacks_start(&mut self, id: &str, tool: &Tool, ending: &Ending) -> bool {
        let digest = digest(tool);
        let is_it = |call: &Open| call.id.starts_with(UNNAMED_CALL) && call.digest == digest;
        let named = self.open.iter().position(|call| call.id == id);
        let Some(index) = named.or_else(|| self.open.iter().position(is_it)) else {
            if self.ended.len() < MOST_CALLS {
                self.ended.push(digest);
            }
            return true;
        };
        let call = self.open.remove(index);
        if named.is_none() {
            self.ended(call.id, tool, Ending { output: ending.output.clone(), ..*ending });
        }
        false
    }

    pub fn result(&mut self, id: String, Ending { outcome, exit, output }: Ending) {
        self.reports.push(Report::Result { id, tool: None, outcome, exit, output });
    }

    /// As [`result`](Self::result), from the item of the call, which alone knows that it only read.
    pub fn ended(&mut self, id: String, tool: &Tool, Ending { outcome, exit, output }: Ending) {
        let tool = matches!(tool, Tool::Look { .. }).then(|| tool.clone());
        self.reports.push(Report::Result { id, tool, outcome, exit, output });
    }

    /// The turn is over. After a normal end, its open commands run on in the background.
    pub fn end_turn(&mut self, is_normal: bool) {
        self.open.retain(|call| call.is_command);
        for mut call in take(&mut self.open) {
            if !std::mem::replace(&mut call.is_detached, true) && is_normal {
                self.result(call.id.clone(), Ending::of(Outcome::Backgrounded));
            }
            self.open.push(call);
        }
    }
}

fn call_id(line: &[u8]) -> Result<String, Broken> {
    match CALL_ID.find(line).and_then(|at| word(&line[at + CALL_ID.needle().len()..])) {
        Some(id) => Ok(id.to_owned()),
        None => Ok(payload::<Request>(line)?.call_id.text().into_owned()),
    }
}

/// The same for a call as a script writes it and as its item records it.
fn digest(tool: &Tool) -> u64 {
    let mut hasher = DefaultHasher::new();
    match tool {
        Tool::Shell { command, .. } => command.trim().hash(&mut hasher),
        Tool::Write { targets, .. } => {
            targets.iter().map(|it| it.path.file_name()).min().hash(&mut hasher);
        }
        Tool::Look { label } | Tool::Other { label } | Tool::Ours { name: label } => {
            label.split(' ').next().map(|name| name.replace('-', "_")).hash(&mut hasher);
        }
        _ => {}
    }
    hasher.finish()
}
