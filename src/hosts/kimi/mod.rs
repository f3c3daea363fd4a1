//! Kimi Code, which we know only through its hooks.

mod hook;
mod opening;
#[cfg(test)]
mod tests;
mod wiring;

use super::skills::Skills;
use super::spec::{Host, Variables};
use super::tools::{Background, Does, Tools};
use super::wiring::CommandLine;
use super::wiring::config_folder::ConfigFolder;

pub static KIMI: Host = Host {
    name: "kimi",
    title: "Kimi Code",
    folder: ConfigFolder {
        in_project: ".kimi-code",
        of_user: |env| env.path("KIMI_CODE_HOME").or_else(|| Some(env.home()?.join(".kimi-code"))),
        variable: "KIMI_CODE_HOME",
        worktrees: None,
    },
    variables: Variables { session: &["KIMI_CODE_SESSION_ID"], marker: None },
    hooks: hook::HOOKS,
    tools: Tools {
        table: &[
            ("Read ReadMediaFile", Does::Read { path: "path" }),
            (
                "Write",
                Does::Custom(|input, cwd| match &*input.field("mode").text() {
                    "append" => Does::Edit { path: "path" }.call("", input, cwd),
                    _ => Does::Write { path: "path", content: "content" }.call("", input, cwd),
                }),
            ),
            ("Edit", Does::Edit { path: "path" }),
            ("Bash", Does::posix(Some("cwd"), Background::If("run_in_background"))),
            ("AskUserQuestion", Does::Ask),
            ("Agent AgentSwarm", Does::Delegate { description: "description" }),
            ("TodoList", Does::SetTodos { list: "todos" }),
            ("Skill", Does::LoadSkill { name: "skill" }),
            (
                "Glob Grep FetchURL WebSearch EnterPlanMode ExitPlanMode TaskList TaskOutput \
                 CronList CreateGoal GetGoal UpdateGoal SetGoalBudget",
                Does::Look,
            ),
        ],
        mcp_affixes: ("mcp__", "__"),
    },
    skills: Skills {
        in_project: &[".kimi-code/skills", ".agents/skills"],
        in_home: &[".agents/skills"],
        in_config: &["skills"],
        elsewhere: None,
    },
    setup: &wiring::KimiSetup,
    command_line: CommandLine {
        open: &[],
        reopen: &["--session", "{session}"],
        ..CommandLine::STANDARD
    },
    mcp_limit: None,
    history: None,
    headless: None,
};
