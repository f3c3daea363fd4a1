//! Whether a supervised task is done, by the checks and not by the agent's word.

use super::Assignment;
use crate::actions::{self, Finish, Finished};
use crate::load::{self, ArtifactState};
use crate::model::error::Result;
use crate::model::outline::{Completion, Evidence};
use crate::model::path::ProjectPath;
use crate::model::status::State;
use crate::model::task::Closing;
use crate::model::text::Text;
use crate::record::Reach;

#[derive(Clone, Debug, Default)]
pub struct Verdict {
    /// Each check, with its error if it failed.
    pub checks: Vec<(Evidence, Text)>,
    /// Expected files that are not there.
    pub missing: Vec<ProjectPath>,
    /// Checks that an agent added. We may not run them, and have not seen them pass.
    pub unproven: Vec<Text>,
}

impl Verdict {
    /// A check whose program the shell could not find, or could not execute.
    pub fn unrunnable(&self) -> Option<&(Evidence, Text)> {
        self.checks.iter().find(|(evidence, _)| matches!(evidence.exit, Some(126 | 127)))
    }

    pub fn has_failures(&self) -> bool {
        !self.missing.is_empty() || self.checks.iter().any(|(evidence, _)| !evidence.passed)
    }
}

impl Assignment {
    /// Runs the checks while `may_go_on`. What fails is on record for the next brief.
    pub fn verify(&self, may_go_on: impl Fn() -> bool) -> Result<Verdict> {
        let workspace = &self.workspace;
        let board = load::board(workspace, Reach::Journals)?;
        let capsule = self.capsule(&board)?;
        let mut verdict = Verdict::default();
        for command in self.checks.iter().take_while(|_| may_go_on()) {
            verdict.checks.push(actions::run_check(workspace, &board, &capsule, command)?);
        }
        // A check may be what makes an expected file, so these are looked for last.
        let drift = load::ground(workspace, &board, &capsule);
        let ran: Vec<_> = self.checks.iter().map(|command| Text::long(command)).collect();
        for command in capsule.verify_commands().into_iter().map(Text::long) {
            if !ran.contains(&command) {
                match actions::journalled_pass(workspace, &board, &capsule, &drift, &command)? {
                    Some(pass) => verdict.checks.push((pass, Text::default())),
                    None => verdict.unproven.push(command),
                }
            }
        }
        let missing = drift.artifacts.into_iter().filter(|(_, it)| *it == ArtifactState::Missing);
        verdict.missing = missing.map(|(path, _)| path).collect();
        Ok(verdict)
    }

    /// `done`, on the evidence of `verdict`.
    pub fn finish(&self, verdict: Verdict) -> Result<Finished> {
        let workspace = &self.workspace;
        let _one_at_a_time = workspace.store.lock_named("finish")?;
        let board = load::board(workspace, Reach::Journals)?;
        let capsule = self.capsule(&board)?;
        let evidence = verdict.checks.into_iter().map(|(evidence, _)| evidence).collect();
        if capsule.state() != State::Done {
            let summary = capsule.task.runs.summary.as_ref().map(Text::to_string);
            let request = Finish { summary, ..Finish::default() };
            return actions::conclude(workspace, &capsule, &request, &[], evidence);
        }
        // The agent finished it, by `done` or in its format's own files.
        let (completion, commit) = match capsule.task.closing.clone() {
            Some(Closing::Done { completion, commit }) => (*completion, commit),
            _ => {
                let summary = capsule.objective().cloned().unwrap_or_default();
                (Completion { summary, ..Completion::default() }, None)
            }
        };
        Ok(Finished {
            task: self.id.clone(),
            completion: Completion { evidence, ..completion },
            commit,
            left_out: Vec::new(),
            notice: None,
        })
    }
}
