//! OpenCode's tool calls and their results, in our terms.

use std::path::Path;

use super::message::Part;
use crate::hosts::json::fields;
use crate::hosts::tools::{Background, CallEnd, Does, Tools, patch, question};
use crate::hosts::{Output, Report, Tool};
use crate::model::event::{Event, Outcome};
use crate::model::text::Text;
use crate::shell::Language;

pub const TOOLS: Tools = Tools {
    table: &[
        ("read", Does::Read { path: "filePath" }),
        ("write", Does::Write { path: "filePath", content: "content" }),
        ("edit multiedit", Does::Edit { path: "filePath" }),
        (
            "apply_patch patch",
            Does::Custom(|input, cwd| patch::tool(&input.field("patchText").text(), cwd)),
        ),
        (
            "bash",
            Does::Run {
                language: Language::Native,
                folder: Some("workdir"),
                background: Background::Never,
            },
        ),
        ("question", Does::Ask),
        ("task", Does::Delegate { description: "description" }),
        ("todowrite", Does::SetTodos { list: "todos" }),
        ("skill", Does::LoadSkill { name: "name" }),
        (
            "glob grep list lsp webfetch websearch codesearch todoread invalid plan_enter plan_exit \
             list_mcp_resources list_mcp_resource_templates read_mcp_resource",
            Does::Look,
        ),
    ],
    mcp_affixes: ("", "_"),
};

const REJECTED: &str = "The user rejected permission to use this specific tool call";

fields! { pub struct State { status, input, output, error, time; metadata: Option<Metadata<'a>> } }

fields! { #[derive(Clone, Copy)] pub struct Metadata { exit, answers } }

impl Part<'_> {
    pub fn call(&self, agent: Option<String>, cwd: &Path) -> Report {
        Report::Call { id: self.call_id.text().into_owned(), agent, tool: self.tool(cwd) }
    }

    pub fn tool(&self, cwd: &Path) -> Tool {
        TOOLS.call(&self.tool.text(), self.state.input, cwd)
    }

    /// The result, and then what a success means for the record. Nothing while the call runs.
    pub fn result(&self, tool: Option<Tool>) -> Vec<Report> {
        let state = &self.state;
        let (outcome, exit, output) = match &*state.status.text() {
            "completed" if self.tool.text() == "bash" => {
                let (exit, output) = (self.metadata().exit.get(), state.output.text().into());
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
        let (id, end) = (self.call_id.text().into_owned(), CallEnd { outcome, exit, output });
        let mut reports = TOOLS.result(&self.tool.text(), state.input, id, tool, end);
        if outcome == Outcome::Succeeded && self.tool.text() == "question" {
            reports.extend(self.answers().map(Report::Event));
        }
        reports
    }

    fn answers(&self) -> impl Iterator<Item = Event> {
        let answers = self.metadata().answers.or_default::<Vec<Vec<String>>>();
        let pairs = question::each(self.state.input.field("questions")).into_iter().zip(answers);
        pairs.filter(|(_, labels)| !labels.is_empty()).map(|(question, labels)| Event::Answered {
            question: Text::long(&question),
            answer: Text::user(&labels.join(", ")),
        })
    }

    fn metadata(&self) -> Metadata<'_> {
        self.state.metadata.unwrap_or_default()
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
