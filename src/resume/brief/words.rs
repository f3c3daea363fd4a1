//! What each of the user's sentences is worth to a successor, and how its message is introduced.
//!
//! Nothing loses by its age. What keeps a rule in any language is that it is unlike the session's
//! other sentences, and that it says more than which edit to make.

use std::collections::HashMap;

use super::page::quote;
use super::parts::{self, Kind, Part};
use super::usage::{Sentence, Usage};
use super::worth::{CERTAIN, FILLING, Focus, LASTING, Message, Piece, Shelf, WORTHLESS, sum};
use crate::model::capsule::Capsule;
use crate::model::cues::{self, Intent};
use crate::model::task::{Standing, Word, WordKind};
use crate::model::text::Text;
use crate::model::wording::{self, Speaker};

/// So few messages are read at a glance, and none is set apart as routine.
const FEW: usize = 20;
/// This much at the start of the current request, and half as much at its end, outranks everything.
const ENDS_BYTES: usize = 700;

/// A message with no sentence worth this much only asked for something that has been done.
const ROUTINE: f32 = LASTING - 0.5;

/// Where a message stands among the others.
struct Setting<'a> {
    word: &'a Word,
    usage: &'a Usage<'a>,
    focus: &'a Focus,
    is_current: bool,
    /// It opened the task, or is what the plan was made for.
    sets_the_goal: bool,
    /// From 1 for the current request towards 0, as it is likeliest to amend those just before it.
    nearness: f32,
    /// It is longer than it takes to name an edit.
    says_more: bool,
    is_side_question: bool,
}

/// Whether the current request is hard to find among the rest.
pub(super) fn are_many(words: &[Word]) -> bool {
    words.len() > FEW
}

/// Every message of the user's, in order, yet to be [shelved](shelve).
pub(super) fn weighed<'a>(capsule: &'a Capsule, focus: &Focus) -> Vec<Message<'a>> {
    let task = &capsule.task;
    let split: Vec<_> = task.words.iter().map(|word| parts::split(&word.text)).collect();
    let usage = Usage::of(Speaker::User, split.iter().flat_map(|parts| parts::prose(parts)));
    let current = capsule.served_request().map_or(i64::MAX, |request| request.seq);
    let first_current = task.words.partition_point(|word| word.seq < current);
    let planned_for =
        task.plan.as_ref().and_then(|plan| task.requests().rfind(|it| it.seq < plan.seq));
    let message = |(index, (word, parts)): (usize, (&Word, &Vec<Part<'a>>))| {
        let sentences = parts::prose(parts).filter_map(|text| usage.of_sentence(text));
        let lengths: Vec<_> = sentences.map(|sentence| sentence.words).collect();
        let setting = Setting {
            word,
            usage: &usage,
            focus,
            is_current: word.seq == current
                || word.seq > current && word.standing == Standing::Open,
            sets_the_goal: index == 0 || planned_for.is_some_and(|it| it.seq == word.seq),
            nearness: 1.0 / (1.0 + first_current.saturating_sub(index) as f32 / 3.0),
            says_more: lengths.iter().filter(|length| **length >= 4).count() > 1
                || lengths.iter().sum::<usize>() >= 18,
            is_side_question: is_side_question(word),
        };
        let (shelf, pieces) = (Shelf::Words, setting.pieces(parts));
        Message { seq: word.seq, shelf, lead: String::new(), pieces, is_wanted_whole: true }
    };
    task.words.iter().zip(&split).enumerate().map(message).collect()
}

impl Setting<'_> {
    fn pieces<'a>(&self, parts: &[Part<'a>]) -> Vec<Piece<'a>> {
        let (mut end, mut pasted) = (0, 0);
        let piece = |&Part { text, kind }: &Part<'a>| {
            let start = end;
            end += text.len();
            let is_an_end = start < ENDS_BYTES || end + ENDS_BYTES / 2 > self.word.text.len();
            let subjects = if kind == Kind::Prose { wording::subjects(text) } else { Vec::new() };
            let worth = match (kind, self.usage.of_sentence(text)) {
                (Kind::Prose, _) if self.is_current && is_an_end => CERTAIN + 1.0,
                (Kind::Prose, Some(sentence)) => self.worth(text, sentence, &subjects),
                (Kind::Alarm, _) if self.is_current => LASTING + 3.0,
                (Kind::Alarm, _) => LASTING - 2.0,
                (Kind::Distinct, _) => {
                    pasted += text.len();
                    pasted_worth(pasted, self.is_current)
                }
                (Kind::Prose | Kind::Bulk, _) => WORTHLESS,
            };
            Piece { text, worth, subjects, is_verdict: false }
        };
        parts.iter().map(piece).collect()
    }

    fn worth(&self, text: &str, sentence: &Sentence, subjects: &[u32]) -> f32 {
        let word = self.word;
        // A short answer is often the same words to another question.
        if sentence.is_repeated_after(text) && word.about.is_empty() {
            return if sentence.times_said <= 4 || text.trim().is_empty() {
                FILLING
            } else {
                WORTHLESS
            };
        }
        match word.kind {
            WordKind::Rule => CERTAIN,
            WordKind::Answer if cues::intent(&word.text) == Intent::Acknowledge => {
                cues::closing_question(&word.about).map_or(FILLING, |_| ROUTINE)
            }
            // They were typed to set the agent right, and mean little in part.
            WordKind::Feedback | WordKind::Answer if word.text.len() < ENDS_BYTES => {
                self.by_signals(text, sentence, subjects).max(LASTING + 2.0)
            }
            _ => {
                let worth = self.by_signals(text, sentence, subjects);
                let is_like_a_rule = sentence.weight > 1.0 || opens_a_rule(text);
                let is_stock = sentence.sameness() > 0.25 && worth < ROUTINE && self.nearness < 0.5;
                match () {
                    // Rules may be as like each other as errands are.
                    () if is_like_a_rule && !word.led_to_edits => worth.max(LASTING),
                    () if is_stock && !is_like_a_rule && is_errand(word) => FILLING,
                    () => worth,
                }
            }
        }
    }

    fn by_signals(&self, text: &str, sentence: &Sentence, subjects: &[u32]) -> f32 {
        let Self { word, usage, focus, .. } = self;

        let signals = [
            (0.65, sentence.weight),
            (1.0, opens_a_rule(text).into()),
            (0.5, cues::has_term(text).into()),
            (0.6, text.contains(char::is_numeric).into()),
            (0.7, sentence.length()),
            (4.2, sentence.novelty),
            (0.9, (sentence.novelty - usage.usual_novelty).max(0.0)),
            (-1.5, sentence.sameness()),
            (-1.4, self.is_side_question.into()),
            (-0.5, cues::is_question(text).into()),
            (1.7, (word.kind != WordKind::Request).into()),
            (0.3, self.says_more.into()),
            (0.4, (self.says_more && word.led_to_edits).into()),
            (2.0, (self.sets_the_goal && cues::states_a_wish(text)).into()),
            (0.8, self.nearness),
            (0.4, focus.on_current(subjects)),
            (1.2, focus.on_planned(text, subjects, word.seq)),
        ];
        sum(-8.2, signals)
    }
}

