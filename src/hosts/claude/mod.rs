//! Claude Code.

mod headless;
mod history;
mod home;
mod hook;
mod job;
mod limit;
mod mcp;
mod prompt;
mod result;
#[cfg(test)]
mod tests;
mod tool;
mod wiring;

pub(super) use self::limit::api_error;
use super::kept_settings::{KeptSetting, Values};
use super::skills::Skills;
use super::spec::{Host, McpLimit, Variables};
use super::wiring::CommandLine;
use super::wiring::config_folder::ConfigFolder;

const PERMISSION_MODE: &str = "permission_mode";

pub static CLAUDE: Host = Host {
    name: "claude",
    title: "Claude Code",
    folder: ConfigFolder {
        in_project: ".claude",
        of_user: home::folder,
        variable: "CLAUDE_CONFIG_DIR",
        worktrees: Some(".claude/worktrees"),
    },
    // The session's id in a command's environment follows `/clear` and `/branch`.
    variables: Variables { session: &["CLAUDE_CODE_SESSION_ID"], marker: Some("CLAUDECODE") },
    hooks: hook::HOOKS,
    tools: tool::TOOLS,
    skills: Skills {
        in_project: &[".claude/skills"],
        in_home: &[],
        in_config: &["skills"],
        elsewhere: Some(home::has_command_or_plugin_skill),
    },
    setup: &wiring::ClaudeSetup,
    command_line: CommandLine {
        kept: &[
            KeptSetting::MODEL,
            // A reopened conversation would otherwise get the mode in the user's settings.
            KeptSetting {
                name: PERMISSION_MODE,
                flags: &["--permission-mode", "--dangerously-skip-permissions"],
                values: Values::Permission {
                    kept: &["default", "manual", "plan", "dontAsk", "acceptEdits", "auto"],
                    widest: &["bypassPermissions"],
                },
                is_restored_by_host: false,
            },
        ],
        ..CommandLine::STANDARD
    },
    // Without the key, a result of over 50,000 characters is replaced by a preview.
    mcp_limit: Some(McpLimit::Negotiable {
        key: "anthropic/maxResultSizeChars",
        characters: 200_000,
    }),
    history: Some(&history::ClaudeHistory),
    headless: Some(&headless::ClaudePrint),
};
