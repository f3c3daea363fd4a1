//! What Claude Code keeps in its own folder: history, live sessions and skills.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::hosts::json::fields;
use crate::hosts::{Atlas, Transcript, jsonl};
use crate::model::event::Process;
use crate::system::env::Env;
use crate::system::files::{read_text, resolve};
use crate::system::process::ProcessInfo;
use crate::system::threads;

/// A longer name for a project's history is cut here and given a hash.
const FOLDER_NAME_LIMIT: usize = 200;

pub fn folder(env: &Env) -> Option<PathBuf> {
    env.path("CLAUDE_CONFIG_DIR").or_else(|| Some(env.home()?.join(".claude")))
}

pub fn transcripts(atlas: &mut Atlas, roots: &[PathBuf], env: &Env) -> Vec<Transcript> {
    let Some(home) = folder(env) else { return Vec::new() };
    let names: Vec<String> = roots.iter().map(|root| history_name(root)).collect();
    let may_be_ours = |history: &PathBuf| {
        let name = history.file_name().unwrap_or_default().to_string_lossy();
        // The name is only a hint: its spelling has changed between releases, and one that the user
        // set may serve many projects.
        !name.starts_with('-')
            || names.iter().any(|ours| name.starts_with(ours))
            || files(history, "jsonl")
                .find_map(|path| transcript_folder(&path))
                .is_some_and(|folder| roots.iter().any(|root| resolve(&folder).starts_with(root)))
    };
    let histories: Vec<_> = entries(&home.join("projects"))
        .filter(|history| !atlas.is_foreign_folder(history))
        .collect();
    let mut found = Vec::new();
    for (history, is_ours) in histories.iter().zip(threads::map(&histories, may_be_ours)) {
        if is_ours {
            found.extend(files(history, "jsonl").filter_map(|path| {
                Some(Transcript { session: path.file_stem()?.to_str()?.into(), path })
            }));
        } else {
            atlas.add_foreign_folder(history);
        }
    }
    found.sort_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));
    found
}

fn history_name(root: &Path) -> String {
    let spell = |unit| u8::try_from(unit).ok().filter(u8::is_ascii_alphanumeric).unwrap_or(b'-');
    let root = root.to_string_lossy();
    root.encode_utf16().take(FOLDER_NAME_LIMIT).map(spell).map(char::from).collect()
}

pub fn transcript_folder(path: &Path) -> Option<PathBuf> {
    fields! { #[serde(rename_all = "camelCase")] struct Place { cwd, is_sidechain } }

    jsonl::find(path, |line| {
        let place: Place = serde_json::from_slice(line).ok()?;
        let folder = PathBuf::from(place.cwd.string()?);
        Some((!place.is_sidechain.is_true()).then_some(folder))
    })?
}

/// A killed session leaves its file behind, so the start time has to match too.
pub fn owner(session: &str, env: &Env) -> Option<Process> {
    files(&folder(env)?.join("sessions"), "json").find_map(|path| {
        let note = read_json(&path).filter(|note| note["sessionId"] == session)?;
        let process = ProcessInfo::of(note["pid"].as_u64()?.try_into().ok()?)?.identity();
        (note["procStart"].as_str()?.parse() == Ok(process.started)).then_some(process)
    })
}

/// The Skill tool loads commands as well as skills. A colon follows a plugin's name, or that of a
/// folder of commands.
pub fn has_skill(name: &str, root: &Path, env: &Env) -> bool {
    if name.split(':').any(|part| matches!(part, "" | "." | "..") || part.contains(['/', '\\'])) {
        return false;
    }
    let holds = |base: &Path, name: &str| {
        base.join("skills").join(name).join("SKILL.md").is_file()
            || base.join("commands").join(name.replace(':', "/") + ".md").is_file()
    };
    let home = folder(env);
    if holds(&root.join(".claude"), name) || home.as_ref().is_some_and(|home| holds(home, name)) {
        return true;
    }
    let installed = home.and_then(|home| read_json(&home.join("plugins/installed_plugins.json")));
    let installed = installed.unwrap_or_default();
    installed["plugins"].as_object().into_iter().flatten().any(|(id, installs)| {
        let plugin = id.split('@').next().unwrap_or(id);
        let name = name.strip_prefix(&format!("{plugin}:")).unwrap_or(name);
        let installs = installs.as_array().into_iter().flatten();
        installs
            .filter(|it| it["projectPath"].as_str().is_none_or(|only| root.starts_with(only)))
            .filter_map(|it| it["installPath"].as_str())
            .any(|base| holds(Path::new(base), name))
    })
}

fn read_json(path: &Path) -> Option<Value> {
    serde_json::from_str(&read_text(path).ok()??).ok()
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

fn files(folder: &Path, extension: &'static str) -> impl Iterator<Item = PathBuf> + use<> {
    entries(folder).filter(move |path| path.extension().is_some_and(|it| it == extension))
}
