//! Matches one typed word against the words of a project's tasks.
//!
//! The letters of a short word occur in order in almost any long text. So a typed word is matched
//! against one word at a time, and each distinct word only once.

use std::collections::HashMap;

use nucleo_matcher::pattern::{Atom, AtomKind, CaseMatching, Normalization};
use nucleo_matcher::{Matcher, Utf32String};
use rethread::find::Row;
use rethread::model::text::words;

use super::view::project_name;

/// In bytes. A longer run is not a word, or is a sentence in a script that has no spaces.
const LONGEST_WORD: usize = 512;

pub(super) struct Index {
    words: Vec<Utf32String>,
    /// For each word, the rows that have it.
    places: Vec<Vec<Place>>,
}

#[derive(Clone, Copy)]
struct Place {
    row: u32,
    /// The word is in the row as the list shows it, and not only in what was said.
    is_visible: bool,
}

impl Index {
    pub fn of(rows: &[Row]) -> Self {
        let mut places: HashMap<&str, Vec<Place>> = HashMap::new();
        for (row, task) in (0..).zip(rows) {
            let [branch, host] = [&task.branch, &task.host].map(|it| it.as_deref().unwrap_or(""));
            let visible = [&task.title, project_name(task), branch, host].map(|it| (it, true));
            let (said, id) = (&task.words, task.id.as_str());
            let others = [&said.said, &said.asked, &said.answered, id].map(|it| (it, false));
            for (text, is_visible) in visible.into_iter().chain(others) {
                for word in words(text).filter(|word| word.len() <= LONGEST_WORD) {
                    let places = places.entry(word).or_default();
                    if places.last().is_none_or(|last| last.row != row) {
                        places.push(Place { row, is_visible });
                    }
                }
            }
        }
        let (words, places) =
            places.into_iter().map(|(word, it)| (Utf32String::from(folded(word)), it)).unzip();
        Self { words, places }
    }

    /// How well the best of `spellings` fits each of the index's `rows`, where 0 is not at all.
    pub fn scores(&self, spellings: &[String], rows: usize, matcher: &mut Matcher) -> Vec<u32> {
        let mut scores = vec![0; rows];
        for spelling in spellings {
            let (case, accents) = (CaseMatching::Ignore, Normalization::Never);
            let atom = Atom::new(&folded(spelling), case, accents, AtomKind::Fuzzy, false);
            for (word, places) in self.words.iter().zip(&self.places) {
                let Some(fit) = atom.score(word.slice(..), matcher) else { continue };
                let fit = u32::from(fit) + 1 + u32::from(word.len() == atom.needle_text().len());
                for place in places {
                    let best = &mut scores[place.row as usize];
                    *best = (fit * if place.is_visible { 2 } else { 1 }).max(*best);
                }
            }
        }
        scores
    }
}

/// `word` without the accents of Latin letters, which people leave out when they search.
fn folded(word: &str) -> String {
    let is_latin = word.chars().all(|c| c < '\u{250}');
    if is_latin { deunicode::deunicode(word) } else { word.to_owned() }
}
