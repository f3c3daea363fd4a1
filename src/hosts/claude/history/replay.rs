//! Replays a Claude Code transcript as the reports that its hooks give, and what they lack.

use std::mem::take;

use super::memory::{Memory, OPEN_CALL_LIMIT, OpenCall, push_capped};
use super::record::{Block, CallStarted, Content, Insertion, Record, is_bookkeeping, tokens_used};
use crate::hosts::claude::job::JobEnd;
use crate::hosts::claude::limit::api_error;
use crate::hosts::claude::result::{self, Response};
use crate::hosts::claude::{CLAUDE, PERMISSION_MODE, tool};
use crate::hosts::history::jsonl::{Broken, RecordReader};
use crate::hosts::history::{Sink, subagents};
use crate::hosts::json::{Field, fields};
use crate::hosts::kept_settings::{self, MODEL};
use crate::hosts::tools::CallEnd;
use crate::hosts::{Output, Report, Tool};
use crate::model::event::{Event, Outcome};
use crate::model::id::{JournalId, digest};
use crate::model::text::Text;
use crate::model::time::Time;

/// The types of the records that make up the conversation.
const CONVERSATION: [&str; 5] = ["user", "assistant", "system", "attachment", "queue-operation"];

pub struct Replay<'a> {
    sink: Sink<'a>,
    whose: TranscriptOf,
    pub(super) memory: Memory,
    /// The agent's latest words. They are held until a later record shows whether they end the
    /// turn.
    said: Option<Said>,
    /// The latest usage, not reported yet.
    usage: String,
    /// The id and line of each started call whose own record has not come. A kill may lose it.
    started: Vec<(String, String)>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum TranscriptOf {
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

impl RecordReader for Replay<'_> {
    type Memory = Memory;

    fn recall(&mut self, memory: Memory) {
        self.memory = memory;
    }

    fn record(&mut self, line: &[u8]) -> Result<(), Broken> {
        let line = str::from_utf8(line).map_err(|_| Broken)?;
        let Ok(record) = serde_json::from_str::<Record>(line) else { return pass_over(line) };
        match &*record.kind.text() {
            "call-started" => self.call_started(&record, line),
            "permission-mode" => self.note_settings(&record),
            "progress" => self.subagents_progress(&record),
            "custom-title" | "ai-title" => self.titled(line),
            kind if CONVERSATION.contains(&kind) => self.replay(&record),
            _ => return pass_over(line),
        }
        Ok(())
    }

    fn finish(mut self) -> Memory {
        self.report_lost_calls("");
        self.settle_reply();
        self.report_latest();
        self.report_queued();
        self.memory
    }
}

