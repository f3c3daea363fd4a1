//! `state.last_capsule` in `BODY_STATE.json`, a file that holds much else.

use std::path::Path;

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstRootNode};

use super::cycle_token::CycleTokens;
use super::vault::{Vault, parse_json};
use crate::formats::state_files;
use crate::model::error::{Error, Result};
use crate::model::status::Problem;
use crate::model::text::quoted;
use crate::phrase;
use crate::system::files::{self, FileEdit};

/// The capsule file that the pointer in `text` names, if there is such a file in the project.
pub fn target(vault: &Vault, text: &str, problems: &mut Vec<Problem>) -> Option<String> {
    let (root, file) = (vault.site.root, vault.pointer());
    // The file holds other state, so it is never offered for setting aside.
    let mut report =
        |message| problems.push(Problem { path: file.clone(), message, unreadable: false });
    let state = parse_json(&file, text).inspect_err(|error| report(error.in_full())).ok()?;
    let pointer = state.pointer("/state/last_capsule")?;
    let field = |key| pointer.get(key)?.as_str().filter(|value| !value.is_empty());
    let by_id = field("id").map(|id| format!("{id}.md"));
    let named = field("path").or(pointer.as_str()).map(|path| path.replace('\\', "/"));
    let named = named.or(by_id.clone())?;
    // An absolute path goes stale when the project moves, but the file's name does not.
    let names = [named.rsplit('/').next(), by_id.as_deref()];
    let in_folder = names.into_iter().flatten().map(|name| format!("{}/{name}", vault.capsules()));
    let found = [named.clone()].into_iter().chain(in_folder).find_map(|path| {
        files::inside(root, Path::new(&path))
            .filter(|path| path.under(root).is_file())
            .map(|it| it.to_string())
    });
    if found.is_none() {
        let named = quoted(&CycleTokens::of(text, "").short(&named));
        report(phrase!(
            "The pointer names {named}, which is not a file in this project. The capsules were scanned instead.",
            "O ponteiro indica {named}, que não é um arquivo deste projeto. A busca foi feita nas cápsulas."
        ));
    }
    found
}

/// Sets `fields` in the pointer. Its other keys, `cycle_token` among them, stay as they are.
pub fn set(vault: &Vault, fields: Vec<(&str, CstInputValue)>) -> Result<FileEdit> {
    let (root, file) = (vault.site.root, vault.pointer());
    let stored = state_files::read(root, &file)?.unwrap_or_default();
    // The first generation finds no pointer behind a byte order mark.
    let text = stored.trim_start_matches('\u{feff}');
    let text = if text.trim().is_empty() { "{\n}\n" } else { text };
    parse_json(&file, text)?;
    let malformed = || Error::malformed(Path::new(&file), None, "it is not a JSON object");
    let tree = CstRootNode::parse(text, &ParseOptions::default()).map_err(|_| malformed())?;
    let state = tree.object_value().ok_or_else(malformed)?.object_value_or_set("state");
    let pointer = state.object_value_or_set("last_capsule");
    for (key, value) in fields {
        match pointer.get(key) {
            Some(property) => property.set_value(value),
            None => drop(pointer.append(key, value)),
        }
    }
    let edited = tree.to_string();
    parse_json(&file, &edited)?;
    Ok(FileEdit::write(state_files::locate(root, &file)?, edited))
}
