//! What a shell command does, judged from its text, and what its output says.
//!
//! `bash` and `powershell` parse a command into a `script`. `trace` follows that script, and asks
//! `programs` what each program does and `checks` whether it is a test, a build or a linter.
//! `verdict` and `excerpt` read the output.

mod action;
mod bash;
mod checks;
mod effect;
mod excerpt;
mod exit_codes;
mod mentions;
mod powershell;
mod program_kinds;
mod programs;
mod script;
#[cfg(test)]
mod tests;
mod trace;
mod verdict;
mod windows;
mod words;
mod wrappers;

use std::path::{Path, PathBuf};

use borsh::{BorshDeserialize, BorshSerialize};
use serde::{Deserialize, Serialize};

use crate::redact::text::Text;

pub use effect::{Effect, Traits, WriteKind};
pub use excerpt::{failure_excerpt, output_end};
pub use mentions::{mentions, names_file};
pub use program_kinds::acts_outside;
pub use verdict::verdict;
pub use windows::{is_on_drive, path_in, program_word, with_slashes};

/// What a whole command does, as far as its text shows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Command {
    pub effect: Effect,
    /// It may change files besides `writes`.
    pub opaque: bool,
    pub traits: Traits,
    /// Files whose content it shows to the agent. Absolute.
    pub reads: Vec<PathBuf>,
    pub writes: Vec<Target>,
    pub checks: Vec<Check>,
    /// The kinds of the programs that it runs, apart from checks, looks and plain edits.
    pub programs: Vec<Text>,
    /// Its output may hold a secret that the redactor would not recognise.
    pub shows_secrets: bool,
    /// It leaves a process behind, as with `&`.
    pub detaches: bool,
}

/// A path that a command or tool says it will change.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target {
    /// Absolute.
    pub path: PathBuf,
    pub kind: WriteKind,
    /// If `path` turns out to be a folder, the names written inside it, as with `cp a b dir`.
    pub inside: Vec<PathBuf>,
}

/// One run of a test, build, lint or type check.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, BorshSerialize, BorshDeserialize)]
pub struct Check {
    /// The command without its pipes and redirections, ready to run again.
    pub command: Text,
    /// What runs, however it was spelled: `pytest` also for `python -m pytest`.
    pub runner: Text,
    /// Relative to the project; empty at its root.
    pub folder: String,
    /// The arguments that choose what is checked. Empty means everything.
    pub scope: Vec<Text>,
    /// Whether the whole command's success proves that this check passed.
    pub success_decides: bool,
    /// Whether the whole command's failure proves that this check failed.
    pub failure_decides: bool,
}

impl Check {
    /// Takes any command as a check, for those that the user or a plan names as one.
    pub fn named(command: &str) -> Self {
        let command = Text::long(command);
        Self {
            runner: command.clone(),
            command,
            folder: String::new(),
            scope: Vec::new(),
            success_decides: true,
            failure_decides: true,
        }
    }

    /// Whether this is the same check as `other`, or a wider one.
    pub fn covers(&self, other: &Check) -> bool {
        self.runner == other.runner
            && self.folder == other.folder
            && checks::scope::covers(&self.runner, &self.scope, &other.scope)
    }
}

/// Reads `command` as run in the folder `cwd` of the project at `root`.
///
/// A check is listed only where its folder is known to be in the project. `resolve` is given the
/// root and a folder, and follows the links in that folder's path.
pub fn parse(command: &str, cwd: &Path, root: &Path, resolve: Resolve) -> Command {
    Language::Posix.parse(command, cwd, root, resolve)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Posix,
    PowerShell,
    /// That of a tool which runs PowerShell on Windows, and a POSIX shell elsewhere.
    Native,
}

impl Language {
    /// As [`parse`], for a command in this language.
    pub fn parse(self, command: &str, cwd: &Path, root: &Path, resolve: Resolve) -> Command {
        trace::command(command, self, cwd, root, resolve)
    }
}

/// Follows the links in a folder's path, given the project's root and the folder. The caller
/// supplies it because this module does no I/O.
pub type Resolve = fn(&Path, &Path) -> PathBuf;
