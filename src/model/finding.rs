//! What the agent said, kept within bounds by how telling it is.
//!
//! A cause, or an approach that failed, is often said once between two calls and nowhere else.

use std::cmp::Reverse;
use std::collections::HashMap;

use borsh::{BorshDeserialize, BorshSerialize};

use super::cues;
use super::task::Task;
use super::text::{Text, cut_middle};
use super::wording::{Speaker, Terms};

/// Past either of these, a task's findings are thinned to three quarters. The journal has them all.
const MOST_FINDINGS: usize = 200;
const MOST_BYTES: usize = 48 * 1024;
/// Anything shorter is a heading or "Done."
const SHORTEST_BYTES: usize = 36;
pub const GAP: &str = "[…] ";

/// A reply, or words between two calls.
#[derive(Clone, Debug, PartialEq, BorshSerialize, BorshDeserialize)]
pub struct Finding {
    pub seq: i64,
    pub text: Text,
    /// Most tasks never need it.
    weighing: Option<Weighing>,
}

#[derive(Clone, Copy, Debug, PartialEq, BorshSerialize, BorshDeserialize)]
struct Weighing {
    /// That of its weightiest sentence, in tenths.
    weight: i8,
    /// The same for texts that differ only in their numbers and file names.
    pattern: u32,
}

impl Task {
    /// A transcript may be read late, so `seq` need not be the newest.
    pub(crate) fn note_finding(&mut self, seq: i64, said: &Text) {
        if !may_be_in(said) || self.words.first().is_some_and(|word| word.seq > seq) {
            return;
        }
        let findings = &mut *self.findings;
        let finding = Finding { seq, text: said.clone(), weighing: None };
        findings.insert(findings.partition_point(|it| it.seq < seq), finding);
        if findings.len() > MOST_FINDINGS || bytes(findings) > MOST_BYTES {
            thin(findings);
        }
    }
}

fn bytes(findings: &[Finding]) -> usize {
    findings.iter().map(|finding| finding.text.len()).sum()
}

/// The latest stay whatever their weight, since weights are only known for some languages.
fn thin(findings: &mut Vec<Finding>) {
    let older = findings.len() * 3 / 4;
    let weighings: Vec<_> = findings[..older].iter_mut().map(Finding::weigh).collect();
    let mut uses = HashMap::<_, u32>::new();
    weighings.iter().for_each(|it| *uses.entry(it.pattern).or_default() += 1);
    // What is said time and again goes first.
    let rank = |(index, it): (usize, &Weighing)| (Reverse(uses[&it.pattern]), it.weight, index);
    let mut lightest_first: Vec<_> = weighings.iter().enumerate().map(rank).collect();
    lightest_first.sort_unstable();
    let (mut count, mut bytes, mut stays) = (findings.len(), bytes(findings), vec![true; older]);
    for (_, _, index) in lightest_first {
        if count > MOST_FINDINGS * 3 / 4 || bytes > MOST_BYTES * 3 / 4 {
            (count, bytes, stays[index]) = (count - 1, bytes - findings[index].text.len(), false);
        }
    }
    let mut stays = stays.into_iter();
    findings.retain(|_| stays.next().unwrap_or(true));
}

impl Finding {
    /// Also shortens it to its weightiest sentences.
    fn weigh(&mut self) -> Weighing {
        let text = &mut self.text;
        *self.weighing.get_or_insert_with(|| {
            if text.len() > Text::SHORT {
                *text = Text::short(&digest(text, Text::SHORT));
            }
            let mut whole = Weighing { weight: i8::MIN, pattern: 0 };
            for terms in cues::sentences(text).map(Terms::of) {
                whole.weight = whole.weight.max(weight(&terms));
                whole.pattern = whole.pattern.wrapping_add(terms.pattern());
            }
            whole
        })
    }
}

/// Whether words between calls are worth journalling. Quick, as every one in a transcript is asked.
pub fn may_be_in(said: &str) -> bool {
    said.len() >= SHORTEST_BYTES
}

