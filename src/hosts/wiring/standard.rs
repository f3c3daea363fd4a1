//! The usual setup: a table of hooks and our MCP server in a JSON settings file, and a file that
//! gives the user our command.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use super::hook_table::{self, Handler};
use super::settings::Settings;
use super::{Installed, Setup, Wired, Wiring, mcp_server};
use crate::git::Repo;
use crate::hosts::Host;
use crate::hosts::prompts::command_text;
use crate::model::error::Result;
use crate::model::phrase::Phrase;
use crate::phrase;
use crate::system::files::FileEdit;

const SETTINGS: &str = "settings.json";
/// Settings that a team shares name this path, which is no one machine's. The hook then tries
/// `PATH`. On Windows it tries only one place.
const SHARED_BINARY: &str = if cfg!(windows) { "rethread" } else { "/usr/local/bin/rethread" };

pub struct StandardSetup {
    /// The settings in the host's folder for the user, and those that a team shares in a project.
    pub settings_file: &'static str,
    /// A settings file in a project that is one person's alone, if the host has one.
    pub personal_settings: Option<&'static str>,
    /// Whether the host reads settings that have a comment or a trailing comma.
    pub takes_comments: bool,
    /// The file in its folder that it reads MCP servers from, if we can add ours there.
    pub servers_file: Option<&'static str>,
    /// That file's name in the user's folder, if it differs.
    pub users_servers_file: Option<&'static str>,
    /// A key that the host adds by itself to any settings file that it reads.
    pub stamp: Option<&'static str>,
    /// The entry of the hooks table that runs a shell line.
    pub handler: fn(String) -> Value,
    /// How many handlers an event needs, where each may pass on only a part of a long answer.
    pub handler_count: fn(&str) -> usize,
    /// The name and the text of the file that gives the user our command.
    pub command_file: (&'static str, fn() -> String),
    /// What keeps the host from running hooks that are wired, given its [layers](Self::layers).
    pub obstacles: fn(&Wiring, &[Settings]) -> Vec<Phrase>,
}

impl Setup for StandardSetup {
    fn wire(&self, host: &Host, wiring: &Wiring) -> Result<Wired> {
        let (path, mut wired) = (self.settings_path(host, wiring)?, Wired::default());
        let mut settings = Settings::open(&path)?;
        let (name, title, shown) = (host.name, host.title, path.display());
        let shared = format!("{}/{}", host.folder.in_project, self.settings_file);
        let is_shared =
            self.personal_settings.is_none() && is_tracked(host, wiring, self.settings_file);
        let binary = if is_shared { Path::new(SHARED_BINARY) } else { wiring.binary };
        hook_table::install(&mut settings, name, &self.handlers(host, binary)?)?;
        wired.edits.extend(self.edit_servers(host, wiring, &mut settings, |servers, file| {
            let is_shared = is_tracked(host, wiring, file);
            let command = if is_shared { Path::new("rethread") } else { wiring.binary };
            mcp_server::install(servers, command, wiring)
        })?);
        if let Some(line) = settings.beyond_plain_json().filter(|_| !self.takes_comments) {
            wired.steps_left.push(phrase!(
                "{title} ignores settings that have a comment or a trailing comma. Take out the \
                 one near {shown}:{line}.",
                "O {title} ignora configurações com comentário ou vírgula sobrando. Corrija o que \
                 há perto de {shown}:{line}."
            ));
        }
        wired.edits.extend(settings.finish()?);
        if is_shared && !wired.edits.is_empty() {
            wired.steps_left.push(phrase!(
                "Git tracks {shared}, so the entries there look for rethread on PATH. To keep them \
                 from your team, run `rethread uninstall --host {name}` and then `rethread init --user`.",
                "O git acompanha {shared}, então as entradas ali procuram o rethread no PATH. Para não \
                 levá-las à equipe, rode `rethread uninstall --host {name}` e depois `rethread init --user`."
            ));
        }
        let (file, text) = self.command_file;
        host.files(wiring).install(&mut wired, host.command_line.our_command, file, &text());
        wired.steps_left.extend((self.obstacles)(wiring, &self.layers(host, wiring)));
        Ok(wired)
    }

    fn unwire(&self, host: &Host, wiring: &Wiring) -> Result<Vec<FileEdit>> {
        let mut settings = Settings::open(&self.settings_path(host, wiring)?)?;
        let was_stamped_after_us =
            matches!(&keys(&settings)[..], [_, .., last] if Some(&**last) == self.stamp);
        let servers = self.edit_servers(host, wiring, &mut settings, |servers, _| {
            mcp_server::uninstall(servers, wiring)
        })?;
        hook_table::uninstall(&mut settings, host.name)?;
        // The host's stamp alone must not keep a file that we made.
        if let ([stamp], true) = (&keys(&settings)[..], was_stamped_after_us) {
            settings.remove(&[stamp])?;
        }
        let command = host.files(wiring).uninstall(self.command_file.0);
        Ok([settings.finish()?, servers, command].into_iter().flatten().collect())
    }

