//! Tool calls: their results, and what becomes of those that get none.

use std::time::Duration;

use super::Fold;
use crate::model::conversation::{Content, Step, StepEnding, Voice};
use crate::model::event::{Call, CallKind, CallResult, Effect, EventSource, Outcome};
use crate::model::session::{Pending, Turn};
use crate::model::task::{Dated, Fate, MessageKind, Task, Unanswered, UserMessage};
use crate::model::text::Text;
use crate::model::time::Time;
use crate::model::version::Head;

/// How many commits, and edited files outside the project, a task remembers.
const LATEST_KEPT: usize = 20;
const READS_KEPT: usize = 6;
/// How many commands may wait for the transcript to give their outcome. It does so soon, so few do.
const AWAITING_KEPT: usize = 8;

impl Fold<'_> {
    pub(super) fn call(&mut self, call: &Call) {
        if call.agent.is_none() && self.session.turn != Turn::Open {
            // A hook made the agent go on, or the host began a turn without a prompt.
            self.session.turn = Turn::Open;
        }
        // After `done`, a stray command starts nothing, but an edit does.
        let starts_work = !call.writes.is_empty() || !self.session.is_between_tasks();
        if call.effect == Effect::Step {
            self.join_if_on_briefed_task(call);
            self.join_if_expected(call);
            if starts_work {
                self.own_task();
            }
            self.begin_step(call);
        }
        // Some transcripts name only the branch that the session began on. Others name it again.
        if call
            .programs
            .iter()
            .any(|kind| ["git checkout", "git switch", "gh pr checkout"].contains(&&**kind))
        {
            self.session.branch = None;
        }
        match call.kind {
            CallKind::Plan => {
                self.session.proposed_plan = Some(call.body.clone());
                let (seq, proposal) =
                    (self.seq, Content::Message(Voice::Proposal, call.body.clone()));
                if let Some(task) = self.task() {
                    task.add_to_conversation(seq, proposal);
                }
            }
            CallKind::Question => self.question_put(&call.label),
            _ => {}
        }
        if let Some(task) = self.task().filter(|_| call.effect != Effect::Ours) {
            task.last_action = Some(call.label.clone());
        }
        self.session.pending.retain(|pending| pending.call.id != call.id);
        self.session.pending.push(Pending {
            call: call.clone(),
            seq: self.seq,
            at: self.at,
            at_prompt: false,
        });
    }

    pub(super) fn permission_asked(&mut self, label: &Text) {
        if let Some(pending) = self.session.pending.iter_mut().rfind(|it| it.call.label == *label) {
            pending.at_prompt = true;
        }
    }

    pub(super) fn result(&mut self, result: &CallResult) {
        let index = self.session.pending.iter().position(|pending| pending.call.id == result.id);
        let Some(pending) = index.map(|index| self.session.pending.remove(index)) else {
            return self.late_result(result);
        };
        let has_read = matches!(result.outcome, Outcome::Succeeded | Outcome::Ran)
            && pending.call.agent.is_none();
        if let Some(task) = self.task().filter(|_| has_read) {
            for path in &pending.call.reads {
                keep_latest(&mut task.latest_reads, path.clone(), READS_KEPT);
            }
        }
        match result.outcome {
            Outcome::Denied | Outcome::Rejected => self.cancel_step(&result.id),
            _ if result.only_looked => self.cancel_step(&result.id),
            // A command in the background goes on after its result.
            _ if pending.call.background || result.outcome == Outcome::Backgrounded => {}
            _ => self.end_step(&result.id, result.millis.map(Duration::from_millis)),
        }
        match result.outcome {
            Outcome::Denied => {}
            Outcome::Stopped => self.leave_unanswered(&pending, Fate::StoppedByUser),
            Outcome::Rejected => self.rejected(&pending, &result.detail),
            // An edit that the tool turned down did nothing.
            Outcome::Failed if pending.call.kind == CallKind::Write => {}
            _ if result.only_looked => {}
            _ if pending.call.effect == Effect::Step => self.step(&pending, result),
            _ => {}
        }
    }

    /// A background command has ended, or a transcript gives the exit code that hooks lacked.
    fn late_result(&mut self, result: &CallResult) {
        if matches!(result.outcome, Outcome::Denied | Outcome::Rejected | Outcome::Backgrounded) {
            return;
        }
        let Some(index) =
            self.session.awaiting_outcome.iter().position(|it| it.value.id == result.id)
        else {
            return;
        };
        let Dated { seq, value: call } = self.session.awaiting_outcome.remove(index);
        let at = self.at;
        if let Some(task) = self.task() {
            task.background.retain(|label| *label != call.label);
            task.record_checks((seq, at), &call.checks, result);
            task.amend_step(seq, ending(&call, result), &result.detail);
        }
    }

    fn rejected(&mut self, pending: &Pending, feedback: &Text) {
        let (seq, label) = (self.seq, pending.call.label.clone());
        if !feedback.is_empty() {
            self.session.proposed_plan = None;
            let message = UserMessage {
                about: label,
                ..UserMessage::new(seq, MessageKind::Feedback, feedback.clone())
            };
            self.own_task().user_messages.push(message);
        } else if let Some(task) = self.task().filter(|_| pending.call.effect == Effect::Step) {
            task.note_unanswered(seq, pending, Fate::StoppedByUser);
        }
    }

    fn step(&mut self, pending: &Pending, result: &CallResult) {
        let (journal, seq, at, call) = (self.journal, self.seq, self.at, &pending.call);
        let (head, event_source) =
            (self.session.head.clone(), self.session.whereabouts.event_source);
        self.session.turn_info.steps += 1;
        if matches!(result.outcome, Outcome::Ran | Outcome::Backgrounded)
            && call.kind == CallKind::Shell
        {
            let awaiting_outcome = &mut self.session.awaiting_outcome;
            awaiting_outcome.drain(..awaiting_outcome.len().saturating_sub(AWAITING_KEPT));
            awaiting_outcome.push(Dated { seq, value: call.clone() });
        }
        self.prove(call);
        self.note_work();
        let is_sidetracked = self.session.is_sidetracked();
        self.record_writes(pending, result);
        let Some(task) = self.task() else { return };
        let detached = call.background || result.outcome == Outcome::Backgrounded;
        if detached && call.kind == CallKind::Shell {
            task.background.retain(|label| *label != call.label);
            task.background.push(call.label.clone());
        } else {
            task.record_checks((seq, at), &call.checks, result);
        }
        task.record_step((seq, at), pending, result);
        task.unanswered.retain(|earlier| earlier.label != call.label);
        task.head = head.or(task.head.take());
        task.last_step = seq;
        // Hooks record each version of a file, so from here on drift compares contents and not
        // times.
        if task.event_source == EventSource::Transcript && event_source == EventSource::Hooks {
            task.event_source = event_source;
        }
        task.credit_messages(false);
        if let Some(participant) =
            task.participants.iter_mut().rfind(|participant| participant.journal == *journal)
        {
            participant.steps += u32::from(!is_sidetracked);
        }
    }

    /// A commit that appears on the same branch while a command of ours names `commit` is ours.
    pub(super) fn moved(&mut self, head: &Head) {
        let same_branch = self.session.head.as_ref().is_some_and(|old| old.branch == head.branch);
        let committing = self.session.pending.iter().any(|it| it.call.label.contains("commit"));
        (self.session.head, self.session.sees_head) = (Some(head.clone()), true);
        if let Some(task) = self.task() {
            task.head.get_or_insert_with(|| head.clone());
            task.commits.extend(head.commit.clone().filter(|_| same_branch && committing));
        }
    }

    /// Gives up on the pending calls that `which` picks. With no `fate` they are just forgotten: a
    /// turn that ends normally has nothing in flight, whatever result we missed.
    pub(super) fn abandon_calls(&mut self, fate: Option<Fate>, which: impl Fn(&Pending) -> bool) {
        let abandoned: Vec<_> = self.session.pending.extract_if(.., |it| which(it)).collect();
        self.give_up_steps(|step| abandoned.iter().any(|it| it.call.id == step.call));
        let Some(fate) = fate else { return };
        for pending in &abandoned {
            let fate = match fate {
                Fate::InFlight if pending.call.kind == CallKind::Question => Fate::OpenQuestion,
                Fate::InFlight if pending.at_prompt => Fate::AtPrompt,
                fate => fate,
            };
            self.leave_unanswered(pending, fate);
        }
    }

    fn leave_unanswered(&mut self, pending: &Pending, fate: Fate) {
        let (journal, seq, call) = (self.journal, self.seq, &pending.call);
        let matters = call.effect == Effect::Step
            || fate != Fate::StoppedByUser
                && matches!(call.kind, CallKind::Subagent | CallKind::Question);
        let Some(task) = self.task().filter(|_| matters) else { return };
        task.note_unanswered(seq, pending, fate);
        task.record_possible_writes(journal, pending);
    }
}

