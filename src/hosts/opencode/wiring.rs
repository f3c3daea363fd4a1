//! Making OpenCode call us. One plugin file does it all, so none of its settings are touched.

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use super::{NAME, TITLE, home};
use crate::git::Repo;
use crate::hosts::config_folder::{ConfigFolder, MARK};
use crate::hosts::{Installed, Launch, Launched, Wired, Wiring, command_text};
use crate::model::error::Result;
use crate::system::files::FileEdit;

const PLUGIN_FILE: &str = "plugins/rethread.js";
/// Settings for one run, which the host merges over its files.
const RUN_SETTINGS: &str = "OPENCODE_CONFIG_CONTENT";

pub fn wire(wiring: &Wiring) -> Result<Wired> {
    let (folder, mut wired) = (config_folder(wiring), Wired::default());
    // Where the plugin cannot go is an error, unlike a file of someone else's in its place.
    folder.locate(PLUGIN_FILE)?;
    folder.install(&mut wired, "rethread.js", PLUGIN_FILE, &plugin(wiring.binary));
    Ok(wired)
}

pub fn unwire(wiring: &Wiring) -> Option<FileEdit> {
    config_folder(wiring).uninstall(PLUGIN_FILE)
}

pub fn installed(wiring: &Wiring) -> Vec<Installed> {
    let at = |wiring: &Wiring| {
        let (file, code) = config_folder(wiring).ours(PLUGIN_FILE)?;
        let named = code?.lines().find_map(|line| {
            let quoted = line.strip_prefix("const BINARY = ")?.strip_suffix(';')?;
            serde_json::from_str(quoted).ok()
        });
        Some(Installed { file, by: wiring.installer(), binary: named })
    };
    wiring.scopes().iter().filter_map(at).collect()
}

pub fn launch(launch: &Launch) -> Launched {
    let Launched { mut command, hooked } = command(&launch.wiring);
    // The host ignores `--prompt` when it reopens a session, so there the plugin sends it.
    match launch.session.filter(|_| hooked) {
        Some(id) => command
            .args(["--session", id])
            .env("RETHREAD_OPENCODE_PROMPT", format!("{id} {}", launch.prompt)),
        None => command.arg(format!("--prompt={}", launch.prompt)),
    };
    Launched { command, hooked }
}

/// The bare command, given our plugin for this run unless it is installed.
pub fn command(&wiring: &Wiring) -> Launched {
    let mut command = Command::new(NAME);
    command.current_dir(wiring.root);
    let is_wired = !installed(&wiring).is_empty();
    let for_this_run = if is_wired { None } else { settings_with_plugin(&wiring) };
    let is_pure = wiring.env.var("OPENCODE_PURE").is_some_and(|it| it == "1" || it == "true");
    let hooked = (is_wired || for_this_run.is_some()) && !is_pure;
    command.envs(for_this_run.map(|settings| (RUN_SETTINGS, settings)));
    Launched { command, hooked }
}

/// The host loads a plugin only from a file, so a copy is kept in our store.
fn settings_with_plugin(wiring: &Wiring) -> Option<String> {
    let given = wiring.env.var(RUN_SETTINGS).unwrap_or_else(|| "{}".to_owned());
    let mut settings: Value = serde_json::from_str(&given).ok()?;
    let plugins = settings.as_object_mut()?.entry("plugin").or_insert(json!([])).as_array_mut()?;
    let store = Some(Repo::discover(wiring.root).store_folder()).filter(|it| it.is_dir())?;
    let path = store.join("opencode-plugin.js");
    plugins.push(json!(path.to_str()?));
    FileEdit::write(path, plugin(wiring.binary)).apply().ok()?;
    Some(settings.to_string())
}

fn plugin(binary: &Path) -> String {
    let code = include_str!("plugin.js")
        .replacen("\"{command}\"", &json!(command_text::template("$ARGUMENTS")).to_string(), 1)
        .replacen("\"{binary}\"", &json!(binary.to_string_lossy()).to_string(), 1);
    format!("// {MARK}\n{code}")
}

fn config_folder<'a>(wiring: &'a Wiring) -> ConfigFolder<'a> {
    let of_user = home::config(wiring.env);
    ConfigFolder {
        wiring,
        title: TITLE,
        in_project: ".opencode",
        of_user,
        variable: "XDG_CONFIG_HOME",
    }
}
