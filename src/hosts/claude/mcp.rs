//! Our MCP server in Claude Code's own file, where `claude mcp add` puts one by default.
//!
//! Claude Code makes that file at its first start, and we do not make it in its place. Until then
//! the entry goes in the project's `.mcp.json`, unless the team tracks that.

use std::path::Path;

use serde_json::{Value, json};

use crate::git::Repo;
use crate::hosts::Wiring;
use crate::hosts::wiring::settings::Settings;
use crate::model::error::Result;
use crate::shell::with_slashes;
use crate::system::files::FileEdit;

const SERVERS: &str = "mcpServers";
const PROJECT_FILE: &str = ".mcp.json";
const NAME: &str = "rethread";

pub fn wire(wiring: &Wiring) -> Result<Option<FileEdit>> {
    let mut files = files(wiring)?;
    let chosen = files.iter().position(ServerFile::has_server).unwrap_or(0);
    let Some(ServerFile { mut settings, place }) = files.drain(..).nth(chosen) else {
        return Ok(None);
    };
    let place: Vec<_> = place.iter().map(String::as_str).collect();
    // What the user has added to our entry, such as variables, stays.
    let mut entry = settings.get(&place).filter(Value::is_object).unwrap_or_else(|| json!({}));
    for (key, value) in server(wiring).as_object().into_iter().flatten() {
        entry[key] = value.clone();
    }
    settings.set(&place, entry)?;
    settings.finish()
}

pub fn unwire(wiring: &Wiring) -> Result<Vec<FileEdit>> {
    let mut edits = Vec::new();
    for ServerFile { mut settings, place } in files(wiring)? {
        settings.remove(&place.iter().map(String::as_str).collect::<Vec<_>>())?;
        edits.extend(settings.finish()?);
    }
    Ok(edits)
}

/// The flag that adds our server for one run, unless Claude Code has it anyway.
pub fn launch_flag(wiring: &Wiring) -> Option<String> {
    let scopes = wiring.scopes().map(|wiring| files(&wiring));
    let is_wired = scopes.iter().flatten().flatten().any(ServerFile::has_server);
    (!is_wired).then(|| format!("--mcp-config={}", json!({ SERVERS: { NAME: server(wiring) } })))
}

fn server(wiring: &Wiring) -> Value {
    json!({ "type": "stdio", "command": wiring.binary.to_string_lossy(), "args": ["mcp"] })
}

/// A file that Claude Code reads servers from, and the place of our entry in it.
struct ServerFile {
    settings: Settings,
    place: Vec<String>,
}

impl ServerFile {
    fn open(path: &Path, scope: &[&str]) -> Result<Self> {
        let place = scope.iter().chain(&[SERVERS, NAME]).map(|key| key.to_string()).collect();
        Ok(Self { settings: Settings::open(path)?, place })
    }

    fn has_server(&self) -> bool {
        self.settings.get(&self.place.iter().map(String::as_str).collect::<Vec<_>>()).is_some()
    }
}

/// Where the entry may go, the best first.
fn files(wiring: &Wiring) -> Result<Vec<ServerFile>> {
    let folder = wiring.env.path("CLAUDE_CONFIG_DIR").or_else(|| wiring.env.home());
    let state = folder.map(|folder| folder.join(".claude.json"));
    if wiring.user_wide {
        return state.iter().map(|path| ServerFile::open(path, &[])).collect();
    }
    let own = state.filter(|path| path.exists());
    let own =
        own.map(|path| ServerFile::open(&path, &["projects", &project_key(wiring)])).transpose()?;
    let path = wiring.root.join(PROJECT_FILE);
    let is_local =
        !path.is_symlink() && !Repo::discover(wiring.root).is_tracked(&PROJECT_FILE.into());
    let in_project = is_local.then(|| ServerFile::open(&path, &[]));
    // A damaged file in the project is an error only if there is no other place for the entry.
    let in_project = in_project.filter(|file| file.is_ok() || own.is_none()).transpose()?;
    Ok(own.into_iter().chain(in_project).collect())
}

/// Linked worktrees share the main one's entry.
fn project_key(wiring: &Wiring) -> String {
    let main = Repo::discover(wiring.root).sibling("");
    with_slashes(main.as_ref().map_or(wiring.root, |main| &main.root))
}
