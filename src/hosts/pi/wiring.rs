//! Making pi call us, through our extension.

use std::path::Path;
use std::process::Command;

use super::{home, setting};
use crate::hosts::wiring::Setup;
use crate::hosts::wiring::plugin_file::PluginFile;
use crate::hosts::wiring::settings::Settings;
use crate::hosts::{Host, Installed, Wired, Wiring};
use crate::model::error::Result;
use crate::phrase;
use crate::system::env::Env;
use crate::system::files::{FileEdit, resolve};

pub const EXTENSION: PluginFile = PluginFile {
    name: "extensions/rethread.js",
    code: include_str!("extension.js"),
    for_all_projects: false,
};

pub struct ExtensionSetup;

impl Setup for ExtensionSetup {
    fn wire(&self, host: &Host, wiring: &Wiring) -> Result<Wired> {
        let mut wired = EXTENSION.wire(host, wiring)?;
        if !wiring.user_wide && !is_trusted(wiring.root, wiring.env) {
            wired.steps_left.push(phrase!(
                "Open `pi` and trust this folder when it asks, or with /trust. Until then pi loads \
                 none of the project's extensions.",
                "Abra o `pi` e confie nesta pasta quando ele perguntar, ou com /trust. Até lá o pi \
                 não carrega as extensões do projeto."
            ));
        }
        Ok(wired)
    }

    fn unwire(&self, host: &Host, wiring: &Wiring) -> Result<Vec<FileEdit>> {
        Ok(EXTENSION.unwire(host, wiring))
    }

    fn installed(&self, host: &Host, wiring: &Wiring) -> Vec<Installed> {
        EXTENSION.installed(host, wiring)
    }

    /// The project's copy needs trust, which is not ours to give. One that is named needs none, and
    /// if both are loaded only one acts.
    fn equip(&self, host: &Host, wiring: &Wiring, command: &mut Command) -> bool {
        let copy = EXTENSION.copy_in_store(host, wiring);
        copy.map(|path| command.arg("--extension").arg(path)).is_some()
    }

    /// A program that prints the digits of π has the same name.
    fn is_its_program(&self, program: &Path, env: &Env) -> bool {
        resolve(program).iter().any(|folder| folder == "pi-coding-agent")
            || home(env).is_some_and(|home| home.is_dir())
    }
}

/// The decision for the nearest folder counts.
fn is_trusted(root: &Path, env: &Env) -> bool {
    let Some(home) = home(env) else { return false };
    let saved = Settings::open(&home.join("trust.json")).ok().and_then(|decisions| {
        resolve(root).ancestors().find_map(|folder| decisions.get(&[folder.to_str()?])?.as_bool())
    });
    saved.unwrap_or_else(|| setting(&home, "defaultProjectTrust").is_some_and(|it| it == "always"))
}
