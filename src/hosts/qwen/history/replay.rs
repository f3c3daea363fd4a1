//! Replays a Qwen Code transcript, which only ever grows.

use std::collections::{BTreeMap, VecDeque};
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::hosts::history::Sink;
use crate::hosts::history::jsonl::{Broken, RecordReader};
use crate::hosts::json::{Field, fields};
use crate::hosts::kept_settings::{self, MODEL};
use crate::hosts::qwen::result;
use crate::hosts::qwen::tool::TOOLS;
use crate::hosts::report::stopped_by_user;
use crate::hosts::tools::{CallEnd, OpenCall};
use crate::hosts::{Report, gemini, prompts};
use crate::model::event::{Author, Event, Outcome, Prompt, SessionSettings};
use crate::model::id::JournalId;
use crate::model::status::Cause;
use crate::model::text::Text;
use crate::model::time::Time;

/// How many turns back a rewind is followed.
const TURNS_KEPT: usize = 50;
/// It is in the id of each turn of the main agent, and in no other request's.
const TURN_MARK: &str = "########";

fields! {
    #[serde(rename_all = "camelCase")]
    struct Record {
        #[serde(rename = "type")] kind, subtype, timestamp, cwd, git_branch, parent_uuid, message,
        model, usage_metadata, system_payload, tool_call_result, forked_from,
    }
}
fields! { #[serde(rename_all = "camelCase")] struct Part { text, thought, function_call, function_response } }
fields! { struct Function { id, name, args, response } }

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Memory {
    now: Time,
    settings: SessionSettings,
    branch: Text,
    calls: BTreeMap<String, OpenCall>,
    /// The latest turns: the record that each followed, and its name once that is known.
    turns: VecDeque<(String, Option<String>)>,
    is_turn_open: bool,
    is_fork: bool,
    /// The command that the user typed, whose expansion is the next prompt.
    command: Text,
}

pub struct Replay<'a> {
    sink: Sink<'a>,
    memory: Memory,
    /// A prompt's text and files. Only the record of the first request names its turn.
    prompt: Option<(String, Vec<Report>)>,
    /// A request has failed. The host records each try, and not that it has given up.
    failure: Option<Event>,
}

impl<'a> Replay<'a> {
    pub fn new(sink: Sink<'a>) -> Self {
        Self { sink, memory: Memory::default(), prompt: None, failure: None }
    }

    fn report(&mut self, reports: impl IntoIterator<Item = Report>) {
        reports.into_iter().for_each(|report| (self.sink)(self.memory.now, report));
    }

    fn event(&mut self, event: Event) {
        self.report([Report::Event(event)]);
    }

    fn turn(&self) -> Option<String> {
        self.memory.turns.back()?.1.clone()
    }

    fn settle_prompt(&mut self) {
        if let Some((text, files)) = self.prompt.take() {
            self.report([prompts::report(&text, self.turn(), false)].into_iter().chain(files));
        }
    }

    fn close_turn(&mut self, ending: Option<Event>) {
        if let Some(ending) = ending.filter(|_| self.memory.is_turn_open) {
            self.memory.is_turn_open = false;
            self.event(ending);
        }
    }

    fn input(&mut self, record: &Record) {
        let (failure, parts) = (self.failure.take(), record.message.field("parts"));
        self.close_turn(failure);
        self.advance(record);
        let command = std::mem::take(&mut self.memory.command);
        let shown = record.system_payload.field("displayText").text();
        let sent = gemini::text_of(parts);
        let text = super::users_words(&sent, if command.is_empty() { &shown } else { &command });
        self.memory.is_turn_open = true;
        let author = match &*record.subtype.text() {
            "" => {
                let turns = &mut self.memory.turns;
                turns.drain(..turns.len().saturating_sub(TURNS_KEPT));
                turns.push_back((record.parent_uuid.text().into_owned(), None));
                self.prompt = Some((text.to_owned(), gemini::attachments(parts)));
                return;
            }
            "mid_turn_user_message" => Author::User,
            "cron" => Author::Agent,
            _ => Author::Host,
        };
        let turn = self.turn().filter(|_| author == Author::User);
        self.event(Event::Prompt(Prompt { turn, author, text: Text::user(text), planning: false }));
    }

    fn answer(&mut self, record: &Record) {
        (self.failure, self.memory.is_turn_open) = (None, true);
        self.advance(record);
        let seen = [(MODEL, &*record.model.text())];
        let configured = kept_settings::changes(&mut self.memory.settings, &seen);
        let used = record.usage_metadata.field("promptTokenCount").get();
        let usage = used.map(|_| Event::Usage { used, window: None });
        self.report(configured.into_iter().chain(usage).map(Report::Event));
        let parts = Vec::from_iter(record.message.field("parts").items::<Part>());
        let spoken = parts.iter().filter(|part| !part.thought.is_true());
        let words = Text::long(&String::from_iter(spoken.map(|part| part.text.text())));
        let calls =
            Vec::from_iter(parts.iter().filter_map(|it| it.function_call.get::<Function>()));
        if calls.is_empty() {
            return self.close_turn(Some(Event::TurnEnded { reply: words }));
        }
        if !words.trim().is_empty() {
            self.event(Event::Said { text: words });
        }
        for Function { id, name, args, .. } in calls {
            // Tools that are not offered up front, such as those of MCP servers, go through this one.
            let (name, input) = match &*name.text() {
                "tool_call" => (args.field("name"), args.field("arguments")),
                _ => (name, args),
            };
            let (id, cwd) = (id.text().into_owned(), record.cwd.text());
            let (tool, open) = TOOLS.open(&name.text(), input, Path::new(&*cwd));
            self.memory.calls.insert(id.clone(), open);
            self.report([Report::Call { id, agent: None, tool }]);
        }
    }

