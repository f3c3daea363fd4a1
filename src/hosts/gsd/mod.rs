//! GSD's own agent, which is built on pi and takes the same extension. All of this comes from its
//! documentation and source, and none of it has been run on the agent itself.

mod wiring;

use std::path::PathBuf;

use super::pi::{self, TreeHistory, tool};
use super::skills::Skills;
use super::spec::{Host, Variables};
use super::tools::{Background, Does, Tools};
use super::wiring::CommandLine;
use super::wiring::config_folder::ConfigFolder;
use crate::shell::Language;
use crate::system::env::Env;

pub static GSD: Host = Host {
    name: "gsd",
    title: "GSD",
    folder: ConfigFolder {
        in_project: ".gsd",
        of_user: |env| Some(home(env)?.join("agent")),
        variable: "GSD_HOME",
        worktrees: None,
    },
    // Our extension tells commands their session; the host does not.
    variables: Variables { session: &["RETHREAD_GSD_SESSION"], marker: Some("GSD_PKG_ROOT") },
    hooks: pi::HOOKS,
    tools: Tools {
        table: &[
            ("read", tool::READ),
            ("write", tool::WRITE),
            ("edit hashline_edit", tool::EDIT),
            ("bash", tool::BASH),
            (
                "async_bash",
                Does::Run {
                    language: Language::Posix,
                    folder: None,
                    background: Background::Always,
                },
            ),
            ("subagent", Does::Delegate { description: "task" }),
            (
                "grep find ls await_job web_search search_and_read fetch_page resolve_library \
                 get_library_docs discover_configs mcp_servers mcp_discover memory_query \
                 gsd_exec_search gsd_journal_query gsd_milestone_status",
                Does::Look,
            ),
        ],
        ..tool::TOOLS
    },
    skills: Skills {
        in_project: &[".agents/skills"],
        in_home: &[".agents/skills"],
        in_config: &["skills"],
        elsewhere: None,
    },
    setup: &wiring::GsdSetup,
    // It has no option that reopens a session by its id.
    command_line: CommandLine { reopen: CommandLine::STANDARD.open, ..CommandLine::STANDARD },
    mcp_limit: None,
    history: Some(&TreeHistory { host: &GSD, folders: history_folders }),
    // It takes no prompt on standard input, and has a mode of its own for unattended work.
    headless: None,
};

fn home(env: &Env) -> Option<PathBuf> {
    env.path("GSD_HOME").or_else(|| Some(env.home()?.join(".gsd")))
}

/// The terminal UI writes to the first, and the other modes to the second.
fn history_folders(_: &[PathBuf], env: &Env) -> Vec<PathBuf> {
    home(env).map_or(Vec::new(), |home| vec![home.join("sessions"), home.join("agent/sessions")])
}
