//! Making Kimi Code call us. It reads hooks only from the user's own `config.toml`.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::Command;

use toml_edit::{TableLike, Value};

use super::opening;
use crate::hosts::prompts::command_text;
use crate::hosts::wiring::per_user::{self, Leaving, Projects};
use crate::hosts::wiring::settings::Settings;
use crate::hosts::wiring::toml_settings::TomlSettings;
use crate::hosts::wiring::{Setup, hook_table, mcp_server};
use crate::hosts::{Host, Installed, Launch, Launched, Wired, Wiring};
use crate::model::error::Result;
use crate::system::files::FileEdit;

const CONFIG_FILE: &str = "config.toml";
const SERVERS_FILE: &str = "mcp.json";
const SKILL_FILE: &str = "skills/rethread/SKILL.md";
const HOOKS: &str = "hooks";

pub struct KimiSetup;

impl Setup for KimiSetup {
    fn wire(&self, host: &Host, wiring: &Wiring) -> Result<Wired> {
        let folder = host.files(&Wiring { user_wide: true, ..*wiring });
        let home = folder.locate("")?;
        let (stored, mut wired) = (TomlSettings::open(&home.join(CONFIG_FILE))?, Wired::default());
        let for_all = wiring.user_wide || is_for_all_projects(host, &stored);
        let command = per_user::command(host, wiring.binary, for_all)?;
        let wanted = BTreeSet::from_iter(host.hooks.events.iter().map(|it| (it.0, &*command)));
        if ours(host, &stored) != wanted {
            let mut config = without_ours(host, &stored)?;
            for (event, command) in wanted {
                let entry = [("event", event), ("command", command)];
                config = config
                    .with_item(HOOKS, &entry.map(|(key, it)| (key, Value::from(it).to_string())))?;
            }
            wired.edits.extend(config.edit_from(&stored));
        }
        let mut servers = Settings::open(&home.join(SERVERS_FILE))?;
        mcp_server::install(&mut servers, wiring.binary, wiring)?;
        wired.edits.extend(servers.finish()?);
        let skill = command_text::skill("$ARGUMENTS");
        folder.install(&mut wired, host.command_line.our_command, SKILL_FILE, &skill);
        wired.edits.extend(Projects::open(&home, wiring)?.join()?);
        Ok(wired)
    }

    /// Leaving one project takes the wiring out only if nothing else relies on it.
    fn unwire(&self, host: &Host, wiring: &Wiring) -> Result<Vec<FileEdit>> {
        let Some(home) = (host.folder.of_user)(wiring.env) else { return Ok(Vec::new()) };
        let Some(Leaving { mut edits, leaves_others }) = Projects::open(&home, wiring)?.leave()?
        else {
            return Ok(Vec::new());
        };
        let stored = TomlSettings::open(&home.join(CONFIG_FILE))?;
        if wiring.user_wide || !(leaves_others || is_for_all_projects(host, &stored)) {
            edits.extend(without_ours(host, &stored)?.edit_from(&stored));
            let mut servers = Settings::open(&home.join(SERVERS_FILE))?;
            mcp_server::uninstall(&mut servers, wiring)?;
            edits.extend(servers.finish()?);
            edits.extend(host.files(&Wiring { user_wide: true, ..*wiring }).uninstall(SKILL_FILE));
        }
        Ok(edits)
    }

    fn installed(&self, host: &Host, wiring: &Wiring) -> Vec<Installed> {
        let found = |home: PathBuf| {
            let file = home.join(CONFIG_FILE);
            let config = TomlSettings::open(&file).ok()?;
            let binary = hook_table::binary_in(ours(host, &config).first()?.1);
            let by = per_user::installer(host, wiring.root, is_for_all_projects(host, &config))?;
            Some(Installed { file, by, binary })
        };
        Vec::from_iter((host.folder.of_user)(wiring.env).and_then(found))
    }

    fn equip(&self, host: &Host, wiring: &Wiring, _: &mut Command) -> bool {
        !self.installed(host, wiring).is_empty()
    }

    fn open(&self, host: &Host, launch: &Launch, launched: &mut Launched) {
        opening::leave(launched.command.args(host.command_line.arguments(launch)), launch.prompt);
    }

    fn is_per_user(&self) -> bool {
        true
    }
}

/// The event and the command of `hook`, if it is ours.
fn as_ours<'a>(host: &Host, hook: &'a dyn TableLike) -> Option<(&'a str, &'a str)> {
    let (event, command) = (hook.get("event")?.as_str()?, hook.get("command")?.as_str()?);
    hook_table::is_ours(command, host.name).then_some((event, command))
}

fn ours<'a>(host: &Host, config: &'a TomlSettings) -> BTreeSet<(&'a str, &'a str)> {
    config.list(HOOKS).into_iter().filter_map(|hook| as_ours(host, hook)).collect()
}

fn without_ours(host: &Host, config: &TomlSettings) -> Result<TomlSettings> {
    config.without_items(HOOKS, |hook| as_ours(host, hook).is_some())
}

fn is_for_all_projects(host: &Host, config: &TomlSettings) -> bool {
    ours(host, config).iter().any(|(_, command)| hook_table::is_for_all_projects(command))
}
