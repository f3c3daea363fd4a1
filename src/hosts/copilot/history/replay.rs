//! Replays a Copilot CLI transcript. A subagent's records are among the session's own.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::record::Record;
use crate::hosts::copilot::tool::{self, TOOLS, Trailer};
use crate::hosts::copilot::{MODE, prompt, todos};
use crate::hosts::headless::Fault;
use crate::hosts::history::Sink;
use crate::hosts::history::jsonl::{Broken, RecordReader};
use crate::hosts::kept_settings::{self, MODEL};
use crate::hosts::report::stopped_by_user;
use crate::hosts::tools::CallEnd;
use crate::hosts::{Report, Tool, UNNAMED_CALL};
use crate::model::event::{Event, Outcome, SessionSettings};
use crate::model::status::Cause;
use crate::model::text::Text;
use crate::model::time::Time;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Memory {
    now: Time,
    settings: SessionSettings,
    /// When hooks were given the prompt that comes next. They may have taken long over it.
    submitted_at: Option<Time>,
    calls: BTreeMap<String, OpenCall>,
    /// For each shell whose command goes on, the call that started it.
    running: BTreeMap<String, String>,
    /// Each subagent's latest words.
    reports: BTreeMap<String, Text>,
}

/// As much of a call as its result is read by.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct OpenCall {
    is_command: bool,
    is_unlisted: bool,
    reads_a_shell: bool,
    changes_stored_todos: bool,
    question: Option<Text>,
    effect: Option<Event>,
}

pub struct Replay<'a> {
    path: &'a Path,
    cwd: PathBuf,
    sink: Sink<'a>,
    memory: Memory,
}

impl<'a> Replay<'a> {
    pub fn new(path: &'a Path, cwd: PathBuf, sink: Sink<'a>) -> Self {
        Self { path, cwd, sink, memory: Memory::default() }
    }

    fn report(&mut self, report: Report) {
        (self.sink)(self.memory.now, report);
    }

    fn events(&mut self, events: impl IntoIterator<Item = Event>) {
        events.into_iter().for_each(|event| self.report(Report::Event(event)));
    }

    fn note_setting(&mut self, name: &str, value: &str) {
        let change = kept_settings::changes(&mut self.memory.settings, &[(name, value)]);
        self.events(change);
    }

    fn of_session(&mut self, kind: &str, record: &Record) {
        let data = &record.data;
        match kind {
            "hook.start" if data.hook_type.text() == "userPromptSubmitted" => {
                self.memory.submitted_at = Some(self.memory.now);
            }
            "user.message" => self.prompt(record),
            "assistant.message" => {
                self.note_setting(MODEL, &data.model.text());
                let text = Text::long(&data.content.text());
                match record.is_reply() {
                    true => self.events([Event::TurnEnded { reply: text }]),
                    false => self.events((!text.is_empty()).then_some(Event::Said { text })),
                }
            }
            "session.usage_record" if data.usage.field("initiator").text() != "sub-agent" => {
                let [used, window] =
                    ["inputTokens", "maxPromptTokens"].map(|key| data.usage.field(key).get());
                self.events([Event::Usage { used, window }]);
            }
            "session.compaction_complete" if data.success.is_true() => {
                let summary = data.summary_content.string();
                self.events([Event::Compacted]);
                self.events(summary.map(|it| Event::Summarised { text: Text::user(&it) }));
            }
            "abort" => self.events([stopped_by_user()]),
            "session.error" => {
                let cause =
                    if record.fault() == Fault::Limit { Cause::Limit } else { Cause::Error };
                let message = Text::short(&data.message.text());
                self.events([Event::TurnBroke { cause, message, resets_at: None }]);
            }
            _ => {}
        }
    }

    fn of_subagent(&mut self, kind: &str, id: String, record: &Record) {
        match kind {
            "subagent.started" => {
                let kind = Text::short(&record.data.agent_name.text());
                self.events([Event::SubagentStarted { id, kind }]);
            }
            "assistant.message" => {
                self.memory.reports.insert(id, Text::long(&record.data.content.text()));
            }
            "subagent.completed" | "subagent.failed" => {
                let reply = self.memory.reports.remove(&id).unwrap_or_default();
                self.events([Event::SubagentEnded { id, reply }]);
            }
            _ => {}
        }
    }

