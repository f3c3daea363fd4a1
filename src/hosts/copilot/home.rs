//! Copilot CLI's own folder.

use std::path::{Path, PathBuf};

use crate::hosts::wiring::settings::Settings;
use crate::system::env::Env;
use crate::system::files::{entries, read_text, resolve};

pub const TRANSCRIPT: &str = "events.jsonl";

pub fn folder(env: &Env) -> Option<PathBuf> {
    env.path("COPILOT_HOME").or_else(|| Some(env.home()?.join(".copilot")))
}

/// It holds a folder for each session, named by its id.
pub fn sessions(env: &Env) -> Option<PathBuf> {
    Some(folder(env)?.join("session-state"))
}

pub fn is_trusted(root: &Path, env: &Env) -> bool {
    let state = folder(env).and_then(|home| Settings::open(&home.join("config.json")).ok());
    let listed = state.and_then(|it| it.get(&["trustedFolders"])).unwrap_or_default();
    let mut trusted = listed.as_array().into_iter().flatten().filter_map(|it| it.as_str());
    env.var("COPILOT_ALLOW_ALL").as_deref() == Some("true")
        || trusted.any(|it| resolve(root).starts_with(resolve(Path::new(it))))
}

/// Whether the process `pid` has opened a session besides `session`. Only its log says so.
pub fn had_other_session(pid: u32, session: &str, env: &Env) -> bool {
    let ending = format!("-{pid}.log");
    let logs = folder(env).into_iter().flat_map(|home| entries(&home.join("logs")));
    let latest = logs.filter(|path| path.to_string_lossy().ends_with(&ending)).max();
    let log = latest.and_then(|path| read_text(&path).ok()?).unwrap_or_default();
    log.split("Workspace initialized: ").skip(1).any(|rest| !rest.starts_with(session))
}
