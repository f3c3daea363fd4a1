//! A project in a temporary folder, for the tests of a format.

use std::fs;
use std::path::PathBuf;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::formats::{Format, Reading, Site, Writing};
use crate::model::error::Result;
use crate::model::event::Save;
use crate::model::outline::{Outline, Update};
use crate::model::text::Text;
use crate::model::time::Time;
use crate::system::env::Env;
use crate::system::files;

pub struct Project {
    pub root: PathBuf,
    pub env: Env,
    pub now: Time,
    format: &'static dyn Format,
    _folder: tempfile::TempDir,
}

impl Project {
    pub fn new(format: &'static dyn Format, now: &str, contents: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let (root, now) = (files::resolve(folder.path()), Time::parse(now).unwrap());
        let project = Self { root, env: Env::of(&[]), now, format, _folder: folder };
        contents.iter().for_each(|(path, text)| project.put(path, text));
        project
    }

    pub fn put(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn text(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path)).unwrap()
    }

    pub fn site(&self) -> Site<'_> {
        Site { root: &self.root, env: &self.env, now: self.now }
    }

    pub fn read(&self) -> Reading {
        self.format.read(&self.site())
    }

    pub fn first(&self) -> Outline {
        let reading = self.read();
        reading.tasks.first().cloned().unwrap_or_else(|| panic!("no task in {reading:?}"))
    }

    pub fn ids(&self) -> Vec<String> {
        self.read().tasks.iter().map(|task| task.id.to_string()).collect()
    }

    pub fn find(&self, name: &str) -> Option<Outline> {
        self.format.find(&self.site(), name)
    }

    pub fn write(&self, task: &Outline, update: Update) -> Result<Writing> {
        self.format.write(&self.site(), task, update).inspect(|writing| self.apply(writing))
    }

    /// Updates the likeliest task.
    pub fn update(&self, update: Update) -> Writing {
        self.write(&self.first(), update).unwrap()
    }

    pub fn apply(&self, writing: &Writing) {
        for edit in &writing.edits {
            let path = edit.path.strip_prefix(&self.root).unwrap().to_str().unwrap();
            match &edit.content {
                Some(content) => self.put(path, content),
                None => edit.apply().unwrap(),
            }
        }
    }

    /// Runs `check` with `path` holding `text` cut at every byte, and then mutated.
    pub fn damage(&self, path: &str, text: &str, check: impl Fn(&Self)) {
        for end in 0..text.len() {
            self.put(path, &text.as_bytes()[..end]);
            check(self);
        }
        let byte = prop::sample::select(&b" \n\r\t:-#'\"[]{}&*|>!?,0a\\\xc3"[..]);
        let changes = prop::collection::vec((0..text.len(), byte), 1..4);
        let outcome = runner(crate::testing::cases(200)).run(&changes, |changes| {
            let mut bytes = text.as_bytes().to_vec();
            changes.into_iter().for_each(|(at, byte)| bytes[at] = byte);
            self.put(path, bytes);
            check(self);
            Ok(())
        });
        outcome.unwrap();
    }
}

pub fn runner(cases: u32) -> TestRunner {
    let rng_seed = RngSeed::Fixed(7);
    TestRunner::new(Config { cases, rng_seed, failure_persistence: None, ..Config::default() })
}

pub fn save(objective: &str, next_action: &str) -> Save {
    let (objective, next_action) = (Text::long(objective), Text::long(next_action));
    Save { objective, next_action, ..Save::default() }
}

pub fn saved(save: &Save) -> Update<'_> {
    Update::Saved { save, files: &[], session: Some("0a1b2c3d-4e5f") }
}

/// The texts of the task's background notes with that label.
pub fn notes<'a>(task: &'a Outline, label: &str) -> Vec<&'a str> {
    task.reference.iter().filter(|note| note.label == label).map(|note| &*note.text).collect()
}
