//! What each of the user's sentences is worth to a successor.
//!
//! Age plays no part, and cue words only add. What keeps a rule in any language is that it is unlike
//! the session's other sentences, and that it was not simply an edit which has been made.

use std::collections::{HashMap, HashSet};

use super::words::Line;
use crate::model::capsule::Capsule;
use crate::model::cues;
use crate::model::task::{Standing, Word, WordKind};
use crate::resume::memo::fingerprint;

/// A sentence longer than this is ranked in parts, so that it need not be all or nothing.
const LONGEST_PIECE: usize = 400;
/// This much at each end of the current request outranks everything.
const ENDS_BYTES: usize = 900;
/// So many machine-like lines in a row are a paste.
const PASTE_LINES: usize = 4;

pub(super) struct Piece<'a> {
    /// The index of its line.
    pub line: usize,
    pub text: &'a str,
    /// Nothing at zero or below is worth the reader's time, however much room is left.
    pub worth: f32,
}

pub(super) fn pieces<'a>(lines: &[Line<'a>], capsule: &Capsule) -> Vec<Piece<'a>> {
    let split: Vec<_> = lines.iter().map(|line| split(&line.word.text)).collect();
    let mut usage = Usage::default();
    let prose =
        || split.iter().flatten().filter(|part| part.paste.is_none()).map(|part| part.text.trim());
    prose().collect::<HashSet<_>>().into_iter().for_each(|sentence| usage.add(sentence));
    let mut repeats = HashMap::<_, usize>::new();
    prose().for_each(|sentence| *repeats.entry(sentence).or_default() += 1);

    let current = capsule.served_request().map_or(i64::MAX, |request| request.seq);
    let file_names: HashSet<_> =
        capsule.task.files.keys().filter_map(|path| path.rsplit('/').next()).collect();
    let mut pieces = Vec::new();
    for (line, parts) in split.iter().enumerate() {
        let word = lines[line].word;
        let is_current =
            word.seq == current || word.seq > current && word.standing == Standing::Open;
        let mut offset = 0;
        for (position, part) in parts.iter().enumerate() {
            let at_an_end =
                offset < ENDS_BYTES || offset + part.text.len() + ENDS_BYTES / 2 > word.text.len();
            offset += part.text.len();
            let sentence = part.text.trim();
            let said_again_later =
                repeats.get_mut(sentence).filter(|_| part.paste.is_none()).is_some_and(|left| {
                    *left -= 1;
                    *left > 0
                });
            let worth = match part.paste {
                Some(Paste::Telling) if is_current => 4.0,
                Some(_) => 0.0,
                None if is_current && at_an_end => 10.0,
                // A short answer is often the same words to another question.
                None if said_again_later && word.about.is_empty() => 0.0,
                None => {
                    let names_its_edit = word.led_to_edits
                        && cues::names(sentence).any(|name| {
                            name.rsplit('/').next().is_some_and(|it| file_names.contains(it))
                        });
                    usage.novelty(sentence) * 2.0
                        + by_setting(word, position, sentence)
                        + if cues::sounds_like_rule(sentence) { 1.5 } else { 0.0 }
                        + if word.seq >= current || line == 0 { 1.0 } else { 0.0 }
                        - if names_its_edit { 0.5 } else { 0.0 }
                }
            };
            pieces.push(Piece { line, text: part.text, worth });
        }
    }
    pieces
}

/// What the circumstances of a sentence say, whatever its language.
fn by_setting(word: &Word, position: usize, sentence: &str) -> f32 {
    match word.kind {
        WordKind::Rule => 6.0,
        WordKind::Feedback => 3.0,
        WordKind::Answer if cues::intent(&word.text) != cues::Intent::Acknowledge => 2.0,
        WordKind::Answer => -1.0,
        WordKind::Aside => 1.0,
        WordKind::Request if cues::is_question(sentence) => -0.5,
        // It was said, and nothing was there to be done: a rule or a fact.
        WordKind::Request if !word.led_to_steps => 1.0,
        WordKind::Request if word.standing == Standing::Open => 0.5,
        // The opening sentence is usually the request that was carried out; the rest says how.
        WordKind::Request if position > 0 => 0.5,
        WordKind::Request => -0.5,
    }
}

/// In how many distinct sentences each word and each pair of words occurs.
#[derive(Default)]
struct Usage(HashMap<u64, u32>);

impl Usage {
    fn add(&mut self, sentence: &str) {
        features(sentence).into_iter().for_each(|feature| *self.0.entry(feature).or_default() += 1);
    }

