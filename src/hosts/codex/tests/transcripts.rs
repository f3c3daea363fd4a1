//! Replaying transcripts.

use super::super::history::script;
use super::*;
use crate::model::time::Time;

fn lines(records: &[(&str, Value)]) -> String {
    let line = |(kind, payload): &(&str, Value)| {
        format!(
            "{}\n",
            json!({"timestamp": "2027-01-02T07:00:00Z", "type": kind, "payload": payload})
        )
    };
    records.iter().map(line).collect()
}

#[test]
fn prompts_calls_and_replies_are_the_same_as_the_hooks_give() {
    for run in ["normal", "subagent"] {
        let replayed = replayed(run);
        for report in hooked(run) {
            let is_recorded = match &report {
                // A script's notes leave no item, and nor does a call that a hook refused.
                Report::Call { tool, agent: None, .. } => {
                    !matches!(tool, Tool::Look { .. }) && !format!("{tool:?}").contains("blocked")
                }
                Report::Event(event) => {
                    matches!(event, Event::Prompt(_) | Event::TurnEnded { .. } | Event::Todos(_))
                }
                _ => false,
            };
            assert!(!is_recorded || replayed.contains(&report), "{run}: {report:#?}");
        }
    }
    assert_tells(&replayed("normal"), &["run echo 1 test failed", "Failed 3", "{todos:"]);
}

#[test]
fn a_usage_limit_comes_with_the_context_size_and_its_end() {
    let reports = replayed("usage-limit");
    let [.., Report::Event(usage), Report::Event(Event::TurnBroke { resets_at, .. })] =
        &reports[..]
    else {
        panic!("{reports:#?}")
    };
    assert_eq!(*usage, Event::Usage { used: Some(1020), window: Some(258_400) });
    assert_eq!(*resets_at, Some(Time(1_798_878_043_000_000)));
    assert_tells(&reports, &["broke Limit"]);
    let whole = fixture("usage-limit.transcript");
    assert_tells(&read_whole(&whole.replace("usage_limit_exceeded", "other")), &["broke Error"]);
    let in_body = whole.replace(":100.0", ":99.0").replace("at 8:20", "at Jan 2nd, 2100 8:20");
    let Some(Report::Event(Event::TurnBroke { resets_at, .. })) = read_whole(&in_body).pop() else {
        panic!("the turn did not break")
    };
    assert!(resets_at > Time::parse("2100-01-01T00:00:00Z"));
    let ([_, rest], _) =
        read_growing([until("usage-limit", "task_complete").as_bytes(), whole.as_bytes()]);
    assert_eq!(rest.last(), reports.last());
}

#[test]
fn a_call_that_has_not_ended_is_read_from_its_script() {
    assert_eq!(story(&replayed("killed-mid-tool"))[1..], ["run echo started > half.txt; sleep 60"]);
    let reports = replayed("scripts");
    assert_tells(&reports, &["invoked abc", "run pwd; exit 2", "Failed 2", "Ours", "Succeeded"]);
    assert_tells(
        &reports,
        &["Failed 4", "Replace z", "Succeeded", "run sleep 50", "Backgrounded", "reply ok", "Ran"],
    );
}

#[test]
fn a_call_that_was_read_from_its_script_ends_once_the_file_has_grown() {
    let whole = fixture("scripts.transcript");
    for (cut, call, end) in
        [("exec-9635a9d6", "run sleep 2", "Failed 4"), ("Script failed", "Edit nope", "Denied")]
    {
        let ([first, rest], cursor) =
            read_growing([until("scripts", cut).as_bytes(), whole.as_bytes()]);
        let Some(Report::Call { id, .. }) = first.last() else { panic!("{first:#?}") };
        assert!(matches!(&rest[0], Report::Result { id: ended, .. } if ended == id));
        assert_tells(&[first.last().unwrap().clone(), rest[0].clone()], &[call, end]);
        assert!(story(&rest).iter().all(|line| !line.starts_with(call)));
        assert!(!cursor.memo.contains("sleep"));
    }
}

#[test]
fn a_stopped_command_that_ends_later_opens_no_turn() {
    let reports = replayed("plan");
    assert_tells(
        &reports,
        &["run touch s", "broke User", "User: plan it", "Question", "Succeeded", "{answered:"],
    );
    assert_tells(&reports, &["Plan { text: \"# Plan", "reply # Plan", "Succeeded 0"]);
}

