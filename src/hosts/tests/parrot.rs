//! Parrot, a made-up host that follows the standard protocol. It shows all that such a host needs.

use crate::hosts::hooks::{Hooks, Keys};
use crate::hosts::skills::Skills;
use crate::hosts::spec::{Host, Variables};
use crate::hosts::tools::{Background, Does, Tools};
use crate::hosts::wiring::CommandLine;
use crate::hosts::wiring::config_folder::ConfigFolder;
use crate::hosts::wiring::standard::StandardSetup;
use crate::shell::Language;

pub static PARROT: Host = Host {
    name: "parrot",
    title: "Parrot",
    folder: ConfigFolder {
        in_project: ".parrot",
        of_user: |env| env.path("PARROT_HOME").or_else(|| Some(env.home()?.join(".parrot"))),
        variable: "PARROT_HOME",
        worktrees: None,
    },
    variables: Variables { session: &["PARROT_SESSION"], marker: None },
    hooks: Hooks {
        keys: Keys { call_id: &["tool_call_id"], tool_response: "tool_output", ..Keys::STANDARD },
        ..Hooks::STANDARD
    },
    tools: Tools {
        table: &[
            ("Read", Does::Read { path: "path" }),
            ("Create", Does::Write { path: "path", content: "text" }),
            ("Edit", Does::Edit { path: "path" }),
            (
                "Execute",
                Does::Run {
                    language: Language::Posix,
                    folder: None,
                    background: Background::Never,
                },
            ),
            ("Todos", Does::SetTodos { list: "items" }),
            ("Grep Glob Fetch", Does::Look),
        ],
        mcp_affixes: ("mcp__", "__"),
    },
    skills: Skills {
        in_project: &[".parrot/skills"],
        in_home: &[],
        in_config: &["skills"],
        elsewhere: None,
    },
    setup: &StandardSetup::USUAL,
    command_line: CommandLine::STANDARD,
    mcp_limit: None,
    history: None,
    headless: None,
};
