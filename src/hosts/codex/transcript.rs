//! Replays a Codex transcript as the reports that its hooks give, and what they lack.

use std::mem::take;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::calls::Calls;
use super::item::{self, Completed, Ending, Item};
use super::record::{Meta, TokenCount, Turn, head, payload, text_of};
use super::{NAME, home, prompt};
use crate::hosts::json::fields;
use crate::hosts::jsonl::{self, Broken, Reader};
use crate::hosts::skim::{patterns, word};
use crate::hosts::{Report, Tool, Transcript, attachment, subagents};
use crate::model::event::Event;
use crate::model::id::JournalId;
use crate::model::status::Cause;
use crate::model::text::Text;
use crate::model::time::Time;

/// How many turns back a rewind is followed, and through how many files.
const REWIND_LIMIT: usize = 64;

/// How the line begins that the host puts above a summary.
const SUMMARY_PREAMBLE: &str = "Another language model started to solve this problem";

patterns! {
    SKILL = r#""text":"<skill>\n<name>"#;
    IMAGE = r#""input_image""#;
    USERS = r#""role":"user""#;
}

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
    plan: Option<Text>,
    resets_at: Option<Time>,
    calls: Calls,
}

pub struct Replay<'a> {
    transcript: &'a Transcript,
    sink: &'a mut dyn FnMut(Time, Report),
    memory: Memory,
    /// The agent's latest words, until it shows whether they end the turn.
    said: Option<(Time, Text)>,
    /// The line with the latest usage, not reported yet.
    usage: Vec<u8>,
    /// The images of the prompt whose own record comes next.
    images: Vec<Report>,
    /// In a subagent's transcript, its id, for as long as the records are copies of its parent's.
    copying_for: Option<&'a str>,
    earlier_parts: Vec<PathBuf>,
    /// How many lines proved broken that [`Reader::record`] could not tell of.
    broken: u32,
}

impl Reader for Replay<'_> {
    type Memory = Memory;

    fn recall(&mut self, memory: Memory) {
        self.memory = memory;
    }

    fn record(&mut self, line: &[u8]) -> Result<(), Broken> {
        let head = head(line)?;
        if let Some(thread) = self.copying_for {
            // Ids begin with their time, so the subagent's own turns sort after its thread.
            if head.kind != "task_started" || *payload::<Turn>(line)?.turn_id.text() < *thread {
                return Ok(());
            }
            self.copying_for = None;
        }
        let read: fn(&mut Self, &[u8]) -> Result<(), Broken> = match &*head.kind {
            "session_meta" => Self::meta,
            "task_started" | "turn_context" => Self::turn_context,
            "item_completed" => Self::item,
            "message" => Self::model_input,
            "custom_tool_call" | "function_call" => |this, line| {
                this.report_said();
                this.memory.is_turn_open = true;
                this.memory.calls.request(line, &this.memory.cwd)
            },
            "custom_tool_call_output" | "function_call_output" => {
                |this, line| this.memory.calls.output(line, &this.memory.cwd)
            }
            "token_count" => {
                line.clone_into(&mut self.usage);
                return Ok(());
            }
            "compacted" => Self::compacted,
            "task_complete" => Self::turn_complete,
            "turn_aborted" => Self::turn_aborted,
            // Releases that record no items have these instead.
            "user_message" | "agent_message" => Self::plain_message,
            "patch_apply_end" | "mcp_tool_call_end" => Self::plain_call,
            "sub_agent_activity" => |this, line| payload(line).map(|it| this.subagent(&it)),
            "thread_rolled_back" => Self::rolled_back,
            _ => return Ok(()),
        };
        self.memory.now = Time::parse(&head.timestamp).unwrap_or(self.memory.now);
        let result = read(self, line);
        self.report_calls();
        result
    }

    fn finish(mut self) -> (Memory, u32) {
        self.report_latest();
        // A prompt's hook starts a read, which may fall between its images and its own record.
        take(&mut self.images).into_iter().for_each(|image| self.report(image));
        let broken = self.broken + self.memory.calls.broken;
        (self.memory, broken)
    }
}

