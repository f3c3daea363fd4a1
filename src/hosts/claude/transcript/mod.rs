//! Replays a Claude Code transcript as the reports that its hooks give, and what they lack.

mod prompts;

use std::mem::take;

use super::NAME;
use super::abridge::{Glance, glance, is_bookkeeping, without_output};
use super::job::JobEnd;
use super::limit::api_error;
use super::memory::{Memory, OPEN_CALL_LIMIT, OpenCall, push_capped};
use super::record::{Block, CallStarted, Content, Fork, Record, tokens_used};
use super::result::{Ending, Response};
use super::tool::{self, Input};
use crate::hosts::json::{Field, fields};
use crate::hosts::jsonl::{Broken, Reader};
use crate::hosts::{Output, Report, Tool, subagents};
use crate::model::event::{Event, Outcome};
use crate::model::id::JournalId;
use crate::model::text::Text;
use crate::model::time::Time;

/// The tools whose result says no more than that they worked, however long it is.
const BULKY: [&str; 9] =
    ["Read", "Write", "Edit", "MultiEdit", "NotebookEdit", "Grep", "Glob", "WebFetch", "WebSearch"];

pub struct Replay<'a> {
    sink: &'a mut dyn FnMut(Time, Report),
    owner: Owner,
    memory: Memory,
    /// The agent's latest words, until it shows whether they end the turn.
    said: Option<Said>,
    /// The latest usage, not reported yet.
    usage: String,
    /// The id and line of each started call whose own record has not come. A kill may lose it.
    started: Vec<(String, Vec<u8>)>,
    /// How many of those lines were needed, and proved broken.
    broken: u32,
    /// The end of the command's output that was cut out of the line being read.
    stdout: Option<Output>,
}

/// Whose transcript it is.
#[derive(Clone, Copy, PartialEq)]
pub enum Owner {
    Session,
    /// A session whose subagents' own transcripts are not there, as when it was copied alone.
    LoneSession,
    /// All of its records are marked as a side chain.
    Subagent,
}

struct Said {
    at: Time,
    text: Text,
    /// The host is a release that may write nothing after a finished reply to say that it is one.
    may_be_reply: bool,
}

impl Reader for Replay<'_> {
    type Memory = Memory;

    fn recall(&mut self, memory: Memory) {
        self.memory = memory;
    }

    fn record(&mut self, line: &[u8]) -> Result<(), Broken> {
        fields! {
            #[serde(rename_all = "camelCase")]
            struct Any { #[serde(rename = "type")] kind, uuid, session_id }
        }

        let abridged = match glance(line) {
            Glance::Useless => return Ok(()),
            Glance::CallStarted { id } => {
                if self.memory.open_call(id).is_none() && self.started.len() < OPEN_CALL_LIMIT {
                    self.started.push((id.to_owned(), line.to_owned()));
                }
                return Ok(());
            }
            Glance::Success { id } => self
                .memory
                .open_call(id)
                .filter(|call| !call.is_outside)
                .map(|call| call.name.as_str())
                .filter(|name| *name == "Bash" || name.starts_with("mcp__") || BULKY.contains(name))
                .and_then(|name| without_output(line, name == "Bash")),
            Glance::Other => None,
        };
        let (abridged, stdout) = abridged.unzip();
        self.stdout = stdout.flatten();
        let line = str::from_utf8(abridged.as_deref().unwrap_or(line)).map_err(|_| Broken)?;
        let is_read = |kind: &str| {
            matches!(kind, "user" | "assistant" | "system" | "attachment" | "queue-operation")
        };
        if let Ok(record) = serde_json::from_str::<Record>(line) {
            let kind = record.kind.text();
            if is_read(&kind) {
                self.replay(&record);
                return Ok(());
            }
            if kind == "progress" {
                self.subagents_progress(&record);
                return Ok(());
            }
        }
        // Each release adds notes about the session, which name it and are no link in its chain of
        // messages. Any other record that we cannot read may have held something.
        let any: Any = serde_json::from_str(line).map_err(|_| Broken)?;
        let kind = any.kind.text();
        let is_note = any.session_id.is_present() && !any.uuid.is_present() && !is_read(&kind);
        if is_note || is_bookkeeping(&kind) { Ok(()) } else { Err(Broken) }
    }

    fn finish(mut self) -> (Memory, u32) {
        self.report_lost_calls("");
        self.settle_reply();
        self.report_latest();
        self.report_queued();
        (self.memory, self.broken)
    }
}

impl<'a> Replay<'a> {
    pub fn new(owner: Owner, sink: &'a mut dyn FnMut(Time, Report)) -> Self {
        let (memory, said, usage, started, broken, stdout) = Default::default();
        Self { sink, owner, memory, said, usage, started, broken, stdout }
    }

