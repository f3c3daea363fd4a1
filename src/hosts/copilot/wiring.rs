//! Making Copilot CLI call us.

use serde_json::json;

use super::home;
use crate::hosts::Wiring;
use crate::hosts::prompts::command_text;
use crate::hosts::wiring::config_folder::MARK;
use crate::hosts::wiring::settings::Settings;
use crate::hosts::wiring::standard::StandardSetup;
use crate::model::phrase::Phrase;
use crate::phrase;

pub const SETUP: StandardSetup = StandardSetup {
    personal_settings: Some("copilot/settings.local.json"),
    servers_file: Some("mcp.json"),
    users_servers_file: Some("mcp-config.json"),
    // Its commands are skills.
    command_file: ("skills/rethread/SKILL.md", skill),
    obstacles,
    ..StandardSetup::USUAL
};

fn skill() -> String {
    format!(
        "---\n# {MARK}\nname: rethread\ndescription: Resume unfinished work\n\
         disable-model-invocation: true\n---\n{}",
        command_text::template("$ARGUMENTS")
    )
}

fn obstacles(wiring: &Wiring, layers: &[Settings]) -> Vec<Phrase> {
    let mut steps = Vec::new();
    if !wiring.user_wide && !home::is_trusted(wiring.root, wiring.env) {
        steps.push(phrase!(
            "Start `copilot` here and trust this folder for good. Until then it runs none of its hooks.",
            "Abra o `copilot` aqui e confie nesta pasta de vez. Até lá ele não executa os hooks dela."
        ));
    }
    if layers.iter().find_map(|it| it.get(&["disableAllHooks"])) == Some(json!(true)) {
        steps.push(phrase!(
            "Copilot CLI runs no hooks while `disableAllHooks` is set. Take it out of its settings.",
            "O Copilot CLI não executa hooks com `disableAllHooks` ativo. Tire-o das configurações."
        ));
    }
    steps
}
