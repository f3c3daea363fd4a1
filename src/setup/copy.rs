//! Making the copy of our executable that hooks run, and removing it once nothing names it.

use std::fs;
use std::path::{Path, PathBuf};

use super::wiring::HostWiring;
use crate::hosts::Wiring;
use crate::model::error::Result;
use crate::model::phrase::Phrase;
use crate::phrase;
use crate::system::env::Env;
use crate::system::executable::{self, HookCopy, lasting_binary};
use crate::system::files::{FileEdit, remove_all, remove_empty_folders};

/// Makes the copy if `wiring` names it. This comes before the edits, so that no hook ever names a
/// file that is missing.
pub(super) fn provide(wiring: &Wiring, plan: &[HostWiring]) -> Result<()> {
    let Some(copy) = HookCopy::at(wiring.binary, wiring.env) else { return Ok(()) };
    copy.make()?;
    let edited = edits(plan).map(|edit| edit.path.clone());
    let installed = plan.iter().flat_map(|it| it.host.installed(wiring)).map(|hooks| hooks.file);
    let mut callers =
        edited.chain(installed).filter(|file| will_name_copy(file, plan) == Some(true));
    callers.try_for_each(|file| copy.add_caller(&file))
}

/// Forgets the files that no longer name the copy once `plan` is applied, and with the last of them
/// removes it.
pub(super) fn release(env: &Env, plan: &[HostWiring]) -> Result<()> {
    let Some(copy) = existing(env) else { return Ok(()) };
    let staying = callers_after(&copy, plan);
    if staying.is_empty() {
        // Windows refuses while a session still runs the copy. The user is then told of it.
        remove_all(&copy.folder).ok();
        env.home().inspect(|home| remove_empty_folders(&copy.folder, home));
        return Ok(());
    }
    // A file that is not in the plan may be one that another `init` is about to write.
    let mut gone = edits(plan).filter(|edit| !staying.contains(&edit.path));
    gone.try_for_each(|edit| copy.drop_caller(&edit.path))
}

/// What the user should know after `init` about the executable that hooks run.
pub fn notes_on_wiring(env: &Env) -> Result<Vec<Phrase>> {
    let binary = lasting_binary(env)?;
    let shown = binary.display();
    let mut notes = Vec::from_iter(HookCopy::at(&binary, env).map(|_| {
        phrase!(
            "Hooks run a copy of rethread, {shown}, which outlives this package. A newer rethread \
             updates it.",
            "Os hooks executam uma cópia do rethread, {shown}, que sobrevive a este pacote. Um \
             rethread mais novo a atualiza."
        )
    }));
    if executable::on_path(env).is_none() {
        notes.push(phrase!(
            "rethread is not installed on PATH, so agents are told to run it as {shown}. You can too.",
            "O rethread não está instalado no PATH, então os agentes o executam como {shown}. Você também pode."
        ));
    }
    Ok(notes)
}

/// What becomes of the copy if `plan` is applied; nothing if there is no copy.
pub fn note_on_unwiring(env: &Env, plan: &[HostWiring]) -> Option<Phrase> {
    let copy = existing(env)?;
    let (folder, staying) = (copy.folder.display(), callers_after(&copy, plan));
    let files = Vec::from_iter(staying.iter().map(|file| file.display().to_string())).join(", ");
    Some(match staying.is_empty() {
        true => phrase!(
            "Nothing else uses the copy of rethread in {folder}, so it goes too.",
            "Nada mais usa a cópia do rethread em {folder}, então ela também é removida."
        ),
        false => phrase!(
            "The copy of rethread in {folder} stays for {files}. If those are gone for good, delete that folder.",
            "A cópia do rethread em {folder} permanece para {files}. Se eles não existem mais, apague essa pasta."
        ),
    })
}

/// Says so if the copy is left over although nothing names it.
pub fn note_on_leftover(env: &Env) -> Option<Phrase> {
    let copy = existing(env).filter(|copy| callers_after(copy, &[]).is_empty())?;
    let folder = copy.folder.display();
    Some(phrase!(
        "{folder} could not be removed. Close your agents, then delete it.",
        "Não foi possível remover {folder}. Feche os seus agentes e depois apague a pasta."
    ))
}

fn existing(env: &Env) -> Option<HookCopy> {
    HookCopy::of(env).filter(|copy| copy.folder.exists())
}

/// A file that cannot be read counts: its project may have moved, with hooks that still run the copy.
fn callers_after(copy: &HookCopy, plan: &[HostWiring]) -> Vec<PathBuf> {
    copy.callers().into_iter().filter(|file| will_name_copy(file, plan) != Some(false)).collect()
}

fn will_name_copy(file: &Path, plan: &[HostWiring]) -> Option<bool> {
    match edits(plan).find(|edit| edit.path == file) {
        Some(edit) => Some(edit.content.as_deref().is_some_and(HookCopy::is_named_in)),
        None => fs::read(file).ok().map(|content| HookCopy::is_named_in(&content)),
    }
}

fn edits(plan: &[HostWiring]) -> impl Iterator<Item = &FileEdit> {
    plan.iter().flat_map(|wiring| &wiring.edits)
}
