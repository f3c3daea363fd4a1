//! Splits a message into sentences of prose and lines of pasted output.

use std::collections::HashSet;

use crate::model::cues;

/// A sentence longer than this is ranked in parts, so that it need not be all or nothing.
const LONGEST_PART: usize = 400;
/// So many machine-like lines in a row are a paste.
const PASTE_LINES: usize = 4;
/// A paste of this size is a sample or a snippet, of which every line was meant.
const SMALL_PASTE_BYTES: usize = 1200;
const MOST_ALARMS: usize = 6;

pub(super) struct Part<'a> {
    pub text: &'a str,
    pub kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    Prose,
    /// A pasted line that reports an error.
    Alarm,
    /// A pasted line that is unlike those before it.
    Distinct,
    /// A pasted line that differs from an earlier one only in its numbers.
    Bulk,
}

/// The parts of `text`, which joined are `text` again.
pub(super) fn split(text: &str) -> Vec<Part<'_>> {
    let mut fenced = false;
    let mark = |line| {
        let is_fence = str::trim_start(line).starts_with("```");
        fenced ^= is_fence;
        (line, fenced || is_fence || is_machine_like(line))
    };
    let lines: Vec<_> = text.split_inclusive('\n').map(mark).collect();
    let mut parts = Vec::new();
    for run in lines.chunk_by(|a, b| a.1 == b.1) {
        let (first, is_machine) = run[0];
        let run_lines = run.iter().map(|(line, _)| *line);
        if is_machine && (run.len() >= PASTE_LINES || first.len() > 2 * LONGEST_PART) {
            paste(&run_lines.collect::<Vec<_>>(), &mut parts);
        } else {
            let sentences = run_lines.flat_map(cues::sentences).flat_map(bounded);
            parts.extend(sentences.map(|text| Part { text, kind: Kind::Prose }));
        }
    }
    parts
}

pub(super) fn prose<'a>(parts: &[Part<'a>]) -> impl Iterator<Item = &'a str> {
    parts.iter().filter(|part| part.kind == Kind::Prose).map(|part| part.text)
}

fn paste<'a>(lines: &[&'a str], parts: &mut Vec<Part<'a>>) {
    let is_small = lines.iter().map(|line| line.len()).sum::<usize>() <= SMALL_PASTE_BYTES;
    let (mut shapes, mut alarms) = (HashSet::new(), 0);
    for line in lines {
        let is_new = shapes.insert(cues::shape(line));
        let is_alarm = is_new && alarms < MOST_ALARMS && cues::sounds_an_alarm(line);
        alarms += usize::from(is_alarm);
        parts.extend(bounded(line).enumerate().map(|(nth, text)| {
            let kind = match () {
                () if is_alarm && nth == 0 => Kind::Alarm,
                () if is_new || is_small => Kind::Distinct,
                () => Kind::Bulk,
            };
            Part { text, kind }
        }));
    }
}

/// Logs, traces and code have more digits and signs than any prose, or open in a way no prose does.
fn is_machine_like(line: &str) -> bool {
    let trimmed = line.trim();
    let signs = trimmed.chars().filter(|c| c.is_ascii_digit() || c.is_ascii_punctuation()).count();
    let opening = trimmed.split_whitespace().next().unwrap_or_default();
    let is_stamp = opening.len() > 5 && opening.chars().filter(char::is_ascii_digit).count() > 3;
    let is_level = ["INFO", "DEBUG", "WARN", "ERROR", "TRACE"]
        .iter()
        .any(|level| opening.trim_start_matches('[').starts_with(level));
    let is_item =
        matches!(opening, "-" | "*" | "•") || opening.len() <= 3 && opening.ends_with(['.', ')']);
    !is_item
        && (is_stamp
            || is_level
            || line.starts_with("  ")
            || line.starts_with('\t')
            || signs * 4 > trimmed.chars().count())
}

fn bounded(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let limit = text.floor_char_boundary(LONGEST_PART);
        let after_a_word = text[..limit]
            .rfind(", ")
            .map(|at| at + 2)
            .or(text[..limit].rfind(' ').map(|at| at + 1));
        let (piece, rest) =
            text.split_at(after_a_word.filter(|_| limit < text.len()).unwrap_or(limit));
        text = rest;
        (!piece.is_empty()).then_some(piece)
    })
}
