//! Qwen Code. It began as a fork of Gemini CLI, and took its hooks from Claude Code.

mod headless;
mod history;
mod hook;
mod result;
#[cfg(test)]
mod tests;
mod tool;

use std::path::PathBuf;

use serde_json::{Value, json};

use super::gemini;
use super::kept_settings::{KeptSetting, Values};
use super::prompts::command_text;
use super::skills::Skills;
use super::spec::{Host, Variables};
use super::wiring::config_folder::ConfigFolder;
use super::wiring::settings::Settings;
use super::wiring::standard::StandardSetup;
use super::wiring::{CommandLine, Wiring};
use crate::model::phrase::Phrase;
use crate::phrase;
use crate::system::env::Env;

const APPROVAL_MODE: &str = "approval_mode";

pub static QWEN: Host = Host {
    name: "qwen",
    title: "Qwen Code",
    folder: ConfigFolder {
        in_project: ".qwen",
        of_user: home,
        variable: "QWEN_HOME",
        worktrees: Some(".qwen/worktrees"),
    },
    variables: Variables { session: &["QWEN_CODE_SESSION_ID"], marker: Some("QWEN_CODE") },
    hooks: hook::HOOKS,
    tools: tool::TOOLS,
    skills: Skills {
        in_project: &[".qwen/skills", ".agents/skills"],
        in_home: &[".agents/skills"],
        in_config: &["skills"],
        elsewhere: None,
    },
    setup: &StandardSetup {
        stamp: Some("$version"),
        handler,
        command_file: ("commands/rethread.md", || command_text::markdown("{{args}}")),
        obstacles,
        ..StandardSetup::USUAL
    },
    command_line: CommandLine {
        open: &["--prompt-interactive={prompt}"],
        reopen: &["--resume", "{session}", "--prompt-interactive={prompt}"],
        kept: &[
            KeptSetting::MODEL,
            // A session that asked before each edit would otherwise go on in `auto`.
            KeptSetting {
                name: APPROVAL_MODE,
                flags: &["--approval-mode", "--yolo", "-y"],
                values: Values::Permission {
                    kept: &["default", "plan", "auto-edit", "auto"],
                    widest: &["yolo"],
                },
                is_restored_by_host: false,
            },
        ],
        escape: gemini::escape,
        ..CommandLine::STANDARD
    },
    mcp_limit: None,
    history: Some(&history::QwenHistory),
    headless: Some(&headless::QwenStream),
};

/// On Windows the host escapes a line's quotes in a way that `cmd`, its usual shell, does not read.
fn handler(command: String) -> Value {
    let has_quotes = command.contains(['"', '\'']);
    let mut handler = (StandardSetup::USUAL.handler)(command);
    if cfg!(windows) && has_quotes {
        handler["shell"] = json!("powershell");
    }
    handler
}

fn home(env: &Env) -> Option<PathBuf> {
    folder_in(env, "QWEN_HOME").or_else(|| Some(env.home()?.join(".qwen")))
}

/// The host expands a `~` in its variables by itself.
fn folder_in(env: &Env, variable: &str) -> Option<PathBuf> {
    let path = env.path(variable)?;
    path.strip_prefix("~").map_or(Some(path.clone()), |rest| Some(env.home()?.join(rest)))
}

fn obstacles(wiring: &Wiring, layers: &[Settings]) -> Vec<Phrase> {
    let is_on = |place: &[&str]| layers.iter().find_map(|it| it.get(place)) == Some(json!(true));
    let is_trusted = || {
        let rules = wiring.env.path("QWEN_CODE_TRUSTED_FOLDERS_PATH");
        let rules = rules.or_else(|| Some(home(wiring.env)?.join("trustedFolders.json")));
        rules.is_some_and(|rules| gemini::is_trusted_by(&rules, wiring.root))
    };
    let mut steps = Vec::new();
    if !wiring.user_wide && is_on(&["security", "folderTrust", "enabled"]) && !is_trusted() {
        steps.push(phrase!(
            "Start `qwen` here and trust this folder. Until then it runs none of its hooks.",
            "Abra o `qwen` aqui e confie nesta pasta. Até lá ele não executa os hooks dela."
        ));
    }
    if is_on(&["disableAllHooks"]) {
        steps.push(phrase!(
            "Qwen Code runs no hooks while `disableAllHooks` is set. Take it out of its settings.",
            "O Qwen Code não executa hooks com `disableAllHooks` ativo. Tire-o das configurações."
        ));
    }
    steps
}
