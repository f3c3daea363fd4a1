//! Codex's `config.toml`: our MCP server's entry, and which hooks the user trusts.

use std::path::Path;

use serde_json::json;
use sha2::{Digest, Sha256};
use toml_edit::{Item, Value};

use crate::hosts::wiring::hook_table::WiredHandler;
use crate::hosts::wiring::toml_settings::TomlSettings;
use crate::model::error::Result;
use crate::system::executable::is_our_name;
use crate::system::files::FileEdit;

const SERVER: [&str; 2] = ["mcp_servers", "rethread"];

pub struct Config(TomlSettings);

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
        TomlSettings::open(&home.join("config.toml")).map(Self)
    }

    pub fn has_server(&self) -> bool {
        self.0.get(&SERVER).is_some()
    }

    fn our_server(&self, binary: &Path) -> Option<&Item> {
        self.0.get(&SERVER).filter(|server| {
            let command = server.get("command").and_then(Item::as_str).map(Path::new);
            command.is_some_and(|command| command == binary || is_our_name(command))
        })
    }

    /// None if it is there already. What the user added to the entry stays.
    pub fn with_server(
        &self,
        binary: &Path,
    ) -> std::result::Result<Option<FileEdit>, CannotAddServer> {
        let entry = server_entry(binary);
        let changed = match self.our_server(binary).and_then(|server| server.get("command")) {
            Some(old)
                if old.as_str().is_some_and(|it| it == "rethread" || Path::new(it) == binary) =>
            {
                return Ok(None);
            }
            Some(old) => self.0.replacing(old.span().ok_or(CannotAddServer)?, &entry[0].1),
            None => self.0.with_section(&format!("[{}]", SERVER.join(".")), &entry),
        };
        Ok(changed.map_err(|_| CannotAddServer)?.edit_from(&self.0))
    }

    pub fn without_server(&self, binary: &Path) -> Option<FileEdit> {
        let server = self.our_server(binary)?.as_table().filter(|it| !it.is_dotted())?;
        self.0.without_section(server).ok()?.edit_from(&self.0)
    }

    pub fn are_hooks_off(&self) -> bool {
        let flag = |name| self.0.get(&["features", name]).and_then(Item::as_bool);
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
        let state = self.0.get(&["hooks", "state", &place])?;
        let trusted = state.get("trusted_hash").and_then(Item::as_str);
        let is_on = state.get("enabled").and_then(Item::as_bool) != Some(false);
        Some(is_on && trusted == Some(&format!("sha256:{}", hex::encode(digest))))
    }
}
