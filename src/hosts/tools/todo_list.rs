//! The list that a todo tool is given, in hosts whose tool replaces it whole.

use crate::hosts::json::{Field, fields};
use crate::model::event::{Event, Todo, TodoStatus, TodoUpdate};
use crate::model::text::Text;

pub fn replaced(items: Field) -> Event {
    fields! { struct Item { #[serde(alias = "description", alias = "step")] content, status } }

    let todo = |item: Item| {
        let status = match &*item.status.text() {
            "cancelled" => TodoStatus::Dropped,
            _ => item.status.get().unwrap_or(TodoStatus::Pending),
        };
        Todo { id: String::new(), text: Text::short(&item.content.text()), status }
    };
    Event::Todos(TodoUpdate::Replace(items.items().map(todo).collect()))
}
