//! Replaying transcripts: whole, growing and damaged.

use serde_json::json;

use super::*;
use crate::model::event::Outcome;

const RUNS: [&str; 7] = ["tools", "interruptions", "rewind", "plan", "queue", "tasks", "subagent"];

/// A result without what only a hook gives.
fn bare(report: Report) -> Report {
    match report {
        Report::Result { id, outcome, exit, output, .. } => {
            let output = if outcome == Outcome::Succeeded { "".into() } else { output };
            Report::Result { id, tool: None, outcome, exit, output }
        }
        other => other,
    }
}

fn user(text: &str) -> String {
    format!("{}\n", json!({ "type": "user", "message": { "content": text } }))
}

#[test]
fn whatever_the_hooks_report_of_the_conversation_is_reported_alike() {
    for run in RUNS {
        let replayed: Vec<_> = replayed(run).into_iter().map(bare).collect();
        let mut hooked = hooked(run);
        if run == "subagent" {
            hooked.drain(3..7);
        }
        for report in hooked.into_iter().map(bare) {
            use Event::{Background, Clearing, Ended, Started, Usage};
            let is_hooks_alone = matches!(
                report,
                Report::Permission { .. }
                    | Report::Event(
                        Started(_)
                            | Clearing { .. }
                            | Ended { .. }
                            | Background { .. }
                            | Usage { .. }
                    )
            );
            assert!(is_hooks_alone || replayed.contains(&report), "{run}: {report:#?}");
        }
    }
}

#[test]
fn no_prompt_is_reported_that_the_hooks_did_not_see() {
    let count = |reports: Vec<Report>| {
        reports.iter().filter(|it| matches!(it, Report::Event(Event::Prompt(_)))).count()
    };
    for run in RUNS {
        assert_eq!(count(replayed(run)), count(hooked(run)), "{run}");
    }
}

#[test]
fn escape_a_refusal_and_a_closed_terminal_are_told_apart() {
    let reports = replayed("interruptions");
    assert_tells(&reports, &["run touch started", "Stopped", "broke User"]);
    assert_tells(&reports, &["run touch one", "Rejected", "broke User"]);
    assert_eq!(story(&reports).last().unwrap(), "run touch s3; sleep 60");
}

#[test]
fn only_a_prompt_that_was_taken_back_shares_its_parent() {
    let mut taken_back = Vec::new();
    for run in RUNS.into_iter().chain(["amended"]) {
        let (mut text, mut seen) = (String::new(), std::collections::BTreeMap::new());
        for report in replayed(run) {
            match report {
                Report::Event(Event::Prompt(prompt)) => text = prompt.text.to_string(),
                Report::Event(Event::Lineage { parent, .. }) => {
                    taken_back.extend(seen.insert(parent, text.clone()));
                }
                _ => {}
            }
        }
    }
    // Esc before any answer also takes the prompt out of the conversation.
    assert_eq!(taken_back, ["Think hard.", "Second prompt.", "First prompt.", "Third."]);
}

#[test]
fn words_typed_while_allowing_a_call_are_the_users() {
    let answer = "{answered:{question:,answer:Then use tabs.}}";
    assert_tells(&replayed("amended"), &["run touch one", "Succeeded 0", answer]);
}

#[test]
fn a_branch_names_its_parent_and_repeats_nothing_of_it() {
    let story = story(&replayed("branch"));
    assert!(story[0].starts_with("{forked:{parent:claude.46372020-"), "{story:?}");
    assert_eq!(story[1], "User: Branch prompt.");
}

#[test]
fn a_plan_that_opens_a_cleared_session_is_no_request() {
    assert_eq!(story(&replayed("plan-cleared"))[0], "{plan_accepted:{plan:# Plan C\\n1. Add c.}}");
}

#[test]
fn a_call_is_known_even_if_the_kill_lost_its_record() {
    let whole = fixture("killed.transcript");
    let lost: String = whole.split_inclusive('\n').filter(|it| !it.contains("tool_use")).collect();
    let story_of_lost = story(&read_whole(lost).0);
    assert!(story_of_lost[0].starts_with("User: ") && story_of_lost[1].starts_with("run "));
    assert_eq!(story_of_lost, story(&replayed("killed")));
}

#[test]
fn words_come_before_their_calls_and_usage_before_the_turns_end() {
    let reports = replayed("tools");
    assert_tells(&reports, &["Failed 2", "{said:{text:Two at once.}}", "run echo a"]);
    let usage = Report::Event(Event::Usage { used: Some(1000), window: None });
    assert_eq!(reports.iter().filter(|report| **report == usage).count(), 2);
}

#[test]
fn damage_costs_one_record_and_is_counted() {
    let oversized = user(&"x".repeat(9 << 20));
    let damages: [&[u8]; 6] = [
        b"\0\0\0\0",
        b"{\"type\":\"user\",\"message\":{\"content\":\"\xff\"}}\n",
        b"{\"type\":\"user\",\"message\":{\"content\":\"torn\n",
        b"{\"type\":\"user\",\"message\":7}\n",
        b"[1]\n",
        oversized.as_bytes(),
    ];
    for damage in damages {
        let (reports, cursor) =
            read_whole([user("a").as_bytes(), damage, user("b").as_bytes()].concat());
        assert_eq!((story(&reports).join(" "), cursor.skipped), ("User: a User: b".into(), 1));
    }
}

#[test]
fn unknown_records_are_counted_unless_they_are_notes_and_half_an_emoji_passes() {
    let lines = [
        r#"{"type":"new","message":7}"#,
        r#"{"type":"new-note","sessionId":"s"}"#,
        r#"{"uuid":"u","type":"new","message":7}"#,
        r#"{"type":"user","isSidechain":true,"message":{"content":"From the agent"}}"#,
        r#"{"type":"user","cwd":4,"message":{"content":"Keep \ud83d"}}"#,
    ];
    let (reports, cursor) = read_whole(lines.join("\n"));
    assert_eq!((reports.len(), cursor.skipped), (1, 2));
    assert_tells(&reports, &["User: Keep"]);
}
