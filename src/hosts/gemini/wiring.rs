//! Making Gemini CLI call us.

use serde_json::{Value, json};

use super::home;
use crate::hosts::Wiring;
use crate::hosts::prompts::command_text;
use crate::hosts::wiring::config_folder::MARK;
use crate::hosts::wiring::settings::Settings;
use crate::hosts::wiring::standard::StandardSetup;
use crate::model::phrase::Phrase;
use crate::phrase;

const TIMEOUT_MILLISECONDS: u32 = 30_000;

pub const SETUP: StandardSetup = StandardSetup {
    handler,
    command_file: ("commands/rethread.toml", command_file),
    obstacles,
    ..StandardSetup::USUAL
};

fn handler(command: String) -> Value {
    json!({ "name": "rethread", "type": "command", "command": command, "timeout": TIMEOUT_MILLISECONDS })
}

fn command_file() -> String {
    let prompt = command_text::template("{{args}}");
    format!("# {MARK}\ndescription = \"Resume unfinished work\"\nprompt = '''\n{prompt}'''\n")
}

fn obstacles(wiring: &Wiring, layers: &[Settings]) -> Vec<Phrase> {
    let mut steps = Vec::new();
    if !wiring.user_wide && !home::is_trusted(wiring.root, wiring.env) {
        steps.push(phrase!(
            "Start `gemini` here and trust this folder. Until then it runs none of its hooks.",
            "Abra o `gemini` aqui e confie nesta pasta. Até lá ele não executa os hooks dela."
        ));
    }
    if are_hooks_off(layers) {
        steps.push(phrase!(
            "Gemini CLI's `hooksConfig` turns our hooks off. Turn them on there, or with `/hooks`.",
            "O `hooksConfig` do Gemini CLI desliga os nossos hooks. Ligue-os ali ou com `/hooks`."
        ));
    }
    steps
}

fn are_hooks_off(layers: &[Settings]) -> bool {
    let values = |key| layers.iter().filter_map(move |it| it.get(&["hooksConfig", key]));
    let lists_us =
        |names: Value| names.as_array().is_some_and(|it| it.contains(&json!("rethread")));
    values("enabled").next() == Some(json!(false)) || values("disabled").any(lists_us)
}
