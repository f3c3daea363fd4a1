//! Our entry in the `mcpServers` table that most hosts share the layout of.

use std::path::Path;

use serde_json::{Value, json};

use super::Wiring;
use super::settings::Settings;
use crate::model::error::Result;
use crate::system::executable::is_our_name;

const PLACE: [&str; 2] = ["mcpServers", "rethread"];

/// Makes the entry run `command`, unless someone else's server has our name.
pub fn install(settings: &mut Settings, command: &Path, wiring: &Wiring) -> Result<()> {
    if settings.get(&PLACE).is_none_or(|it| is_ours(&it, wiring)) {
        // The keys are set one by one, so that what the user added to the entry stays.
        settings.set(&[PLACE[0], PLACE[1], "command"], json!(command))?;
        settings.set(&[PLACE[0], PLACE[1], "args"], json!(["mcp"]))?;
    }
    Ok(())
}

pub fn uninstall(settings: &mut Settings, wiring: &Wiring) -> Result<()> {
    if settings.get(&PLACE).is_some_and(|it| is_ours(&it, wiring)) {
        settings.remove(&PLACE)?;
    }
    Ok(())
}

fn is_ours(entry: &Value, wiring: &Wiring) -> bool {
    let command = Path::new(entry["command"].as_str().unwrap_or_default());
    (is_our_name(command) || command == wiring.binary) && entry["args"] == json!(["mcp"])
}
