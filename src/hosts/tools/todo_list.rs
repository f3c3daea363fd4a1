//! The list that a todo tool is given, in hosts whose tool replaces it whole.

use crate::hosts::json::{Field, fields};
use crate::model::event::{Event, Todo, TodoStatus, TodoUpdate};
use crate::model::text::Text;

/// `items` is a list, or a text with lines such as `1. [pending] Write it`.
pub fn replaced(items: Field) -> Event {
    fields! {
        struct Item { #[serde(alias = "description", alias = "step", alias = "title")] content, status }
    }

    let of_line = |line: &str| {
        let (status, text) = line.split_once('[')?.1.split_once(']')?;
        Some(todo(text.trim(), status))
    };
    let listed = items.items().map(|item: Item| todo(&item.content.text(), &item.status.text()));
    Event::Todos(TodoUpdate::Replace(
        listed.chain(items.text().lines().filter_map(of_line)).collect(),
    ))
}

fn todo(text: &str, status: &str) -> Todo {
    let status = match status {
        "in_progress" => TodoStatus::InProgress,
        "completed" | "done" => TodoStatus::Completed,
        "cancelled" | "dropped" => TodoStatus::Dropped,
        _ => TodoStatus::Pending,
    };
    Todo { id: String::new(), text: Text::short(text), status }
}