/// Each release adds notes about the session, which name it and are no link in its chain of
/// messages. Any other record that we cannot read may have held something, and so counts as broken.
fn pass_over(line: &str) -> Result<(), Broken> {
    fields! {
        #[serde(rename_all = "camelCase")]
        struct Any { #[serde(rename = "type")] kind, uuid, session_id }
    }

    let any: Any = serde_json::from_str(line).map_err(|_| Broken)?;
    let kind = any.kind.text();
    let is_note =
        any.session_id.is_present() && !any.uuid.is_present() && !CONVERSATION.contains(&&*kind);
    if is_note || is_bookkeeping(&kind) { Ok(()) } else { Err(Broken) }
}

impl<'a> Replay<'a> {
    pub fn new(whose: TranscriptOf, sink: Sink<'a>) -> Self {
        let (memory, said, usage, started) = Default::default();
        Self { sink, whose, memory, said, usage, started }
    }

    fn replay(&mut self, record: &Record) {
        if record.is_sidechain.is_true() && self.whose != TranscriptOf::Subagent {
            return;
        }
        let inserted: Option<Insertion> = record.attachment.get();
        if inserted.as_ref().is_some_and(|it| it.kind.text() == "model") {
            self.note_settings(record);
        }
        if inserted.as_ref().is_some_and(|it| it.kind.text() != "queued_command") {
            return;
        }
        if record.forked_from.is_present() {
            self.memory.parent = record.forked_from.field("sessionId").string();
            return;
        }
        let time = Time::parse(&record.timestamp.text()).unwrap_or(self.memory.now);
        if let Some(parent) = self.memory.parent.take() {
            self.memory.now = time;
            self.event(Event::Forked { parent: JournalId::new(CLAUDE.name, &parent) });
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
                    ("attachment", _) => inserted.iter().for_each(|it| self.queued_command(it)),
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

    fn call_started(&mut self, record: &Record, line: &str) {
        let Some(id) = record.tool_use_id.string() else { return };
        if self.memory.open_call(&id).is_none() && self.started.len() < OPEN_CALL_LIMIT {
            self.started.push((id, line.to_owned()));
        }
    }

    fn call(&mut self, id: String, name: Field, input: Field) {
        self.started.retain(|(started, _)| *started != id);
        if self.memory.open_call(&id).is_some() {
            return;
        }
        self.report_said();
        let name = name.text().into_owned();
        if let Some(key) = tool::scheduled(&name, input) {
            push_capped(&mut self.memory.scheduled, key);
        }
        let tool = CLAUDE.tools.call(&name, input, &self.memory.cwd);
        let is_unlisted = matches!(tool, Tool::Other { .. });
        self.report(Report::Call { id: id.clone(), agent: None, tool });
        let subject = tool::new_subject(&name, input);
        self.memory.open(OpenCall { id, name, subject, is_unlisted });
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
            let end = result::refusal(&text)
                .or_else(|| is_denied.then(|| CallEnd::with(Outcome::Denied, &*text)))
                .or_else(|| result::failure(&text));
            return end.into_iter().for_each(|it| self.report(it.report(id.clone(), None)));
        }
        let response = Response::of(&call.name, record.tool_use_result);
        // Subagents' records may have only the text that the model was given.
        let is_bare_command =
            matches!(&*call.name, "Bash" | "PowerShell") && !record.tool_use_result.is_present();
        let returned =
            (call.is_unlisted || is_bare_command).then(|| Output::of_result(block.content));
        let end = response.call_end(&call.name, returned);
        if let Some(job) = response.job().filter(|_| end.outcome == Outcome::Backgrounded) {
            push_capped(&mut self.memory.jobs, (job, id.clone()));
        }
        self.report(end.report(id, None));
        response.job_end(&call.name).into_iter().for_each(|end| self.job_ended(end));
        response.events(&call.name, call.subject).into_iter().for_each(|event| self.event(event));
    }

    /// Older releases copy a subagent's records into the session's, to show its progress.
    fn subagents_progress(&mut self, record: &Record) {
        fields! { #[serde(rename_all = "camelCase")] struct Progress { agent_id; message: Record<'a> } }

        let progress =
            (self.whose == TranscriptOf::LoneSession).then(|| record.data.get::<Progress>());
        let Some(Progress { agent_id, message: copy }) = progress.flatten() else { return };
        self.memory.now = Time::parse(&record.timestamp.text()).unwrap_or(self.memory.now);
        for block in &copy.message.content.blocks {
            if self.memory.open_call(&block.tool_use_id.text()).is_some() {
                self.result(&copy, block);
            } else if block.kind.text() == "tool_use" && agent_id.is_present() {
                let (id, name) = (block.id.text().into_owned(), block.name.text().into_owned());
                let tool =
                    CLAUDE.tools.call(&name, block.input, &self.memory.cwd.join(&*copy.cwd.text()));
                if subagents::is_step(&tool) && self.memory.open_call(&id).is_none() {
                    let is_unlisted = matches!(tool, Tool::Other { .. });
                    self.report(Report::Call { id: id.clone(), agent: agent_id.string(), tool });
                    self.memory.open(OpenCall { id, name, subject: None, is_unlisted });
                }
            }
        }
    }

    pub(super) fn job_ended(&mut self, mut end: JobEnd) {
        let started = self.memory.jobs.extract_if(.., |(job, _)| *job == end.job).last();
        end.call = end.call.or(started.map(|(_, call)| call));
        end.reports().for_each(|report| self.report(report));
    }

    /// Reports the started calls whose record was lost, but for those that follow `prompt`.
    pub(super) fn report_lost_calls(&mut self, prompt: &str) {
        for (id, line) in take(&mut self.started) {
            let call: CallStarted = serde_json::from_str(&line).unwrap_or_default();
            if !prompt.is_empty() && call.prompt_uuid.text() == prompt {
                self.started.push((id, line));
            } else {
                self.memory.now = Time::parse(&call.timestamp.text()).unwrap_or(self.memory.now);
                self.call(id, call.name, call.input);
            }
        }
    }

    pub(super) fn report_said(&mut self) {
        if let Some(Said { at, text, .. }) = self.said.take() {
            (self.sink)(at, Report::Event(Event::Said { text }));
        }
    }

    /// Ends the turn if the agent has spoken last, in a release that does not record turns' ends.
    pub(super) fn settle_reply(&mut self) {
        if self.said.as_ref().is_some_and(|said| said.may_be_reply) {
            self.end_turn();
        }
    }

    pub(super) fn end_turn(&mut self) {
        if self.memory.is_turn_open {
            let reply = self.said.take().map(|said| said.text).unwrap_or_default();
            self.close_turn(Event::TurnEnded { reply });
        }
    }

    pub(super) fn report_latest(&mut self) {
        self.report_said();
        if let used @ Some(_) = tokens_used(Field::parse(&take(&mut self.usage))) {
            self.event(Event::Usage { used, window: None });
        }
    }

    pub(super) fn close_turn(&mut self, event: Event) {
        self.report_latest();
        self.event(event);
        self.memory.is_turn_open = false;
        self.started.clear();
    }

    fn note_settings(&mut self, record: &Record) {
        // A note that comes before the first message has no time, and that message repeats it.
        if self.whose == TranscriptOf::Subagent || self.memory.now == Time::default() {
            return;
        }
        // A reply names its model less exactly than the host's note of it, which `--model` takes.
        let model = record.attachment.field("identity").field("modelId").text();
        let mode = record.permission_mode.text();
        let seen = [(MODEL, &*model), (PERMISSION_MODE, &*mode)];
        if let Some(event) = kept_settings::changes(&mut self.memory.settings, &seen) {
            self.event(event);
        }
    }

    /// The host repeats a title as the file grows. One that comes before any message belongs to no
    /// task, and so could not be erased with one.
    fn titled(&mut self, line: &str) {
        let record = Field::parse(line);
        let given = record.field("customTitle").string();
        self.memory.is_named |= given.is_some();
        let made_up = || record.field("aiTitle").string().filter(|_| !self.memory.is_named);
        let Some(title) = given.or_else(made_up) else { return };
        let (text, key) = (Text::short(&title), digest(&[title.as_bytes()], 12));
        let has_begun = self.whose != TranscriptOf::Subagent && self.memory.turn.is_some();
        if has_begun && !text.is_empty() && self.memory.title != key {
            self.memory.title = key;
            self.event(Event::Titled { text });
        }
    }

    /// Follows the agent's `cd`, the branch and the session's settings.
    pub(super) fn enter(&mut self, record: &Record) {
        self.note_settings(record);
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

    pub(super) fn event(&mut self, event: Event) {
        self.report(Report::Event(event));
    }

    pub(super) fn report(&mut self, report: Report) {
        (self.sink)(self.memory.now, report);
    }
}