    /// From 1 for a sentence like no other, towards 0 for one of many alike.
    fn novelty(&self, sentence: &str) -> f32 {
        let features = features(sentence);
        let rarity = |feature| 1.0 / (self.0.get(feature).copied().unwrap_or(1) as f32).sqrt();
        features.iter().map(rarity).sum::<f32>() / features.len().max(1) as f32
    }
}

/// Anything with a digit counts as the same word, and so does any file name or identifier: "fix
/// case 7 in a.py" is like "fix case 8 in b.py". Scripts without spaces go by character.
fn features(sentence: &str) -> HashSet<u64> {
    let mut tokens = vec![0];
    for chunk in sentence.split_whitespace() {
        if chunk.is_ascii() && cues::names(chunk).next().is_some() {
            tokens.push(1);
            continue;
        }
        for word in cues::words(chunk) {
            if word.chars().any(|c| c >= '\u{2e80}') {
                tokens.extend(word.chars().filter(|c| !c.is_ascii()).map(u64::from));
            } else {
                tokens.push(if word.chars().any(char::is_numeric) {
                    1
                } else {
                    fingerprint(word.to_lowercase())
                });
            }
        }
    }
    tokens.windows(2).flat_map(|pair| [pair[1], fingerprint(pair)]).collect()
}

struct Part<'a> {
    text: &'a str,
    paste: Option<Paste>,
}

#[derive(Clone, Copy, PartialEq)]
enum Paste {
    /// One of the few lines of a paste that say what it is about.
    Telling,
    Bulk,
}

/// The parts of `text`, which joined are `text` again.
fn split(text: &str) -> Vec<Part<'_>> {
    let mut fenced = false;
    let is_machine = |line: &str| {
        let is_fence = line.trim_start().starts_with("```");
        fenced ^= is_fence;
        fenced || is_fence || is_machine_like(line)
    };
    let lines: Vec<_> = text.split_inclusive('\n').collect();
    let marked: Vec<_> = lines.iter().copied().zip(lines.iter().copied().map(is_machine)).collect();
    let mut parts = Vec::new();
    for run in marked.chunk_by(|a, b| a.1 == b.1) {
        let is_paste = run[0].1 && (run.len() >= PASTE_LINES || run[0].0.len() > 2 * LONGEST_PIECE);
        let mut alarms = 0;
        for (index, (line, _)) in run.iter().enumerate() {
            if !is_paste {
                parts.extend(
                    cues::sentences(line).flat_map(bounded).map(|text| Part { text, paste: None }),
                );
                continue;
            }
            let is_alarm = alarms < 4
                && ["rror", "ERROR", "FAIL", "FATAL", "xception", "panic"]
                    .iter()
                    .any(|it| line.contains(it));
            alarms += usize::from(is_alarm);
            let is_telling = is_alarm || index < 2 || index + 2 >= run.len();
            let paste =
                |nth| Some(if is_telling && nth == 0 { Paste::Telling } else { Paste::Bulk });
            parts.extend(
                bounded(line).enumerate().map(|(nth, text)| Part { text, paste: paste(nth) }),
            );
        }
    }
    parts
}

/// Logs, traces and code have more digits and signs than any prose, or open in a way no prose does.
fn is_machine_like(line: &str) -> bool {
    let trimmed = line.trim();
    let signs = trimmed.chars().filter(|c| c.is_ascii_digit() || c.is_ascii_punctuation()).count();
    let opening = trimmed.split_whitespace().next().unwrap_or_default();
    let is_stamp = opening.len() > 5 && opening.chars().filter(char::is_ascii_digit).count() > 3;
    let is_level = ["INFO", "DEBUG", "WARN", "ERROR", "TRACE"]
        .iter()
        .any(|level| opening.trim_start_matches('[').starts_with(level));
    let is_item =
        matches!(opening, "-" | "*" | "•") || opening.len() <= 3 && opening.ends_with(['.', ')']);
    !is_item
        && (is_stamp
            || is_level
            || line.starts_with("  ")
            || line.starts_with('\t')
            || signs * 4 > trimmed.chars().count())
}

fn bounded(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let limit = text.floor_char_boundary(LONGEST_PIECE);
        let after_a_word = text[..limit]
            .rfind(", ")
            .map(|at| at + 2)
            .or(text[..limit].rfind(' ').map(|at| at + 1));
        let (piece, rest) =
            text.split_at(after_a_word.filter(|_| limit < text.len()).unwrap_or(limit));
        text = rest;
        (!piece.is_empty()).then_some(piece)
    })
}
