//! Reads a runner's own verdict from its output.

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::LazyLock;

use super::words::listed;

/// A pass is believed only this near the end.
const CLOSING_LINES: usize = 60;
/// Failures are looked for in this much of the end.
const SEARCHED_BYTES: usize = 1024 * 1024;

/// The lines of the end of `output` that are not blank, as a terminal would leave them. The last
/// comes first.
pub fn last_lines(output: &str) -> impl Iterator<Item = Cow<'_, str>> {
    let start = output.len().saturating_sub(SEARCHED_BYTES);
    let tail = &output[output.ceil_char_boundary(start)..];
    let whole = if start == 0 { tail } else { tail.split_once('\n').map_or("", |(_, rest)| rest) };
    let lines = whole.rsplit(['\n', '\r']).map(|line| match line.contains('\u{1b}') {
        true => console::strip_ansi_codes(line),
        false => line.into(),
    });
    lines.filter(|line| !line.trim().is_empty())
}

/// Whether a runner's own closing words say that it passed or failed. None if they say neither.
pub fn verdict(output: &str) -> Option<bool> {
    let mut passed = false;
    let mut unfinished = false;
    for (from_end, line) in last_lines(output).enumerate() {
        let line = line.trim();
        match line_verdict(line) {
            // A passing test may print the compiler error that it expects.
            Some(false) if passed && is_compiler_error(line) => {}
            Some(false) => return Some(false),
            Some(true) => passed |= from_end < CLOSING_LINES && !unfinished,
            None => unfinished |= leaves_it_open(line),
        }
    }
    passed.then_some(true)
}

/// A pass before such a line says nothing of how the command ended: it went on, or it crashed.
fn leaves_it_open(line: &str) -> bool {
    starts(line, &["Running unittests ", "Running tests/", "Running `", "Doc-tests ", "=== RUN "])
        || starts(
            line,
            &[
                "Traceback (most",
                "Segmentation fault",
                "Killed",
                "Terminated",
                "Aborted",
                "error: ",
            ],
        )
        || (line.starts_with("running ") && (line.ends_with(" tests") || line.ends_with(" test")))
        || line.contains("= test session starts =")
}

pub fn starts(line: &str, openings: &[&str]) -> bool {
    openings.iter().any(|opening| line.starts_with(opening))
}

/// Whether one line says that the whole run passed or failed.
pub fn line_verdict(line: &str) -> Option<bool> {
    let line = line.trim();
    if says_failed(line) {
        return Some(false);
    }
    tally(line).or_else(|| says_passed(line).then_some(true))
}

fn says_failed(line: &str) -> bool {
    let openings = [
        "test result: FAILED",
        "error: could not compile",
        "error: test failed",
        "error: doctest failed",
        "error: test run failed",
        "error: aborting due to",
        "error: failed to ",
        "error[E",
        "FAILED (",
        "FAIL\t",
        "--- FAIL: ",
        "FAILURES!",
        "ERRORS!",
        "BUILD FAILED",
        "[INFO] BUILD FAILURE",
        "Build FAILED",
        "Failed!",
        "** TEST FAILED",
        "** BUILD FAILED",
        "The following tests FAILED",
        "ninja: build stopped",
        "npm ERR! Test failed",
        "npm error Lifecycle script",
        "ELIFECYCLE",
        "error Command failed with exit code",
        "rake aborted!",
        "Failed to compile",
        "Would reformat: ",
        "Result: FAIL",
        "evaluation failed :(",
        "collect2: error",
    ];
    starts(line, &openings)
        || line == "FAIL"
        || (starts(line, &["make: *** ", "make[", "gmake: *** "])
            && line.contains(": *** ")
            && !line.ends_with("(ignored)"))
        || (line.starts_with("Test Suite '") && line.contains("' failed at"))
        || line.contains("Code style issues found")
        || is_compiler_error(line)
}

/// As in `a.c:3:5: error: …` and `a.ts(3,5): error TS2322: …`.
pub fn is_compiler_error(line: &str) -> bool {
    line.split_once(' ').is_some_and(|(place, rest)| {
        let numbered = place.trim_end_matches([':', ')']).ends_with(|c: char| c.is_ascii_digit());
        numbered
            && place.contains('.')
            && place.contains(':')
            && starts(rest, &["error: ", "fatal error: ", "error TS", "error CS", "- error"])
    })
}

