//! In a long history, hooks and `status` load only the recent tasks, and still miss nothing.

use std::fs;

use rethread::store::FEW_SESSIONS;
use serde_json::{Value, json};

use crate::support::{Sandbox, Transcript, assert_holds, section};

const FINISHED: usize = FEW_SESSIONS + 10;

/// Session `old-N` was asked for "Chore N" and finished, with the lowest numbers longest ago.
fn add_history(project: &Sandbox) -> Vec<Transcript> {
    let finish = |number: usize| {
        let mut transcript = Transcript::new(project, &format!("old-{number}"), &project.root);
        transcript.age = (FINISHED - number) as i64 * 60;
        transcript.prompt("t1", &format!("Chore {number}."));
        transcript.write("c1", "README.md");
        transcript.reply("Done.");
        transcript
    };
    (0..FINISHED).map(finish).collect()
}

/// The tasks of `status`, which must come from a part of the ledger and be those that the whole gives.
#[track_caller]
fn status(project: &Sandbox) -> Vec<Value> {
    let cache = |name| fs::read(project.root.join(".git/rethread/cache").join(name)).unwrap();
    let (first, writes) = (project.json(&["status"]), cache("writes"));
    let answers = [first, project.json(&["status"])];
    assert!(cache("writes") == writes && cache("recent").len() < cache("ledger").len() / 2);
    let whole = project.json(&[]);
    for answer in &answers {
        assert_eq!((&answer["tasks"], &answer["problems"]), (&whole["tasks"], &whole["problems"]));
    }
    whole["tasks"].as_array().unwrap().clone()
}

fn id_of(project: &Sandbox, session: &str) -> String {
    let tasks = project.json(&["list", "--all"])["tasks"].take();
    let own = tasks.as_array().unwrap().iter().find(|task| task["session"] == session);
    own.unwrap()["id"].as_str().unwrap().to_owned()
}

#[test]
fn old_work_that_is_unfinished_or_uncommitted_is_still_shown_and_offered() {
    let project = Sandbox::new();
    for (session, is_finished) in [("killed", false), ("uncommitted", true)] {
        let mut transcript = Transcript::new(&project, session, &project.root);
        transcript.age = 100_000;
        transcript.prompt("t1", &format!("Write {session}.txt."));
        project.write(&format!("{session}.txt"), "x\n");
        transcript.write("c1", &format!("{session}.txt"));
        is_finished.then(|| transcript.reply("Done."));
    }
    add_history(&project);
    let mut sessions = Vec::from_iter(status(&project).iter().map(|it| it["session"].to_string()));
    sessions.sort();
    assert_eq!(sessions, [r#""killed""#, r#""uncommitted""#]);
    assert_holds(&project.session("next").greeting.context, &["Write killed.txt."]);
}

#[test]
fn an_old_session_that_goes_on_is_seen_with_hooks_and_without() {
    let project = Sandbox::new();
    let mut history = add_history(&project);
    status(&project);

    history[0].age = 0;
    history[0].prompt("t2", "Once more.");
    history[0].write("c2", "README.md");
    let tasks = status(&project);
    assert_eq!(
        (&tasks[0]["session"], &tasks[0]["state"]),
        (&json!("old-0"), &json!("interrupted"))
    );
    assert_eq!(project.ok(&["log"]).matches("Chore 0.").count(), 1);

    let mut reopened = project.session("old-1");
    reopened.prompt("And again.");
    reopened.write("again.txt", "x\n");
    reopened.kill();
    project.crash("new", |_| {});
    assert_holds(&project.session("next").greeting.notice, &["3 tasks are unfinished"]);
    assert_eq!(status(&project).len(), 3);
}

#[test]
fn a_task_that_was_left_out_can_be_taken_up_and_forgotten() {
    let project = Sandbox::new();
    add_history(&project);
    status(&project);
    let id = id_of(&project, "old-2");
    let mut session = project.session("next");
    assert_holds(&session.prompt(&format!("/rethread {id}")).context, &["Chore 2."]);
    session.write("more.txt", "x\n");
    session.kill();
    assert_eq!(status(&project)[0]["id"], id);

    project.ok(&["forget", &id, "--yes"]);
    assert!(status(&project).iter().all(|task| task["id"] != id));
    assert_eq!(project.sh("grep -rlF 'Chore 2.' .git/rethread || true"), "");
}

#[test]
fn the_brief_of_an_old_task_names_the_later_ones_that_were_left_out() {
    let project = Sandbox::new();
    let mut transcript = Transcript::new(&project, "killed", &project.root);
    transcript.age = 100_000;
    transcript.prompt("t1", "Rewrite the README.");
    transcript.write("c1", "README.md");
    add_history(&project);
    status(&project);
    let whole = project.ok(&["show"]);
    let brief = project.session("next").prompt("continue").context;
    let later = |brief| {
        let lines = section(brief, "Needs attention").lines();
        Vec::from_iter(lines.filter(|line| line.contains("README.md") || line.contains("more")))
    };
    assert!(!later(&whole).is_empty(), "{whole}");
    assert_eq!(later(&brief), later(&whole));
}

#[test]
fn a_damaged_list_of_writes_loses_nothing() {
    let project = Sandbox::new();
    add_history(&project);
    for (number, damage) in ["", "1\n", "\u{0}"].into_iter().enumerate() {
        status(&project);
        project.crash(&format!("new-{number}"), |_| {});
        fs::write(project.root.join(".git/rethread/cache/writes"), damage).unwrap();
        assert_eq!(status(&project).len(), number + 1);
    }
}

#[test]
fn a_pasted_brief_of_a_task_that_was_left_out_is_not_the_users_words() {
    let project = Sandbox::new();
    add_history(&project);
    status(&project);
    let id = id_of(&project, "old-2");
    let transcript = Transcript::new(&project, "pasted", &project.root);
    transcript.prompt("t1", &project.ok(&["show", &id]));
    transcript.write("c1", "new.txt");
    let tasks = status(&project);
    assert_eq!((&tasks[0]["id"], &tasks[0]["objective"]), (&json!(id), &json!("Chore 2.")));
}

#[test]
fn closing_a_worktrees_latest_task_brings_back_the_one_before() {
    let project = Sandbox::new();
    let side = project.beside("side");
    project.sh("git worktree add -q ../side");
    for (session, age) in [("first", 200_000), ("second", 100_000)] {
        let mut transcript = Transcript::new(&project, session, &side);
        transcript.age = age;
        transcript.prompt("t1", &format!("The {session} job."));
        transcript.reply("Done.");
    }
    add_history(&project);
    status(&project);
    project.ok(&["discard", &id_of(&project, "second"), "--yes"]);
    assert_holds(
        &project.session_in("next", &side).prompt("continue").context,
        &["The first job."],
    );
}

#[test]
fn a_nested_projects_session_is_ours_once_its_repository_is_gone() {
    let project = Sandbox::new();
    project.sh("git init -q sub");
    Transcript::new(&project, "nested", &project.root.join("sub")).prompt("t1", "Begin.");
    add_history(&project);
    status(&project);
    project.sh("rm -rf sub/.git");
    assert_eq!(status(&project)[0]["session"], "nested");
}
