//! The user's words in the brief: verbatim and in order, with routine history set apart.

use super::page::quote;
use super::ranking::{self, LASTING, Piece, REPEATED};
use crate::model::capsule::Capsule;
use crate::model::finding::with_gaps;
use crate::model::task::{Standing, Word, WordKind};
use crate::model::text::{Text, quoted};

const HEADING: &str = "\n## What the user said, in order\nLater words win. A request marked history was dealt with, but any rule in it still holds.\n";
const ROUTINE_LEAD: &str = "- Other requests (history): ";
const GAP_BYTES: usize = "[…] ".len();
/// So few messages are read at a glance, and none is set apart as routine.
const FEW: usize = 20;
/// Routine history gets no more than this, however much room there is.
const ROUTINE_BYTES: usize = 1200;

/// The user's words, ranked once and then written for any measure of room.
pub(super) struct Said<'a> {
    messages: Vec<Message>,
    pieces: Vec<Piece<'a>>,
    /// The indices of the pieces that are worth showing, best first.
    by_worth: Vec<usize>,
    log_command: String,
}

struct Message {
    lead: String,
    is_routine: bool,
}

impl<'a> Said<'a> {
    pub fn new(capsule: &'a Capsule, command: &str) -> Self {
        let (words, pieces) = (&capsule.task.words, ranking::pieces(capsule));
        let mut best = vec![0.0f32; words.len()];
        pieces.iter().for_each(|piece| best[piece.word] = best[piece.word].max(piece.worth));
        let current = capsule.served_request().map(|request| request.seq);
        let mut number = 0;
        let message = |(word, best): (&Word, &f32)| {
            number += usize::from(word.kind == WordKind::Request);
            let is_routine = words.len() > FEW && *best < LASTING;
            let standing = match word.standing {
                _ if is_routine => "",
                Standing::Open if Some(word.seq) == current && words.len() > 1 => " (current)",
                Standing::Open => "",
                Standing::Finished => " (history)",
                Standing::Abandoned => " (interrupted by the user, not finished)",
            };
            Message { lead: lead(word, number, standing, is_routine), is_routine }
        };
        let messages: Vec<_> = words.iter().zip(&best).map(message).collect();
        let is_wanted = |&index: &usize| {
            let Piece { word, worth, .. } = pieces[index];
            worth > 0.0 && !(messages[word].is_routine && best[word] <= REPEATED)
        };
        let mut by_worth: Vec<_> = (0..pieces.len()).filter(is_wanted).collect();
        // A routine message is short, and goes in or stays out whole.
        let rank = |index: usize| match pieces[index] {
            Piece { word, .. } if messages[word].is_routine => best[word],
            Piece { worth, .. } => worth,
        };
        by_worth.sort_by(|&a, &b| {
            rank(b).total_cmp(&rank(a)).then(pieces[b].word.cmp(&pieces[a].word))
        });
        let log_command = format!("{command} log {}", capsule.id());
        Self { messages, pieces, by_worth, log_command }
    }

    /// Whether the current request is hard to find among the rest.
    pub fn is_long(&self) -> bool {
        self.messages.len() > FEW
    }

    /// The most telling sentences that fit in `room` bytes, with a count of what is cut.
    pub fn within(&self, room: usize) -> String {
        let count = self.messages.len();
        let frame = HEADING.len() + ROUTINE_LEAD.len() + self.cut_note(count, count).len();
        let Some(room) = room.checked_sub(frame).filter(|_| count > 0) else {
            return String::new();
        };
        let marked: Vec<_> = self.pieces.iter().zip(self.choose(room)).collect();
        let (mut text, mut routine) = (HEADING.to_owned(), Vec::new());
        let (mut left_out, mut shortened) = (0, 0);
        for pieces in marked.chunk_by(|(a, _), (b, _)| a.word == b.word) {
            if !pieces.iter().any(|(_, kept)| *kept) {
                left_out += 1;
                continue;
            }
            shortened += usize::from(pieces.iter().any(|(_, kept)| !kept));
            let said = quoted(&with_gaps(pieces.iter().map(|(piece, kept)| (piece.text, *kept))));
            match &self.messages[pieces[0].0.word] {
                Message { lead, is_routine: true } => routine.push(format!("{lead} {said}")),
                Message { lead, .. } => text += &format!("- {lead}: {said}\n"),
            }
        }
        if !routine.is_empty() {
            text += &format!("{ROUTINE_LEAD}{}\n", routine.join("; "));
        }
        if left_out + shortened > 0 {
            text += &self.cut_note(left_out, shortened);
        }
        text
    }

    /// For each piece, whether it is kept.
    fn choose(&self, mut room: usize) -> Vec<bool> {
        let mut kept = vec![false; self.pieces.len()];
        let mut is_shown = vec![false; self.messages.len()];
        let mut routine_room = ROUTINE_BYTES;
        for &index in &self.by_worth {
            let Piece { word, text, .. } = self.pieces[index];
            let Message { lead, is_routine } = &self.messages[word];
            // A piece opens a gap on each side of it, unless it has a kept neighbour or none there.
            let opens_gap = |other: &usize| {
                self.pieces.get(*other).is_some_and(|piece| piece.word == word && !kept[*other])
            };
            let gaps = [index.wrapping_sub(1), index + 1].into_iter().filter(opens_gap).count();
            let framing = if is_shown[word] {
                gaps.saturating_sub(1) * GAP_BYTES
            } else {
                gaps * GAP_BYTES + lead.len() + "- : \"\"\n".len()
            };
            let allowed =
                if *is_routine && !is_shown[word] { room.min(routine_room) } else { room };
            if text.len() + framing > allowed {
                continue;
            }
            let cost = quoted(text).len() - 2 + framing;
            if cost <= allowed {
                room -= cost;
                routine_room = routine_room.saturating_sub(if *is_routine { cost } else { 0 });
                (kept[index], is_shown[word]) = (true, true);
            }
        }
        kept
    }

    fn cut_note(&self, left_out: usize, shortened: usize) -> String {
        let counts = match (left_out, shortened) {
            (0, _) => format!("{shortened} message(s) shortened"),
            (_, 0) => format!("{left_out} message(s) left out"),
            _ => format!("{left_out} message(s) left out, {shortened} shortened"),
        };
        format!("- Cut: {counts}. `{}` has them all.\n", self.log_command)
    }
}

/// How a message is introduced. `number` counts requests, as `--from` does.
fn lead(word: &Word, number: usize, standing: &str, is_routine: bool) -> String {
    let about = |limit| quote(&word.about, if is_routine { 160 } else { limit });
    match (word.kind, word.about.is_empty()) {
        (WordKind::Request, true) => format!("#{number}{standing}"),
        (WordKind::Request, false) => format!("#{number}{standing}, in reply to {}", about(240)),
        (WordKind::Aside, _) => format!("Added mid-turn{standing}"),
        (WordKind::Answer, true) => "Answer".to_owned(),
        (WordKind::Answer, false) => format!("Answer to {}", about(Text::SHORT)),
        (WordKind::Feedback, _) => format!("On rejecting {}", about(240)),
        (WordKind::Rule, _) => "Rule".to_owned(),
    }
}
