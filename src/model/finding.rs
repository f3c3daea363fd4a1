//! What the agent found out, told apart from its running commentary.
//!
//! A cause, or an approach that failed, is often said once between two calls and nowhere else.

use borsh::{BorshDeserialize, BorshSerialize};

use super::cues::{self, Words};
use super::task::Task;
use super::text::Text;

/// The journal has them all.
const FINDINGS_KEPT: usize = 48;
/// Anything shorter is a heading or "Done."
const SHORTEST_BYTES: usize = 36;
const GAP: &str = "[…] ";

const ANNOUNCEMENT: &str = "let me|let s|i ll|i will|i m going|i need to|now let|now i|first i|\
    first let|next|time to|vou|vamos|agora vou|agora vamos|deixa eu|deixe me";
const GUESS: &str = "probably|likely|maybe|perhaps|might|could be|suspect|guess|hypothesis|\
    provavelmente|talvez|suspeito|hipótese";
const EXPLANATION: &str = "cause|caused|causes|because|since|due to|so|that s why|turns out|\
    the problem|the bug|the issue|the reason|culprit|ruled out|dead end|no difference|no longer|\
    doesn t|didn t|does not|did not|can t|cannot|won t|isn t|is not|has no|never|instead|wrong|\
    reverting|reverted|recommend|recommendation|decided|risk|causa|porque|pois|por isso|portanto|\
    o problema|o motivo|descartado|descartei|não|nunca|em vez|recomendo|risco";

#[derive(Clone, Debug, PartialEq, BorshSerialize, BorshDeserialize)]
pub struct Finding {
    pub seq: i64,
    /// From 1 for a plain statement to 4 for an explanation that names something.
    pub weight: u8,
    pub text: Text,
}

impl Finding {
    pub fn explains(&self) -> bool {
        self.weight >= 3
    }
}

impl Task {
    /// A transcript may be read late, so `seq` need not be the newest.
    pub(super) fn note_finding(&mut self, seq: i64, said: &Text) {
        let statements =
            cues::sentences(said).map(|it| (weight(it), it.len())).filter(|it| it.0 > 0);
        let (weight, bytes) = statements.fold((0, 0), |all, one| (one.0.max(all.0), all.1 + one.1));
        if bytes < SHORTEST_BYTES || self.words.first().is_some_and(|word| word.seq > seq) {
            return;
        }
        let text = Text::short(&digest(said, Text::SHORT));
        let findings = &mut *self.findings;
        findings.insert(findings.partition_point(|it| it.seq < seq), Finding { seq, weight, text });
        // The latest stay whatever their weight, since cue words are only known for some languages.
        let older = findings.iter().enumerate().take(FINDINGS_KEPT * 2 / 3);
        if let Some((lightest, _)) = older.min_by_key(|(_, it)| it.weight)
            && findings.len() > FINDINGS_KEPT
        {
            findings.remove(lightest);
        }
    }
}

/// Whether words between calls are worth journalling. Quick, as every one in a transcript is asked.
pub fn may_be_in(said: &str) -> bool {
    said.len() >= SHORTEST_BYTES
}

/// Zero for commentary: what the agent is about to do, or asks.
fn weight(sentence: &str) -> u8 {
    let (sentence, words) = (sentence.trim(), Words::of(sentence));
    let explains = words.holds(EXPLANATION);
    let announces = words.begins(ANNOUNCEMENT) || sentence.ends_with([':', '：']);
    match () {
        () if cues::is_question(sentence) || announces && !explains => 0,
        // A guess must never outlast the plain words that refute it.
        () if words.holds(GUESS) => 1,
        () => 1 + 2 * u8::from(explains) + u8::from(cues::is_exact(sentence)),
    }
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
        std::cmp::Reverse(weight(sentences[index]) + 3 * u8::from(is_an_end(index)))
    });
    let (mut kept, mut left) = (vec![false; sentences.len()], limit.saturating_sub(GAP.len()));
    for index in ranked {
        if let Some(rest) = left.checked_sub(sentences[index].len() + GAP.len()) {
            (left, kept[index]) = (rest, true);
        }
    }
    if left > limit / 2 {
        // Its sentences are too long to choose among.
        return super::text::cut_middle(text, limit).into_owned();
    }
    with_gaps(sentences.into_iter().zip(kept))
}

/// Joins the pieces that are kept, with one mark for each run of those that are not.
pub fn with_gaps<'a>(pieces: impl Iterator<Item = (&'a str, bool)>) -> String {
    let (mut text, mut in_gap) = (String::new(), false);
    for (piece, is_kept) in pieces {
        if is_kept || !in_gap {
            text.push_str(if is_kept { piece } else { GAP });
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
    fn commentary_is_no_finding() {
        let said = [
            "Done.",
            "Let me look at how the parser reads its input.",
            "Here is what the three callers look like:",
        ];
        assert_eq!(found(said.map(String::from)), []);
    }

    #[test]
    fn an_explanation_outlasts_any_number_of_plain_statements() {
        let cause = "The upload hangs because the proxy buffers it.";
        let plain = (0..500).map(|n| format!("Module {n} compiles and its tests are green."));
        let findings = found([cause.to_owned()].into_iter().chain(plain));
        assert_eq!((findings.len(), &*findings[0].text), (FINDINGS_KEPT, cause));
        assert!(findings[FINDINGS_KEPT - 1].text.starts_with("Module 499"));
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
