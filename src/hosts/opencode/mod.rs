//! OpenCode, and what the hosts that are built on it share. It runs no commands as hooks, so a
//! plugin of ours forwards its events.

mod database;
mod headless;
mod history;
pub mod home;
mod hook;
mod message;
#[cfg(test)]
mod tests;
mod tool;
mod wiring;

pub use headless::OpenCodeRun;
pub use history::DatabaseHistory;

use super::Capacity;
use super::kept_settings::{KeptSetting, Values};
use super::skills::Skills;
use super::spec::{Host, McpLimit, Variables};
use super::wiring::CommandLine;
use super::wiring::config_folder::ConfigFolder;

/// It also takes the skills that were written for other hosts.
const SKILLS: &[&str] = &[
    ".opencode/skills",
    ".opencode/skill",
    ".claude/skills",
    ".claude/skill",
    ".agents/skills",
    ".agents/skill",
];

const AGENT: &str = "agent";

/// It cuts an MCP tool's result at 50 KiB or 2,000 lines.
pub const MCP_CAPACITY: Capacity = Capacity { bytes: 48_000, ..Capacity::COMMAND_OUTPUT };

pub static OPENCODE: Host = Host {
    history: Some(&DatabaseHistory(&OPENCODE)),
    headless: Some(&OpenCodeRun(&OPENCODE)),
    ..BASE
};

/// A host that is built on OpenCode states only where it differs from this.
pub const BASE: Host = Host {
    name: "opencode",
    title: "OpenCode",
    folder: ConfigFolder {
        in_project: ".opencode",
        of_user: |env| home::config(&OPENCODE, env),
        variable: "XDG_CONFIG_HOME",
        worktrees: None,
    },
    // Our plugin tells commands their session; the host does not.
    variables: Variables { session: &["RETHREAD_OPENCODE_SESSION"], marker: Some("OPENCODE") },
    hooks: hook::HOOKS,
    tools: tool::TOOLS,
    skills: Skills {
        in_project: SKILLS,
        in_home: SKILLS,
        in_config: &["skills", "skill"],
        elsewhere: Some(|name, _, env| home::has_skill_in_added_folder(&OPENCODE, name, env)),
    },
    setup: &wiring::PluginSetup,
    command_line: CommandLine {
        open: &["--prompt={prompt}"],
        reopen: &["--session", "{session}"],
        kept: &[
            KeptSetting::MODEL,
            // Each of the host's agents, such as `plan`, has its own permissions.
            KeptSetting {
                name: AGENT,
                flags: &["--agent"],
                values: Values::Any,
                is_restored_by_host: false,
            },
        ],
        ..CommandLine::STANDARD
    },
    mcp_limit: Some(McpLimit::Fixed { client: "opencode", capacity: MCP_CAPACITY }),
    // Each of these is given the host that it serves.
    history: None,
    headless: None,
};