impl Task {
    fn note_unanswered(&mut self, seq: i64, pending: &Pending, fate: Fate) {
        let Call { label, body, folder, .. } = &pending.call;
        let (label, folder) = (if body.is_empty() { label } else { body }.clone(), folder.clone());
        self.unanswered.retain(|earlier| earlier.label != label);
        self.unanswered.push(Unanswered { seq, at: pending.at, label, folder, fate });
    }

    fn record_step(&mut self, (seq, at): (i64, Time), pending: &Pending, result: &CallResult) {
        let (call, ending) = (&pending.call, ending(&pending.call, result));
        let step = Step { label: call.label.clone(), by_subagent: call.agent.is_some(), ending };
        self.add_to_conversation(seq, Content::Step(step));
        self.note_run((seq, at), call, ending, &result.detail);
        if call.programs.iter().any(|kind| &**kind == "git commit") {
            keep_latest(&mut self.commit_times, (pending.at, at), LATEST_KEPT);
        }
        for path in &call.outside {
            keep_latest(&mut self.outside_files, path.clone(), LATEST_KEPT);
        }
    }

    /// Adds what was learnt later of the step at `seq`.
    fn amend_step(&mut self, seq: i64, ending: StepEnding, output: &Text) {
        let entry = self.conversation.entries.iter_mut().rfind(|entry| entry.seq == seq);
        if let Some(Content::Step(step)) = entry.map(|entry| &mut entry.content) {
            step.ending = ending;
        }
        if let Some(run) = self.last_runs.iter_mut().rfind(|run| run.seq == seq) {
            run.ending = ending;
            if !output.is_empty() {
                run.output = output.clone();
            }
        }
    }

    /// A step serves the latest request and whatever the user has said since.
    pub(super) fn credit_messages(&mut self, edited: bool) {
        for message in self.user_messages.iter_mut().rev() {
            message.led_to_steps = true;
            message.led_to_edits |= edited;
            if message.kind == MessageKind::Request {
                break;
            }
        }
    }
}

fn ending(call: &Call, result: &CallResult) -> StepEnding {
    let hides_exit = call.checks.iter().any(|check| !check.success_decides);
    StepEnding { outcome: result.outcome, exit: result.exit, verdict: result.verdict, hides_exit }
}

fn keep_latest<T: PartialEq>(list: &mut Vec<T>, item: T, most: usize) {
    list.retain(|earlier| *earlier != item);
    list.drain(..list.len().saturating_sub(most - 1));
    list.push(item);
}
