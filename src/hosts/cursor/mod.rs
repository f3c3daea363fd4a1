//! Cursor: its editor and its CLI. All of this follows its documentation and other people's
//! captures, and none of it has been run against the host.

mod history;
mod hook;
#[cfg(test)]
mod tests;
mod tool;

use std::path::PathBuf;

use serde_json::json;

use super::prompts::command_text;
use super::skills::Skills;
use super::spec::{Host, Variables};
use super::wiring::CommandLine;
use super::wiring::config_folder::{ConfigFolder, MARK};
use super::wiring::standard::StandardSetup;
use crate::system::env::Env;

pub static CURSOR: Host = Host {
    name: "cursor",
    title: "Cursor",
    folder: ConfigFolder {
        in_project: ".cursor",
        of_user: folder,
        variable: "CURSOR_CONFIG_DIR",
        worktrees: None,
    },
    variables: Variables { session: &["CURSOR_CONVERSATION_ID"], marker: Some("CURSOR_AGENT") },
    hooks: hook::HOOKS,
    tools: tool::TOOLS,
    skills: Skills {
        in_project: &[".cursor/skills", ".agents/skills", ".claude/skills"],
        in_home: &[".agents/skills", ".claude/skills"],
        in_config: &["skills"],
        elsewhere: None,
    },
    setup: &StandardSetup {
        settings_file: "hooks.json",
        servers_file: Some("mcp.json"),
        handler: |command| json!({ "command": command, "timeout": 30 }),
        // A command has no placeholder: what the user types after its name follows its text.
        command_file: ("commands/rethread.md", || {
            format!("{}\n<!-- {MARK} -->\n", command_text::template(""))
        }),
        ..StandardSetup::USUAL
    },
    // Without the subcommand, `cursor` opens the editor.
    command_line: CommandLine { subcommand: Some("agent"), ..CommandLine::STANDARD },
    mcp_limit: None,
    history: Some(&history::CursorHistory),
    headless: None,
};

fn folder(env: &Env) -> Option<PathBuf> {
    env.path("CURSOR_CONFIG_DIR").or_else(|| Some(env.home()?.join(".cursor")))
}
