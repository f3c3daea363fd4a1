//! Copilot CLI's tools, in our terms. Hooks get Claude Code's names for them, and transcripts the
//! host's own. The arguments are the same in both.

use std::path::Path;

use crate::hosts::json::Field;
use crate::hosts::tools::{Background, CallEnd, Does, Tools, patch};
use crate::hosts::{Output, Tool};
use crate::model::event::{Event, Outcome};
use crate::model::id::digest;
use crate::model::text::Text;
use crate::shell::Language;

pub const TOOLS: Tools = Tools {
    table: &[
        ("Read view", Does::Read { path: "path" }),
        ("Write create", Does::Write { path: "path", content: "file_text" }),
        ("Edit edit apply_patch str_replace_editor", Does::Custom(edit)),
        ("str_replace insert", Does::Edit { path: "path" }),
        // Hooks are given this name for either shell.
        ("Bash", runs(Language::Native)),
        ("bash", runs(Language::Posix)),
        ("powershell", runs(Language::PowerShell)),
        (
            "AskUserQuestion ask_user",
            Does::Custom(|it, _| Some(Tool::Question { text: asked(it) })),
        ),
        ("Agent task", Does::Delegate { description: "description" }),
        ("skill", Does::LoadSkill { name: "skill" }),
        (
            "Grep grep rg Glob glob WebFetch web_fetch WebSearch web_search TodoWrite update_todo \
             sql session_store_sql read_bash list_bash read_powershell list_powershell read_agent \
             list_agents report_intent task_complete exit_plan_mode store_memory show_file lsp \
             tool_search_tool_regex fetch_copilot_cli_documentation",
            Does::Look,
        ),
    ],
    mcp_affixes: ("", "-"),
};

/// Its result says whether a command goes on.
const fn runs(language: Language) -> Does {
    Does::Run { language, folder: None, background: Background::Never }
}

/// Hooks give one name to three tools: a plain edit, a patch, and an editor with subcommands.
fn edit(input: Field, cwd: &Path) -> Option<Tool> {
    match [input, input.field("input"), input.field("patch")].iter().find_map(|it| it.string()) {
        Some(text) => patch::tool(&text, cwd),
        None => Some(match &*input.field("command").text() {
            name @ ("view" | "create") => TOOLS.call(name, input, cwd),
            _ => TOOLS.call("str_replace", input, cwd),
        }),
    }
}

fn asked(input: Field) -> String {
    let question = ["message", "question"].iter().find_map(|key| input.field(key).string());
    let choices = input.field("choices").items().map(|it: String| format!("- {it}"));
    Vec::from_iter(question.into_iter().chain(choices)).join("\n")
}

/// Hooks get no id for a call, so one is made of what its start and its end have in common.
pub fn call_id(input: Field, subagent: Option<&str>) -> String {
    let command = input.field("command").string().filter(|_| !input.field("path").is_present());
    let what = command.as_deref().unwrap_or(input.json());
    digest(&[what.as_bytes(), subagent.unwrap_or_default().as_bytes()], 16)
}

/// What the host writes under a command's output.
pub struct Trailer<'a> {
    pub output: &'a str,
    pub shell: Option<&'a str>,
    pub exit: Option<i32>,
    pub goes_on: bool,
}

impl<'a> Trailer<'a> {
    pub fn of(result: &'a str) -> Option<Self> {
        let (output, line) = result.trim_end().rsplit_once('\n').unwrap_or(("", result.trim_end()));
        let line = line.strip_prefix('<')?.strip_suffix('>')?;
        let shell = line.split_once("shellId: ").and_then(|(_, rest)| rest.split(' ').next());
        let exit = line.rsplit_once("with exit code ").and_then(|(_, code)| code.parse().ok());
        let goes_on = line.contains("background") || line.contains("still running");
        (shell.is_some() || exit.is_some()).then_some(Self { output, shell, exit, goes_on })
    }

    pub fn end(&self) -> CallEnd {
        match self.exit {
            None if self.goes_on => CallEnd::with(Outcome::Backgrounded, self.output),
            exit => CallEnd::by_exit(exit, self.output.into()),
        }
    }
}

/// The host calls any command that it could start a success, so only the trailer says how it went.
pub fn command_end(result: &str) -> CallEnd {
    Trailer::of(result).map_or_else(|| CallEnd::with(Outcome::Ran, result), |it| it.end())
}

/// The `result` is kept only for a tool that we do not know, as nothing else shows what it did.
pub fn other_end(is_unlisted: bool, result: &str) -> CallEnd {
    CallEnd::with(Outcome::Succeeded, Output::returned(if is_unlisted { result } else { "" }))
}

/// The user's answer to `question`, unless the `result` says that they gave none.
pub fn answer(question: Text, result: &str) -> Option<Event> {
    let answer =
        ["User responded:", "User selected:"].iter().find_map(|it| result.strip_prefix(it));
    Some(Event::Answered { question, answer: Text::user(answer?.trim()) })
}
