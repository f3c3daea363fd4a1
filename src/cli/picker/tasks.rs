//! The tasks that have been read, in order, and those of them that the query keeps.

use std::cmp::Reverse;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use rethread::find::{Batch, Coverage, Row};
use rethread::model::status::Problem;
use rethread::model::text::words;

use super::index::Index;

/// A word this long that is found nowhere may have one wrong letter.
const LETTERS_FOR_A_TYPO: usize = 4;

#[derive(Default)]
pub(super) struct Tasks {
    projects: Vec<Arc<Project>>,
    /// Each is a project and a row in it.
    order: Vec<(usize, usize)>,
    shown: Vec<(usize, usize)>,
    /// Each word of the last query, with its score in every row of every project.
    scored: Vec<(String, Vec<Vec<u32>>)>,
    /// Done and discarded tasks are shown when nothing is typed.
    shows_closed: bool,
}

struct Project {
    key: PathBuf,
    rows: Vec<Row>,
    problems: Vec<Problem>,
    index: OnceLock<Index>,
}

impl Project {
    fn index(&self) -> &Index {
        self.index.get_or_init(|| Index::of(&self.rows))
    }
}

impl Tasks {
    /// Adds or replaces a project. Call [`arrange`](Self::arrange) and [`filter`](Self::filter) after
    /// the last.
    pub fn put(&mut self, Batch { key, rows, problems }: Batch) {
        let project = Arc::new(Project { key, rows, problems, index: OnceLock::new() });
        let early = Arc::clone(&project);
        rayon::spawn(move || _ = early.index());
        match self.projects.iter_mut().find(|it| it.key == project.key) {
            Some(known) => *known = project,
            None => self.projects.push(project),
        }
        self.scored.clear();
    }

    /// Without a `coverage`, the rows stay as they were given.
    pub fn arrange(&mut self, coverage: Option<Coverage>) {
        let projects = self.projects.iter().enumerate();
        let places = projects.flat_map(|(at, it)| (0..it.rows.len()).map(move |row| (at, row)));
        let mut order = Vec::from_iter(places);
        match coverage {
            Some(Coverage::AllProjects) => order.sort_by_cached_key(|it| self.row(*it).order()),
            Some(Coverage::ThisProject) => order.sort_by_key(|it| !self.row(*it).has_work_left),
            None => {}
        }
        (self.order, self.shows_closed) = (order, coverage.is_none());
    }

    /// Keeps the tasks that every word of `query` fits, the best first.
    pub fn filter(&mut self, query: &str) {
        let mut earlier = std::mem::take(&mut self.scored);
        for word in words(query) {
            let known = earlier.iter().position(|(known, _)| known == word);
            let scores = known.map_or_else(|| self.scores(word), |at| earlier.swap_remove(at).1);
            self.scored.push((word.to_owned(), scores));
        }
        let lists_closed = self.shows_closed || !self.scored.is_empty();
        let with_score = |&(project, row): &(usize, usize)| {
            let mut scores = self.scored.iter().map(|(_, scores)| scores[project][row]);
            let total = scores.try_fold(0, |total, score| (score > 0).then_some(total + score))?;
            let is_listed = lists_closed || !self.row((project, row)).state.is_closed();
            is_listed.then_some((total, (project, row)))
        };
        let mut kept = Vec::from_iter(self.order.iter().filter_map(with_score));
        kept.sort_by_key(|(score, _)| Reverse(*score));
        self.shown = kept.into_iter().map(|(_, place)| place).collect();
    }

    fn scores(&self, word: &str) -> Vec<Vec<u32>> {
        let mut matcher = nucleo_matcher::Matcher::default();
        let mut scores_of = |spellings: &[String]| -> Vec<_> {
            let projects = self.projects.iter();
            projects.map(|it| it.index().scores(spellings, it.rows.len(), &mut matcher)).collect()
        };
        let scores = scores_of(&[word.to_owned()]);
        if scores.iter().flatten().any(|it| *it > 0) || word.chars().count() < LETTERS_FOR_A_TYPO {
            return scores;
        }
        let without =
            |(at, letter): (usize, char)| [&word[..at], &word[at + letter.len_utf8()..]].concat();
        scores_of(&Vec::from_iter(word.char_indices().map(without)))
    }

    fn row(&self, (project, row): (usize, usize)) -> &Row {
        &self.projects[project].rows[row]
    }

    pub fn all(&self) -> impl ExactSizeIterator<Item = &Row> {
        self.order.iter().map(|place| self.row(*place))
    }

    pub fn shown(&self) -> impl ExactSizeIterator<Item = &Row> + Clone {
        self.shown.iter().map(|place| self.row(*place))
    }

    pub fn problems(&self) -> impl Iterator<Item = &Problem> {
        self.projects.iter().flat_map(|project| &project.problems)
    }
}
