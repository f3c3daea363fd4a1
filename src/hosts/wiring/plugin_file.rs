//! Wiring for a host that runs no commands as hooks, but loads JavaScript. One file of ours forwards
//! its events, so none of its settings are touched.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::config_folder::MARK;
use super::{Installed, Wired, Wiring};
use crate::git::Repo;
use crate::hosts::prompts::command_text;
use crate::hosts::{HookCall, Host, Reply};
use crate::model::error::Result;
use crate::system::files::FileEdit;

pub struct PluginFile {
    /// Its place in the host's folder for settings.
    pub name: &'static str,
    /// The strings `"{host}"`, `"{command}"` and `"{binary}"` in it are filled in.
    pub code: &'static str,
    /// Whether it tells the hook that no project has to opt in. That matters only for a host that
    /// is [wired per user](Host::wires_per_user).
    pub for_all_projects: bool,
}

/// The line that a plugin for such a host has, up to its value.
const SCOPE: &str = "const FOR_ALL_PROJECTS = ";

impl PluginFile {
    pub fn wire(&self, host: &Host, wiring: &Wiring) -> Result<Wired> {
        let (folder, mut wired) = (host.files(wiring), Wired::default());
        // A folder that we may not write in is an error. Someone else's file there is only a step
        // left.
        folder.locate(self.name)?;
        folder.install(&mut wired, "rethread.js", self.name, &self.text(host, wiring.binary));
        Ok(wired)
    }

    pub fn unwire(&self, host: &Host, wiring: &Wiring) -> Vec<FileEdit> {
        Vec::from_iter(host.files(wiring).uninstall(self.name))
    }

    pub fn installed(&self, host: &Host, wiring: &Wiring) -> Vec<Installed> {
        wiring.scopes().iter().filter_map(|wiring| self.installed_in(host, wiring)).collect()
    }

    /// Our file in the one place where `wiring` would write it.
    pub fn installed_in(&self, host: &Host, wiring: &Wiring) -> Option<Installed> {
        let (file, code) = host.files(wiring).ours(self.name)?;
        let binary = code?.lines().find_map(|line| {
            let quoted = line.strip_prefix("const BINARY = ")?.strip_suffix(';')?;
            serde_json::from_str(quoted).ok()
        });
        Some(Installed { file, by: wiring.installer(), binary })
    }

    pub fn is_for_all_projects(&self, host: &Host, wiring: &Wiring) -> bool {
        let code = host.files(wiring).ours(self.name).and_then(|(_, code)| code);
        code.is_some_and(|code| code.contains(&format!("{SCOPE}true")))
    }

    /// A host loads code only from a file, so for a single run a copy is kept in our store.
    pub fn copy_in_store(&self, host: &Host, wiring: &Wiring) -> Option<PathBuf> {
        let store = Some(Repo::discover(wiring.root).store_folder()).filter(|it| it.is_dir())?;
        let path = store.join(format!("{}-plugin.js", host.name));
        FileEdit::write(path.clone(), self.text(host, wiring.binary)).apply().ok()?;
        Some(path)
    }

    fn text(&self, host: &Host, binary: &Path) -> String {
        let values = [
            ("host", json!(host.name)),
            ("command", json!(command_text::template("$ARGUMENTS"))),
            ("binary", json!(binary.to_string_lossy())),
        ];
        let fill = |code: String, (name, value)| {
            code.replacen(&format!("\"{{{name}}}\""), &format!("{value}"), 1)
        };
        let scope = format!("{SCOPE}{}", self.for_all_projects);
        let code = self.code.replacen(&format!("{SCOPE}false"), &scope, 1);
        values.into_iter().fold(format!("// {MARK}\n{code}"), fill)
    }
}

/// What a hook prints for our file to apply.
pub fn write_reply(_: &HookCall, Reply { context, notice, refusal }: &Reply) -> String {
    json!({ "context": context, "notice": notice, "refusal": refusal }).to_string()
}

/// The variable in which a launcher leaves a prompt for our file to send.
pub fn prompt_variable(host: &Host) -> String {
    format!("RETHREAD_{}_PROMPT", host.name.to_uppercase())
}
