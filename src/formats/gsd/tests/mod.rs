//! Scratch copies of the example projects, and the updates that the tests apply to them.

mod bad_input;
mod dates;
mod milestones;
mod oracle;
mod planning;
mod plans;
mod standings;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::Gsd;
use crate::formats::{Format, Reading, Site, Writing};
use crate::model::event::Save;
use crate::model::outline::{Completion, Evidence, Outline, Update};
use crate::model::text::Text;
use crate::model::time::Time;
use crate::system::env::Env;
use crate::system::files;

const ROADMAP: &str = ".gsd/milestones/M001/M001-ROADMAP.md";
const SLICE: &str = ".gsd/milestones/M001/slices/S01";
const CONTINUE: &str = ".gsd/milestones/M001/slices/S01/S01-CONTINUE.md";
const SLICE_PLAN: &str = ".gsd/milestones/M001/slices/S01/S01-PLAN.md";
const TASK_PLAN: &str = ".gsd/milestones/M001/slices/S01/tasks/T02-PLAN.md";
const PHASE: &str = ".planning/phases/01-convert";
const NOTE: &str = ".planning/phases/01-convert/.continue-here.md";
const JSON: &str = ".planning/HANDOFF.json";

/// Text that would end a section, a tag or the frontmatter if it were written as it is.
const UNRULY: &str = "## Next Action\n---\n```\n</next_action> <context>\n\"a\": b | c\nRule: none";

struct Project {
    scratch: tempfile::TempDir,
    root: PathBuf,
    env: Env,
}

fn contents(root: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let entries = walkdir::WalkDir::new(root).into_iter().flatten();
    let files = entries.map(walkdir::DirEntry::into_path).filter(|path| path.is_file());
    files.map(|path| (path.strip_prefix(root).unwrap().into(), fs::read(&path).unwrap())).collect()
}

fn texts(list: &[Text]) -> Vec<&str> {
    list.iter().map(|text| &**text).collect()
}

fn completion(summary: &str) -> Completion {
    let command = Text::long("sh check.sh | cat");
    Completion {
        summary: Text::long(summary),
        done: vec![Text::long(UNRULY)],
        decisions: vec![Text::long("ties: \"alphabetical\"")],
        files: vec!["check.sh".into()],
        evidence: vec![Evidence { command, exit: Some(0), passed: true, millis: Some(12) }],
    }
}

fn saying(next: &str) -> Save {
    Save { next_action: Text::long(next), ..Save::default() }
}

fn unruly() -> Save {
    let list = vec![Text::long(UNRULY)];
    Save {
        objective: Text::long(UNRULY),
        waiting_on: Some(Text::long(UNRULY)),
        done: list.clone(),
        decisions: list.clone(),
        rejected: list,
        ..saying(UNRULY)
    }
}

impl Project {
    fn empty() -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let name = if cfg!(windows) { "pro ject#" } else { "pro ject?" };
        let [root, home] = [name, "home"].map(|name| files::resolve(&scratch.path().join(name)));
        fs::create_dir(&root).unwrap();
        Self { env: Env::of(&[("HOME", home.to_str().unwrap())]), scratch, root }
    }

    fn example(name: &str) -> Self {
        let project = Self::empty();
        let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples").join(name);
        for (path, content) in contents(&source) {
            project.put(path.to_str().unwrap(), content);
        }
        project
    }

    fn milestones() -> Self {
        Self::example("gsd")
    }

    fn planning() -> Self {
        Self::example("gsd-planning")
    }

    fn put(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    fn text(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path)).unwrap()
    }

    fn change(&self, path: &str, old: &str, new: &str) {
        let text = self.text(path);
        assert!(text.contains(old), "{old}");
        self.put(path, text.replace(old, new));
    }

    fn remove(&self, path: &str) {
        fs::remove_file(self.root.join(path)).unwrap();
    }

    fn has(&self, path: &str) -> bool {
        self.root.join(path).exists()
    }

    fn holds(&self, content: &[u8]) -> bool {
        contents(&self.root).values().any(|held| held == content)
    }

    fn site(&self) -> Site<'_> {
        Site { root: &self.root, env: &self.env, now: Time::parse("2026-07-01T12:00:00Z").unwrap() }
    }

    fn read(&self) -> Reading {
        Gsd.read(&self.site())
    }

    fn task(&self) -> Outline {
        self.read().tasks.remove(0)
    }

    fn find(&self, name: &str) -> Option<String> {
        Gsd.find(&self.site(), name).map(|task| task.id.to_string())
    }

    /// Makes the edits for the first task.
    fn update(&self, update: Update) -> Writing {
        let writing = Gsd.write(&self.site(), &self.task(), update).unwrap();
        writing.edits.iter().for_each(|edit| edit.apply().unwrap());
        writing
    }

    fn save(&self, save: &Save) -> Writing {
        self.update(Update::Saved { save, files: &["count.sh".into()], session: None })
    }

    fn fail(&self, account: &str, next_action: &str) {
        self.update(Update::AttemptFailed { account, next_action, files: &["count.sh".into()] });
    }

    fn finish(&self, summary: &str) -> Writing {
        self.update(Update::Done(&completion(summary)))
    }
}
