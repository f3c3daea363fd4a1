//! Codex's `config.toml`: our MCP server's entry, and which hooks the user trusts.
//!
//! Edits are splices at the parser's spans, since printing the document would lose its line ends.

use std::ops::Range;
use std::path::{Path, PathBuf};

use serde_json::json;
use sha2::{Digest, Sha256};
use toml_edit::{Document, Item, Table, Value};

use crate::hosts::wiring::hook_table::WiredHandler;
use crate::hosts::wiring::settings::malformed;
use crate::model::error::Result;
use crate::system::files::{FileEdit, read_text};

const SERVER: [&str; 2] = ["mcp_servers", "rethread"];

pub struct Config {
    path: PathBuf,
    document: Document<String>,
}

/// Our server's entry as keys and TOML values. Codex passes a server few variables unless asked.
pub fn server_entry(binary: &Path) -> [(&'static str, String); 3] {
    [
        ("command", Value::from(binary.to_string_lossy().as_ref()).to_string()),
        ("args", r#"["mcp"]"#.to_owned()),
        ("env_vars", r#"["CODEX_HOME", "RETHREAD_LANG", "XDG_CONFIG_HOME"]"#.to_owned()),
    ]
}

/// There is an entry under our name that is not ours, or no table can be added beside the others.
pub struct CannotAddServer;

impl Config {
    /// A missing file reads as an empty one.
    pub fn open(home: &Path) -> Result<Self> {
        let path = home.join("config.toml");
        let text = read_text(&path)?.unwrap_or_default();
        let document = Document::parse(text.clone()).map_err(|error| {
            let before = text.get(..error.span().map_or(0, |span| span.start)).unwrap_or_default();
            malformed(&path, before.matches('\n').count() + 1, error.message())
        })?;
        Ok(Self { path, document })
    }

    fn get(&self, place: &[&str]) -> Option<&Item> {
        place.iter().try_fold(self.document.as_item(), |item, key| item.get(key))
    }

    pub fn has_server(&self) -> bool {
        self.get(&SERVER).is_some()
    }

    fn our_server(&self, binary: &Path) -> Option<&Item> {
        self.get(&SERVER).filter(|server| {
            let command = server.get("command").and_then(Item::as_str).map(Path::new);
            command.is_some_and(|command| command == binary || command.ends_with("rethread"))
        })
    }

    /// None if it is there already. What the user added to the entry stays.
    pub fn with_server(
        &self,
        binary: &Path,
    ) -> std::result::Result<Option<FileEdit>, CannotAddServer> {
        let (mut text, entry) = (self.document.raw().to_owned(), server_entry(binary));
        if let Some(command) = self.our_server(binary).and_then(|server| server.get("command")) {
            if command.as_str().is_some_and(|it| it == "rethread" || Path::new(it) == binary) {
                return Ok(None);
            }
            text.replace_range(command.span().ok_or(CannotAddServer)?, &entry[0].1);
        } else {
            let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
            let lead = if text.is_empty() { "" } else { newline };
            let end = if text.is_empty() || text.ends_with('\n') { newline } else { "" };
            let keys = entry.map(|(key, value)| format!("{newline}{key} = {value}")).concat();
            text += &format!("{lead}[{}]{keys}{end}", SERVER.join("."));
        }
        Document::parse(&text).map_err(|_| CannotAddServer)?;
        Ok(Some(FileEdit::write(self.path.clone(), text)))
    }

    pub fn without_server(&self, binary: &Path) -> Option<FileEdit> {
        let mut spans = Vec::new();
        let server = self.our_server(binary)?.as_table().filter(|it| !it.is_dotted())?;
        add_sections(server, &mut spans);
        spans.sort_by_key(|span| span.start);
        let mut text = self.document.raw().to_owned();
        for Range { start, end } in spans.into_iter().rev() {
            let line_end = text.get(end..)?.find('\n').map(|length| end + length + 1);
            let before = text.get(..start)?;
            let unbroken = before.strip_suffix('\n').map(|it| it.strip_suffix('\r').unwrap_or(it));
            // The line break that came with the section goes with it.
            let is_ours = |rest: &&str| line_end.is_none() || rest.ends_with('\n');
            let start = unbroken.filter(is_ours).map_or(start, str::len);
            text.replace_range(start..line_end.unwrap_or(text.len()), "");
        }
        let path = self.path.clone();
        let is_spent = text.is_empty() && !path.is_symlink();
        Some(if is_spent { FileEdit::remove(path) } else { FileEdit::write(path, text) })
    }

    pub fn are_hooks_off(&self) -> bool {
        let flag = |name| self.get(&["features", name]).and_then(Item::as_bool);
        flag("hooks").or_else(|| flag("codex_hooks")) == Some(false)
    }

    /// Codex files trust under a hook's place, with a digest of the `handler` as it was when
    /// trusted. None if the user has never decided on that place.
    pub fn trusts(
        &self,
        file: &Path,
        hook: &WiredHandler,
        handler: &serde_json::Value,
    ) -> Option<bool> {
        let mut event = String::new();
        for letter in hook.event.chars() {
            event.extend((letter.is_uppercase() && !event.is_empty()).then_some('_'));
            event.push(letter.to_ascii_lowercase());
        }
        let mut handler = handler.as_object().cloned().unwrap_or_default();
        handler.entry("async").or_insert(false.into());
        handler.sort_keys();
        let digest = Sha256::digest(json!({"event_name": event, "hooks": [handler]}).to_string());
        let place = format!("{}:{event}:{}:{}", file.display(), hook.group, hook.index);
        let state = self.get(&["hooks", "state", &place])?;
        let trusted = state.get("trusted_hash").and_then(Item::as_str);
        let is_on = state.get("enabled").and_then(Item::as_bool) != Some(false);
        Some(is_on && trusted == Some(&format!("sha256:{}", hex::encode(digest))))
    }
}

/// From the header of `table` to its last value, and the same for each table under it.
fn add_sections(table: &Table, spans: &mut Vec<Range<usize>>) {
    if let Some(header) = table.span().filter(|_| !table.is_implicit() && !table.is_dotted()) {
        let ends = table.get_values().into_iter().filter_map(|(_, value)| Some(value.span()?.end));
        spans.push(header.start..ends.max().unwrap_or(header.end));
    }
    table.iter().filter_map(|(_, item)| item.as_table()).for_each(|it| add_sections(it, spans));
}
