//! Replays a Codex transcript as the reports that its hooks give, and what they lack.

use std::mem::take;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::calls::Calls;
use super::earlier_part;
use super::item::Item;
use super::record::{Payload, Record, text_of};
use crate::hosts::codex::{APPROVAL, CODEX, SANDBOX, prompt};
use crate::hosts::history::jsonl::{self, Broken, RecordReader};
use crate::hosts::history::{Sink, attachment, subagents};
use crate::hosts::json::{Field, fields};
use crate::hosts::kept_settings::{self, MODEL};
use crate::hosts::{Report, Tool, Transcript};
use crate::model::event::{Event, SessionSettings};
use crate::model::id::JournalId;
use crate::model::status::Cause;
use crate::model::text::Text;
use crate::model::time::Time;

/// How many turns back a rewind is followed, and through how many files.
const REWIND_LIMIT: usize = 64;

/// How the line begins that the host puts above a summary.
const SUMMARY_PREAMBLE: &str = "Another language model started to solve this problem";

/// What is carried from one read to the next.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Memory {
    now: Time,
    cwd: PathBuf,
    /// The ids of the latest turns.
    turns: Vec<String>,
    /// The host also counts a compaction or the user's own command as a turn. We do not.
    is_turn_open: bool,
    planning: bool,
    settings: SessionSettings,
    plan: Option<Text>,
    resets_at: Option<Time>,
    calls: Calls,
}

pub struct Replay<'a> {
    transcript: &'a Transcript,
    sink: Sink<'a>,
    memory: Memory,
    /// The agent's latest words. They are held until a later record shows whether they end the
    /// turn.
    said: Option<(Time, Text)>,
    /// The latest usage, not reported yet.
    usage: Option<Event>,
    /// The images of the prompt whose own record comes next.
    images: Vec<Report>,
    /// A subagent's transcript begins with copies of its parent's records. This holds the
    /// subagent's id until they are past.
    copying_for: Option<&'a str>,
    /// The files that rewinds have left, which are replayed before this one.
    earlier_parts: Vec<PathBuf>,
    broken_in_parts: u32,
}

impl RecordReader for Replay<'_> {
    type Memory = Memory;

    fn recall(&mut self, memory: Memory) {
        self.memory = memory;
    }

    fn record(&mut self, line: &[u8]) -> Result<(), Broken> {
        Record::parse(line).map(|record| self.replay(&record)).ok_or(Broken)
    }

    fn broken_elsewhere(&self) -> u32 {
        self.broken_in_parts
    }

    fn finish(mut self) -> Memory {
        self.report_latest();
        // A prompt's hook starts a read, which may fall between its images and its own record.
        take(&mut self.images).into_iter().for_each(|image| self.report(image));
        self.memory
    }
}

impl<'a> Replay<'a> {
    pub fn new(transcript: &'a Transcript, sink: Sink<'a>) -> Self {
        let (memory, said, usage, images, copying_for, earlier_parts, broken_in_parts) =
            Default::default();
        Self {
            transcript,
            sink,
            memory,
            said,
            usage,
            images,
            copying_for,
            earlier_parts,
            broken_in_parts,
        }
    }

    pub fn of_subagent(transcript: &'a Transcript, sink: Sink<'a>) -> Self {
        Self { copying_for: Some(&transcript.session), ..Self::new(transcript, sink) }
    }

    fn replay(&mut self, record: &Record) {
        let (kind, payload) = (record.kind(), &record.payload);
        if let Some(thread) = self.copying_for {
            // Ids begin with their time, so the subagent's own turns sort after its thread.
            if kind != "task_started" || *payload.turn_id.text() < *thread {
                return;
            }
            self.copying_for = None;
        }
        let read: fn(&mut Self, &Payload) = match &*kind {
            "session_meta" => Self::meta,
            "task_started" | "turn_context" => Self::turn_context,
            "item_completed" => Self::item,
            "message" => Self::model_input,
            "custom_tool_call" | "function_call" => Self::request,
            "custom_tool_call_output" | "function_call_output" => {
                |this, response| this.memory.calls.output(response, &this.memory.cwd)
            }
            "token_count" => {
                (self.usage, self.memory.resets_at) = (payload.usage(), payload.resets_at());
                return;
            }
            "compacted" => Self::compacted,
            "task_complete" => Self::turn_complete,
            "turn_aborted" => Self::turn_aborted,
            // Releases that record no items have these instead.
            "user_message" => |this, it| this.prompt(&it.message.text(), None),
            "agent_message" => |this, it| this.says(&it.message.text()),
            "patch_apply_end" | "mcp_tool_call_end" => {
                |this, it| this.call_ended(&Item::of_older_event(it), None, None)
            }
            "sub_agent_activity" => |this, it| this.subagent(it.agent_thread_id.string()),
            "thread_rolled_back" => Self::rolled_back,
            _ => return,
        };
        self.memory.now = Time::parse(&record.timestamp.text()).unwrap_or(self.memory.now);
        read(self, payload);
        self.report_calls();
    }

