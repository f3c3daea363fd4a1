//! Claude Code's tools, in our terms.

use super::prompt::typed;
use crate::hosts::json::Field;
use crate::hosts::schedule_key;
use crate::hosts::tools::{Background, Does, Tools};
use crate::model::text::Text;
use crate::shell::Language;

pub const TOOLS: Tools = Tools {
    table: &[
        ("Read", Does::Read { path: "file_path" }),
        ("Write", Does::Write { path: "file_path", content: "content" }),
        ("Edit MultiEdit", Does::Edit { path: "file_path" }),
        ("NotebookEdit", Does::Edit { path: "notebook_path" }),
        ("Bash", runs(Language::Posix, Background::If("run_in_background"))),
        ("PowerShell", runs(Language::PowerShell, Background::If("run_in_background"))),
        ("Monitor", runs(Language::Posix, Background::Always)),
        ("AskUserQuestion", Does::Ask),
        ("ExitPlanMode", Does::Plan),
        ("Agent Task", Does::Delegate { description: "description" }),
        ("TodoWrite", Does::SetTodos { list: "todos" }),
        ("Skill", Does::LoadSkill { name: "skill" }),
        (
            "Glob Grep LS LSP ToolSearch WebFetch WebSearch SlashCommand EnterPlanMode TodoRead \
             TaskCreate TaskGet TaskList TaskUpdate TaskOutput BashOutput BashOutputTool \
             AgentOutputTool Sleep ScheduleWakeup CronList ListAgents ReadNotifications \
             RefreshMcpTools ListMcpResourcesTool ReadMcpResourceTool ReadMcpResourceDirTool",
            Does::Look,
        ),
    ],
    mcp_affixes: ("mcp__", "__"),
};

const fn runs(language: Language, background: Background) -> Does {
    Does::Run { language, folder: None, background }
}

/// The new text that a call of the tool `name` gives to a todo.
pub fn new_subject(name: &str, input: Field) -> Option<Text> {
    (name == "TaskUpdate").then(|| input.field("subject").string())?.map(|it| Text::short(&it))
}

/// The key of the prompt that a call of the tool `name` schedules.
pub fn scheduled(name: &str, input: Field) -> Option<u64> {
    matches!(name, "CronCreate" | "ScheduleWakeup").then(|| scheduled_key(input))
}

/// The key by which the prompt of a scheduled `job` will be known when it arrives.
pub fn scheduled_key(job: Field) -> u64 {
    schedule_key(&Text::user(&typed(&job.field("prompt").text())))
}
