//! Codex.

mod config;
mod headless;
mod history;
mod hook;
mod limit;
mod processes;
mod prompt;
#[cfg(test)]
mod tests;
mod tool;
mod wiring;

use std::path::PathBuf;

use super::Capacity;
use super::kept_settings::{KeptSetting, Values};
use super::skills::Skills;
use super::spec::{Host, McpLimit, Variables};
use super::wiring::CommandLine;
use super::wiring::config_folder::ConfigFolder;
use crate::system::env::Env;
use crate::system::files::resolve;

const SANDBOX: &str = "sandbox";
const APPROVAL: &str = "approval";
const BYPASS: &str = "--dangerously-bypass-approvals-and-sandbox";

pub static CODEX: Host = Host {
    name: "codex",
    title: "Codex",
    folder: ConfigFolder {
        in_project: ".codex",
        of_user: home,
        variable: "CODEX_HOME",
        worktrees: None,
    },
    // In a subagent's shell the thread is its own, and the session its parent's.
    variables: Variables { session: &["CODEX_SESSION_ID", "CODEX_THREAD_ID"], marker: None },
    hooks: hook::HOOKS,
    tools: tool::TOOLS,
    skills: Skills {
        in_project: &[".agents/skills", ".codex/skills"],
        in_home: &[".agents/skills"],
        in_config: &["skills", "skills/.system"],
        elsewhere: None,
    },
    setup: &wiring::CodexSetup,
    command_line: CommandLine {
        reopen: &["resume", "{session}", "--", "{prompt}"],
        kept: &[
            KeptSetting::MODEL,
            KeptSetting {
                name: SANDBOX,
                flags: &["--sandbox", "-s", "--approve-for-me", "--yolo", BYPASS],
                values: Values::Permission {
                    kept: &["read-only", "workspace-write"],
                    widest: &["danger-full-access", "external-sandbox"],
                },
                is_restored_by_host: true,
            },
            KeptSetting {
                name: APPROVAL,
                flags: &["--ask-for-approval", "-a", "--approve-for-me", "--yolo", BYPASS],
                values: Values::Permission { kept: &["on-request"], widest: &["never"] },
                is_restored_by_host: true,
            },
        ],
        // Our command is a skill here, and so is typed with `$`.
        our_command: "$rethread",
        ..CommandLine::STANDARD
    },
    // It cuts any tool's result at 40,000 bytes, and in code mode counts those as escaped JSON.
    mcp_limit: Some(McpLimit::Fixed { client: "codex-mcp-client", capacity: Capacity::of(32_000) }),
    history: Some(&history::CodexHistory),
    headless: Some(&headless::CodexExec),
};

/// Codex follows links in its variable, and files the user's trust under the result.
fn home(env: &Env) -> Option<PathBuf> {
    let named = env.path("CODEX_HOME").and_then(|path| std::path::absolute(path).ok());
    named.map(|path| resolve(&path)).or_else(|| Some(env.home()?.join(".codex")))
}