    fn request(&mut self, request: &Payload) {
        self.report_said();
        self.memory.is_turn_open = true;
        self.memory.calls.request(request, &self.memory.cwd);
    }

    fn meta(&mut self, meta: &Payload) {
        fields! { struct Base { thread_id, end_ordinal_exclusive } }

        let now = self.memory.now;
        let base: Base = meta.history_base.or_default();
        let part = base.thread_id.string().and_then(|id| earlier_part(self.transcript, &id));
        let is_new = |part: &PathBuf| {
            *part != self.transcript.path
                && !self.earlier_parts.contains(part)
                && self.earlier_parts.len() < REWIND_LIMIT
        };
        if let Some(part) = part.filter(is_new) {
            let rewound = self.replay_part(part, base.end_ordinal_exclusive.or_default());
            self.memory.now = now;
            rewound.into_iter().for_each(|turn| self.event(Event::Rewound { turn }));
        } else if let Some(parent) = meta.forked_from_id.string() {
            self.event(Event::Forked { parent: JournalId::new(CODEX.name, &parent) });
        }
        self.memory.cwd = meta.cwd.text().as_ref().into();
        if let Some(branch) = meta.git.field("branch").string() {
            self.event(Event::OnBranch { name: Text::short(&branch) });
        }
    }

    /// Replays the records before `end` in the file that a rewind left, and gives the next turn.
    fn replay_part(&mut self, part: PathBuf, end: u64) -> Option<String> {
        self.earlier_parts.push(part.clone());
        let rewound = jsonl::find(&part, |line| {
            let Some(record) = Record::parse(line) else {
                self.broken_in_parts += 1;
                return None;
            };
            if record.ordinal.get::<u64>()? >= end {
                return record.payload.turn_id.string();
            }
            self.replay(&record);
            None
        });
        self.report_latest();
        rewound
    }

    fn rolled_back(&mut self, turn: &Payload) {
        let turns = &mut self.memory.turns;
        let kept = turns.len().saturating_sub(turn.num_turns.or_default());
        let first = turns.drain(kept..).next();
        first.into_iter().for_each(|turn| self.event(Event::Rewound { turn }));
    }

    fn turn_context(&mut self, turn: &Payload) {
        let memory = &mut self.memory;
        if let Some(cwd) = turn.cwd.string() {
            memory.cwd = cwd.into();
        }
        if let Some(id) = turn.turn_id.string().filter(|id| memory.turns.last() != Some(id)) {
            memory.turns.drain(..memory.turns.len().saturating_sub(REWIND_LIMIT));
            memory.turns.push(id);
            memory.planning = turn.is_planning();
        }
        let [model, approval, sandbox] =
            [turn.model, turn.approval_policy, turn.sandbox_policy.field("type")].map(Field::text);
        let seen = [(MODEL, &*model), (APPROVAL, &*approval), (SANDBOX, &*sandbox)];
        if let Some(event) = kept_settings::changes(&mut memory.settings, &seen) {
            self.event(event);
        }
    }

    fn item(&mut self, completed: &Payload) {
        let (item, turn): (Item, _) = (completed.item.or_default(), completed.turn_id.string());
        match &*item.kind.text() {
            "UserMessage" => self.prompt(&text_of(item.content), turn),
            "AgentMessage" => self.says(&text_of(item.content)),
            "SubAgentActivity" => self.subagent(item.agent_thread_id.string()),
            "Plan" => {
                let (id, text) = (item.id.text().into_owned(), item.text.text().into_owned());
                self.memory.plan = Some(Text::user(&text));
                self.report(Report::Call { id, agent: None, tool: Tool::Plan { text } });
            }
            _ => {
                let began = completed.started_at_ms.get::<i64>();
                self.call_ended(&item, began.map(|ms| Time(ms.saturating_mul(1000))), turn);
            }
        }
    }

    fn subagent(&mut self, id: Option<String>) {
        id.into_iter().for_each(|id| self.report(subagents::mention(id)));
    }

