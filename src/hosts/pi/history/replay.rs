//! Reads a session's entries as reports, in the order in which they were written.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::tree::{Tree, Words};
use super::{Entry, session_in};
use crate::hosts::history::Sink;
use crate::hosts::history::jsonl::{Broken, RecordReader};
use crate::hosts::json::{Field, fields};
use crate::hosts::kept_settings::{self, MODEL};
use crate::hosts::pi::message::Message;
use crate::hosts::pi::{CHANGING_TOOLS, NONE_WITHHELD, WITHHELD, tool};
use crate::hosts::tools::CallEnd;
use crate::hosts::{Host, Report, Transcript, prompts};
use crate::model::event::{Event, Outcome, SessionSettings};
use crate::model::id::JournalId;
use crate::model::text::Text;
use crate::model::time::Time;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Memory {
    /// The id of the last entry.
    leaf: String,
    /// How many prompts the file has held. Our extension names a turn by the same count.
    prompts: u32,
    turn: String,
    /// The turns that were left behind, until the next prompt shows how far they reach.
    abandoned: Vec<String>,
    /// The new turn of each prompt that was abandoned and then taken up again, by its number.
    revived: BTreeMap<u32, String>,
    /// When the agent last wrote. A prompt that was made before then was queued.
    busy_until: Time,
    /// A fork begins with copies of entries from before this time.
    forked_at: Time,
    /// Those of [`CHANGING_TOOLS`] that the model is offered.
    offered: BTreeSet<String>,
    settings: SessionSettings,
    now: Time,
}

pub struct Replay<'a> {
    host: &'a Host,
    transcript: &'a Transcript,
    cwd: PathBuf,
    sink: Sink<'a>,
    memory: Memory,
    tree: Option<Tree>,
}

impl RecordReader for Replay<'_> {
    type Memory = Memory;

    fn recall(&mut self, memory: Memory) {
        self.memory = memory;
    }

    fn record(&mut self, line: &[u8]) -> Result<(), Broken> {
        let entry: Entry = serde_json::from_slice(line).or(Err(Broken))?;
        let (kind, message) = (entry.kind.text(), &entry.message);
        let at = Time::parse(&entry.timestamp.text()).unwrap_or(self.memory.now);
        let (role, is_copy) = (message.role.text(), at < self.memory.forked_at);
        // This is dated by the entry before, so that it comes before what a hook has told of the
        // new branch.
        self.follow_branch(&entry);
        self.memory.now = if is_copy { self.memory.forked_at } else { at };
        self.memory.prompts = self.memory.prompts.saturating_add((role == "user").into());
        match (&*kind, &*role) {
            ("session", _) => self.header(&entry),
            ("model_change", _) => {
                let model = format!("{}/{}", entry.provider.text(), entry.model_id.text());
                self.configured(MODEL, model.trim_matches('/'));
            }
            ("message", "system") => self.tools_changed(message),
            _ if is_copy => {}
            ("message", "user") => self.prompt(message),
            ("message", "assistant") => self.answer(message),
            ("message", "toolResult") => self.result(message),
            // The user may leave it at that, with no prompt to follow.
            ("branch_summary", _) => {
                for turn in std::mem::take(&mut self.memory.abandoned) {
                    self.event(Event::Rewound { turn });
                }
            }
            ("compaction", _) => {
                self.event(Event::Compacted);
                self.event(Event::Summarised { text: Text::user(&entry.summary.text()) });
            }
            ("session_info", _) if entry.name.string().is_some() => {
                self.event(Event::Titled { text: Text::short(&entry.name.text()) });
            }
            _ => {}
        }
        Ok(())
    }

    fn finish(self) -> Memory {
        self.memory
    }
}

impl<'a> Replay<'a> {
    pub fn new(host: &'a Host, transcript: &'a Transcript, cwd: PathBuf, sink: Sink<'a>) -> Self {
        Self { host, transcript, cwd, sink, memory: Memory::default(), tree: None }
    }

    fn report(&mut self, report: Report) {
        (self.sink)(self.memory.now, report);
    }

    fn event(&mut self, event: Event) {
        self.report(Report::Event(event));
    }

    fn header(&mut self, entry: &Entry) {
        if let Some(parent) = session_in(entry.parent_session.text().as_ref().as_ref()) {
            self.memory.forked_at = self.memory.now;
            self.event(Event::Forked { parent: JournalId::new(self.host.name, parent) });
        }
    }

    fn turn_of(&self, number: u32) -> String {
        let first = || format!("{}:{number}", self.transcript.session);
        self.memory.revived.get(&number).cloned().unwrap_or_else(first)
    }

