//! Making a host call us, and starting it. Changes to its settings are returned as edits.

pub mod config_folder;
pub mod hook_table;
pub mod mcp_server;
pub mod per_user;
pub mod plugin_file;
pub mod settings;
pub mod standard;
pub mod toml_settings;

use std::path::{Path, PathBuf};
use std::process::Command;

use super::Host;
use super::kept_settings::KeptSetting;
use crate::model::error::Result;
use crate::model::phrase::Phrase;
use crate::system::env::Env;
use crate::system::files::FileEdit;
use crate::system::program;

/// A way in which hosts are made to call us. The methods of [`Host`] say what each of these must
/// do.
pub trait Setup: Sync {
    fn wire(&self, host: &Host, wiring: &Wiring) -> Result<Wired>;

    fn unwire(&self, host: &Host, wiring: &Wiring) -> Result<Vec<FileEdit>>;

    fn installed(&self, host: &Host, wiring: &Wiring) -> Vec<Installed>;

    /// Gives `command` what the host can take for one run and its settings lack. Returns whether
    /// our hooks will run.
    fn equip(&self, host: &Host, wiring: &Wiring, command: &mut Command) -> bool;

    /// Adds to an equipped command what opens the host in a terminal.
    fn open(&self, host: &Host, launch: &Launch, launched: &mut Launched) {
        launched.command.args(host.command_line.arguments(launch));
    }

    fn is_per_user(&self) -> bool {
        false
    }

    /// Whether `program`, which has the host's name, is the host.
    fn is_its_program(&self, _program: &Path, _: &Env) -> bool {
        true
    }
}

/// How a host is started in a terminal. An argument may end in `{prompt}` or `{session}`.
pub struct CommandLine {
    /// The word that starts the agent, where the host's command does other things too.
    pub subcommand: Option<&'static str>,
    pub open: &'static [&'static str],
    pub reopen: &'static [&'static str],
    /// What a new session takes over from the task's last one in this host.
    pub kept: &'static [KeptSetting],
    /// Whether it takes `--flag=value`. If not, a value is an argument of its own.
    pub joins_values: bool,
    /// Writes a prompt so that the host passes it on as plain text.
    pub escape: fn(&str) -> String,
    /// What the user types in the host to call us.
    pub our_command: &'static str,
}

impl CommandLine {
    pub const STANDARD: Self = Self {
        subcommand: None,
        open: &["--", "{prompt}"],
        reopen: &["--resume", "{session}", "--", "{prompt}"],
        kept: &[],
        joins_values: true,
        escape: str::to_owned,
        our_command: "/rethread",
    };

    pub fn arguments(&self, launch: &Launch) -> Vec<String> {
        let prompt = (self.escape)(launch.prompt);
        let values = [("{prompt}", &*prompt), ("{session}", launch.session.unwrap_or_default())];
        let fill = |argument: &&str| {
            let filled = |(name, value)| Some(format!("{}{value}", argument.strip_suffix(name)?));
            values.into_iter().find_map(filled).unwrap_or_else(|| argument.to_string())
        };
        if launch.session.is_some() { self.reopen } else { self.open }.iter().map(fill).collect()
    }
}

impl Host {
    /// Whether the host is on `PATH`, and not just some other program of its name.
    pub fn is_on_path(&self, env: &Env) -> bool {
        env.which(self.name).is_some_and(|program| self.setup.is_its_program(&program, env))
    }

    /// What must change for the host to call us; nothing if it already does.
    pub fn wire(&self, wiring: &Wiring) -> Result<Wired> {
        self.setup.wire(self, wiring)
    }

    /// What must change to take out all that [`wire`](Host::wire) put in.
    pub fn unwire(&self, wiring: &Wiring) -> Result<Vec<FileEdit>> {
        self.setup.unwire(self, wiring)
    }

    /// Each place from which the host would call us in the worktree, whoever wrote it.
    pub fn installed(&self, wiring: &Wiring) -> Vec<Installed> {
        self.setup.installed(self, wiring)
    }

    /// Whether wiring a project has to go in the user's own settings, and so reaches projects that
    /// never asked for it.
    pub fn wires_per_user(&self) -> bool {
        self.setup.is_per_user()
    }

    /// The command that opens the host in a terminal.
    pub fn launch(&self, launch: &Launch) -> Launched {
        let mut launched = self.command(&launch.wiring);
        launched.command.args(launch.options);
        self.setup.open(self, launch, &mut launched);
        launched
    }

    /// The host's command, with no arguments but those that make it call us.
    pub(super) fn command(&self, wiring: &Wiring) -> Launched {
        let mut command = program::named(self.name, wiring.env);
        command.args(self.command_line.subcommand);
        let hooked = self.setup.equip(self, wiring, command.current_dir(wiring.root));
        Launched { command, hooked }
    }
}

#[derive(Clone, Copy)]
pub struct Wiring<'a> {
    /// The worktree that we were asked in.
    pub root: &'a Path,
    /// Our own executable. Absolute.
    pub binary: &'a Path,
    /// For all of the user's projects, not this one alone.
    pub user_wide: bool,
    pub env: &'a Env,
}

#[derive(Debug, Default)]
pub struct Wired {
    pub edits: Vec<FileEdit>,
    /// What the user must still do in the host, such as trusting the hooks.
    pub steps_left: Vec<Phrase>,
}

/// Hooks of ours, as a host's file has them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Installed {
    pub file: PathBuf,
    pub by: Installer,
    /// The executable that they name. None if they leave it to `PATH`.
    pub binary: Option<PathBuf>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Installer {
    /// `init`, in the worktree at this root.
    Project(PathBuf),
    /// `init --user`.
    User,
    /// A person or a plugin, in a place that `init` does not write.
    Other,
}

impl Wiring<'_> {
    /// For this project, and for all of the user's.
    pub(super) fn scopes(&self) -> [Self; 2] {
        [false, true].map(|user_wide| Self { user_wide, ..*self })
    }

    pub(super) fn installer(&self) -> Installer {
        if self.user_wide { Installer::User } else { Installer::Project(self.root.to_owned()) }
    }
}

#[derive(Clone, Copy)]
pub struct Launch<'a> {
    pub wiring: Wiring<'a>,
    /// A short one. Our hook answers it with the brief.
    pub prompt: &'a str,
    /// Reopen this conversation instead of starting one.
    pub session: Option<&'a str>,
    /// More arguments for the host, which go before the prompt.
    pub options: &'a [String],
}

#[derive(Debug)]
pub struct Launched {
    pub command: Command,
    /// Whether our hooks will run: the host is wired, or took them for this run.
    pub hooked: bool,
}
