//! What each of the agent's sentences is worth to a successor: causes and dead ends, not commentary.

use super::parts::{self, Kind, Part};
use super::usage::{Sentence, Usage};
use super::words::is_side_question;
use super::worth::{
    CERTAIN, FILLING, Focus, LASTING, Message, Piece, Shelf, TELLING, WORTHLESS, sum,
};
use crate::model::capsule::Capsule;
use crate::model::cues;
use crate::model::wording::{self, Speaker};

/// A reply this short to an earlier request only says that it was done.
const BARE_REPLY_BYTES: usize = 80;
/// A message this short is quoted whole or not at all, if there is room.
const SHORT_BYTES: usize = 240;
/// This much of its last words outranks whatever was only weighed.
const LAST_WORDS_BYTES: usize = 400;
/// The weight below which a sentence only says what the agent is doing, and that from which it
/// tells something however many others are like it.
const COMMENTARY: f32 = -1.3;
const FINDING: f32 = 2.5;
/// From this weight it may overturn what the user has just proposed.
const VERDICT: f32 = 1.5;
/// A guess is still open while no more than this many sayings have followed it.
const OPEN_GUESS: usize = 3;
/// A saying has made its point within so many bytes.
const POINT_BYTES: f32 = 400.0;
/// With so many bytes quoted, the next sentence must be worth one more.
const BAR_BYTES: f32 = 2000.0;

#[derive(Clone, Copy, PartialEq)]
enum Occasion {
    Earlier,
    Report,
    LastReply,
    LastWords,
}

struct Saying<'a> {
    seq: i64,
    occasion: Occasion,
    parts: Vec<Part<'a>>,
}

/// In the order in which it said them, since it may have changed its mind.
fn sayings(capsule: &Capsule, current: i64) -> Vec<Saying<'_>> {
    let task = &capsule.task;
    let reply = task
        .reply
        .iter()
        .filter(|it| it.seq > current || it.value.len() >= BARE_REPLY_BYTES || task.last_edit == 0);
    let remark = task.remark.iter().filter(|remark| {
        let follows =
            task.reply.as_ref().is_none_or(|it| remark.seq > it.seq && remark.value != it.value);
        remark.seq > current && follows
    });
    let mut said: Vec<_> = (reply.map(|it| (it.seq, Occasion::LastReply, &it.value)))
        .chain(remark.map(|it| (it.seq, Occasion::LastWords, &it.value)))
        .chain(task.reports.iter().map(|it| (it.seq, Occasion::Report, &it.value)))
        .collect();
    let is_new = |seq, text| !said.iter().any(|other| other.0 == seq || other.2 == text);
    let earlier = task.findings.iter().filter(|it| is_new(it.seq, &it.text));
    said.extend(Vec::from_iter(earlier.map(|it| (it.seq, Occasion::Earlier, &it.text))));
    // What the user answered is quoted with the answer.
    let answered: Vec<_> =
        task.words.iter().map(|word| &word.about).filter(|it| !it.is_empty()).collect();
    said.retain(|(_, _, text)| !answered.contains(text));
    said.sort_by_key(|it| it.0);
    said.into_iter()
        .map(|(seq, occasion, text)| Saying { seq, occasion, parts: parts::split(text) })
        .collect()
}

/// Where a saying stands among the others.
struct Setting<'a> {
    saying: &'a Saying<'a>,
    focus: &'a Focus,
    /// How many requests, and how many other sayings, came after it.
    requests_since: usize,
    sayings_since: usize,
    /// No file was changed, so the replies are the work.
    is_discussion: bool,
    /// Its request led to steps, so that it rests on something seen.
    follows_steps: bool,
    answers_side_question: bool,
    ends_turn: bool,
}

/// Every message of the agent's, in order, yet to be [sifted](sift).
pub(super) fn weighed<'a>(capsule: &'a Capsule, focus: &Focus) -> Vec<Message<'a>> {
    let current = capsule.served_request().map_or(0, |request| request.seq);
    let sayings = sayings(capsule, current);
    let usage = Usage::of(Speaker::Agent, sayings.iter().flat_map(|it| parts::prose(&it.parts)));
    let requests: Vec<_> = capsule.task.requests().collect();
    let side_questions: Vec<_> = requests.iter().map(|it| is_side_question(it)).collect();
    let number_at = |seq| requests.partition_point(|it| it.seq <= seq);
    let message = |(index, saying): (usize, &Saying<'a>)| {
        let &Saying { seq, occasion, .. } = saying;
        let request = requests[..number_at(seq)].last();
        let setting = Setting {
            ends_turn: sayings
                .get(index + 1)
                .is_none_or(|next| number_at(next.seq) > number_at(seq)),
            follows_steps: request.is_none_or(|it| it.led_to_steps),
            answers_side_question: side_questions[..number_at(seq)].last() == Some(&true),
            saying,
            focus,
            requests_since: number_at(current).saturating_sub(number_at(seq)),
            sayings_since: sayings.len() - 1 - index,
            is_discussion: capsule.task.last_edit == 0,
        };
        let mut start = 0;
        let piece = |&Part { text, kind }: &Part<'a>| {
            let (subjects, sentence) = (wording::subjects(text), usage.of_sentence(text));
            let worth = match (kind, sentence) {
                _ if occasion == Occasion::LastWords && start < LAST_WORDS_BYTES => CERTAIN,
                (Kind::Prose, Some(it)) if it.is_repeated_after(text) => FILLING,
                (Kind::Prose, Some(it)) if it.is_from_template && it.weight < FINDING => FILLING,
                (Kind::Prose, Some(sentence)) => setting.worth(text, sentence, &subjects, start),
                (Kind::Alarm | Kind::Distinct, _) => LASTING - 3.0,
                (Kind::Prose | Kind::Bulk, _) => WORTHLESS,
            };
            start += text.len();
            let is_verdict = sentence.is_some_and(|it| it.weight > VERDICT);
            Piece { text, worth, subjects, is_verdict }
        };
        Message {
            seq,
            shelf: Shelf::Claims,
            lead: lead(occasion, number_at(seq), requests.len()),
            pieces: saying.parts.iter().map(piece).collect(),
            is_wanted_whole: occasion != Occasion::Earlier,
        }
    };
    sayings.iter().enumerate().map(message).collect()
}

