//! Picks from a call's output the few lines that a successor needs.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use super::verdict::{is_compiler_error, last_lines, line_verdict, starts};
use crate::redact;
use crate::redact::text::{Text, one_line, words};

const LINE_CHARACTERS: usize = 200;
/// A line must be masked whole before it is cut, so a longer one is left out.
const LONGEST_LINE: usize = 16 * 1024;
/// More lines of one kind than this could not fit.
const LINES_OF_A_KIND: usize = 12;
const TAIL_LINES: usize = 64;
/// How far below an error its explanation is looked for.
const FOLLOWING_LINES: usize = 5;
/// More lines than this that differ only in their numbers add nothing.
const LINES_ALIKE: usize = 2;
/// In output of at most this many lines, lines that are alike are all kept.
const FEW_LINES: usize = 12;
/// How far back the opening of a private key is looked for.
const KEY_LINES: usize = 128;

/// How much is kept of the output of a call that did not fail.
const END_BYTES: usize = 400;

/// The last lines of a call's output.
pub fn output_end(output: &str) -> Text {
    let output = output.trim();
    // A program that prints one word may be handing over a secret, with no name to know it by.
    let is_one_word = !output.contains(char::is_whitespace)
        && !output.starts_with(['{', '['])
        && !output.contains("://");
    if is_one_word && output.len() >= 8 || output.contains("PRIVATE KEY") {
        return Text::default();
    }
    let (mut lines, mut bytes) = (Vec::new(), 0);
    for line in last_lines(output) {
        bytes += line.len() + 1;
        if bytes > LONGEST_LINE || bytes > END_BYTES && !lines.is_empty() {
            break;
        }
        lines.push(line);
    }
    lines.reverse();
    Text::new(&lines.join("\n"), END_BYTES)
}

/// The lines of a failed command's output that say what went wrong.
pub fn failure_excerpt(output: &str) -> Text {
    let mut lines: Vec<Cow<str>> = last_lines(output).collect();
    lines.reverse();
    if lines.is_empty() && !output.trim().is_empty() {
        return Text::short(&format!("[a line of {} bytes]", output.len()));
    }
    let mut excerpt =
        Excerpt { lines: &lines, kept: BTreeMap::new(), bytes: 0, shapes: BTreeMap::new() };
    let (names, errors) =
        (excerpt.matching(names_a_failed_test), excerpt.matching(states_an_error));
    let is_known = !(names.is_empty() && errors.is_empty());
    if is_known {
        excerpt.keep_known(&names, &errors);
    } else {
        excerpt.offer(lines.len().saturating_sub(1));
    }
    // No table knows every runner, so what is left goes to the lines that may explain these.
    let alarms = excerpt.matching(has_error_word);
    // Where no line is known to name the test, the one above the first error is likely to.
    let heading = errors.first().filter(|_| names.is_empty()).and_then(|at| at.checked_sub(1));
    let leads = [errors, names, alarms.clone()].concat();
    let following = (1..=FOLLOWING_LINES).flat_map(|step| leads.iter().map(move |at| at + step));
    let is_telling = |at: &usize| lines.get(*at).is_some_and(|line| !is_noise(line.trim()));
    let tail = (0..lines.len()).rev().take(if is_known { 0 } else { TAIL_LINES });
    alarms
        .into_iter()
        .chain(following)
        .chain(heading)
        .filter(is_telling)
        .chain(tail)
        .for_each(|at| excerpt.offer(at));
    Text::short(&excerpt.kept.into_values().collect::<Vec<_>>().join("\n"))
}

struct Excerpt<'a> {
    lines: &'a [Cow<'a, str>],
    kept: BTreeMap<usize, String>,
    bytes: usize,
    /// How many lines of each shape were offered.
    shapes: BTreeMap<Vec<&'a str>, usize>,
}

