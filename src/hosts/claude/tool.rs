//! Claude Code's tools, in our terms.

use std::path::Path;

use super::prompt::typed;
use crate::hosts::json::{Field, fields};
use crate::hosts::{Tool, other_tool, question, schedule_key};
use crate::model::event::WriteKind;
use crate::model::text::Text;
use crate::shell::{Language, Target};

/// The tools that change nothing but the agent's own notes and context.
const LOOKS: [&str; 29] = [
    "Glob",
    "Grep",
    "LS",
    "LSP",
    "ToolSearch",
    "WebFetch",
    "WebSearch",
    "Skill",
    "SlashCommand",
    "EnterPlanMode",
    "TodoRead",
    "TodoWrite",
    "TaskCreate",
    "TaskGet",
    "TaskList",
    "TaskUpdate",
    "TaskOutput",
    "BashOutput",
    "BashOutputTool",
    "AgentOutputTool",
    "Sleep",
    "ScheduleWakeup",
    "CronList",
    "ListAgents",
    "ReadNotifications",
    "RefreshMcpTools",
    "ListMcpResourcesTool",
    "ReadMcpResourceTool",
    "ReadMcpResourceDirTool",
];

fields! {
    pub struct Input {
        file_path, notebook_path, content, command, run_in_background, questions, plan,
        description, subject, skill, todos, prompt,
    }
}

/// The call of the tool `name` with `input`, made in the folder `cwd`.
pub fn named(name: &str, input: Field, cwd: &Path) -> Tool {
    input.or_default::<Input>().tool(name, input, cwd)
}

impl Input<'_> {
    /// As [`named`], for a caller that has parsed `input` already.
    pub fn tool(&self, name: &str, input: Field, cwd: &Path) -> Tool {
        self.known_tool(name, cwd).unwrap_or_else(|| {
            match name.strip_prefix("mcp__").and_then(|rest| rest.split_once("__")) {
                Some(parts) => other_tool::mcp(name, parts, input),
                None if LOOKS.contains(&name) => other_tool::look(name, input),
                None => other_tool::step(name, input),
            }
        })
    }

    /// The key of the prompt that a call of the tool `name` schedules.
    pub fn scheduled(&self, name: &str) -> Option<u64> {
        matches!(name, "CronCreate" | "ScheduleWakeup").then(|| scheduled_key(self.prompt))
    }

    fn known_tool(&self, name: &str, cwd: &Path) -> Option<Tool> {
        let path = |field: Field| field.string().map(|path| cwd.join(path));
        let write = |field, kind, content| {
            let targets = vec![Target { path: path(field)?, kind, inside: Vec::new() }];
            Some(Tool::Write { targets, content })
        };
        Some(match name {
            "Read" => Tool::Read { path: path(self.file_path)? },
            "Write" => {
                let content = self.content.is_present().then(|| self.content.text().into_owned());
                write(self.file_path, WriteKind::Replace, content)?
            }
            "Edit" | "MultiEdit" => write(self.file_path, WriteKind::Edit, None)?,
            "NotebookEdit" => write(self.notebook_path, WriteKind::Edit, None)?,
            "Bash" | "PowerShell" | "Monitor" => Tool::Shell {
                command: self.command.string()?,
                language: if name == "PowerShell" { Language::PowerShell } else { Language::Posix },
                cwd: cwd.to_owned(),
                background: name == "Monitor" || self.run_in_background.is_true(),
            },
            "AskUserQuestion" => question::tool(self.questions),
            "ExitPlanMode" => Tool::Plan { text: self.plan.text().into_owned() },
            "Agent" | "Task" => Tool::Subagent { description: self.description.text().into() },
            _ => return None,
        })
    }
}

/// The key by which the prompt will be known when it arrives.
pub fn scheduled_key(prompt: Field) -> u64 {
    schedule_key(&Text::user(&typed(&prompt.text())))
}
