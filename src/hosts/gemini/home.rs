//! What Gemini CLI keeps in its own folder: trust and skills.

use std::path::{Path, PathBuf};

use crate::hosts::skills;
use crate::hosts::wiring::settings::Settings;
use crate::system::env::Env;
use crate::system::files::{entries, resolve};

/// `GEMINI_CLI_HOME` stands in for the home folder, not for `.gemini`.
fn base(env: &Env) -> Option<PathBuf> {
    env.path("GEMINI_CLI_HOME").or_else(|| env.home())
}

pub fn folder(env: &Env) -> Option<PathBuf> {
    Some(base(env)?.join(".gemini"))
}

/// Whether the user has trusted `root`.
pub fn is_trusted(root: &Path, env: &Env) -> bool {
    if let Some(forced) = env.var("GEMINI_CLI_TRUST_WORKSPACE").and_then(|it| it.parse().ok()) {
        return forced;
    }
    let Some(home) = folder(env) else { return false };
    let asks = value(&home.join("settings.json"), &["security", "folderTrust", "enabled"]);
    let file = env.path("GEMINI_CLI_TRUSTED_FOLDERS_PATH");
    asks.is_some_and(|asks| asks == false)
        || is_trusted_by(&file.unwrap_or_else(|| home.join("trustedFolders.json")), root)
}

fn value(file: &Path, place: &[&str]) -> Option<serde_json::Value> {
    Settings::open(file).ok()?.get(place)
}

/// Whether the rules in `file` trust `root`. Of those that cover it, the longest decides.
pub fn is_trusted_by(file: &Path, root: &Path) -> bool {
    let rules = value(file, &[]).unwrap_or_default();
    let covering = rules.as_object().into_iter().flatten().filter(|(path, level)| {
        let path = Path::new(path);
        let path = path.parent().filter(|_| *level == "TRUST_PARENT").unwrap_or(path);
        resolve(root).starts_with(resolve(path))
    });
    covering.max_by_key(|(path, _)| path.len()).is_some_and(|(_, level)| level != "DO_NOT_TRUST")
}

pub fn has_shared_or_extension_skill(name: &str, _: &Path, env: &Env) -> bool {
    let extensions = folder(env).into_iter().flat_map(|home| entries(&home.join("extensions")));
    let mut holders = base(env).map(|base| base.join(".agents")).into_iter().chain(extensions);
    holders.any(|holder| skills::is_in(&holder.join("skills"), name))
}
