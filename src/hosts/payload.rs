//! Opening a hook's input, with errors that never quote it: it is not masked yet.

use serde::Deserialize;

use super::json::Field;
use super::{Moment, Report};
use crate::model::error::{Error, ErrorKind, Result};
use crate::model::event::{Event, Start};
use crate::model::phrase::Phrase;
use crate::phrase;

pub fn parse<'a, T: Deserialize<'a>>(payload: &'a str, title: &str) -> Result<T> {
    serde_json::from_str(payload.trim_start_matches('\u{feff}')).map_err(|error| {
        let (line, column) = (error.line(), error.column());
        let message = phrase!(
            "the hook's input is not a JSON object (line {line}, column {column})",
            "a entrada do hook não é um objeto JSON (linha {line}, coluna {column})"
        );
        unusable(message, title)
    })
}

pub fn session(id: Field, title: &str) -> Result<String> {
    let message =
        || phrase!("the hook's input has no session_id", "a entrada do hook não tem session_id");
    id.string().ok_or_else(|| unusable(message(), title))
}

pub fn session_start(source: Field) -> (Moment, Vec<Report>) {
    let start = source.get().unwrap_or(Start::Fresh);
    let compacted = (start == Start::Compact).then_some(Event::Compacted);
    let events = compacted.into_iter().chain([Event::Started(start)]);
    (Moment::SessionStart(start), events.map(Report::Event).collect())
}

fn unusable(message: Phrase, title: &str) -> Error {
    Error::new(ErrorKind::Host, message).hint(phrase!(
        "This command is for {title} to run. `rethread doctor` tests the wiring.",
        "Este comando é para o {title} executar. `rethread doctor` testa a ligação."
    ))
}
