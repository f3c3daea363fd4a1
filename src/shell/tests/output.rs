//! Verdicts and excerpts. The samples are real runners' output.

use super::{each, table};
use crate::redact::text::Text;
use crate::shell::{failure_excerpt, verdict};

macro_rules! sample {
    ($name:literal) => {
        include_str!(concat!("samples/", $name))
    };
}

const PASSES: [&str; 6] = [
    sample!("cargo.pass"),
    sample!("mypy.pass"),
    sample!("node.pass"),
    sample!("pytest.pass"),
    sample!("ruff.pass"),
    sample!("unittest.pass"),
];

/// Each with what its excerpt must hold.
const FAILURES: [(&str, &[&str]); 10] = [
    (sample!("cargo.fail"), &["test adds ... FAILED", "src/lib.rs:1", "left: 3", "1 failed"]),
    (sample!("rustc.fail"), &["mismatched types", "src/lib.rs:2"]),
    (sample!("make.fail"), &["a.c:1:19: error"]),
    (sample!("mypy.fail"), &["m.py:2: error", "Found 1 error"]),
    (sample!("ruff.fail"), &["F401", "m.py:1", "Found "]),
    (sample!("node-spec.fail"), &["adds", "3 !== 4", "a.test.js:2", "fail 1"]),
    (sample!("node-tap.fail"), &["not ok 1", "3 !== 4", "a.test.js:2", "fail 1"]),
    (sample!("pytest.fail"), &["test_add", "test_key", "0 != 4", "test_a.py:4", "2 failed"]),
    (sample!("pytest-collect.fail"), &["No module named 'nope'", "test_b.py", "1 error"]),
    (sample!("unittest.fail"), &["test_add", "0 != 4", "line 4", "KeyError", "failures=1"]),
];

#[test]
fn real_runners_are_read_with_either_line_ending() {
    for ending in ["\n", "\r\n"] {
        for output in PASSES {
            assert_eq!(verdict(&output.replace('\n', ending)), Some(true), "{output}");
        }
        for (output, _) in FAILURES {
            assert_eq!(verdict(&output.replace('\n', ending)), Some(false), "{output}");
        }
    }
}

#[test]
fn an_excerpt_names_the_test_the_error_its_place_and_the_count() {
    for (output, needed) in FAILURES {
        let excerpt = failure_excerpt(output);
        assert!(needed.iter().all(|part| excerpt.contains(part)), "{needed:?}\n{excerpt}");
    }
}

#[test]
fn what_explains_an_error_is_kept_though_no_table_knows_its_form() {
    let passes: String = (0..40).map(|n| format!("  ✓ case {n}\n")).collect();
    let output = format!(
        "{passes}  1) rounds a half (Money)\n     ** (RangeFault) 0.5 is not whole\n{passes}\
         41 tests, 1 failure"
    );
    let expected =
        "1) rounds a half (Money)\n** (RangeFault) 0.5 is not whole\n41 tests, 1 failure";
    assert_eq!(&*failure_excerpt(&output), expected);
}

#[test]
fn the_line_above_an_error_is_kept_where_no_other_names_the_test() {
    let output = "00:01 +7 -1: rounds a half [E]\n  Expected: true\n    Actual: <false>";
    assert!(failure_excerpt(output).starts_with("00:01 +7 -1: rounds a half"));
}

#[test]
fn short_output_of_no_known_form_is_kept_whole() {
    for output in [
        "> jest\nsh: 1: node_modules/.bin/jest: Permission denied",
        "starting\nnode: bad option: --foo\nmake: no rule\nbye",
        "1c1\n< [1, 2, 3]\n---\n> [1, 2, 4]\n7\n8",
    ] {
        assert_eq!(&*failure_excerpt(output), output);
    }
}

#[test]
fn lines_that_differ_only_in_their_numbers_crowd_out_no_other() {
    let progress: String =
        (0..50).map(|n| format!("table {n} of the second batch is copied\n")).collect();
    let excerpt = failure_excerpt(&format!("the index has a twin\n{progress}gave up"));
    assert!(
        excerpt.starts_with("the index has a twin") && excerpt.lines().count() == 4,
        "{excerpt}"
    );
}