    fn installed(&self, host: &Host, wiring: &Wiring) -> Vec<Installed> {
        wiring.scopes().iter().filter_map(|wiring| self.installed_in(host, wiring)).collect()
    }

    /// Hooks come only from settings files, so there is nothing to give to one run.
    fn equip(&self, host: &Host, wiring: &Wiring, _: &mut Command) -> bool {
        let layers = self.layers(host, wiring);
        layers.iter().any(|settings| hook_table::covers(settings, host))
            && (self.obstacles)(wiring, &layers).is_empty()
    }
}

impl StandardSetup {
    /// A host states only where it differs from this.
    pub const USUAL: Self = Self {
        settings_file: SETTINGS,
        personal_settings: None,
        takes_comments: true,
        servers_file: Some(SETTINGS),
        users_servers_file: None,
        stamp: None,
        handler: |command| json!({ "type": "command", "command": command, "timeout": 30 }),
        handler_count: |_| 1,
        command_file: ("commands/rethread.md", || command_text::markdown("$ARGUMENTS")),
        obstacles: |_, _| Vec::new(),
    };

    /// Our hooks in the one file that `wiring` would write.
    pub fn installed_in(&self, host: &Host, wiring: &Wiring) -> Option<Installed> {
        let path = self.settings_path(host, wiring).ok()?;
        let mut installed = hook_table::installed(path, host.name, wiring.installer())?;
        let may_be_shared = self.personal_settings.is_none();
        installed
            .binary
            .take_if(|it| may_be_shared && *it == Path::new(SHARED_BINARY) && !it.exists());
        Some(installed)
    }

    pub fn handlers(&self, host: &Host, binary: &Path) -> Result<Vec<Handler>> {
        let mut handlers = Vec::new();
        for &(event, _) in host.hooks.events {
            for part in 1..=(self.handler_count)(event) {
                let line = hook_table::command_for_part(binary, host.name, part)?;
                handlers.push((event, (self.handler)(line)));
            }
        }
        Ok(handlers)
    }

    /// The settings files that the host heeds in the project, the strongest first.
    pub fn layers(&self, host: &Host, wiring: &Wiring) -> Vec<Settings> {
        let folder = wiring.root.join(host.folder.in_project);
        let in_project = self
            .personal_settings
            .into_iter()
            .chain([self.settings_file])
            .map(|it| folder.join(it));
        let of_user = (host.folder.of_user)(wiring.env).map(|home| home.join(self.settings_file));
        let readable = in_project.chain(of_user).filter_map(|path| Settings::open(&path).ok());
        readable.filter(|it| self.takes_comments || it.beyond_plain_json().is_none()).collect()
    }

    fn settings_path(&self, host: &Host, wiring: &Wiring) -> Result<PathBuf> {
        let personal = self.personal_settings.filter(|_| !wiring.user_wide);
        host.files(wiring).locate(personal.unwrap_or(self.settings_file))
    }

    /// Makes a `change` to the file of servers, which it is given with its name. That file may be
    /// `settings`, and then there is no edit of its own.
    fn edit_servers(
        &self,
        host: &Host,
        wiring: &Wiring,
        settings: &mut Settings,
        change: impl Fn(&mut Settings, &str) -> Result<()>,
    ) -> Result<Option<FileEdit>> {
        let of_user = self.users_servers_file.filter(|_| wiring.user_wide);
        let Some(file) = of_user.or(self.servers_file) else { return Ok(None) };
        let path = host.files(wiring).locate(file)?;
        if path == settings.path() {
            return change(settings, file).map(|()| None);
        }
        let mut servers = Settings::open(&path)?;
        change(&mut servers, file)?;
        servers.finish()
    }
}

/// Whether the team shares the project's `file`, in the host's folder.
fn is_tracked(host: &Host, wiring: &Wiring, file: &str) -> bool {
    let path = format!("{}/{file}", host.folder.in_project);
    !wiring.user_wide && Repo::discover(wiring.root).is_tracked(&path.as_str().into())
}

fn keys(settings: &Settings) -> Vec<String> {
    let root = settings.get(&[]).unwrap_or_default();
    root.as_object().into_iter().flat_map(|it| it.keys().cloned()).collect()
}
