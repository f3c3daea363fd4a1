//! The user's words: requests, answers, replies to approvals, and rewinds.

use super::Fold;
use crate::model::conversation::{Content, Voice};
use crate::model::cues::{self, Intent};
use crate::model::event::{Author, Prompt};
use crate::model::session::{Proof, Turn};
use crate::model::status::Cause;
use crate::model::task::{Fate, Standing, Task, Word, WordKind};
use crate::model::text::Text;

/// A reply this short answers a question, and asks for nothing of its own.
const SHORT_REPLY_BYTES: usize = 80;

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
            Intent::Acknowledge if !self.session.has_context() => self.carry_on(),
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
        let diverts = intent == Intent::Request && !mid_turn && self.divert(text);
        let task = self.own_task();
        let put = task.open_question().filter(|_| !mid_turn).map(str::to_owned);
        let is_answer = intent == Intent::Acknowledge
            || put.is_some()
                && text.len() < SHORT_REPLY_BYTES / 4
                && cues::words(text).count() <= 2;
        let kind = match () {
            () if mid_turn => WordKind::Aside,
            () if is_answer => WordKind::Answer,
            () => WordKind::Request,
        };
        task.unanswered.retain(|call| call.fate != Fate::OpenQuestion);
        task.reply_to_approvals(text, put.as_deref());
        if kind == WordKind::Request && !cues::is_only_rules(text) {
            task.redo_from = None;
        }
        if kind == WordKind::Request && stopped && !cues::is_only_rules(text) {
            task.abandon_open_requests();
        }
        task.words.push(Word { turn: prompt.turn.clone(), ..Word::new(seq, kind, text.clone()) });
        if kind == WordKind::Answer {
            self.reopen_latest_request();
        } else if kind == WordKind::Request {
            self.session.turn_info.has_request = true;
            if let Some(proof) = &mut self.session.proof {
                proof.diverted |= diverts;
            }
        }
        self.note_work();
    }

    /// Whether `request` turns away from a brief before any step on it. Work that was loaded and is
    /// now set aside stays as it stood, and a step on its files takes it up again.
    fn divert(&mut self, request: &str) -> bool {
        let Some(Proof { briefing, acted: false, .. }) = &self.session.proof else { return false };
        let Some(task) = self.ledger.tasks.get(&briefing.task) else { return false };
        if task.is_subject_of(request) {
            return false;
        }
        let has_work = task.last_step > 0 || !task.unanswered.is_empty() || task.is_filed();
        if has_work && self.session.task.as_ref() == Some(&task.id) {
            self.withdraw_turn();
        }
        true
    }

    pub(super) fn answered(&mut self, question: &Text, answer: &Text) {
        let word = Word::new(self.seq, WordKind::Answer, answer.clone());
        let task = self.own_task();
        for approval in task.approvals.iter_mut().filter(|approval| approval.reply.is_none()) {
            if same_subject(&approval.ask, question) {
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

    /// Closes the approvals that `reply` answers. A bare yes or no does so only as the user's first
    /// word since, or after a `question` of the agent's on that subject.
    fn reply_to_approvals(&mut self, reply: &Text, question: Option<&str>) {
        if cues::is_question(reply) || cues::puts_off(reply) {
            return;
        }
        let spoken = self.spoken().rfind(|word| word.kind != WordKind::Rule).map(|word| word.seq);

        for approval in self.approvals.iter_mut().filter(|approval| approval.reply.is_none()) {
            let was_put = spoken < Some(approval.seq)
                || question.is_some_and(|it| same_subject(&approval.ask, it));
            if was_put && cues::opens_with_verdict(reply) || same_subject(&approval.ask, reply) {
                approval.reply = Some(Text::short(reply));
            }
        }
    }

    /// The question that the agent's last reply ends with, if the user has said nothing since.
    fn open_question(&self) -> Option<&str> {
        let spoken = self.spoken().next_back().map_or(0, |word| word.seq);
        cues::closing_question(&self.reply.as_ref().filter(|reply| reply.seq > spoken)?.value)
    }

    /// Whether `request` goes on with this task: it is a rule, a question, or a reply to the agent.
    fn is_subject_of(&self, request: &str) -> bool {
        let is_its_file = |name: &str| self.files.keys().any(|path| path.ends_with(name));
        let is_reply = |question| {
            let is_brief =
                request.len() < SHORT_REPLY_BYTES && cues::sentences(request).count() == 1;
            is_brief && cues::names(request).all(is_its_file)
                || cues::opens_with_verdict(request)
                || same_subject(question, request)
        };
        cues::is_only_rules(request)
            || cues::is_question(request)
            || self.open_question().is_some_and(is_reply)
            || self.open_approvals().any(|it| is_reply(&it.ask))
    }
}

/// Whether `reply` takes up a good part of what `ask` says. Short words say nothing of the subject.
fn same_subject(ask: &str, reply: &str) -> bool {
    let telling = |text: &str| -> Vec<String> {
        cues::words(text).filter(|word| word.chars().count() > 3).map(str::to_lowercase).collect()
    };
    let (asked, replied) = (telling(ask), telling(reply));
    let shared = asked.iter().filter(|word| replied.contains(word)).count();
    shared > 0 && shared * 2 >= asked.len().min(replied.len())
}
