//! The user's words: requests, answers, replies to approvals, and rewinds.

use super::Fold;
use crate::model::conversation::{Content, Voice};
use crate::model::cues::{self, Intent};
use crate::model::event::{Author, Prompt};
use crate::model::session::Turn;
use crate::model::status::Cause;
use crate::model::task::{Fate, Standing, Task, Word, WordKind};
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
                return self
                    .own_task()
                    .converse(seq, Content::Message(Voice::Prompt, prompt.text.clone()));
            }
            Author::Host | Author::Us => return,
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
        // It starts no task, but whatever else it may mean, a successor reads it.
        let word = Word::new(seq, WordKind::Context, prompt.text.clone());
        self.words().push(Word { turn: prompt.turn.clone(), ..word });
    }

    /// Where the user's words go now.
    fn words(&mut self) -> &mut Vec<Word> {
        match self.session.task.as_ref().and_then(|id| self.ledger.tasks.get_mut(id)) {
            Some(task) => &mut task.words,
            None => &mut self.session.waiting_words,
        }
    }

    pub(super) fn attached(&mut self, file: &str) {
        let (seq, began) = (self.seq, self.session.turn_info.began);
        let words = self.words();
        if words.last().is_none_or(|word| word.seq < began) {
            words.push(Word::new(seq, WordKind::Context, Text::default()));
        }
        words.last_mut().into_iter().for_each(|word| word.attachments.push(file.to_owned()));
    }

    fn carry_on(&mut self) {
        self.session.proof.iter_mut().for_each(|proof| proof.diverted = false);
        self.take_up_briefed_task();
        self.reopen_latest_request();
    }

    fn reopen_latest_request(&mut self) {
        let mut words = self.task().into_iter().flat_map(|task| &mut task.words);
        if let Some(request) = words.rfind(|word| word.kind == WordKind::Request) {
            let was = std::mem::replace(&mut request.standing, Standing::Open);
            self.session.turn_info.reopened |= was == Standing::Finished;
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
        // The request is this task's own, though the task that it turned away from has noted it.
        task.words.retain(|word| !word.is_inherited || word.seq != seq);
        let kind = match intent {
            _ if mid_turn => WordKind::Aside,
            Intent::Acknowledge => WordKind::Answer,
            _ => WordKind::Request,
        };
        task.unanswered.retain(|call| call.fate != Fate::OpenQuestion);
        if cues::opening_verdict(text).is_some() {
            task.answer_approvals_just_asked(text);
        }
        if kind == WordKind::Request {
            task.redo_from = None;
            if stopped {
                task.abandon_open_requests();
            }
        }
        task.words.push(Word { turn: prompt.turn.clone(), ..Word::new(seq, kind, text.clone()) });
        if kind == WordKind::Answer {
            self.reopen_latest_request();
        } else if kind == WordKind::Request {
            self.session.turn_info.has_request = true;
        }
        self.note_work();
    }

    pub(super) fn answered(&mut self, question: &Text, answer: &Text) {
        let word = Word::new(self.seq, WordKind::Answer, answer.clone());
        let task = self.own_task();
        for approval in task.approvals.iter_mut().filter(|approval| approval.reply.is_none()) {
            if cues::asks(question, &approval.ask) {
                approval.reply = Some(answer.clone());
            }
        }
        task.unanswered.retain(|call| call.fate != Fate::OpenQuestion);
        task.words.push(Word { about: question.clone(), ..word });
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
        let start_of =
            |turn: &str| task.words.iter().find(|word| word.turn.as_deref() == Some(turn));
        let end = until.and_then(start_of).map_or(now, |word| word.seq);
        if let Some(start) = start_of(first).map(|word| word.seq) {
            task.words.retain(|word| !(start..end).contains(&word.seq));
            task.void_progress(start..end);
            task.saved.take_if(|saved| saved.by_agent && (start..end).contains(&saved.seq));
        }
    }
}

impl Task {
    fn abandon_open_requests(&mut self) {
        let spoken = self.words.iter_mut().rev().filter(|word| word.kind != WordKind::Context);
        for word in spoken.take_while(|word| word.standing == Standing::Open) {
            word.standing = Standing::Abandoned;
        }
    }

    /// A plain yes or no answers an approval only if nothing else can be what it is about: it is the
    /// next message after the only open one, or the agent has just put that very question.
    fn answer_approvals_just_asked(&mut self, answer: &Text) {
        let spoken =
            self.words.iter().rfind(|word| word.kind != WordKind::Rule).map(|word| word.seq);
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
