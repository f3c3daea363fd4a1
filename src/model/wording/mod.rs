//! Whether a sentence is worded like one that still matters later: a rule, a decision, a cause.
//!
//! People say such things in passing and in ordinary words, which no list of cues could hold. So
//! each word and pair of words has a weight, which the build fits to the sentences in `examples/`.

mod terms;

pub use terms::Terms;
use terms::{UNSPACED, distinct, join, stem};

use super::cues;

/// A feature, its weight for each speaker in sixteenths, and whether it is common.
struct Entry(u32, [i8; 2], bool);

static TABLE: &[Entry] = &include!(concat!(env!("OUT_DIR"), "/weights.rs"));

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Speaker {
    User,
    Agent,
}

impl Terms {
    /// The same for sentences that differ only in their numbers and file names.
    pub fn pattern(&self) -> u32 {
        self.stems.iter().copied().fold(0, join)
    }

    /// A key for each word, which sentences share if they differ in that word alone.
    pub fn templates(&self) -> Vec<u32> {
        let placed = || self.stems.iter().zip(0..).map(|(stem, place)| join(*stem, place));
        let all = placed().fold(0, u32::wrapping_add);
        placed().map(|word| all.wrapping_sub(word)).collect()
    }

    /// In log odds, from about -5 for chatter to 5 for a plain rule. A language that the examples
    /// lack weighs little either way.
    pub fn weight(&self, speaker: Speaker) -> f32 {
        let features = self.features();
        let weights = features.iter().filter_map(|key| Some(entry(*key)?.1[speaker as usize]));
        weights.map(f32::from).sum::<f32>() / 16.0 / (features.len() as f32).sqrt()
    }
}

/// What `text` is about: its words, without the short and the common ones.
pub fn subjects(text: &str) -> Vec<u32> {
    let mut subjects = Vec::new();
    for word in cues::words(text) {
        if word.contains(|c| c >= UNSPACED) {
            let pairs = word.chars().zip(word.chars().skip(1));
            subjects.extend(pairs.map(|(first, second)| join(first.into(), second.into())));
        } else if word.len() > 2 || word.len() == 2 && word.contains(char::is_numeric) {
            let mut roots = ["ing", "ed", "s"].iter().filter_map(|it| word.strip_suffix(it));
            let root = stem(roots.find(|root| root.len() > 2).unwrap_or(word));
            // A long word may only begin like a common one.
            let is_common = |key| word.len() < 8 && entry(key).is_some_and(|entry| entry.2);
            if !is_common(root) && !is_common(stem(word)) {
                subjects.push(root);
            }
        }
    }
    distinct(subjects)
}

fn entry(key: u32) -> Option<&'static Entry> {
    TABLE.binary_search_by_key(&key, |entry| entry.0).ok().map(|at| &TABLE[at])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn weight(sentence: &str, speaker: Speaker) -> f32 {
        Terms::of(sentence).weight(speaker)
    }

    #[test]
    fn what_lasts_outweighs_chatter_and_errands() {
        for (speaker, lasting, passing) in [
            (
                Speaker::User,
                "the kiln logs belong to the auditors, so they stay as they are",
                "i think my tea went cold while that was running, ha",
            ),
            (
                Speaker::User,
                "From here on the glaze codes are upper case.",
                "Make the glaze code a bit bigger.",
            ),
            (
                Speaker::User,
                "o forno velho é do cliente e não pode ser desligado",
                "nossa, acho que meu café esfriou",
            ),
            (
                Speaker::User,
                "Die Brennprotokolle dürfen nie gelöscht werden.",
                "Mein Tee ist kalt geworden, haha.",
            ),
            (
                Speaker::User,
                "窯の記録は絶対に消さないでください。",
                "お茶が冷めちゃいました、すみません。",
            ),
            (
                Speaker::Agent,
                "The probe drifts because it is never zeroed, so caching is not the cause.",
                "Let me look at how the probe is read.",
            ),
        ] {
            let weights = [lasting, passing].map(|sentence| weight(sentence, speaker));
            assert!(weights[0] > 0.0 && weights[1] < 0.0, "{lasting}: {weights:?}");
        }
    }

    #[test]
    fn an_unknown_language_weighs_little() {
        for sentence in
            ["Hinnat tallennetaan sentteinä tässä projektissa.", "금액은 정수로 저장할 것", ""]
        {
            assert!(weight(sentence, Speaker::User).abs() < 1.5, "{sentence}");
        }
    }

    #[test]
    fn subjects_are_the_same_however_they_are_inflected_or_joined() {
        assert_eq!(subjects("The kilns have to be stacked"), subjects("stacking_for_KILN"));
    }
}
