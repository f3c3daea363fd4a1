//! Wiring hosts to call us, and taking that out again.

use std::path::{Path, PathBuf};

use super::copy;
use crate::hosts::{self, HOSTS, Host, Wiring};
use crate::load;
use crate::model::error::{Error, ErrorKind, Result};
use crate::model::phrase::Phrase;
use crate::phrase;
use crate::record::Reach;
use crate::system::executable::{lasting_binary, own_binary};
use crate::system::files::{FileEdit, inside, read_text, remove_empty_folders};
use crate::workspace::Workspace;

/// Marks the line after it in git's exclude file as ours.
const EXCLUDE_MARK: &str = "# rethread";

#[derive(Clone, Debug, Default)]
pub struct WiringRequest {
    /// None means every host that is installed.
    pub hosts: Vec<String>,
    pub user_wide: bool,
}

/// What wiring or unwiring one host takes.
pub struct HostWiring {
    pub host: &'static Host,
    pub edits: Vec<FileEdit>,
    pub steps_left: Vec<Phrase>,
}

/// Works out the edits that `init` would make. One settings file that cannot be parsed fails the
/// whole plan.
pub fn plan_wiring(workspace: &Workspace, request: &WiringRequest) -> Result<Vec<HostWiring>> {
    let mut hosts = named_hosts(request)?;
    if hosts.is_empty() {
        hosts.extend(HOSTS.iter().filter(|host| host.is_on_path(&workspace.env)));
    }
    if hosts.is_empty() {
        hosts.extend(HOSTS.first());
    }
    let binary = lasting_binary(&workspace.env)?;
    let plan = |host: &'static Host| {
        let wired = host.wire(&wiring_of(workspace, &binary, request)).map_err(|mut error| {
            let others = phrase!(
                "To wire only other agents, name each with --host.",
                "Para conectar só outros agentes, indique cada um com --host."
            );
            let hint = error.hint.take().map_or(others.clone(), |hint| hint.then(&others));
            error.hint(hint)
        })?;
        Ok(HostWiring { host, edits: wired.edits, steps_left: wired.steps_left })
    };
    hosts.into_iter().map(plan).collect()
}

pub fn plan_unwiring(workspace: &Workspace, request: &WiringRequest) -> Result<Vec<HostWiring>> {
    let hosts = Some(named_hosts(request)?)
        .filter(|hosts| !hosts.is_empty())
        .unwrap_or_else(|| HOSTS.to_vec());
    let binary = own_binary(&workspace.env)?;
    let plan = |host: &'static Host| {
        let edits = match host.unwire(&wiring_of(workspace, &binary, request)) {
            Err(error) if request.hosts.is_empty() && is_about_a_strangers_file(&error) => {
                Vec::new()
            }
            edits => edits?,
        };
        Ok(HostWiring { host, edits, steps_left: Vec::new() })
    };
    hosts.into_iter().map(plan).collect()
}

/// A damaged file that never names us holds nothing to take out.
fn is_about_a_strangers_file(error: &Error) -> bool {
    let ErrorKind::Malformed { path, .. } = &error.kind else { return false };
    read_text(path).is_ok_and(|text| text.is_some_and(|text| !text.contains("rethread")))
}

pub fn wire(workspace: &Workspace, plan: &[HostWiring], request: &WiringRequest) -> Result<()> {
    copy::provide(&wiring_of(workspace, &lasting_binary(&workspace.env)?, request), plan)?;
    if request.user_wide {
        return apply_wiring(workspace, plan);
    }
    workspace.store.create()?;
    apply_wiring(workspace, plan)?;
    plan.iter().try_for_each(|wiring| workspace.store.set_flag(wiring.host.name(), true))?;
    // Work that was cut off before today is offered and guarded from the next session on.
    load::board(workspace, Reach::Everything).map(drop)
}

/// Takes our entries out of the hosts' settings. The user's tasks stay.
pub fn unwire(workspace: &Workspace, plan: &[HostWiring], request: &WiringRequest) -> Result<()> {
    apply_wiring(workspace, plan)?;
    let mut opted_in = plan.iter().filter(|_| !request.user_wide);
    opted_in.try_for_each(|wiring| workspace.store.set_flag(wiring.host.name(), false))
}

fn wiring_of<'a>(
    workspace: &'a Workspace,
    binary: &'a Path,
    request: &WiringRequest,
) -> Wiring<'a> {
    Wiring { root: &workspace.repo.root, binary, user_wide: request.user_wide, env: &workspace.env }
}

/// Files that we make hold this machine's paths, so git is told to leave them out.
fn apply_wiring(workspace: &Workspace, plan: &[HostWiring]) -> Result<()> {
    let exclude_file = workspace.repo.exclude_file();
    let before = exclude_file.as_deref().map(read_text).transpose()?.flatten().unwrap_or_default();
    let mut excluded = before.clone();
    for edit in plan.iter().flat_map(|wiring| &wiring.edits) {
        let Some(path) = inside(&workspace.repo.root, &edit.path) else { continue };
        let entry = format!("{EXCLUDE_MARK}\n/{path}\n");
        if edit.content.is_none() {
            excluded = excluded.replace(&entry, "");
        } else if !edit.path.exists() && !workspace.repo.is_ignored(&path) {
            let line_end = if excluded.is_empty() || excluded.ends_with('\n') { "" } else { "\n" };
            excluded.extend([line_end, &entry]);
        }
    }
    // The exclude file is written first. After a kill, a settings file that already exists would be
    // taken for the user's, and never be excluded.
    if let Some(path) = exclude_file.filter(|_| excluded != before) {
        workspace.store.apply(&[FileEdit::write(path, excluded)])?;
    }
    for wiring in plan {
        workspace.store.apply(&wiring.edits)?;
        for FileEdit { path, .. } in wiring.edits.iter().filter(|edit| edit.content.is_none()) {
            // The user's settings may lie outside the home, in a folder that is theirs.
            let mut tops =
                [Some(workspace.repo.root.clone()), workspace.env.home()].into_iter().flatten();
            let top = tops.find(|top| path.starts_with(top));
            remove_empty_folders(path, &top.unwrap_or_else(|| nearest_users_folder(path)));
        }
    }
    copy::release(&workspace.env, plan)
}

fn named_hosts(request: &WiringRequest) -> Result<Vec<&'static Host>> {
    request.hosts.iter().map(|name| hosts::find(name)).collect()
}

/// The nearest folder above `file` that is not in one named after us.
fn nearest_users_folder(file: &Path) -> PathBuf {
    let ours = file.ancestors().skip(1).take(2).find(|folder| folder.ends_with("rethread"));
    ours.unwrap_or(file).parent().unwrap_or(file).to_owned()
}
