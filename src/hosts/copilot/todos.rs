//! The agent's todo list: a table in the session's database, or in older releases a checklist.

use std::path::Path;

use rusqlite::{Connection, OpenFlags};

use crate::hosts::json::Field;
use crate::model::event::{Event, Todo, TodoStatus, TodoUpdate};
use crate::model::text::Text;

/// Whether a call of the tool `name` may change the table.
pub fn are_queried(name: &str, input: Field) -> bool {
    name == "sql" && input.field("query").text().to_lowercase().contains("todos")
}

/// What the table beside `transcript` holds now.
pub fn stored(transcript: &Path) -> Option<Event> {
    let todos = rows(&transcript.with_file_name("session.db")).ok()?;
    Some(Event::Todos(TodoUpdate::Replace(todos)))
}

/// The checklist that a call of the tool `name` sets.
pub fn listed(name: &str, input: Field) -> Option<Event> {
    let list =
        matches!(name, "update_todo" | "TodoWrite").then(|| input.field("todos").string())??;
    Some(Event::Todos(TodoUpdate::Replace(list.lines().filter_map(checklist_item).collect())))
}

fn rows(database: &Path) -> rusqlite::Result<Vec<Todo>> {
    let connection = Connection::open_with_flags(database, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    let mut query = connection.prepare("SELECT title, status FROM todos ORDER BY rowid")?;
    let rows = query.query_map([], |row| {
        let status = match row.get::<_, Option<String>>(1)?.as_deref() {
            Some("done") => TodoStatus::Completed,
            Some("in_progress") => TodoStatus::InProgress,
            _ => TodoStatus::Pending,
        };
        Ok(todo(&row.get::<_, String>(0)?, status))
    });
    rows?.collect()
}

fn checklist_item(line: &str) -> Option<Todo> {
    let (mark, text) =
        line.trim_start_matches([' ', '-', '*']).strip_prefix('[')?.split_once(']')?;
    let is_done = mark.eq_ignore_ascii_case("x");
    Some(todo(text.trim(), if is_done { TodoStatus::Completed } else { TodoStatus::Pending }))
}

fn todo(text: &str, status: TodoStatus) -> Todo {
    Todo { id: String::new(), text: Text::short(text), status }
}
