//! What arrives as a prompt: the user's words, our command, or either inside the host's markup.

pub mod command_text;
pub mod markup;

use super::Report;
use crate::model::event::{Author, Event, Prompt};
use crate::model::text::Text;

/// Our command, whether or not the host has expanded it, or else a prompt of the user's.
pub fn report(text: &str, turn: Option<String>, planning: bool) -> Report {
    let typed = text.strip_prefix("/rethread").filter(|it| it.is_empty() || it.starts_with(' '));
    match typed.or_else(|| command_text::arguments(text)) {
        Some(arguments) => Report::Invoked { turn, arguments: arguments.trim().into(), planning },
        None => {
            let (author, text) = (Author::User, Text::user(text));
            Report::Event(Event::Prompt(Prompt { turn, author, text, planning }))
        }
    }
}
