//! Pairs a transcript's calls with their results.
//!
//! A call that the model makes directly has its id from the start. A call inside a script is only
//! recorded, and given an id, when it ends. If the script or the file ends first, we read the call
//! out of the script's source and report it under an id of our own.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::mem::take;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::item::{end_in_output, header_and_output, number_after};
use super::record::{Payload, text_of};
use crate::hosts::codex::tool::{self, TOOLS};
use crate::hosts::history::subagents;
use crate::hosts::json::Field;
use crate::hosts::tools::CallEnd;
use crate::hosts::{Output, Report, Tool, UNNAMED_CALL};
use crate::model::event::Outcome;
use crate::model::text::Text;

/// More calls than are ever open at once, or made by one script.
const MOST_CALLS: usize = 64;
/// The host says that the user stopped a call within this many bytes of its output's start.
const OUTPUT_HEADER: usize = 300;

/// All that is stored of it is ids, digests and masked text.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Calls {
    open: Vec<OpenCall>,
    /// The id of the script that is running, and the calls in its source.
    #[serde(skip)]
    script: Option<(String, Vec<(String, Value)>)>,
    /// The digests of its calls that have ended.
    #[serde(skip)]
    ended: Vec<u64>,
    #[serde(skip)]
    pub reports: Vec<Report>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct OpenCall {
    id: String,
    /// The request whose output will say how it went.
    request: String,
    digest: u64,
    is_command: bool,
    /// It is a tool that we do not know, so only its result says what it did.
    #[serde(rename = "is_outside")]
    is_unlisted: bool,
    /// The host's number for a command that has outlasted its request.
    process: Option<u64>,
    is_detached: bool,
    questions: Vec<(String, Text)>,
}

impl Calls {
    pub fn request(&mut self, request: &Payload, cwd: &Path) {
        let (id, calls) = (request.call_id.text().into_owned(), request.calls());
        let effect =
            |(name, input): &(String, Value)| TOOLS.effect(name, Field::parse(&input.to_string()));
        self.reports.extend(calls.iter().filter_map(effect).map(Report::Event));
        match &calls[..] {
            _ if request.is_script() => {
                self.read_script(cwd);
                self.script = Some((id, calls));
                self.ended.clear();
            }
            [(name, input)] if name == "write_stdin" => {
                let process = input["session_id"].as_u64();
                let polled =
                    self.open.iter_mut().find(|it| process.is_some() && it.process == process);
                polled.into_iter().for_each(|call| call.request.clone_from(&id));
            }
            [(name, input)] if name != "wait" => {
                let questions = tool::questions(input);
                let open =
                    OpenCall { id: id.clone(), request: id, questions, ..OpenCall::default() };
                self.open(open, tool::named(name, input, cwd));
            }
            _ => {}
        }
    }

    /// Reports the calls of the running script that have not ended.
    pub fn read_script(&mut self, cwd: &Path) {
        let Some((request, calls)) = self.script.take() else { return };
        for (index, (name, input)) in calls.iter().enumerate().take(MOST_CALLS) {
            let tool = tool::named(name, input, cwd);
            let is_recorded_at_end = name.starts_with("mcp__")
                || matches!(tool, Tool::Shell { .. } | Tool::Write { .. });
            let digest = digest(&tool);
            if let Some(ended) = self.ended.iter().position(|it| *it == digest) {
                self.ended.swap_remove(ended);
            } else if is_recorded_at_end {
                let id = format!("{UNNAMED_CALL}{request}:{index}");
                self.open(OpenCall { id, request: request.clone(), ..OpenCall::default() }, tool);
            }
        }
    }

    fn open(&mut self, open: OpenCall, tool: Tool) {
        self.open.drain(..self.open.len().saturating_sub(MOST_CALLS));
        let (id, is_command) = (open.id.clone(), matches!(tool, Tool::Shell { .. }));
        let is_unlisted = matches!(tool, Tool::Other { .. });
        self.open.push(OpenCall { digest: digest(&tool), is_command, is_unlisted, ..open });
        self.reports.push(Report::Call { id, agent: None, tool });
    }

