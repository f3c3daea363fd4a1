//! Kilo CLI, which is built on OpenCode and takes the same plugin.

use super::opencode::{self, DatabaseHistory, OpenCodeRun, home};
use super::skills::Skills;
use super::spec::{Host, McpLimit, Variables};
use super::wiring::config_folder::ConfigFolder;

const SKILLS: &[&str] = &[
    ".kilo/skills",
    ".kilo/skill",
    ".kilocode/skills",
    ".kilocode/skill",
    ".claude/skills",
    ".agents/skills",
];

pub static KILO: Host = Host {
    name: "kilo",
    title: "Kilo CLI",
    folder: ConfigFolder {
        in_project: ".kilo",
        of_user: |env| home::config(&KILO, env),
        worktrees: Some(".kilo/worktrees"),
        ..opencode::BASE.folder
    },
    variables: Variables { session: &["RETHREAD_KILO_SESSION"], marker: Some("KILO") },
    skills: Skills {
        in_project: SKILLS,
        in_home: SKILLS,
        elsewhere: Some(|name, _, env| home::has_skill_in_added_folder(&KILO, name, env)),
        ..opencode::BASE.skills
    },
    mcp_limit: Some(McpLimit::Fixed { client: "kilo", capacity: opencode::MCP_CAPACITY }),
    history: Some(&DatabaseHistory(&KILO)),
    headless: Some(&OpenCodeRun(&KILO)),
    ..opencode::BASE
};
