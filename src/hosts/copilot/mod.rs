//! GitHub Copilot CLI.

mod headless;
mod history;
mod home;
mod hook;
mod prompt;
#[cfg(test)]
mod tests;
mod todos;
mod tool;
mod wiring;

use super::Capacity;
use super::kept_settings::{KeptSetting, Values};
use super::skills::Skills;
use super::spec::{Host, McpLimit, Variables};
use super::wiring::CommandLine;
use super::wiring::config_folder::ConfigFolder;

const MODE: &str = "mode";

pub static COPILOT: Host = Host {
    name: "copilot",
    title: "Copilot CLI",
    folder: ConfigFolder {
        in_project: ".github",
        of_user: home::folder,
        variable: "COPILOT_HOME",
        worktrees: None,
    },
    variables: Variables { session: &["COPILOT_AGENT_SESSION_ID"], marker: Some("COPILOT_CLI") },
    hooks: hook::HOOKS,
    tools: tool::TOOLS,
    skills: Skills {
        in_project: &[".github/skills", ".agents/skills", ".claude/skills"],
        in_home: &[".agents/skills"],
        in_config: &["skills"],
        elsewhere: None,
    },
    setup: &wiring::SETUP,
    command_line: CommandLine {
        open: &["--interactive={prompt}"],
        reopen: &["--resume={session}", "--interactive={prompt}"],
        // What the user allowed in a session is never passed on.
        kept: &[
            KeptSetting::MODEL,
            KeptSetting {
                name: MODE,
                flags: &["--mode", "--plan", "--autopilot"],
                values: Values::Permission {
                    kept: &["interactive", "plan"],
                    widest: &["autopilot"],
                },
                is_restored_by_host: false,
            },
        ],
        ..CommandLine::STANDARD
    },
    // A result of over 20 KiB is replaced by a preview.
    mcp_limit: Some(McpLimit::Fixed { client: "copilot-cli", capacity: Capacity::of(20_000) }),
    history: Some(&history::CopilotHistory),
    headless: Some(&headless::CopilotStream),
};
