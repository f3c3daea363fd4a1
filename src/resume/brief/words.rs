//! The user's words in the brief: verbatim and in order, whole if they fit.

use super::page::quote;
use super::ranking::{self, Piece};
use crate::model::capsule::Capsule;
use crate::model::task::{Standing, Task, Word, WordKind};
use crate::model::text::quoted;

const HEADING: &str = "\n## What the user said, in order\nLater words win. A request marked history was dealt with, but any rule in it still holds.\n";
const GAP: &str = "[…] ";

/// A word, and how its line begins.
pub(super) struct Line<'a> {
    pub word: &'a Word,
    pub lead: String,
}

fn lines<'a>(task: &'a Task) -> Vec<Line<'a>> {
    let mut number = 0;
    let line = |word: &'a Word| {
        let Word { kind, standing, about, .. } = word;
        number += usize::from(*kind == WordKind::Request);
        let standing = match standing {
            Standing::Open => "",
            Standing::Finished => " (history)",
            Standing::Abandoned => " (stopped by the user)",
        };
        let about = quote(about, 240);
        let lead = match (kind, word.about.is_empty()) {
            (WordKind::Request, true) => format!("#{number}{standing}"),
            (WordKind::Request, false) => format!("#{number}{standing}, in reply to {about}"),
            (WordKind::Aside, _) => format!("Added mid-turn{standing}"),
            (WordKind::Answer, true) => "Answer".to_owned(),
            (WordKind::Answer, false) => format!("Answer to {about}"),
            (WordKind::Feedback, _) => format!("On rejecting {about}"),
            (WordKind::Rule, _) => "Rule".to_owned(),
        };
        Line { word, lead: format!("- {lead}: ") }
    };
    task.words.iter().map(line).collect()
}

pub(super) fn whole(task: &Task) -> String {
    let lines = lines(task);
    let written = lines.iter().map(|line| format!("{}{}\n", line.lead, quoted(&line.word.text)));
    if lines.is_empty() {
        String::new()
    } else {
        [HEADING.to_owned()].into_iter().chain(written).collect()
    }
}

/// The most telling sentences that fit in `room` bytes, with a count of what is cut.
pub(super) fn within(capsule: &Capsule, room: usize, command: &str) -> String {
    let lines = lines(&capsule.task);
    let pieces = ranking::pieces(&lines, capsule);
    let note = |whole: usize, in_part: usize| {
        format!(
            "- Cut to fit: {whole} message(s) left out, {in_part} shortened. `{command} log {}` has them all.\n",
            capsule.id()
        )
    };
    let Some(mut left) = room.checked_sub(HEADING.len() + note(lines.len(), lines.len()).len())
    else {
        return String::new();
    };
    let mut by_worth: Vec<_> =
        (0..pieces.len()).filter(|&index| pieces[index].worth > 0.0).collect();
    by_worth.sort_by(|&a, &b| pieces[b].worth.total_cmp(&pieces[a].worth).then(b.cmp(&a)));
    let (mut kept, mut shown) = (vec![false; pieces.len()], vec![false; lines.len()]);
    for index in by_worth {
        let Piece { line, text, .. } = pieces[index];
        // A piece opens a gap on each side of it, unless it has a kept neighbour or none there.
        let gap_beside = |other: Option<usize>| {
            other
                .and_then(|other| pieces.get(other).map(|piece| piece.line == line && !kept[other]))
                .unwrap_or(false)
        };
        let gaps = usize::from(gap_beside(index.checked_sub(1)))
            + usize::from(gap_beside(Some(index + 1)));
        let framing = if shown[line] { 0 } else { lines[line].lead.len() + "\"\"\n".len() };
        let new_gaps = gaps.saturating_sub(usize::from(shown[line]));
        if let Some(rest) =
            left.checked_sub(quoted(text).len() - 2 + framing + new_gaps * GAP.len())
        {
            (left, kept[index], shown[line]) = (rest, true, true);
        }
    }
    let (mut text, mut in_part) = (HEADING.to_owned(), 0);
    let marked: Vec<_> = pieces.iter().zip(kept).collect();
    for of_line in
        marked.chunk_by(|(a, _), (b, _)| a.line == b.line).filter(|it| shown[it[0].0.line])
    {
        let runs = of_line.chunk_by(|(_, a), (_, b)| a == b);
        let run_text = |run: &[(&Piece, bool)]| {
            if run[0].1 {
                run.iter().map(|(piece, _)| piece.text).collect()
            } else {
                GAP.to_owned()
            }
        };
        let said: String = runs.map(run_text).collect();
        in_part += usize::from(of_line.iter().any(|(_, kept)| !kept));
        text.extend([&lines[of_line[0].0.line].lead, &quoted(said.trim_end()), "\n"]);
    }
    text + &note(shown.iter().filter(|shown| !**shown).count(), in_part)
}
