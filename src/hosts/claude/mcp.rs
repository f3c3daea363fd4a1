//! Our MCP server in Claude Code's own file, where `claude mcp add` puts one by default.
//!
//! The project's `.mcp.json` belongs to the team, and would need the user's approval of its servers.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::hosts::Wiring;
use crate::hosts::settings::Settings;
use crate::model::error::Result;
use crate::repo::Repo;
use crate::system::files::FileEdit;

const SERVERS: &str = "mcpServers";
const NAME: &str = "rethread";

pub fn wire(wiring: &Wiring) -> Result<Option<FileEdit>> {
    edit(wiring, |state, place| {
        // What the user has added to our entry, such as variables, stays.
        let mut entry = state.get(place).filter(Value::is_object).unwrap_or_else(|| json!({}));
        for (key, value) in server(wiring).as_object().into_iter().flatten() {
            entry[key] = value.clone();
        }
        state.set(place, entry)
    })
}

pub fn unwire(wiring: &Wiring) -> Result<Option<FileEdit>> {
    edit(wiring, Settings::remove)
}

/// The flag that adds our server for one run, unless Claude Code has it anyway.
pub fn launch_flag(wiring: &Wiring) -> Option<String> {
    let state = state_file(wiring).and_then(|path| Settings::open(&path).ok());
    let is_wired = state.is_some_and(|state| {
        state.get(&[SERVERS, NAME]).is_some()
            || state.get(&["projects", &project_key(wiring), SERVERS, NAME]).is_some()
    });
    (!is_wired).then(|| format!("--mcp-config={}", json!({ SERVERS: { NAME: server(wiring) } })))
}

fn server(wiring: &Wiring) -> Value {
    json!({ "type": "stdio", "command": wiring.binary.to_string_lossy(), "args": ["mcp"] })
}

fn edit(
    wiring: &Wiring,
    change: impl FnOnce(&mut Settings, &[&str]) -> Result<()>,
) -> Result<Option<FileEdit>> {
    let Some(path) = state_file(wiring) else { return Ok(None) };
    let (mut state, key) = (Settings::open(&path)?, project_key(wiring));
    let place = ["projects", &key, SERVERS, NAME];
    change(&mut state, if wiring.user_wide { &place[2..] } else { &place })?;
    state.finish()
}

fn state_file(wiring: &Wiring) -> Option<PathBuf> {
    let folder = wiring.env.path("CLAUDE_CONFIG_DIR").or_else(|| wiring.env.home());
    folder.map(|folder| folder.join(".claude.json"))
}

/// Linked worktrees share the main one's entry.
fn project_key(wiring: &Wiring) -> String {
    let main = Repo::discover(wiring.root).sibling("");
    main.as_ref().map_or(wiring.root, |main| &main.root).to_string_lossy().into_owned()
}
