//! Making Claude Code call us: its settings, our `/rethread` command, and its command line.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use super::{NAME, TITLE, home, mcp};
use crate::git::Repo;
use crate::hosts::config_folder::{ConfigFolder, MARK};
use crate::hosts::settings::Settings;
use crate::hosts::{Installed, Installer, Launch, Launched, Room, Wired, Wiring, hook_table};
use crate::model::error::Result;
use crate::phrase;
use crate::system::files::FileEdit;
use crate::system::program::on_path;

const EVENTS: [&str; 12] = [
    "SessionStart",
    "UserPromptSubmit",
    "PreToolUse",
    "PermissionRequest",
    "PostToolUse",
    "PostToolUseFailure",
    "PostToolBatch",
    "SubagentStart",
    "SubagentStop",
    "Stop",
    "StopFailure",
    "SessionEnd",
];
const TIMEOUT_SECONDS: u32 = 30;
/// The events that may be answered with a brief. The host takes only 10,000 characters from one
/// handler, so each of these has enough handlers for the longest.
const BRIEFING_EVENTS: [&str; 2] = ["SessionStart", "UserPromptSubmit"];
const HANDLERS: usize = 8;
const HANDLER_CHARACTERS: usize = 10_000;

const SHARED_SETTINGS: &str = ".claude/settings.json";
const COMMAND_FILE: &str = "commands/rethread.md";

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

pub fn wire(wiring: &Wiring) -> Result<Wired> {
    let path = settings_path(wiring)?;
    let mut settings = Settings::open(&path)?;
    hook_table::install(&mut settings, NAME, &handlers(wiring.binary)?)?;
    let (mut wired, shown) = (Wired::default(), path.display());
    if let Some(line) = settings.beyond_plain_json() {
        wired.steps_left.push(phrase!(
            "Claude Code ignores settings that have a comment or a trailing comma. Take out the \
             one near {shown}:{line}.",
            "O Claude Code ignora configurações com comentário ou vírgula sobrando. Corrija o que \
             há perto de {shown}:{line}."
        ));
    }
    wired.edits.extend(settings.finish()?);
    folder(wiring).install(&mut wired, "/rethread", COMMAND_FILE, &command_text());
    // Hooks and commands work without the server, so a file that we cannot edit costs only that.
    match mcp::wire(wiring) {
        Ok(edit) => wired.edits.extend(edit),
        Err(error) => wired.steps_left.push(
            phrase!("The MCP server was not added:", "O servidor MCP não foi adicionado:")
                .then(&error.in_full()),
        ),
    }
    if are_hooks_off(&layers(wiring)) {
        wired.steps_left.push(phrase!(
            "Claude Code runs no hooks while `disableAllHooks` is set. Take it out of its settings.",
            "O Claude Code não executa hooks com `disableAllHooks` ativo. Tire-o das configurações."
        ));
    }
    Ok(wired)
}

pub fn unwire(wiring: &Wiring) -> Result<Vec<FileEdit>> {
    let mut settings = Settings::open(&settings_path(wiring)?)?;
    hook_table::uninstall(&mut settings, NAME)?;
    let command = folder(wiring).uninstall(COMMAND_FILE);
    // We could not have added the server to a file that we cannot read.
    let server = mcp::unwire(wiring).unwrap_or_default();
    Ok(settings.finish()?.into_iter().chain(command).chain(server).collect())
}

pub fn installed(wiring: &Wiring) -> Vec<Installed> {
    let at = |wiring: &Wiring| {
        hook_table::installed(settings_path(wiring).ok()?, NAME, wiring.installer())
    };
    let [project, user] = wiring.scopes();
    // The main checkout's own settings also apply in its linked worktrees.
    let of_main =
        || at(&Wiring { root: &Repo::discover(wiring.root).sibling("")?.root, ..project });
    let shared = hook_table::installed(wiring.root.join(SHARED_SETTINGS), NAME, Installer::Other);
    let plugin = plugin_switch(&layers(wiring)).map(|file| Installed {
        file: file.to_owned(),
        by: Installer::Other,
        binary: None,
    });
    [at(&project).or_else(of_main), at(&user), shared, plugin].into_iter().flatten().collect()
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

pub fn launch(launch: &Launch) -> Launched {
    let mut launched = hooked_command(&launch.wiring);
    launched.command.args(mcp::launch_flag(&launch.wiring));
    if let Some(session) = launch.session {
        launched.command.args(["--resume", session]);
    }
    launched.command.args(["--", launch.prompt]);
    launched
}

/// The bare command, given for this run those of our hooks that its settings lack.
pub fn hooked_command(wiring: &Wiring) -> Launched {
    let mut command = Command::new(NAME);
    command.current_dir(wiring.root);
    let layers = layers(wiring);
    let has_plugin = plugin_switch(&layers).is_some() && on_path(wiring.env).is_some();
    let covering = layers.iter().find(|settings| hook_table::covers(settings, NAME, &EVENTS));
    let present = covering.map(|settings| hook_table::ours(settings, NAME)).unwrap_or_default();
    let mut missing = handlers(wiring.binary).unwrap_or_default();
    missing.retain(|wanted| !has_plugin && !present.iter().any(|found| found.stands_for(wanted)));
    if !missing.is_empty() {
        command.arg("--settings").arg(json!({ "hooks": hook_table::of(&missing) }).to_string());
    }
    let hooked = has_plugin || covering.is_some() || !missing.is_empty();
    Launched { command, hooked: hooked && !are_hooks_off(&layers) }
}

pub fn room(event: &str) -> Room {
    let parts = if BRIEFING_EVENTS.contains(&event) { HANDLERS } else { 1 };
    Room { parts, ..Room::of(HANDLER_CHARACTERS) }
}

fn handlers(binary: &Path) -> Result<Vec<(&'static str, Value)>> {
    let handler = |(event, part)| {
        let command = hook_table::command_for_part(binary, NAME, part)?;
        Ok((event, json!({ "type": "command", "command": command, "timeout": TIMEOUT_SECONDS })))
    };
    let parts = |event| (1..=room(event).parts).map(move |part| (event, part));
    EVENTS.into_iter().flat_map(parts).map(handler).collect()
}

/// The settings that the host heeds in the project, the strongest first.
fn layers(wiring: &Wiring) -> Vec<Settings> {
    let project = [".claude/settings.local.json", SHARED_SETTINGS];
    let user = home::folder(wiring.env).map(|home| home.join("settings.json"));
    let paths = project.iter().map(|path| wiring.root.join(path)).chain(user);
    let readable = paths.filter_map(|path| Settings::open(&path).ok());
    readable.filter(|settings| settings.beyond_plain_json().is_none()).collect()
}

fn are_hooks_off(layers: &[Settings]) -> bool {
    layers.iter().find_map(|settings| settings.get(&["disableAllHooks"])) == Some(json!(true))
}

fn settings_path(wiring: &Wiring) -> Result<PathBuf> {
    folder(wiring).locate(if wiring.user_wide { "settings.json" } else { "settings.local.json" })
}

fn folder<'a>(wiring: &'a Wiring) -> ConfigFolder<'a> {
    let of_user = home::folder(wiring.env);
    ConfigFolder {
        wiring,
        title: TITLE,
        in_project: ".claude",
        of_user,
        variable: "CLAUDE_CONFIG_DIR",
    }
}
