//! The tools that ours is measured beside. Each gives None unless its variable is set.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use crate::laps::{Lap, patience, run};
use crate::report::Figure;
use crate::scene::{self, Scene, files_under};

pub const CONTEXT_MODE: &str = "context-mode";
pub const AIOX: &str = "@aiox-squads/core";
pub const CONTINUES: &str = "continues";
pub const DEJA: &str = "deja-vu";
pub const DEJA_INDEXED: &str = "deja-vu, already indexed";
pub const FAST_RESUME: &str = "fast-resume";

const CONTEXT_MODE_FOLDER: &str = "PEER_CONTEXT_MODE";
const AIOX_FOLDER: &str = "PEER_AIOX";
const CONTINUES_PROGRAM: &str = "PEER_CONTINUES";
const DEJA_PROGRAM: &str = "PEER_DEJA";
const FAST_RESUME_PROGRAM: &str = "PEER_FAST_RESUME";
const CONTINUES_CACHE: &str = ".continues";
const DEJA_CACHE: &str = ".cache/deja";

pub fn any() -> bool {
    let variables =
        [CONTEXT_MODE_FOLDER, AIOX_FOLDER, CONTINUES_PROGRAM, DEJA_PROGRAM, FAST_RESUME_PROGRAM];
    variables.into_iter().any(|variable| path(variable).is_some())
}

pub fn is_one(name: &str) -> bool {
    [CONTEXT_MODE, AIOX, CONTINUES, DEJA, DEJA_INDEXED, FAST_RESUME].contains(&name)
}

fn path(variable: &str) -> Option<PathBuf> {
    env::var_os(variable).map(|it| std::path::absolute(it).unwrap())
}

/// A peer gets the `node` that is on our own path, and its own folder for temporary files.
fn command(program: impl AsRef<Path>, project: &Path, home: &Path) -> Command {
    let node = rethread::system::env::Env::current().which("node");
    let folders =
        node.iter().filter_map(|it| it.parent()).chain(["/usr/bin", "/bin"].map(Path::new));
    let mut command = scene::command(program, project, home);
    command.env("PATH", env::join_paths(folders).unwrap()).env("TMPDIR", home);
    command
}

fn limited(program: &Path, project: &Path, home: &Path) -> Command {
    let mut timeout = command("timeout", project, home);
    timeout.arg(patience().to_string()).arg(program);
    timeout
}

pub fn context_mode(scene: &Scene, payload: &str) -> Option<Lap> {
    let package = path(CONTEXT_MODE_FOLDER)?;
    // Without it there, each hook would spend its time trying to install it.
    if !package.join("node_modules/better-sqlite3/build").exists() {
        return Some(Err("better-sqlite3 is not built in the package's own node_modules".into()));
    }
    let hook = package.join("hooks/posttooluse.mjs");
    let mut node = command("node", &scene.root, &scene.home);
    let ran = run(node.arg(hook).env("CLAUDE_PROJECT_DIR", &scene.root), payload);
    let folder = scene.home.join(".claude/context-mode");
    let mut kept = files_under(&folder);
    Some(ran.lap_if(kept.any(|file| file.extension().is_some_and(|it| it == "db"))))
}

pub fn aiox(scene: &Scene, proof: &str) -> Option<Lap> {
    const SUMMARY: &str = "const session = new (require(process.argv[1]).SessionState)('.');
        session.loadSessionState().then(() => console.log(session.getResumeSummary()))";
    let module = path(AIOX_FOLDER)?.join(".aiox-core/core/orchestration/session-state.js");
    let mut node = command("node", &scene.root, &scene.home);
    Some(run(node.args(["-e", SUMMARY]).arg(module), "").printing(proof))
}

/// `dump` writes the handoff that `resume` would give, and launches no agent.
pub fn continues(project: &Path, home: &Path) -> Option<(Lap, String)> {
    let (mut dump, folder) = (limited(&path(CONTINUES_PROGRAM)?, project, home), home.join("dump"));
    fs::remove_dir_all(&folder).ok();
    fs::remove_dir_all(home.join(CONTINUES_CACHE)).ok();
    let ran = run(dump.args(["dump", "claude"]).arg(&folder), "");
    let text: String = files_under(&folder).map(|it| fs::read_to_string(it).unwrap()).collect();
    Some((ran.lap_if(!text.is_empty()), text))
}

pub fn continues_list(scene: &Scene, afresh: bool) -> Option<Lap> {
    let arguments = ["list", "--jsonl", "-n", "2000"];
    Some(list(path(CONTINUES_PROGRAM)?, &arguments, afresh.then_some(CONTINUES_CACHE), scene))
}

pub fn deja(project: &Path, home: &Path) -> Option<(Lap, String)> {
    let ran = run(limited(&path(DEJA_PROGRAM)?, project, home).arg("handoff"), "");
    Some((ran.lap_if(!ran.stdout().is_empty()), ran.stdout()))
}

pub fn deja_list(scene: &Scene, afresh: bool) -> Option<Lap> {
    Some(list(path(DEJA_PROGRAM)?, &["last", "2000"], afresh.then_some(DEJA_CACHE), scene))
}

/// Its hook does nothing without an index, and is silent on most calls with one.
pub fn deja_hook(scene: &Scene, payload: &str) -> Option<Lap> {
    let program = path(DEJA_PROGRAM)?;
    let deja = |name, input| run(command(&program, &scene.root, &scene.home).arg(name), input);
    if !scene.home.join(DEJA_CACHE).exists() {
        deja("index", "").success();
    }
    Some(deja("hook-tool", payload).lap_if(true))
}

/// With no `words` it lists every session, and with some it prints as many hits as we do.
pub fn fast_resume(scene: &Scene, words: &[&str], proof: &str) -> Option<Lap> {
    let mut list = command(path(FAST_RESUME_PROGRAM)?, &scene.root, &scene.home);
    let limit = if words.is_empty() { "2000" } else { "20" };
    Some(run(list.args(["--list", "--limit", limit]).args(words), "").printing(proof))
}

pub fn fast_resume_size() -> Option<Figure> {
    Some(Figure::Bytes(scene::size(&path(FAST_RESUME_PROGRAM)?) as f64))
}

fn list(program: PathBuf, arguments: &[&str], cache: Option<&str>, scene: &Scene) -> Lap {
    if let Some(cache) = cache {
        fs::remove_dir_all(scene.home.join(cache)).ok();
    }
    let ran = run(command(program, &scene.root, &scene.home).args(arguments), "");
    ran.lap_if(ran.stdout().lines().count() >= 2_000)
}
