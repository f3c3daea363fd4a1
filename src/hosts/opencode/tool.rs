//! OpenCode's tool calls and their results, in our terms.

use std::path::Path;

use super::message::Part;
use crate::hosts::json::fields;
use crate::hosts::{Output, Report, Tool, other_tool, patch, question, todo_list};
use crate::model::event::{Event, Outcome, WriteKind};
use crate::model::text::Text;
use crate::shell::{Language, Target};

/// The tools that change nothing but the agent's own notes and context.
const LOOKS: &str = "glob grep list lsp webfetch websearch codesearch skill todoread todowrite \
                     invalid plan_enter plan_exit list_mcp_resources list_mcp_resource_templates \
                     read_mcp_resource";
const REJECTED: &str = "The user rejected permission to use this specific tool call";

fields! { pub struct State { status, input, output, error, time; metadata: Option<Metadata<'a>> } }

fields! {
    #[serde(rename_all = "camelCase")]
    struct Input {
        file_path, content, patch_text, command, workdir, questions, todos, description, name,
    }
}

fields! { #[derive(Clone, Copy)] pub struct Metadata { exit, answers } }

impl Part<'_> {
    pub fn call(&self, agent: Option<String>, cwd: &Path) -> Report {
        Report::Call { id: self.call_id.text().into_owned(), agent, tool: self.tool(cwd) }
    }

    pub fn tool(&self, cwd: &Path) -> Tool {
        let (name, input) = (self.tool.text(), self.input());
        input.known_tool(&name, cwd).unwrap_or_else(|| {
            // An MCP tool goes by its server's name and its own.
            match name.split_once('_') {
                _ if LOOKS.split(' ').any(|look| look == name) => {
                    other_tool::look(&name, self.state.input)
                }
                Some(parts) => other_tool::mcp(&name, parts, self.state.input),
                None => other_tool::step(&name, self.state.input),
            }
        })
    }

    /// The result, and then what a success means for the record. Nothing while the call runs.
    pub fn result(&self, tool: Option<Tool>) -> Vec<Report> {
        let state = &self.state;
        let (outcome, exit, output) = match &*state.status.text() {
            "completed" if self.tool.text() == "bash" => {
                let (exit, output) = (self.metadata().exit.get(), state.output.into());
                (command_outcome(exit, &output), exit, output)
            }
            "completed" if matches!(self.tool(Path::new("")), Tool::Other { .. }) => {
                (Outcome::Succeeded, None, Output::of_result(state.output))
            }
            "completed" => (Outcome::Succeeded, None, Output::default()),
            "error" => {
                let error = state.error.text();
                let (outcome, output) = failure(&error);
                (outcome, None, output.into())
            }
            _ => return Vec::new(),
        };
        let events = if outcome == Outcome::Succeeded { self.events() } else { Vec::new() };
        let id = self.call_id.text().into_owned();
        let result = Report::Result { id, tool, outcome, exit, output };
        [result].into_iter().chain(events.into_iter().map(Report::Event)).collect()
    }

    fn events(&self) -> Vec<Event> {
        match &*self.tool.text() {
            "todowrite" => vec![todo_list::replaced(self.input().todos)],
            "skill" => vec![Event::SkillLoaded { name: Text::short(&self.input().name.text()) }],
            "question" => {
                let answers = self.metadata().answers.or_default::<Vec<Vec<String>>>();
                let pairs = question::each(self.input().questions).into_iter().zip(answers);
                let answered = |(question, labels): (String, Vec<String>)| Event::Answered {
                    question: Text::long(&question),
                    answer: Text::user(&labels.join(", ")),
                };
                pairs.filter(|(_, labels)| !labels.is_empty()).map(answered).collect()
            }
            _ => Vec::new(),
        }
    }

    fn input(&self) -> Input<'_> {
        self.state.input.or_default()
    }

    fn metadata(&self) -> Metadata<'_> {
        self.state.metadata.unwrap_or_default()
    }
}

impl Input<'_> {
    fn known_tool(&self, name: &str, cwd: &Path) -> Option<Tool> {
        let file = self.file_path.string().map(|path| cwd.join(path));
        let (kind, content) = match name {
            "write" => (WriteKind::Replace, self.content.get()),
            "edit" | "multiedit" => (WriteKind::Edit, None),
            "apply_patch" | "patch" => return patch::tool(&self.patch_text.text(), cwd),
            "read" => return Some(Tool::Read { path: file? }),
            "bash" => {
                let cwd = self.workdir.string().map_or_else(|| cwd.to_owned(), |it| cwd.join(it));
                return Some(Tool::Shell {
                    command: self.command.string()?,
                    language: Language::Posix,
                    cwd,
                    background: false,
                });
            }
            "question" => return Some(question::tool(self.questions)),
            "task" => return Some(Tool::Subagent { description: self.description.text().into() }),
            _ => return None,
        };
        Some(Tool::Write {
            targets: vec![Target { path: file?, kind, inside: Vec::new() }],
            content,
        })
    }
}

/// A command that was cut short has no exit code.
fn command_outcome(exit: Option<i32>, output: &Output) -> Outcome {
    match exit {
        Some(0) => Outcome::Succeeded,
        None if output.text().ends_with("User aborted the command\n</shell_metadata>") => {
            Outcome::Stopped
        }
        _ => Outcome::Failed,
    }
}

fn failure(error: &str) -> (Outcome, &str) {
    let starts = |lead| error.starts_with(lead);
    match error.strip_prefix(REJECTED) {
        Some(rest) => (Outcome::Rejected, rest.split_once("feedback: ").unwrap_or_default().1),
        None if starts("The user dismissed this question") => (Outcome::Rejected, ""),
        None if starts("[rethread]") || starts("The user has specified a rule") => {
            (Outcome::Denied, error)
        }
        None if starts("Tool execution aborted") => (Outcome::Stopped, error),
        None => (Outcome::Failed, error),
    }
}
