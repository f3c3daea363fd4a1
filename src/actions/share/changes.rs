//! A task's uncommitted files: gathered to travel with it, and put in place only on request.

use std::collections::BTreeSet;

use serde::Serialize;

use crate::git::{FileKind, TreeStatus};
use crate::load::{self, Board, FileDiff, FileState};
use crate::model::error::{Error, ErrorKind, Result};
use crate::model::event::{Act, Swap};
use crate::model::file_history::FileRecord;
use crate::model::file_history::Ownership;
use crate::model::fold::UndoKind;
use crate::model::id::{BlobId, TaskId};
use crate::model::line_endings::{to_crlf, to_lf};
use crate::model::path::ProjectPath;
use crate::model::phrase::Phrase;
use crate::model::task::{NoteKind, Task};
use crate::model::version::Version;
use crate::record::Reach;
use crate::store::Copying;
use crate::sync::{self, Carried, CarriedFile, PathCheck, Withheld};
use crate::system::{mode, volume};
use crate::workspace::Workspace;
use crate::{phrase, write};

/// What applying the changes that came with a task does.
#[derive(Clone, Debug, Serialize)]
pub struct ApplyPlan {
    pub task: TaskId,
    pub files: Vec<FileDiff>,
    /// The files that are left as they are here.
    pub skipped: Vec<Withheld>,
    #[serde(skip)]
    swaps: Vec<Swap>,
}

/// The files of `task` that no commit has. Those that must stay are added to `withheld`.
pub(crate) fn gather_changes(
    workspace: &Workspace,
    board: &Board,
    task: &Task,
    status: &TreeStatus,
    withheld: &mut Vec<Withheld>,
) -> Result<Carried> {
    let (tree, mut carried) = (workspace.tree_of(task), Carried::default());
    // No hook saw the work behind a save from a terminal. Its files are taken to be those that were
    // uncommitted at the save and belong to no other task.
    let by_hand = task.provenance.saves.keys().any(|it| it.is_terminal() && !it.has_arrived())
        && task.participants.iter().all(|participant| participant.journal.has_arrived());
    let expected: BTreeSet<_> = task.notes(NoteKind::Artifact).map(|it| it.text.as_str()).collect();
    let is_the_tasks = |path: &&ProjectPath| {
        task.files
            .get(*path)
            .is_some_and(|file| !file.only_output || file.current == Version::Absent)
            || expected.contains(path.as_str())
            || by_hand
                && task.saved_files.contains(*path)
                && !board.capsules.iter().any(|other| other.task.files.contains_key(*path))
    };
    for path in status.dirty.keys().filter(is_the_tasks) {
        if task.files.get(path).is_some_and(FileRecord::has_doubt) {
            let reason = phrase!(
                "it may hold changes that are not the task's",
                "pode conter mudanças que não são da tarefa"
            );
            if withheld.iter().all(|it| it.path != *path) {
                withheld.push(Withheld { path: path.clone(), reason });
            }
            continue;
        }
        match sync::read_to_carry(&tree, path, &carried)? {
            Ok(mut file) => {
                let committed = status.head.commit.as_ref().map(|it| tree.file_in(it, path));
                let committed = committed.transpose()?.flatten();
                if !volume::HAS_EXECUTABLE_BIT {
                    file.executable = matches!(committed, Some((FileKind::Executable, _)));
                }
                let committed = committed.map(|(_, content)| content);
                let applied = applied_before(board, task, path);
                let copies = applied.iter().flatten().filter_map(|it| workspace.store.blob(it));
                let as_in_git = copies.chain(committed.clone()).filter_map(|it| to_lf(&it));
                let as_in_git = Vec::from_iter(as_in_git.filter(|_| tree.checks_out_crlf(path)));
                file.bases.push(committed.as_deref().map(BlobId::of));
                file.bases.extend(applied);
                file.bases.extend(as_in_git.iter().map(|it| Some(BlobId::of(it))));
                carried.files.push(file);
            }
            Err(_) if withheld.iter().any(|it| it.path == *path) => {}
            Err(reason) => withheld.push(Withheld { path: path.clone(), reason }),
        }
    }
    Ok(carried)
}

/// The versions of `path` that came with `task` and were put in place here.
fn applied_before(board: &Board, task: &Task, path: &ProjectPath) -> Vec<Option<BlobId>> {
    let acts = board.ledger.undoable.iter();
    let acts = acts.filter(|it| it.task == task.id && it.kind == UndoKind::Restore);
    let swaps = acts.flat_map(|act| &act.files).filter(|swap| swap.path == *path);
    swaps.map(|swap| swap.after.blob().cloned()).collect()
}

