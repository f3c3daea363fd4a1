//! pi, and what the agents that are built on it share. It runs no commands as hooks, so an
//! extension of ours forwards its events.

mod headless;
mod history;
mod hook;
mod message;
#[cfg(test)]
mod tests;
pub mod tool;
mod wiring;

use std::path::{Path, PathBuf};

pub use history::TreeHistory;
pub use hook::HOOKS;
pub use wiring::EXTENSION;

use super::Capacity;
use super::kept_settings::{KeptSetting, Values};
use super::skills::Skills;
use super::spec::{Host, McpLimit, Variables};
use super::wiring::CommandLine;
use super::wiring::config_folder::ConfigFolder;
use super::wiring::settings::Settings;
use crate::system::env::Env;

/// The name of the setting that lists which of [`CHANGING_TOOLS`] a session did not have.
const WITHHELD: &str = "withheld_tools";
const NONE_WITHHELD: &str = "none";
/// The host asks no permission. A user restrains it by taking some of these away.
const CHANGING_TOOLS: [&str; 3] = ["bash", "edit", "write"];

pub static PI: Host = Host {
    name: "pi",
    title: "pi",
    folder: ConfigFolder {
        in_project: ".pi",
        of_user: home,
        variable: "PI_CODING_AGENT_DIR",
        worktrees: None,
    },
    // Older releases set neither of the host's own, so our extension sets one too.
    variables: Variables {
        session: &["PI_SESSION_ID", "RETHREAD_PI_SESSION"],
        marker: Some("PI_CODING_AGENT"),
    },
    hooks: HOOKS,
    tools: tool::TOOLS,
    skills: Skills {
        in_project: &[".pi/skills", ".agents/skills"],
        in_home: &[".agents/skills"],
        in_config: &["skills"],
        elsewhere: None,
    },
    setup: &wiring::ExtensionSetup,
    command_line: CommandLine {
        reopen: &["--session", "{session}", "--", "{prompt}"],
        kept: &[
            KeptSetting { flags: &["--model", "--provider"], ..KeptSetting::MODEL },
            KeptSetting {
                name: WITHHELD,
                flags: &["--exclude-tools", "-xt", "--tools", "-t"],
                values: Values::Permission {
                    kept: &[
                        "bash,edit,write",
                        "bash,edit",
                        "bash,write",
                        "edit,write",
                        "bash",
                        "edit",
                        "write",
                    ],
                    widest: &[NONE_WITHHELD],
                },
                is_restored_by_host: false,
            },
        ],
        joins_values: false,
        ..CommandLine::STANDARD
    },
    // It cuts the middle out of a result of over 20 KB.
    mcp_limit: Some(McpLimit::Fixed { client: "pi", capacity: Capacity::of(19_000) }),
    history: Some(&TreeHistory { host: &PI, folders: history_folders }),
    headless: Some(&headless::PiRun),
};

fn home(env: &Env) -> Option<PathBuf> {
    let named = env.path(PI.folder.variable).map(|path| with_home(&path, env));
    named.or_else(|| Some(env.home()?.join(".pi/agent")))
}

/// The host reads a leading `~` in any path as the home folder.
fn with_home(path: &Path, env: &Env) -> PathBuf {
    let expanded = || Some(env.home()?.join(path.strip_prefix("~").ok()?));
    expanded().unwrap_or_else(|| path.to_owned())
}

/// The text under `key` in the settings in `folder`.
fn setting(folder: &Path, key: &str) -> Option<String> {
    Some(Settings::open(&folder.join("settings.json")).ok()?.get(&[key])?.as_str()?.to_owned())
}

/// The usual folder, and any that a variable or a setting names instead.
fn history_folders(roots: &[PathBuf], env: &Env) -> Vec<PathBuf> {
    let Some(home) = home(env).filter(|home| home.is_dir()) else { return Vec::new() };
    let named_for = |root: &PathBuf| {
        let named = env
            .var("PI_CODING_AGENT_SESSION_DIR")
            .or_else(|| setting(&root.join(PI.folder.in_project), "sessionDir"))
            .or_else(|| setting(&home, "sessionDir"))?;
        Some(root.join(with_home(named.as_ref(), env)))
    };
    roots.iter().filter_map(named_for).chain([home.join("sessions")]).collect()
}
