//! What a sentence is worth to a successor, whoever said it.
//!
//! Worth is in log odds that the successor needs it. The weights of its signals were fitted to the
//! facts of scripted sessions, and rounded.

use std::collections::{HashMap, HashSet};

use crate::model::capsule::Capsule;
use crate::model::cues;
use crate::model::event::TodoStatus;
use crate::model::wording;

/// It outranks whatever was only weighed.
pub(super) const CERTAIN: f32 = 10.0;
/// From here up, a sentence is taken to outlast its turn.
pub(super) const LASTING: f32 = -3.0;
/// From here up, it may be quoted though it is the agent's.
pub(super) const TELLING: f32 = -4.3;
/// It only keeps a message whole.
pub(super) const FILLING: f32 = -20.0;
/// It is not worth the reader's time, however much room is left.
pub(super) const WORTHLESS: f32 = f32::NEG_INFINITY;

/// A subject that so few messages have is one of its own.
const RARE: u32 = 5;
/// A sentence with so few subjects returns to an earlier one by sharing one, and any other by two.
const FEW_SUBJECTS: usize = 4;
/// The most that it gains by that, unless it shares two and needs more to last.
const ECHO: f32 = 0.5;

/// A reply this short says what was done, and little else.
const OUTCOME_BYTES: usize = 160;

/// Where in the brief a message goes.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shelf {
    Words,
    /// A finished request that has nothing lasting in it.
    Routine,
    Claims,
}

pub(super) struct Message<'a> {
    pub seq: i64,
    pub shelf: Shelf,
    pub lead: String,
    /// Joined, they are its text.
    pub pieces: Vec<Piece<'a>>,
    /// Only a lack of room shortens it.
    pub is_wanted_whole: bool,
}

pub(super) struct Piece<'a> {
    pub text: &'a str,
    pub worth: f32,
    pub subjects: Vec<u32>,
    /// It is worded as a cause or a dead end is.
    pub is_verdict: bool,
}

impl Message<'_> {
    pub fn best(&self) -> f32 {
        self.pieces.iter().map(|piece| piece.worth).fold(WORTHLESS, f32::max)
    }
}

/// Each signal comes after its weight.
pub(super) fn sum<const N: usize>(base: f32, signals: [(f32, f32); N]) -> f32 {
    signals.iter().fold(base, |sum, (weight, signal)| sum + weight * signal)
}

/// What the session is about.
pub(super) struct Focus {
    /// In how many messages each subject occurs.
    counts: HashMap<u32, u32>,
    current: HashSet<u32>,
    planned: HashSet<u32>,
    planned_at: i64,
}

impl Focus {
    pub fn of(capsule: &Capsule) -> Self {
        let (task, mut counts) = (&capsule.task, HashMap::new());
        let said =
            task.words.iter().map(|it| &it.text).chain(task.findings.iter().map(|it| &it.text));
        for subject in said.flat_map(|text| wording::subjects(text)) {
            *counts.entry(subject).or_default() += 1;
        }
        let since = capsule.served_request().map_or(0, |request| request.seq);
        let asked = task.words.iter().filter(|word| word.seq >= since).map(|word| &word.text);
        let failing = task.failing_checks().filter(|run| run.seq > since).map(|run| &run.detail);
        let open = task.todos.value.iter().filter(|todo| todo.status != TodoStatus::Completed);
        let open = open.map(|todo| &todo.text);
        let remark = task.remark.iter().filter(|it| it.seq > since).map(|it| &it.value);
        let current = asked.chain(failing).chain(open.clone()).chain(remark);
        let planned = task.plan.iter().map(|plan| &plan.value).chain(open);
        Self {
            counts,
            current: current.flat_map(|text| wording::subjects(text)).collect(),
            planned: planned.flat_map(|text| wording::subjects(text)).collect(),
            planned_at: task.plan.as_ref().map_or(task.todos.seq, |plan| plan.seq),
        }
    }

    /// From 0 to 1, how much a sentence with these `subjects` bears on the work that was under way.
    pub fn on_current(&self, subjects: &[u32]) -> f32 {
        self.closeness(subjects, &self.current)
    }

    /// Likewise on the plan and the open todos, if it was said after them; and by one more if it
    /// also sounds as if it overturns them.
    pub fn on_planned(&self, sentence: &str, subjects: &[u32], seq: i64) -> f32 {
        let closeness =
            if seq > self.planned_at { self.closeness(subjects, &self.planned) } else { 0.0 };
        closeness + f32::from(closeness > 0.0 && cues::sounds_like_reversal(sentence))
    }

