//! All that a project is at one moment: to put it back, and to compare it.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};

use crate::support::Sandbox;

/// What the user can see, by part: each file outside `.git`, and the tasks.
pub type State = BTreeMap<String, String>;

/// Times, ids and durations, which differ from run to run.
static FLEETING: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new("[0-9]{4}-[0-9]{2}-[0-9]{2}[-T_ :.0-9]*|[0-9a-f]{7,}|[0-9.]+ ?m?s").unwrap()
});

/// aigent-os's lock is a file, which a kill must leave. The next writer takes it over.
const SHARED_LOCK: &str = "BODY_STATE.json.lock";

/// Everything under `folder`.
pub fn walk(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    walkdir::WalkDir::new(folder).into_iter().map(|entry| entry.unwrap().into_path())
}

/// Makes `to` a copy of `from`, with its modes and times.
pub fn copy(from: &Path, to: &Path) {
    rethread::system::files::remove_all(to).unwrap();
    for source in walk(from) {
        let target = to.join(source.strip_prefix(from).unwrap());
        let metadata = source.symlink_metadata().unwrap();
        if metadata.is_symlink() {
            symlink(source.read_link().unwrap(), target).unwrap();
        } else if metadata.is_dir() {
            fs::create_dir(&target).unwrap();
            fs::set_permissions(target, metadata.permissions()).unwrap();
        } else {
            fs::copy(source, &target).unwrap();
            File::open(target).unwrap().set_modified(metadata.modified().unwrap()).unwrap();
        }
    }
}

/// The locks and drafts that lie outside the store.
pub fn litter(project: &Sandbox) -> Vec<PathBuf> {
    let is_litter = |path: &PathBuf| {
        let name = path.file_name().unwrap().to_string_lossy();
        !path.starts_with(project.root.join(".git/rethread"))
            && name != SHARED_LOCK
            && (name.starts_with(".rethread-")
                || name.starts_with(".tmp")
                || name.ends_with(".lock"))
    };
    walk(&project.root).chain(walk(&project.home)).filter(is_litter).collect()
}

/// Runs one command that only looks, and then reads the files. `probe` is a script that shows more.
pub fn state(project: &Sandbox, probe: Option<&str>) -> Result<State, String> {
    let listing = project.run(&["list", "--all", "--json"]);
    if listing.code != 0 {
        return Err(format!("the next command fails: {}", listing.stderr));
    }
    let listing: Value = serde_json::from_str(&listing.stdout).unwrap();
    let keys = ["objective", "next_action", "state", "trust", "position", "progress"];
    let task = |task: &Value| json!(keys.map(|key| &task[key])).to_string();
    let mut tasks: Vec<_> = listing["tasks"].as_array().unwrap().iter().map(task).collect();
    tasks.sort();
    // That a hook met a full disk is rightly reported.
    let problems = listing["problems"].as_array().unwrap().iter();
    let problems = problems.filter(|it| it["path"] != ".git/rethread/errors.log");
    let mut parts = vec![
        ("tasks".to_owned(), tasks.join("\n")),
        ("problems".to_owned(), json!(problems.collect::<Vec<_>>()).to_string()),
    ];
    parts.extend(probe.map(|script| ("probe".to_owned(), project.sh(script))));
    for path in walk(&project.root).chain(walk(&project.home)) {
        if !path.is_dir()
            && !path.ends_with(SHARED_LOCK)
            && !path.starts_with(project.root.join(".git"))
            // The `list` above writes there.
            && !path.starts_with(project.home.join(".cache/rethread"))
        {
            let content = path.read_link().map_or_else(
                |_| fs::read_to_string(&path).unwrap(),
                |target| target.display().to_string(),
            );
            parts.push((path.display().to_string(), content));
        }
    }
    let lasting = |text: String| FLEETING.replace_all(&text, "#").into_owned();
    Ok(parts.into_iter().map(|(name, content)| (lasting(name), lasting(content))).collect())
}

/// The parts in which two states differ.
pub fn differences<'a>(one: &'a State, other: &'a State) -> Vec<&'a String> {
    let added = other.keys().filter(|name| !one.contains_key(*name));
    one.keys().chain(added).filter(|name| one.get(*name) != other.get(*name)).collect()
}
