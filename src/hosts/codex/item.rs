//! A transcript's finished items: messages, commands, patches and other calls.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::prompt::RESUME;
use super::record::payload;
use super::tool;
use crate::hosts::json::{Field, Lossy, fields};
use crate::hosts::jsonl::Broken;
use crate::hosts::output::OUTPUT_TAIL;
use crate::hosts::skim::patterns;
use crate::hosts::{Output, Tool};
use crate::model::event::{Outcome, WriteKind};
use crate::shell::{Language, Target};

patterns! {
    SUCCESS_OUTPUT = r#""status":"completed","aggregated_output":""#;
    SUCCESS_EXIT = r#"","exit_code":0"#;
    ASKS_FOR_BRIEF = RESUME;
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Completed<'a> {
    #[serde(borrow)]
    pub item: Item<'a>,
    #[serde(borrow)]
    pub turn_id: Field<'a>,
    #[serde(borrow)]
    pub started_at_ms: Field<'a>,
}

fields! {
    pub struct Item {
        #[serde(rename = "type")] kind, id, content, text, command, cwd, source, status,
        aggregated_output, exit_code, changes, stderr, server, tool, arguments, error, result,
        agent_thread_id, #[serde(rename = "readOnlyHint")] read_only_hint,
    }
}

/// How a call ended.
pub struct Ending {
    pub outcome: Outcome,
    pub exit: Option<i32>,
    pub output: Output,
}

impl Ending {
    pub fn of(outcome: Outcome) -> Self {
        Self { outcome, exit: None, output: Output::default() }
    }

    /// How a call of an outside tool ended, with its `result`.
    pub fn returning(outcome: Outcome, result: Field) -> Self {
        Self { outcome, exit: None, output: Output::of_result(result) }
    }

    /// A command that the host killed has the code -1, which says nothing of how it was going.
    pub fn by_exit(exit: Option<i32>, output: Output) -> Self {
        let exit = exit.filter(|code| *code >= 0);
        let outcome = match exit {
            None => Outcome::Ran,
            Some(0) => Outcome::Succeeded,
            Some(_) => Outcome::Failed,
        };
        Self { outcome, exit, output }
    }

    /// Reads the lines that the host puts above a tool's output for the model.
    pub fn of_output(text: &str) -> Self {
        let (header, output) = text.split_once("\nOutput:\n").unwrap_or(("", text));
        let exit = number_after(header, "Exit code: ")
            .or_else(|| number_after(header, "Process exited with code "));
        Self::by_exit(exit, output.into())
    }
}

pub fn number_after<T: std::str::FromStr>(text: &str, label: &str) -> Option<T> {
    text.lines().find_map(|line| line.strip_prefix(label))?.parse().ok()
}

/// The line of a command that succeeded without its long output, and the end of that. Any other
/// line as it is.
pub fn abridge(line: &[u8]) -> (Cow<'_, [u8]>, Option<Output>) {
    let abridged = || {
        let (head, rest) =
            line.split_at(SUCCESS_OUTPUT.find(line)? + SUCCESS_OUTPUT.needle().len());
        // A brief says at its start whose it is.
        ASKS_FOR_BRIEF.find(head).is_none().then_some(())?;
        let (output, tail) = rest.split_at(SUCCESS_EXIT.find(rest)?);
        Some(([head, tail].concat().into(), Some(Output::end_of(output)?)))
    };
    (line.len() > 2 * OUTPUT_TAIL).then(abridged).flatten().unwrap_or((line.into(), None))
}

impl<'a> Item<'a> {
    /// The item that a release which records none would have had for a patch or an MCP call.
    pub fn of_older_event(line: &'a [u8]) -> Result<Self, Broken> {
        fields! { struct End { call_id, invocation, result, changes, stderr, status, success } }
        fields! { struct Returned { #[serde(rename = "Ok")] ok, #[serde(rename = "Err")] error } }
        fields! { #[serde(rename_all = "camelCase")] struct Content { is_error } }

        let End { call_id: id, invocation, result, changes, stderr, status, success } =
            payload(line)?;
        let status_of =
            |succeeded| Field::parse(if succeeded { r#""completed""# } else { r#""failed""# });
        if !invocation.is_present() {
            let status = if status.is_present() { status } else { status_of(success.is_true()) };
            let kind = Field::parse(r#""FileChange""#);
            return Ok(Self { kind, id, changes, stderr, status, ..Self::default() });
        }
        let Returned { ok: result, error: stderr } = result.or_default();
        let status = status_of(result.get::<Content>().is_some_and(|it| !it.is_error.is_true()));
        let kind = Field::parse(r#""McpToolCall""#);
        Ok(Self { kind, id, status, result, stderr, ..invocation.or_default() })
    }

    /// None if it is no call of the agent's.
    pub fn tool(&self, cwd: &Path) -> Option<Tool> {
        match &*self.kind.text() {
            "CommandExecution" if self.source.text() != "user_shell" => Some(Tool::Shell {
                command: tool::command_line(&self.command.get::<Vec<String>>()?)?,
                language: Language::Posix,
                cwd: self.folder().unwrap_or_else(|| cwd.to_owned()),
                background: false,
            }),
            "FileChange" => Some(self.write(cwd)),
            "McpToolCall" => {
                let name = format!("mcp__{}__{}", self.server.text(), self.tool.text());
                Some(match tool::named(&name, &self.arguments.or_default(), cwd) {
                    Tool::Other { label } if self.read_only_hint.is_true() => Tool::Look { label },
                    tool => tool,
                })
            }
            _ => None,
        }
    }

    fn folder(&self) -> Option<PathBuf> {
        let cwd = self.cwd.string()?;
        let Some(encoded) = cwd.strip_prefix("file://") else { return Some(cwd.into()) };
        Some(percent_encoding::percent_decode_str(encoded).decode_utf8_lossy().into_owned().into())
    }

    fn write(&self, cwd: &Path) -> Tool {
        fields! { struct Change { #[serde(rename = "type")] kind, content, move_path } }

        let changes: BTreeMap<Lossy, Change> = self.changes.or_default();
        let (mut targets, mut content) = (Vec::new(), None);
        let mut add = |path: &str, kind| {
            targets.push(Target { path: cwd.join(path), kind, inside: Vec::new() });
        };
        for (Lossy(path), change) in &changes {
            match (&*change.kind.text(), change.move_path.string()) {
                ("add", _) => {
                    add(path, WriteKind::Replace);
                    content = (changes.len() == 1).then(|| change.content.text().into_owned());
                }
                ("delete", _) => add(path, WriteKind::Remove),
                (_, Some(destination)) if destination != *path => {
                    add(path, WriteKind::Remove);
                    add(&destination, WriteKind::Replace);
                }
                _ => add(path, WriteKind::Edit),
            }
        }
        Tool::Write { targets, content }
    }

    /// `output` stands for a command's, where that was cut out.
    pub fn ending(&self, output: Option<Output>) -> Ending {
        match &*self.status.text() {
            "declined" => Ending::of(Outcome::Rejected),
            _ if self.command.is_present() => Ending::by_exit(
                self.exit_code.get(),
                output.unwrap_or_else(|| self.aggregated_output.into()),
            ),
            "completed" => Ending::returning(Outcome::Succeeded, self.result),
            _ if self.result.is_present() => Ending::returning(Outcome::Failed, self.result),
            _ => {
                fields! { struct Failure { message } }

                let message = self.error.or_default::<Failure>().message.string();
                let output = message.or_else(|| self.stderr.string()).unwrap_or_default();
                Ending { output: output.into(), ..Ending::of(Outcome::Failed) }
            }
        }
    }
}
