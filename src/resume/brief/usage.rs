//! How each of one speaker's sentences is worded, and how far it resembles the others.

use std::collections::HashMap;

use crate::model::wording::{Speaker, Terms};

pub(super) struct Usage<'a> {
    sentences: HashMap<&'a str, Sentence>,
    /// The median.
    pub usual_novelty: f32,
}

pub(super) struct Sentence {
    pub words: usize,
    /// By its wording alone.
    pub weight: f32,
    /// From 1 for a sentence like no other, towards 0 for one of many alike.
    pub novelty: f32,
    pub times_said: usize,
    /// Where it is said last.
    last: *const u8,
}

impl<'a> Usage<'a> {
    pub fn of(speaker: Speaker, prose: impl Iterator<Item = &'a str>) -> Self {
        let (mut sentences, mut phrased) = (HashMap::new(), Vec::new());
        // In how many distinct sentences each phrase occurs.
        let mut counts = HashMap::<u32, u32>::new();
        for text in prose.map(str::trim) {
            let sentence = sentences.entry(text).or_insert_with(|| {
                let terms = Terms::of(text);
                let phrases = terms.phrases();
                phrases.iter().for_each(|phrase| *counts.entry(*phrase).or_default() += 1);
                phrased.push((text, phrases));
                let (words, weight) = (terms.words, terms.weight(speaker));
                Sentence { words, weight, novelty: 0.0, times_said: 0, last: text.as_ptr() }
            });
            (sentence.times_said, sentence.last) = (sentence.times_said + 1, text.as_ptr());
        }
        let mut novelties = Vec::new();
        for (text, phrases) in phrased {
            let rarity: f32 = phrases.iter().map(|it| (counts[it] as f32).sqrt().recip()).sum();
            let novelty = rarity / phrases.len().max(1) as f32;
            sentences.entry(text).and_modify(|sentence| sentence.novelty = novelty);
            novelties.push(novelty);
        }
        novelties.sort_by(f32::total_cmp);
        Self {
            sentences,
            usual_novelty: novelties.get(novelties.len() / 2).copied().unwrap_or(1.0),
        }
    }

    pub fn of_sentence(&self, text: &str) -> Option<&Sentence> {
        self.sentences.get(text.trim())
    }
}

impl Sentence {
    /// From 0 for most sentences to 1 for one that is made from a pattern.
    pub fn sameness(&self) -> f32 {
        (1.0 - self.novelty / 0.4).max(0.0)
    }

    pub fn length(&self) -> f32 {
        (self.words as f32 + 1.0).ln()
    }

    /// Whether the same words come again after `text`, which is this sentence in some message.
    pub fn is_repeated_after(&self, text: &str) -> bool {
        self.last != text.trim().as_ptr()
    }
}
