//! Checks: which pass, which fail, and which this task broke.

use crate::model::conversation::StepEnding;
use crate::model::event::{Call, CallKind, CallResult, Outcome};
use crate::model::task::{CheckRun, Task};
use crate::model::text::Text;
use crate::model::time::Time;
use crate::shell::Check;

/// How many distinct checks a task remembers; the oldest that does not fail goes first.
const CHECKS_KEPT: usize = 100;

impl Task {
    pub(super) fn record_checks(
        &mut self,
        (seq, at): (i64, Time),
        checks: &[Check],
        result: &CallResult,
    ) {
        let alone = checks.len() == 1;
        let passed = |check: &Check| match (result.outcome, result.verdict) {
            (Outcome::Succeeded, _) if check.success_decides => Some(true),
            (Outcome::Failed, _) if check.failure_decides => Some(false),
            (_, verdict) if alone => verdict,
            _ => None,
        };
        let run = |check: &Check, passed: Option<bool>, exit| CheckRun {
            seq,
            at,
            check: check.clone(),
            passed,
            exit,
            detail: result.detail.clone(),
            broken_here: false,
        };
        for check in checks {
            let passed = passed(check);
            let exit_speaks = passed.is_some() && passed == result.exit.map(|code| code == 0);
            self.record_check(run(check, passed, result.exit.filter(|_| exit_speaks)));
        }
        // Something in a chain failed, and we cannot tell which part: the whole chain is recorded
        // as failed.
        let failed = result.outcome == Outcome::Failed || result.verdict == Some(false);
        if failed && checks.iter().all(|check| passed(check).is_none()) {
            let commands: Vec<&str> = checks.iter().map(|check| &*check.command).collect();
            let chain = Check::named(&commands.join(" && "));
            self.record_check(run(&chain, Some(false), result.exit.filter(|code| *code != 0)));
        }
        self.clear_fixed_chains();
    }

    /// Records a check that we ran ourselves.
    pub(super) fn verified(
        &mut self,
        (seq, at): (i64, Time),
        check: &Check,
        (passed, exit): (bool, Option<i32>),
        detail: &Text,
    ) {
        let (label, checks) = (check.command.clone(), vec![check.clone()]);
        let call = Call { kind: CallKind::Shell, label, checks, ..Call::default() };
        let outcome = if passed { Outcome::Succeeded } else { Outcome::Failed };
        let ending = StepEnding { outcome, exit, verdict: Some(passed), hides_exit: false };
        self.note_run((seq, at), &call, ending, detail);
        let (check, passed, detail) = (check.clone(), Some(passed), detail.clone());
        self.record_check(CheckRun { seq, at, check, passed, exit, detail, broken_here: false });
    }

    pub(super) fn record_check(&mut self, mut run: CheckRun) {
        let same =
            |other: &CheckRun| run.check.covers(&other.check) && other.check.covers(&run.check);
        match run.passed {
            Some(true) => self.checks.retain(|earlier| !run.check.covers(&earlier.check)),
            Some(false) => {
                let broken_here = self.checks.iter().any(|earlier| {
                    let passed_before_edits =
                        earlier.passed == Some(true) && earlier.seq < self.last_edit;
                    earlier.check.covers(&run.check) && (earlier.broken_here || passed_before_edits)
                });
                self.checks.retain(|earlier| !same(earlier));
                run.broken_here = broken_here;
            }
            // A run with no verdict proves nothing, but a failure stands only as the latest run.
            None => {
                let is_outdated = |earlier: &CheckRun| {
                    earlier.passed != Some(true) && run.check.covers(&earlier.check)
                };
                self.checks.retain(|earlier| !is_outdated(earlier));
                if self.checks.iter().any(same) {
                    return;
                }
            }
        }
        if self.checks.len() >= CHECKS_KEPT {
            let least_useful = self.checks.iter().position(|run| run.passed != Some(false));
            self.checks.remove(least_useful.unwrap_or(0));
        }
        self.checks.push(run);
    }

    /// A failed chain is forgotten once each of its parts has passed since.
    fn clear_fixed_chains(&mut self) {
        let is_fixed = |chain: &CheckRun| {
            chain.check.command.split(" && ").all(|part| {
                let passed_since =
                    |run: &&CheckRun| run.passed == Some(true) && run.seq > chain.seq;
                self.checks.iter().filter(passed_since).any(|run| *run.check.command == *part)
            })
        };
        if let Some(index) =
            self.checks.iter().position(|run| run.passed == Some(false) && is_fixed(run))
        {
            self.checks.remove(index);
        }
    }
}
