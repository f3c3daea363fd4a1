//! A sentence as the terms by which it is weighed. The build script compiles this file too.

/// So many letters stand for a word, whatever its inflection.
const STEM_LETTERS: usize = 5;
/// Scripts from here on have no spaces between their words, and go by character.
pub const UNSPACED: char = '\u{2e80}';
const NAME: u32 = 1;
const NUMBER: u32 = 2;
const EDGE: u32 = 3;
const ENDING: u32 = 4;
const SIZE: u32 = 5;

/// Anything with a digit counts as the same word, and so does any file name or identifier: "fix
/// case 7 in a.py" is like "fix case 8 in b.py".
pub struct Terms {
    /// Of words, and of the marks that end a clause, in order.
    pub(super) stems: Vec<u32>,
    /// The last letters of longer words, which tell tense and mood.
    endings: Vec<u32>,
    pub words: usize,
}

impl Terms {
    pub fn of(sentence: &str) -> Self {
        let mut terms = Self { stems: Vec::new(), endings: Vec::new(), words: 0 };
        for chunk in sentence.split_whitespace() {
            let before = terms.stems.len();
            if is_name(chunk) {
                terms.stems.push(NAME);
            } else {
                chunk
                    .split(|c: char| !c.is_alphanumeric() && !is_apostrophe(c))
                    .for_each(|word| terms.add(word));
            }
            terms.words += terms.stems.len() - before;
            terms
                .stems
                .extend(chunk.chars().next_back().filter(|c| ",?!:".contains(*c)).map(u32::from));
        }
        terms
    }

    fn add(&mut self, word: &str) {
        if word.contains(|c| c >= UNSPACED) {
            self.stems.extend(word.chars().filter(|c| !c.is_ascii()).map(u32::from));
        } else if word.contains(char::is_numeric) {
            self.stems.push(NUMBER);
        } else if word.contains(char::is_alphabetic) {
            self.stems.push(stem(word));
            if word.len() >= STEM_LETTERS {
                self.endings.push(word.chars().rev().take(2).map(u32::from).fold(ENDING, join));
            }
        }
    }

    /// Each word and each pair of neighbours, once.
    pub fn phrases(&self) -> Vec<u32> {
        let pairs = self.stems.windows(2).map(|pair| join(pair[0], pair[1]));
        distinct(self.stems.iter().copied().chain(pairs).collect())
    }

    /// The phrases, and how the sentence opens, closes and inflects, and about how long it is.
    pub fn features(&self) -> Vec<u32> {
        let mut features = self.phrases();
        features.extend(self.stems.first().map(|first| join(EDGE, *first)));
        features.extend(self.stems.last().map(|last| join(*last, EDGE)));
        features.extend(&self.endings);
        features.push(join(SIZE, (self.words + 1).saturating_pow(3).ilog2() / 2));
        distinct(features)
    }
}

/// "Don't" and "dont" have the same, and so have "Migrate" and "migration".
pub fn stem(word: &str) -> u32 {
    let letters = word.chars().filter(|c| !is_apostrophe(*c)).take(STEM_LETTERS);
    letters.flat_map(char::to_lowercase).map(u32::from).fold(0, join)
}

/// A hash that is the same in every build and on every machine.
pub fn join(first: u32, second: u32) -> u32 {
    (first.wrapping_add(0x9e37_79b9).wrapping_mul(0x85eb_ca6b).rotate_left(15) ^ second)
        .wrapping_mul(0xc2b2_ae35)
}

pub fn distinct(mut keys: Vec<u32>) -> Vec<u32> {
    keys.sort_unstable();
    keys.dedup();
    keys
}

fn is_apostrophe(c: char) -> bool {
    matches!(c, '\'' | '’')
}

fn is_name(chunk: &str) -> bool {
    let core = chunk.trim_matches(|c: char| !c.is_alphanumeric());
    chunk.is_ascii()
        && (chunk.contains('`')
            || core.contains(['.', '/', '_']) && core.contains(char::is_alphabetic))
}
