//! The brief's account of open work: calls in flight, failing checks, the plan and todos.

use super::page::{Page, Rest, Room, quote, quote_prose};
use super::sections::Subject;
use crate::model::event::TodoStatus;
use crate::model::task::{CheckRun, Fate};
use crate::model::text::Text;

impl Subject<'_> {
    pub(super) fn in_flight(&self, page: &mut Page) {
        let (task, limit) = (&self.capsule.task, page.room.item);
        let pid_of = |label: &Text| {
            self.still_running.iter().find(|(it, _)| it == label).map(|(_, pid)| *pid)
        };
        page.section("In flight");
        page.list(Rest::Log, task.unanswered.iter().rev().map(|call| {
            let folder = if call.folder.is_empty() { String::new() } else { format!(" in {}", quote(&call.folder, 80)) };
            let what = format!("{}{folder}", quote(&call.label, limit));
            match (call.fate, pid_of(&call.label)) {
                (_, Some(pid)) => format!("{what} is still running (pid {pid}), outcome unknown. Do not start it again beside itself."),
                (Fate::InFlight, _) => format!("{what}: outcome unknown. It may have run in part or in full; check before repeating it."),
                (Fate::AtPrompt, _) => format!("{what} was left at a permission prompt, so it may not have run."),
                (Fate::OpenQuestion, _) => format!("{what} was put to the user, who has not answered."),
                (Fate::StoppedByUser, _) => format!("{what} was stopped by the user. Do not repeat it unless asked."),
            }
        }));
        page.list(
            Rest::Log,
            task.background.iter().rev().map(|label| match pid_of(label) {
                Some(pid) => {
                    format!(
                        "Background process, still running (pid {pid}): {}",
                        quote(label, limit)
                    )
                }
                None => {
                    format!(
                        "Started in the background, and may have ended: {}",
                        quote(label, limit)
                    )
                }
            }),
        );
    }

    pub(super) fn open_work(&self, page: &mut Page) {
        let (task, room) = (&self.capsule.task, page.room);
        page.section("Failing checks (observed)");
        page.list(
            Rest::Log,
            task.failing_checks().rev().map(|run| {
                let exit =
                    run.exit.map(|code| format!(" with exit code {code}")).unwrap_or_default();
                let blame =
                    if run.broken_here { "; it passed before this task's edits" } else { "" };
                let age =
                    if run.seq < self.current_seq() { ", before the current request" } else { "" };
                format!(
                    "{} failed{exit}{age}{blame}{}: {}",
                    check_name(run, room),
                    self.staleness(run),
                    quote(&run.detail, room.item)
                )
            }),
        );
        page.section("The plan that the user accepted");
        if let Some(plan) = &task.plan {
            // It is the user's word as much as the agent's, so it gives way late.
            page.line(quote_prose(&plan.value, room.long * 3 / 2));
        }
        let open = task.todos.value.iter().filter(|todo| todo.status != TodoStatus::Completed);
        // The user may have dropped or replaced an item since, so an old list is not what to do now.
        if task.requests().next_back().is_some_and(|latest| latest.seq > task.todos.seq)
            && open.clone().next().is_some()
        {
            page.section("Left open on an earlier list");
            page.line(format!(
                "As of request #{}. Check each against what the user said after that.",
                self.request_number_at(task.todos.seq)
            ));
        } else {
            page.section("Still to do");
        }
        page.list_of(
            room.items * 2,
            Rest::Log,
            open.map(|todo| {
                let standing =
                    if todo.status == TodoStatus::InProgress { " (in progress)" } else { "" };
                format!("{}{standing}", quote(&todo.text, room.item))
            }),
        );
        page.continue_in("Still to do");
        let remaining = self.capsule.outline.iter().flat_map(|outline| &outline.remaining);
        page.list(Rest::StateFiles, remaining.map(|step| quote(step, room.item)));
        page.section("Skills");
        page.paths(
            "Load these before you go on; none relaxes a check or an expected file",
            self.either(),
            self.skills.iter().map(|name| &***name),
        );
    }

    pub(super) fn staleness(&self, run: &CheckRun) -> &'static str {
        let is_stale = run.seq < self.capsule.task.last_edit || self.drift.touches_files();
        if is_stale { " (out of date: files changed after it ran)" } else { "" }
    }
}

pub(super) fn check_name(run: &CheckRun, room: Room) -> String {
    let command = quote(&run.check.command, room.item.min(200));
    match run.check.folder.as_str() {
        "" => command,
        folder => format!("{command} in {}", quote(folder, 80)),
    }
}
