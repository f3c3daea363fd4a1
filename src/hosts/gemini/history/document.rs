//! The sessions of older releases, each of which is one JSON document with a list of messages.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use crate::hosts::history::file;
use crate::hosts::json::{Field, fields};

/// A document is read whole, and so has a limit.
const LARGEST: u64 = 256 << 20;

fields! { #[serde(rename_all = "camelCase")] pub struct Document { session_id, kind, messages } }

pub fn is_one(path: &Path) -> bool {
    path.extension().is_some_and(|it| it == "json")
}

/// What `pick` finds in the document at `path`. None if it is not there.
pub fn read<T>(path: &Path, pick: impl FnOnce(Document) -> T) -> io::Result<Option<T>> {
    let Some(mut file) = file::open(path)? else { return Ok(None) };
    if file.metadata()?.len() > LARGEST {
        return Err(io::Error::other("the session is larger than 256 MiB"));
    }
    let mut text = String::new();
    file.read_to_string(&mut text)?;
    Ok(Some(pick(serde_json::from_str(text.trim_start_matches('\u{feff}'))?)))
}

/// The document with a message on each line, as the host itself rewrites it on resuming.
pub fn as_lines(path: &Path) -> io::Result<Option<File>> {
    // JSON has line breaks only between its tokens.
    let line = |message: Field| message.json().replace(['\n', '\r'], "") + "\n";
    let lines = read(path, |it| it.messages.items().map(line).collect::<String>())?;
    lines.map(|lines| file::unnamed_copy(lines.as_bytes())).transpose()
}
