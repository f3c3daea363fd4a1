//! The two stories: a killed session is picked up, and ordinary sessions hear nothing of us.

use serde_json::json;

use crate::support::{Sandbox, assert_holds, section};

#[test]
fn a_killed_session_is_picked_up_by_the_next() {
    let project = Sandbox::new();
    let mut first = project.session("first");
    first.prompt("Add a greeting. Never touch README.md.");
    first.write("greet.sh", "echo helo\n");
    first.write("test_greet.sh", "echo 'FAIL: expected hello'; exit 1\n");
    first.shell("sh test_greet.sh");
    first.begin("Bash", json!({"command": "./migrate --all"}));
    assert_eq!(project.task()["state"], "running");
    first.kill();
    assert_eq!(
        (&project.task()["state"], &project.task()["cause"]),
        (&json!("interrupted"), &json!("crash"))
    );
    project.sh(
        "echo more >> README.md && git commit -qam 'Explain more' && echo '# mine' >> greet.sh",
    );

    let mut second = project.session("second");
    assert!((1..=600).contains(&second.greeting.context.len()), "{:?}", second.greeting);
    let brief = second.prompt("continue").context;
    assert_holds(section(&brief, "The conversation"), &["Add a greeting. Never touch README.md."]);
    assert_holds(section(&brief, "Needs attention"), &["./migrate --all", "outcome unknown"]);
    assert_holds(section(&brief, "Last runs"), &["sh test_greet.sh", "FAIL: expected hello"]);
    assert_holds(section(&brief, "Needs attention"), &["greet.sh", "test_greet.sh"]);
    assert_holds(
        section(&brief, "Needs attention"),
        &["Explain more", "those changes: \"greet.sh\"\n"],
    );

    second.read("greet.sh");
    second.shell("git status");
    assert_eq!(project.task()["resumption"], "loaded");
    second.edit("greet.sh", "helo", "hello");
    assert_eq!(project.task()["resumption"], "acted");
}

#[test]
fn ordinary_sessions_get_not_one_byte() {
    let project = Sandbox::new();
    project.write("test_old.sh", "echo 'FAIL: red from before'; exit 1\n");
    for round in 0..15 {
        let mut session = project.session(&format!("session-{round}"));
        let mut replies =
            vec![session.greeting.clone(), session.prompt(&format!("Write note {round}."))];
        replies.push(session.shell("sh test_old.sh"));
        replies.push(session.write(&format!("note{round}.txt"), "text\n"));
        replies.push(session.shell("sh test_old.sh"));
        let todos = json!({"todos": [{"content": "Tidy up", "status": "pending"}]});
        replies.push(session.call("TodoWrite", todos, |_| Ok(json!({}))));
        replies.push(session.stop(if round % 2 == 0 { "Done. Shall I commit?" } else { "Done." }));
        if round % 3 == 0 {
            replies.push(session.clear(&format!("cleared-{round}")));
        }
        session.exit();
        assert_eq!(project.task()["progress"]["total"], 1);
        assert!(
            replies.iter().all(|reply| *reply == Default::default()),
            "round {round}: {replies:#?}"
        );
    }
}

#[test]
fn the_demo_plays_the_story_and_says_that_the_agent_is_scripted() {
    let project = Sandbox::without_git();
    let shown = project.ok(&["demo"]);
    assert_holds(
        &shown,
        &["scripted", "interrupted (crash)", "outcome unknown", "Refused", "acted: Edit export.sh"],
    );
    assert_holds(&shown, &["discarded uncommitted work in", "  notes.txt", "Restored."]);
    assert!(!project.exists(".rethread"));
}

#[test]
fn a_command_that_is_not_known_is_a_usage_error() {
    let project = Sandbox::new();
    assert_eq!(project.run(&["frobnicate"]).code, 2);
    let elsewhere = project.beside("missing");
    assert_holds(
        &project.run(&["-C", elsewhere.to_str().unwrap(), "status"]).failure(),
        &["missing"],
    );
    assert_eq!(project.read("README.md"), "# Project\n");
}
