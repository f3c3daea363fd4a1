//! What each of the user's sentences is worth to a successor.
//!
//! Nothing loses by its age, and cue words only add. What keeps a rule in any language is that it is
//! unlike the session's other sentences, and that it says more than which edit to make.

use std::collections::HashMap;

use super::parts::{self, Kind, Part};
use crate::model::capsule::Capsule;
use crate::model::cues::{self, Intent, Words};
use crate::model::task::{Standing, Word, WordKind};
use crate::resume::recording::memo::fingerprint;

/// A message with no sentence worth this much only asked for something that has been done.
pub(super) const LASTING: f32 = 3.0;
/// What a sentence is worth that is said again later: it only keeps a message whole.
pub(super) const REPEATED: f32 = 0.1;

/// This much at the start of the current request, and half as much at its end, outranks everything.
const ENDS_BYTES: usize = 700;
/// The current request may well amend one of this many before it.
const NEAR_REQUESTS: usize = 8;
/// A word that so few sentences have names a subject of its own.
const RARE: u32 = 3;

const WIDE_SCOPE: &str = "from now on|going forward|everywhere|in general|as a rule|by the way|btw|\
    fyi|heads up|this repo|this project|this codebase|convention|policy|off limits|we use|we never|\
    we always|we don t|scrap|changed my mind|a partir de agora|daqui em diante|neste projeto|aliás|\
    por padrão|mudei de ideia";

pub(super) struct Piece<'a> {
    /// The index of its message.
    pub word: usize,
    pub text: &'a str,
    /// Nothing at zero or below is worth the reader's time, however much room is left.
    pub worth: f32,
}

/// Where a message stands among the others.
struct Setting<'a> {
    word: &'a Word,
    is_current: bool,
    /// What it gains by its place.
    place: f32,
    /// It is longer than it takes to name an edit.
    says_more: bool,
}

/// Every part of every message, in order.
pub(super) fn pieces(capsule: &Capsule) -> Vec<Piece<'_>> {
    let words = &capsule.task.words;
    let split: Vec<_> = words.iter().map(|word| parts::split(&word.text)).collect();
    let mut usage = Usage::of(split.iter().flatten().filter(|part| part.kind == Kind::Prose));
    let current = capsule.served_request().map_or(i64::MAX, |request| request.seq);
    let first_current = words.partition_point(|word| word.seq < current);
    let plan = capsule.task.plan.as_ref();
    let planned_for = plan.and_then(|plan| capsule.task.requests().rfind(|it| it.seq < plan.seq));
    let planned_for = planned_for.map(|request| request.seq);
    let mut pieces = Vec::new();
    for (index, (word, parts)) in words.iter().zip(&split).enumerate() {
        let prose = || parts.iter().filter(|part| part.kind == Kind::Prose);
        let lengths: Vec<_> = prose().map(|part| usage.length(part.text)).collect();
        let setting = Setting {
            word,
            is_current: word.seq == current
                || word.seq > current && word.standing == Standing::Open,
            place: match first_current.saturating_sub(index) {
                _ if index == 0 || Some(word.seq) == planned_for => 1.5,
                0 => 1.5,
                1..=NEAR_REQUESTS => 0.6,
                _ => 0.0,
            },
            says_more: lengths.iter().filter(|length| **length >= 4).count() > 1
                || lengths.iter().sum::<usize>() >= 18,
        };
        let (mut offset, mut pasted) = (0, 0);
        for part in parts {
            let end = offset + part.text.len();
            let is_an_end = offset < ENDS_BYTES || end + ENDS_BYTES / 2 > word.text.len();
            let worth = match part.kind {
                Kind::Prose if setting.is_current && is_an_end => {
                    usage.worth(part, &setting).max(10.0)
                }
                Kind::Prose => usage.worth(part, &setting),
                Kind::Alarm if setting.is_current => 5.0,
                Kind::Alarm => 1.0,
                Kind::Distinct => {
                    pasted += part.text.len();
                    pasted_worth(pasted, &setting)
                }
                Kind::Bulk => 0.0,
            };
            pieces.push(Piece { word: index, text: part.text, worth });
            offset = end;
        }
    }
    pieces
}

/// For a line that ends `depth` bytes into what is distinct in a message's pastes.
fn pasted_worth(depth: usize, setting: &Setting) -> f32 {
    match (setting.is_current, depth) {
        (true, ..=800) => LASTING,
        (true, ..=3000) => 1.0,
        (false, ..=800) => 0.5,
        _ => 0.0,
    }
}

/// What the circumstances of a request's sentence say, and its cue words.
fn by_setting(setting: &Setting, sentence: &str) -> f32 {
    let word = setting.word;
    let by_outcome = match () {
        () if cues::is_question(sentence) && !setting.says_more => -0.5,
        // It was said, and nothing was there to be done: a rule or a fact.
        () if !word.led_to_steps && !cues::is_question(sentence) => 2.0,
        () if word.standing != Standing::Finished || word.kind == WordKind::Aside => 1.5,
        () if setting.says_more => 1.0,
        () => -0.5,
    };
    let has_cue = cues::sounds_like_rule(sentence);
    let mut clauses = sentence.split([',', ';', ':']).filter(|it| !it.trim().is_empty());
    let by_cues = match () {
        () if has_cue && clauses.any(cues::is_only_rules) => 2.0,
        () if Words::of(sentence).holds(WIDE_SCOPE) => 2.0,
        () if has_cue => 0.8,
        () => 0.0,
    };
    by_outcome + by_cues + if setting.says_more && cues::is_exact(sentence) { 0.8 } else { 0.0 }
}

