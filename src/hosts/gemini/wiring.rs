//! Making Gemini CLI call us: its settings, our `/rethread` command, and its command line.

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use super::{NAME, TITLE, home};
use crate::git::Repo;
use crate::hosts::config_folder::{ConfigFolder, MARK};
use crate::hosts::settings::Settings;
use crate::hosts::{Installed, Launch, Launched, Wired, Wiring, command_text, hook_table};
use crate::model::error::Result;
use crate::phrase;
use crate::system::files::FileEdit;

/// PreCompress is of no use: it fires before every request, compacting or not.
const EVENTS: [&str; 7] = [
    "SessionStart",
    "BeforeAgent",
    "BeforeTool",
    "AfterTool",
    "Notification",
    "AfterAgent",
    "SessionEnd",
];
const TIMEOUT_MILLISECONDS: u32 = 30_000;
const SETTINGS: &str = ".gemini/settings.json";
const COMMAND_FILE: &str = "commands/rethread.toml";
/// Stands for no one machine's path in settings that a team shares. The hook then tries `PATH`.
const SHARED_BINARY: &str = "/usr/local/bin/rethread";
const SERVER: [&str; 2] = ["mcpServers", "rethread"];

pub fn wire(wiring: &Wiring) -> Result<Wired> {
    let (folder, mut wired) = (config_folder(wiring), Wired::default());
    let mut settings = Settings::open(&folder.locate("settings.json")?)?;
    // The host has no project file that is one person's alone.
    let is_shared = !wiring.user_wide && Repo::discover(wiring.root).is_tracked(&SETTINGS.into());
    let (binary, server) = match is_shared {
        true => (Path::new(SHARED_BINARY), Path::new("rethread")),
        false => (wiring.binary, wiring.binary),
    };
    let handler = json!({
        "name": "rethread",
        "type": "command",
        "command": hook_table::command(binary, NAME)?,
        "timeout": TIMEOUT_MILLISECONDS,
    });
    hook_table::install(&mut settings, NAME, &EVENTS.map(|event| (event, handler.clone())))?;
    if settings.get(&SERVER).is_none_or(|entry| is_our_server(&entry, wiring)) {
        // A key at a time, so that what the user added to the entry stays.
        settings.set(&[SERVER[0], SERVER[1], "command"], json!(server))?;
        settings.set(&[SERVER[0], SERVER[1], "args"], json!(["mcp"]))?;
    }
    wired.edits.extend(settings.finish()?);
    if is_shared && !wired.edits.is_empty() {
        wired.steps_left.push(phrase!(
            "Git tracks {SETTINGS}, so the entries there look for rethread on PATH. To keep them \
             from your team, run `rethread uninstall --host gemini` and then `rethread init --user`.",
            "O git acompanha {SETTINGS}, então as entradas ali procuram o rethread no PATH. Para não \
             levá-las à equipe, rode `rethread uninstall --host gemini` e depois `rethread init --user`."
        ));
    }
    let prompt = command_text::template("{{args}}");
    let command =
        format!("# {MARK}\ndescription = \"Resume unfinished work\"\nprompt = '''\n{prompt}'''\n");
    folder.install(&mut wired, "/rethread", COMMAND_FILE, &command);
    if !wiring.user_wide && !home::is_trusted(wiring.root, wiring.env) {
        wired.steps_left.push(phrase!(
            "Start `gemini` here and trust this folder. Until then it runs none of its hooks.",
            "Abra o `gemini` aqui e confie nesta pasta. Até lá ele não executa os hooks dela."
        ));
    }
    if are_hooks_off(&layers(wiring)) {
        wired.steps_left.push(phrase!(
            "Gemini CLI's `hooksConfig` turns our hooks off. Turn them on there, or with `/hooks`.",
            "O `hooksConfig` do Gemini CLI desliga os nossos hooks. Ligue-os ali ou com `/hooks`."
        ));
    }
    Ok(wired)
}

pub fn unwire(wiring: &Wiring) -> Result<Vec<FileEdit>> {
    let folder = config_folder(wiring);
    let mut settings = Settings::open(&folder.locate("settings.json")?)?;
    if settings.get(&SERVER).is_some_and(|entry| is_our_server(&entry, wiring)) {
        settings.remove(&SERVER)?;
    }
    hook_table::uninstall(&mut settings, NAME)?;
    Ok(settings.finish()?.into_iter().chain(folder.uninstall(COMMAND_FILE)).collect())
}

pub fn installed(wiring: &Wiring) -> Vec<Installed> {
    let at = |wiring: &Wiring| {
        let path = config_folder(wiring).locate("settings.json").ok()?;
        let mut installed = hook_table::installed(path, NAME, wiring.installer())?;
        installed.binary.take_if(|it| *it == Path::new(SHARED_BINARY) && !it.exists());
        Some(installed)
    };
    wiring.scopes().iter().filter_map(at).collect()
}

pub fn launch(launch: &Launch) -> Launched {
    let mut launched = command(&launch.wiring);
    let prompt = as_plain_text(launch.prompt);
    match launch.session {
        // An opening prompt would be sent before the history has loaded, and start without it.
        Some(session) => launched.command.args(["--resume", session]),
        None => launched.command.arg(format!("--prompt-interactive={prompt}")),
    };
    launched
}

/// A bare `@name` in the recorded text would attach that file.
pub fn as_plain_text(prompt: &str) -> String {
    prompt.replace("\\@", "@").replace('@', "\\@")
}

/// The host takes hooks only from settings files, so a run cannot be given its own.
pub fn command(wiring: &Wiring) -> Launched {
    let Wiring { root, env, .. } = *wiring;
    let mut command = Command::new(NAME);
    command.current_dir(root);
    let layers = layers(wiring);
    let is_wired = layers.iter().any(|settings| hook_table::covers(settings, NAME, &EVENTS));
    Launched { command, hooked: is_wired && !are_hooks_off(&layers) && home::is_trusted(root, env) }
}

fn is_our_server(entry: &Value, wiring: &Wiring) -> bool {
    let command = Path::new(entry["command"].as_str().unwrap_or_default());
    (command.ends_with("rethread") || command == wiring.binary) && entry["args"] == json!(["mcp"])
}

/// The project's settings, then the user's.
fn layers(wiring: &Wiring) -> Vec<Settings> {
    let user = home::folder(wiring.env).map(|home| home.join("settings.json"));
    let paths = [wiring.root.join(SETTINGS)].into_iter().chain(user);
    paths.filter_map(|path| Settings::open(&path).ok()).collect()
}

fn are_hooks_off(layers: &[Settings]) -> bool {
    let values = |key| layers.iter().filter_map(move |it| it.get(&["hooksConfig", key]));
    let lists_us =
        |names: Value| names.as_array().is_some_and(|it| it.contains(&json!("rethread")));
    values("enabled").next() == Some(json!(false)) || values("disabled").any(lists_us)
}

fn config_folder<'a>(wiring: &'a Wiring) -> ConfigFolder<'a> {
    let of_user = home::folder(wiring.env);
    ConfigFolder {
        wiring,
        title: TITLE,
        in_project: ".gemini",
        of_user,
        variable: "GEMINI_CLI_HOME",
    }
}