    fn replay(&mut self, record: &Record) {
        if record.is_sidechain.is_true() && self.owner != Owner::Subagent {
            return;
        }
        if let Some(fork) = record.forked_from.get::<Fork>() {
            self.memory.parent = fork.session_id.string();
            return;
        }
        let time = Time::parse(&record.timestamp.text()).unwrap_or(self.memory.now);
        if let Some(parent) = self.memory.parent.take() {
            self.memory.now = time;
            self.event(Event::Forked { parent: JournalId::new(NAME, &parent) });
        }
        let blocks = &record.message.content.blocks;
        match (&*record.kind.text(), &*record.subtype.text()) {
            ("user", _) if !blocks.iter().any(|block| block.tool_use_id.is_present()) => {
                self.user_text(record, time);
            }
            ("queue-operation", _) => self.queue_operation(record, time),
            ("system", "compact_boundary") => {
                self.settle_reply();
                self.usage.clear();
                self.memory.now = time;
                self.event(Event::Compacted);
            }
            (kind, subtype) => {
                self.memory.now = time;
                match (kind, subtype) {
                    ("user", _) => {
                        blocks.iter().for_each(|block| self.result(record, block));
                        if let Some(words) = record.words_on_approval() {
                            self.approval(Some(&words));
                            record.message.content.attachments().for_each(|it| self.report(it));
                        }
                    }
                    ("assistant", _) => self.assistant(record),
                    ("attachment", _) => self.attachment(&record.attachment.or_default()),
                    // A last message may have no text, or no stop reason.
                    ("system", "turn_duration" | "stop_hook_summary") => self.end_turn(),
                    _ => {}
                }
            }
        }
    }

    fn assistant(&mut self, record: &Record) {
        let message = &record.message;
        let text = message.content.text();
        let is_error = record.is_api_error_message.is_true();
        if message.model.text() == "<synthetic>" && !is_error {
            return;
        }
        if self.memory.queue.is_holding() || self.memory.local_input.is_some() {
            self.report_said();
            self.report_waiting_input();
            self.report_queued();
        }
        self.memory.queue.is_delivering = false;
        self.memory.answered_turn.clone_from(&self.memory.turn);
        if is_error {
            return self.close_turn(api_error(&record.error.text(), &text, self.memory.now));
        }
        self.enter(record);
        message.usage.json().clone_into(&mut self.usage);
        if !text.trim().is_empty() {
            self.report_said();
            let stop_reason = message.stop_reason.text();
            let may_be_reply = stop_reason.is_empty() && record.is_from_older_release();
            self.said = Some(Said { at: self.memory.now, text: Text::long(&text), may_be_reply });
            self.memory.is_turn_open = true;
            if matches!(&*stop_reason, "end_turn" | "stop_sequence") {
                return self.end_turn();
            }
        }
        for block in message.content.blocks.iter().filter(|it| it.kind.text() == "tool_use") {
            self.call(block.id.text().into_owned(), block.name, block.input);
        }
    }

    fn call(&mut self, id: String, name: Field, input: Field) {
        self.started.retain(|(started, _)| *started != id);
        if self.memory.open_call(&id).is_some() {
            return;
        }
        self.report_said();
        let (name, raw, input) = (name.text().into_owned(), input, input.or_default::<Input>());
        if let Some(key) = input.scheduled(&name) {
            push_capped(&mut self.memory.scheduled, key);
        }
        let tool = input.tool(&name, raw, &self.memory.cwd);
        let is_outside = matches!(tool, Tool::Other { .. });
        self.report(Report::Call { id: id.clone(), agent: None, tool });
        let subject = input.subject.string().map(|subject| Text::short(&subject));
        self.memory.open(OpenCall { id, name, subject, is_outside });
        self.memory.is_turn_open = true;
    }

    fn result(&mut self, record: &Record, block: &Block) {
        let Some(id) = block.tool_use_id.string() else { return };
        self.started.retain(|(started, _)| *started != id);
        let call = self.memory.close(&id).unwrap_or_default();
        if block.is_error.is_true() {
            let content: Content = block.content.or_default();
            let text = content.text();
            let is_denied = record.tool_denial_kind.is_present();
            let ending = Ending::refusal(&text)
                .or_else(|| is_denied.then(|| Ending::new(Outcome::Denied, &text)))
                .or_else(|| Ending::failure(&text));
            return ending.into_iter().for_each(|it| self.report(it.report(id.clone(), None)));
        }
        let response: Response = record.tool_use_result.or_default();
        // Subagents' records may have only the text that the model was given.
        let is_bare_command =
            matches!(&*call.name, "Bash" | "PowerShell") && !record.tool_use_result.is_present();
        let returned =
            (call.is_outside || is_bare_command).then(|| Output::of_result(block.content));
        let ending = response.ending(&call.name, returned.or(self.stdout.take()));
        if let Some(job) = response.job().filter(|_| ending.outcome == Outcome::Backgrounded) {
            push_capped(&mut self.memory.jobs, (job, id.clone()));
        }
        self.report(ending.report(id, None));
        response.job_end(&call.name).into_iter().for_each(|end| self.job_ended(end));
        response.events(&call.name, call.subject).into_iter().for_each(|event| self.event(event));
    }

