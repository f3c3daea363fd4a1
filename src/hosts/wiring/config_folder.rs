//! A host's folder for settings, and the files in it that are wholly ours.

use std::path::{Path, PathBuf};

use super::{Wired, Wiring};
use crate::hosts::Host;
use crate::hosts::prompts::command_text;
use crate::model::error::{Error, ErrorKind, Result};
use crate::phrase;
use crate::system::env::Env;
use crate::system::executable::HookCopy;
use crate::system::files::{FileEdit, inside, read_text, resolve};

/// Tells a file of ours, of any release, from someone else's. It goes in a comment.
pub const MARK: &str = "Written by `rethread init`, and removed by `rethread uninstall`.";

pub struct ConfigFolder {
    /// Its name in a project.
    pub in_project: &'static str,
    /// Where it is for all of the user's projects.
    pub of_user: fn(&Env) -> Option<PathBuf>,
    /// The variable that moves the user's folder.
    pub variable: &'static str,
    /// The folder of a project in which the host makes worktrees, such as those of subagents.
    pub worktrees: Option<&'static str>,
}

/// The files in the project's folder or in the user's, whichever is being wired.
pub struct ConfigFiles<'a> {
    host: &'a Host,
    wiring: Wiring<'a>,
}

impl Host {
    pub fn worktrees_folder(&self) -> Option<&'static str> {
        self.folder.worktrees
    }

    pub(in crate::hosts) fn files<'a>(&'a self, wiring: &Wiring<'a>) -> ConfigFiles<'a> {
        ConfigFiles { host: self, wiring: *wiring }
    }
}

impl ConfigFiles<'_> {
    /// A link can arrive with a clone, so none may lead our write out of the project.
    pub fn locate(&self, name: &str) -> Result<PathBuf> {
        let (wiring, title) = (self.wiring, self.host.title);
        let ConfigFolder { in_project, of_user, variable, .. } = self.host.folder;
        if wiring.user_wide {
            return of_user(wiring.env).map(|home| home.join(name)).ok_or_else(|| {
                let message = phrase!(
                    "cannot tell where {title} keeps your settings",
                    "não foi possível saber onde o {title} guarda as suas configurações"
                );
                Error::new(ErrorKind::Host, message)
                    .hint(phrase!("Set HOME or {variable}.", "Defina HOME ou {variable}."))
            });
        }
        let relative = Path::new(in_project).join(name);
        let path = wiring.root.join(&relative);
        if inside(&resolve(wiring.root), &relative).is_some() {
            return Ok(path);
        }
        let shown = path.display();
        let message = phrase!(
            "{shown} leads out of the project through a symbolic link",
            "{shown} leva para fora do projeto por um link simbólico"
        );
        Err(Error::new(ErrorKind::Refused, message).hint(phrase!(
            "Remove the link, or use `rethread init --user`.",
            "Remova o link ou use `rethread init --user`."
        )))
    }

    /// Writes our file `name`, which gives the user `feature`, unless someone else's is there.
    pub fn install(&self, wired: &mut Wired, feature: &str, name: &str, text: &str) {
        let (title, Wiring { binary, env, .. }) = (self.host.title, self.wiring);
        // Whoever ran `init` by `npx` or `uvx` has no `rethread` on PATH.
        let named = HookCopy::at(binary, env).map(|_| command_text::naming(binary, text));
        let text = named.as_deref().unwrap_or(text);
        match self.ours(name) {
            Some((_, Some(old))) if old.replace('\r', "").ends_with(text) => {}
            Some((path, _)) => wired.edits.push(FileEdit::write(path, text)),
            None => wired.steps_left.push(phrase!(
                "{feature} was not added: {title}'s {name} is not ours to write. Move it aside and \
                 run `rethread init` again.",
                "{feature} não foi adicionado: o {name} do {title} não é nosso. Tire-o do lugar e \
                 rode `rethread init` de novo."
            )),
        }
    }

    pub fn uninstall(&self, name: &str) -> Option<FileEdit> {
        self.ours(name).and_then(|(path, text)| text.and(Some(FileEdit::remove(path))))
    }

    /// A file's path and present text. None if that place is not ours to write.
    pub fn ours(&self, name: &str) -> Option<(PathBuf, Option<String>)> {
        let path = self.locate(name).ok()?;
        let text = read_text(&path).ok()?;
        text.as_ref().is_none_or(|text| text.contains(MARK)).then_some((path, text))
    }
}
