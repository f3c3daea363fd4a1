//! One attempt in the record: its brief, how it is getting on, and what it left.

use super::Assignment;
use crate::brief::{self, Purpose};
use crate::hosts::{Host, Launched, Wiring};
use crate::load::{self, Board};
use crate::model::capsule::Capsule;
use crate::model::error::Result;
use crate::model::event::{Act, Author, Event, Occasion, Prompt, TodoStatus, Whereabouts};
use crate::model::id::JournalId;
use crate::model::run::{Ending, RunAct};
use crate::model::session::{Break, Turn};
use crate::model::status::{Cause, Resumption, State};
use crate::model::task::{Fate, Participant, Task};
use crate::model::text::Text;
use crate::model::time::Time;
use crate::record::{self, LAST_LINE, Reach, TreeListing};
use crate::store::Copying;
use crate::system::executable::own_binary;
use crate::write;
use crate::{deliver, system};

/// An attempt that is on record as under way.
pub struct RecordedAttempt {
    pub brief: String,
    host: &'static Host,
    /// The task's sessions before it. The first that is not among them is the attempt's.
    earlier: Vec<JournalId>,
    start: TreeListing,
    began: i64,
    /// When its agent was asked to save.
    asked: Option<(JournalId, i64)>,
}

impl RecordedAttempt {
    fn participant<'a>(&self, task: &'a Task) -> Option<&'a Participant> {
        let is_ours = |participant: &&Participant| {
            participant.journal.host() == self.host.name()
                && !self.earlier.contains(&participant.journal)
        };
        task.participants.iter().filter(is_ours).min_by_key(|participant| participant.began)
    }
}

/// How an attempt is getting on.
#[derive(Clone, Debug, Default)]
pub struct AttemptProgress {
    pub session: Option<JournalId>,
    pub context_used: Option<u64>,
    pub context_window: Option<u64>,
    /// This session has saved a capsule since it was asked to.
    pub saved: bool,
    pub has_call_in_flight: bool,
    pub limited_at: Option<Time>,
    /// It has taken a real step since its brief.
    pub acted: bool,
}

/// What an attempt left behind.
#[derive(Clone, Debug, Default)]
pub struct AttemptResult {
    /// Why its turn broke, where the record knows.
    pub breakage: Option<Break>,
    /// It saved when asked; None if no request reached it.
    pub saved: Option<bool>,
    pub changed: bool,
    /// This attempt or earlier work has changed a file or acted outside the tree, since this run's
    /// prompt if it has one.
    pub worked: bool,
    /// When the task's last step was taken.
    pub last_step: Time,
    pub is_done: bool,
    pub is_discarded: bool,
    pub approval: Option<Text>,
    /// The agent saved, unasked, that it waits on this.
    pub waiting_on: Option<Text>,
    /// A question that it put by a tool, and that has no answer.
    pub question: Option<Text>,
    /// The agent's last words. They are for the user to read, and decide nothing.
    pub reply: Text,
    /// A todo, a failing check or a saved next action.
    pub left_open: Option<Text>,
}

impl Assignment {
    /// Records an attempt on `host`, whose agent is to say `ack` after its first step.
    pub fn begin(&mut self, host: &'static Host, ack: Option<&str>) -> Result<RecordedAttempt> {
        let take_over = std::mem::take(&mut self.take_over);
        let workspace = &self.workspace;
        let (_lock, board) = write::lock_and_load(workspace, Reach::OpenTurns)?;
        let capsule = self.capsule(&board)?;
        if !take_over {
            load::refuse_if_running(&board, &capsule)?;
        }
        let (task, drift) = (&capsule.task, load::ground(workspace, &board, &capsule));
        let brief = deliver::compose(workspace, &board, &capsule, &drift, Purpose::Unattended);
        let brief = with_request(brief, self.typed_prompt.as_deref());
        write::note_failed_attempts(workspace, &board)?;
        deliver::note_briefing(workspace, &board, &capsule, Occasion::Asked, ack)?;
        let start = write::look_for(workspace, &board, task)?.listing;
        let began = self.event(RunAct::Began { host: host.name().to_owned() });
        write::append_events(workspace, &board, task, vec![began])?;
        let earlier =
            task.participants.iter().map(|participant| participant.journal.clone()).collect();
        Ok(RecordedAttempt { brief, host, earlier, start, began: task.last_seq, asked: None })
    }

    /// Tells a format's files how the last attempt failed, as the next one would have.
    pub fn note_last_failure(&self) -> Result<()> {
        let (_lock, board) = write::lock_and_load(&self.workspace, Reach::Journals)?;
        write::note_failed_attempts(&self.workspace, &board)
    }

    /// Gives `make` what a host needs to run in the task's worktree with our hooks.
    pub fn command(&self, make: impl FnOnce(&Wiring) -> Launched) -> Result<Launched> {
        let (binary, env) = (own_binary(&self.workspace.env)?, &self.workspace.env);
        Ok(make(&Wiring { root: &self.root, binary: &binary, user_wide: false, env }))
    }

