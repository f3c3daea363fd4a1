//! Factory's Droid.

mod history;
mod hook;
#[cfg(test)]
mod tests;

use std::path::PathBuf;

use serde_json::json;

use super::skills::Skills;
use super::spec::{Host, Variables};
use super::tools::{Background, Does, Tools, patch};
use super::wiring::config_folder::ConfigFolder;
use super::wiring::settings::Settings;
use super::wiring::standard::StandardSetup;
use super::wiring::{CommandLine, Wiring};
use crate::model::phrase::Phrase;
use crate::phrase;
use crate::system::env::Env;

pub static DROID: Host = Host {
    name: "droid",
    title: "Droid",
    folder: ConfigFolder {
        in_project: ".factory",
        of_user: home,
        variable: "FACTORY_HOME_OVERRIDE",
        worktrees: None,
    },
    variables: Variables { session: &[], marker: Some("FACTORY_EXEC_TARGET_AUTONOMY") },
    hooks: hook::HOOKS,
    tools: Tools {
        table: &[
            ("Read", Does::Read { path: "file_path" }),
            ("Create", Does::Write { path: "file_path", content: "content" }),
            ("Edit MultiEdit", Does::Edit { path: "file_path" }),
            (
                "ApplyPatch",
                Does::Custom(|input, cwd| patch::tool(&input.field("input").text(), cwd)),
            ),
            ("Execute", Does::native(None, Background::If("fireAndForget"))),
            ("ExitSpecMode", Does::Plan),
            ("Task", Does::Delegate { description: "description" }),
            ("TodoWrite", Does::SetTodos { list: "todos" }),
            ("Skill", Does::LoadSkill { name: "skill" }),
            ("LS Glob Grep FetchUrl WebSearch ToolSearch TaskOutput AskUser", Does::Look),
        ],
        mcp_affixes: ("", "___"),
    },
    skills: Skills {
        in_project: &[".factory/skills", ".agents/skills"],
        in_home: &[".agents/skills"],
        in_config: &["skills"],
        elsewhere: None,
    },
    setup: &StandardSetup { servers_file: Some("mcp.json"), obstacles, ..StandardSetup::USUAL },
    command_line: CommandLine::STANDARD,
    mcp_limit: None,
    history: Some(&history::DroidHistory),
    headless: None,
};

/// Its variable stands in for the home folder, not for `.factory`.
fn home(env: &Env) -> Option<PathBuf> {
    Some(env.path("FACTORY_HOME_OVERRIDE").or_else(|| env.home())?.join(".factory"))
}

fn obstacles(wiring: &Wiring, layers: &[Settings]) -> Vec<Phrase> {
    let mut steps = Vec::new();
    let own = DROID.files(wiring).locate("hooks.json").and_then(|path| Settings::open(&path)).ok();
    let is_taken = |event: &&str| own.as_ref().is_some_and(|it| it.get(&[event]).is_some());
    let is_copied = |event: &&str| {
        let hooks = own.as_ref().and_then(|it| it.get(&[event]));
        hooks.is_some_and(|it| it.to_string().contains("hook droid"))
    };
    let events = DROID.hooks.events.iter().map(|(event, _)| *event);
    let hidden = Vec::from_iter(events.filter(is_taken).filter(|it| !is_copied(it))).join(", ");
    if !hidden.is_empty() {
        steps.push(phrase!(
            "Droid's hooks.json hides our hooks in settings.json for {hidden}. Copy those into it.",
            "O hooks.json do Droid oculta os nossos hooks do settings.json para {hidden}. Copie-os para ele."
        ));
    }
    let in_settings = || layers.iter().find_map(|it| it.get(&["hooks", "hooksDisabled"]));
    if own.and_then(|it| it.get(&["hooksDisabled"])).or_else(in_settings) == Some(json!(true)) {
        steps.push(phrase!(
            "Droid runs no hooks while `hooksDisabled` is set. Turn them on with `/hooks`.",
            "O Droid não executa hooks com `hooksDisabled` ativo. Ligue-os com `/hooks`."
        ));
    }
    steps
}
