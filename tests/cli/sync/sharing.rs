//! Only shared tasks are sent.

use serde_json::json;

use super::{Team, all_tasks, id_of, save};
use crate::support::{Sandbox, assert_holds, assert_lacks};

#[test]
fn a_task_is_sent_only_once_it_is_shared_and_then_stays_shared() {
    let team = Team::new();
    let (a, b) = (&team.first, team.join("Second"));
    let export = save(a, "--new", "Add export", "Write it");
    assert_holds(&a.ok(&["sync", "--yes"]), &["0 task(s) sent", "1 task(s) kept back"]);
    assert_holds(&a.run(&["sync", "--task", "nothing"]).failure(), &["nothing"]);
    assert_eq!(a.json(&["sync", "--task", &export[..4]])["sent"], json!([export]));

    save(a, "--new", "Word a complaint", "Draft it");
    save(a, &export, "Add export", "Quote the commas");
    assert_eq!(a.json(&["sync", "--dry-run"])["kept_back"], 1);
    // The remote itself tells what has been sent, as after an upgrade.
    a.sh("rm -r .git/rethread/sync");
    assert_eq!(a.json(&["sync"])["sent"], json!([export]));
    assert_lacks(&team.published(), &["complaint"]);

    b.ok(&["sync", "--yes"]);
    save(&b, &export, "Add export", "Write the header");
    assert_eq!((b.json(&["sync"])["sent"].clone(), all_tasks(&b).len()), (json!([export]), 1));
    b.sh("git init -q --bare ../other.git");
    assert_eq!(b.json(&["sync", "../other.git", "--yes"])["kept_back"], 1);

    assert_eq!(a.json(&["sync", "--all"])["kept_back"], 0);
    save(a, "--new", "Plan a holiday", "Ask");
    assert_eq!(a.json(&["sync"])["kept_back"], 1);
    assert_holds(&team.published(), &["complaint"]);
    assert_lacks(&team.published(), &["holiday"]);
}

#[test]
fn a_shared_task_does_not_bring_along_the_private_one_before_it() {
    let team = Team::new();
    let a = &team.first;
    let mut session = a.session("first");
    session.prompt("Help me word a complaint");
    session.stop("Here it is.");
    a.ok(&["done"]);
    session.prompt("Add a farewell");
    session.write("bye.sh", "echo bye\n");
    let summary = json!({"seq": rethread::system::now().0, "at": 0, "v": 1,
        "event": {"summarised": {"text": "First a complaint, then a farewell."}}});
    a.sh(&format!("echo '{summary}' >> .git/rethread/journals/claude.first.jsonl"));
    assert_holds(&a.ok(&["show"]), &["First a complaint"]);
    a.ok(&["sync", "--task", &id_of(a), "--yes"]);
    assert_holds(&team.published(), &["farewell"]);
    assert_lacks(&team.published(), &["complaint", "Here it is"]);
}

#[test]
fn earlier_work_on_a_formats_task_is_not_shared_because_a_teammates_is() {
    let team = Team::new();
    let example = Sandbox::from_example("gsd");
    let (a, id) = (&team.first, "gsd:M001/S01/T02");
    a.sh(&format!(
        "cp -R '{}/.gsd' . && git add . && git commit -qm Plan && git push -q",
        example.root.display()
    ));
    let b = team.join("Second");
    save(a, id, "Rank words", "Sort them");
    save(&b, id, "Rank words", "Try my private idea");
    a.ok(&["sync", "--task", id, "--yes"]);
    for _ in 0..2 {
        assert_eq!(b.json(&["sync", "--yes"])["kept_back"], 1);
    }
    assert_lacks(&team.published(), &["private idea"]);
}

#[test]
fn the_sender_is_warned_of_unpushed_commits_and_the_receiver_told_of_no_deletion() {
    let team = Team::new();
    let (a, b) = (&team.first, team.join("Second"));
    let id = a.crash("first", |session| drop(session.shell("git add -A && git commit -qm Greet")));
    assert_holds(&a.ok(&["sync", "--all", "--yes"]), &["Push your branch too", &id]);
    b.ok(&["sync", "--yes"]);
    let brief = b.ok(&["show", &id]);
    assert_holds(&brief, &["may never have arrived: \"greet.sh\""]);
    assert_lacks(&brief, &["Deleted"]);
    a.sh("git push -q");
    save(a, &id, "Greet", "Test it");
    assert_eq!(a.json(&["sync"])["unpushed"], json!([]));
}

#[test]
fn no_side_road_takes_a_private_tasks_words_or_files_along() {
    let team = Team::new();
    let a = &team.first;
    let shared = a.crash("first", |_| {});
    a.ok(&["sync", "--task", &shared, "--yes"]);

    // A chat that follows "continue", a file that it writes, and a fork of it.
    let mut chat = a.session("chat");
    chat.prompt("continue");
    chat.stop("Ready.");
    chat.prompt("Forget that. Help me word a complaint.");
    chat.write("letter.md", "My grievance\n");
    chat.stop("Here it is.");
    chat.id = "fork".into();
    chat.hook("SessionStart", json!({"source": "fork"}));
    chat.prompt("Fix the lexer");
    assert_holds(&a.ok(&["show", "fork"]), &["complaint"]);
    // Our own output in a shared task, and a save that takes in what is uncommitted.
    let mut worker = a.session("worker");
    worker.prompt(&format!("/rethread {shared}"));
    worker.shell("touch x; rethread list");
    let by_hand = save(a, "--new", "Tidy", "Begin");

    a.ok(&["sync", "--task", "fork", "--task", &by_hand, "--with-changes", "--yes"]);
    assert_holds(&team.published(), &["Fix the lexer", "Tidy", "touch x"]);
    assert_lacks(&team.published(), &["complaint", "letter.md"]);
}

#[test]
fn a_private_task_that_becomes_part_of_a_shared_one_is_not_sent_with_it() {
    let team = Team::new();
    let (a, id) = (&team.first, "gsd:M001/S01/T02");
    let example = Sandbox::from_example("gsd");
    a.sh(&format!("cp -R '{}/.gsd' .", example.root.display()));
    save(a, id, "Rank words", "Sort them");
    a.ok(&["sync", "--task", id, "--yes"]);
    let mut session = a.session("first");
    session.prompt("Help me word a complaint");
    session.stop("Here it is.");
    session.prompt("Now write the check");
    session.write("check.sh", "true\n");
    assert_holds(&a.ok(&["show", id]), &["complaint"]);
    assert_eq!(a.json(&["sync"])["kept_back"], 1);
    assert_lacks(&team.published(), &["complaint"]);
    assert_eq!(a.json(&["sync", "--task", id])["sent"], json!([id]));
}
