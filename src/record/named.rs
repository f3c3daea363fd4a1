//! What a call names besides the files that it is known to write: files anywhere in a script's
//! text, and other repositories. Only a hook can find these, as it runs beside the files.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::translate::is_host_note;
use crate::git::Repo;
use crate::model::event::{Call, WriteKind, Written};
use crate::model::path::ProjectPath;
use crate::model::text::Text;
use crate::shell;
use crate::system::files::{Stamp, inside, resolve};
use crate::system::mode;

/// The agent waits while these are looked for and read, so there are limits.
const MOST_WORDS: usize = 256;
const MOST_FOLDERS: usize = 4;
const MOST_FILES: usize = 32;
const LARGEST_FILE: u64 = 256 * 1024;

/// The path from `root` to `path`, if that lies in another repository or worktree, and the path to
/// that repository's root.
pub(super) fn in_other_repo(root: &Path, path: &Path) -> Option<(ProjectPath, ProjectPath)> {
    let path = resolve(path);
    let (own, other) = (Repo::discover(root), Repo::discover(&path));
    let is_sibling = other.store_folder() == own.store_folder();
    // A repository around the project, or in a hidden folder, holds the user's settings and tools.
    let is_unrelated =
        !is_sibling && (root.starts_with(&other.root) || is_host_note(root, &other.root));
    if !other.has_git() || other == own || is_unrelated {
        return None;
    }
    let repo = ProjectPath::between(root, &other.root)?;
    Some((repo.join(&inside(&other.root, &path)?).cleaned(), repo))
}

/// Fills in the other repositories that `call` writes in or runs in.
pub(super) fn add_repos(call: &mut Call, root: &Path) {
    let folders = call.writes.iter().map(|it| it.path.folder()).chain([call.folder.clone()]);
    for folder in BTreeSet::from_iter(folders.filter(|it| !it.is_empty())) {
        add_repo(call, root, &folder.under(root));
    }
}

fn add_repo(call: &mut Call, root: &Path, path: &Path) -> Option<ProjectPath> {
    let (path, repo) = in_other_repo(root, path)?;
    if !call.repos.contains(&repo) {
        call.repos.push(repo);
    }
    Some(path)
}

/// Fills in what `command`, which runs in `cwd`, mentions.
pub(super) fn add_mentioned(call: &mut Call, command: &str, root: &Path, cwd: &Path) {
    let mut known = BTreeSet::new();
    let mut words = Vec::from_iter(shell::mentions(command).filter(|word| known.insert(*word)));
    // A word with no dot or slash is seldom a file's name, so it is the first to be left out.
    if words.len() > MOST_WORDS {
        words.sort_by_key(|word| !word.contains(['.', '/']));
    }
    let (mut folders, mut names) = (vec![cwd.to_owned()], Vec::new());
    for word in words.iter().take(MOST_WORDS) {
        let candidates: Vec<PathBuf> = folders.iter().map(|folder| folder.join(word)).collect();
        let found = candidates.into_iter().find_map(|path| Some((Stamp::of(&path)?, path)));
        let Some((stamp, path)) = found else {
            names.extend(word.contains(['.', '/']).then_some(*word));
            continue;
        };
        let is_folder = path.is_dir();
        // A program that is run by its path is no sign of work where it is installed.
        let is_tool = !is_folder && mode::is_executable(stamp.mode) && !path.starts_with(root);
        let in_project =
            (!is_tool).then(|| add_repo(call, root, &path).or_else(|| inside(root, &path)));
        let Some(in_project) = in_project.flatten() else { continue };
        if is_folder {
            folders.extend((folders.len() < MOST_FOLDERS).then_some(path));
            continue;
        }
        names.insert(0, word);
        let is_new = call.writes.iter().chain(&call.named).all(|it| it.path != in_project);
        let has_room = stamp.bytes <= LARGEST_FILE && call.named.len() < MOST_FILES;
        if call.traits.runs_scripts && is_new && has_room {
            call.named.push(Written::unseen(in_project, WriteKind::Edit));
        }
    }
    if call.traits.runs_scripts && command.len() > Text::SHORT {
        let lost = names.iter().filter(|name| !call.label.contains(**name)).take(2 * MOST_FILES);
        call.mentions =
            Text::long(&Vec::from_iter(lost.map(|name| format!("\"{name}\""))).join(" "));
    }
}
