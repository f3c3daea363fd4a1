//! What a finished task's commit holds. It holds all of the task's work in this repository and
//! nobody else's unasked, or it is not made.

use std::cell::LazyCell;

use super::Finish;
use crate::actions::selection::Selection;
use crate::git::Repo;
use crate::load::{self, Board, Doubt, Drift, TaskFile};
use crate::model::capsule::Capsule;
use crate::model::error::{Error, ErrorKind, Result};
use crate::model::path::ProjectPath;
use crate::model::text::one_line;
use crate::record::Contents;
use crate::workspace::Workspace;
use crate::{phrase, redact};

#[derive(Default)]
pub(crate) struct CommitPlan {
    pub is_wanted: bool,
    pub files: Vec<ProjectPath>,
    /// These hold the task's work and also the user's edits, so the commit needs the user's consent.
    pub mixed: Vec<ProjectPath>,
    /// The user must say of each whether it belongs in the commit.
    pub undecided: Vec<(Doubt, Undecided)>,
    pub left_out: Vec<ProjectPath>,
}

/// What is open about a file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Undecided {
    /// Whether it is the task's at all.
    Whose,
    /// It holds the task's work, and changes that are doubtful or another task's.
    Shared,
    /// It looks like a credential. The commit can do without it.
    Credential,
}

/// Where one of the task's uncommitted files goes.
enum Verdict {
    Commit,
    LeaveOut,
    Mixed,
    Ask(Undecided),
}

impl CommitPlan {
    /// Settles what is open. `agreed` are the mixed files that the user has consented to, and
    /// `is_declined` says that the user wants none of the undecided ones.
    pub fn settle(mut self, agreed: &[ProjectPath], is_declined: bool) -> Result<Self> {
        let mut open = Vec::new();
        for path in self.mixed.drain(..) {
            if agreed.contains(&path) && !is_declined {
                self.files.push(path)
            } else {
                open.push(path.to_string())
            }
        }
        for (doubt, undecided) in self.undecided.drain(..) {
            match undecided {
                Undecided::Credential => self.left_out.push(doubt.path),
                Undecided::Whose if is_declined => self.left_out.push(doubt.path),
                _ => open.push(doubt.to_string()),
            }
        }
        if open.is_empty() {
            return Ok(self);
        }
        let files = one_line(&open.join(", "), 1200);
        let message = phrase!(
            "no commit was made, as these may hold changes that are not the task's: {files}",
            "nenhum commit foi feito, pois estes podem conter mudanças que não são da tarefa: {files}"
        );
        Err(Error::new(ErrorKind::NeedsConsent, message).hint(phrase!(
            "The task stays open. Run the same command with --include or --exclude for each file or folder, or finish with --no-commit.",
            "A tarefa continua aberta. Execute o mesmo comando com --include ou --exclude para cada arquivo ou pasta, ou conclua com --no-commit."
        )))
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
    let among = |paths| Selection::among(&drift.files, (workspace, &tree), paths);
    let (included, excluded) = (among(&request.include)?, among(&request.exclude)?);
    let judge = Judge { workspace, tree: &tree, board, capsule, included, excluded };
    if !is_wanted {
        return Ok(plan);
    }
    for file in drift.files.iter().filter(|file| file.uncommitted) {
        match judge.verdict(file) {
            Verdict::Commit => plan.files.push(file.path.clone()),
            Verdict::LeaveOut => plan.left_out.push(file.path.clone()),
            Verdict::Mixed => plan.mixed.push(file.path.clone()),
            Verdict::Ask(undecided) => {
                let mut contents = Contents::new(&workspace.store, &tree, &file.path);
                let changes = file.record.changes.iter();
                let asked = changes.filter(|it| it.is_doubtful || !file.record.has_doubt());
                let doubt = Doubt::of(&mut contents, &file.path, &Vec::from_iter(asked));
                plan.undecided.push((doubt, undecided));
            }
        }
    }
    judge.refuse_if_stashed(drift)?;
    // A submodule that the task committed in differs from what this repository records of it.
    let holds_work = |root: &&ProjectPath| drift.files.iter().any(|file| file.path.is_within(root));
    let repos: Vec<_> = drift.other_repos.iter().filter(holds_work).collect();
    plan.left_out
        .extend(tree.lines_changed(&repos).into_keys().chain(drift.unnamed.iter().cloned()));
    Ok(plan)
}

struct Judge<'a> {
    workspace: &'a Workspace,
    tree: &'a Repo,
    board: &'a Board,
    capsule: &'a Capsule,
    included: Selection,
    excluded: Selection,
}

