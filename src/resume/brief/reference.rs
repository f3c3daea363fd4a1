//! The brief's last sections: what was done and what the agent said, neither of which is an order.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::page::{Page, Rest, Room, quote, quote_prose};
use super::sections::Subject;
use super::work::check_name;
use crate::model::event::TodoStatus;
use crate::model::finding::Finding;
use crate::model::task::{Dated, NoteKind, Ran};
use crate::model::text::Text;

/// What was found for this many requests back is likely to bear on the current one.
const NEAR_REQUESTS: usize = 3;
/// A reply this short to an earlier request only says that it was done.
const BARE_REPLY_BYTES: usize = 80;
/// What a line costs besides its text, so that many short ones do not make a heap.
const LINE_BYTES: usize = 40;

/// Something that the agent said, and how many bytes it may take.
struct Saying<'a> {
    seq: i64,
    lead: String,
    text: &'a Text,
    limit: usize,
}

impl<'a> Saying<'a> {
    fn of(said: &'a Dated<Text>, lead: &str, limit: usize) -> Self {
        Self { seq: said.seq, lead: lead.to_owned(), text: &said.value, limit }
    }
}

impl Subject<'_> {
    pub(super) fn reference(&self, page: &mut Page) {
        page.section("Reference only");
        self.observed(page);
        self.noted(page);
        self.agents_words(page);
    }

    fn observed(&self, page: &mut Page) {
        let (task, room) = (&self.capsule.task, page.room);
        let judged = task.checks.iter().rev().filter(|run| run.passed != Some(false));
        let judged = judged.map(|run| match run.passed {
            Some(_) => format!("Observed: {} passed{}", check_name(run, room), self.staleness(run)),
            None => format!("Ran, with no verdict seen: {}", check_name(run, room)),
        });
        page.list_of(room.few(), Rest::Log, judged);
        let commits = &self.drift.own_commits;
        let is_told_elsewhere = |ran: &&Ran| {
            ran.label.contains("git commit") && ran.succeeded == Some(true) && !commits.is_empty()
                || task.unanswered.iter().any(|call| call.label == ran.label)
        };
        let commands = || task.commands.iter().rev().filter(|ran| !is_told_elsewhere(ran));
        let current = commands().filter(|ran| ran.seq > self.current_seq()).count();
        let most = current.clamp(room.few(), room.items);
        page.list_of(most, Rest::Log, commands().map(|ran| command_line(ran, room)));
        let commits = commits.iter().rev().map(|commit| {
            format!("{} {}", commit.short_id(), quote(&commit.subject, room.item.min(120)))
        });
        page.row("Observed: committed", room.few(), Rest::Drift, commits);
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

    /// In the order in which it said them, since it may have changed its mind.
    fn agents_words(&self, page: &mut Page) {
        let (task, room) = (&self.capsule.task, page.room);
        let (mut said, mut left_out) = self.replies(room);
        let reports = task.reports.iter().rev().take(room.items / 4);
        said.extend(reports.map(|it| Saying::of(it, "A subagent's report", room.long / 3)));
        let remark = task.remark.as_ref().filter(|remark| {
            let follows =
                |reply: &Dated<Text>| remark.seq > reply.seq && remark.value != reply.value;
            remark.seq > self.current_seq() && task.reply.as_ref().is_none_or(follows)
        });
        said.extend(remark.map(|it| Saying::of(it, "Last words before it stopped", room.item)));
        let mut findings = self.findings();
        findings
            .retain(|it| !said.iter().any(|other| other.seq == it.seq || *other.text == it.text));
        let (limit, mut left) = (room.item.min(400), room.long * 2 / 3);
        for Finding { seq, text, .. } in findings {
            match left.checked_sub(text.len().min(limit) + LINE_BYTES) {
                Some(rest) => {
                    left = rest;
                    said.push(Saying { seq: *seq, lead: "Said".to_owned(), text, limit });
                }
                None => (left, left_out) = (0, left_out + 1),
            }
        }
        said.sort_by_key(|it| it.seq);
        page.section("What the agent said, in order (claims, not checked)");
        for Saying { lead, text, limit, .. } in said {
            page.item(format!("{lead}: {}", quote_prose(text, limit)));
        }
        page.count_rest(left_out, Rest::Log);
    }

    /// In a discussion the replies are the work, so they get the room that edits would have had.
    fn is_discussion(&self) -> bool {
        self.capsule.task.last_edit == 0
    }

    /// The replies to show, and how many more there is no room for.
    fn replies(&self, room: Room) -> (Vec<Saying<'_>>, usize) {
        let task = &self.capsule.task;
        let is_unquoted = |it: &&Dated<Text>| !task.words.iter().any(|word| word.about == it.value);
        let lead = |name: &str, reply: &Dated<Text>| match self.request_number_at(reply.seq) {
            0 => name.to_owned(),
            number => format!("{name} to #{number}"),
        };
        let earlier = task.earlier_replies.iter().rev().filter(|_| self.is_discussion());
        let mut earlier: Vec<_> = earlier.filter(is_unquoted).collect();
        let left_out = earlier.drain(earlier.len().min(room.items * 2)..).count();
        // The short ones go in whole, and the long ones share what is left.
        earlier.sort_by_key(|reply| reply.value.len());
        let (mut said, mut left) = (Vec::new(), room.long * 3 / 2);
        for (index, reply) in earlier.iter().enumerate() {
            let limit = (left / (earlier.len() - index)).min(reply.value.len());
            left -= limit;
            said.push(Saying::of(reply, &lead("Reply", reply), limit));
        }
        if let Some(reply) = task.reply.as_ref().filter(is_unquoted) {
            let is_old = !self.is_discussion() && reply.seq < self.current_seq();
            if !is_old || reply.value.len() >= BARE_REPLY_BYTES {
                let limit = if is_old { room.long / 2 } else { room.long };
                said.push(Saying::of(reply, &lead("Last full reply", reply), limit));
            }
        }
        (said, left_out)
    }

    /// Best first: those for the current request, then for the few before it, then older explanations.
    fn findings(&self) -> Vec<&Finding> {
        let (task, current) = (&self.capsule.task, self.current_seq());
        let mut before = task.requests().rev().filter(|request| request.seq < current);
        let near = before.nth(NEAR_REQUESTS - 1).filter(|_| !self.is_discussion());
        let near = near.map_or(0, |request| request.seq);
        let rank =
            |it: &Finding| it.weight + 2 * u8::from(it.seq > current) + u8::from(it.seq > near);
        let mut findings: Vec<_> = task.findings.iter().filter(|it| it.seq > near).collect();
        let older = task.findings.iter().rev().filter(|it| it.seq <= near && it.explains());
        findings.extend(older.take(NEAR_REQUESTS));
        findings.sort_by_key(|it| Reverse((rank(it), it.seq)));
        let mut seen: HashSet<_> = task.words.iter().map(|word| &word.about).collect();
        findings.retain(|it| seen.insert(&it.text));
        findings
    }
}

fn command_line(ran: &Ran, room: Room) -> String {
    let label = quote(&ran.label, room.item.min(160));
    match ran.succeeded {
        Some(true) => format!("Observed: already ran {label}"),
        Some(false) => format!("Observed: {label} failed: {}", quote(&ran.detail, room.item / 2)),
        None => format!("Already ran, result not seen: {label}"),
    }
}
