//! Scratch projects, each with a home of its own, and processes run there with nothing of ours.

use std::cell::LazyCell;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use rethread::git::Repo;
use rethread::store::Store;
use rethread::system::env::Env;
use serde_json::Value;
use walkdir::WalkDir;

use crate::history::{self, Author};
use crate::laps::{Ran, run};
use crate::report::Figure;

pub struct Scene {
    pub root: PathBuf,
    pub home: PathBuf,
    _scratch: tempfile::TempDir,
}

/// The large ones, made when first needed. In each, [`history::session`] 0 holds the rule.
pub struct Scenes {
    pub wide: LazyCell<Scene>,
    pub many: LazyCell<Scene>,
    pub long: LazyCell<Scene>,
}

impl Scenes {
    pub fn new() -> Self {
        Self {
            wide: LazyCell::new(|| Scene::with_files(50_000).with_sessions(1, 1, 20)),
            many: LazyCell::new(|| Scene::new().with_sessions(2_000, 1, 24).holding(100_000)),
            long: LazyCell::new(|| Scene::new().with_sessions(1, 500, 100).holding(100_000)),
        }
    }
}

impl Scene {
    pub fn new() -> Self {
        Self::with_files(history::FILES)
    }

    pub fn small() -> Self {
        Self::new().with_sessions(1, 1, 20)
    }

    fn with_files(count: usize) -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let base = scratch.path().canonicalize().unwrap();
        let scene = Self { root: base.join("project"), home: base.join("home"), _scratch: scratch };
        let config = "[user]\nname = Tester\nemail = tester@example.com\n[gc]\nauto = 0\n";
        write(&scene.home.join(".gitconfig"), config);
        for number in 0..count {
            write(&scene.root.join(history::file(number)), &format!("// Part {}\n", number % 500));
        }
        // Git rereads each file that is as new as its index.
        scene.sh("find . -type f -exec touch -d '1 hour ago' {} +");
        scene.sh("git init -qb main && git add . && git commit -qm 'First commit'");
        scene
    }

    /// Writes the transcripts, and has them read. Session 0 comes last, and is cut off.
    pub fn with_sessions(self, sessions: usize, turns: usize, calls: usize) -> Self {
        let mut author = Author::new(300);
        let mut write = |number| author.claude(&self, number, calls, |turn, _| turn < turns);
        (1..sessions).for_each(|number| drop(write(number)));
        let mut last = write(0);
        last.prompt("Finish the exporter");
        last.limit("You've hit your limit");
        self.rethread(&["list"]).success();
        self
    }

    fn holding(self, events: usize) -> Self {
        let lines = self.sh("find .git/rethread/journals -type f -exec cat {} + | wc -l");
        assert!(lines.trim().parse::<usize>().unwrap() >= events, "only {lines} events");
        self
    }

    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        command(program, &self.root, &self.home)
    }

    pub fn rethread(&self, arguments: &[&str]) -> Ran {
        run(self.command(binary()).args(arguments), "")
    }

    pub fn json(&self, arguments: &[&str]) -> Value {
        serde_json::from_str(&self.rethread(&[arguments, &["--json"]].concat()).success()).unwrap()
    }

    pub fn task_of(&self, session: &str) -> String {
        let listing = self.json(&["list"]);
        let task = listing["tasks"].as_array().unwrap().iter().find(|it| it["session"] == session);
        task.unwrap()["id"].as_str().unwrap().to_owned()
    }

    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        run(self.command("sh").args(["-c", script]), "").success()
    }

    /// The peak resident memory of a command of ours that prints `proof`, as GNU time sees it.
    pub fn peak(&self, arguments: &[&str], proof: &str) -> Figure {
        let ran = run(self.command("time").args(["-f", "%M"]).arg(binary()).args(arguments), "");
        let kib = ran.stderr().lines().last().and_then(|it| it.parse::<f64>().ok());
        let kib = ran.printing(proof).inspect_err(|fault| eprintln!("{fault}")).ok().and(kib);
        kib.map_or(Figure::Failed, |it| Figure::MiB(it / 1024.0))
    }

    pub fn store(&self) -> Store {
        Store::open(Repo::discover(&self.root).store_folder()).unwrap()
    }

    pub fn drop_store(&self) {
        fs::remove_dir_all(self.root.join(".git/rethread")).ok();
    }
}

/// `BENCH_BINARY` names another build, to compare the two.
pub fn binary() -> PathBuf {
    env::var_os("BENCH_BINARY").map_or(env!("CARGO_BIN_EXE_rethread").into(), PathBuf::from)
}

/// The program is looked up now, so that no search is timed.
pub fn command(program: impl AsRef<Path>, folder: &Path, home: &Path) -> Command {
    let program = program.as_ref();
    let found = program.is_relative().then(|| Env::current().which(program.to_str()?)).flatten();
    let mut command = Command::new(found.as_deref().unwrap_or(program));
    command.env_clear().current_dir(folder).env("HOME", home).env("GIT_CONFIG_NOSYSTEM", "1");
    command.env("PATH", format!("{}/bin:/usr/bin:/bin", home.display()));
    command
}

pub fn write(path: &Path, content: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}

pub fn files_under(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let entries = WalkDir::new(folder).into_iter().flatten();
    entries.filter(|it| it.file_type().is_file()).map(|it| it.into_path())
}

pub fn size(path: &Path) -> u64 {
    path.metadata().map_or(0, |it| it.len())
}