impl Judge<'_> {
    /// Work that the task left in a stash would be missing from the commit.
    fn refuse_if_stashed(&self, drift: &Drift) -> Result<()> {
        let stashes = LazyCell::new(|| self.tree.stashed_commits());
        let is_stashed = |file: &&TaskFile| {
            let mut contents = Contents::new(&self.workspace.store, self.tree, &file.path);
            let left = &file.record.current;
            let holds_it = |commit: &String| contents.in_commit(Some(commit)).same_content(left);
            left.blob().is_some() && stashes.iter().any(holds_it)
        };
        let is_missing = |it: &&TaskFile| {
            it.state.is_drift() && !it.uncommitted && !self.excluded.holds(&it.path)
        };
        let Some(file) = drift.files.iter().filter(is_missing).find(is_stashed) else {
            return Ok(());
        };
        let path = one_line(&file.path, 200);
        let message = phrase!(
            "no commit was made, as the task's changes to {path} are in a git stash",
            "nenhum commit foi feito, pois as mudanças da tarefa em {path} estão em um stash do git"
        );
        Err(Error::new(ErrorKind::NeedsConsent, message).hint(phrase!(
            "The task stays open. Bring them back with `git stash pop`, or leave the file out with --exclude.",
            "A tarefa continua aberta. Recupere-as com `git stash pop`, ou deixe o arquivo de fora com --exclude."
        )))
    }

    fn verdict(&self, file: &TaskFile) -> Verdict {
        let (path, store) = (&file.path, &self.workspace.store);
        let all: Vec<_> = file.record.changes.iter().collect();
        let certain: Vec<_> = all.iter().copied().filter(|it| !it.is_doubtful).collect();
        let is_only = |changes| load::holds_only((store, self.tree), path, &file.live, changes);
        let (by_user, is_included) =
            (!self.workspace.is_asked_by_agent(), self.included.holds(path));
        let is_only_doubtful = file.record.has_doubt() && certain.is_empty();
        let content = Contents::new(store, self.tree, path).content(&file.live);
        let is_credential = content.is_some_and(|it| {
            file.is_new && (redact::is_credential_path(path) || redact::is_credential_content(&it))
        });
        let mut others = self.board.other_writers(self.capsule, path);
        // A check edits no source, so what changed during one is likelier the user's.
        let by_check = |all: bool| {
            let mut doubtful = file.record.changes.iter().filter(|it| it.is_doubtful);
            if all { doubtful.all(|it| it.by_check) } else { doubtful.any(|it| it.by_check) }
        };
        match () {
            () if self.tree.holding(path).0 != *self.tree => Verdict::LeaveOut,
            () if self.excluded.holds(path) && (by_user || is_only_doubtful) => Verdict::LeaveOut,
            // Naming a folder is no consent to a secret in it.
            () if is_credential && !(by_user && self.included.0.contains(path)) => {
                Verdict::Ask(Undecided::Credential)
            }
            () if is_included && by_user || is_only(&certain) => Verdict::Commit,
            () if is_included
                && (is_only_doubtful && file.is_new || !by_check(false))
                && is_only(&all) =>
            {
                Verdict::Commit
            }
            // What a test run leaves behind, such as a report, is not part of the work.
            () if is_only_doubtful && file.is_new && !all.is_empty() && by_check(true) => {
                Verdict::LeaveOut
            }
            () if is_only_doubtful => Verdict::Ask(Undecided::Whose),
            // A plain yes is about the user's own edits, not about another task's.
            () if others.any(|(other, _)| !other.state().is_closed()) => {
                Verdict::Ask(Undecided::Shared)
            }
            () if file.record.has_doubt() && is_only(&all) => Verdict::Ask(Undecided::Shared),
            () => Verdict::Mixed,
        }
    }
}

/// The summary's first line is the subject. One that is too long for that also opens the body.
pub(crate) fn commit_message(summary: &str) -> String {
    let summary = summary.replace('\0', "");
    let (first, rest) = summary.split_once('\n').unwrap_or((&summary, ""));
    let subject = one_line(if first.is_empty() { "Finish the task" } else { first }, 72);
    let body = if subject.ends_with('…') { &summary } else { rest };
    format!("{subject}\n\n{}", body.trim())
}

/// The first sentence of `objective`, or as many of its words as fit. The rest may be a long prompt
/// that the user never meant to publish.
pub(crate) fn short_subject(objective: &str) -> String {
    const CHARACTERS: usize = 60;
    let line = objective.lines().find(|line| line.contains(char::is_alphanumeric));
    let line = one_line(line.unwrap_or_default().trim_start_matches(['#', '>', ' ']), usize::MAX);
    let ends = [". ", "! ", "? ", "; ", "。"].iter().filter_map(|end| line.find(end));
    let mut subject = &line[..ends.min().unwrap_or(line.len())];
    if let Some((limit, _)) = subject.char_indices().nth(CHARACTERS) {
        let start = &subject[..limit];
        let end_at = |mark| start.rfind(mark).filter(|at| *at > limit / 3);
        subject = &start[..end_at(", ").or_else(|| end_at(" ")).unwrap_or(limit)];
    }
    subject.trim_end_matches(['.', '!', ':', ',', ' ']).to_owned()
}

#[cfg(test)]
mod tests {
    use super::short_subject;

    #[test]
    fn a_made_up_subject_is_the_start_of_the_objective() {
        for (objective, subject) in [
            ("Speed up table.search. Ask me first.", "Speed up table.search"),
            ("\n# Export rows:\n- as CSV", "Export rows"),
            (
                "Add a CSV export of the orders, which the finance team has wanted for a year",
                "Add a CSV export of the orders",
            ),
            (&"word ".repeat(40), "word ".repeat(12).trim_end()),
            (&"导".repeat(99), &"导".repeat(60)),
            ("", ""),
        ] {
            assert_eq!(short_subject(objective), subject);
        }
    }
}
