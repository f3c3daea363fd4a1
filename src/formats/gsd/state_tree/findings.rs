//! Collects the damaged and stale files that are met in reading, so that one bad file stops
//! nothing.

use super::{Entry, StateTree};
use crate::model::outline::{Outline, StaleNote};
use crate::model::phrase::Phrase;
use crate::model::status::{Problem, Trust};
use crate::model::time::Time;
use crate::phrase;

impl StateTree<'_> {
    pub(super) fn report(&self, path: &str, message: Phrase, unreadable: bool) {
        let mut problems = self.problems.borrow_mut();
        if problems.iter().all(|problem| problem.path != path) {
            problems.push(Problem { path: path.to_owned(), message, unreadable });
        }
    }

    /// For a damaged file that the user may be offered to set aside.
    pub fn unreadable(&self, path: &str, message: Phrase) {
        self.report(path, message, true);
    }

    /// For a file that must stay where it is, whatever is wrong with it.
    pub fn unusable(&self, path: &str, message: Phrase) {
        self.report(path, message, false);
    }

    pub fn malformed(&self, path: &str, line: usize, cause: &Phrase) {
        self.unreadable(path, phrase!("line {line}:", "linha {line}:").then(cause));
    }

    pub fn stale(&self, path: &str, why: &Phrase) {
        let verdict = phrase!("stale, passed over:", "obsoleto, ignorado:");
        self.report(path, verdict.then(why), false);
    }

    /// Reports a note as [`stale`](Self::stale), and keeps it for the reader to judge too.
    pub fn pass_over(&self, written: Time, note: StaleNote) {
        self.stale(&note.path, &note.why);
        let mut notes = self.stale_notes.borrow_mut();
        if notes.iter().all(|(_, known)| known.path != note.path) {
            let place = notes.partition_point(|(other, _)| *other >= written);
            notes.insert(place, (written, note));
        }
    }

    /// `outline` with the notes that have been passed over, and the conflicts that were met.
    pub fn with_findings(&self, mut outline: Outline) -> Outline {
        outline.stale_notes = self.stale_notes.borrow().iter().map(|it| it.1.clone()).collect();
        for warning in self.conflicts.borrow().values() {
            outline.trust = outline.trust.max(Trust::Partial);
            outline.warnings.push(warning.clone());
        }
        outline
    }

    /// Lowers the trust of `outline` if a plan that it rests on could not be read.
    pub fn warn_if_unreadable(&self, outline: &mut Outline, plan: Option<&Entry>) {
        let is_damaged = |plan: &&Entry| {
            self.problems.borrow().iter().any(|problem| problem.path == plan.path)
                && !self.conflicts.borrow().contains_key(&plan.path)
        };
        if let Some(Entry { path, .. }) = plan.filter(is_damaged) {
            outline.trust = Trust::Partial;
            outline.warnings.push(phrase!(
                "{path} could not be read, so expected files and checks may be missing.",
                "Não foi possível ler {path}; podem faltar arquivos esperados e verificações."
            ));
        }
    }

    pub fn into_problems(self) -> Vec<Problem> {
        self.problems.into_inner()
    }
}
