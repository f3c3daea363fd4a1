//! All live processes, listed once however many sessions are checked against them.

use std::sync::OnceLock;

use super::{ProcessInfo, is_command_of};

/// Nothing is read until it is asked for.
#[derive(Default)]
pub struct ProcessList {
    all: OnceLock<Vec<ProcessInfo>>,
    arguments: OnceLock<Vec<Vec<String>>>,
}

impl ProcessList {
    pub fn all(&self) -> &[ProcessInfo] {
        self.all.get_or_init(|| super::all().collect())
    }

    /// Those that [run](ProcessInfo::runs) `program`.
    pub fn running(&self, program: &str) -> impl Iterator<Item = &ProcessInfo> {
        let arguments =
            self.arguments.get_or_init(|| self.all().iter().map(ProcessInfo::arguments).collect());
        let all = self.all().iter().zip(arguments);
        all.filter(move |(_, words)| is_command_of(words, program)).map(|(stat, _)| stat)
    }
}
