//! Finishing a task: verify, summarise, commit if asked, and only then retire the capsule.

use std::path::PathBuf;

use serde::Serialize;

use super::project::about;
use super::{ArtifactState, Board, Drift, Project, TaskFile};
use crate::model::capsule::Capsule;
use crate::model::error::{Error, ErrorKind, Result};
use crate::model::event::Act;
use crate::model::id::{BlobId, TaskId};
use crate::model::outline::{Completion, Evidence, Update};
use crate::model::phrase::Phrase;
use crate::model::task::{CheckRun, NoteKind, Ownership};
use crate::model::text::{Text, one_line};
use crate::model::version::Version;
use crate::phrase;
use crate::repo::Repo;
use crate::system::files::FileEdit;

#[derive(Clone, Debug, Default)]
pub struct Finish {
    pub summary: Option<String>,
    /// None leaves it to the task's format; without one, nothing is committed.
    pub commit: Option<bool>,
    /// Uncertain files that the user says are the task's.
    pub include: Vec<PathBuf>,
    /// The user has agreed to what [`FinishPlan`] lists. An agent's word for that is not taken.
    pub consent: bool,
    /// The user would rather commit without the files that also hold their own edits.
    pub leave_mixed: bool,
}

/// What finishing needs the user's consent for.
#[derive(Clone, Debug, Default)]
pub struct FinishPlan {
    /// Verify commands that the user did not type, and has not yet agreed to.
    pub commands: Vec<Text>,
    /// Files to commit that also hold edits which are not the task's.
    pub mixed: Vec<String>,
    files: Vec<String>,
    left_out: Vec<String>,
    commits: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct Finished {
    pub task: TaskId,
    #[serde(flatten)]
    pub completion: Completion,
    pub commit: Option<String>,
    /// Changed files that the commit did not take, as they are not certainly the task's alone.
    pub left_out: Vec<String>,
    pub notice: Option<Phrase>,
}

impl Project {
    /// Changes nothing.
    pub fn plan_finish(
        &self,
        board: &Board,
        capsule: &Capsule,
        request: &Finish,
    ) -> Result<FinishPlan> {
        self.refuse_if_not_free(board, capsule, false)?;
        if let Some(open) = capsule.task.open_approvals().next() {
            let (id, ask) = (capsule.id(), one_line(&open.ask, 200));
            let message = phrase!(
                "task {id} still waits for the user's approval: {ask}",
                "a tarefa {id} ainda aguarda a aprovação do usuário: {ask}"
            );
            let hint = phrase!(
                "The user answers it with `rethread approve {id}`, or with --deny.",
                "O usuário responde com `rethread approve {id}`, ou com --deny."
            );
            return Err(Error::new(ErrorKind::NeedsConsent, message).hint(hint));
        }
        self.plan_with(board, capsule, &self.ground(board, capsule), request)
    }

    fn plan_with(
        &self,
        board: &Board,
        capsule: &Capsule,
        drift: &Drift,
        request: &Finish,
    ) -> Result<FinishPlan> {
        let tree = self.tree_of(&capsule.task);
        if request.commit == Some(true) && !tree.has_git() {
            return Err(Error::new(
                ErrorKind::Refused,
                phrase!(
                    "there is no git repository to commit to",
                    "não há repositório git para o commit"
                ),
            ));
        }
        let by_default =
            capsule.outline.as_ref().is_some_and(|it| it.commits_by_default) && tree.has_git();
        let mut plan =
            FinishPlan { commits: request.commit.unwrap_or(by_default), ..FinishPlan::default() };
        if !self.is_asked_by_agent() {
            let commands = capsule.verify_commands().into_iter().map(Text::long);
            plan.commands =
                commands.filter(|command| !board.ledger.allowed.contains(command)).collect();
        }
        let included = self.included(&request.include, &drift.files)?;
        for file in drift.files.iter().filter(|file| file.uncommitted && plan.commits) {
            let list = match file.ownership == Ownership::Ours && !file.state.is_drift() {
                _ if included.contains(&file.path) => &mut plan.files,
                true if self.holds_others_edits(&tree, capsule, drift, file) => &mut plan.mixed,
                true => &mut plan.files,
                false => &mut plan.left_out,
            };
            list.push(file.path.clone());
        }
        Ok(plan)
    }