    fn closeness(&self, subjects: &[u32], others: &HashSet<u32>) -> f32 {
        let shared = subjects.iter().filter(|subject| others.contains(subject));
        shared
            .map(|subject| (2.0 * self.count(subject).max(2) as f32).sqrt().recip())
            .sum::<f32>()
            .min(1.0)
    }

    fn count(&self, subject: &u32) -> u32 {
        self.counts.get(subject).copied().unwrap_or(1)
    }

    fn rare<'a>(&'a self, piece: &'a Piece) -> impl Iterator<Item = &'a u32> {
        piece.subjects.iter().filter(|subject| self.count(subject) <= RARE)
    }

    /// Raises the sentences that belong with a telling one, in `messages` that are in order.
    pub fn raise_companions(&self, messages: &mut [Message]) {
        // For each speaker and rare subject, the best sentence so far that has it.
        let mut best = [HashMap::new(), HashMap::new()];
        // The same, of the user's last message alone; and the worth of the agent's words since.
        let (mut asked, mut found) = (HashMap::new(), WORTHLESS);
        let mut messages = messages.iter_mut().peekable();
        while let Some(message) = messages.next() {
            let is_claim = message.shelf == Shelf::Claims;
            let best = &mut best[usize::from(is_claim)];
            for piece in message.pieces.iter_mut().filter(|piece| piece.worth > FILLING) {
                let as_verdict = self.as_verdict(piece, &asked);
                piece.worth = piece.worth.max(self.as_correction(piece, best)).max(as_verdict);
            }
            raise_conclusions(&mut message.pieces);
            if is_claim && messages.peek().is_none_or(|next| next.shelf != Shelf::Claims) {
                raise_outcome(&mut message.pieces, found);
            }
            self.note_telling(message, best);
            found = if is_claim { message.best() } else { WORTHLESS };
            if !is_claim {
                asked.clear();
                self.note_telling(message, &mut asked);
            }
        }
    }

    fn note_telling(&self, message: &Message, best: &mut HashMap<u32, f32>) {
        for piece in message.pieces.iter().filter(|it| (TELLING..CERTAIN).contains(&it.worth)) {
            for subject in self.rare(piece) {
                let worth = best.entry(*subject).or_insert(WORTHLESS);
                *worth = piece.worth.max(*worth);
            }
        }
    }

    /// The worth of each earlier sentence that shares a rare subject with `piece`, best first.
    fn echoes(&self, piece: &Piece, best: &HashMap<u32, f32>) -> Vec<f32> {
        let mut echoes: Vec<_> = self.rare(piece).filter_map(|it| best.get(it).copied()).collect();
        echoes.sort_by(|a, b| b.total_cmp(a));
        echoes
    }

    /// A finding about what the user has just proposed may refute it, so it must stay with it.
    fn as_verdict(&self, piece: &Piece, asked: &HashMap<u32, f32>) -> f32 {
        let echo = piece.is_verdict.then(|| self.echoes(piece, asked).get(1).copied()).flatten();
        echo.map_or(WORTHLESS, |worth| worth + ECHO)
    }

    /// What returns to the subject of a telling sentence may correct it, so it must stay with it.
    fn as_correction(&self, piece: &Piece, best: &HashMap<u32, f32>) -> f32 {
        let is_brief = piece.subjects.len() <= FEW_SUBJECTS;
        match self.echoes(piece, best)[..] {
            [first, ..] if cues::sounds_like_reversal(piece.text) => first,
            [first] if is_brief => first.min(piece.worth + ECHO),
            [first, second, ..] => {
                LASTING.max(piece.worth + ECHO).min(if is_brief { first } else { second })
            }
            _ => WORTHLESS,
        }
    }
}

/// What follows a telling sentence often draws its conclusion.
fn raise_conclusions(pieces: &mut [Piece]) {
    let mut before = WORTHLESS;
    for piece in pieces.iter_mut().filter(|piece| piece.worth > FILLING) {
        let own = piece.worth;
        piece.worth += (before.min(0.0) - own).max(0.0) / 2.0;
        before = own;
    }
}

/// A short reply tells what came of the trouble `found` just before, which alone would seem open.
fn raise_outcome(reply: &mut [Piece], found: f32) {
    if reply.iter().map(|piece| piece.text.len()).sum::<usize>() <= OUTCOME_BYTES
        && let Some(piece) =
            reply.iter_mut().filter(|it| it.worth > FILLING).max_by_key(|it| it.text.len())
    {
        piece.worth = piece.worth.max(found.min(0.0) - ECHO);
    }
}
