//! Making OpenCode call us. One plugin file does it all, so none of its settings are touched.

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::git::Repo;
use crate::hosts::prompts::command_text;
use crate::hosts::wiring::Setup;
use crate::hosts::wiring::config_folder::MARK;
use crate::hosts::{Host, Installed, Launch, Launched, Wired, Wiring};
use crate::model::error::Result;
use crate::system::files::FileEdit;

const PLUGIN_FILE: &str = "plugins/rethread.js";
/// Settings for one run, which the host merges over its files.
const RUN_SETTINGS: &str = "OPENCODE_CONFIG_CONTENT";

pub struct PluginSetup;

impl Setup for PluginSetup {
    fn wire(&self, host: &Host, wiring: &Wiring) -> Result<Wired> {
        let (folder, mut wired) = (host.files(wiring), Wired::default());
        // A folder that we may not write in is an error. Someone else's file there is only a step
        // left.
        folder.locate(PLUGIN_FILE)?;
        folder.install(&mut wired, "rethread.js", PLUGIN_FILE, &plugin(wiring.binary));
        Ok(wired)
    }

    fn unwire(&self, host: &Host, wiring: &Wiring) -> Result<Vec<FileEdit>> {
        Ok(Vec::from_iter(host.files(wiring).uninstall(PLUGIN_FILE)))
    }

    fn installed(&self, host: &Host, wiring: &Wiring) -> Vec<Installed> {
        let at = |wiring: &Wiring| {
            let (file, code) = host.files(wiring).ours(PLUGIN_FILE)?;
            let named = code?.lines().find_map(|line| {
                let quoted = line.strip_prefix("const BINARY = ")?.strip_suffix(';')?;
                serde_json::from_str(quoted).ok()
            });
            Some(Installed { file, by: wiring.installer(), binary: named })
        };
        wiring.scopes().iter().filter_map(at).collect()
    }

    fn equip(&self, host: &Host, wiring: &Wiring, command: &mut Command) -> bool {
        let is_wired = !self.installed(host, wiring).is_empty();
        let for_this_run = if is_wired { None } else { settings_with_plugin(wiring) };
        let is_pure = wiring.env.var("OPENCODE_PURE").is_some_and(|it| it == "1" || it == "true");
        let hooked = (is_wired || for_this_run.is_some()) && !is_pure;
        command.envs(for_this_run.map(|settings| (RUN_SETTINGS, settings)));
        hooked
    }

    /// The host ignores `--prompt` when it reopens a session, so there the plugin sends the prompt.
    /// With no plugin, a new session is opened instead.
    fn open(&self, host: &Host, launch: &Launch, launched: &mut Launched) {
        let session = launch.session.filter(|_| launched.hooked);
        launched.command.args(host.command_line.arguments(&Launch { session, ..*launch }));
        if let Some(id) = session {
            launched.command.env("RETHREAD_OPENCODE_PROMPT", format!("{id} {}", launch.prompt));
        }
    }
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
