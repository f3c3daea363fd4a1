//! The rules of the record, played as events with no host, disk or clock.

mod calls;
mod changes;
mod orders;
mod tasks;
mod user_messages;

use std::path::Path;
use std::time::Duration;

use super::Ledger;
use crate::model::capsule::{Capsule, NextKind};
use crate::model::event::*;
use crate::model::file_history::Ownership;
use crate::model::id::{BlobId, JournalId, TaskId, definition_hash};
use crate::model::status::{Cause, Resumption, State};
use crate::model::task::{Fate, MessageKind, MessageStatus, Task};
use crate::model::text::Text;
use crate::model::time::Time;
use crate::model::version::{Change, Head, Version};
use crate::shell;

/// Sessions that speak one at a time, a second apart.
struct Play {
    ledger: Ledger,
    speaker: JournalId,
    seq: i64,
    turn: u32,
}

fn text(raw: &str) -> Text {
    Text::user(raw)
}

fn holding(content: &str) -> Version {
    Version::File { blob: BlobId::of(content.as_bytes()), mode: 0o644 }
}

fn command(line: &str) -> Call {
    let parsed =
        shell::parse(line, Path::new("/project"), Path::new("/project"), |_, it| it.into());
    let shell::Command { effect, opaque, traits, checks, programs, .. } = parsed;
    let (id, label) = (line.to_owned(), text(line));
    Call {
        id,
        kind: CallKind::Shell,
        label,
        effect,
        opaque,
        traits,
        checks,
        programs,
        ..Call::default()
    }
}

fn written(path: &str, version: Version) -> Vec<Written> {
    vec![Written { version, ..Written::unseen(path.into(), WriteKind::Replace) }]
}

fn write_call(path: &str, before: Version) -> Call {
    let (id, label, writes) = (path.to_owned(), text(path), written(path, before));
    Call { id, kind: CallKind::Write, label, effect: Effect::Step, writes, ..Call::default() }
}

fn briefing(task: &TaskId, occasion: Occasion) -> Briefing {
    let (named, expected) = (Vec::new(), Vec::new());
    Briefing { task: task.clone(), occasion, ack: None, named, expected, waits_on_user: false }
}

fn capsule_saying(next: &str) -> Save {
    Save {
        by_agent: true,
        objective: text("The goal"),
        next_action: text(next),
        definition_hash: definition_hash("The goal", next),
        ..Save::default()
    }
}

impl Play {
    /// One session, which has been asked `request`.
    fn asked(request: &str) -> Self {
        let speaker = JournalId::new("host", "first");
        let mut play = Self { ledger: Ledger::default(), speaker, seq: 0, turn: 0 };
        play.prompt(request);
        play
    }

    fn now(&self) -> Time {
        Time(self.seq * 1_000_000)
    }

    fn event(&mut self, event: Event) -> &mut Self {
        self.seq += 1;
        self.ledger.apply(&self.speaker, &Record { seq: self.seq, at: self.now(), v: 1, event });
        self
    }

    fn session(&mut self, name: &str) -> &mut Self {
        self.speaker = JournalId::new("host", name);
        self.event(Event::Started(Start::Fresh))
    }

    fn in_turn(&mut self, author: Author, user_messages: &str) -> &mut Self {
        let turn = Some(self.turn.to_string());
        self.event(Event::Prompt(Prompt {
            turn,
            author,
            text: text(user_messages),
            planning: false,
        }))
    }

    fn prompt(&mut self, user_messages: &str) -> &mut Self {
        self.turn += 1;
        self.in_turn(Author::User, user_messages)
    }

    fn reply(&mut self, user_messages: &str) -> &mut Self {
        self.event(Event::TurnEnded { reply: text(user_messages) })
    }

    fn call(&mut self, call: Call, result: CallResult) -> &mut Self {
        let id = call.id.clone();
        self.event(Event::Call(call)).event(Event::Result(CallResult { id, ..result }))
    }

    fn run(&mut self, line: &str, outcome: Outcome) -> &mut Self {
        self.call(command(line), CallResult { outcome, ..CallResult::default() })
    }

    fn rewrite(&mut self, path: &str, before: Version, content: &str) -> &mut Self {
        let (outcome, writes) = (Outcome::Succeeded, written(path, holding(content)));
        self.call(write_call(path, before), CallResult { outcome, writes, ..CallResult::default() })
    }

    fn write(&mut self, path: &str) -> &mut Self {
        self.rewrite(path, Version::Absent, "ours")
    }

    fn save(&mut self, save: Save) -> &mut Self {
        self.event(Event::Task { task: self.id(), act: Act::Saved(Box::new(save)) })
    }

    /// A new session that is given the brief of the present task.
    fn hand_over(&mut self, occasion: Occasion) -> &mut Self {
        let briefing = briefing(&self.id(), occasion);
        self.event(Event::Lost).session("second");
        if occasion == Occasion::CarryOn {
            self.prompt("continue");
        }
        self.event(Event::Briefed(briefing))
    }

    /// The task of the session that spoke last.
    fn id(&self) -> TaskId {
        self.ledger.sessions[&self.speaker].task.clone().unwrap()
    }

    fn task(&self) -> &Task {
        &self.ledger.tasks[&self.id()]
    }

    fn capsule(&self) -> Capsule {
        Capsule::new(self.task().clone())
    }

    fn status(&self) -> (State, Option<Cause>) {
        (self.capsule().state(), self.capsule().cause())
    }

    fn next(&self) -> NextKind {
        self.capsule().next_action().unwrap().kind
    }

    fn said(&self) -> Vec<(MessageKind, &str)> {
        self.task().user_messages.iter().map(|message| (message.kind, &*message.text)).collect()
    }
}
