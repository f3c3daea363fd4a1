//! Finishing a task: verify, summarise, commit if asked, and only then retire the capsule.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;

use super::commit::commit_message;
use super::demands::demands;
use crate::model::capsule::Capsule;
use crate::model::error::{Error, ErrorKind, Result};
use crate::model::event::Act;
use crate::model::file_history::Ownership;
use crate::model::id::TaskId;
use crate::model::outline::{Completion, Evidence, Update};
use crate::model::phrase::Phrase;
use crate::model::task::{CheckRun, NoteKind};
use crate::model::text::{Text, one_line};
use crate::phrase;
use crate::resume::project::about;
use crate::resume::{Board, Drift, Project};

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
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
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
        let names_files = self.wants_commit(capsule, request) || !request.include.is_empty();
        let drift = if names_files { self.ground(board, capsule) } else { Drift::default() };
        let commit = self.plan_commit(board, capsule, &drift, request)?;
        let commands = demands(capsule).into_iter().map(|demand| Text::long(demand.command));
        // We run nothing on an agent's call, so there is nothing to agree to.
        let needs_consent =
            |command: &Text| !self.is_asked_by_agent() && !board.ledger.allowed.contains(command);
        Ok(FinishPlan { commands: commands.filter(needs_consent).collect(), mixed: commit.mixed })
    }

    pub fn finish(&self, name: &str, request: &Finish) -> Result<Finished> {
        let board = self.board()?;
        self.finish_loaded(&board, &*self.find(&board, name)?, request)
    }

    /// As [`finish`](Self::finish), for a caller that has the task. It is refused if the task has
    /// been worked on since.
    pub fn finish_loaded(
        &self,
        board: &Board,
        capsule: &Capsule,
        request: &Finish,
    ) -> Result<Finished> {
        self.leave_to_supervisor(board, capsule, request.summary.as_deref())?;
        let plan = self.plan_finish(board, capsule, request)?;
        self.require_consent(&plan, request)?;
        for command in plan.commands {
            self.record_act(board, &capsule.task, Act::Allowed { command })?;
        }
        // Checks and the user's git hooks may take long, so no lock is held that a hook could wait for.
        let _one_at_a_time = self.store.lock_named("finish")?;
        let evidence = self.prove_done(board, capsule)?;
        self.conclude(capsule, request, &plan.mixed, evidence)
    }

    /// Retires a task that `evidence` has proven done as it stood in `proven`. `mixed` are the
    /// files with others' edits that the user was shown.
    pub(crate) fn conclude(
        &self,
        proven: &Capsule,
        request: &Finish,
        mixed: &[String],
        evidence: Vec<Evidence>,
    ) -> Result<Finished> {
        let seen = proven.task.work();
        let board = self.board()?;
        let capsule = self.find(&board, proven.task.id.as_str())?;
        self.refuse_if_not_free(&board, &capsule, false)?;
        let (task, tree, drift) =
            (&capsule.task, self.tree_of(&capsule.task), self.ground(&board, &capsule));
        if task.work() != seen {
            let message = phrase!(
                "a session worked on the task while it was being checked",
                "uma sessão trabalhou na tarefa enquanto ela era verificada"
            );
            return Err(Error::new(ErrorKind::Unverified, message)
                .hint(phrase!("Run it again.", "Execute de novo.")));
        }
        // Consent covers the files that the user was shown, and none that has become mixed since.
        let agreed = if request.leave_mixed { &[] } else { mixed };
        let plan = self.plan_commit(&board, &capsule, &drift, request)?.taking(agreed);
        if request.commit == Some(true)
            && plan.files.is_empty()
            && !plan.left_out.is_empty()
            && !request.leave_mixed
        {
            return Err(plan.nothing_certain());
        }
        let completion = completion(&capsule, &drift, request, evidence);
        let theirs = self.lock_state_files(&board)?;
        let writing = self.writing(&board, &capsule, Update::Done(&completion))?;
        let swaps = self.swaps_for(&tree, &writing.edits)?;
        let insured = (!swaps.is_empty()).then(|| self.insure(&board, task, &swaps)).transpose()?;
        let write_and_commit = || {
            self.store.apply(&writing.edits)?;
            // The user's git hooks may take longer than the format's own writers wait.
            drop(theirs);
            // Git knows nothing of a state file that was never committed and is now removed.
            let (state_files, work) = (swaps.iter().map(|swap| &swap.path), plan.files.iter());
            let work = work.filter(|path| swaps.iter().all(|swap| swap.path != **path));
            let state_files = state_files.filter(|path| tree.is_uncommitted(path).unwrap_or(false));
            let paths: Vec<_> = work.chain(state_files).cloned().collect();
            let message = writing
                .commit_message
                .clone()
                .unwrap_or_else(|| commit_message(&completion.summary));
            if !plan.is_wanted || paths.is_empty() {
                return Ok(None);
            }
            tree.commit(&paths, &message).map_err(|error| {
                error.hint(phrase!(
                    "The task stays open. Mend that and run this again, or finish with --no-commit.",
                    "A tarefa continua aberta. Corrija isso e execute de novo, ou conclua com --no-commit."
                ))
            })
        };
        // A format would take the task for done as soon as its files say so.
        let commit = write_and_commit()
            .or_else(|error| self.put_back(&board, task, &swaps).and(Err(error)))?;

        let done =
            Act::Done { completion: Box::new(completion.clone()), commit: commit.clone(), seen };
        let mut events = Vec::from_iter(Self::link(&capsule));
        events.push(about(&task.id, done));
        events.extend(insured.as_ref().map(|_| about(&task.id, Act::Applied)));
        self.record(&board, task, events)?;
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
}

fn completion(
    capsule: &Capsule,
    drift: &Drift,
    request: &Finish,
    mut evidence: Vec<Evidence>,
) -> Completion {
    let task = &capsule.task;
    let notes = |kind| task.notes(kind).map(|note| Text::long(&note.text)).collect();
    // A failure that does not hold the task back is still no secret.
    let is_current = |run: &CheckRun| run.seq > task.last_edit && !drift.touches_files();
    let has_own = !evidence.is_empty();
    let telling =
        task.checks.iter().filter(|run| run.passed == Some(false) || !has_own && is_current(run));
    evidence.extend(telling.filter_map(|run| {
        let command = run.check.command.clone();
        Some(Evidence { command, exit: run.exit, passed: run.passed?, millis: None })
    }));
    // An agent may copy the brief's `<what you did>` as it stands.
    let is_blank =
        |it: &Text| it.is_empty() || it.starts_with('<') && it.find('>') == Some(it.len() - 1);
    let given = request.summary.as_deref().map(Text::long).filter(|summary| !is_blank(summary));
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
