//! One look at all live processes, which answers for any number of sessions.

use std::sync::OnceLock;

use super::{Stat, is_command_of};

/// Nothing is read until it is asked for.
#[derive(Default)]
pub struct Census {
    all: OnceLock<Vec<Stat>>,
    arguments: OnceLock<Vec<Vec<String>>>,
}

impl Census {
    pub fn all(&self) -> &[Stat] {
        self.all.get_or_init(|| super::all().collect())
    }

    /// Those that [run](Stat::runs) `program`.
    pub fn running(&self, program: &str) -> impl Iterator<Item = &Stat> {
        let arguments =
            self.arguments.get_or_init(|| self.all().iter().map(Stat::arguments).collect());
        let all = self.all().iter().zip(arguments);
        all.filter(move |(_, words)| is_command_of(words, program)).map(|(stat, _)| stat)
    }
}
