//! Making OpenCode call us, through our plugin.

use std::process::Command;

use serde_json::{Value, json};

use super::home::variable;
use crate::hosts::wiring::Setup;
use crate::hosts::wiring::plugin_file::{PluginFile, prompt_variable};
use crate::hosts::{Host, Installed, Launch, Launched, Wired, Wiring};
use crate::model::error::Result;
use crate::system::files::FileEdit;

const PLUGIN: PluginFile = PluginFile {
    name: "plugins/rethread.js",
    code: include_str!("plugin.js"),
    for_all_projects: false,
};
/// The variable with settings for one run, which the host merges over its files.
const RUN_SETTINGS: &str = "CONFIG_CONTENT";

pub struct PluginSetup;

impl Setup for PluginSetup {
    fn wire(&self, host: &Host, wiring: &Wiring) -> Result<Wired> {
        PLUGIN.wire(host, wiring)
    }

    fn unwire(&self, host: &Host, wiring: &Wiring) -> Result<Vec<FileEdit>> {
        Ok(PLUGIN.unwire(host, wiring))
    }

    fn installed(&self, host: &Host, wiring: &Wiring) -> Vec<Installed> {
        PLUGIN.installed(host, wiring)
    }

    fn equip(&self, host: &Host, wiring: &Wiring, command: &mut Command) -> bool {
        let is_wired = !self.installed(host, wiring).is_empty();
        let for_this_run = if is_wired { None } else { settings_with_plugin(host, wiring) };
        let pure = wiring.env.var(&variable(host, "PURE"));
        let is_pure = pure.is_some_and(|it| it == "1" || it == "true");
        let hooked = (is_wired || for_this_run.is_some()) && !is_pure;
        command.envs(for_this_run.map(|settings| (variable(host, RUN_SETTINGS), settings)));
        hooked
    }

    /// The host ignores `--prompt` when it reopens a session, so there the plugin sends the prompt.
    /// With no plugin, a new session is opened instead.
    fn open(&self, host: &Host, launch: &Launch, launched: &mut Launched) {
        let session = launch.session.filter(|_| launched.hooked);
        launched.command.args(host.command_line.arguments(&Launch { session, ..*launch }));
        if let Some(id) = session {
            launched.command.env(prompt_variable(host), format!("{id} {}", launch.prompt));
        }
    }
}

fn settings_with_plugin(host: &Host, wiring: &Wiring) -> Option<String> {
    let given = wiring.env.var(&variable(host, RUN_SETTINGS)).unwrap_or_else(|| "{}".to_owned());
    let mut settings: Value = serde_json::from_str(&given).ok()?;
    let plugins = settings.as_object_mut()?.entry("plugin").or_insert(json!([])).as_array_mut()?;
    plugins.push(json!(PLUGIN.copy_in_store(host, wiring)?.to_str()?));
    Some(settings.to_string())
}