fn weight(terms: &Terms) -> i8 {
    (10.0 * terms.weight(Speaker::Agent)) as i8
}

/// The weightiest sentences of `text` that fit in `limit` bytes, in order, with gaps marked.
pub fn digest(text: &str, limit: usize) -> String {
    if text.len() <= limit {
        return text.to_owned();
    }
    let sentences: Vec<_> = cues::sentences(text).collect();
    let mut ranked: Vec<_> = (0..sentences.len()).collect();
    // An answer opens with its gist, and closes with what is left to decide.
    let is_an_end = |index| index == 0 || index + 1 == sentences.len();
    ranked.sort_by_cached_key(|&index| {
        -i16::from(weight(&Terms::of(sentences[index]))) - 20 * i16::from(is_an_end(index))
    });
    let (mut kept, mut left) = (vec![false; sentences.len()], limit.saturating_sub(GAP.len()));
    for index in ranked {
        if let Some(rest) = left.checked_sub(sentences[index].len() + GAP.len()) {
            (left, kept[index]) = (rest, true);
        }
    }
    if left > limit / 2 {
        // Its sentences are too long to choose among.
        return cut_middle(text, limit).into_owned();
    }
    with_gaps(sentences.into_iter().zip(kept))
}

/// Joins the pieces that are kept, with one mark for each run of those that are not.
pub fn with_gaps<'a>(pieces: impl Iterator<Item = (&'a str, bool)>) -> String {
    let (mut text, mut in_gap) = (String::new(), false);
    for (piece, is_kept) in pieces {
        match (is_kept, in_gap) {
            // The text may be a digest already.
            (true, true) => text.push_str(piece.strip_prefix(GAP).unwrap_or(piece)),
            (true, false) => text.push_str(piece),
            (false, false) => text.push_str(GAP),
            (false, true) => {}
        }
        in_gap = !is_kept;
    }
    text.trim_end().to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::id::TaskId;

    fn found(said: impl IntoIterator<Item = String>) -> Vec<Finding> {
        let mut task = Task::new(TaskId::parse("0089c40f").unwrap());
        said.into_iter().zip(1..).for_each(|(it, seq)| task.note_finding(seq, &Text::long(&it)));
        task.findings.to_vec()
    }

    #[test]
    fn an_explanation_outlasts_any_number_of_plain_statements() {
        let cause = "The upload hangs because the proxy buffers it.";
        let plain = (0..500).map(|n| format!("Module {n} compiles and its tests are green."));
        let findings = found([cause.to_owned()].into_iter().chain(plain));
        assert!(findings.len() <= MOST_FINDINGS && &*findings[0].text == cause);
        assert!(findings.last().unwrap().text.starts_with("Module 499"));
    }

    #[test]
    fn words_in_an_unknown_language_outlast_any_number_that_are_alike() {
        let cause = "Lataus jumittuu, koska välityspalvelin puskuroi sen.";
        let alike =
            (0..500).map(|n| format!("Case {n} failed because its fixture was never loaded."));
        assert_eq!(&*found([cause.to_owned()].into_iter().chain(alike))[0].text, cause);
    }

    #[test]
    fn long_replies_shrink_to_what_they_explain() {
        let filler = "I updated the handler and its tests. ".repeat(100);
        let reply = |n| format!("{filler}Run {n} hangs because the proxy buffers it. {filler}");
        let findings = found((0..30).map(reply));
        assert!(bytes(&findings) <= MOST_BYTES);
        assert!(
            findings[0].text.len() <= Text::SHORT && findings[0].text.contains("hangs because")
        );
    }

    #[test]
    fn a_digest_keeps_an_explanation_from_the_middle() {
        let filler = "There is a good deal more to say about this. ".repeat(30);
        let text =
            format!("In short. {filler}It fails because the index is stale. {filler}Fix it?");
        let digest = digest(&text, 100);
        assert_eq!(digest, "In short. […] It fails because the index is stale. […] Fix it?");
    }
}
