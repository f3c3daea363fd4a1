//! Gemini CLI.

mod capacity;
mod failure;
mod headless;
mod history;
mod home;
mod hook;
mod result;
#[cfg(test)]
mod tests;
mod tool;
mod wiring;

// Qwen Code began as a fork of it, and still shares these.
pub(super) use self::history::record::{FILES_ATTACHED, text_of};
pub(super) use self::home::is_trusted_by;
pub(super) use self::hook::is_headless;
use super::Report;
use super::json::Field;
use super::kept_settings::KeptSetting;
use super::skills::Skills;
use super::spec::{Host, McpLimit, Variables};
use super::wiring::CommandLine;
use super::wiring::config_folder::ConfigFolder;

pub static GEMINI: Host = Host {
    name: "gemini",
    title: "Gemini CLI",
    folder: ConfigFolder {
        in_project: ".gemini",
        of_user: home::folder,
        variable: "GEMINI_CLI_HOME",
        worktrees: None,
    },
    variables: Variables { session: &[], marker: Some("GEMINI_CLI") },
    hooks: hook::HOOKS,
    tools: tool::TOOLS,
    skills: Skills {
        in_project: &[".gemini/skills", ".agents/skills"],
        in_home: &[],
        in_config: &["skills"],
        elsewhere: Some(home::has_shared_or_extension_skill),
    },
    setup: &wiring::SETUP,
    command_line: CommandLine {
        open: &["--prompt-interactive={prompt}"],
        // An opening prompt would be sent before the history has loaded, and start without it.
        reopen: &["--resume", "{session}"],
        // The host does not record its approval mode.
        kept: &[KeptSetting::MODEL],
        escape,
        ..CommandLine::STANDARD
    },
    mcp_limit: Some(McpLimit::Fixed {
        client: "gemini-cli-mcp-client",
        capacity: capacity::OF_MCP_RESULT,
    }),
    history: Some(&history::GeminiHistory),
    headless: Some(&headless::GeminiStream),
};

/// A bare `@name` in the recorded text would attach that file.
pub(super) fn escape(prompt: &str) -> String {
    prompt.replace("\\@", "@").replace('@', "\\@")
}

/// The files among the `parts` of a user's message.
pub(super) fn attachments(parts: Field) -> Vec<Report> {
    history::record::Record { content: parts, ..Default::default() }.attachments()
}