/// For a line that ends `depth` bytes into what is distinct in a message's pastes.
fn pasted_worth(depth: usize, is_current: bool) -> f32 {
    match (is_current, depth) {
        (true, ..=800) => LASTING + 1.0,
        (true, ..=3000) => LASTING - 2.0,
        (false, ..=800) => LASTING - 3.0,
        _ => WORTHLESS,
    }
}

/// Sets routine history apart, now that each sentence has its final worth.
pub(super) fn shelve(messages: &mut [Message], capsule: &Capsule) {
    let (words, current) = (&capsule.task.words, capsule.served_request().map(|it| it.seq));
    let (mut number, mut errands) = (0, Vec::new());
    for (message, word) in messages.iter_mut().filter(|it| it.shelf == Shelf::Words).zip(words) {
        number += usize::from(word.kind == WordKind::Request);
        let is_routine = are_many(words) && message.best() < ROUTINE;
        let standing = match word.standing {
            _ if is_routine => "",
            Standing::Open if Some(word.seq) == current && words.len() > 1 => " (current)",
            Standing::Open => "",
            Standing::Finished => " (history)",
            Standing::Abandoned => " (interrupted by the user, not finished)",
        };
        message.lead = lead(word, number, standing, is_routine);
        if is_routine {
            message.shelf = Shelf::Routine;
            if is_errand(word) || message.best() <= FILLING {
                errands.push(message);
            }
        }
    }
    drop_repeats(&mut errands);
}

/// Of two errands that are about much the same, the later is enough, and it may correct the other.
fn drop_repeats(errands: &mut [&mut Message]) {
    // For each subject, the nearest later errand that has it and is kept.
    let mut later = HashMap::new();
    for index in (0..errands.len()).rev() {
        let subjects = errands[index].pieces.iter().flat_map(|piece| piece.subjects.clone());
        let subjects: Vec<_> = subjects.collect();
        let mut sharers: Vec<usize> =
            subjects.iter().filter_map(|it| later.get(it).copied()).collect();
        sharers.sort_unstable();
        let repeat = sharers.chunk_by(|a, b| a == b).find(|same| same.len() * 2 > subjects.len());
        let best = errands[index].best();
        if let Some(&[repeat, ..]) = repeat {
            errands[repeat].pieces.iter_mut().for_each(|piece| piece.worth = piece.worth.max(best));
        }
        if repeat.is_some() || best <= FILLING {
            errands[index].pieces.iter_mut().for_each(|piece| piece.worth = WORTHLESS);
        } else {
            later.extend(subjects.into_iter().map(|subject| (subject, index)));
        }
    }
}

/// It asked for something, and did not only say how things are to be.
fn is_errand(word: &Word) -> bool {
    (word.led_to_steps || cues::is_question(&word.text)) && !cues::is_only_rules(&word.text)
}

/// It asked something, and the answer changed no file.
pub(super) fn is_side_question(word: &Word) -> bool {
    !word.led_to_edits && cues::sentences(&word.text).any(cues::is_question)
}

fn opens_a_rule(sentence: &str) -> bool {
    sentence.split([',', ';', ':']).filter(|it| !it.trim().is_empty()).any(cues::is_only_rules)
}

/// How a message is introduced. `number` counts requests, as `--from` does.
fn lead(word: &Word, number: usize, standing: &str, is_routine: bool) -> String {
    let about = |limit| quote(&word.about, if is_routine { 160 } else { limit });
    match (word.kind, word.about.is_empty()) {
        (WordKind::Request, true) => format!("#{number}{standing}"),
        (WordKind::Request, false) => format!("#{number}{standing}, in reply to {}", about(240)),
        (WordKind::Aside, _) => format!("Added mid-turn{standing}"),
        (WordKind::Answer, true) => "Answer".to_owned(),
        (WordKind::Answer, false) => format!("Answer to {}", about(Text::SHORT)),
        (WordKind::Feedback, _) => format!("On rejecting {}", about(240)),
        (WordKind::Rule, _) => "Rule".to_owned(),
    }
}
