//! "The conversation": all that could be quoted, in order. No message is judged by its wording.

use std::borrow::Cow;
use std::collections::HashSet;

use super::last_runs::how_it_went;
use super::quoting::{block_within, quote};
use super::{Purpose, Subject};
use crate::model::conversation::{Content, Entry, Step, Voice};
use crate::model::event::TodoStatus;
use crate::model::task::{Fate, MessageKind, Task, UserMessage};
use crate::model::text::{one_line, quoted};

const STEP_CHARACTERS: usize = 180;
const QUESTION_BYTES: usize = 2000;

/// One message or step.
pub(super) struct Passage<'a> {
    pub seq: i64,
    pub role: Role,
    /// Our own lines before the text. A step has only these, and no text.
    pub lead: String,
    pub text: Cow<'a, str>,
    /// How many messages and steps this stands for, to be counted in the gap if it is left out.
    pub counts: (u32, u32),
}

/// Whose a passage is, which alone decides when it gets room.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    User,
    /// The user's, from before the task began.
    Inherited,
    Plan,
    /// The todo list, or a prompt that an agent wrote.
    Agenda,
    Step,
    Remark,
    Reply,
    Summary,
    /// A subagent's report, or the text that a command stood for.
    Background,
    /// The passage is never shown, and is only counted in a gap.
    Dropped,
}

impl<'a> Passage<'a> {
    fn message(seq: i64, role: Role, lead: &str, text: impl Into<Cow<'a, str>>) -> Self {
        Self { seq, role, lead: format!("\n{lead}:\n"), text: text.into(), counts: (1, 0) }
    }
}

/// Oldest first.
pub(super) fn passages<'a>(subject: &Subject<'a>) -> Vec<Passage<'a>> {
    let task: &Task = &subject.capsule.task;
    let mut passages: Vec<_> =
        task.user_messages.iter().map(|word| user_passage(subject, word)).collect();
    // A context that was cleared to carry out the plan already has it.
    let plan = task.plan.as_ref().filter(|_| subject.purpose != Purpose::AcceptedPlan);
    let lead = "The plan that the user accepted";
    passages.extend(plan.map(|plan| Passage::message(plan.seq, Role::Plan, lead, &*plan.value)));
    passages.extend(todos(task));
    let lead = "The host's summary of the conversation so far, written by the agent";
    let summary = task.summary.as_ref();
    passages.extend(summary.map(|it| Passage::message(it.seq, Role::Summary, lead, &*it.value)));
    passages.extend(agent_passages(task));
    passages.extend(task.unanswered.iter().filter(|call| call.fate != Fate::OpenQuestion).map(
        |call| {
            let lead = format!("- {}: no result", step_label(&call.label));
            Passage { seq: call.seq, role: Role::Step, lead, text: "".into(), counts: (0, 1) }
        },
    ));
    if let Purpose::Returned { since } = subject.purpose {
        passages.retain(|passage| passage.seq >= since);
    }
    passages.sort_by_key(|passage| passage.seq);
    join_steps(&mut passages);
    passages
}

fn user_passage<'a>(subject: &Subject, word: &'a UserMessage) -> Passage<'a> {
    let (role, who) = match word.is_inherited {
        true if subject.capsule.task.participants.iter().any(|it| it.began < word.seq) => {
            (Role::Inherited, "User, perhaps about other work")
        }
        true => (Role::Inherited, "User, before this task began"),
        false => (Role::User, "User"),
    };
    let mut before = String::new();
    let setting = match word.kind {
        MessageKind::Rule if subject.purpose == Purpose::Standalone => ", as a rule".to_owned(),
        MessageKind::Rule if !word.is_inherited => ", with `save --rule`".to_owned(),
        _ if word.about.is_empty() => String::new(),
        MessageKind::Feedback => format!(", refusing {}", quote(&word.about, 300)),
        _ => {
            let question = block_within(&word.about, QUESTION_BYTES, &subject.log());
            before = format!("\nThe agent asked:\n{question}");
            String::new()
        }
    };
    let file = |file| match subject.purpose {
        Purpose::Standalone => ", attaching a file that is not included".to_owned(),
        _ => format!(", attaching {}", quote(&subject.store.join(file).to_string_lossy(), 400)),
    };
    let attached: String = word.attachments.iter().map(file).collect();
    let mut passage =
        Passage::message(word.seq, role, &format!("{who}{setting}{attached}"), &*word.text);
    passage.lead.insert_str(0, &before);
    passage
}