    /// Takes back the branch that `entry` leaves. If it returns to one that was left earlier, what
    /// was said there counts again.
    fn follow_branch(&mut self, entry: &Entry) {
        let Some(id) = entry.id.string().filter(|_| entry.kind.text() != "session") else { return };
        let leaf = std::mem::replace(&mut self.memory.leaf, id.clone());
        if leaf.is_empty() || entry.parent_id.text() == leaf {
            return;
        }
        let tree = self.tree.get_or_insert_with(|| Tree::read(&self.transcript.path));
        let [left, entered] = tree.move_between(&leaf, &id).unwrap_or_default();
        for words in left {
            if let Words::Prompt { number, .. } = words {
                self.memory.abandoned.push(self.turn_of(number));
            }
        }
        for words in entered {
            match words {
                Words::Prompt { number, text } => {
                    let turn = format!("{}:{number}:{id}", self.transcript.session);
                    self.memory.revived.insert(number, turn.clone());
                    self.submit(&text, turn);
                }
                Words::Reply(reply) => self.event(Event::TurnEnded { reply }),
            }
        }
    }

    fn configured(&mut self, name: &str, value: &str) {
        if let Some(changed) = kept_settings::changes(&mut self.memory.settings, &[(name, value)]) {
            self.event(changed);
        }
    }

    fn tools_changed(&mut self, message: &Message) {
        let names = |list: Field| {
            let names = list.items().filter_map(|tool: Field| tool.field("name").string());
            Vec::from_iter(names.filter(|name| CHANGING_TOOLS.contains(&name.as_str())))
        };
        let (offered, removed) = (&mut self.memory.offered, names(message.tools_removed));
        offered.retain(|name| !removed.contains(name));
        offered.extend(names(message.tools_added));
        let withheld =
            Vec::from_iter(CHANGING_TOOLS.into_iter().filter(|it| !offered.contains(*it)));
        let list = if withheld.is_empty() { NONE_WITHHELD.into() } else { withheld.join(",") };
        self.configured(WITHHELD, &list);
    }

    fn prompt(&mut self, message: &Message) {
        let made = message.timestamp.get::<i64>().map(|millis| Time(millis.saturating_mul(1000)));
        let is_queued = made.is_some_and(|made| made < self.memory.busy_until);
        if !is_queued || self.memory.turn.is_empty() {
            self.memory.turn = self.turn_of(self.memory.prompts);
        }
        self.submit(&message.words(), self.memory.turn.clone());
        message.attachments().for_each(|file| self.report(file));
    }

    fn submit(&mut self, text: &str, turn: String) {
        let skill = skill_command(text);
        let typed = skill.map(|(name, request)| format!("/skill:{name} {}", request.trim()));
        self.report(prompts::report(
            typed.as_deref().unwrap_or(text).trim(),
            Some(turn.clone()),
            false,
        ));
        if let Some((name, _)) = skill {
            self.event(Event::SkillLoaded { name: Text::short(name) });
        }
        // As its siblings they are void up to this turn, whatever the dates that hooks gave them.
        for old in std::mem::take(&mut self.memory.abandoned) {
            self.event(Event::Lineage { turn: old.clone(), parent: old.clone() });
            self.event(Event::Lineage { turn: turn.clone(), parent: old });
        }
    }

    fn answer(&mut self, message: &Message) {
        self.memory.busy_until = self.memory.now;
        // The calls of a message that broke off are never run.
        if let Some(broken) = message.broken(None) {
            return self.event(broken);
        }
        let (used, text) = (message.input_tokens(), Text::long(&message.words()));
        if used > 0 {
            self.event(Event::Usage { used: Some(used), window: None });
        }
        if message.is_reply() {
            return self.event(Event::TurnEnded { reply: text });
        }
        if !text.trim().is_empty() {
            self.event(Event::Said { text });
        }
        for block in message.blocks().filter(|block| block.kind.text() == "toolCall") {
            self.call(block.id, block.name, block.arguments);
        }
    }

    fn call(&mut self, id: Field, name: Field, arguments: Field) {
        let tool = self.host.tools.call(&name.text(), arguments, &self.cwd);
        let tool = tool::with_home(tool, &self.cwd);
        self.report(Report::Call { id: id.text().into_owned(), agent: None, tool });
    }

    fn result(&mut self, message: &Message) {
        fields! { struct Nested { id, name, arguments, status } }

        self.memory.busy_until = self.memory.now;
        // The calls that a script made are kept only here, without their output.
        for nested in message.nested_calls.field("calls").items::<Nested>() {
            self.call(nested.id, nested.name, nested.arguments);
            let outcome = match (&*nested.status.text(), &*nested.name.text()) {
                ("error", _) => Outcome::Failed,
                ("ok", name) if !matches!(name, "bash" | "powershell") => Outcome::Succeeded,
                _ => Outcome::Ran,
            };
            self.report(CallEnd::of(outcome).report(nested.id.text().into_owned(), None));
        }
        let end = tool::end(&self.host.tools, &message.tool_name.text(), message);
        self.report(end.report(message.tool_call_id.text().into_owned(), None));
    }
}

/// The name and the user's own words, if `text` is what the host makes of `/skill:NAME WORDS`.
fn skill_command(text: &str) -> Option<(&str, &str)> {
    let (name, rest) = text.strip_prefix("<skill name=\"")?.split_once("\" location=\"")?;
    Some((name, rest.split_once("\n</skill>")?.1))
}
