//! The store's format: an old store always opens, and a newer one is left alone.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use rethread::model::event::Record;
use rethread::system::files::entries;
use serde_json::{Value, json};

use crate::operations::payload_of;
use crate::support::{BINARY, Sandbox, assert_holds, finish};
use crate::world;

#[test]
fn a_newer_store_is_refused_untouched() {
    let project = Sandbox::new();
    project.crash("first", |_| {});
    project.write(".git/rethread/format", "2\n");
    let files = || project.sh("find . -type f -exec cksum {} + | sort");
    let before = files();
    for line in
        ["status", "save --objective A --next B", "resume --choice restart --yes", "gc", "init"]
    {
        let error = project.run(&line.split(' ').collect::<Vec<_>>()).failure();
        assert_holds(&error, &["format 2", "Upgrade"]);
    }
    let payload = payload_of(&project, "second", "UserPromptSubmit", json!({"prompt": "Greet"}));
    assert_eq!(finish(project.command(BINARY).args(["hook", "claude"]), &payload).success(), "");
    assert_eq!(files(), before);
}

const FIRST_FORMAT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/store-1");
/// Its discarded task, which had made `bye.sh`.
const FAREWELL: &str = "2f584706";

fn with_first_format() -> Sandbox {
    let project = Sandbox::new();
    world::copy(Path::new(FIRST_FORMAT), &project.root.join(".git/rethread"));
    project
}

/// Whether `now` says all that `then` did. It may say more.
fn keeps(then: &Value, now: &Value) -> bool {
    match (then, now) {
        (Value::Object(then), now) => then.iter().all(|(key, it)| keeps(it, &now[key])),
        (Value::Array(then), Value::Array(now)) => {
            then.len() == now.len() && then.iter().zip(now).all(|(then, now)| keeps(then, now))
        }
        _ => then == now,
    }
}

#[test]
fn every_record_of_the_first_format_is_read_with_all_its_fields() {
    let name = |it: &Value| {
        it.as_object().and_then(|it| it.keys().next().cloned()).unwrap_or(it.to_string())
    };
    let (mut events, mut acts) = (BTreeSet::new(), BTreeSet::new());
    for journal in entries(&Path::new(FIRST_FORMAT).join("journals")) {
        for line in fs::read_to_string(journal).unwrap().lines() {
            let written: Value = serde_json::from_str(line).unwrap();
            let record: Record = serde_json::from_str(line).unwrap();
            assert!(keeps(&written, &json!(record)), "{line}");
            events.insert(name(&written["event"]));
            acts.extend(written.pointer("/event/task/act").map(name));
        }
    }
    assert_eq!((events.len(), acts.len()), (38, 14));
}

#[test]
fn a_store_of_the_first_format_opens_whole() {
    let project = with_first_format();
    let listing = project.json(&["list", "--all"]);
    assert_eq!(listing["problems"], json!([]));
    for (objective, state, told) in [
        ("Add a greeting", "done", "Never touch README.md."),
        ("Make out.txt", "done", "test -f out.txt"),
        ("Add a farewell.", "discarded", "bye.sh"),
        ("Sort the notes", "paused", "Sort by date"),
        ("Write the changelog.", "interrupted", "CHANGES.md"),
        ("Count the lines too.", "interrupted", "count.sh"),
    ] {
        let mut tasks = listing["tasks"].as_array().unwrap().iter();
        let task = tasks.find(|task| task["objective"] == objective).expect(objective);
        assert_eq!(task["state"], state, "{objective}");
        assert_holds(&project.ok(&["log", task["id"].as_str().unwrap()]), &[told]);
    }
    project.ok(&["restore", "bye.sh", "--yes"]);
    assert_eq!(project.read("bye.sh"), "echo bye\n");
}

#[test]
fn a_task_of_the_first_format_can_be_restarted() {
    let project = with_first_format();
    project.write("bye.sh", "echo bye\n");
    project.write("notes.txt", "tidy\n");
    while project.json(&["list"])["tasks"].as_array().unwrap().iter().all(|it| it["id"] != FAREWELL)
    {
        project.ok(&["undo"]);
    }
    let plan = project.json(&["resume", FAREWELL, "--choice", "restart", "--yes"]);
    assert_eq!(plan["restart"]["removed"], json!(["bye.sh"]));
    assert!(!project.exists("bye.sh") && project.exists("notes.txt"));
}

#[test]
fn all_that_is_not_the_record_may_be_damaged_or_lost() {
    let project = Sandbox::new();
    project.crash("first", |session| drop(session.shell("sh -n greet.sh")));
    let before = project.task();
    for damage in ["truncate -s 9 $it", "yes | head -c 999 > $it", "rm $it"] {
        project.sh(&format!("cd .git/rethread; for it in cache/* live/*; do {damage}; done"));
        assert_eq!(project.task(), before, "{damage}");
    }
}
