//! What a finished task's commit holds: the task's own files, and nobody else's edits.

use super::Finish;
use crate::actions::restart::included_paths;
use crate::git::Repo;
use crate::load::{self, Board, Drift, Span, TaskFile};
use crate::model::capsule::Capsule;
use crate::model::error::{Error, ErrorKind, Result};
use crate::model::file_history::{FileRecord, Ownership};
use crate::model::id::BlobId;
use crate::model::path::ProjectPath;
use crate::model::text::one_line;
use crate::model::version::Version;
use crate::phrase;
use crate::store::Store;
use crate::workspace::Workspace;

#[derive(Default)]
pub(crate) struct CommitPlan {
    pub is_wanted: bool,
    pub files: Vec<ProjectPath>,
    /// These also hold the user's edits, so the user decides.
    pub mixed: Vec<ProjectPath>,
    pub left_out: Vec<ProjectPath>,
}

impl CommitPlan {
    pub fn nothing_certain(&self) -> Error {
        let files = one_line(&self.left_out.join(", "), 600);
        let message = phrase!(
            "nothing can be committed, as these may not be the task's alone: {files}",
            "nada pode entrar no commit, pois estes talvez não sejam só da tarefa: {files}"
        );
        Error::new(ErrorKind::Refused, message).hint(phrase!(
            "The task stays open. Add each with --include, or finish with --no-commit.",
            "A tarefa continua aberta. Inclua cada um com --include, ou conclua com --no-commit."
        ))
    }

    /// Takes the mixed files that are `agreed`, and leaves out the others.
    pub fn taking(mut self, agreed: &[ProjectPath]) -> Self {
        for path in self.mixed.drain(..) {
            if agreed.contains(&path) { &mut self.files } else { &mut self.left_out }.push(path);
        }
        self
    }
}

pub(crate) fn wants_commit(repo: &Repo, capsule: &Capsule, request: &Finish) -> bool {
    let by_format = capsule.outline.as_ref().is_some_and(|it| it.commits_by_default);
    request.commit.unwrap_or(by_format && repo.has_git())
}

pub(crate) fn plan_commit(
    workspace: &Workspace,
    board: &Board,
    capsule: &Capsule,
    drift: &Drift,
    request: &Finish,
) -> Result<CommitPlan> {
    let tree = workspace.tree_of(&capsule.task);
    if request.commit == Some(true) && !tree.has_git() {
        let message = phrase!(
            "there is no git repository to commit to",
            "não há repositório git para o commit"
        );
        return Err(Error::new(ErrorKind::Refused, message).hint(phrase!(
            "Leave out --commit, or run `git init` first.",
            "Tire --commit, ou rode `git init` antes."
        )));
    }
    let is_wanted = wants_commit(&workspace.repo, capsule, request);
    let mut plan = CommitPlan { is_wanted, ..CommitPlan::default() };
    let included = included_paths(workspace, &request.include, &drift.files)?;
    for file in drift.files.iter().filter(|file| file.uncommitted && is_wanted) {
        let is_included = included.contains(&file.path);
        let is_certain = file.ownership == Ownership::Ours && !file.state.is_drift();
        let neighbours: Vec<_> = board.other_writers(capsule, &file.path).collect();
        let records: Vec<_> = neighbours.iter().map(|(_, record)| *record).collect();
        let is_alone = !file.state.is_drift()
            && is_all_ours(&workspace.store, &tree, capsule, drift, file, &records);
        let is_shared = neighbours.iter().any(|(other, _)| !other.state().is_closed());
        let list = match () {
            () if is_included && !workspace.is_asked_by_agent() => &mut plan.files,
            () if !is_included && !is_certain => &mut plan.left_out,
            () if is_alone => &mut plan.files,
            // A plain yes is about the user's own edits, not about another task's.
            () if is_shared => &mut plan.left_out,
            () => &mut plan.mixed,
        };
        list.push(file.path.clone());
    }
    Ok(plan)
}

/// Whether the file was clean when the task first changed it, and nobody else has changed it
/// in between.
fn is_all_ours(
    store: &Store,
    tree: &Repo,
    capsule: &Capsule,
    drift: &Drift,
    file: &TaskFile,
    others: &[&FileRecord],
) -> bool {
    let Some(span) = Span::of(&file.record.revisions, others).filter(|span| !span.is_shared) else {
        return false;
    };
    let origin = load::origin_of(store, tree, &file.path, &span, false).version;
    let is_as_in = |commit: &String| match tree.file_in(commit, &file.path) {
        Ok(Some((_, content))) => origin.blob() == Some(&BlobId::of(&content)),
        _ => false,
    };
    let mut commits = drift.now.commit.iter().chain(&capsule.task.base_commit);
    origin == Version::Absent || commits.any(is_as_in)
}

/// The summary's first line is the subject. One that is too long for that also opens the body.
pub(crate) fn commit_message(summary: &str) -> String {
    let summary = summary.replace('\0', "");
    let (first, rest) = summary.split_once('\n').unwrap_or((&summary, ""));
    let subject = one_line(if first.is_empty() { "Finish the task" } else { first }, 72);
    let body = if subject.ends_with('…') { &summary } else { rest };
    format!("{subject}\n\n{}", body.trim())
}