impl<'a> Replay<'a> {
    pub fn new(transcript: &'a Transcript, sink: &'a mut dyn FnMut(Time, Report)) -> Self {
        let (memory, said, usage, images, copying_for, earlier_parts, broken) = Default::default();
        Self { transcript, sink, memory, said, usage, images, copying_for, earlier_parts, broken }
    }

    pub fn of_subagent(transcript: &'a Transcript, sink: &'a mut dyn FnMut(Time, Report)) -> Self {
        Self { copying_for: Some(&transcript.session), ..Self::new(transcript, sink) }
    }

    fn meta(&mut self, line: &[u8]) -> Result<(), Broken> {
        fields! { struct Base { thread_id, end_ordinal_exclusive } }
        fields! { struct Git { branch } }

        let (meta, now): (Meta, _) = (payload(line)?, self.memory.now);
        let base: Base = meta.history_base.or_default();
        let part = base.thread_id.string().and_then(|id| home::earlier_part(self.transcript, &id));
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
            self.event(Event::Forked { parent: JournalId::new(NAME, &parent) });
        }
        self.memory.cwd = meta.cwd.text().as_ref().into();
        if let Some(branch) = meta.git.or_default::<Git>().branch.string() {
            self.event(Event::OnBranch { name: Text::short(&branch) });
        }
        Ok(())
    }

    /// Replays the records before `end` in the file that a rewind left, and gives the next turn.
    fn replay_part(&mut self, part: PathBuf, end: u64) -> Option<String> {
        fields! { struct Line { ordinal } }

        self.earlier_parts.push(part.clone());
        let rewound = jsonl::find(&part, |line| {
            let read = match serde_json::from_slice(line).map(|it: Line| it.ordinal.get::<u64>()) {
                Ok(ordinal) if ordinal? < end => self.record(line),
                Ok(_) => return payload::<Turn>(line).ok()?.turn_id.string(),
                Err(_) => Err(Broken),
            };
            self.broken += u32::from(read.is_err());
            None
        });
        self.report_latest();
        rewound
    }

    fn rolled_back(&mut self, line: &[u8]) -> Result<(), Broken> {
        let turns = &mut self.memory.turns;
        let kept = turns.len().saturating_sub(payload::<Turn>(line)?.num_turns.or_default());
        let first = turns.drain(kept..).next();
        first.into_iter().for_each(|turn| self.event(Event::Rewound { turn }));
        Ok(())
    }

    fn turn_context(&mut self, line: &[u8]) -> Result<(), Broken> {
        let (turn, memory): (Turn, _) = (payload(line)?, &mut self.memory);
        if let Some(cwd) = turn.cwd.string() {
            memory.cwd = cwd.into();
        }
        if let Some(id) = turn.turn_id.string().filter(|id| memory.turns.last() != Some(id)) {
            memory.turns.drain(..memory.turns.len().saturating_sub(REWIND_LIMIT));
            memory.turns.push(id);
            memory.planning = turn.is_planning();
        }
        Ok(())
    }

    fn item(&mut self, line: &[u8]) -> Result<(), Broken> {
        let (line, output) = item::abridge(line);
        let Completed { item, turn_id, started_at_ms } = payload(&line)?;
        match &*item.kind.text() {
            "UserMessage" => self.prompt(&text_of(item.content), turn_id.string()),
            "AgentMessage" => self.says(&text_of(item.content)),
            "SubAgentActivity" => self.subagent(&item),
            "Plan" => {
                let (id, text) = (item.id.text().into_owned(), item.text.text().into_owned());
                self.memory.plan = Some(Text::user(&text));
                self.report(Report::Call { id, agent: None, tool: Tool::Plan { text } });
            }
            _ => {
                let Some(tool) = item.tool(&self.memory.cwd) else { return Ok(()) };
                let (id, ending) = (item.id.text().into_owned(), item.ending(output));
                let briefed = prompt::printed_brief(&tool, &ending.output, turn_id.string());
                let began = started_at_ms.get::<i64>().map(|ms| Time(ms.saturating_mul(1000)));
                self.call_ended(id, tool, ending, began);
                self.memory.calls.reports.extend(briefed);
            }
        }
        Ok(())
    }

    fn subagent(&mut self, activity: &Item) {
        activity
            .agent_thread_id
            .string()
            .into_iter()
            .for_each(|id| self.report(subagents::mention(id)));
    }

    fn plain_call(&mut self, line: &[u8]) -> Result<(), Broken> {
        let item = Item::of_older_event(line)?;
        if let Some(tool) = item.tool(&self.memory.cwd) {
            self.call_ended(item.id.text().into_owned(), tool, item.ending(None), None);
        }
        Ok(())
    }

    fn call_ended(&mut self, id: String, tool: Tool, ending: Ending, began: Option<Time>) {
        let lacks_start = self.memory.calls.lacks_start(&id, &tool, &ending);
        self.memory.calls.ended(id.clone(), &tool, ending);
        // A command that ends after its turn does not open it again.
        if lacks_start && self.memory.is_turn_open {
            let call = Report::Call { id, agent: None, tool };
            (self.sink)(began.unwrap_or(self.memory.now).min(self.memory.now), call);
        }
    }

    fn plain_message(&mut self, line: &[u8]) -> Result<(), Broken> {
        let text = payload::<Turn>(line)?.message.text();
        if head(line)?.kind == "user_message" {
            self.prompt(&text, None);
        } else {
            self.says(&text);
        }
        Ok(())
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
    fn model_input(&mut self, line: &[u8]) -> Result<(), Broken> {
        fields! { struct Part { image_url } }
        fields! { struct Message { ; content: Vec<Part<'a>> } }

        let head = &line[..line.len().min(512)];
        self.images.clear();
        if USERS.find(head).is_some() && IMAGE.find(line).is_some() {
            let parts = payload::<Message>(line)?.content;
            self.images
                .extend(parts.iter().filter_map(|it| attachment::of_url(&it.image_url.text())));
        }
        let name = SKILL.find(head).and_then(|at| word(&line[at + SKILL.needle().len()..]));
        let name = name.and_then(|rest| Some(rest.split_once("</name>")?.0));
        if let Some(name) = name.filter(|name| *name != "rethread") {
            self.event(Event::SkillLoaded { name: Text::short(name) });
        }
        Ok(())
    }

    fn compacted(&mut self, line: &[u8]) -> Result<(), Broken> {
        self.report_said();
        self.usage.clear();
        self.event(Event::Compacted);
        // Where the service compacts, the summary is encrypted and the message is empty.
        let message = payload::<Turn>(line)?.message.text();
        let summary = match message.strip_prefix(SUMMARY_PREAMBLE) {
            Some(rest) => rest.split_once('\n').unwrap_or_default().1,
            None => &message,
        };
        if !summary.trim().is_empty() {
            self.event(Event::Summarised { text: Text::user(summary) });
        }
        Ok(())
    }

    fn turn_complete(&mut self, line: &[u8]) -> Result<(), Broken> {
        let turn: Turn = payload(line)?;
        if turn.error.is_present() {
            self.report_latest();
        }
        if let Some(breakage) = turn.breakage(self.memory.resets_at, self.memory.now) {
            self.close_turn(breakage);
        } else if self.memory.is_turn_open {
            let message = turn.last_agent_message.string().map(|it| Text::long(&it));
            self.said.take_if(|(_, said)| message.as_ref() == Some(said));
            let reply = message.or_else(|| self.memory.plan.clone()).unwrap_or_default();
            self.close_turn(Event::TurnEnded { reply });
        }
        Ok(())
    }

    fn turn_aborted(&mut self, line: &[u8]) -> Result<(), Broken> {
        let reason = payload::<Turn>(line)?.reason.text();
        let cause = if reason.contains("limit") { Cause::Limit } else { Cause::User };
        self.close_turn(Event::TurnBroke { cause, message: Text::default(), resets_at: None });
        Ok(())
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
        let usage = take(&mut self.usage);
        if let Ok(count) = payload::<TokenCount>(&usage) {
            self.memory.resets_at = count.resets_at();
            count.usage().into_iter().for_each(|usage| self.event(usage));
        } else {
            self.broken += u32::from(!usage.is_empty());
        }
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