#[test]
fn a_refused_command_and_an_accepted_plan_are_the_users_doing() {
    let reports = replayed("before-rewind");
    assert_tells(&reports, &["run touch x", "Rejected", "broke User"]);
    assert_tells(&reports, &["Host: Implement the plan.", "{plan_accepted:{plan:# Plan"]);
}

#[test]
fn a_release_that_records_no_items_is_read_from_its_calls() {
    let call = |id, name, arguments: Value| {
        (
            "response_item",
            json!({"type": "function_call", "name": name, "arguments": arguments.to_string(), "call_id": id}),
        )
    };
    let output = |id, text| {
        ("response_item", json!({"type": "function_call_output", "call_id": id, "output": text}))
    };
    let reports = read_whole(&lines(&[
        ("event_msg", json!({"type": "task_started", "turn_id": "t"})),
        ("event_msg", json!({"type": "user_message", "message": "Test it."})),
        call("a", "exec_command", json!({"cmd": "make test"})),
        output("a", "Process running with session ID 7\nOutput:\n"),
        call("b", "write_stdin", json!({"session_id": 7})),
        output("b", "Process exited with code 2\nOutput:\nExit code: 0"),
        call("c", "shell", json!({"command": ["ls", "a b"]})),
        output("c", "Exit code: 0\nOutput:\nProcess running with session ID 8\n"),
        ("event_msg", json!({"type": "task_complete", "last_agent_message": "It fails."})),
        ("event_msg", json!({"type": "thread_rolled_back", "num_turns": 1})),
    ]));
    let expected = [
        "User: Test it.",
        "run make test",
        "Failed 2",
        "run ls 'a b'",
        "Succeeded 0",
        "reply It fails.",
        "{rewound:{turn:t}}",
    ];
    assert_eq!(story(&reports), expected);
}

#[test]
fn a_long_output_keeps_its_verdict() {
    let long = format!(r#""aggregated_output":"{}3 passed\n""#, r#"a \"line\"\n"#.repeat(2000));
    let whole = fixture("normal.transcript").replace(r#""aggregated_output":"hello\n""#, &long);
    let broken = whole.replace("3 passed", r"3 \passed");
    assert_eq!(read_growing([broken.as_bytes()]).1.skipped, 1);
    let reports = read_whole(&whole);
    let has_verdict = |it: &Report| matches!(it, Report::Result { output, .. } if output.text().ends_with("3 passed\n"));
    assert!(reports.iter().any(has_verdict));
}

#[test]
fn damage_costs_only_the_records_that_it_touches() {
    let short = fixture("killed-mid-tool.transcript");
    for end in 0..short.len() {
        let (reads, cursor) = read_growing([&short.as_bytes()[..end], short.as_bytes()]);
        assert_eq!((story(&reads.concat()).len(), cursor.skipped), (2, 0), "{end}");
    }
    let broken = fixture("normal.transcript").replacen(r#""exit_code":0,"#, r#""exit_code":,"#, 1);
    let ([reports], cursor) = read_growing([broken.as_bytes()]);
    assert_eq!((story(&reports).len() + 2, cursor.skipped), (story(&replayed("normal")).len(), 1));
}

#[test]
fn a_script_gives_the_inputs_that_are_written_out() {
    let source = r#"// tools.no()
        const cmd = 'it\'s\n\u00e9', n = 1; let patch = `a
b`; text("tools.no()");
        await Promise.all([tools.exec_command({ cmd, workdir: dir(1, {}), /* } */ "ms": 5, }),
            tools.apply_patch(patch), tools.a({cmd: `x${y}`, b: "c" + d, e: [true, {}]}), tools.b()]);"#;
    let expected = json!([
        ["exec_command", {"cmd": "it's\né", "workdir": null, "ms": 5}],
        ["apply_patch", "a\nb"],
        ["a", {"cmd": null, "b": null, "e": [true, {}]}],
        ["b", null],
    ]);
    assert_eq!(json!(script::calls(source)), expected);
    assert!((0..source.len()).all(|end| script::calls(&source[..end]).len() <= 4));
    mutations(source, |bytes| drop(script::calls(&String::from_utf8_lossy(bytes))));
    assert_eq!(script::calls(&format!("tools.a({}", "[{a:".repeat(50_000))).len(), 1);
}
