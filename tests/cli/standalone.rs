//! What leaves for people who have no rethread: a handoff, and a commit's message.

use crate::support::{Sandbox, assert_holds, assert_lacks};

#[test]
fn a_handoff_has_the_diff_and_no_secret_or_command_of_ours() {
    let project = Sandbox::new();
    let token = format!("ghp_{}", "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6");
    let mut session = project.session("first");
    session.prompt("Write the exporter.");
    session.write("export.py", &format!("rows = 1\n```\ntoken = '{token}'\n"));
    session.write(".env", "PLAIN=lighthouse\n");
    session.write("data.txt", &"a line of data\n".repeat(20_000));
    session.edit("README.md", "Project", "Exporter");
    session.kill();
    let task = project.task()["id"].as_str().unwrap().to_owned();
    let save = ["--objective", "Export", "--next", "Quote", "--rule", "No CSV", "--verify", "true"];
    project.ok(&[&["save", &task], &save[..]].concat());
    assert_holds(&project.ok(&["show"]), &["rethread done", "save --rule"]);

    let handoff = project.ok(&["show", "--standalone"]);
    let shown = ["> Write the exporter.", "> No CSV", "````diff\n", "+rows = 1", "+# Exporter"];
    assert_holds(&handoff, &shown);
    assert_holds(&handoff, &["\".env\": not shown", "+20000 -0; only its start is shown"]);
    assert_lacks(&handoff, &["rethread", "save --rule", &token, "lighthouse"]);
    assert!(handoff.len() < 45_000 && handoff.ends_with("````\n"), "{}", handoff.len());
}

#[test]
fn a_commit_without_a_summary_has_a_short_subject_and_no_body() {
    let project = Sandbox::new();
    let mut session = project.session("first");
    session.prompt("Write the exporter. The last one was a mess, frankly.\n\nKeep it small.");
    session.write("export.py", "rows = 1\n");
    session.kill();
    project.ok(&["done", "--commit"]);
    assert_eq!(project.sh("git log -1 --format=%B").trim_end(), "Write the exporter");
}
