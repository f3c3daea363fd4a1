use serde_json::{Value, json};

use super::KIMI;
use crate::hosts::testing::{assert_tells, hear, put, recording, story};
use crate::hosts::{Report, Wiring};
use crate::system::env::Env;

#[test]
fn a_session_in_the_terminal_is_read_in_our_terms() {
    let reports = hear(&KIMI, &recording(&KIMI, "interactive.hooks"));
    let told = ["User: First", "run echo", "Failed 3", "reply R1.", "invoked ab12", "reply R2."];
    assert_tells(&reports, &told);
    assert_tells(&reports, &["run touch begun;", "broke User", "User: Again"]);
    assert!(matches!(reports.last(), Some(Report::Compaction { .. })));
}

fn after_a_command(event: &str, key: &str, value: Value) -> Vec<Report> {
    let input = json!({"command": "make test"});
    let payload = json!({"session_id": "s", "hook_event_name": event, "tool_name": "Bash", "tool_input": input, key: value});
    hear(&KIMI, &payload.to_string())
}

#[test]
fn a_command_that_did_not_run_its_course_neither_passes_nor_fails() {
    let rejected = "Tool \"Bash\" was not run because the user rejected the approval request.";
    for (message, told) in [
        (&*format!("{rejected} Reason: Not now."), "Rejected Not now."),
        ("[rethread] Refused", "Denied "),
        ("half\nInterrupted by user", "Stopped "),
    ] {
        let reports = after_a_command("PostToolUseFailure", "error", json!({"message": message}));
        assert_eq!(story(&reports), [told]);
    }
    let moved = after_a_command("PostToolUse", "tool_output", json!("task_id: a\npid: 7"));
    assert_eq!(story(&moved), ["Backgrounded "]);
}

#[test]
fn an_output_that_was_cut_is_not_kept() {
    let reports = after_a_command("PostToolUse", "tool_output", json!("ok\n ".repeat(500)));
    assert!(matches!(&reports[..], [Report::Result { output, .. }] if output.text().is_empty()));
}

#[test]
fn unwiring_restores_the_bytes_of_the_config_however_it_lists_hooks() {
    let theirs = "event = \"Stop\"\ncommand = \"rethread hook kimi | tee log\"";
    for clean in [
        "model = \"k\" # mine".to_owned(),
        "hooks = []\n\n[models.k]\nsize = 1\n".to_owned(),
        format!("hooks = [\n  {{ {} }}, # mine\n]\n", theirs.replace('\n', ", ")),
        format!("[[hooks]]\n{theirs}\n\n[other]\n# last words\n\n"),
    ] {
        for original in [format!("\u{feff}{}", clean.replace('\n', "\r\n")), clean] {
            let home = tempfile::tempdir().unwrap();
            let env = &Env::of(&[("KIMI_CODE_HOME", home.path().to_str().unwrap())]);
            let path = put(home.path().join("config.toml"), &original);
            let (root, user_wide) = (home.path(), true);
            let at =
                |binary: &'static str| Wiring { root, binary: binary.as_ref(), user_wide, env };
            for wiring in [at("/old/rethread"), at("/new/rethread")] {
                KIMI.wire(&wiring).unwrap().edits.iter().for_each(|edit| edit.apply().unwrap());
                assert_eq!(KIMI.installed(&wiring)[0].binary.as_deref(), Some(wiring.binary));
            }
            KIMI.unwire(&at("/new/rethread")).unwrap().iter().for_each(|it| it.apply().unwrap());
            assert_eq!(std::fs::read_to_string(path).unwrap(), original);
        }
    }
}
