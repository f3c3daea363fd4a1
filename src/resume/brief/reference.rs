//! The brief's account of what was done and saved, none of which is an order.

use super::page::{Page, Rest, Room, quote};
use super::sections::Subject;
use super::work::check_name;
use crate::model::event::TodoStatus;
use crate::model::task::{NoteKind, Ran};

impl Subject<'_> {
    pub(super) fn reference(&self, page: &mut Page) {
        page.section("Reference only");
        self.observed(page);
        self.noted(page);
    }

    fn observed(&self, page: &mut Page) {
        let (task, room) = (&self.capsule.task, page.room);
        let judged = task.checks.iter().rev().filter(|run| run.passed != Some(false));
        let judged = judged.map(|run| match run.passed {
            Some(_) => format!("Observed: {} passed{}", check_name(run, room), self.staleness(run)),
            None => format!("Ran, with no verdict seen: {}", check_name(run, room)),
        });
        page.list_of(room.few, Rest::Log, judged);
        let commits = &self.drift.own_commits;
        let is_told_elsewhere = |ran: &&Ran| {
            ran.label.contains("git commit") && ran.succeeded == Some(true) && !commits.is_empty()
                || task.unanswered.iter().any(|call| call.label == ran.label)
        };
        let commands = || task.commands.iter().rev().filter(|ran| !is_told_elsewhere(ran));
        let current = commands().filter(|ran| ran.seq > self.current_seq()).count();
        let most = current.clamp(room.few, (room.few * 2 + 1).min(room.items));
        let has_failed = |ran: &&Ran| ran.succeeded == Some(false) && ran.seq > self.current_seq();
        let last_failure = commands().find(has_failed).map(|ran| ran.seq);
        let error_bytes = |ran: &Ran| match last_failure {
            Some(seq) if seq == ran.seq => room.error(),
            _ if has_failed(&ran) => room.item,
            _ => room.item / 4,
        };
        page.list_of(most, Rest::Log, commands().map(|it| command_line(it, room, error_bytes(it))));
        let commits = commits.iter().rev().map(|commit| {
            format!("{} {}", commit.short_id(), quote(&commit.subject, room.item.min(120)))
        });
        page.row("Observed: committed", room.few, Rest::Drift, commits);
    }

    fn noted(&self, page: &mut Page) {
        let (task, room) = (&self.capsule.task, page.room);
        let ticked = task.todos.value.iter().filter(|todo| todo.status == TodoStatus::Completed);
        page.paths("Todos that the agent ticked (claims)", Rest::Log, ticked.map(|it| &*it.text));
        for (kind, lead) in [
            (NoteKind::Done, "Done"),
            (NoteKind::Decision, "Decision"),
            (NoteKind::Rejected, "Tried and rejected"),
        ] {
            page.list(
                Rest::Log,
                task.notes(kind).rev().map(|note| {
                    let source =
                        if note.by_agent { "the agent's claim" } else { "saved by the user" };
                    format!("{lead} ({source}): {}", quote(&note.text, room.item))
                }),
            );
        }
        let filed = self.capsule.outline.iter().flat_map(|outline| &outline.reference);
        page.list(
            Rest::StateFiles,
            filed.map(|note| {
                format!(
                    "{} (from the state files): {}",
                    note.label,
                    quote(&note.text, room.long / 2)
                )
            }),
        );
    }
}

fn command_line(ran: &Ran, room: Room, error_bytes: usize) -> String {
    let label = quote(&ran.label, room.item.min(160));
    match ran.succeeded {
        Some(true) => format!("Observed: already ran {label}"),
        Some(false) => format!("Observed: {label} failed: {}", quote(&ran.detail, error_bytes)),
        None => format!("Already ran, result not seen: {label}"),
    }
}
