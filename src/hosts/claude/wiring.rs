//! Making Claude Code call us: its settings, our `/rethread` command, and its command line.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use super::{NAME, home, mcp};
use crate::hosts::settings::Settings;
use crate::hosts::{Launch, Launched, Wired, Wiring, hook_table};
use crate::model::error::{Error, ErrorKind, Result};
use crate::phrase;
use crate::system::files::{FileEdit, inside, read_text, resolve};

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

const COMMAND_FILE: &str = "commands/rethread.md";
/// Tells our command file, of any release, from someone else's.
const COMMAND_MARK: &str = "# Written by `rethread init`, and removed by `rethread uninstall`.";

fn command_text() -> String {
    format!(
        "---
{COMMAND_MARK}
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
    match command_file(wiring) {
        Some((_, Some(text))) if text.replace('\r', "").ends_with(&command_text()) => {}
        Some((path, _)) => wired.edits.push(FileEdit::write(path, command_text())),
        None => wired.steps_left.push(phrase!(
            "/rethread was not added: Claude Code's {COMMAND_FILE} is not ours to write. Move it \
             aside and run `rethread init` again, or just tell the agent to continue.",
            "/rethread não foi adicionado: o {COMMAND_FILE} do Claude Code não é nosso. Tire-o do \
             lugar e rode `rethread init` de novo, ou apenas peça ao agente para continuar."
        )),
    }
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
    let command = command_file(wiring).and_then(|(path, text)| text.and(Some(path)));
    // We could not have added the server to a file that we cannot read.
    let server = mcp::unwire(wiring).unwrap_or_default();
    Ok(settings.finish()?.into_iter().chain(command.map(FileEdit::remove)).chain(server).collect())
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

/// The bare command, given our hooks for this run unless its settings have them.
pub fn hooked_command(wiring: &Wiring) -> Launched {
    let mut command = Command::new(NAME);
    command.current_dir(wiring.root);
    let layers = layers(wiring);
    let mut hooked = layers.iter().any(|settings| hook_table::covers(settings, NAME, &EVENTS));
    if !hooked && let Ok(handlers) = handlers(wiring.binary) {
        command.arg("--settings").arg(json!({ "hooks": hook_table::of(&handlers) }).to_string());
        hooked = true;
    }
    Launched { command, hooked: hooked && !are_hooks_off(&layers) }
}

fn handlers(binary: &Path) -> Result<[(&'static str, Value); EVENTS.len()]> {
    let command = hook_table::command(binary, NAME)?;
    let handler = json!({ "type": "command", "command": command, "timeout": TIMEOUT_SECONDS });
    Ok(EVENTS.map(|event| (event, handler.clone())))
}

/// The settings that the host heeds in the project, the strongest first.
fn layers(wiring: &Wiring) -> Vec<Settings> {
    let project = [".claude/settings.local.json", ".claude/settings.json"];
    let user = home::folder(wiring.env).map(|home| home.join("settings.json"));
    let paths = project.iter().map(|path| wiring.root.join(path)).chain(user);
    let readable = paths.filter_map(|path| Settings::open(&path).ok());
    readable.filter(|settings| settings.beyond_plain_json().is_none()).collect()
}

fn are_hooks_off(layers: &[Settings]) -> bool {
    layers.iter().find_map(|settings| settings.get(&["disableAllHooks"])) == Some(json!(true))
}

fn settings_path(wiring: &Wiring) -> Result<PathBuf> {
    locate(wiring, if wiring.user_wide { "settings.json" } else { "settings.local.json" })
}

/// Our command file's path and present text. None if that place is not ours to write.
fn command_file(wiring: &Wiring) -> Option<(PathBuf, Option<String>)> {
    let path = locate(wiring, COMMAND_FILE).ok()?;
    let text = read_text(&path).ok()?;
    text.as_ref().is_none_or(|text| text.contains(COMMAND_MARK)).then_some((path, text))
}

/// A link can arrive with a clone, so none may lead our write out of the project.
fn locate(wiring: &Wiring, name: &str) -> Result<PathBuf> {
    if wiring.user_wide {
        return home::folder(wiring.env).map(|home| home.join(name)).ok_or_else(|| {
            let message = phrase!(
                "cannot tell where Claude Code keeps your settings",
                "não foi possível saber onde o Claude Code guarda as suas configurações"
            );
            Error::new(ErrorKind::Host, message).hint(phrase!(
                "Set HOME or CLAUDE_CONFIG_DIR.",
                "Defina HOME ou CLAUDE_CONFIG_DIR."
            ))
        });
    }
    let relative = Path::new(".claude").join(name);
    let path = wiring.root.join(&relative);
    if inside(&resolve(wiring.root), &relative).is_some() {
        return Ok(path);
    }
    let shown = path.display();
    let message = phrase!(
        "{shown} leads out of the project through a symbolic link",
        "{shown} leva para fora do projeto por um link simbólico"
    );
    Err(Error::new(ErrorKind::Refused, message).hint(phrase!(
        "Remove the link, or use `rethread init --user`.",
        "Remova o link ou use `rethread init --user`."
    )))
}
