//! `.aigent/lifecycle-extension.json`: what a supervisor wants said after a resume.

use std::path::Path;

use super::vault::{Vault, parse_json};
use crate::model::error::{Error, Result};
use crate::model::status::Problem;
use crate::model::text::is_unprintable;
use crate::phrase;

const PATH: &str = ".aigent/lifecycle-extension.json";
const SCHEMA: &str = "LifecycleExtension/v1";
pub const ID_SLOT: &str = "{capsule_id}";
/// In characters, of which the slot counts as `ID_LENGTH`.
const LONGEST: usize = 500;
const ID_LENGTH: usize = 128;

/// The `resume_ack` line, with its slot unfilled. Any fault voids the whole file, as in aigent-os.
pub fn resume_ack(vault: &Vault, problems: &mut Vec<Problem>) -> Option<String> {
    let text = vault.text(PATH, problems)?;
    let report = |error: &Error| {
        problems.push(Problem {
            path: PATH.to_owned(),
            message: error.in_full(),
            unreadable: false,
        });
    };
    parse(&text).inspect_err(report).ok()?
}

fn parse(text: &str) -> Result<Option<String>> {
    let fault = |detail: &str| {
        Error::malformed(Path::new(PATH), None, detail).hint(phrase!(
            "No acknowledgement is asked for until it is mended.",
            "Nenhuma confirmação é pedida até que o arquivo seja corrigido."
        ))
    };
    let file = parse_json(PATH, text)?;
    if file["schema"] != SCHEMA {
        return Err(fault(&format!("schema is not {SCHEMA}")));
    }
    for (key, value) in file.as_object().into_iter().flatten() {
        match key.as_str() {
            "schema" => {}
            "resume_ack" | "capsule_ack" if value.as_str().is_none_or(|line| !is_ack(line)) => {
                return Err(fault(&format!(
                    "{key} is not one line of at most {LONGEST} characters with at most one {ID_SLOT}"
                )));
            }
            "resume_ack" | "capsule_ack" => {}
            _ => return Err(fault("it has a key besides schema, resume_ack and capsule_ack")),
        }
    }
    Ok(file["resume_ack"].as_str().map(str::to_owned))
}

fn is_ack(line: &str) -> bool {
    let slots = line.matches(ID_SLOT).count();
    let length = line.chars().count() + slots * (ID_LENGTH - ID_SLOT.len());
    slots <= 1 && length <= LONGEST && !line.trim().is_empty() && !line.contains(is_unprintable)
}
