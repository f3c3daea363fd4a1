//! Replays a Claude Code transcript as the reports that its hooks give, and what they lack.

use std::mem::take;

use super::NAME;
use super::abridge::{Glance, glance, is_bookkeeping, without_output};
use super::limit::api_error;
use super::memory::{Memory, OPEN_CALL_LIMIT, OpenCall};
use super::prompt::{Submitted, tagged};
use super::record::{Attachment, Block, CallStarted, Content, Fork, Origin, Record, tokens_used};
use super::result::{Ending, INTERRUPTED, Response};
use super::tool::Input;
use crate::hosts::json::{Field, fields};
use crate::hosts::jsonl::{Broken, Reader};
use crate::hosts::{Output, Report};
use crate::model::event::{Event, Outcome};
use crate::model::finding;
use crate::model::id::JournalId;
use crate::model::status::Cause;
use crate::model::text::Text;
use crate::model::time::Time;

/// How the user records begin that only echo what the user ran outside the conversation.
const ECHOES: [&str; 4] = ["<command-name>", "<local-command-", "<bash-", "<user-memory-input>"];
/// The tools whose result says no more than that they worked, however long it is.
const BULKY: [&str; 9] =
    ["Read", "Write", "Edit", "MultiEdit", "NotebookEdit", "Grep", "Glob", "WebFetch", "WebSearch"];

pub struct Replay<'a> {
    sink: &'a mut dyn FnMut(Time, Report),
    memory: Memory,
    /// The turn's latest words and usage, not reported yet.
    said: String,
    usage: String,
    /// The id and line of each started call whose own record has not come. A kill may lose it.
    started: Vec<(String, Vec<u8>)>,
    /// How many of those lines were needed, and proved broken.
    broken: u32,
    /// The end of the command's output that was cut out of the line being read.
    stdout: Option<Output>,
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
                .map(|call| call.name.as_str())
                .filter(|name| *name == "Bash" || name.starts_with("mcp__") || BULKY.contains(name))
                .and_then(|name| without_output(line, name == "Bash")),
            Glance::Other => None,
        };
        let (abridged, stdout) = abridged.unzip();
        self.stdout = stdout.flatten();
        let line = str::from_utf8(abridged.as_deref().unwrap_or(line)).map_err(|_| Broken)?;
        let is_read = |kind: &str| matches!(kind, "user" | "assistant" | "system" | "attachment");
        if let Ok(record) = serde_json::from_str::<Record>(line)
            && is_read(&record.kind.text())
        {
            self.replay(&record);
            return Ok(());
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
        self.report_latest();
        (self.memory, self.broken)
    }
}

impl<'a> Replay<'a> {
    pub fn new(sink: &'a mut dyn FnMut(Time, Report)) -> Self {
        let (memory, said, usage, started, broken, stdout) = Default::default();
        Self { sink, memory, said, usage, started, broken, stdout }
    }