impl Excerpt<'_> {
    /// The first few lines that pass `test`, without repeats.
    fn matching(&self, test: fn(&str) -> bool) -> Vec<usize> {
        let mut seen = BTreeSet::new();
        let found = self.lines.iter().map(|line| line.trim()).enumerate();
        let found = found.filter(|(_, line)| test(line) && seen.insert(*line));
        found.map(|(at, _)| at).take(LINES_OF_A_KIND).collect()
    }

    fn keep_known(&mut self, names: &[usize], errors: &[usize]) {
        let lines = self.lines;
        let closing =
            |at: &usize| line_verdict(&lines[*at]) == Some(false) && !is_advice(&lines[*at]);
        if let Some(at) = (0..lines.len()).rev().find(closing) {
            self.keep(at);
        }
        // Names and errors take turns, so that a long list of names leaves room for the first
        // error.
        for turn in 0..LINES_OF_A_KIND {
            if let Some(&at) = names.get(turn) {
                self.keep(at);
            }
            if let Some(&at) = errors.get(turn).filter(|&&at| self.keep(at)) {
                for at in details(lines, at) {
                    self.keep(at);
                }
            }
        }
    }

    /// Keeps a line that may be of use, unless it is one of many alike.
    fn offer(&mut self, at: usize) {
        let Some(line) = self.lines.get(at) else { return };
        if self.kept.contains_key(&at) {
            return;
        }
        let alike = self.shapes.entry(shape(line)).or_default();
        *alike += 1;
        if *alike <= LINES_ALIKE || self.lines.len() <= FEW_LINES {
            self.keep(at);
        }
    }

    /// Keeps a line, masked whole and then cut, unless there is no room.
    fn keep(&mut self, at: usize) -> bool {
        let Some(line) = self.lines.get(at) else { return false };
        let line = if self.is_in_key(at) {
            "[private key]".into()
        } else if line.len() > LONGEST_LINE {
            format!("[a line of {} bytes]", line.len()).into()
        } else {
            redact::mask(line)
        };
        let mut line = one_line(line.trim_matches(['=', ' ']), LINE_CHARACTERS);
        line.truncate(line.floor_char_boundary(Text::SHORT / 2));
        if self.bytes + line.len() > Text::SHORT {
            return false;
        }
        if line.is_empty() {
            return true;
        }
        if !self.kept.values().any(|kept| *kept == line) {
            self.bytes += line.len() + 1;
            self.kept.insert(at, line);
        }
        true
    }

    /// The redactor knows a key by its opening line, which may not be among those kept.
    fn is_in_key(&self, at: usize) -> bool {
        let mut before = self.lines[..=at].iter().rev().take(KEY_LINES);
        before
            .find(|line| line.contains("PRIVATE KEY"))
            .is_some_and(|line| line.contains("-----BEGIN") && !line.contains("-----END"))
    }
}

/// The words of a line that stay the same from one such line to the next.
fn shape(line: &str) -> Vec<&str> {
    words(line).filter(|word| !word.contains(char::is_numeric)).collect()
}

/// Whether a line has a word that reports of errors tend to have.
fn has_error_word(line: &str) -> bool {
    let alarms = "rror|ERROR|FAIL|failed|FATAL|Fatal|xception|panic|ssertion|Caused by";
    alarms.split('|').any(|alarm| line.contains(alarm))
}

fn names_a_failed_test(line: &str) -> bool {
    let openings = [
        "FAILED ",
        "FAIL: ",
        "FAIL ",
        "ERROR: test",
        "--- FAIL: ",
        "not ok ",
        "✖ ",
        "✕ ",
        "× ",
        "● ",
        "rspec ./",
        "Failed ",
    ];
    let numbered = line.split_once(") ").is_some_and(|(number, _)| number.parse::<u16>().is_ok());
    let headings = ["FAILED (", "✖ failing tests", "● Console"];
    (starts(line, &openings) && !starts(line, &headings))
        || numbered
        || line.ends_with(" FAILED")
        || line.contains("***Failed")
}