    /// Whether the file was already edited when the task first changed it, or was edited in between.
    fn holds_others_edits(
        &self,
        tree: &Repo,
        capsule: &Capsule,
        drift: &Drift,
        file: &TaskFile,
    ) -> bool {
        let revisions = &file.record.revisions;
        let Some((origin, _)) = revisions.first().map(|first| self.origin(tree, &file.path, first))
        else {
            return true;
        };
        let is_as_in = |commit: &String| match tree.file_in(commit, &file.path) {
            Ok(Some((_, content))) => origin.blob() == Some(&BlobId::of(&content)),
            _ => false,
        };
        let mut commits = drift.now.commit.iter().chain(&capsule.task.base_commit);
        let was_clean = origin == Version::Absent || commits.any(is_as_in);
        !was_clean || revisions.iter().any(|revision| revision.after_others)
    }

    pub fn finish(&self, name: &str, request: &Finish) -> Result<Finished> {
        let board = self.board()?;
        let capsule = self.find(&board, name)?;
        let plan = self.plan_finish(&board, &capsule, request)?;
        self.require_consent(&plan, request)?;
        for command in plan.commands {
            self.record_act(&board, &capsule.task, Act::Allowed { command })?;
        }
        // Checks and the user's git hooks may take long, so no lock is held that a hook could wait for.
        let _one_at_a_time = self.store.lock_named("finish")?;
        let evidence = self.prove_done(&board, &capsule)?;
        let seen = capsule.task.work();

        let board = self.board()?;
        let capsule = self.find(&board, name)?;
        self.refuse_if_not_free(&board, &capsule, false)?;
        let (task, tree, drift) =
            (&capsule.task, self.tree_of(&capsule.task), self.ground(&board, &capsule));
        let mut plan = self.plan_with(&board, &capsule, &drift, request)?;
        if request.leave_mixed { &mut plan.left_out } else { &mut plan.files }
            .append(&mut plan.mixed);
        let completion = completion(&capsule, &drift, request, evidence);
        let writing = self.writing(&board, &capsule, Update::Done(&completion))?;
        let swaps = self.swaps_for(&tree, &writing.edits)?;
        let write_and_commit = || {
            writing.edits.iter().try_for_each(FileEdit::apply)?;
            let state_files = swaps
                .iter()
                .map(|swap| &swap.path)
                .filter(|path| tree.is_uncommitted(path).unwrap_or(false));
            let paths: Vec<_> = plan.files.iter().chain(state_files).cloned().collect();
            let message = writing
                .commit_message
                .clone()
                .unwrap_or_else(|| commit_message(&completion.summary));
            if plan.commits && !paths.is_empty() { tree.commit(&paths, &message) } else { Ok(None) }
        };
        // A format would take the task for done as soon as its summary is there.
        let commit =
            write_and_commit().or_else(|error| self.put_back(&tree, &swaps).and(Err(error)))?;
        writing.retirements.iter().try_for_each(FileEdit::apply)?;

        let done =
            Act::Done { completion: Box::new(completion.clone()), commit: commit.clone(), seen };
        self.record(
            &board,
            task,
            Self::link(&capsule).into_iter().chain([about(&task.id, done)]).collect(),
        )?;
        self.release_sessions(&board, task)?;
        Ok(Finished {
            task: capsule.id().clone(),
            completion,
            commit,
            left_out: plan.left_out,
            notice: writing.notice,
        })
    }

