//! Making GSD's agent call us. Our extension goes in the user's own folder, because a project's
//! `.gsd` is GSD's state: it may be a link out of the project, and the agent works in worktrees.

use std::path::Path;
use std::process::Command;

use crate::hosts::pi::EXTENSION;
use crate::hosts::wiring::Setup;
use crate::hosts::wiring::per_user::{self, Projects};
use crate::hosts::wiring::plugin_file::{PluginFile, prompt_variable};
use crate::hosts::{Host, Installed, Launch, Launched, Wired, Wiring};
use crate::model::error::Result;
use crate::system::env::Env;
use crate::system::files::{FileEdit, resolve};

pub struct GsdSetup;

impl Setup for GsdSetup {
    fn wire(&self, host: &Host, wiring: &Wiring) -> Result<Wired> {
        let of_user = Wiring { user_wide: true, ..*wiring };
        let extension = extension(wiring.user_wide || is_for_all_projects(host, wiring));
        let mut wired = extension.wire(host, &of_user)?;
        wired.edits.extend(Projects::open(&host.files(&of_user).locate("")?, wiring)?.join()?);
        Ok(wired)
    }

    /// Leaving one project takes the extension out only if nothing else relies on it.
    fn unwire(&self, host: &Host, wiring: &Wiring) -> Result<Vec<FileEdit>> {
        let Some(home) = (host.folder.of_user)(wiring.env) else { return Ok(Vec::new()) };
        let Some(mut leaving) = Projects::open(&home, wiring)?.leave()? else {
            return Ok(Vec::new());
        };
        if wiring.user_wide || !leaving.leaves_others && !is_for_all_projects(host, wiring) {
            leaving.edits.extend(EXTENSION.unwire(host, &Wiring { user_wide: true, ..*wiring }));
        }
        Ok(leaving.edits)
    }

    fn installed(&self, host: &Host, wiring: &Wiring) -> Vec<Installed> {
        let found = EXTENSION.installed_in(host, &Wiring { user_wide: true, ..*wiring });
        Vec::from_iter(found.and_then(|found| {
            let by = per_user::installer(host, wiring.root, is_for_all_projects(host, wiring))?;
            Some(Installed { by, ..found })
        }))
    }

    fn equip(&self, host: &Host, wiring: &Wiring, command: &mut Command) -> bool {
        if !self.installed(host, wiring).is_empty() {
            return true;
        }
        let copy = extension(true).copy_in_store(host, wiring);
        copy.map(|path| command.arg("--extension").arg(path)).is_some()
    }

    /// The terminal UI ignores a prompt among its arguments, so the extension sends it.
    fn open(&self, host: &Host, launch: &Launch, launched: &mut Launched) {
        launched.command.args(host.command_line.arguments(launch));
        launched.command.env(prompt_variable(host), launch.prompt);
    }

    fn is_per_user(&self) -> bool {
        true
    }

    /// Other programs have the same name. The agent makes its folder when it is first started.
    fn is_its_program(&self, program: &Path, env: &Env) -> bool {
        resolve(program).iter().any(|folder| folder == "gsd-pi")
            || super::home(env).is_some_and(|home| home.join("agent").is_dir())
    }
}

fn extension(for_all_projects: bool) -> PluginFile {
    PluginFile { for_all_projects, ..EXTENSION }
}

fn is_for_all_projects(host: &Host, wiring: &Wiring) -> bool {
    EXTENSION.is_for_all_projects(host, &Wiring { user_wide: true, ..*wiring })
}
