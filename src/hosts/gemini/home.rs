//! What Gemini CLI keeps in its own folder: history, trust and skills.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::record::Record;
use crate::hosts::settings::Settings;
use crate::hosts::{Atlas, Transcript, jsonl};
use crate::system::env::Env;
use crate::system::files::{entries, read_text, resolve};

/// `GEMINI_CLI_HOME` stands in for the home folder, not for `.gemini`.
fn base(env: &Env) -> Option<PathBuf> {
    env.path("GEMINI_CLI_HOME").or_else(|| env.home())
}

pub fn folder(env: &Env) -> Option<PathBuf> {
    Some(base(env)?.join(".gemini"))
}

pub fn transcripts(atlas: &mut Atlas, roots: &[PathBuf], env: &Env) -> Vec<Transcript> {
    let Some(home) = folder(env) else { return Vec::new() };
    let chats = |project: &Path| {
        entries(&project.join("chats")).filter(|it| it.extension().is_some_and(|it| it == "jsonl"))
    };
    let may_be_ours = |project: &PathBuf| {
        let folder = marked_root(project)
            .or_else(|| chats(project).find_map(|path| transcript_folder(&path)));
        folder.is_some_and(|folder| roots.iter().any(|root| resolve(&folder).starts_with(root)))
    };
    let size = |path: &Path| path.metadata().map_or(0, |metadata| metadata.len());
    let mut found = BTreeMap::<String, PathBuf>::new();
    for path in entries(&home.join("tmp")).filter(may_be_ours).flat_map(|it| chats(&it)) {
        let Some(session) = session_in(atlas, &path) else { continue };
        // Resuming makes a second, empty file for the session, which a kill leaves behind.
        if found.get(&session).is_none_or(|other| size(other) < size(&path)) {
            found.insert(session, path);
        }
    }
    found.into_iter().map(|(session, path)| Transcript { session, path }).collect()
}

/// A file's name ends with the start of its session's id, so no other session ever comes to have it.
fn session_in(atlas: &mut Atlas, path: &Path) -> Option<String> {
    atlas.session_in(path).map(str::to_owned).or_else(|| {
        let session = jsonl::find(path, |line| Record::parse(line)?.session_id.string())?;
        atlas.add_session(path, &session);
        Some(session)
    })
}

/// The first message lists the workspace, unless that is turned off. The folder's marker remains.
pub fn transcript_folder(path: &Path) -> Option<PathBuf> {
    let mut is_subagent = false;
    let opening = jsonl::find(path, |line| {
        let record = Record::parse(line)?;
        is_subagent |= record.session_kind.text() == "subagent";
        record.id.is_present().then(|| record.text())
    })?;
    let listed = || {
        let context = opening.strip_prefix("<session_context>")?;
        let first = context.split_once("**Workspace Directories:**\n  - ")?.1.lines().next()?;
        Some(PathBuf::from(first))
    };
    listed().or_else(|| marked_root(path.parent()?.parent()?)).filter(|_| !is_subagent)
}

fn marked_root(project: &Path) -> Option<PathBuf> {
    let marker = read_text(&project.join(".project_root")).ok()??;
    Some(PathBuf::from(marker.trim())).filter(|root| root.is_absolute())
}

/// Whether the user has trusted `root`. Of the rules that cover it, the longest decides.
pub fn is_trusted(root: &Path, env: &Env) -> bool {
    if let Some(forced) = env.var("GEMINI_CLI_TRUST_WORKSPACE").and_then(|it| it.parse().ok()) {
        return forced;
    }
    let Some(home) = folder(env) else { return false };
    let value = |path: &Path, place: &[&str]| Settings::open(path).ok()?.get(place);
    let asks = value(&home.join("settings.json"), &["security", "folderTrust", "enabled"]);
    if asks.is_some_and(|asks| asks == false) {
        return true;
    }
    let file = env.path("GEMINI_CLI_TRUSTED_FOLDERS_PATH");
    let rules = value(&file.unwrap_or_else(|| home.join("trustedFolders.json")), &[]);
    let rules = rules.unwrap_or_default();
    let covering = rules.as_object().into_iter().flatten().filter(|(path, level)| {
        let path = Path::new(path);
        let path = path.parent().filter(|_| *level == "TRUST_PARENT").unwrap_or(path);
        resolve(root).starts_with(resolve(path))
    });
    covering.max_by_key(|(path, _)| path.len()).is_some_and(|(_, level)| level != "DO_NOT_TRUST")
}

pub fn has_skill(name: &str, root: &Path, env: &Env) -> bool {
    let bases = [Some(root.to_owned()), base(env)].into_iter().flatten();
    let own = bases.flat_map(|base| [base.join(".gemini"), base.join(".agents")]);
    let extensions = folder(env).into_iter().flat_map(|home| entries(&home.join("extensions")));
    own.chain(extensions)
        .flat_map(|holder| entries(&holder.join("skills")))
        .any(|skill| skill.file_name() == Some(name.as_ref()) && skill.join("SKILL.md").is_file())
}
