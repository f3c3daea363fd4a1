//! What only an agent under a supervisor is told.

use super::MARK;
use super::section::Section;
use crate::model::id::TaskId;
use crate::model::run::{Attempt, Ending};
use crate::model::task::Task;

pub(super) fn attempts(section: &mut Section, task: &Task) {
    let line = |(index, attempt): (usize, &Attempt)| {
        let (number, host) = (index + 1, &attempt.host);
        let Some(ending) = attempt.ending else {
            return format!("Attempt {number} in {host} was cut off when its supervisor died.");
        };
        let verdict = if ending == Ending::Finished { ", but the task was not done" } else { "" };
        let effect = if attempt.changed { "" } else { " It changed no file." };
        format!("Attempt {number} in {host} {}{verdict}.{effect}", ending.account())
    };
    section.list(task.runs.attempts.iter().enumerate().rev().map(line));
}

pub(super) fn finishing(section: &mut Section, command: &str, id: &TaskId) {
    section.item(
        "Nobody is watching this run. When the work is complete, end your turn with a short summary: \
         a supervisor then runs the checks itself and finishes the task.",
    );
    section.item(format!(
        "If you need the user's approval or answer, do not guess: run `{command} save {id} --objective \
         \"<the goal>\" --next \"<the next step>\" --ask \"<the question>\"` and end your turn."
    ));
}

pub fn save_request(id: &TaskId, command: &str) -> String {
    format!(
        "{MARK} Your context is nearly full, and a fresh session will take over. Start nothing new. Run \
         `{command} save {id} --objective \"<the goal>\" --next \"<the next step>\"`, with a `--done`, \
         `--decision` or `--rejected` for each thing that your successor must know, or use rethread's \
         save tool. Then end your turn."
    )
}
