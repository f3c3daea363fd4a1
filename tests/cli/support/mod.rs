//! A scratch project with its own home, and the binary run in it with an emptied environment.

mod session;
pub mod system;
mod transcript;

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use rethread::model::id::{BlobId, JournalId};
use rethread::store::Store;
use rethread::system::env::Env;
use rethread::system::files::resolve;
use rethread::system::program::empty_environment;
use serde_json::Value;
pub use session::{Reply, Session};
pub use transcript::Transcript;

pub const BINARY: &str = env!("CARGO_BIN_EXE_rethread");

/// The scripted agents write `sed -i` as real ones do, and the `sed` of macOS wants a suffix there.
const SED_FOR_MACOS: &str = r#"#!/bin/sh
case $1 in -i | -Ei) flags=$1; shift; set -- "$flags" '' "$@" ;; esac
exec /usr/bin/sed "$@"
"#;

pub struct Sandbox {
    pub root: PathBuf,
    pub home: PathBuf,
    scratch: tempfile::TempDir,
}

#[derive(Debug)]
pub struct Output {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    /// A repository on `main` with one commit, which holds `README.md`.
    pub fn new() -> Self {
        let sandbox = Self::without_git();
        sandbox.write("README.md", "# Project\n");
        sandbox.git(&["init", "-qb", "main"]);
        sandbox.git(&["add", "."]);
        sandbox.git(&["commit", "-qm", "First commit"]);
        sandbox
    }

    /// A repository that holds one of the projects in `examples/`, committed.
    pub fn from_example(name: &str) -> Self {
        let sandbox = Self::new();
        let examples = concat!(env!("CARGO_MANIFEST_DIR"), "/examples");
        sandbox
            .sh(&format!("cp -R '{examples}/{name}/.' . && git add . && git commit -qm Example"));
        sandbox
    }

    pub fn without_git() -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let base = resolve(scratch.path());
        let (root, home) = (base.join("project"), base.join("home"));
        fs::create_dir(&root).unwrap();
        fs::create_dir_all(home.join("bin")).unwrap();
        fs::write(home.join(".gitconfig"), "[user]\nname = Tester\nemail = tester@example.com\n")
            .unwrap();
        system::install_in(&home.join("bin"));
        let sandbox = Self { root, home, scratch };
        if cfg!(target_os = "macos") {
            sandbox.write("../home/bin/sed", SED_FOR_MACOS);
            sandbox.sh("chmod +x ~/bin/sed");
        }
        sandbox
    }

    /// `program` in the project, with `rethread` and whatever is in `<home>/bin` on its path.
    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        empty_environment(&mut command, &Env::current());
        command.current_dir(&self.root).env("HOME", &self.home).env("GIT_CONFIG_NOSYSTEM", "1");
        command.env("PATH", system::search_path(self.home.join("bin")));
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Output {
        finish(self.command(BINARY).args(arguments), "")
    }

    /// The output of a command that must succeed.
    #[track_caller]
    pub fn ok(&self, arguments: &[&str]) -> String {
        self.run(arguments).success()
    }

    #[track_caller]
    pub fn json(&self, arguments: &[&str]) -> Value {
        serde_json::from_str(&self.ok(&[arguments, &["--json"]].concat())).unwrap()
    }

    /// The task that `status` puts first; null if there is none.
    #[track_caller]
    pub fn task(&self) -> Value {
        self.json(&["status"])["tasks"][0].clone()
    }

    #[track_caller]
    pub fn git(&self, arguments: &[&str]) -> String {
        finish(self.command("git").args(arguments), "").success()
    }

    /// Runs a script that must succeed, as the user or a colleague.
    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        finish(self.command("sh").args(["-c", script]), "").success()
    }

    /// The lines with `text` in the store's files, and in the copies that it keeps compressed.
    pub fn stored_lines(&self, text: &str) -> String {
        let store = Store::open(self.root.join(".git/rethread")).unwrap();
        let mut names = self.sh("ls .git/rethread/copies");
        if store.pack_path().exists() {
            let pack = rusqlite::Connection::open(store.pack_path()).unwrap();
            let sql = "SELECT coalesce(group_concat(id, ' '), '') FROM copies";
            names += &pack.query_row(sql, [], |row| row.get::<_, String>(0)).unwrap();
        }
        let copies = names.split_whitespace().filter_map(|name| store.blob(&BlobId::parse(name)?));
        let files = walkdir::WalkDir::new(store.folder()).into_iter().flatten();
        let all = Vec::from_iter(files.filter_map(|it| fs::read(it.path()).ok()).chain(copies));
        let all = String::from_utf8_lossy(&all.join(&b'\n')).into_owned();
        all.split_inclusive('\n').filter(|line| line.contains(text)).collect()
    }

    pub fn write(&self, path: &str, content: &str) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path)).unwrap()
    }

    pub fn exists(&self, path: &str) -> bool {
        self.root.join(path).symlink_metadata().is_ok()
    }

    /// A session that is asked for a greeting, writes `greet.sh`, does `work`, and is killed.
    /// Returns its task's id.
    pub fn crash(&self, session: &str, work: impl FnOnce(&mut Session)) -> String {
        let mut session = self.session(session);
        session.prompt("Add a greeting. Never touch README.md.");
        session.write("greet.sh", "echo helo\n");
        work(&mut session);
        let tasks = self.json(&["list"])["tasks"].clone();
        let own = tasks.as_array().unwrap().iter().find(|task| task["session"] == *session.id);
        own.unwrap()["id"].as_str().unwrap().to_owned()
    }

    /// Waits for the work that the hooks of `session` have left to the background.
    pub fn await_chores(&self, session: &JournalId) {
        let store = Store::open(self.root.join(".git/rethread")).unwrap();
        store.await_chores(session, Duration::from_secs(60));
    }

    /// A folder beside the project.
    pub fn beside(&self, name: &str) -> PathBuf {
        resolve(self.scratch.path()).join(name)
    }

    /// Starts a Claude Code session in the project.
    pub fn session(&self, id: &str) -> Session<'_> {
        self.session_in(id, &self.root)
    }

    pub fn session_in(&self, id: &str, folder: &Path) -> Session<'_> {
        Session::start(self, id, folder)
    }
}

impl Output {
    #[track_caller]
    pub fn success(self) -> String {
        assert_eq!(self.code, 0, "{self:#?}");
        self.stdout
    }

    /// The error of a command that must fail with exit code 1.
    #[track_caller]
    pub fn failure(self) -> String {
        assert_eq!(self.code, 1, "{self:#?}");
        self.stderr
    }
}

pub fn finish(command: &mut Command, input: &str) -> Output {
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    // A command that fails early does not read its input.
    child.stdin.take().unwrap().write_all(input.as_bytes()).ok();
    let output = child.wait_with_output().unwrap();
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Output {
        code: output.status.code().unwrap_or(-1),
        stdout: text(&output.stdout),
        stderr: text(&output.stderr),
    }
}

#[track_caller]
pub fn assert_holds(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is missing from:\n{text}");
    }
}

#[track_caller]
pub fn assert_lacks(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(!text.contains(part), "{part:?} should not be in:\n{text}");
    }
}

/// The lines of a brief under the heading that begins with `heading`.
#[track_caller]
pub fn section<'a>(brief: &'a str, heading: &str) -> &'a str {
    let found = brief.split("\n## ").skip(1).find(|section| section.starts_with(heading));
    found.unwrap_or_else(|| panic!("no section {heading:?} in:\n{brief}"))
}
