//! Codex's tools, in our terms.

use std::path::Path;

use serde_json::Value;

use crate::hosts::Tool;
use crate::hosts::json::Field;
use crate::hosts::tools::question::Question;
use crate::hosts::tools::{Does, Tools, patch};
use crate::model::event::Event;
use crate::model::text::Text;
use crate::shell::Language;

pub const TOOLS: Tools = Tools {
    table: &[
        ("update_plan", Does::SetTodos { list: "plan" }),
        ("Bash exec_command shell_command shell", Does::Custom(command)),
        ("apply_patch", Does::Custom(apply_patch)),
        ("*request_user_input *request_user_input_async", Does::Ask),
        ("*spawn_agent *followup_task", Does::Custom(delegation)),
        (
            "*update_plan *view_image *web_search *tool_search *read_file *list_dir *grep_files \
             *list_mcp_resources *list_mcp_resource_templates *read_mcp_resource \
             *request_permissions *curr_time *sleep *_goal *wait *wait_agent *list_agents \
             *close_agent *resume_agent *interrupt_agent *send_message \
             *send_message_to_user_async *send_input",
            Does::Look,
        ),
    ],
    mcp_affixes: ("mcp__", "__"),
};

/// A call whose `input` was read out of a script, or out of a string of arguments.
pub fn named(name: &str, input: &Value, cwd: &Path) -> Tool {
    TOOLS.call(name, Field::parse(&input.to_string()), cwd)
}

fn command(input: Field, cwd: &Path) -> Option<Tool> {
    let given = input.field("command");
    let words = || command_line(&given.get::<Vec<String>>()?);
    let command: String = input.field("cmd").get().or_else(|| given.get()).or_else(words)?;
    let cwd = input.field("workdir").string().map_or_else(|| cwd.to_owned(), |it| cwd.join(it));
    let (language, background) = (Language::Native, false);
    patch_in(&command, &cwd).or(Some(Tool::Shell { command, language, cwd, background }))
}

fn apply_patch(input: Field, cwd: &Path) -> Option<Tool> {
    let text = input
        .string()
        .or_else(|| ["command", "input"].iter().find_map(|key| input.field(key).string()));
    patch::tool(&text?, cwd)
}

/// The real service encrypts the message of a task that has a name, so the name comes first.
fn delegation(input: Field, _: &Path) -> Option<Tool> {
    let named = ["task_name", "target", "message"].iter().find_map(|key| input.field(key).string());
    Some(Tool::Subagent { description: named.unwrap_or_default() })
}

/// What the agent wrote, without the shell that the host put around it.
pub fn command_line(words: &[String]) -> Option<String> {
    match words {
        [shell, flag, line] if shell.ends_with("sh") && matches!(&**flag, "-lc" | "-c") => {
            Some(line.clone())
        }
        [_, .., flag, line] if flag == "-Command" => Some(line.clone()),
        _ => shlex::try_join(words.iter().map(String::as_str)).ok(),
    }
}

/// The host applies `[cd DIR &&] apply_patch <<END … END` itself, with no shell.
fn patch_in(command: &str, cwd: &Path) -> Option<Tool> {
    let (opening, text) = command.split_once("<<")?;
    let words = shlex::split(opening)?;
    let folder = match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["apply_patch"] => cwd.to_owned(),
        ["cd", folder, "&&", "apply_patch"] => cwd.join(folder),
        _ => return None,
    };
    let (text, after) = text.rsplit_once("*** End Patch")?;
    patch::tool(text, &folder).filter(|_| after.split_whitespace().count() == 1)
}

/// The questions in a call's input, by id. One that asks for a secret is left out.
pub fn questions(input: &Value) -> Vec<(String, Text)> {
    let json = input["questions"].to_string();
    let open = Field::parse(&json).items().filter(|it: &Question| !it.is_secret.is_true());
    open.filter_map(|it| Some((it.id.string()?, Text::long(&it.text())))).collect()
}

/// What the user answered, from the call's `response`.
pub fn answers(questions: Vec<(String, Text)>, response: &str) -> Vec<Event> {
    let response: Value = serde_json::from_str(response).unwrap_or_default();
    let answered = questions.into_iter().filter_map(|(id, question)| {
        let said = list(&response["answers"][id]["answers"]).iter().filter_map(Value::as_str);
        let said = Vec::from_iter(said.map(|it| it.trim_start_matches("user_note: ")));
        (!said.is_empty())
            .then(|| Event::Answered { question, answer: Text::user(&said.join("\n")) })
    });
    answered.collect()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
