//! Finding and reading real people's sessions, whose records differ from generated ones in size and
//! mix. They are read from a clone of entireio/cli, which `BENCH_SESSIONS` names.

use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::reading::{TRANSCRIPT_BYTES, first_brief};
use crate::report::Report;
use crate::scene::{Scene, Scenes, size};
use crate::transcript::Transcript;
use crate::{finding, history};

/// On the branch where its authors publish their sessions.
const COMMIT: &str = "394f81fab87f71aa8938d91ff7a067c524ff344b";

/// A Claude Code session, with the folder and the id that its records name.
struct Session {
    text: String,
    folder: String,
    id: String,
}

pub fn all(_: &Scenes, report: &mut Report) {
    let Some(clone) = std::env::var_os("BENCH_SESSIONS") else { return };
    let git = |arguments: &[&str]| {
        let output = Command::new("git").arg("-C").arg(&clone).args(arguments).output().unwrap();
        String::from_utf8_lossy(&output.stdout).into_owned()
    };
    let names = git(&["ls-tree", "-r", "--name-only", COMMIT]);
    let names = names.lines().filter(|name| name.ends_with("/full.jsonl"));
    // They are read anew for each use: a large benchmark would start every process more slowly.
    let read = |name: &str| Session::of(git(&["cat-file", "blob", &format!("{COMMIT}:{name}")]));
    let sessions = Vec::from_iter(names.filter_map(|name| Some((name, read(name)?.text.len()))));
    assert!(!sessions.is_empty(), "{clone:?} has no sessions at {COMMIT}");

    let scene = finding::spread(sessions.len(), |scene, root, number| {
        let path = Transcript::create(&scene.home, root, &history::session(number)).path;
        read(sessions[number].0).unwrap().add_to(&path, root, number);
    });
    let megabytes = sessions.iter().map(|(_, bytes)| bytes).sum::<usize>() / 1_000_000;
    let what = format!("{} real sessions of {megabytes} MB", sessions.len());
    finding::cold_and_warm(&scene, &what, sessions.len() / 2, report);
    finding::rare_and_common(&scene, &what, ["homebrew", "checkpoint"], report);
    drop(scene);

    let scene = Scene::new();
    let path = Transcript::create(&scene.home, &scene.root, &history::session(0)).path;
    for (name, _) in sessions.iter().take_while(|_| size(&path) < TRANSCRIPT_BYTES) {
        read(name).unwrap().add_to(&path, &scene.root, 0);
    }
    first_brief(&scene, &path, ("claude, real sessions end to end", "End of brief"), report);
}

impl Session {
    fn of(text: String) -> Option<Self> {
        let (folder, id) = text.lines().take(50).find_map(|line| {
            let record: Value = serde_json::from_str(line).ok()?;
            Some((record["cwd"].as_str()?.to_owned(), record["sessionId"].as_str()?.to_owned()))
        })?;
        Some(Self { text, folder, id })
    }

    /// Appends it to `path`, as the session `number` of the project at `root`.
    fn add_to(&self, path: &Path, root: &Path, number: usize) {
        let text = self.text.replace(&self.folder, root.to_str().unwrap());
        let text = text.replace(&self.id, &history::session(number));
        writeln!(File::options().append(true).open(path).unwrap(), "{}", text.trim_end()).unwrap();
    }
}
