//! The environment, as a value that tests can make.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use super::preferences::{Mode, Preferences};
use crate::model::phrase::Language;

/// Environment variables, and the settings file that they lead to.
#[derive(Clone, Debug, Default)]
pub struct Env {
    /// Stands in for the process's own variables when set.
    fixed: Option<BTreeMap<String, String>>,
    preferences: Arc<OnceLock<Preferences>>,
}

impl Env {
    /// This process's environment.
    pub fn current() -> Self {
        Self::default()
    }

    /// An environment that holds these variables and no others.
    pub fn of(variables: &[(&str, &str)]) -> Self {
        let owned = variables.iter().map(|&(name, value)| (name.to_owned(), value.to_owned()));
        Self { fixed: Some(owned.collect()), ..Self::default() }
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

    /// On Windows the agent CLIs go by `USERPROFILE`, even where Git Bash has another `HOME`.
    pub fn home(&self) -> Option<PathBuf> {
        self.path_on_windows("USERPROFILE").or_else(|| self.path("HOME"))
    }

    fn path_on_windows(&self, name: &str) -> Option<PathBuf> {
        cfg!(windows).then(|| self.path(name))?
    }

    /// Where `PATH` finds the executable `program`.
    pub fn which(&self, program: &str) -> Option<PathBuf> {
        which::which_in_global(program, self.var("PATH")).ok()?.next()
    }

    pub fn preferences_file(&self) -> Option<PathBuf> {
        // A relative folder would let a project bring its own settings.
        let folder = self.path("XDG_CONFIG_HOME").filter(|it| it.is_absolute());
        Some(folder.or_else(|| Some(self.home()?.join(".config")))?.join("rethread/config.toml"))
    }

    pub fn cache_folder(&self) -> Option<PathBuf> {
        let folder = self.path("XDG_CACHE_HOME").filter(|it| it.is_absolute());
        // An installer may use the folder above the cache, so that one need not be private.
        let local = || Some(self.path_on_windows("LOCALAPPDATA")?.join("rethread").join("cache"));
        let in_home = || Some(self.home()?.join(".cache").join("rethread"));
        let folder = folder.map(|it| it.join("rethread")).or_else(local).or_else(in_home);
        folder.filter(|it| it.is_absolute())
    }

    /// Read once, for this value and all its clones.
    pub fn preferences(&self) -> &Preferences {
        self.preferences.get_or_init(|| Preferences::load(self.preferences_file()))
    }

    pub fn mode(&self) -> Mode {
        let asked = self.var("RETHREAD_MODE").and_then(|name| Mode::named(&name));
        asked.or_else(|| self.preferences().mode).unwrap_or_default()
    }

    pub fn language(&self) -> Language {
        let of = |name: &str| self.var(name).map(|it| Language::of_locale(&it).unwrap_or_default());
        let of_locale = || ["LC_ALL", "LC_MESSAGES", "LANG"].into_iter().find_map(of);
        of("RETHREAD_LANG")
            .or_else(|| self.preferences().language)
            .or_else(of_locale)
            .unwrap_or_default()
    }
}
