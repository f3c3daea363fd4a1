//! A transcript's finished items: messages, commands, patches and other calls.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::record::Payload;
use crate::hosts::codex::tool;
use crate::hosts::json::{Field, Lossy, fields};
use crate::hosts::tools::CallEnd;
use crate::hosts::{Output, Tool};
use crate::model::event::{Outcome, WriteKind};
use crate::shell::{Language, Target, path_in};

fields! {
    pub struct Item {
        #[serde(rename = "type")] kind, id, content, text, command, cwd, source, status,
        aggregated_output, exit_code, changes, stderr, server, tool, arguments, error, result,
        agent_thread_id, #[serde(rename = "readOnlyHint")] read_only_hint,
    }
}

/// The lines that the host puts above a tool's output for the model, and that output.
pub fn header_and_output(text: &str) -> (&str, &str) {
    text.split_once("\nOutput:\n").unwrap_or(("", text))
}

/// How a call ended, by the header of its output.
pub fn end_in_output(text: &str) -> CallEnd {
    let (header, output) = header_and_output(text);
    let exit = number_after(header, "Exit code: ")
        .or_else(|| number_after(header, "Process exited with code "));
    CallEnd::by_exit(exit, output.into())
}

pub fn number_after<T: std::str::FromStr>(text: &str, label: &str) -> Option<T> {
    text.lines().find_map(|line| line.strip_prefix(label))?.parse().ok()
}

impl<'a> Item<'a> {
    /// The item that a release which records none would have had for a patch or an MCP call.
    pub(super) fn of_older_event(event: &Payload<'a>) -> Self {
        fields! { struct Returned { #[serde(rename = "Ok")] ok, #[serde(rename = "Err")] error } }

        let Payload { call_id: id, invocation, result, changes, stderr, status, success, .. } =
            *event;
        let status_of =
            |succeeded| Field::parse(if succeeded { r#""completed""# } else { r#""failed""# });
        if !invocation.is_present() {
            let status = if status.is_present() { status } else { status_of(success.is_true()) };
            let kind = Field::parse(r#""FileChange""#);
            return Self { kind, id, changes, stderr, status, ..Self::default() };
        }
        let Returned { ok: result, error: stderr } = result.or_default();
        let status = status_of(result.is_present() && !result.field("isError").is_true());
        let kind = Field::parse(r#""McpToolCall""#);
        Self { kind, id, status, result, stderr, ..invocation.or_default() }
    }

    /// None if it is no call of the agent's.
    pub fn tool(&self, cwd: &Path) -> Option<Tool> {
        match &*self.kind.text() {
            "CommandExecution" if self.source.text() != "user_shell" => Some(Tool::Shell {
                command: tool::command_line(&self.command.get::<Vec<String>>()?)?,
                language: Language::Native,
                cwd: self.folder().unwrap_or_else(|| cwd.to_owned()),
                background: false,
            }),
            "FileChange" => Some(self.write(cwd)),
            "McpToolCall" => {
                let name = format!("mcp__{}__{}", self.server.text(), self.tool.text());
                Some(match tool::TOOLS.call(&name, self.arguments, cwd) {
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
        Some(path_in(
            Path::new(""),
            &percent_encoding::percent_decode_str(encoded).decode_utf8_lossy(),
        ))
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

    pub fn end(&self) -> CallEnd {
        match &*self.status.text() {
            "declined" => CallEnd::of(Outcome::Rejected),
            _ if self.command.is_present() => {
                CallEnd::by_exit(self.exit_code.get(), self.aggregated_output.text().into())
            }
            "completed" => CallEnd::with(Outcome::Succeeded, Output::of_result(self.result)),
            _ if self.result.is_present() => {
                CallEnd::with(Outcome::Failed, Output::of_result(self.result))
            }
            _ => {
                let message = self.error.field("message").string().or_else(|| self.stderr.string());
                CallEnd::with(Outcome::Failed, message.unwrap_or_default())
            }
        }
    }
}
