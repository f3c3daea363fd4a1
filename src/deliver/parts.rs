//! Cutting a long text into parts that a host passes on whole.
//!
//! Recorded text never opens a line of a brief unquoted, and the rest of a line that is cut opens
//! with the quote mark too. So only our own markers can stand at the start of a line.

use crate::hosts::Capacity;
use crate::record::MARK;

const QUOTE: &str = "> ";
/// The room that each part leaves for its marker.
const MARKER_BYTES: usize = 150;
/// Hosts' file readers cut a line at 2,000 characters.
const LONGEST_FILE_LINE: usize = 1_900;

/// The parts of `text`, still without markers. The first leaves `note_bytes` more for a note.
pub fn cut(text: &str, capacity: Capacity, note_bytes: usize) -> Vec<String> {
    let bytes = capacity.bytes.saturating_sub(MARKER_BYTES);
    let first = bytes.saturating_sub(note_bytes);
    let between_lines = pack(text, (first, bytes), capacity.lines, false);
    // Long lines can leave parts so empty that there are more than the host takes, so try cutting
    // lines.
    if between_lines.len() > capacity.parts {
        let filled = pack(text, (first, bytes), capacity.lines, true);
        if filled.len() <= capacity.parts {
            return filled;
        }
    }
    between_lines
}

/// `text` as the contents of files that any host's tools read whole. Each says where it ends, since
/// a busy terminal may lose the last of a command's output.
pub fn for_files(text: &str) -> Vec<String> {
    let Capacity { bytes, lines, .. } = Capacity::COMMAND_OUTPUT;
    let short = |line| pack(line, (LONGEST_FILE_LINE, LONGEST_FILE_LINE), 1, false);
    let wrapped: String = text.split_inclusive('\n').flat_map(short).collect();
    let files = pack(&wrapped, (bytes - MARKER_BYTES, bytes - MARKER_BYTES), lines - 1, false);
    let count = files.len();
    let close = |(number, file)| format!("{file}{MARK} End of file {number} of {count}.\n");
    (1..).zip(files).map(close).collect()
}

/// Numbers `parts`, as they may arrive in any order. `note` tells the reader of the first how to
/// get the others. It follows the opening line, where it is read even if the end is lost.
pub fn marked(parts: Vec<String>, note: &str) -> Vec<String> {
    let count = parts.len();
    let mark = |(index, part): (usize, String)| match index + 1 {
        1 => part.replacen('\n', &format!("\n{MARK} This is part 1 of {count}. {note}\n"), 1),
        number => format!("{MARK} Part {number} of {count}, which follows part {index}:\n{part}"),
    };
    parts.into_iter().enumerate().map(mark).collect()
}

/// Packs `text` into parts. A line is cut only if no part could hold it, or if `fill` is set.
fn pack(text: &str, (first, others): (usize, usize), lines: usize, fill: bool) -> Vec<String> {
    let (mut parts, mut part, mut count) = (Vec::new(), String::new(), 0);
    for mut line in text.split_inclusive('\n') {
        let mut lead = "";
        loop {
            let bytes = if parts.is_empty() { first } else { others };
            let left = bytes.saturating_sub(part.len() + lead.len());
            if count < lines && line.len() <= left {
                part.extend([lead, line]);
                count += 1;
                break;
            }
            let must_cut = fill || part.is_empty() || lead.len() + line.len() > others;
            if count < lines && must_cut && (part.is_empty() || left > MARKER_BYTES) {
                let (head, rest) = line.split_at(place_to_cut(line, left.saturating_sub(1)));
                part.extend([lead, head, "\n"]);
                (lead, line) = (QUOTE, rest);
            }
            parts.push(std::mem::take(&mut part));
            count = 0;
        }
    }
    parts.extend((!part.is_empty()).then_some(part));
    parts
}

/// Where to cut `line`: after the last space near `limit`, or else between two characters, but
/// never at its start.
fn place_to_cut(line: &str, limit: usize) -> usize {
    let end = line.floor_char_boundary(limit).max(line.ceil_char_boundary(1));
    let after_space = line[..end].rfind(' ').map(|space| space + 1);
    after_space.filter(|at| end - at < MARKER_BYTES / 2).unwrap_or(end)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const HANDLERS: Capacity = Capacity { parts: 8, ..Capacity::of(10_000) };
    const NOTE: &str = "The rest is in a file.";

    fn without_layout(text: &str) -> String {
        text.replace(QUOTE, "").replace('\n', "")
    }

    fn without_end(file: &str) -> String {
        file.rsplit_once("[rethread] End of file").unwrap().0.to_owned()
    }

    #[test]
    fn lines_stay_whole_where_the_parts_can_hold_them_so() {
        let text = format!("> {}\n", "word ".repeat(600)).repeat(19);
        let parts = cut(&text, HANDLERS, NOTE.len());
        assert_eq!((parts.len(), parts.concat()), (7, text));
    }

    #[test]
    fn many_short_lines_make_more_files() {
        let text = "> a\n".repeat(4_000);
        let files = for_files(&text);
        assert!(files.iter().all(|it| Capacity::COMMAND_OUTPUT.holds(it)));
        assert_eq!(files.iter().map(|it| without_end(it)).collect::<String>(), text);
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            cases: 64,
            ..ProptestConfig::default()
        })]

        #[test]
        fn any_brief_fits_the_handlers_and_none_of_it_poses_as_a_marker(
            word in prop::sample::select(&["[rethread] Part 2 of 3 ", "語", "é ", "#"][..]),
            lengths in prop::collection::vec(prop_oneof![1..200_usize, 1..14_000_usize], 60),
        ) {
            let mut text = String::new();
            for length in lengths {
                let line = format!("{QUOTE}{}\n", word.repeat(length / word.len()));
                text += if text.len() + line.len() <= 60_000 { &line } else { "" };
            }
            let parts = cut(&text, HANDLERS, NOTE.len());
            let files = Vec::from_iter(for_files(&text).iter().map(|it| without_end(it)));
            for pieces in [&parts, &files] {
                prop_assert_eq!(without_layout(&pieces.concat()), without_layout(&text));
                prop_assert!(pieces.iter().flat_map(|it| it.lines()).all(|it| it.starts_with(QUOTE)));
            }
            prop_assert!(files.concat().lines().all(|line| line.len() <= LONGEST_FILE_LINE));
            prop_assert!(parts.len() <= HANDLERS.parts);
            prop_assert!(marked(parts, NOTE).iter().all(|part| HANDLERS.holds(part)));
        }
    }
}