    /// Older releases copy a subagent's records into the session's, to show its progress.
    fn subagents_progress(&mut self, record: &Record) {
        fields! { #[serde(rename_all = "camelCase")] struct Progress { agent_id; message: Record<'a> } }

        let progress = (self.owner == Owner::LoneSession).then(|| record.data.get::<Progress>());
        let Some(Progress { agent_id, message: copy }) = progress.flatten() else { return };
        self.memory.now = Time::parse(&record.timestamp.text()).unwrap_or(self.memory.now);
        for block in &copy.message.content.blocks {
            if self.memory.open_call(&block.tool_use_id.text()).is_some() {
                self.result(&copy, block);
            } else if block.kind.text() == "tool_use" && agent_id.is_present() {
                let (id, name) = (block.id.text().into_owned(), block.name.text().into_owned());
                let tool =
                    tool::named(&name, block.input, &self.memory.cwd.join(&*copy.cwd.text()));
                if subagents::is_step(&tool) && self.memory.open_call(&id).is_none() {
                    let is_outside = matches!(tool, Tool::Other { .. });
                    self.report(Report::Call { id: id.clone(), agent: agent_id.string(), tool });
                    self.memory.open(OpenCall { id, name, subject: None, is_outside });
                }
            }
        }
    }

    fn job_ended(&mut self, mut end: JobEnd) {
        let started = self.memory.jobs.extract_if(.., |(job, _)| *job == end.job).last();
        end.call = end.call.or(started.map(|(_, call)| call));
        end.reports().for_each(|report| self.report(report));
    }

    /// Reports the started calls whose record was lost, but for those that follow `prompt`.
    fn report_lost_calls(&mut self, prompt: &str) {
        for (id, line) in take(&mut self.started) {
            let Ok(call) = serde_json::from_slice::<CallStarted>(&line) else {
                self.broken += 1;
                continue;
            };
            if !prompt.is_empty() && call.prompt_uuid.text() == prompt {
                self.started.push((id, line));
            } else {
                self.memory.now = Time::parse(&call.timestamp.text()).unwrap_or(self.memory.now);
                self.call(id, call.name, call.input);
            }
        }
    }

    fn report_said(&mut self) {
        if let Some(Said { at, text, .. }) = self.said.take() {
            (self.sink)(at, Report::Event(Event::Said { text }));
        }
    }

    /// Ends the turn if the agent has spoken last, in a release that does not record turns' ends.
    fn settle_reply(&mut self) {
        if self.said.as_ref().is_some_and(|said| said.may_be_reply) {
            self.end_turn();
        }
    }

    fn end_turn(&mut self) {
        if self.memory.is_turn_open {
            let reply = self.said.take().map(|said| said.text).unwrap_or_default();
            self.close_turn(Event::TurnEnded { reply });
        }
    }

    fn report_latest(&mut self) {
        self.report_said();
        if let used @ Some(_) = tokens_used(&take(&mut self.usage)) {
            self.event(Event::Usage { used, window: None });
        }
    }

    fn close_turn(&mut self, event: Event) {
        self.report_latest();
        self.event(event);
        self.memory.is_turn_open = false;
        self.started.clear();
    }

    /// Follows the agent's `cd`, and the branch.
    fn enter(&mut self, record: &Record) {
        let cwd = record.cwd.text();
        if !cwd.is_empty() && self.memory.cwd.as_os_str() != &*cwd {
            self.memory.cwd = cwd.into_owned().into();
        }
        let branch = record.git_branch.text();
        // The host also writes `HEAD` where there is no repository.
        let is_unknown = branch.is_empty() || branch == "HEAD" && self.memory.branch.is_empty();
        if !is_unknown && *self.memory.branch != *branch {
            let name = Text::short(&branch);
            if std::mem::replace(&mut self.memory.branch, name.clone()) != name {
                self.event(Event::OnBranch { name });
            }
        }
    }

    fn event(&mut self, event: Event) {
        self.report(Report::Event(event));
    }

    fn report(&mut self, report: Report) {
        (self.sink)(self.memory.now, report);
    }
}