    fn prompt(&mut self, record: &Record) {
        let data = &record.data;
        let submitted_at = self.memory.submitted_at.take();
        let source = data.source.text();
        // The host also writes in the user's role, to load a skill or to keep the agent going.
        if ["skill-", "agent-", "system"].iter().any(|it| source.starts_with(it))
            || data.is_autopilot_continuation.is_true()
        {
            return;
        }
        let (typed, sent) = (data.content.text(), data.transformed_content.text());
        // A prompt that hooks have seen must read as it did to them, to be known as the same.
        let text = submitted_at.and_then(|_| prompt::expanded_skill(&sent)).unwrap_or(&typed);
        let (at, mode) = (submitted_at.unwrap_or(self.memory.now), data.agent_mode.text());
        for report in prompt::reports(text, data.interaction_id.string(), mode == "plan") {
            (self.sink)(at, report);
        }
        self.note_setting(MODE, &mode);
    }

    fn call(&mut self, id: String, record: &Record) {
        let (name, input) = (record.data.tool_name.text(), record.data.arguments);
        let tool = TOOLS.call(&name, input, &self.cwd);
        let open = OpenCall {
            is_command: matches!(tool, Tool::Shell { .. }),
            is_unlisted: matches!(tool, Tool::Other { .. }),
            reads_a_shell: name == "read_bash",
            changes_stored_todos: todos::are_queried(&name, input),
            question: match &tool {
                Tool::Question { text } => Some(Text::long(text)),
                _ => None,
            },
            effect: TOOLS.effect(&name, input).or_else(|| todos::listed(&name, input)),
        };
        self.memory.calls.insert(id.clone(), open);
        self.report(Report::Call { id, agent: record.agent_id.string(), tool });
    }

    fn result(&mut self, id: String, record: &Record) {
        let (data, call) = (&record.data, self.memory.calls.remove(&id));
        let Some(call) = call else { return };
        if !data.success.is_true() {
            let outcome = match &*data.error.field("code").text() {
                "denied" => Outcome::Denied,
                "rejected" => return self.report(CallEnd::of(Outcome::Rejected).report(id, None)),
                _ if data.error.is_present() => Outcome::Failed,
                _ => Outcome::Ran,
            };
            let end = CallEnd::with(outcome, data.error.field("message").text());
            return self.report(end.report(id, None));
        }
        let text = record.returned();
        let end = match data.shell_execution.field("exitCode").get() {
            exit @ Some(_) => CallEnd::by_exit(exit, tool::command_end(&text).output),
            None if call.is_command => tool::command_end(&text),
            None => tool::other_end(call.is_unlisted, &text),
        };
        self.report(end.report(id.clone(), None));
        if let Some(trailer @ Trailer { shell: Some(shell), .. }) = Trailer::of(&text) {
            if call.is_command && trailer.goes_on {
                self.memory.running.insert(shell.to_owned(), id);
            } else if call.reads_a_shell
                && trailer.exit.is_some()
                && let Some(id) = self.memory.running.remove(shell)
            {
                self.report(trailer.end().report(id, None));
            }
        }
        self.events(call.question.and_then(|question| tool::answer(question, &text)));
        if !record.agent_id.is_present() {
            self.events(call.changes_stored_todos.then(|| todos::stored(self.path)).flatten());
            self.events(call.effect);
        }
    }
}

impl RecordReader for Replay<'_> {
    type Memory = Memory;

    fn recall(&mut self, memory: Memory) {
        self.memory = memory;
    }

    fn record(&mut self, line: &[u8]) -> Result<(), Broken> {
        let record = Record::parse(line).ok_or(Broken)?;
        self.memory.now = Time::parse(&record.timestamp.text()).unwrap_or(self.memory.now);
        // Hooks are not given these ids.
        let call = || format!("{UNNAMED_CALL}{}", record.data.tool_call_id.text());
        match (&*record.kind.text(), record.agent_id.string()) {
            ("tool.execution_start", _) => self.call(call(), &record),
            ("tool.execution_complete", _) => self.result(call(), &record),
            (kind, Some(agent)) => self.of_subagent(kind, agent, &record),
            (kind, None) => self.of_session(kind, &record),
        }
        Ok(())
    }

    fn finish(self) -> Memory {
        self.memory
    }
}