    fn result(&mut self, record: &Record) {
        fields! {
            #[serde(rename_all = "camelCase")]
            struct Ending { status, execution_status, result_display }
        }

        self.advance(record);
        let ending: Ending = record.tool_call_result.or_default();
        let parts = record.message.field("parts").items::<Part>();
        for Function { id, response, .. } in parts.filter_map(|it| it.function_response.get()) {
            let Some((id, open)) = self.memory.calls.remove_entry(&*id.text()) else { continue };
            let error = response.field("error");
            let text = if error.is_present() { error } else { response.field("output") }.text();
            let is_cancelled = ending.status.text() == "cancelled";
            let end = match (ending.execution_status.text() == "not_started", is_cancelled) {
                (true, true) => CallEnd::of(Outcome::Rejected),
                (true, false) => CallEnd::of(Outcome::Denied),
                (false, true) => CallEnd::of(Outcome::Stopped),
                (false, false) => result::call_end(open.kind, &text, error.is_present()),
            };
            let decisions = result::decisions(&open.questions, ending.result_display);
            self.report(open.close(id, end).into_iter().chain(decisions));
            let is_last = self.memory.calls.is_empty();
            self.close_turn((is_cancelled && is_last).then(stopped_by_user));
        }
    }

    fn request(&mut self, request: Field) {
        let Some(turn) = request.field("prompt_id").string().filter(|it| it.contains(TURN_MARK))
        else {
            return;
        };
        if let Some((_, name @ None)) = self.memory.turns.back_mut() {
            *name = Some(turn);
        }
        self.settle_prompt();
        if let Some(message) = request.field("error_message").string()
            && request.field("event.name").text().ends_with(".api_error")
        {
            let is_limit = request.field("status_code").get() == Some(429);
            let cause = if is_limit { Cause::Limit } else { Cause::Error };
            let message = Text::short(&message);
            self.failure = Some(Event::TurnBroke { cause, message, resets_at: None });
        }
    }

    fn notice(&mut self, record: &Record) {
        let payload = record.system_payload;
        match &*record.subtype.text() {
            "ui_telemetry" => self.request(payload.field("uiEvent")),
            "slash_command" if payload.field("sentToModel").is_true() => {
                self.memory.command = Text::user(&payload.field("rawCommand").text());
            }
            "chat_compression" => {
                self.settle_prompt();
                self.advance(record);
                self.event(Event::Compacted);
            }
            "rewind" => {
                self.settle_prompt();
                self.advance(record);
                let (parent, turns) = (record.parent_uuid.text(), &mut self.memory.turns);
                let index = turns.iter().position(|(follows, _)| *follows == parent);
                let turn = index.and_then(|index| turns.split_off(index).pop_front()?.1);
                self.report(turn.map(|turn| Report::Event(Event::Rewound { turn })));
            }
            _ => {}
        }
    }

    /// Takes up the time and the branch of `record`.
    fn advance(&mut self, record: &Record) {
        self.memory.now = Time::parse(&record.timestamp.text()).unwrap_or(self.memory.now);
        let name = Text::short(&record.git_branch.text());
        if !name.is_empty() && name != self.memory.branch {
            self.memory.branch = name.clone();
            self.event(Event::OnBranch { name });
        }
    }
}

impl RecordReader for Replay<'_> {
    type Memory = Memory;

    fn recall(&mut self, memory: Memory) {
        self.memory = memory;
    }

    fn record(&mut self, line: &[u8]) -> Result<(), Broken> {
        let record: Record = serde_json::from_slice(line).map_err(|_| Broken)?;
        // A fork opens with copies of its parent's records.
        if let Some(parent) = record.forked_from.field("sessionId").string() {
            self.memory.now = Time::parse(&record.timestamp.text()).unwrap_or(self.memory.now);
            if !std::mem::replace(&mut self.memory.is_fork, true) {
                self.event(Event::Forked { parent: JournalId::new("qwen", &parent) });
            }
            return Ok(());
        }
        let kind = record.kind.text();
        if kind != "system" {
            self.settle_prompt();
        }
        match &*kind {
            "user" => self.input(&record),
            "assistant" => self.answer(&record),
            "tool_result" => self.result(&record),
            "system" => self.notice(&record),
            _ => {}
        }
        Ok(())
    }

    fn finish(mut self) -> Memory {
        self.settle_prompt();
        let failure = self.failure.take();
        self.close_turn(failure);
        self.memory
    }
}
