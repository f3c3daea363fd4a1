//! Cursor's tools, in our terms. Hooks and transcripts name some of their arguments differently.

use std::path::Path;

use crate::hosts::Tool;
use crate::hosts::json::{Field, fields};
use crate::hosts::tools::{Does, Tools, patch};
use crate::model::event::{Event, Todo, TodoStatus, TodoUpdate, WriteKind};
use crate::model::text::Text;
use crate::shell::{Language, Target, path_in};

pub const TOOLS: Tools = Tools {
    table: &[
        ("Read ReadFile", Does::Custom(|it, cwd| Some(Tool::Read { path: file(it, cwd)? }))),
        ("Write", Does::Custom(|it, cwd| write(WriteKind::Replace, it, cwd))),
        ("StrReplace Edit", Does::Custom(|it, cwd| write(WriteKind::Edit, it, cwd))),
        ("Delete", Does::Custom(|it, cwd| write(WriteKind::Remove, it, cwd))),
        ("ApplyPatch", Does::Custom(|it, cwd| patch::tool(&it.text(), cwd))),
        ("Shell", Does::Custom(shell)),
        ("Task Subagent", Does::Delegate { description: "description" }),
        // A hook is not told a tool's server. Our other tools have names that many servers use.
        ("MCP:resume", Does::Custom(|_, _| Some(Tool::Ours { name: "resume".into() }))),
        ("MCP:save", Does::Custom(|_, _| Some(Tool::Ours { name: "save".into() }))),
        (
            "Grep rg Glob LS List SemanticSearch ReadLints WebSearch WebFetch TodoWrite Await \
             AwaitShell SwitchMode ListMcpResources FetchMcpResource GetMcpTools GetDynamicTools",
            Does::Look,
        ),
    ],
    mcp_affixes: ("mcp_", "_"),
};

fn first(input: Field, keys: &[&str]) -> Option<String> {
    keys.iter().find_map(|key| input.field(key).string())
}

fn file(input: Field, cwd: &Path) -> Option<std::path::PathBuf> {
    Some(path_in(cwd, &first(input, &["file_path", "path"])?))
}

fn write(kind: WriteKind, input: Field, cwd: &Path) -> Option<Tool> {
    let targets = vec![Target { path: file(input, cwd)?, kind, inside: Vec::new() }];
    Some(Tool::Write { targets, content: first(input, &["content", "contents"]) })
}

fn shell(input: Field, cwd: &Path) -> Option<Tool> {
    let folder = first(input, &["working_directory", "cwd"]);
    Some(Tool::Shell {
        command: input.field("command").string()?,
        language: Language::Native,
        cwd: folder.map_or_else(|| cwd.to_owned(), |it| path_in(cwd, &it)),
        background: input.field("is_background").is_true(),
    })
}

/// What a call of the tool `name` does to the todo list. With `merge`, it lists only what changes.
pub fn todos(name: &str, input: Field) -> Vec<Event> {
    fields! { struct Item { id, content, status } }

    if name != "TodoWrite" || !input.field("todos").is_present() {
        return Vec::new();
    }
    let todos = input.field("todos").items().map(|item: Item| Todo {
        id: item.id.text().into_owned(),
        text: Text::short(&item.content.text()),
        status: match &*item.status.text() {
            "cancelled" => TodoStatus::Dropped,
            _ => item.status.get().unwrap_or(TodoStatus::Pending),
        },
    });
    if !input.field("merge").is_true() {
        return vec![Event::Todos(TodoUpdate::Replace(todos.collect()))];
    }
    let merged = |todo: Todo| match todo.text.is_empty() {
        true => TodoUpdate::Change { id: todo.id, text: None, status: Some(todo.status) },
        false => TodoUpdate::Add(todo),
    };
    todos.map(merged).map(Event::Todos).collect()
}
