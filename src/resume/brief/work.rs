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
        self.failures(page);
        page.section("The plan that the user accepted");
        if let Some(plan) = &task.plan {
            if self.has_user_spoken_since(plan.seq) {
                let number = task.request_number_at(plan.seq);
                page.line(format!(
                    "As of request #{number}. What was said after that wins over it."
                ));
            }
            // It is the user's word as much as the agent's, so it gives way late.
            page.line(quote_prose(&plan.value, room.long * 3 / 2));
        }
        let open = task.todos.value.iter().filter(|todo| todo.status != TodoStatus::Completed);
        // The user may have dropped or replaced an item since, so an old list is not what to do now.
        if self.has_user_spoken_since(task.todos.seq) && open.clone().next().is_some() {
            page.section("Left open on an earlier list");
            page.line(format!(
                "As of request #{}. Check each against what the user said after that.",
                task.request_number_at(task.todos.seq)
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

    fn failures(&self, page: &mut Page) {
        let (task, room, current) = (&self.capsule.task, page.room, self.current_seq());
        let (overtaken, standing): (Vec<_>, Vec<_>) =
            task.failing_checks().rev().partition(|run| self.is_overtaken(run));
        page.section("Failing checks (observed)");
        let line = |(nth, run): (usize, &CheckRun)| {
            let exit = run.exit.map(|code| format!(" with exit code {code}")).unwrap_or_default();
            let blame = if run.broken_here { "; it passed before this task's edits" } else { "" };
            let age = if run.seq < current { ", before the current request" } else { "" };
            let error = quote(&run.detail, if nth == 0 { room.error() } else { room.item });
            let (name, staleness) = (check_name(run, room), self.staleness(run));
            format!("{name} failed{exit}{age}{blame}{staleness}: {error}")
        };
        page.list(Rest::Log, standing.into_iter().enumerate().map(line));
        page.section("Earlier failures, with edits and other checks since");
        let line = |run: &CheckRun| {
            let error = quote(&run.detail, room.item / 2);
            format!("{} failed, and has not been run again: {error}", check_name(run, room))
        };
        page.list(Rest::Log, overtaken.into_iter().map(line));
    }

    /// Nothing has cleared it, yet after further edits a run has said more of how things stand: a
    /// wider one, tests by another runner, or any pass once the work has moved on.
    fn is_overtaken(&self, run: &CheckRun) -> bool {
        let says_more = |later: &CheckRun| {
            later.check.covers(&run.check)
                || later.check.runs_tests() && later.check.runner != run.check.runner
                || later.passed == Some(true) && run.seq < self.current_seq()
        };
        let is_later = |other: &&CheckRun| {
            other.after_edit > run.seq
                && other.passed.is_some()
                && other.check.folder == run.check.folder
        };
        self.capsule.task.checks.iter().filter(is_later).any(says_more)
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