    pub fn progress(&self, recorded: &RecordedAttempt, reach: Reach) -> Result<AttemptProgress> {
        let board = load::board(&self.workspace, reach)?;
        let capsule = self.capsule(&board)?;
        let journal = recorded.participant(&capsule.task).map(|participant| &participant.journal);
        let Some(session) = journal.and_then(|journal| board.session(journal)) else {
            return Ok(AttemptProgress::default());
        };
        Ok(AttemptProgress {
            session: journal.cloned(),
            context_used: session.context_used,
            context_window: session.context_window,
            saved: self.has_saved(recorded, &capsule.task)?,
            has_call_in_flight: !session.pending.is_empty(),
            limited_at: matches!(&session.turn, Turn::Broke(it) if it.cause == Cause::Limit)
                .then_some(session.last_at),
            acted: capsule.task.resumption == Resumption::Acted,
        })
    }

    /// Leaves the request where the session's next hook will find it.
    pub fn ask_to_save(&self, recorded: &mut RecordedAttempt, session: &JournalId) -> Result<()> {
        let request = brief::save_request(&self.id, &self.workspace.command());
        record::with_memo(&self.workspace.store, session, |memo, _| {
            memo.due.save_request = Some(Text::long(&request))
        })?;
        recorded.asked = Some((session.clone(), system::now().0));
        Ok(())
    }

    /// Whether the session that was asked to save has done so since. The context is cycled on this,
    /// so an earlier save, or another session's, must not count.
    fn has_saved(&self, recorded: &RecordedAttempt, task: &Task) -> Result<bool> {
        let latest = task.saved.as_ref().map_or(0, |saved| saved.seq);
        let Some((session, asked)) = recorded.asked.as_ref().filter(|(_, asked)| latest > *asked)
        else {
            return Ok(false);
        };
        let mut saved = false;
        self.workspace.store.each_record(session, *asked, |record| {
            saved |= matches!(record.event, Event::Task { task, act: Act::Saved(_) } if task == self.task);
        })?;
        Ok(saved)
    }

    /// Once all of the attempt's processes are gone, has `judge` say how it ended and when its host
    /// may be tried again, and records that. `reply` and `message` are the agent's and the host's
    /// last words.
    pub fn end(
        &self,
        recorded: &RecordedAttempt,
        (reply, message): (&Text, &Text),
        judge: impl FnOnce(&AttemptResult) -> (Ending, Option<Time>),
    ) -> Result<(Ending, AttemptResult)> {
        let workspace = &self.workspace;
        let (_lock, board) = write::lock_and_load(workspace, Reach::Everything)?;
        let capsule = self.capsule(&board)?;
        let result = self.result(recorded, &capsule, reply)?;
        let (ending, retry_at) = judge(&result);
        if let Some(Participant { journal, .. }) = recorded.participant(&capsule.task) {
            let cut_off = board.session(journal).into_iter().flat_map(|session| &session.pending);
            let died = cut_off.map(|it| Event::CallDied { id: it.call.id.clone() });
            workspace.store.append(journal, 0, died)?;
        }
        self.close_session(
            &board,
            recorded,
            &capsule.task,
            closing_event(ending, reply, message, retry_at),
        )?;
        write::look_for(workspace, &board, &capsule.task)?;
        let events = vec![
            self.event(RunAct::Ended { ending, changed: result.changed, retry_at }),
            // The session took the task's claim when it joined, so the supervisor claims it back.
            write::task_event(&self.task, Act::Claimed { process: self.supervisor.clone() }),
        ];
        write::append_events(workspace, &board, &capsule.task, events)?;
        Ok((ending, result))
    }