/// How the session's sentences resemble each other.
struct Usage<'a> {
    sentences: HashMap<&'a str, Sentence>,
    /// In how many distinct sentences each word and each pair of words occurs.
    counts: HashMap<u64, u32>,
    /// The worth of the lasting sentences so far, by their rare words and pairs.
    subjects: HashMap<u64, f32>,
    /// The median.
    usual_novelty: f32,
}

struct Sentence {
    length: usize,
    features: Vec<u64>,
    times_said: usize,
    times_to_come: usize,
}

impl Sentence {
    /// How much it says that the others do not.
    fn rarity(&self, counts: &HashMap<u64, u32>) -> f32 {
        let counts = self.features.iter().filter_map(|feature| counts.get(feature));
        counts.map(|count| (*count as f32).sqrt().recip()).sum()
    }

    /// From 1 for a sentence like no other, towards 0 for one of many alike.
    fn novelty(&self, counts: &HashMap<u64, u32>) -> f32 {
        self.rarity(counts) / self.features.len().max(1) as f32
    }
}

impl<'a> Usage<'a> {
    fn of<'p>(prose: impl Iterator<Item = &'p Part<'a>>) -> Self
    where
        'a: 'p,
    {
        let (mut sentences, mut counts) = (HashMap::new(), HashMap::new());
        for text in prose.map(|part| part.text.trim()) {
            let sentence = sentences.entry(text).or_insert_with(|| {
                let tokens = tokens(text);
                let pairs = tokens.windows(2).map(fingerprint);
                let mut features: Vec<_> = tokens.iter().copied().chain(pairs).collect();
                features.sort_unstable();
                features.dedup();
                features.iter().for_each(|feature| *counts.entry(*feature).or_default() += 1);
                Sentence { length: tokens.len(), features, times_said: 0, times_to_come: 0 }
            });
            sentence.times_said += 1;
            sentence.times_to_come += 1;
        }
        let mut novelties: Vec<_> = sentences.values().map(|it| it.novelty(&counts)).collect();
        novelties.sort_by(f32::total_cmp);
        let usual_novelty = novelties.get(novelties.len() / 2).copied().unwrap_or(1.0);
        Self { sentences, counts, subjects: HashMap::new(), usual_novelty }
    }

    fn length(&self, sentence: &str) -> usize {
        self.sentences.get(sentence.trim()).map_or(0, |it| it.length)
    }

    /// To be asked once for each part, in order.
    fn worth(&mut self, part: &Part, setting: &Setting) -> f32 {
        let (text, word) = (part.text.trim(), setting.word);
        let Some(sentence) = self.sentences.get_mut(text) else { return 0.0 };
        sentence.times_to_come -= 1;
        // A short answer is often the same words to another question.
        if sentence.times_to_come > 0 && word.about.is_empty() {
            return if sentence.times_said <= 4 || text.is_empty() { REPEATED } else { 0.0 };
        }
        let count = |feature| self.counts.get(feature).copied().unwrap_or(1);
        let (rarity, novelty) = (sentence.rarity(&self.counts), sentence.novelty(&self.counts));
        let stands_out = if novelty > self.usual_novelty + 0.25 { 1.5 } else { 0.0 };
        let by_words = 2.0 * novelty + 1.5 * (rarity / 24.0).min(1.0) + stands_out;
        let worth = setting.place
            + match word.kind {
                WordKind::Rule => by_words + 6.0,
                WordKind::Feedback => by_words + 4.0,
                WordKind::Answer if cues::intent(&word.text) != Intent::Acknowledge => {
                    by_words + 3.0
                }
                WordKind::Answer if cues::closing_question(&word.about).is_some() => 2.0,
                WordKind::Answer => REPEATED,
                _ => (by_words + by_setting(setting, text)).max(0.3) * (novelty / 0.4).min(1.0),
            };
        // What returns to the subject of a lasting sentence may correct it, so it must stay with it.
        let rare = || sentence.features.iter().filter(|feature| count(feature) <= RARE);
        let mut echoes: Vec<_> = rare().filter_map(|it| self.subjects.get(it).copied()).collect();
        echoes.sort_by(|a, b| b.total_cmp(a));
        if worth >= LASTING && !setting.is_current {
            self.subjects.extend(rare().map(|feature| (*feature, worth)));
        }
        echoes.get(1).map_or(worth, |earlier| worth.max(*earlier))
    }
}

/// Anything with a digit counts as the same word, and so does any file name or identifier: "fix
/// case 7 in a.py" is like "fix case 8 in b.py". Scripts without spaces go by character.
fn tokens(sentence: &str) -> Vec<u64> {
    let mut tokens = Vec::new();
    for chunk in sentence.split_whitespace() {
        if chunk.is_ascii() && cues::names(chunk).next().is_some() {
            tokens.push(1);
            continue;
        }
        for word in cues::words(chunk) {
            if word.chars().any(|c| c >= '\u{2e80}') {
                tokens.extend(word.chars().filter(|c| !c.is_ascii()).map(u64::from));
            } else if word.contains(char::is_numeric) {
                tokens.push(1);
            } else {
                tokens.push(fingerprint(word.to_lowercase()));
            }
        }
    }
    tokens
}
