//! The launcher's prompt. Kimi Code takes a prompt only for a headless run, in which it asks no
//! permission for anything, so ours waits in a variable for the session to start.

use std::process::Command;

use crate::git::Repo;
use crate::hosts::hooks::Hook;
use crate::hosts::{Report, prompts};
use crate::model::event::Event;
use crate::store::Store;

const VARIABLE: &str = "RETHREAD_OPENING";

/// The host takes the place of this process, so the id tells it from one that its agent starts.
pub fn leave(command: &mut Command, prompt: &str) {
    command.env(VARIABLE, format!("{}={prompt}", std::process::id()));
}

/// The prompt, if this is the first session of the process that it was left for.
pub fn prompt(hook: &Hook) -> Option<Report> {
    let (left, owner) = (hook.env.var(VARIABLE)?, hook.owner.as_ref()?);
    let prompt = left.strip_prefix(&format!("{}=", owner.pid))?;
    let store = Store::open(Repo::discover(&hook.cwd).store_folder()).ok()?;
    let (process, mut is_first) = (Some(owner.identity()), true);
    for journal in store.journals().ok()?.keys().filter(|it| it.host() == hook.host.name) {
        let read = store.each_record(journal, 0, |record| {
            is_first &= !matches!(record.event, Event::Whereabouts(it) if it.process == process);
        });
        read.ok()?;
    }
    is_first.then(|| prompts::report(prompt, None, false))
}