fn says_passed(line: &str) -> bool {
    let openings = [
        "test result: ok",
        "OK (",
        "ok  \t",
        "All checks passed!",
        "Success: no issues found",
        "BUILD SUCCESSFUL",
        "[INFO] BUILD SUCCESS",
        "Build succeeded",
        "Passed!",
        "** TEST SUCCEEDED",
        "** BUILD SUCCEEDED",
        "Build complete!",
        "100% tests passed",
        "All matched files use Prettier",
        "Result: PASS",
        "congratulations :)",
        "[OK] No errors",
        "✓ built in ",
        "Test Suite 'All tests' passed",
    ];
    let idle = line.ends_with("[no tests to run]");
    // Cargo prints its `test` profile before any test has run.
    let built =
        line.starts_with("Finished ") && line.contains(" target(s) in ") && !line.contains("test");
    (starts(line, &openings) && !idle)
        || built
        || listed("OK PASS", line)
        || line.ends_with("All tests passed!")
}

const FAILED: &str = "failed failing fail failure failures error errors errored offense offenses";
const PASSED: &str = "passed passing pass";
/// The other words of closing counts. A line with any word besides is prose.
const NEUTRAL: &str = "test tests suites files file example examples run runs assertions doctest
    doctests properties total skipped skips ignored pending todo deselected xfailed xpassed warning
    warnings rerun flaky slow leaky excluded problem problems informations found checked source in of
    and with summary executed unexpected seconds s ms m ok inspected detected subtests fixed remaining
    interrupted during collection the same";

static TALLY_WORDS: LazyLock<HashSet<&str>> = LazyLock::new(|| {
    [FAILED, PASSED, NEUTRAL].into_iter().flat_map(str::split_whitespace).collect()
});

/// Reads a closing count such as `2 failed, 5 passed in 0.1s`, `Failures: 0` or `# fail 1`.
fn tally(line: &str) -> Option<bool> {
    if line.len() > 200 || !line.contains(|c: char| c.is_ascii_digit()) {
        return None;
    }
    let mut words = Vec::new();
    for word in line.split(|c: char| !c.is_ascii_alphanumeric() && c != '.') {
        let word = word.trim_matches('.').to_ascii_lowercase();
        if word.is_empty() {
            continue;
        }
        let numeric = word.starts_with(|c: char| c.is_ascii_digit());
        if !numeric && !TALLY_WORDS.contains(&*word) {
            // As in `Found 1 error in src/a.ts:3`.
            if line.starts_with("Found ") && words.len() > 2 {
                break;
            }
            return None;
        }
        words.push(word);
    }
    // These name one test, as in `ok 1 - errors` and `test 3 failed`.
    if starts(&line.to_ascii_lowercase(), &["test ", "ok ", "✔", "✓"])
        && !starts(line, &["Test Suites:", "Test Files ", "ok |"])
    {
        return None;
    }
    // This is more often a status, as in `404 error`.
    if matches!(words.as_slice(), [_, label] if label == "error") {
        return None;
    }
    // `2 tests failed` counts as `2 failed`.
    words.dedup_by(|next, word| {
        let joined = listed("test tests", word) && listed("passed failed", next);
        if joined {
            std::mem::swap(word, next);
        }
        joined
    });
    let label_first =
        starts(line, &["# ", "ℹ "]) || line.contains("Failures: ") || line.contains("Failed: ");
    let (mut failed, mut passed) = (None, 0);
    for pair in words.windows(2) {
        let (count, label) = if label_first { (&pair[1], &pair[0]) } else { (&pair[0], &pair[1]) };
        let Ok(count) = count.parse::<u32>() else { continue };
        if listed(FAILED, label) {
            failed = failed.max(Some(count));
        } else if listed(PASSED, label) {
            passed = passed.max(count);
        }
    }
    // `0 examples, 0 failures` and a lone `# fail 0` prove nothing.
    let ran = words.iter().find_map(|word| word.parse::<u32>().ok()).is_some_and(|count| count > 0);
    let clean = ran || words.iter().any(|word| word == "errors");
    match failed {
        Some(1..) => Some(false),
        Some(0) if clean => Some(true),
        _ => (passed > 0).then_some(true),
    }
}
