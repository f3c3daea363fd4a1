//! The user's words: requests, answers, replies to approvals, and rewinds.

use super::Fold;
use crate::model::conversation::{Content, Voice};
use crate::model::cues::{self, Intent};
use crate::model::event::{Author, Prompt};
use crate::model::session::Turn;
use crate::model::status::Cause;
use crate::model::task::{Fate, MessageKind, MessageStatus, Task, UserMessage};
use crate::model::text::Text;

impl Fold<'_> {
    pub(super) fn prompt(&mut self, prompt: &Prompt) {
        let same_turn = prompt.turn.is_some() && prompt.turn == self.session.turn_info.id;
        let mid_turn =
            self.session.turn == Turn::Open && (same_turn || prompt.author == Author::Host);
        if !mid_turn {
            self.open_turn(prompt.turn.clone(), prompt.planning);
        }
        let seq = self.seq;
        match prompt.author {
            _ if prompt.text.is_empty() => return,
            Author::User => {}
            Author::Agent => {
                return self.own_task().add_to_conversation(
                    seq,
                    Content::Message(Voice::Prompt, prompt.text.clone()),
                );
            }
            Author::Host | Author::Us => return,
        }
        let was_briefed_unasked = self.session.task.is_none() && self.session.proof.is_some();
        if was_briefed_unasked && cues::opens_with_carry_on(&prompt.text) {
            self.carry_on();
            if cues::intent(&prompt.text) == Intent::Request {
                return self.user_said(prompt, Intent::Request, true);
            }
        }
        match cues::intent(&prompt.text) {
            Intent::CarryOn => self.carry_on(),
            Intent::Status => self.session.turn_info.status_only = true,
            Intent::Acknowledge if !self.session.has_context() => {
                if cues::opening_verdict(&prompt.text) == Some(true) {
                    self.carry_on();
                }
            }
            Intent::Acknowledge if self.session.is_between_tasks() => {}
            intent => return self.user_said(prompt, intent, mid_turn),
        }
        // Such a message starts no task, but it is kept so that the next agent can read it.
        let message = UserMessage::new(seq, MessageKind::Context, prompt.text.clone());
        self.user_messages().push(UserMessage { turn: prompt.turn.clone(), ..message });
    }

    /// Where the user's words go now.
    fn user_messages(&mut self) -> &mut Vec<UserMessage> {
        match self.session.task.as_ref().and_then(|id| self.ledger.tasks.get_mut(id)) {
            Some(task) => &mut task.user_messages,
            None => &mut self.session.waiting_messages,
        }
    }

    pub(super) fn attached(&mut self, file: &str) {
        let (seq, began) = (self.seq, self.session.turn_info.began);
        let user_messages = self.user_messages();
        if user_messages.last().is_none_or(|message| message.seq < began) {
            user_messages.push(UserMessage::new(seq, MessageKind::Context, Text::default()));
        }
        user_messages
            .last_mut()
            .into_iter()
            .for_each(|message| message.attachments.push(file.to_owned()));
    }

    fn carry_on(&mut self) {
        self.session.proof.iter_mut().for_each(|proof| proof.diverted = false);
        self.take_up_briefed_task();
        self.reopen_latest_request();
    }

    /// A prompt that opened with words for carrying on adds to the task that it loaded. It is no new job.
    pub(super) fn take_request_as_aside(&mut self) {
        let began = self.session.turn_info.began;
        if std::mem::take(&mut self.session.turn_info.has_request) {
            let in_turn = self.user_messages().iter_mut().filter(|message| message.seq >= began);
            let requests = in_turn.filter(|message| message.kind == MessageKind::Request);
            requests.for_each(|message| message.kind = MessageKind::Aside);
            self.reopen_latest_request();
        }
    }

    fn reopen_latest_request(&mut self) {
        let mut user_messages = self.task().into_iter().flat_map(|task| &mut task.user_messages);
        if let Some(request) = user_messages.rfind(|message| message.kind == MessageKind::Request) {
            let was = std::mem::replace(&mut request.status, MessageStatus::Open);
            self.session.turn_info.reopened |= was == MessageStatus::Finished;
        }
    }

    fn user_said(&mut self, prompt: &Prompt, intent: Intent, mid_turn: bool) {
        let (seq, text) = (self.seq, &prompt.text);
        let stopped =
            matches!(&self.session.turn_info.before, Turn::Broke(it) if it.cause == Cause::User);
        if intent == Intent::Request && !mid_turn {
            self.divert(text);
        }
        let task = self.own_task();
        // `divert` gave the previous task a copy of this request, which this task must not inherit.
        task.user_messages.retain(|message| !message.is_inherited || message.seq != seq);
        let kind = match intent {
            _ if mid_turn => MessageKind::Aside,
            Intent::Acknowledge => MessageKind::Answer,
            _ => MessageKind::Request,
        };
        task.unanswered.retain(|call| call.fate != Fate::OpenQuestion);
        if cues::opening_verdict(text).is_some() {
            task.answer_approvals_just_asked(text);
        }
        if kind == MessageKind::Request {
            task.redo_from = None;
            if stopped {
                task.abandon_open_requests();
            }
        }
        task.user_messages.push(UserMessage {
            turn: prompt.turn.clone(),
            ..UserMessage::new(seq, kind, text.clone())
        });
        if kind == MessageKind::Answer {
            self.reopen_latest_request();
        } else if kind == MessageKind::Request {
            self.session.turn_info.has_request = true;
        }
        self.note_work();
    }

    pub(super) fn answered(&mut self, question: &Text, answer: &Text) {
        let message = UserMessage::new(self.seq, MessageKind::Answer, answer.clone());
        let task = self.own_task();
        for approval in task.approvals.iter_mut().filter(|approval| approval.reply.is_none()) {
            if cues::asks(question, &approval.ask) {
                approval.reply = Some(answer.clone());
            }
        }
        task.unanswered.retain(|call| call.fate != Fate::OpenQuestion);
        task.user_messages.push(UserMessage { about: question.clone(), ..message });
    }

    pub(super) fn lineage(&mut self, turn: &str, parent: &str) {
        let sibling = self.session.branches.insert(parent.to_owned(), turn.to_owned());
        if let Some(abandoned) = sibling.filter(|sibling| sibling != turn) {
            self.rewind(&abandoned, Some(turn));
        }
    }

    /// Voids the turns from `first` up to, but not including, `until`.
    pub(super) fn rewind(&mut self, first: &str, until: Option<&str>) {
        let info = &self.session.turn_info;
        let is_current = until.is_some() && until == info.id.as_deref();
        let now = if is_current { info.began } else { self.seq };
        let Some(task) = self.task() else { return };
        let start_of = |turn: &str| {
            task.user_messages.iter().find(|message| message.turn.as_deref() == Some(turn))
        };
        let end = until.and_then(start_of).map_or(now, |message| message.seq);
        if let Some(start) = start_of(first).map(|message| message.seq) {
            task.user_messages.retain(|message| !(start..end).contains(&message.seq));
            task.void_progress(start..end);
            task.saved.take_if(|saved| saved.by_agent && (start..end).contains(&saved.seq));
        }
    }
}

impl Task {
    fn abandon_open_requests(&mut self) {
        let spoken = self
            .user_messages
            .iter_mut()
            .rev()
            .filter(|message| message.kind != MessageKind::Context);
        for message in spoken.take_while(|message| message.status == MessageStatus::Open) {
            message.status = MessageStatus::Abandoned;
        }
    }

    /// A plain yes or no answers an approval only if nothing else can be what it is about: it is
    /// the next message after the only open one, or the agent has just put that very question.
    fn answer_approvals_just_asked(&mut self, answer: &Text) {
        let spoken = self
            .user_messages
            .iter()
            .rfind(|message| message.kind != MessageKind::Rule)
            .map(|message| message.seq);
        let reply = self.reply.as_ref().filter(|reply| Some(reply.seq) > spoken);
        let question = reply.and_then(|reply| cues::closing_question(&reply.value));
        let is_alone = self.open_approvals().count() == 1;
        for approval in self.approvals.iter_mut().filter(|approval| approval.reply.is_none()) {
            let is_next = is_alone && spoken < Some(approval.seq);
            if is_next || question.is_some_and(|it| cues::asks(it, &approval.ask)) {
                approval.reply = Some(Text::short(answer));
            }
        }
    }
}