fn states_an_error(line: &str) -> bool {
    let openings = [
        "error:",
        "error[",
        "Error:",
        "ERROR ",
        "[ERROR] ",
        "fatal:",
        "panic:",
        "E  ",
        "Failure/Error:",
        "Expected:",
        "Received:",
        "expected:",
        "got:",
    ];
    let label = line.split([':', ' ']).next().unwrap_or_default();
    let exception = (label.ends_with("Error") || label.ends_with("Exception"))
        && !line.ends_with(['(', ',', ')'])
        || (label.ends_with("Error") && line.contains(": "));
    let lint = line.split_whitespace().nth(1) == Some("error") && is_number(label);
    let found = starts(line, &openings)
        || exception
        || lint
        || is_rule_code(label)
        || line.starts_with("location: '")
        || is_compiler_error(line)
        || line.contains(" panicked at ")
        || line.contains("undefined reference to")
        || is_located_message(line);
    found && !is_advice(line)
}

/// As in `a_test.go:12: got 1` and `a.py:3:1: F401 …`.
fn is_located_message(line: &str) -> bool {
    line.split_once(": ").is_some_and(|(location, message)| {
        is_source_location(location)
            && !location.contains(' ')
            && !starts(message, &["warning", "note", "in "])
            && !message.contains("Warning: ")
    })
}

/// As `F401`, with which Ruff opens a finding.
fn is_rule_code(word: &str) -> bool {
    let digits = word.trim_start_matches(|c: char| c.is_ascii_uppercase());
    digits.len() < word.len() && (3..=4).contains(&digits.len()) && is_number(digits)
}

fn is_number(text: &str) -> bool {
    text.parse::<u32>().is_ok()
}

/// Whether `text` ends in a file and a line.
fn is_source_location(text: &str) -> bool {
    let mut parts = text.trim_end_matches([')', ':', '\'']).rsplit(':');
    parts.next().is_some_and(is_number) && parts.any(|part| part.contains('.'))
}

/// Whether a line is a wrapper's closing remark, which says less than the runner's own count.
fn is_advice(line: &str) -> bool {
    starts(
        line.trim(),
        &[
            "error: test failed",
            "error: doctest failed",
            "error: test run failed",
            "npm ",
            "ELIFECYCLE",
            "error Command failed",
            "make",
        ],
    )
}

/// A line that lies near an error, and tells nothing of it.
fn is_noise(line: &str) -> bool {
    let passes = ["✓", "✔", "ok ", "PASS", "--- PASS", "=== RUN", "[       OK ]", "[ RUN "];
    let hints = ["note: run with", "For more information", "failures:", "Failures:"];
    !line.contains(char::is_alphanumeric)
        || starts(line, &["____", "====", "...."])
        || starts(line, &passes)
        || starts(line, &hints)
        || line.ends_with("... ok")
        || is_advice(line)
        || starts(line, &["at ", "File \"", "❯ "]) && is_in_library(line)
}

fn is_in_library(frame: &str) -> bool {
    let libraries = ["node:", "node_modules", "site-packages", "/lib/python", "/rustc/"];
    libraries.iter().any(|library| frame.contains(library))
}

/// The lines around an error that give its values and its location.
fn details(lines: &[Cow<str>], at: usize) -> Vec<usize> {
    let line = |at: usize| lines.get(at).map_or("", |line| line.trim());
    let is_own = |at: &usize| !is_in_library(line(*at));
    if line(at).contains(" panicked at ") {
        return (at + 1..at + 4)
            .take_while(|&at| {
                !starts(line(at), &["note: ", "stack backtrace", "---- ", "failures:"])
            })
            .collect();
    }
    let is_value = |at: &usize| starts(line(*at), &["+ ", "- "]) || line(*at).contains(" !== ");
    let mut found: Vec<usize> = (at + 1..at + 5).filter(is_value).collect();
    let python_frame = (at.saturating_sub(4)..at).rev().find(|&at| line(at).starts_with("File \""));
    let frame = || {
        (at + 1..at + 16).take_while(|&at| !line(at).starts_with("error")).filter(is_own).find(
            |&at| {
                starts(line(at), &["--> ", "at ", "❯ ", "# ./"])
                    && is_source_location(line(at).trim_end_matches(" {"))
            },
        )
    };
    found.extend(python_frame.or_else(frame));
    // ESLint names the file once, above its problems.
    if is_number(line(at).split(':').next().unwrap_or_default()) {
        found.extend((at.saturating_sub(32)..at).rev().find(|&at| !lines[at].starts_with(' ')));
    }
    found
}
