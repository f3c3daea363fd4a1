//! The environment, as a value that tests can make.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::model::phrase::Language;

#[derive(Clone, Debug, Default)]
pub struct Env {
    /// Stands in for the process's own variables when set.
    fixed: Option<BTreeMap<String, String>>,
}

impl Env {
    /// This process's environment.
    pub fn current() -> Self {
        Self::default()
    }

    /// An environment that holds these variables and no others.
    pub fn of(variables: &[(&str, &str)]) -> Self {
        let owned = variables.iter().map(|&(name, value)| (name.to_owned(), value.to_owned()));
        Self { fixed: Some(owned.collect()) }
    }

    /// An empty variable counts as unset.
    pub fn var(&self, name: &str) -> Option<String> {
        let value = match &self.fixed {
            Some(fixed) => fixed.get(name).cloned(),
            None => std::env::var(name).ok(),
        };
        value.filter(|value| !value.is_empty())
    }

    pub fn path(&self, name: &str) -> Option<PathBuf> {
        self.var(name).map(PathBuf::from)
    }

    pub fn home(&self) -> Option<PathBuf> {
        self.path("HOME")
    }

    /// Where `PATH` finds `program`.
    pub fn which(&self, program: &str) -> Option<PathBuf> {
        let folders = self.var("PATH")?;
        std::env::split_paths(&folders)
            .map(|folder| folder.join(program))
            .find(|path| path.is_file())
    }

    pub fn language(&self) -> Language {
        let asked = ["RETHREAD_LANG", "LC_ALL", "LC_MESSAGES", "LANG"];
        match asked.iter().find_map(|name| self.var(name)) {
            Some(locale) if locale.to_lowercase().starts_with("pt") => Language::Portuguese,
            _ => Language::English,
        }
    }
}
