//! The installed skills that GSD's preferences and a task's plan call for.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use serde_json::Value;

use super::state_tree::{Folder, StateTree, gsd_home};
use crate::formats::markdown::Frontmatter;
use crate::model::text::{Text, one_line};
use crate::phrase;
use crate::system::files;

/// `context` is the task's ids and titles, and `used` its plan's `skills_used`.
pub fn activate(tree: &StateTree, state: &Folder, context: &str, used: &[String]) -> Vec<Text> {
    let preferences = preferences(tree, state);
    let tokens = tokens(context);
    let rules = preferences.iter().filter_map(|settings| settings["skill_rules"].as_array());
    let fits = |rule: &&Value| {
        let when = self::tokens(rule["when"].as_str().unwrap_or_default());
        when.iter().any(|a| tokens.iter().any(|b| a.contains(b) || b.contains(a)))
    };
    let rules: Vec<&Value> = rules.flatten().filter(fits).collect();
    let listed = |key| preferences.iter().flat_map(move |settings| names(&settings[key]));
    let ruled = |key| rules.iter().flat_map(move |rule| names(&rule[key]));

    let mut wanted: BTreeSet<String> = used.iter().map(|reference| name_of(reference)).collect();
    wanted.extend(listed("always_use_skills").chain(ruled("use")).chain(ruled("prefer")));
    let mut candidates: BTreeSet<String> = listed("prefer_skills").collect();
    let folders = folders(tree);
    let discovery =
        preferences.iter().rev().find_map(|settings| settings["skill_discovery"].as_str());
    if discovery == Some("auto") {
        let entries = folders.iter().flat_map(fs::read_dir).flatten().flatten();
        candidates.extend(entries.filter_map(|entry| entry.file_name().into_string().ok()));
    }
    let avoided: BTreeSet<String> = listed("avoid_skills").chain(ruled("avoid")).collect();
    let is_chosen = |name: &&String| {
        let Some(description) = description(tree, &folders, name) else { return false };
        let about = format!("{name} {description}").to_lowercase();
        wanted.contains(*name)
            || tokens.iter().any(|token| token.len() >= 3 && about.contains(token))
    };
    let allowed = wanted.union(&candidates).filter(|name| !avoided.contains(*name));
    allowed.filter(is_chosen).map(|name| Text::short(name)).collect()
}

/// The user's settings, then the project's.
fn preferences(tree: &StateTree, state: &Folder) -> Vec<Value> {
    let env = tree.site.env;
    let own = gsd_home(env)
        .into_iter()
        .flat_map(|home| ["PREFERENCES.md", "preferences.md"].map(|name| home.join(name)));
    let mut paths = own.chain(env.home().map(|home| home.join(".pi/agent/gsd-preferences.md")));
    let global =
        paths.find_map(|path| Some((path.display().to_string(), files::read_text(&path).ok()??)));
    let project =
        state.get("PREFERENCES.md").and_then(|file| Some((file.path.clone(), tree.text(file)?)));
    let parse = |(path, text): (String, String)| {
        let parsed = match Frontmatter::of(&text) {
            Ok(front) if front.fields.is_empty() => return None,
            Ok(front) => serde_saphyr::from_str(&text[..front.inner.end][front.range.start..])
                .map_err(|e| e.to_string()),
            Err(_) => Err("no closing `---`".to_owned()),
        };
        let report = |cause: String| {
            let cause = Text::short(&one_line(cause.lines().next().unwrap_or_default(), 200));
            let message = phrase!(
                "its skill settings cannot be read: {cause}",
                "não foi possível ler as configurações de skills: {cause}"
            );
            tree.unusable(&path, message);
        };
        parsed.map_err(report).ok()
    };
    global.into_iter().chain(project).filter_map(parse).collect()
}

fn names(list: &Value) -> Vec<String> {
    let items = list.as_array().map_or(std::slice::from_ref(list), Vec::as_slice);
    items.iter().filter_map(Value::as_str).map(name_of).collect()
}

/// A reference may be a path. Only its name is used, so a project cannot make us read elsewhere.
fn name_of(reference: &str) -> String {
    let path = reference.trim().to_lowercase();
    let path = path.trim_end_matches("/skill.md").trim_end_matches(".md").trim_end_matches('/');
    path.rsplit('/').next().unwrap_or_default().to_owned()
}

fn tokens(text: &str) -> BTreeSet<String> {
    let text = text.to_lowercase();
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && !"+.#/_-".contains(c));
    let words = words.map(|word| word.trim_start_matches(|c: char| !c.is_ascii_alphanumeric()));
    let mut tokens = BTreeSet::new();
    for word in words.filter(|word| word.len() >= 2) {
        let pieces = word.split(|c: char| !c.is_ascii_alphanumeric()).filter(|p| p.len() >= 3);
        tokens.extend(
            pieces.map(str::to_owned).chain([word.to_owned(), word.replace(['-', '_'], " ")]),
        );
    }
    tokens
}

/// Where GSD looks for skills, in its order.
fn folders(tree: &StateTree) -> Vec<PathBuf> {
    let (env, root) = (tree.site.env, tree.site.root);
    let pair = |folder: &str| {
        [
            env.home().map(|home| home.join(folder)),
            files::inside(root, folder.as_ref()).map(|_| root.join(folder)),
        ]
    };
    let legacy = gsd_home(env).map(|home| home.join("agent/skills"));
    let legacy = legacy.filter(|folder| !folder.join(".migrated-to-agents").exists());
    [".agents/skills", ".claude/skills"]
        .into_iter()
        .flat_map(pair)
        .chain([legacy])
        .flatten()
        .collect()
}

/// None unless the skill is installed and a model may invoke it.
fn description(tree: &StateTree, folders: &[PathBuf], name: &str) -> Option<String> {
    let plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    if !name.starts_with(plain) || !name.chars().all(|c| plain(c) || c == '-') {
        return None;
    }
    let root = tree.site.root;
    let paths = folders.iter().map(|folder| folder.join(name).join("SKILL.md"));
    let mut paths =
        paths.filter(|path| !path.starts_with(root) || files::inside(root, path).is_some());
    let text = paths.find_map(|path| files::read_text(&path).ok()?)?;
    let front = Frontmatter::of(&text).unwrap_or_default();
    let disabled = front.get("disable-model-invocation").is_some_and(|value| value == "true");
    (!disabled).then(|| front.get("description").unwrap_or_default().into_owned())
}
