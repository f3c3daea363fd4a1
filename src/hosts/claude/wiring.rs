//! Making Claude Code call us. It differs from the standard setup in where its MCP servers go, in
//! having a plugin of ours, and in taking hooks for one run.

use std::path::Path;
use std::process::Command;

use serde_json::json;

use super::{hook, mcp};
use crate::git::Repo;
use crate::hosts::wiring::config_folder::MARK;
use crate::hosts::wiring::settings::Settings;
use crate::hosts::wiring::standard::StandardSetup;
use crate::hosts::wiring::{Setup, hook_table};
use crate::hosts::{Host, Installed, Installer, Launch, Launched, Wired, Wiring};
use crate::model::error::Result;
use crate::model::phrase::Phrase;
use crate::phrase;
use crate::system::executable::on_path;
use crate::system::files::FileEdit;

const STANDARD: StandardSetup = StandardSetup {
    personal_settings: Some("settings.local.json"),
    takes_comments: false,
    servers_file: None,
    handler_count: |event| hook::capacity(event).parts,
    command_file: ("commands/rethread.md", command_text),
    obstacles,
    ..StandardSetup::USUAL
};

fn command_text() -> String {
    format!(
        "---
# {MARK}
description: Resume unfinished work
argument-hint: \"[ID]\"
disable-model-invocation: true
---
A brief that begins with `[rethread]` should have arrived with this message. Follow it.
If none arrived, run `rethread resume --print $ARGUMENTS` and follow what it prints.
"
    )
}

fn obstacles(_: &Wiring, layers: &[Settings]) -> Vec<Phrase> {
    let are_off = layers.iter().find_map(|it| it.get(&["disableAllHooks"])) == Some(json!(true));
    Vec::from_iter(are_off.then(|| {
        phrase!(
            "Claude Code runs no hooks while `disableAllHooks` is set. Take it out of its settings.",
            "O Claude Code não executa hooks com `disableAllHooks` ativo. Tire-o das configurações."
        )
    }))
}

pub struct ClaudeSetup;

impl Setup for ClaudeSetup {
    fn wire(&self, host: &Host, wiring: &Wiring) -> Result<Wired> {
        let mut wired = STANDARD.wire(host, wiring)?;
        // Hooks and commands work without the server, so a file that we cannot edit costs only
        // that.
        match mcp::wire(wiring) {
            Ok(edit) => wired.edits.extend(edit),
            Err(error) => wired.steps_left.push(
                phrase!("The MCP server was not added:", "O servidor MCP não foi adicionado:")
                    .then(&error.in_full()),
            ),
        }
        Ok(wired)
    }

    fn unwire(&self, host: &Host, wiring: &Wiring) -> Result<Vec<FileEdit>> {
        let mut edits = STANDARD.unwire(host, wiring)?;
        // We could not have added the server to a file that we cannot read.
        edits.extend(mcp::unwire(wiring).unwrap_or_default());
        Ok(edits)
    }

    fn installed(&self, host: &Host, wiring: &Wiring) -> Vec<Installed> {
        let at = |wiring: &Wiring| STANDARD.installed_in(host, wiring);
        let [project, user] = wiring.scopes();
        // The main checkout's own settings also apply in its linked worktrees.
        let of_main =
            || at(&Wiring { root: &Repo::discover(wiring.root).sibling("")?.root, ..project });
        let shared = wiring.root.join(".claude/settings.json");
        let shared = hook_table::installed(shared, host.name, Installer::Other);
        let plugin = plugin_switch(&STANDARD.layers(host, wiring)).map(|file| Installed {
            file: file.to_owned(),
            by: Installer::Other,
            binary: None,
        });
        [at(&project).or_else(of_main), at(&user), shared, plugin].into_iter().flatten().collect()
    }

    fn equip(&self, host: &Host, wiring: &Wiring, command: &mut Command) -> bool {
        let layers = STANDARD.layers(host, wiring);
        let has_plugin = plugin_switch(&layers).is_some() && on_path(wiring.env).is_some();
        let covering = layers.iter().find(|settings| hook_table::covers(settings, host));
        let present = covering.map(|it| hook_table::ours(it, host.name)).unwrap_or_default();
        let mut missing = STANDARD.handlers(host, wiring.binary).unwrap_or_default();
        missing.retain(|wanted| !has_plugin && !present.iter().any(|it| it.stands_for(wanted)));
        if !missing.is_empty() {
            command.arg("--settings").arg(json!({ "hooks": hook_table::of(&missing) }).to_string());
        }
        let has_hooks = has_plugin || covering.is_some() || !missing.is_empty();
        has_hooks && obstacles(wiring, &layers).is_empty()
    }

    fn open(&self, host: &Host, launch: &Launch, launched: &mut Launched) {
        launched.command.args(mcp::launch_flag(&launch.wiring));
        STANDARD.open(host, launch, launched);
    }
}

/// The settings file that turns our plugin on.
fn plugin_switch(layers: &[Settings]) -> Option<&Path> {
    let (file, is_on) = layers.iter().find_map(|settings| {
        let plugins = settings.get(&["enabledPlugins"])?;
        let (_, switch) =
            plugins.as_object()?.iter().find(|(id, _)| id.starts_with("rethread@"))?;
        Some((settings.path(), *switch == json!(true)))
    })?;
    is_on.then_some(file)
}
