//! Which of the user's and the agent's sentences the brief quotes, in any measure of room.

use super::worth::{CERTAIN, Focus, LASTING, Message, Piece, Shelf, WORTHLESS};
use super::{claims, words};
use crate::model::capsule::Capsule;
use crate::model::finding::{GAP, with_gaps};
use crate::model::text::quoted;

const WORDS_HEADING: &str = "\n## What the user said, in order\nLater words win. A request marked history was dealt with, but any rule in it still holds.\n";
const ROUTINE_LEAD: &str = "- Other requests (history): ";
const CLAIMS_HEADING: &str = "\n## What the agent said, in order (claims, not checked)\n";
/// These get no more, however much room there is.
const ROUTINE_BYTES: usize = 1000;
const CLAIMS_BYTES: usize = 6000;

pub(super) struct Quotes<'a> {
    messages: Vec<Message<'a>>,
    /// The message and the piece of all that are worth showing, best first.
    by_worth: Vec<(usize, usize)>,
    log_command: String,
}

pub(super) struct Quoted {
    pub words: String,
    pub claims: String,
    pub has_all_that_lasts: bool,
}

impl<'a> Quotes<'a> {
    pub fn new(capsule: &'a Capsule, command: &str) -> Self {
        let focus = Focus::of(capsule);
        let mut messages = words::weighed(capsule, &focus);
        messages.extend(claims::weighed(capsule, &focus));
        messages.sort_by_key(|message| message.seq);
        focus.raise_companions(&mut messages);
        words::shelve(&mut messages, capsule);
        claims::sift(&mut messages);
        let mut ranked = Vec::new();
        for (index, message) in messages.iter().enumerate() {
            let pieces = message.pieces.iter().enumerate().filter(|(_, it)| it.worth > WORTHLESS);
            ranked.extend(pieces.map(|(nth, piece)| (rank(message, piece), index, nth)));
        }
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0).then(b.1.cmp(&a.1)));
        let by_worth = ranked.into_iter().map(|(_, index, nth)| (index, nth)).collect();
        Self { messages, by_worth, log_command: format!("{command} log {}", capsule.id()) }
    }

    /// Whether what happened at `seq` served a routine request.
    pub fn is_routine_at(&self, seq: i64) -> bool {
        let before = &self.messages[..self.messages.partition_point(|it| it.seq <= seq)];
        let asked = before.iter().rfind(|message| message.shelf != Shelf::Claims);
        asked.is_some_and(|message| message.shelf == Shelf::Routine)
    }

    /// The most telling sentences that fit in `room` bytes, with a count of what is cut.
    pub fn within(&self, room: usize) -> Quoted {
        let has_claims = self.messages.iter().any(|message| message.shelf == Shelf::Claims);
        let frame =
            if has_claims { CLAIMS_HEADING.len() + self.cut_note(999, 999).len() } else { 0 };
        self.quote(room.saturating_sub(frame), CLAIMS_BYTES)
    }

    /// As [`within`](Self::within), of the user's alone.
    pub fn words_within(&self, room: usize) -> String {
        self.quote(room, 0).words
    }

    fn quote(&self, room: usize, claims_room: usize) -> Quoted {
        let count = self.messages.len();
        let frame = WORDS_HEADING.len() + ROUTINE_LEAD.len() + self.cut_note(count, count).len();
        let kept = self.choose(room.saturating_sub(frame), claims_room);
        let is_in = |&(index, nth): &(usize, usize)| {
            kept[index][nth] || self.messages[index].pieces[nth].worth < LASTING
        };
        Quoted {
            words: self.section(WORDS_HEADING, &kept, |shelf| shelf != Shelf::Claims),
            claims: self.section(CLAIMS_HEADING, &kept, |shelf| shelf == Shelf::Claims),
            has_all_that_lasts: self.by_worth.iter().all(is_in),
        }
    }

    /// For each piece of each message, whether it is kept.
    fn choose(&self, mut room: usize, claims_room: usize) -> Vec<Vec<bool>> {
        let mut kept: Vec<_> =
            self.messages.iter().map(|it| vec![false; it.pieces.len()]).collect();
        let mut is_shown = vec![false; self.messages.len()];
        // The user's words come first, until they have half of the room.
        let claims_room = claims_room.min(room - self.words_bytes().min(room / 2));
        let mut on_shelf = [usize::MAX, ROUTINE_BYTES, claims_room];
        for &(index, nth) in &self.by_worth {
            let (Message { shelf, lead, pieces, .. }, kept) =
                (&self.messages[index], &mut kept[index]);
            // A piece opens a gap on each side of it, unless it has a kept neighbour or none there.
            let opens_gap = |other: &usize| kept.get(*other) == Some(&false);
            let gaps = [nth.wrapping_sub(1), nth + 1].into_iter().filter(opens_gap).count();
            let framing = match is_shown[index] {
                true => gaps.saturating_sub(1) * GAP.len(),
                false => gaps * GAP.len() + lead.len() + "- : \"\"\n".len(),
            };
            let on_shelf = &mut on_shelf[*shelf as usize];
            // A routine message is short, and once it is in, it may be whole.
            let allowed = if *shelf == Shelf::Routine && is_shown[index] {
                room
            } else {
                room.min(*on_shelf)
            };
            if pieces[nth].text.len() + framing > allowed {
                continue;
            }
            let cost = quoted(pieces[nth].text).len() - 2 + framing;
            if cost <= allowed {
                (room, *on_shelf) = (room - cost, on_shelf.saturating_sub(cost));
                (kept[nth], is_shown[index]) = (true, true);
            }
        }
        kept
    }

    /// About what the user's words take if none is cut for room.
    fn words_bytes(&self) -> usize {
        let bytes = |message: &Message| {
            let wanted = message.pieces.iter().filter(|piece| piece.worth > WORTHLESS);
            message.lead.len() + 16 + wanted.map(|piece| piece.text.len()).sum::<usize>()
        };
        self.messages.iter().filter(|message| message.shelf == Shelf::Words).map(bytes).sum()
    }

    /// Empty if nothing of the messages on those shelves is kept.
    fn section(&self, heading: &str, kept: &[Vec<bool>], takes: fn(Shelf) -> bool) -> String {
        let (mut text, mut routine) = (String::new(), Vec::new());
        let (mut left_out, mut shortened) = (0, 0);
        for (message, kept) in self.messages.iter().zip(kept).filter(|(it, _)| takes(it.shelf)) {
            if !kept.contains(&true) {
                left_out += 1;
                continue;
            }
            let pieces = message.pieces.iter().map(|piece| piece.text);
            let (lead, said) =
                (&message.lead, quoted(&with_gaps(pieces.zip(kept.iter().copied()))));
            shortened += usize::from(kept.contains(&false));
            match message.shelf {
                Shelf::Routine => routine.push(format!("{lead} {said}")),
                Shelf::Words | Shelf::Claims => text += &format!("- {lead}: {said}\n"),
            }
        }
        if !routine.is_empty() {
            text += &format!("{ROUTINE_LEAD}{}\n", routine.join("; "));
        }
        match (text.is_empty(), left_out + shortened) {
            (true, _) => text,
            (false, 0) => [heading, &text].concat(),
            (false, _) => [heading, &text, &self.cut_note(left_out, shortened)].concat(),
        }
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

/// Of two sentences that are as likely to be needed, the shorter leaves room for another.
fn rank(message: &Message, piece: &Piece) -> f32 {
    match piece.worth {
        CERTAIN.. => piece.worth,
        _ if message.shelf == Shelf::Routine => message.best(),
        worth => worth - ((piece.text.len() + 30) as f32 / 100.0).ln(),
    }
}