impl Setting<'_> {
    /// `start` is its place in the saying, which opens with its point.
    fn worth(&self, text: &str, sentence: &Sentence, subjects: &[u32], start: usize) -> f32 {
        let signals = [
            (0.7, sentence.weight),
            (-0.2, cues::is_question(text).into()),
            (-0.3, text.starts_with(['|', '#']).into()),
            (1.4, cues::has_term(text).into()),
            (0.6, text.contains(char::is_numeric).into()),
            (-0.9, (start as f32 / POINT_BYTES).min(1.0)),
            (0.9, self.follows_steps.into()),
            (-0.6, self.answers_side_question.into()),
            (2.0, sentence.novelty),
            (-1.5, sentence.sameness()),
            (-1.0, (sentence.times_said > 2).into()),
            (0.7, 1.0 / (1.0 + self.requests_since as f32 / 2.0)),
            (0.4, 1.0 / (1.0 + self.sayings_since as f32 / 4.0)),
            (0.5, (self.saying.occasion != Occasion::Earlier).into()),
            (1.1, self.is_discussion.into()),
            (1.5, self.focus.on_planned(text, subjects, self.saying.seq)),
        ];
        let worth = sum(-5.7, signals);
        match () {
            // By now it has been confirmed or refuted, and the words that say which may not be quoted.
            () if self.sayings_since > OPEN_GUESS && cues::is_guess(text) => FILLING,
            // Commentary names the files at hand too, and that does not make it a finding.
            () if sentence.weight < COMMENTARY && !self.ends_turn => worth.min(TELLING - 1.0),
            () => worth,
        }
    }
}

/// Commentary goes, however much room there is. A telling sentence brings its neighbours if they fit.
pub(super) fn sift(messages: &mut [Message]) {
    let (mut claims, mut answers_routine) = (Vec::new(), false);
    for message in messages {
        if message.shelf != Shelf::Claims {
            answers_routine = message.shelf == Shelf::Routine;
            continue;
        }
        let weighed = message.pieces.iter_mut().filter(|it| answers_routine && it.worth < CERTAIN);
        weighed.for_each(|piece| piece.worth -= 0.8);
        claims.push(message);
    }
    let bar = bar(claims.iter().flat_map(|message| &message.pieces).collect());
    for Message { pieces, .. } in claims.into_iter().filter(|message| !message.is_wanted_whole) {
        let is_telling: Vec<_> = pieces.iter().map(|piece| piece.worth >= bar).collect();
        let is_short = pieces.iter().map(|piece| piece.text.len()).sum::<usize>() <= SHORT_BYTES;
        if is_short && is_telling.contains(&true) {
            continue;
        }
        for (nth, piece) in pieces.iter_mut().enumerate() {
            let around = nth.saturating_sub(1)..is_telling.len().min(nth + 2);
            if piece.worth < bar - 1.0 || !is_telling[around].contains(&true) {
                piece.worth = WORTHLESS;
            }
        }
    }
}

/// The more is quoted, the more the next sentence must be worth, so that they make no heap.
fn bar(mut pieces: Vec<&Piece>) -> f32 {
    pieces.sort_by(|a, b| b.worth.total_cmp(&a.worth));
    let mut bar = TELLING;
    for piece in pieces {
        let raised = bar + piece.text.len() as f32 / BAR_BYTES;
        if piece.worth < raised {
            return bar.max(piece.worth.next_up());
        }
        bar = raised;
    }
    bar
}

fn lead(occasion: Occasion, number: usize, requests: usize) -> String {
    match (occasion, number) {
        (Occasion::LastWords, _) => "Last words before it stopped".to_owned(),
        (Occasion::Report, _) => "A subagent's report".to_owned(),
        (Occasion::LastReply, 0) => "Last full reply".to_owned(),
        (Occasion::LastReply, _) => format!("Last full reply to #{number}"),
        (Occasion::Earlier, _) if number == 0 || requests == 1 => "Said".to_owned(),
        (Occasion::Earlier, _) => format!("On #{number}"),
    }
}
