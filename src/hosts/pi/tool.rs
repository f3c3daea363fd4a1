//! pi's tool calls and their results, in our terms.

use std::path::{Path, PathBuf};

use super::message::Message;
use crate::hosts::json::Field;
use crate::hosts::tools::{Background, CallEnd, Does, Tools};
use crate::hosts::{Output, Tool};
use crate::model::event::Outcome;
use crate::shell::Language;

pub const READ: Does = Does::Read { path: "path" };
pub const WRITE: Does = Does::Write { path: "path", content: "content" };
pub const EDIT: Does = Does::Edit { path: "path" };
pub const BASH: Does =
    Does::Run { language: Language::Posix, folder: None, background: Background::Never };

pub const TOOLS: Tools = Tools {
    table: &[
        ("read", READ),
        ("write", WRITE),
        ("edit", EDIT),
        ("bash", BASH),
        (
            "powershell",
            Does::Run {
                language: Language::PowerShell,
                folder: None,
                background: Background::Never,
            },
        ),
        // Each call that a `codemode` script makes is reported by itself.
        (
            "grep find ls codemode tool_search list_mcp_resources list_mcp_resource_templates \
             read_mcp_resource",
            Does::Look,
        ),
    ],
    mcp_affixes: ("mcp__", "__"),
};

/// `tool`, with a leading `~` in its paths read as the home folder, as the host's file tools do.
pub fn with_home(mut tool: Tool, cwd: &Path) -> Tool {
    let expand = |path: &mut PathBuf| {
        if let Ok(rest) = path.strip_prefix(cwd.join("~"))
            && let Some(home) = std::env::home_dir()
        {
            *path = home.join(rest);
        }
    };
    match &mut tool {
        Tool::Read { path } => expand(path),
        Tool::Write { targets, .. } => targets.iter_mut().for_each(|it| expand(&mut it.path)),
        _ => {}
    }
    tool
}

/// How the call of the tool `name` ended. A result does not repeat the call's input.
pub fn end(tools: &Tools, name: &str, result: &Message) -> CallEnd {
    let any_input = Field::parse(r#"{"command": ":", "path": "."}"#);
    let (tool, is_error) = (tools.call(name, any_input, Path::new("")), result.is_error.get());
    match (tool, is_error) {
        (_, None) => CallEnd::of(Outcome::Ran),
        (Tool::Shell { background: true, .. }, Some(false)) => CallEnd::of(Outcome::Backgrounded),
        (Tool::Shell { .. }, Some(is_error)) => command_end(result, is_error),
        (_, Some(true)) => failure(result.words()),
        (Tool::Other { .. }, _) => {
            CallEnd::with(Outcome::Succeeded, Output::of_result(result.content))
        }
        _ => CallEnd::of(Outcome::Succeeded),
    }
}

/// The history has the exit code only in the last line of a failed command's output.
fn command_end(result: &Message, is_error: bool) -> CallEnd {
    let text = result.words();
    let (output, last) = text.rsplit_once('\n').unwrap_or(("", &text));
    let stated = last.strip_prefix("Command exited with code ").and_then(|it| it.parse().ok());
    match (is_error, stated) {
        (true, Some(exit @ 1..)) => CallEnd::by_exit(Some(exit), output.trim_end().into()),
        (true, _) if last == "Command aborted" => {
            CallEnd::with(Outcome::Stopped, output.trim_end())
        }
        (true, _) => failure(text),
        // GSD's agent answers so, and with no error, where it wants one of its own tools used.
        _ if text.starts_with("Blocked: ") => CallEnd::with(Outcome::Ran, text),
        _ => CallEnd::by_exit(result.exit_code.get().or(Some(0)), text.into()),
    }
}

fn failure(text: String) -> CallEnd {
    let outcome = match &*text {
        "Operation aborted" => Outcome::Stopped,
        _ if text.starts_with("[rethread]") => Outcome::Denied,
        _ => Outcome::Failed,
    };
    CallEnd::with(outcome, text)
}