    fn result(
        &self,
        recorded: &RecordedAttempt,
        capsule: &Capsule,
        reply: &Text,
    ) -> Result<AttemptResult> {
        let (task, changed) = (&capsule.task, self.has_changed(recorded, capsule)?);
        let is_new = |seq: i64| seq > recorded.began;
        let request_arrived = match &recorded.asked {
            Some((id, _)) => record::with_memo(&self.workspace.store, id, |memo, _| {
                memo.due.save_request.take()
            })?
            .is_none(),
            None => false,
        };
        let saved = self.has_saved(recorded, task)?;
        let save =
            task.saved.as_ref().filter(|it| is_new(it.seq) && !capsule.moved_on_since_save());
        let reply = task.reply.as_ref().filter(|it| is_new(it.seq)).map_or(reply, |it| &it.value);
        let mut todos = task.todos.value.iter().filter(|_| is_new(task.todos.seq));
        let todo = todos.find(|todo| todo.status != TodoStatus::Completed).map(|todo| &todo.text);
        let failing = task.failing_checks().next_back().map(|run| &run.check.command);
        let next = save.map(|save| &save.next_action);
        let request = task.requests().next_back().filter(|_| self.typed_prompt.is_some());
        let ordered = request.map_or(0, |request| request.seq);
        let question =
            task.unanswered.iter().rfind(|it| it.fate == Fate::OpenQuestion && is_new(it.seq));
        Ok(AttemptResult {
            breakage: recorded.participant(task).and_then(|participant| match &participant.turn {
                Turn::Broke(breakage) => Some(breakage.clone()),
                _ => None,
            }),
            saved: (request_arrived || saved).then_some(saved),
            changed,
            worked: changed
                || task.files.values().any(|it| it.seq >= ordered)
                || task
                    .last_runs
                    .iter()
                    .any(|it| it.seq >= ordered && it.acts_outside && !it.ending.failed())
                || task.runs.attempts.iter().any(|it| it.changed && it.seq >= ordered),
            last_step: Time(task.last_step),
            is_done: capsule.state() == State::Done,
            is_discarded: capsule.state() == State::Discarded,
            approval: task.open_approvals().next().map(|approval| approval.ask.clone()),
            // A save that we asked for is addressed to the next session, and not to the user.
            waiting_on: save.filter(|_| !saved).and_then(|it| it.waiting_on.clone()),
            question: question.map(|call| call.label.clone()),
            reply: reply.clone(),
            left_open: failing.or(todo).or(next).cloned(),
        })
    }

    /// Whether the attempt changed the tree. Content is compared, so rewriting a file unchanged is
    /// no progress. The format's state file does not count either.
    fn has_changed(&self, recorded: &RecordedAttempt, capsule: &Capsule) -> Result<bool> {
        let tree = self.workspace.tree_of(&capsule.task);
        let (store, start) = (&self.workspace.store, &recorded.start);
        let seen = record::compare(store, &tree, Some(start), &[], Copying::No)?;
        let state_file = capsule.outline.as_ref().map(|outline| &outline.state_file);
        let has_moved = start.heads.get("").is_some_and(|it| it.commit != seen.look.head.commit);
        Ok(has_moved || seen.look.changes.iter().any(|change| Some(&change.path) != state_file))
    }

    /// Tells the session's journal how it ended, which often only we have seen. Where neither a hook
    /// nor a transcript told of the session at all, a journal of ours stands for it.
    fn close_session(
        &self,
        board: &Board,
        recorded: &RecordedAttempt,
        task: &Task,
        last: Event,
    ) -> Result<()> {
        let store = &self.workspace.store;
        match recorded.participant(task) {
            Some(participant) if participant.left.is_some() => Ok(()),
            Some(participant)
                if participant.turn == Turn::Ended && matches!(last, Event::TurnEnded { .. }) =>
            {
                Ok(())
            }
            Some(participant) => {
                store.append(&participant.journal, task.last_seq, [Event::Lost, last])
            }
            None => {
                let journal = JournalId::new(recorded.host.name(), &format!("run-{}", board.now.0));
                let whereabouts = Whereabouts {
                    worktree: task.worktree.clone(),
                    unattended: true,
                    ..Whereabouts::default()
                };
                let prompt = Prompt {
                    turn: None,
                    author: Author::Us,
                    text: Text::default(),
                    planning: false,
                };
                let opening = [
                    Event::Whereabouts(whereabouts),
                    Event::Prompt(prompt),
                    record::briefing_event(task.id.clone()),
                ];
                store.append(&journal, task.last_seq, opening.into_iter().chain([last]))
            }
        }
    }
}

/// Adds the request that the user has just `typed`, where the record's masking or the budget has
/// left `brief` without it. It goes to the host as if typed there, and is not recorded.
fn with_request(brief: String, typed: Option<&str>) -> String {
    let missing = typed.map(|it| brief::block(it.trim())).filter(|it| !brief.contains(it));
    match (missing, brief.trim_end().strip_suffix(LAST_LINE)) {
        (Some(request), Some(body)) => {
            format!("{body}\n## The user's request, whole\n{request}\n{LAST_LINE}\n")
        }
        _ => brief,
    }
}

fn closing_event(ending: Ending, reply: &Text, message: &Text, retry_at: Option<Time>) -> Event {
    let cause = match ending {
        Ending::Finished => return Event::TurnEnded { reply: reply.clone() },
        Ending::Crash | Ending::Hung => Cause::Crash,
        Ending::Limit => Cause::Limit,
        Ending::Error | Ending::Refused => Cause::Error,
        Ending::Cycled | Ending::CycledUnsaved => Cause::Clear,
        Ending::Deadline | Ending::Interrupted => Cause::User,
    };
    let resets_at = retry_at.filter(|_| cause == Cause::Limit);
    Event::TurnBroke { cause, message: message.clone(), resets_at }
}
