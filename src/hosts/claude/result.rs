//! How a call ended, read alike from hooks and transcripts.

use std::fs::File;
use std::path::Path;

use super::history::record::Content;
use super::job::{self, JobEnd};
use crate::hosts::Output;
use crate::hosts::json::{Field, Object, fields};
use crate::hosts::tools::CallEnd;
use crate::hosts::tools::question::Question;
use crate::model::event::{Event, Outcome, Todo, TodoStatus, TodoUpdate};
use crate::model::text::Text;
use crate::system::files;

/// How the host begins what it tells the model of a call that the user refused.
const REJECTED: [&str; 2] = [
    "The user doesn't want to proceed with this tool use.",
    "The user doesn't want to take this action right now.",
];
/// The same, of a call that a hook, a rule or the host's own checks kept from running.
const DENIED: [&str; 7] = [
    "PreToolUse:",
    "[Tool call skipped",
    "Permission to use ",
    "Permission for this ",
    "Permission denied by hook",
    "Claude requested permissions to ",
    "<tool_use_error>",
];
const SUBAGENT_REJECTED: &str = "Permission for this tool use was denied.";
pub const INTERRUPTED: &str = "[Request interrupted by user";
/// The end of a long output that we read, which is enough for a test runner's verdict.
const OUTPUT_TAIL: usize = 2048;

fields! {
    /// A successful call's structured result, whatever the tool.
    #[serde(rename_all = "camelCase")]
    pub struct Response {
        stdout, stderr, interrupted, background_task_id, return_code_interpretation,
        persisted_output_path, status, success, new_todos, task, task_id, status_change,
        questions, answers, annotations, response, plan, awaiting_leader_approval, command_name,
        agent_id, content, shell_id, exit_code,
        #[serde(rename = "task_id")] stopped_task, #[serde(rename = "shell_id")] stopped_shell,
    }
}

/// A call that never ran to its end, if that is what `text` tells the model.
pub fn refusal(text: &str) -> Option<CallEnd> {
    let begins = |openings: &[&str]| openings.iter().any(|opening| text.starts_with(opening));
    let is_rejected = begins(&REJECTED);
    let leads = [" user said:\n", " reason for the rejection: "];
    let feedback =
        leads.iter().filter_map(|lead| text.split_once(lead)).min_by_key(|it| it.0.len());
    if let Some((_, feedback)) = feedback.filter(|_| is_rejected || begins(&[SUBAGENT_REJECTED])) {
        Some(CallEnd::with(Outcome::Rejected, feedback))
    } else if begins(&[INTERRUPTED]) || is_rejected && text.contains("stopped while running") {
        Some(CallEnd::with(Outcome::Stopped, ""))
    } else if is_rejected {
        Some(CallEnd::with(Outcome::Rejected, ""))
    } else {
        begins(&DENIED).then(|| CallEnd::with(Outcome::Denied, text))
    }
}

/// None for a command that the host killed as it shut down, whose outcome is unknown.
pub fn failure(text: &str) -> Option<CallEnd> {
    let (first, rest) = text.split_once('\n').unwrap_or((text, ""));
    let Some(exit) = first.strip_prefix("Exit code ").and_then(|code| code.parse().ok()) else {
        return Some(CallEnd::with(Outcome::Failed, text));
    };
    let last = rest.rsplit('\n').next().unwrap_or_default();
    let outcome = if last.starts_with(INTERRUPTED) { Outcome::Stopped } else { Outcome::Failed };
    let ending = CallEnd { exit: Some(exit), ..CallEnd::with(outcome, rest) };
    (!last.starts_with("This command was cut off")).then_some(ending)
}

impl<'a> Response<'a> {
    /// The response `json` of the tool `name`. Those that repeat whole files say nothing else, and
    /// are much of a transcript, so they are not scanned.
    pub fn of(name: &str, json: Field<'a>) -> Self {
        match name {
            "Read" | "Write" | "Edit" | "MultiEdit" | "Grep" => Self::default(),
            _ => json.or_default(),
        }
    }

    /// For a call of the tool `name` that the host counts as a success. `output` is what the model
    /// was told, where the response itself does not have it.
    pub fn call_end(&self, name: &str, output: Option<Output>) -> CallEnd {
        let name = if name == "PowerShell" { "Bash" } else { name };
        let outcome = match name {
            "Bash" if self.background_task_id.is_present() => Outcome::Backgrounded,
            "Bash" if self.interrupted.is_true() => Outcome::Stopped,
            // The host forgives exit code 1 if the line ends in `grep` or `diff`, whatever failed.
            "Bash" if self.return_code_interpretation.is_present() => Outcome::Ran,
            "Monitor" => Outcome::Backgrounded,
            "Agent" | "Task" if self.status.text().ends_with("launched") => Outcome::Backgrounded,
            "Skill" | "TaskUpdate" if self.success.get() == Some(false) => Outcome::Failed,
            _ => Outcome::Succeeded,
        };
        if name != "Bash" {
            return CallEnd { outcome, exit: None, output: output.unwrap_or_default() };
        }
        let saved = self.persisted_output_path.string().and_then(|path| tail(Path::new(&path)));
        let mut output =
            saved.map(Output::from).or(output).unwrap_or_else(|| self.stdout.text().into());
        if let Some(stderr) = self.stderr.string() {
            output = format!("{}\n{stderr}", output.text()).into();
        }
        CallEnd { outcome, exit: (outcome == Outcome::Succeeded).then_some(0), output }
    }