    fn replay(&mut self, record: &Record) {
        if record.is_sidechain.is_true() {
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
        let kind = record.kind.text();
        if kind == "user" {
            return self.user(record, time);
        }
        self.memory.now = time;
        match (&*kind, &*record.subtype.text()) {
            ("assistant", _) => self.assistant(record),
            ("attachment", _) => self.attachment(&record.attachment.or_default()),
            ("system", "compact_boundary") => {
                self.usage.clear();
                self.event(Event::Compacted);
            }
            // A last message may have no text, or no stop reason.
            ("system", "turn_duration") if self.memory.is_turn_open => {
                let reply = Text::long(&take(&mut self.said));
                self.close_turn(Event::TurnEnded { reply });
            }
            _ => {}
        }
    }

    fn user(&mut self, record: &Record, time: Time) {
        let blocks = &record.message.content.blocks;
        if blocks.iter().any(|block| block.tool_use_id.is_present()) {
            self.memory.now = time;
            blocks.iter().for_each(|block| self.result(record, block));
            return self.approval(record.words_on_approval());
        }
        let text = record.message.content.text();
        if let Some(name) = self.memory.command.take()
            && text.starts_with("Base directory for this skill:")
        {
            return self.event(Event::SkillLoaded { name });
        }
        let is_echo = ECHOES.iter().any(|opening| text.starts_with(opening));
        if is_echo || record.is_meta.is_true() || record.is_compact_summary.is_true() {
            return;
        }
        if text.starts_with(INTERRUPTED) {
            self.memory.now = time;
            let (cause, message) = (Cause::User, Text::default());
            return self.close_turn(Event::TurnBroke { cause, message, resets_at: None });
        }
        self.enter(record);
        self.report_lost_calls(&record.uuid.text());
        self.report_latest();
        self.memory.now = time;
        self.memory.is_turn_open = true;
        match record.plan_content.string() {
            Some(plan) => self.plan_after_clear(&plan, record),
            None => self.prompt(&text, record),
        }
    }

    fn prompt(&mut self, text: &str, record: &Record) {
        let command =
            tagged(text, "command-name").filter(|_| text.starts_with("<command-message>"));
        let arguments = || tagged(text, "command-args").unwrap_or_default();
        let typed = command.map(|name| format!("{name} {}", arguments()));
        self.memory.command = command.map(|name| Text::short(name.trim_start_matches('/')));
        if let Some(mode) = record.permission_mode.string() {
            self.memory.planning = mode == "plan";
        }
        self.memory.turn = record.prompt_id.string().or_else(|| record.uuid.string());
        // The hook fires as a prompt is typed, and names the turn that was running then.
        let was_queued = record.prompt_source.text() == "queued";
        let typed_in = self.memory.answered_turn.clone().filter(|_| was_queued);
        let turn = typed_in.or_else(|| self.memory.turn.clone());
        self.submit(typed.as_deref().unwrap_or(text), turn, is_from_host(record.origin));
        if let Some(turn) = self.memory.turn.clone().filter(|_| record.uuid.is_present()) {
            let parent = record.parent_uuid.string().unwrap_or_else(|| "root".to_owned());
            self.event(Event::Lineage { turn, parent });
        }
    }

    fn plan_after_clear(&mut self, plan: &str, record: &Record) {
        self.event(Event::PlanAccepted { plan: Text::long(plan) });
        self.approval(record.plan_feedback.string());
    }

    fn approval(&mut self, words: Option<String>) {
        if let Some(words) = words {
            let question = Text::short("Do you want to proceed?");
            self.event(Event::Answered { question, answer: Text::user(&words) });
        }
    }

    /// A prompt that came while the agent worked.
    fn attachment(&mut self, attachment: &Attachment) {
        if attachment.kind.text() == "queued_command" {
            let by_host = attachment.is_meta.is_true() || is_from_host(attachment.origin);
            let prompt: Content = attachment.prompt.or_default();
            self.submit(&prompt.text(), self.memory.turn.clone(), by_host);
        }
    }

    fn submit(&mut self, text: &str, turn: Option<String>, by_host: bool) {
        let submitted = Submitted { text, turn, planning: self.memory.planning, by_host };
        submitted.reports().into_iter().for_each(|report| self.report(report));
    }

    fn assistant(&mut self, record: &Record) {
        let message = &record.message;
        let text = message.content.text();
        self.memory.answered_turn.clone_from(&self.memory.turn);
        if record.is_api_error_message.is_true() {
            return self.close_turn(api_error(&record.error.text(), &text, self.memory.now));
        }
        if message.model.text() == "<synthetic>" {
            return;
        }
        self.enter(record);
        message.usage.json().clone_into(&mut self.usage);
        if !text.trim().is_empty() {
            if matches!(&*message.stop_reason.text(), "end_turn" | "stop_sequence") {
                return self.close_turn(Event::TurnEnded { reply: Text::long(&text) });
            }
            let earlier = std::mem::replace(&mut self.said, text.into_owned());
            if finding::may_be_in(&earlier) {
                self.event(Event::Said { text: Text::long(&earlier) });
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
        let (name, input) = (name.text().into_owned(), input.or_default::<Input>());
        let tool = input.tool(&name, &self.memory.cwd);
        self.report(Report::Call { id: id.clone(), agent: None, tool });
        let subject = input.subject.string().map(|subject| Text::short(&subject));
        self.memory.open(OpenCall { id, name, subject });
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
        let ending = response.ending(&call.name, self.stdout.take());
        self.report(ending.report(id, None));
        response.events(&call.name, call.subject).into_iter().for_each(|event| self.event(event));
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

    fn report_latest(&mut self) {
        let said = take(&mut self.said);
        if !said.is_empty() {
            self.event(Event::Said { text: Text::long(&said) });
        }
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

    /// Follows the agent's `cd`.
    fn enter(&mut self, record: &Record) {
        let cwd = record.cwd.text();
        if !cwd.is_empty() && self.memory.cwd.as_os_str() != &*cwd {
            self.memory.cwd = cwd.into_owned().into();
        }
    }

    fn event(&mut self, event: Event) {
        self.report(Report::Event(event));
    }

    fn report(&mut self, report: Report) {
        (self.sink)(self.memory.now, report);
    }
}

fn is_from_host(origin: Field) -> bool {
    origin.or_default::<Origin>().kind.string().is_some_and(|kind| kind != "human")
}
