//! Codex's tools, in our terms.

use std::path::Path;

use serde_json::Value;

use crate::hosts::json::Field;
use crate::hosts::question::{self, Question};
use crate::hosts::{Tool, other_tool, patch};
use crate::model::event::{Event, Todo, TodoStatus, TodoUpdate};
use crate::model::text::Text;
use crate::shell::Language;

/// How the names end of the tools that change nothing but the agent's own notes and context.
const LOOKS: [&str; 23] = [
    "update_plan",
    "view_image",
    "web_search",
    "tool_search",
    "read_file",
    "list_dir",
    "grep_files",
    "list_mcp_resources",
    "list_mcp_resource_templates",
    "read_mcp_resource",
    "request_permissions",
    "curr_time",
    "sleep",
    "_goal",
    "wait",
    "wait_agent",
    "list_agents",
    "close_agent",
    "resume_agent",
    "interrupt_agent",
    "send_message",
    "send_message_to_user_async",
    "send_input",
];

/// The call of the tool `name` with `input`, in a session whose folder is `cwd`.
pub fn named(name: &str, input: &Value, cwd: &Path) -> Tool {
    let arguments = || input.to_string();
    match name.strip_prefix("mcp__").and_then(|rest| rest.split_once("__")) {
        Some(parts) => other_tool::mcp(name, parts, Field::parse(&arguments())),
        None if LOOKS.iter().any(|look| name.ends_with(look)) => {
            other_tool::look(name, Field::parse(&arguments()))
        }
        None => known(name, input, cwd)
            .unwrap_or_else(|| other_tool::step(name, Field::parse(&arguments()))),
    }
}

fn known(name: &str, input: &Value, cwd: &Path) -> Option<Tool> {
    match name {
        "Bash" | "exec_command" | "shell_command" | "shell" => {
            let command = command(input)?;
            let cwd = input["workdir"].as_str().map_or_else(|| cwd.to_owned(), |it| cwd.join(it));
            let (language, background) = (Language::Posix, false);
            patch_in(&command, &cwd).or(Some(Tool::Shell { command, language, cwd, background }))
        }
        "apply_patch" => patch::tool(
            [input, &input["command"], &input["input"]].iter().find_map(|it| it.as_str())?,
            cwd,
        ),
        _ if name.trim_end_matches("_async").ends_with("request_user_input") => {
            Some(question::tool(Field::parse(&input["questions"].to_string())))
        }
        _ if name.ends_with("spawn_agent") || name.ends_with("followup_task") => {
            // The real service encrypts the message of a task that has a name.
            let named =
                ["task_name", "target", "message"].iter().find_map(|key| input[key].as_str());
            Some(Tool::Subagent { description: named.unwrap_or_default().to_owned() })
        }
        _ => None,
    }
}

/// The shell line in a command tool's input.
fn command(input: &Value) -> Option<String> {
    let words =
        || command_line(&serde_json::from_value::<Vec<String>>(input["command"].clone()).ok()?);
    input["cmd"].as_str().or(input["command"].as_str()).map(str::to_owned).or_else(words)
}

/// What the agent wrote, without the shell that the host put around it.
pub fn command_line(words: &[String]) -> Option<String> {
    match words {
        [shell, flag, line] if shell.ends_with("sh") && matches!(&**flag, "-lc" | "-c") => {
            Some(line.clone())
        }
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

/// The list that a call of `update_plan` sets.
pub fn todos(name: &str, input: &Value) -> Option<Event> {
    let todo = |step: &Value| {
        let status = serde_json::from_value(step["status"].clone()).unwrap_or(TodoStatus::Pending);
        Some(Todo { id: String::new(), text: Text::short(step["step"].as_str()?), status })
    };
    let steps = input["plan"].as_array().filter(|_| name == "update_plan")?;
    Some(Event::Todos(TodoUpdate::Replace(steps.iter().filter_map(todo).collect())))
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