    pub fn output(&mut self, response: &Payload, cwd: &Path) {
        let (request, told) = (response.call_id.text(), text_of(response.output));
        // An output is long, so it is searched with vector instructions.
        let find = |words: &str| memchr::memmem::find(told.as_bytes(), words.as_bytes());
        let is_aborted = find("aborted by user").is_some_and(|at| at < OUTPUT_HEADER);
        // A command that outlasts its script is given a `session_id`, by which it can be polled.
        let goes_on =
            is_aborted || told.starts_with("Script running") || find("\"session_id\":").is_some();
        if self.script.as_ref().is_some_and(|(id, _)| *id == request) {
            if goes_on { self.read_script(cwd) } else { self.script = None }
        }
        for call in Vec::from_iter(self.open.extract_if(.., |call| call.request == request)) {
            match call.id.starts_with(UNNAMED_CALL) {
                false if !is_aborted => self.answer(call, &told),
                // The script is over and it has left no record, so it never ran.
                true if !goes_on => self.result(call.id, CallEnd::of(Outcome::Denied)),
                _ => self.open.push(call),
            }
        }
    }

    /// A direct call that has no item of its own is settled by what the model is told.
    fn answer(&mut self, call: OpenCall, told: &str) {
        let (header, _) = header_and_output(told);
        if let process @ Some(_) = number_after(header, "Process running with session ID ") {
            return self.open.push(OpenCall { process, ..call });
        }
        let is_refused = ["blocked by", "verification failed", "rejected"]
            .iter()
            .any(|words| told.lines().next().is_some_and(|first| first.contains(words)));
        let end = match end_in_output(told) {
            CallEnd { exit: None, .. } if is_refused => CallEnd::of(Outcome::Denied),
            end @ CallEnd { exit: None, .. } if !call.is_command => {
                let output = if call.is_unlisted {
                    Output::returned(end.output.text())
                } else {
                    Output::default()
                };
                CallEnd::with(Outcome::Succeeded, output)
            }
            end => end,
        };
        self.result(call.id, end);
        // Older releases name a new subagent's thread nowhere else.
        self.reports.extend(Field::parse(told).field("agent_id").string().map(subagents::mention));
        if !call.questions.is_empty() {
            self.reports.extend(tool::answers(call.questions, told).into_iter().map(Report::Event));
        }
    }

    /// Takes in a call that has ended. Says whether nothing has reported its start.
    pub fn lacks_start(&mut self, id: &str, tool: &Tool, end: &CallEnd) -> bool {
        let digest = digest(tool);
        let is_it = |call: &OpenCall| call.id.starts_with(UNNAMED_CALL) && call.digest == digest;
        let named = self.open.iter().position(|call| call.id == id);
        let Some(index) = named.or_else(|| self.open.iter().position(is_it)) else {
            if self.ended.len() < MOST_CALLS {
                self.ended.push(digest);
            }
            return true;
        };
        let call = self.open.remove(index);
        if named.is_none() {
            self.ended(call.id, tool, end.clone());
        }
        false
    }

    fn result(&mut self, id: String, end: CallEnd) {
        self.reports.push(end.report(id, None));
    }

    /// Reports a result from the call's item, which alone shows whether an MCP tool only read.
    pub fn ended(&mut self, id: String, tool: &Tool, end: CallEnd) {
        self.reports.push(end.report(id, matches!(tool, Tool::Look { .. }).then(|| tool.clone())));
    }

    /// The turn is over. After a normal end, its open commands run on in the background.
    pub fn end_turn(&mut self, is_normal: bool) {
        self.open.retain(|call| call.is_command);
        for mut call in take(&mut self.open) {
            if !std::mem::replace(&mut call.is_detached, true) && is_normal {
                self.result(call.id.clone(), CallEnd::of(Outcome::Backgrounded));
            }
            self.open.push(call);
        }
    }
}

/// Identifies a call, so that its form in a script's source can be matched with its item.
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
