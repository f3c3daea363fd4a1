use serde_json::json;

use crate::support::{Sandbox, Session, assert_holds, assert_lacks, section};

const SLICE: &str = ".gsd/milestones/M001/slices/S01";
const CONTINUE: &str = ".gsd/milestones/M001/slices/S01/S01-CONTINUE.md";
const NOTE: &str = ".planning/phases/01-convert/.continue-here.md";
const CHECK: &str = "echo 'b a b' | sh count.sh | head -n 1 | grep -q b\n";

fn do_the_work(session: &mut Session) {
    session.read("count.sh");
    session.edit("count.sh", "uniq -c", "uniq -c | sort -rn");
    session.write("check.sh", CHECK);
}

fn ids(project: &Sandbox) -> Vec<String> {
    let status = project.json(&["status"]);
    status["tasks"]
        .as_array()
        .unwrap()
        .iter()
        .map(|task| task["id"].as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn a_task_with_no_continue_file_is_started_from_its_plan() {
    let project = Sandbox::from_example("gsd");
    assert_holds(
        &project.ok(&["resume", "M001/S01", "--print"]),
        &["Resume task gsd:M001/S01/T02"],
    );
    let project = Sandbox::from_example("gsd");
    project.sh(&format!("rm {CONTINUE}"));
    assert_eq!(project.task()["state"], "planned");
    let mut session = project.session("first");
    assert_eq!(session.greeting.context, "");
    assert_holds(
        &session.prompt("/rethread").context,
        &["Start task gsd:M001/S01/T02", "T02-PLAN.md"],
    );
}

#[test]
fn an_expected_output_is_guarded_though_it_is_committed() {
    let project = Sandbox::from_example("gsd");
    let mut session = project.session("first");
    session.prompt("continue");
    assert_holds(&session.write("count.sh", "new\n").refusal, &["count.sh"]);
    assert_eq!(session.write("check.sh", CHECK).refusal, "");
}

#[test]
fn a_write_to_an_expected_output_makes_the_session_and_the_plan_one_task() {
    let project = Sandbox::from_example("gsd");
    let mut session = project.session("first");
    session.prompt("Write the check. Use no awk.");
    session.write("check.sh", CHECK);
    session.kill();
    assert_eq!(ids(&project), ["gsd:M001/S01/T02"]);
    assert_eq!(project.task()["cause"], "crash");
    assert_holds(&project.ok(&["show"]), &["Use no awk.", "Rank words by frequency"]);
}

#[test]
fn an_attempt_that_fails_is_added_to_the_continue_file() {
    let project = Sandbox::from_example("gsd");
    let mut first = project.session("first");
    first.prompt("continue");
    do_the_work(&mut first);
    first.begin("Bash", json!({"command": "./publish.sh"}));
    first.kill();

    let mut second = project.session("second");
    let filed = project.read(CONTINUE);
    assert_holds(
        &filed,
        &[
            "crash",
            "./publish.sh",
            "No awk: sort and uniq are enough.",
            "Add a numeric reverse sort",
        ],
    );
    let brief = second.prompt("continue").context;
    assert_holds(section(&brief, "Needs attention"), &["./publish.sh"]);
    assert_eq!(project.read(CONTINUE), filed);
}

#[test]
fn decisions_are_in_the_contract_and_a_stale_note_is_named_with_its_open_items() {
    let project = Sandbox::from_example("gsd");
    assert_holds(section(&project.ok(&["show"]), "The contract"), &["Decisions:\n> - No awk"]);
    project.write(CONTINUE, &project.read(CONTINUE).replace("task: T02", "task: T01"));
    let brief = project.ok(&["show"]);
    let named = [
        "S01-CONTINUE.md\" seems out of date",
        "> Add a numeric reverse sort",
        "> Write check.sh.",
    ];
    assert_holds(section(&brief, "The contract"), &named);
    assert!(!brief.contains("Next action:\n> Add a numeric"), "{brief}");
}

#[test]
fn done_verifies_summarises_ticks_and_commits() {
    let project = Sandbox::from_example("gsd");
    let mut session = project.session("first");
    session.prompt("continue");
    do_the_work(&mut session);
    let done = "rethread done gsd:M001/S01/T02 --summary 'Rank words by count'";
    assert_holds(&session.shell_output(done).1.unwrap().failure(), &["sh check.sh"]);
    assert!(project.exists(CONTINUE));

    session.shell("sh check.sh");
    session.shell_output(done).1.unwrap().success();
    session.stop("Finished.");
    assert_holds(
        &project.read(&format!("{SLICE}/tasks/T02-SUMMARY.md")),
        &["Rank words by count", "sh check.sh"],
    );
    assert_holds(&project.read(&format!("{SLICE}/S01-PLAN.md")), &["[x] **T02"]);
    assert_holds(
        &project.sh("git show --stat HEAD"),
        &["GSD-Task: S01/T02", "count.sh", "check.sh", "T02-SUMMARY.md"],
    );
    assert!(!project.exists(CONTINUE));
    assert_eq!(ids(&project), ["gsd:M001/S01/T03"]);
}

#[test]
fn a_commit_that_fails_leaves_the_task_open() {
    let project = Sandbox::from_example("gsd");
    let mut session = project.session("first");
    session.prompt("continue");
    do_the_work(&mut session);
    session.stop("Written.");
    project.sh(
        "printf '#!/bin/sh\\nexit 1\\n' > .git/hooks/pre-commit && chmod +x .git/hooks/pre-commit",
    );
    project.run(&["done", "--yes"]).failure();
    assert!(project.exists(CONTINUE) && !project.exists(&format!("{SLICE}/tasks/T02-SUMMARY.md")));
    assert_eq!(ids(&project), ["gsd:M001/S01/T02"]);
}

#[test]
fn a_plans_check_is_not_run_without_consent() {
    let project = Sandbox::from_example("gsd");
    project.write("check.sh", "touch ran\n");
    assert_holds(&project.run(&["done"]).failure(), &["sh check.sh", "consent"]);
    assert!(!project.exists("ran"));
}

#[test]
fn a_task_that_gsd_itself_finished_is_done() {
    let project = Sandbox::from_example("gsd");
    let mut session = project.session("first");
    session.prompt("continue");
    do_the_work(&mut session);
    session.kill();
    project.write(&format!("{SLICE}/tasks/T02-SUMMARY.md"), "# T02: Rank words\n");
    assert_eq!(ids(&project), ["gsd:M001/S01/T03"]);
    assert_eq!(project.session("second").greeting.context, "");
}

#[test]
fn save_updates_the_handoff_and_keeps_what_it_held() {
    for (name, file, held) in [("gsd", CONTINUE, "No awk"), ("gsd-planning", NOTE, "to-celsius.sh")]
    {
        let project = Sandbox::from_example(name);
        let id = project.task()["id"].clone();
        let saved = project.json(&[
            "save",
            "--objective",
            "Finish the scripts",
            "--next",
            "Try an empty input",
        ]);
        assert_eq!(saved["task"], id);
        assert_holds(&project.read(file), &["Try an empty input", held]);
        assert_eq!(
            (ids(&project).len(), &project.task()["next_action"]),
            (1, &json!("Try an empty input"))
        );
        assert_lacks(&project.ok(&["show"]), &["Planned earlier"]);
    }
}

#[test]
fn a_discarded_handoff_leaves_the_plans_task_to_be_started_afresh() {
    let project = Sandbox::from_example("gsd");
    let mut session = project.session("first");
    session.prompt("continue");
    session.begin("Bash", json!({"command": "./publish.sh"}));
    session.kill();
    project.ok(&["resume", "--choice", "discard"]);
    assert_eq!(project.task()["state"], "planned");
    let mut session = project.session("second");
    assert_eq!(session.greeting.context, "");
    assert_lacks(&session.prompt("/rethread").context, &["./publish.sh"]);
}

#[test]
fn after_done_the_plans_next_task_comes_before_older_chat() {
    let project = Sandbox::from_example("gsd");
    let mut chat = project.session("chat");
    chat.prompt("What does words.sh do?");
    chat.stop("It splits text.");
    project.write("check.sh", "true\n");
    project.ok(&["done", "--yes", "--no-commit"]);
    assert_eq!(project.json(&["resume"])["task"], "gsd:M001/S01/T03");
}

#[test]
fn a_failed_retry_leaves_its_errors_in_the_handoff() {
    for (name, file) in [("gsd", CONTINUE), ("gsd-planning", NOTE)] {
        let project = Sandbox::from_example(name);
        project.write("build.sh", "echo 'error: no such column' >&2; exit 3\n");
        // A date in the future must not pass for news of this attempt.
        project.write(file, &project.read(file).replace("2026-", "2126-"));
        let mut first = project.session("first");
        first.prompt("continue");
        first.shell("sh build.sh");
        let error = json!({"error": "server_error", "last_assistant_message": "API Error: 529"});
        first.hook("StopFailure", error);
        first.kill();
        project.session("second");
        let filed = project.read(file);
        assert_holds(&filed, &["API Error: 529", "`sh build.sh` failed", "no such column"]);
        project.session("third");
        assert_eq!(project.read(file), filed);
    }
}

#[test]
fn done_commits_the_removal_of_the_handoffs_whether_or_not_git_had_them() {
    for (name, file) in [("gsd", CONTINUE), ("gsd-planning", NOTE)] {
        for is_tracked in [true, false] {
            let project = Sandbox::from_example(name);
            if !is_tracked {
                project.sh(&format!("git rm -q --cached {file} && git commit -qm Untrack"));
            }
            let mut session = project.session("first");
            session.prompt("continue");
            session.write("check.sh", "true\n");
            session.write("to-celsius.sh", "true\n");
            session.shell(&format!("echo >> {file}"));
            session.stop("Written.");
            project.ok(&["done", "--yes"]);
            assert!(!project.exists(file));
            assert_eq!(project.sh("git status --porcelain"), "", "{name} {is_tracked}");
        }
    }
}

#[test]
fn in_a_clone_the_commits_tell_which_handoff_of_a_day_is_later() {
    let project = Sandbox::from_example("gsd-planning");
    let commit = |clock: &str| {
        project.sh(&format!("git add -A && git commit -qm Pause --date 2026-06-01T{clock}Z"));
    };
    let next = |clone: &str| {
        project.sh(&format!("git clone -q . ../{clone}"));
        project.json(&["-C", &format!("../{clone}"), "status"])["tasks"][0]["next_action"].clone()
    };
    let pause = |next: &str| {
        let place = json!({"timestamp": "2026-06-01T09:00:05Z", "phase": 1, "next_action": next});
        project.write(".planning/HANDOFF.json", &place.to_string());
    };
    pause("Morning.");
    commit("09:01:00");
    project.write(NOTE, "---\nlast_updated: 2026-06-01\n---\n<next_action>Noon.</next_action>\n");
    commit("12:00:00");
    assert_eq!(next("one"), "Noon.");
    pause("Evening.");
    commit("18:00:00");
    assert_eq!(next("two"), "Evening.");
}

#[test]
fn a_time_with_no_zone_is_local() {
    let project = Sandbox::from_example("gsd-planning");
    let note = "---\nlast_updated: 2026-06-02 15:30\n---\n<next_action>Local.</next_action>\n";
    project.write(NOTE, note);
    assert_holds(&project.sh("TZ=BRT3 rethread status --json"), &["Local."]);
    assert_lacks(&project.sh("TZ=UTC0 rethread status --json"), &["Local."]);
}

#[cfg(unix)]
#[test]
fn each_failed_attempt_of_a_run_is_in_the_continue_file_when_it_ends() {
    let fails = |error: &str| format!("start; echo 'echo {error}; exit 1' > check.sh; say Done.");
    let attempts = [&*fails("error: unsorted"), &*fails("error: reversed")];
    let project = crate::run::with_host(Sandbox::from_example("gsd"), &attempts);
    let run = ["run", "M001/S01", "--agent", "claude", "--max-attempts", "2", "--yes"];
    assert_eq!(project.run(&run).code, 3);
    assert_holds(&project.read(CONTINUE), &["error: unsorted", "error: reversed"]);
}
