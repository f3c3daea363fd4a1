//! The one list of events and fields that may cross, in either direction. Each is built anew from
//! its checked parts, so a field that is added later stays at home until it is named here.

use std::collections::BTreeMap;

use super::local_paths::LocalPaths;
use super::path_check::{Objection, PathCheck};
use super::wire::{is_hex, is_key, is_task_id};
use crate::model::event::{
    Act, Author, Call, CallResult, Event, Prompt, Save, Todo, TodoUpdate, Written,
};
use crate::model::id::{JournalId, TaskId, definition_hash};
use crate::model::outline::{Completion, Evidence};
use crate::model::path::ProjectPath;
use crate::model::sharing::LeftFile;
use crate::model::task::UserMessage;
use crate::model::text::Text;
use crate::model::version::{Head, Version};
use crate::shell::Check;

pub struct Allowlist<'a> {
    pub task: &'a TaskId,
    pub paths: PathCheck<'a>,
    /// The folders to hide. Empty for events that arrive.
    pub local_paths: &'a LocalPaths,
    /// The paths that were left out, and why.
    pub refused: BTreeMap<ProjectPath, Objection>,
}

impl Allowlist<'_> {
    /// A copy of `event` with only the fields that may cross. None if the whole event may not.
    pub fn admit(&mut self, event: &Event) -> Option<Event> {
        Some(match event {
            Event::Prompt(Prompt { turn, author, text, planning }) => Event::Prompt(Prompt {
                turn: turn.as_deref().map(|it| self.label(it)),
                author: *author,
                text: match author {
                    Author::User | Author::Agent => self.user_text(text),
                    Author::Host | Author::Us => Text::default(),
                },
                planning: *planning,
            }),
            Event::Answered { question, answer } => {
                Event::Answered { question: self.text(question), answer: self.user_text(answer) }
            }
            Event::PlanAccepted { plan } => Event::PlanAccepted { plan: self.user_text(plan) },
            Event::Call(call) => Event::Call(self.call(call)),
            Event::PermissionAsked { label } => Event::PermissionAsked { label: self.text(label) },
            Event::Result(it) => Event::Result(CallResult {
                id: self.label(&it.id),
                outcome: it.outcome,
                exit: it.exit,
                verdict: it.verdict,
                only_looked: it.only_looked,
                detail: self.text(&it.detail),
                ..CallResult::default()
            }),
            Event::Todos(update) => Event::Todos(self.todos(update)),
            Event::SkillLoaded { name } => Event::SkillLoaded { name: self.text(name) },
            Event::SubagentEnded { id, reply } => {
                Event::SubagentEnded { id: self.label(id), reply: self.text(reply) }
            }
            Event::Said { text } => Event::Said { text: self.text(text) },
            Event::Expanded { text } => Event::Expanded { text: self.text(text) },
            Event::Summarised { text } => Event::Summarised { text: self.user_text(text) },
            Event::OnBranch { name } => Event::OnBranch { name: self.text(name) },
            Event::Lineage { turn, parent } => {
                Event::Lineage { turn: self.label(turn), parent: self.label(parent) }
            }
            Event::Rewound { turn } => Event::Rewound { turn: self.label(turn) },
            Event::TurnEnded { reply } => Event::TurnEnded { reply: self.text(reply) },
            Event::TurnBroke { cause, message, .. } => {
                Event::TurnBroke { cause: *cause, message: self.text(message), resets_at: None }
            }
            Event::Ended { .. } | Event::Lost | Event::Released => event.clone(),
            Event::Moved(head) => Event::Moved(self.head(head)),
            Event::Inherited { words, after, .. } => Event::Inherited {
                after: after.clone().filter(is_task_id),
                task: self.task.clone(),
                words: words.iter().map(|word| self.word(word)).collect(),
            },
            Event::FilesLeft { files } => Event::FilesLeft {
                files: files.iter().filter_map(|file| self.file(file)).collect(),
            },
            Event::Task { task, act } if task == self.task => {
                Event::Task { task: task.clone(), act: self.act(act)? }
            }
            _ => return None,
        })
    }

    fn act(&mut self, act: &Act) -> Option<Act> {
        Some(match act {
            Act::Saved(save) => Act::Saved(Box::new(self.save(save))),
            Act::Approved { granted, reply } => {
                Act::Approved { granted: *granted, reply: self.text(reply) }
            }
            Act::Verified { check, passed, exit, detail } => Act::Verified {
                check: Box::new(self.check(check)),
                passed: *passed,
                exit: *exit,
                detail: self.text(detail),
            },
            Act::Linked { outline } if is_task_id(outline) => act.clone(),
            Act::Done { completion, commit, seen, .. } => {
                let key = self.task.key();
                let known = seen.iter().filter(|(journal, _)| is_key(&journal.alias()));
                let named = |(it, seq): (&JournalId, &i64)| {
                    (JournalId::arrived("seen", &key, &it.alias()), *seq)
                };
                Act::Done {
                    completion: Box::new(self.completion(completion)),
                    commit: commit.clone().filter(|it| is_commit(it)),
                    seen: known.map(named).collect(),
                    state_files: Vec::new(),
                }
            }
            Act::Reopened => Act::Reopened,
            Act::Discarded { .. } => Act::Discarded { files: Vec::new() },
            Act::Restarted { from, .. } => {
                Act::Restarted { from: *from, files: Vec::new(), still_doubtful: Vec::new() }
            }
            _ => return None,
        })
    }

    fn save(&mut self, save: &Save) -> Save {
        let (objective, next_action) = (self.text(&save.objective), self.text(&save.next_action));
        // Hiding a path changes the text, so the hash is made anew. A hash that was already wrong
        // must stay wrong.
        let holds = definition_hash(&save.objective, &save.next_action) == save.definition_hash;
        Save {
            by_agent: save.by_agent,
            definition_hash: match holds {
                true => definition_hash(&objective, &next_action),
                false => "0".repeat(12),
            },
            objective,
            next_action,
            waiting_on: save.waiting_on.as_deref().map(|it| self.text(it)),
            rules: self.texts(&save.rules),
            asks: self.texts(&save.asks),
            done: self.texts(&save.done),
            decisions: self.texts(&save.decisions),
            rejected: self.texts(&save.rejected),
            artifacts: self.paths(&save.artifacts),
            verify: self.texts(&save.verify),
            head: self.head(&save.head),
            ..Save::default()
        }
    }

    /// The versions of written files are left out, so that a restart never reverts a file on
    /// another machine's word.
    fn call(&mut self, call: &Call) -> Call {
        let write = |it: &Written| Some(Written::unseen(self.path(&it.path)?, it.kind));
        Call {
            writes: call.writes.iter().filter_map(write).collect(),
            id: self.label(&call.id),
            kind: call.kind,
            label: self.text(&call.label),
            effect: call.effect,
            agent: call.agent.as_deref().map(|it| self.label(it)),
            folder: self.folder(&call.folder),
            checks: call.checks.iter().map(|check| self.check(check)).collect(),
            programs: self.texts(&call.programs),
            body: self.user_text(&call.body),
            ..Call::default()
        }
    }

    fn check(&self, check: &Check) -> Check {
        Check {
            runner: self.text(&check.runner),
            folder: self.folder(&check.folder.as_str().into()).to_string(),
            scope: self.texts(&check.scope),
            success_decides: check.success_decides,
            failure_decides: check.failure_decides,
            ..Check::named(&self.text(&check.command))
        }
    }

    fn completion(&mut self, completion: &Completion) -> Completion {
        let evidence = |it: &Evidence| Evidence { command: self.text(&it.command), ..it.clone() };
        Completion {
            evidence: completion.evidence.iter().map(evidence).collect(),
            summary: self.text(&completion.summary),
            done: self.texts(&completion.done),
            decisions: self.texts(&completion.decisions),
            files: self.paths(&completion.files),
        }
    }

    fn todos(&self, update: &TodoUpdate) -> TodoUpdate {
        let todo = |it: &Todo| Todo {
            id: self.label(&it.id),
            text: self.text(&it.text),
            status: it.status,
        };
        match update {
            TodoUpdate::Replace(list) => TodoUpdate::Replace(list.iter().map(todo).collect()),
            TodoUpdate::Add(added) => TodoUpdate::Add(todo(added)),
            TodoUpdate::Change { id, text, status } => TodoUpdate::Change {
                id: self.label(id),
                text: text.as_deref().map(|it| self.text(it)),
                status: *status,
            },
        }
    }

    fn word(&self, word: &UserMessage) -> UserMessage {
        let bare = UserMessage::new(word.seq, word.kind, self.user_text(&word.text));
        UserMessage { about: self.text(&word.about), status: word.status, ..bare }
    }

    fn file(&mut self, file: &LeftFile) -> Option<LeftFile> {
        let version = match &file.version {
            Version::Absent => Version::Absent,
            Version::File { blob, .. } if blob.is_well_formed() => {
                Version::File { blob: blob.clone(), mode: crate::system::mode::ORDINARY }
            }
            _ => Version::Unknown,
        };
        Some(LeftFile { path: self.path(&file.path)?, ownership: file.ownership, version })
    }

    fn head(&self, head: &Head) -> Head {
        let commit = head.commit.clone().filter(|it| is_commit(it));
        Head { commit, branch: head.branch.as_deref().map(|it| self.label(it)) }
    }

    /// `done` may run a check again in its folder, so any but one of the project's becomes the
    /// root.
    fn folder(&self, folder: &ProjectPath) -> ProjectPath {
        let is_inside = self.paths.objection(&folder.join("file")).is_none();
        if is_inside { folder.to_owned() } else { ProjectPath::default() }
    }

    fn paths(&mut self, paths: &[ProjectPath]) -> Vec<ProjectPath> {
        paths.iter().filter_map(|path| self.path(path)).collect()
    }

    fn path(&mut self, path: &ProjectPath) -> Option<ProjectPath> {
        let Some(objection) = self.paths.objection(path) else { return Some(path.to_owned()) };
        self.refused.insert(path.to_owned(), objection);
        None
    }

    fn texts(&self, texts: &[Text]) -> Vec<Text> {
        texts.iter().map(|text| self.text(text)).collect()
    }

    /// Hides paths and masks the text again, since we cannot trust that its writer masked it.
    fn text(&self, text: &str) -> Text {
        Text::long(&self.local_paths.hide(text))
    }

    fn user_text(&self, text: &str) -> Text {
        Text::user(&self.local_paths.hide(text))
    }

    fn label(&self, text: &str) -> String {
        Text::short(&self.local_paths.hide(text)).to_string()
    }
}

fn is_commit(text: &str) -> bool {
    is_hex(text, 40) || is_hex(text, 64)
}