    fn call_ended(&mut self, item: &Item, began: Option<Time>, turn: Option<String>) {
        let Some(tool) = item.tool(&self.memory.cwd) else { return };
        let (id, end) = (item.id.text().into_owned(), item.end());
        let briefed = prompt::printed_brief(&tool, &end.output, turn);
        let lacks_start = self.memory.calls.lacks_start(&id, &tool, &end);
        self.memory.calls.ended(id.clone(), &tool, end);
        self.memory.calls.reports.extend(briefed);
        // A command that ends after its turn does not open it again.
        if lacks_start && self.memory.is_turn_open {
            let call = Report::Call { id, agent: None, tool };
            (self.sink)(began.unwrap_or(self.memory.now).min(self.memory.now), call);
        }
    }

    fn says(&mut self, text: &str) {
        if !text.trim().is_empty() {
            self.report_said();
            self.said = Some((self.memory.now, Text::long(text)));
        }
    }

    fn report_said(&mut self) {
        if let Some((at, text)) = self.said.take() {
            (self.sink)(at, Report::Event(Event::Said { text }));
        }
    }

    fn prompt(&mut self, text: &str, turn: Option<String>) {
        self.report_latest();
        let memory = &mut self.memory;
        let (turn, plan) = (turn.or_else(|| memory.turns.last().cloned()), memory.plan.take());
        memory.is_turn_open = true;
        prompt::reports(text, turn, memory.planning, || plan)
            .into_iter()
            .chain(take(&mut self.images))
            .for_each(|it| self.report(it));
    }

    /// A message as the model got it. Only here are a skill's name and an image's content.
    fn model_input(&mut self, message: &Payload) {
        fields! { struct Part { text, image_url } }

        let parts: Vec<Part> = message.content.items().collect();
        let of_user = parts.iter().filter(|_| message.role.text() == "user");
        self.images = of_user.filter_map(|it| attachment::of_url(&it.image_url.text())).collect();
        let text = parts.first().map(|part| part.text.text()).unwrap_or_default();
        let name =
            text.strip_prefix("<skill>\n<name>").and_then(|it| Some(it.split_once("</name>")?.0));
        if let Some(name) = name.filter(|name| *name != "rethread") {
            self.event(Event::SkillLoaded { name: Text::short(name) });
        }
    }

    fn compacted(&mut self, turn: &Payload) {
        self.report_said();
        self.usage = None;
        self.event(Event::Compacted);
        // Where the service compacts, the summary is encrypted and the message is empty.
        let message = turn.message.text();
        let summary = match message.strip_prefix(SUMMARY_PREAMBLE) {
            Some(rest) => rest.split_once('\n').unwrap_or_default().1,
            None => &message,
        };
        if !summary.trim().is_empty() {
            self.event(Event::Summarised { text: Text::user(summary) });
        }
    }

    fn turn_complete(&mut self, turn: &Payload) {
        if turn.error.is_present() {
            self.report_latest();
        }
        if let Some(broken_turn) = turn.broken_turn(self.memory.resets_at, self.memory.now) {
            self.close_turn(broken_turn);
        } else if self.memory.is_turn_open {
            let message = turn.last_agent_message.string().map(|it| Text::long(&it));
            self.said.take_if(|(_, said)| message.as_ref() == Some(said));
            let reply = message.or_else(|| self.memory.plan.clone()).unwrap_or_default();
            self.close_turn(Event::TurnEnded { reply });
        }
    }

    fn turn_aborted(&mut self, turn: &Payload) {
        let reason = turn.reason.text();
        let cause = if reason.contains("limit") { Cause::Limit } else { Cause::User };
        self.close_turn(Event::TurnBroke { cause, message: Text::default(), resets_at: None });
    }

    fn close_turn(&mut self, event: Event) {
        self.report_latest();
        self.memory.calls.end_turn(matches!(event, Event::TurnEnded { .. }));
        self.report_calls();
        self.event(event);
        self.memory.is_turn_open = false;
    }

    fn report_latest(&mut self) {
        self.report_said();
        self.usage.take().into_iter().for_each(|usage| self.event(usage));
        self.memory.calls.read_script(&self.memory.cwd);
        self.report_calls();
    }

    fn report_calls(&mut self) {
        take(&mut self.memory.calls.reports).into_iter().for_each(|report| self.report(report));
    }

    fn event(&mut self, event: Event) {
        self.report(Report::Event(event));
    }

    fn report(&mut self, report: Report) {
        (self.sink)(self.memory.now, report);
    }
}
