//! How each of one speaker's sentences is worded, and how far it resembles the others.

use std::collections::HashMap;

use crate::model::wording::{Speaker, Terms};

/// A sentence of so many words is made from a template if it is said so often with one word changed.
const TEMPLATE_WORDS: usize = 4;
const TEMPLATE_USES: u32 = 4;

pub(super) struct Usage<'a> {
    sentences: HashMap<&'a str, Sentence>,
    /// The median.
    pub usual_novelty: f32,
}

#[derive(Default)]
pub(super) struct Sentence {
    pub words: usize,
    /// By its wording alone.
    pub weight: f32,
    /// From 1 for a sentence like no other, towards 0 for one of many alike.
    pub novelty: f32,
    pub times_said: usize,
    pub is_from_template: bool,
    /// The address of the text that says it last.
    last: usize,
}

impl<'a> Usage<'a> {
    pub fn of(speaker: Speaker, prose: impl Iterator<Item = &'a str>) -> Self {
        let (mut sentences, mut keyed) = (HashMap::new(), Vec::new());
        for text in prose.map(str::trim) {
            let sentence = sentences.entry(text).or_insert_with(|| {
                let terms = Terms::of(text);
                let templates =
                    if terms.words >= TEMPLATE_WORDS { terms.templates() } else { Vec::new() };
                keyed.push((text, terms.phrases(), templates));
                Sentence {
                    words: terms.words,
                    weight: terms.weight(speaker),
                    ..Sentence::default()
                }
            });
            (sentence.times_said, sentence.last) = (sentence.times_said + 1, text.as_ptr().addr());
        }
        // In how many distinct sentences each phrase and each template occurs.
        let mut counts = HashMap::<u32, u32>::new();
        for key in keyed.iter().flat_map(|(_, phrases, templates)| phrases.iter().chain(templates))
        {
            *counts.entry(*key).or_default() += 1;
        }
        let mut novelties = Vec::new();
        for (text, phrases, templates) in keyed {
            let Some(sentence) = sentences.get_mut(text) else { continue };
            let rarity: f32 = phrases.iter().map(|it| (counts[it] as f32).sqrt().recip()).sum();
            sentence.novelty = rarity / phrases.len().max(1) as f32;
            sentence.is_from_template = templates.iter().any(|it| counts[it] >= TEMPLATE_USES);
            novelties.push(sentence.novelty);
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
    /// From 0 for most sentences to 1 for one that is made from a template.
    pub fn sameness(&self) -> f32 {
        (1.0 - self.novelty / 0.4).max(self.is_from_template.into())
    }

    pub fn length(&self) -> f32 {
        (self.words as f32 + 1.0).ln()
    }

    /// Whether the same words come again after `text`, which is this sentence in some message.
    pub fn is_repeated_after(&self, text: &str) -> bool {
        self.last != text.trim().as_ptr().addr()
    }
}
