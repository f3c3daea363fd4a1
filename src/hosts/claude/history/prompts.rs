//! The records in the user's role. Many of them are not the user's words.

use super::queue::Arrival;
use super::record::{Content, Insertion, Record};
use super::replay::Replay;
use crate::hosts::claude::job;
use crate::hosts::claude::prompt::{self, Submitted, slash_command};
use crate::hosts::claude::result::INTERRUPTED;
use crate::hosts::json::Field;
use crate::hosts::prompts::markup::tagged;
use crate::hosts::report::stopped_by_user;
use crate::hosts::schedule_key;
use crate::model::event::{Author, Event};
use crate::model::text::Text;
use crate::model::time::Time;

/// How the records begin of what the user ran outside the conversation, and of its output.
const LOCAL: [&str; 4] = ["<command-name>", "<local-command-", "<bash-", "<user-memory-input>"];
/// How older releases record that a hook has kept the last prompt from the model.
const BLOCKED: &str = "Operation stopped by hook:";

impl Replay<'_> {
    /// A record with no tool's result in it.
    pub(super) fn user_text(&mut self, record: &Record, time: Time) {
        let text = record.message.content.text();
        if let Some(name) = self.memory.command.take() {
            let is_skill = text.starts_with("Base directory for this skill:");
            if is_skill {
                self.event(Event::SkillLoaded { name });
            }
            if is_skill
                || record.is_meta.is_true()
                    && !record.prompt_source.is_present()
                    && !text.starts_with('<')
            {
                return self.event(Event::Expanded { text: Text::long(&text) });
            }
        }
        if text.starts_with(INTERRUPTED) {
            self.memory.now = time;
            return self.close_turn(stopped_by_user());
        }
        if record.is_meta.is_true() && record.prompt_source.text() != "system" {
            return;
        }
        self.settle_reply();
        if record.is_compact_summary.is_true() {
            self.memory.now = time;
            self.event(Event::Summarised { text: prompt::summary(&text) });
        } else if record.prompt_source.is_present() {
            self.open_turn(&text, record, time);
        } else if text.starts_with(BLOCKED) {
            self.end_turn();
        } else if LOCAL.iter().any(|opening| text.starts_with(opening)) {
            self.local_input(&text);
        } else {
            self.open_turn(&text, record, time);
        }
    }

    /// Keeps a `!` command, a `#` note or a built-in command's arguments until the model gets them,
    /// which is with the next request. By themselves they start no work.
    fn local_input(&mut self, text: &str) {
        let typed = match (tagged(text, "bash-input"), tagged(text, "user-memory-input")) {
            (Some(command), _) if text.starts_with("<bash-input>") => format!("!{command}"),
            (_, Some(note)) if text.starts_with("<user-memory-input>") => format!("#{note}"),
            // Before the first request, a command only sets the host up.
            _ if self.memory.turn.is_none() => return,
            _ => match prompt::typed(text) {
                command if slash_command(&command).is_some_and(|it| !it.1.is_empty()) => command,
                _ => return,
            },
        };
        if self.memory.queue.deliver(&typed, false) != Arrival::Reported {
            let earlier = self.memory.local_input.take().unwrap_or_default();
            self.memory.local_input = Some(Text::user(&format!("{earlier}\n{typed}")));
        }
    }

    fn open_turn(&mut self, text: &str, record: &Record, time: Time) {
        self.report_lost_calls(&record.uuid.text());
        self.report_latest();
        self.memory.now = time;
        self.enter(record);
        if let Some(mode) = record.permission_mode.string() {
            self.memory.planning = mode == "plan";
        }
        if self.memory.turn.is_some() && self.memory.local_input.is_some() {
            self.report_waiting_input();
            self.end_turn();
        }
        let older_plan = prompt::accepted_plan(text).filter(|_| !record.prompt_source.is_present());
        if let Some(plan) = record.plan_content.string() {
            self.plan_after_clear(&plan, record.plan_feedback.string().as_deref(), record);
        } else if let Some((plan, comment)) = older_plan {
            self.plan_after_clear(plan, comment, record);
        } else {
            self.prompt(text, record);
        }
        self.memory.is_turn_open = true;
    }

    fn prompt(&mut self, text: &str, record: &Record) {
        let typed = prompt::typed(text);
        let command = slash_command(&typed).filter(|_| text.starts_with("<command-"));
        self.memory.command = command.map(|(name, _)| Text::short(name));
        let author = match self.author(&typed, record.origin) {
            // Only a scheduled prompt is sent by the host without saying where it comes from.
            Author::User if record.is_meta.is_true() => Author::Agent,
            author => author,
        };
        // A notice that comes in the middle of a turn does not end it.
        if author != Author::Host || !self.memory.is_turn_open || record.prompt_id.is_present() {
            self.memory.turn = record.turn();
        }
        let was_queued = record.prompt_source.text() == "queued";
        // The hook fires as a prompt is typed, and names the turn that was running then.
        let typed_in = self.memory.answered_turn.clone().filter(|_| was_queued);
        let turn = typed_in.or_else(|| self.memory.turn.clone());
        match self.memory.queue.deliver(&typed, was_queued) {
            Arrival::Reported => self.submit("", self.memory.turn.clone(), Author::Host),
            Arrival::Held => self.submit(&typed, turn, author),
            Arrival::Direct => {
                // What is still queued was typed before this prompt, and has missed its turn.
                self.memory.is_turn_open = true;
                self.report_queued();
                self.submit(&typed, turn, author);
            }
        }
        record.message.content.attachments().for_each(|file| self.report(file));
        if let Some(turn) = record.turn().filter(|_| record.uuid.is_present()) {
            let parent = record.parent_uuid.string().unwrap_or_else(|| "root".to_owned());
            self.event(Event::Lineage { turn, parent });
        }
    }

    fn plan_after_clear(&mut self, plan: &str, comment: Option<&str>, record: &Record) {
        self.memory.turn = record.turn();
        self.submit("", self.memory.turn.clone(), Author::Host);
        self.event(Event::PlanAccepted { plan: Text::user(plan) });
        self.approval(comment);
    }

    pub(super) fn approval(&mut self, words: Option<&str>) {
        if let Some(words) = words {
            self.event(Event::Answered { question: Text::default(), answer: Text::user(words) });
        }
    }

    /// A prompt that reached the model in the middle of a turn.
    pub(super) fn queued_command(&mut self, queued: &Insertion) {
        let content: Content = queued.prompt.or_default();
        let typed = prompt::typed(&content.text());
        if self.memory.queue.deliver(&typed, true) != Arrival::Reported {
            let author = match self.author(&typed, queued.origin) {
                Author::User if queued.is_meta.is_true() => Author::Host,
                author => author,
            };
            self.report_said();
            self.submit(&typed, self.memory.turn.clone(), author);
        }
        content.attachments().for_each(|file| self.report(file));
    }

    pub(super) fn queue_operation(&mut self, record: &Record, time: Time) {
        let typed = prompt::typed(&record.content.or_default::<Content>().text());
        // A bare command says nothing, and gets a record of its own if it starts a turn.
        let has_words = !typed.is_empty() && !matches!(slash_command(&typed), Some((_, "")));
        match &*record.operation.text() {
            "enqueue" if has_words => self.memory.queue.add(time, typed),
            "popAll" => self.memory.queue.take_back(&typed),
            "dequeue" => self.memory.queue.is_delivering = true,
            _ => {}
        }
    }

    /// Reports what was typed and has had no record as a prompt, now that the agent goes on.
    pub(super) fn report_waiting_input(&mut self) {
        if let Some(text) = self.memory.local_input.take() {
            self.submit(&text, self.running_turn(), Author::User);
            self.memory.is_turn_open = true;
        }
    }

    pub(super) fn report_queued(&mut self) {
        let now = self.memory.now;
        for (at, text) in self.memory.queue.release() {
            // With no turn to wait for, it is delivered at once.
            self.memory.queue.is_delivering |= !self.memory.is_turn_open;
            self.memory.now = at;
            self.submit(&text, self.running_turn(), self.author(&text, Field::default()));
        }
        self.memory.now = now;
    }

    fn running_turn(&self) -> Option<String> {
        self.memory.turn.clone().filter(|_| self.memory.is_turn_open)
    }

    fn author(&self, text: &str, origin: Field) -> Author {
        let scheduled = &self.memory.scheduled;
        match &*origin.field("kind").text() {
            "human" => Author::User,
            _ if !scheduled.is_empty() && scheduled.contains(&schedule_key(&Text::user(text))) => {
                Author::Agent
            }
            "" => prompt::author(text),
            _ => Author::Host,
        }
    }

    /// An empty `text` of the host's only marks where a turn begins.
    fn submit(&mut self, text: &str, turn: Option<String>, author: Author) {
        self.report(Submitted { text, turn, planning: self.memory.planning, author }.report());
        job::announced(text).into_iter().for_each(|end| self.job_ended(end));
    }
}