    fn require_consent(&self, plan: &FinishPlan, request: &Finish) -> Result<()> {
        let refuse = |message, hint| Err(Error::new(ErrorKind::NeedsConsent, message).hint(hint));
        let list = |items: &mut dyn Iterator<Item = &str>| {
            items.map(|it| format!("`{}`", one_line(it, 300))).collect::<Vec<_>>().join(", ")
        };
        if request.consent && !self.is_asked_by_agent() {
            return Ok(());
        }
        if !plan.commands.is_empty() {
            let commands = list(&mut plan.commands.iter().map(|it| &**it));
            return refuse(
                phrase!(
                    "you did not type these checks, so running them needs your consent: {commands}",
                    "você não digitou estas verificações, então executá-las exige seu consentimento: {commands}"
                ),
                phrase!(
                    "Run this in a terminal, or add --yes.",
                    "Execute em um terminal, ou acrescente --yes."
                ),
            );
        }
        if !plan.mixed.is_empty() && !request.leave_mixed {
            let files = list(&mut plan.mixed.iter().map(String::as_str));
            return refuse(
                phrase!(
                    "committing these needs the user's consent, as they also hold edits that are not the task's: {files}",
                    "o commit destes arquivos exige o consentimento do usuário, pois contêm edições que não são da tarefa: {files}"
                ),
                phrase!(
                    "The user can run this in a terminal or add --yes; --no-commit finishes without a commit.",
                    "O usuário pode executar em um terminal ou acrescentar --yes; --no-commit conclui sem commit."
                ),
            );
        }
        Ok(())
    }

    /// Whatever fails stays in the capsule for the next attempt.
    fn prove_done(&self, board: &Board, capsule: &Capsule) -> Result<Vec<Evidence>> {
        let (mut evidence, mut failures) = (Vec::new(), Vec::new());
        let drift = self.ground(board, capsule);
        for command in capsule.verify_commands() {
            let shown = one_line(command, 300);
            if self.is_asked_by_agent() {
                match self.journalled_pass(board, capsule, &drift, command)? {
                    Some(pass) => evidence.push(pass),
                    None => failures.push(phrase!(
                        "\n  run `{shown}`: it has not passed since the last edit",
                        "\n  execute `{shown}`: não passou desde a última edição"
                    )),
                }
                continue;
            }
            let (run, detail) = self.run_check(board, capsule, command)?;
            let (exit, detail) =
                (run.exit.map_or("?".to_owned(), |code| code.to_string()), one_line(&detail, 400));
            failures.extend((!run.passed).then(|| {
                phrase!(
                    "\n  `{shown}` failed (exit code {exit}): {detail}",
                    "\n  `{shown}` falhou (código de saída {exit}): {detail}"
                )
            }));
            evidence.push(run);
        }
        // A check may be what makes an expected file, so these are looked for last.
        let missing = self
            .ground(board, capsule)
            .artifacts
            .into_iter()
            .filter(|(_, it)| *it == ArtifactState::Missing);
        failures.extend(
            missing.map(|(path, _)| {
                phrase!("\n  {0} is missing", "\n  falta {0}", one_line(&path, 300))
            }),
        );
        if failures.is_empty() {
            return Ok(evidence);
        }
        let message = failures.iter().fold(
            phrase!("task {} is not done:", "a tarefa {} não está concluída:", capsule.id()),
            Phrase::then,
        );
        Err(Error::new(ErrorKind::Unverified, message))
    }
}

fn completion(
    capsule: &Capsule,
    drift: &Drift,
    request: &Finish,
    mut evidence: Vec<Evidence>,
) -> Completion {
    let task = &capsule.task;
    let notes = |kind| task.notes(kind).map(|note| Text::long(&note.text)).collect();
    if evidence.is_empty() {
        let current =
            task.checks.iter().filter(|run| run.seq > task.last_edit && !drift.touches_files());
        let seen = |run: &CheckRun| {
            Some(Evidence {
                command: run.check.command.clone(),
                exit: run.exit,
                passed: run.passed?,
                millis: None,
            })
        };
        evidence = current.filter_map(seen).collect();
    }
    let given = request.summary.as_deref().map(Text::long).filter(|summary| !summary.is_empty());
    Completion {
        summary: given.or_else(|| capsule.objective().map(|it| Text::long(it))).unwrap_or_default(),
        done: notes(NoteKind::Done),
        decisions: notes(NoteKind::Decision),
        files: drift
            .files
            .iter()
            .filter(|file| file.ownership == Ownership::Ours)
            .map(|it| it.path.clone())
            .collect(),
        evidence,
    }
}

/// The summary's first line is the subject; a summary that does not fit there is the body too.
fn commit_message(summary: &str) -> String {
    let subject = one_line(summary.lines().next().unwrap_or("Finish the task"), 72);
    if subject == summary || summary.is_empty() {
        subject
    } else {
        format!("{subject}\n\n{}", summary.replace('\0', ""))
    }
}