#[test]
fn closing_counts_are_told_from_prose() {
    let said = |output: &str| format!("{:?}", verdict(output));
    each(
        said,
        "Some(true)",
        "Tests:       5 passed, 5 total
        Tests  3 passed | 1 skipped (4)
        3 passing (12ms)
        5 passed, 0 failed
        4 examples, 0 failures, 1 pending
        3 runs, 5 assertions, 0 failures, 0 errors, 0 skips
        Tests run: 4, Failures: 0, Errors: 0, Skipped: 0
        Summary [   0.01s] 2 tests run: 2 passed, 0 skipped
        ok  \texample.com/a\t0.01s
        ✖ 2 problems (0 errors, 2 warnings)
        100% tests passed, 0 tests failed out of 3",
    );
    each(
        said,
        "Some(false)",
        "Tests:       1 failed, 4 passed, 5 total
        Test Files  1 failed (1)
        1 failing
        2 tests failed
        4 examples, 1 failure
        Tests run: 4, Failures: 0, Errors: 1, Skipped: 0
        [ERROR] Tests run: 4, Failures: 1, Errors: 0, Skipped: 0
        FAIL\texample.com/a [build failed]
        ✖ 2 problems (1 error, 1 warning)
        src/a.ts(3,5): error TS2322: Type 'string' is not assignable
        make[1]: *** [Makefile:2: test] Error 1",
    );
    each(
        said,
        "None",
        "retrying after 2 errors from the server
        test handles_3_failures ... ok
        ok 1 - errors
        0 examples, 0 failures
        no tests ran in 0.01s
        ok  \texample.com/a\t0.01s [no tests to run]
        Error 404
        404 error
        make: *** [Makefile:2: a] Error 1 (ignored)",
    );
    table(
        said,
        &[
            ("", "None"),
            ("test result: ok. 1 passed\nrunning 3 tests\ntest a ... ok", "None"),
            (
                "    Finished `dev` profile [unoptimized] target(s) in 1s\n     Running `target/debug/a`",
                "None",
            ),
            ("1 passed\nSegmentation fault (core dumped)", "None"),
            (
                "1 passed\nTraceback (most recent call last):\n  File \"a.py\", line 1\nKeyError: 1",
                "None",
            ),
            // A test may print a failure that it expects.
            ("a.c:1:2: error: expected\n1 passed in 0.1s", "Some(true)"),
        ],
    );
}

#[test]
fn an_early_failure_outweighs_later_passes_and_an_early_pass_says_nothing() {
    let noise = "some line\n".repeat(5000);
    assert_eq!(
        verdict(&format!("test result: FAILED. 1 failed\n{noise}test result: ok.")),
        Some(false)
    );
    assert_eq!(verdict(&format!("test result: ok.\n{noise}")), None);
}

#[test]
fn unknown_output_gives_its_last_whole_lines() {
    let output: String = (0..200_000).map(|number| format!("line {number}\n")).collect();
    let excerpt = failure_excerpt(&output);
    assert!(excerpt.starts_with("line 1999") && excerpt.ends_with("line 199999"), "{excerpt}");
    assert!(failure_excerpt(&format!("x: {}", "long ".repeat(2000))).starts_with("x: long"));
    let python = failure_excerpt(sample!("python.fail"));
    assert!(python.contains("test_b.py\", line 1") && python.contains("'nope'"), "{python}");
}

#[test]
fn the_end_of_a_private_key_is_not_kept_without_its_opening() {
    let body: String = (0..50).map(|line| format!("MIIE{line}{}\n", "Qk".repeat(30))).collect();
    let key = format!("-----BEGIN PRIVATE KEY-----\n{body}-----END PRIVATE KEY-----\nrefused");
    let excerpt = failure_excerpt(&key);
    assert!(!excerpt.contains("MIIE") && excerpt.ends_with("refused"), "{excerpt}");
}

#[test]
fn output_cut_anywhere_gives_a_bounded_excerpt_and_no_false_pass() {
    for (output, _) in &FAILURES[..5] {
        for (at, _) in output.char_indices() {
            assert!(failure_excerpt(&output[at..]).len() <= Text::SHORT);
            assert_ne!(verdict(&output[..at]), Some(true), "{}", &output[..at]);
        }
    }
}