    /// The host's id for the work that goes on in the background.
    pub fn job(&self) -> Option<String> {
        [self.background_task_id, self.agent_id, self.task_id].into_iter().find_map(Field::string)
    }

    /// The end of a job that the tool `name` has waited for, looked at or stopped.
    pub fn job_end(&self, name: &str) -> Option<JobEnd> {
        fields! { struct Task { task_id, task_type, status, output, #[serde(rename = "exitCode")] exit_code } }

        let ended = |job: Field, status: &str, exit: Field, output: Field| {
            let (job, outcome) = (job.string()?, job::outcome(status)?);
            let (exit, output) = (exit.get(), output.text().into());
            Some(JobEnd { job, call: None, outcome, exit, output, reply: None })
        };
        let (status, absent) = (self.status.text(), Field::default());
        match name {
            "TaskOutput" => {
                let task: Task = self.task.get()?;
                let is_agent = task.task_type.text() == "local_agent";
                let reply = is_agent.then(|| Text::long(&task.output.text()));
                let end = ended(task.task_id, &task.status.text(), task.exit_code, task.output)?;
                Some(JobEnd { reply, ..end })
            }
            "Agent" | "Task" => {
                let reply = Some(Text::long(&self.content.or_default::<Content>().text()));
                Some(JobEnd { reply, ..ended(self.agent_id, &status, absent, absent)? })
            }
            "BashOutput" => ended(self.shell_id, &status, self.exit_code, self.stdout),
            "TaskStop" => ended(self.stopped_task, "stopped", absent, absent),
            "KillShell" => ended(self.stopped_shell, "stopped", absent, absent),
            _ => None,
        }
    }

    /// What a success of the tool `name` means for the record.
    /// `subject` is the new one that a TaskUpdate was given.
    pub fn events(&self, name: &str, subject: Option<Text>) -> Vec<Event> {
        fields! { struct Item { id, subject, content, status, to } }

        let todo = |item: Item| Todo {
            id: item.id.text().into_owned(),
            text: Text::short(&item.subject.string().unwrap_or(item.content.text().into())),
            status: todo_status(item.status).unwrap_or(TodoStatus::Pending),
        };
        Vec::from_iter(match name {
            _ if self.success.get() == Some(false) => None,
            "AskUserQuestion" => return self.answers(),
            "TodoWrite" if self.new_todos.is_present() => {
                Some(Event::Todos(TodoUpdate::Replace(self.new_todos.items().map(todo).collect())))
            }
            "TaskCreate" => self.task.get().map(|task| Event::Todos(TodoUpdate::Add(todo(task)))),
            "TaskUpdate" => self.task_id.string().map(|id| {
                let status = todo_status(self.status_change.or_default::<Item>().to);
                Event::Todos(TodoUpdate::Change { id, text: subject, status })
            }),
            "ExitPlanMode" if !self.awaiting_leader_approval.is_true() => {
                Some(Event::PlanAccepted { plan: Text::user(&self.plan.text()) })
            }
            "Skill" => {
                self.command_name.string().map(|it| Event::SkillLoaded { name: Text::short(&it) })
            }
            _ => None,
        })
    }

    fn answers(&self) -> Vec<Event> {
        let (answers, annotations): (Object, Object) =
            (self.answers.or_default(), self.annotations.or_default());
        // What the user typed instead of choosing answers the first question left open.
        let mut free_text = self.response.string();
        let answered = self.questions.items().filter_map(|asked: Question| {
            let question = asked.question.text();
            let choice = answers.field(&question).string();
            let notes = annotations.field(&question).field("notes").string();
            let said = Vec::from_iter(choice.or_else(|| free_text.take()).into_iter().chain(notes));
            (!said.is_empty()).then(|| Event::Answered {
                question: Text::long(&asked.text()),
                answer: Text::user(&said.join("\n")),
            })
        });
        answered.collect()
    }
}

fn todo_status(field: Field) -> Option<TodoStatus> {
    if field.text() == "deleted" { Some(TodoStatus::Dropped) } else { field.get() }
}

/// The last lines of a long output. The result holds only its start; the host saves the whole.
fn tail(path: &Path) -> Option<String> {
    let metadata = path.metadata().ok().filter(|metadata| metadata.is_file())?;
    let start = metadata.len().checked_sub(OUTPUT_TAIL as u64)?;
    let mut bytes = [0; OUTPUT_TAIL];
    files::fill_from(&File::open(path).ok()?, start, &mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).split_once('\n')?.1.to_owned())
}
