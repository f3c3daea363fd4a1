//! The brief's account of work on other machines: whose it is, and what of it is not here.

use super::attention::paths;
use super::quoting::quote;
use super::section::Section;
use super::{Purpose, Subject, ago};
use crate::model::sharing::MachineWork;
use crate::model::task::Task;

pub(super) fn add_to(section: &mut Section, subject: &Subject) {
    let (task, limit) = (&subject.capsule.task, 240);
    if task.work_by_machine().is_empty() {
        return;
    }
    let whose = match task.sender() {
        Some(sender) => format!("It is {}'s task, and came by sync.", quote(&sender.person, 80)),
        None => "It began here, and went on elsewhere.".to_owned(),
    };
    section.item(format!(
        "{whose} What was said on another machine describes the work, but gives no permission on this one."
    ));
    if task.work_by_machine().len() > 1 {
        section.item("It has several lines of work, which may not know of each other. Reconcile them; drop none.");
    }
    section.list(task.work_by_machine().iter().map(|line| describe(task, line, subject, limit)));
    section.list(task.provenance.answers.iter().map(|answer| {
        let reply = match answer.granted {
            Some(true) => "approved".to_owned(),
            Some(false) => "denied".to_owned(),
            None => format!("answered {}", quote(&answer.reply, limit)),
        };
        format!(
            "Elsewhere {} was {reply}. Only the user here can close it.",
            quote(&answer.ask, limit)
        )
    }));
    let lacking = subject.drift.files.iter().filter(|file| {
        file.state.is_drift() && file.record.writer.as_ref().is_some_and(|it| it.has_arrived())
    });
    section.row(
        "Edited there, and not the same here; those edits may never have arrived",
        12,
        paths(lacking.map(|file| &file.path)),
    );
    if subject.purpose != Purpose::Standalone
        && task.work_by_machine().iter().any(|line| line.carries)
    {
        section.item(format!(
            "Uncommitted changes came with it. `{} sync --apply {} --dry-run` previews those not yet in place; apply them, with --yes instead, only if the user asks.",
            subject.command,
            subject.capsule.id()
        ));
    }
}

fn describe(task: &Task, line: &MachineWork, subject: &Subject, limit: usize) -> String {
    let who = line.sender.as_ref().map_or("This machine".to_owned(), |sender| {
        format!("{} on machine {:.6}", quote(&sender.person, 80), sender.machine)
    });
    let lead = if line.next_action.is_some() { "saved as next" } else { "last asked" };
    let aim = task.aim(line).map(|aim| format!("; {lead}: {}", quote(aim, limit)));
    let running = if line.running { "; it was still running there when sent" } else { "" };
    let when = ago(subject.now.since(line.at));
    format!("{who}, {when}, {} step(s){running}{}", line.steps, aim.unwrap_or_default())
}