fn todos(task: &Task) -> Option<Passage<'_>> {
    let lines = task.todos.value.iter().map(|todo| match todo.status {
        TodoStatus::Completed => format!("[x] {}\n", todo.text),
        TodoStatus::InProgress => format!("[in progress] {}\n", todo.text),
        TodoStatus::Pending | TodoStatus::Dropped => format!("[ ] {}\n", todo.text),
    });
    let lead = "The agent's todo list, as it stood at this point";
    let list = Some(lines.collect::<String>()).filter(|list| !list.is_empty());
    list.map(|list| Passage::message(task.todos.seq, Role::Agenda, lead, list))
}

fn agent_passages(task: &Task) -> Vec<Passage<'_>> {
    let entries = &task.conversation.entries;
    // A hook and a transcript may both tell of a turn's last words, and a plan may be a reply too.
    let replies = entries.iter().filter_map(|entry| match &entry.content {
        Content::Message(Voice::Reply, text) => Some(text),
        _ => None,
    });
    let (replies, plan) =
        (HashSet::<_>::from_iter(replies), task.plan.as_ref().map(|it| &it.value));
    let is_proposal =
        |entry: &&Entry| matches!(entry.content, Content::Message(Voice::Proposal, _));
    let last_plan =
        entries.iter().rfind(is_proposal).map(|it| it.seq).max(task.plan.as_ref().map(|it| it.seq));
    let mut passages = Vec::new();
    for Entry { seq, content } in entries {
        let seq = *seq;
        let bare = |role, lead, counts| Passage { seq, role, lead, text: "".into(), counts };
        passages.push(match content {
            Content::Dropped { messages, steps } => {
                bare(Role::Dropped, String::new(), (*messages, *steps))
            }
            Content::Step(step) => bare(Role::Step, step_line(step), (0, 1)),
            Content::Message(voice, text)
                if Some(text) == plan || *voice != Voice::Reply && replies.contains(text) =>
            {
                continue;
            }
            Content::Message(voice, text) => {
                let (role, lead) = match voice {
                    Voice::Reply => (Role::Reply, "Agent"),
                    Voice::Remark => (Role::Remark, "Agent"),
                    Voice::Expansion => {
                        (Role::Background, "The user's command stood for this text")
                    }
                    Voice::Report => (Role::Background, "A subagent"),
                    Voice::Prompt => (Role::Agenda, "A prompt that an agent wrote, not the user"),
                    Voice::Proposal if Some(seq) == last_plan => {
                        (Role::Reply, "The agent proposed this plan")
                    }
                    Voice::Proposal => (Role::Dropped, ""),
                };
                Passage::message(seq, role, lead, &**text)
            }
        });
    }
    passages
}

fn step_line(step: &Step) -> String {
    let who = if step.by_subagent { "A subagent's " } else { "" };
    format!("- {who}{}: {}", step_label(&step.label), how_it_went(step.ending))
}

fn step_label(label: &str) -> String {
    quoted(&one_line(label, STEP_CHARACTERS))
}

/// Gives equal steps that follow each other one line, and says whose the steps are where that is not plain.
fn join_steps(passages: &mut Vec<Passage>) {
    passages.dedup_by(|later, earlier| {
        let is_repeat = later.role == Role::Step && later.lead == earlier.lead;
        earlier.counts.1 += u32::from(is_repeat);
        is_repeat
    });
    let mut before = Role::Step;
    for passage in passages {
        if passage.role == Role::Step {
            let heading = if matches!(before, Role::User | Role::Plan) {
                "\nThe agent's steps:\n"
            } else {
                ""
            };
            let times = if passage.counts.1 > 1 {
                format!(", {} times", passage.counts.1)
            } else {
                String::new()
            };
            passage.lead = format!("{heading}{}{times}\n", passage.lead);
        }
        before = passage.role;
    }
}