/// Previews applying the changes that came with the task `name`. This changes nothing outside the
/// store.
pub fn plan_applying(workspace: &Workspace, board: &Board, name: &str) -> Result<ApplyPlan> {
    let capsule = load::task_named(workspace, board, name)?;
    load::refuse_if_running(board, &capsule)?;
    let (task, id) = (&capsule.task, capsule.id());
    let mut lines: Vec<_> = task.work_by_machine().iter().collect();
    lines.sort_by_key(|line| std::cmp::Reverse(line.at));
    let senders = lines.iter().filter_map(|line| line.sender.as_ref());
    let read = senders.map(|it| sync::carried_for(&workspace.store, &task.id, &it.machine));
    let files: Vec<_> =
        read.collect::<Result<Vec<_>>>()?.into_iter().flatten().flat_map(|it| it.files).collect();
    if files.is_empty() {
        let message =
            phrase!("no changes came with task {id}", "nenhuma alteração veio com a tarefa {id}");
        return Err(Error::new(ErrorKind::NotFound, message).hint(phrase!(
            "Run `rethread sync --with-changes` where they were made, then `rethread sync` here.",
            "Execute `rethread sync --with-changes` onde foram feitas, e depois `rethread sync` aqui."
        )));
    }
    let mut plan = ApplyPlan { task: id.clone(), files: vec![], skipped: vec![], swaps: vec![] };
    let mut paths = BTreeSet::new();
    let tree = workspace.tree_of(task);
    let clashes = PathCheck::new(&tree.root).clashes_among(files.iter().map(|file| &file.path));
    // If two machines changed the same file, the later change wins.
    for file in files.iter().filter(|file| paths.insert(&file.path)) {
        let reason = match clashes.get(&file.path) {
            Some(clash) => Some(clash.clone()),
            None => plan_file(workspace, board, task, file, &mut plan)?,
        };
        if let Some(reason) = reason {
            plan.skipped.push(Withheld { path: file.path.clone(), reason });
        }
    }
    Ok(plan)
}

/// Adds `file` to `plan`, or says why not.
fn plan_file(
    workspace: &Workspace,
    board: &Board,
    task: &Task,
    file: &CarriedFile,
    plan: &mut ApplyPlan,
) -> Result<Option<Phrase>> {
    let (tree, path) = (workspace.tree_of(task), &file.path);
    let nests = |swap: &Swap| path.is_within(&swap.path) || swap.path.is_within(path);
    let in_the_way = || {
        plan.swaps.iter().any(nests)
            || path.under(&tree.root).ancestors().skip(1).any(|folder| folder.is_file())
    };
    if let Some(reason) =
        sync::reason_to_withhold(&tree, path).or_else(|| in_the_way().then(sync::not_a_file))
    {
        return Ok(Some(reason));
    }
    let live = workspace.store.capture(&tree.root, path, Copying::No)?;
    // Text travels with the line endings that git stores, and gets those that git writes here.
    let is_crlf_here = tree.checks_out_crlf(path);
    let converted = file.content().filter(|_| is_crlf_here).and_then(to_crlf);
    let content = converted.as_deref().or(file.content());
    let (held, wanted) = (live.blob().cloned(), content.map(BlobId::of));
    if held == wanted && matches!(live, Version::File { .. } | Version::Absent) {
        return Ok(None);
    }
    let is_edited = tree.is_uncommitted(path)?;
    let is_ours = applied_before(board, task, path).contains(&held);
    let is_base = file.bases.contains(&held)
        || tree.hash_as_in_git(path, &live).is_some_and(|it| file.bases.contains(&Some(it)));
    // A file is replaced only if we put its content there, or the change was made from that
    // content.
    if !is_ours && (!is_base || is_edited && held.is_none()) {
        return Ok(Some(match is_edited {
            true => phrase!("it has local edits", "tem edições locais"),
            false => phrase!(
                "the change was made on another version of it; check out the task's commit",
                "a alteração foi feita sobre outra versão; faça checkout do commit da tarefa"
            ),
        }));
    }
    let mode = if let Version::File { mode, .. } = live { mode } else { mode::ORDINARY };
    let mode = mode::with_executable(mode, file.executable);
    let after = match content {
        Some(content) => Version::File { blob: workspace.store.keep(content)?, mode },
        None => Version::Absent,
    };
    let Some(swap) = write::swap_to(&workspace.store, &tree, path, &after)? else {
        return Ok(Some(phrase!("no copy of it can be kept", "não é possível guardar uma cópia")));
    };
    let text = |version: &Version| {
        let content = version.blob().and_then(|id| workspace.store.blob(id)).unwrap_or_default();
        String::from_utf8(content).ok().filter(|text| !text.contains('\0'))
    };
    let state = if after == Version::Absent { FileState::Removed } else { FileState::AsLeft };
    let sides = text(&swap.before).zip(text(&after));
    plan.files.push(load::unified(path, Ownership::Ours, state, sides));
    plan.swaps.push(swap);
    Ok(None)
}

/// Puts in place the files of `plan` that are still as it found them. `undo` takes this back.
pub fn apply_shared(workspace: &Workspace, plan: &ApplyPlan) -> Result<()> {
    let (_lock, board) = write::lock_and_load(workspace, Reach::Journals)?;
    let capsule = load::task_named(workspace, &board, plan.task.as_str())?;
    write::carry_out(workspace, &board, &capsule.task, Act::Restored { files: plan.swaps.clone() })
}
