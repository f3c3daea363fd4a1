//! A store that is locked, read-only or partly another user's costs no more than it must.

use std::fs::File;

use serde_json::json;

use crate::long_brief::dictated;
use crate::support::{Reply, Sandbox, Session, assert_holds, assert_lacks};

const STORE: &str = ".git/rethread";

/// Makes file modes bind the programs that this thread starts, even where the tests run as root.
fn obey_file_modes() {
    #[cfg(target_os = "linux")]
    if rustix::process::geteuid().is_root() {
        use rustix::thread::{CapabilitySet, remove_capability_from_bounding_set};
        for capability in [CapabilitySet::DAC_OVERRIDE, CapabilitySet::DAC_READ_SEARCH] {
            remove_capability_from_bounding_set(capability).unwrap();
        }
    }
}

fn hold(project: &Sandbox, name: &str) -> File {
    let path = project.root.join(STORE).join(name);
    let file = File::options().append(true).create(true).open(path).unwrap();
    file.lock().unwrap();
    file
}

/// What all of a prompt's handlers give, when they run side by side as under Claude Code.
fn answers(session: &Session, prompt: &str) -> Vec<Reply> {
    std::thread::scope(|scope| {
        let handle =
            |number| session.handler(number, "UserPromptSubmit", json!({"prompt": prompt}));
        let handlers = Vec::from_iter((1..=8).map(|it| scope.spawn(move || handle(it))));
        Vec::from_iter(handlers.into_iter().map(|it| it.join().unwrap()))
    })
}

#[track_caller]
fn assert_whole_and_unrecorded(replies: &[Reply], messages: &[String]) {
    let all: String = replies.iter().map(|it| it.context.as_str()).collect();
    assert!(messages[..29].iter().all(|it| all.matches(it).count() == 1), "{all}");
    assert_holds(&all, &["End of brief."]);
    assert_holds(&replies[0].notice, &["resuming task", "not recorded"]);
    assert!(replies[1..].iter().all(|it| it.notice.is_empty()));
}

#[test]
fn an_unreadable_journal_is_named_and_keeps_its_copies_until_it_is_back() {
    obey_file_modes();
    let project = Sandbox::new();
    let mut other = project.session("other");
    other.prompt("Write the exporter.");
    other.write("README.md", "Exports.\n");
    other.stop("Written.");
    other.kill();
    project.sh("git checkout -q README.md");
    let id = project.crash("first", |_| ());
    project
        .sh(&format!("cd {STORE} && chmod 0 journals/*other* && touch -t 200101010000 copies/*"));
    let status = project.json(&["status"]);
    assert_eq!(status["problems"][0]["path"], format!("{STORE}/journals/claude.other.jsonl"));
    assert_eq!((&status["tasks"][0]["id"], &status["tasks"][1]), (&json!(id), &json!(null)));
    assert_holds(&project.run(&["doctor"]).stdout, &["claude.other.jsonl", "chown"]);
    assert_eq!(project.json(&["gc"])["blobs"], 0);
    assert_holds(&project.session("second").prompt("continue").context, &["Add a greeting."]);
    for command in ["search greeting", "log", "restart --yes", "undo", "done", "gc"] {
        let command = command.replace("restart", "resume --choice restart");
        project.ok(&Vec::from_iter(command.split(' ')));
    }
    project.sh(&format!("chmod 600 {STORE}/journals/*"));
    assert_holds(&project.ok(&["list"]), &["Write the exporter."]);
}

#[test]
fn no_one_file_of_the_store_stops_a_command_or_a_hook() {
    obey_file_modes();
    let files = "format machine sent errors.log briefs live/* cache/* copies/* copies.db journals/terminal*";
    let project = Sandbox::new();
    project.ok(&["save", "--new", "--objective", "By root", "--next", "Nothing"]);
    let id = project.crash("first", |session| drop(session.stop("Half done.")));
    project.sh(&format!("cd {STORE} && mkdir -p briefs && touch sent errors.log copies.db"));
    project.sh("printf '#!/bin/sh\\n' > ~/bin/codex && chmod +x ~/bin/codex");
    for (number, files) in files.split(' ').enumerate() {
        project.sh(&format!("cd {STORE} && chmod 0 {files}"));
        assert_holds(&project.run(&["doctor"]).stdout, &[files.trim_end_matches('*'), "chown"]);
        project.ok(&["save", &id, "--objective", "Greet", "--next", files]);
        project.ok(&["resume", &id, "--agent", "codex"]);
        let mut session = project.session(&format!("next-{number}"));
        assert_holds(&session.prompt(&format!("/rethread {id}")).context, &["Add a greeting."]);
        session.stop("Read.");
        project.ok(&["gc"]);
    }
    assert_holds(&project.ok(&["forget", &id, "--yes"]), &["journals/terminal", "may still tell"]);
}

#[test]
fn a_held_lock_keeps_neither_the_offer_nor_the_brief_from_the_agent() {
    let project = Sandbox::new();
    let id = project.crash("first", |_| ());
    let _held = ["tasks", "transcripts", "claude.second.answer"]
        .map(|name| hold(&project, &format!("live/{name}.lock")));
    let mut session = project.session("second");
    assert_holds(&session.greeting.context, &[&id]);
    assert_holds(&session.prompt("continue").context, &["Add a greeting."]);
    assert_eq!(project.task()["session"], "second");
}

#[test]
fn a_locked_journal_still_gives_the_whole_brief_and_a_retry_records_it() {
    let (project, _, messages) = dictated();
    let mut session = project.session("second");
    session.may_fault = true;
    let held = hold(&project, "journals/claude.second.jsonl");
    assert_whole_and_unrecorded(&answers(&session, "continue"), &messages);
    drop(held);
    let retry = session.prompt("continue");
    assert_holds(&retry.context, &[&messages[0]]);
    assert_lacks(&retry.notice, &["not recorded"]);
    assert_eq!(project.task()["session"], "second");
}

#[test]
fn a_read_only_store_gives_the_whole_brief_and_refuses_no_call() {
    obey_file_modes();
    let (project, id, messages) = dictated();
    let mut session = project.session("second");
    session.may_fault = true;
    project.sh(&format!("chmod -R a-w {STORE}"));
    for prompt in ["continue", "/rethread", &format!("/rethread {id}")] {
        assert_whole_and_unrecorded(&answers(&session, prompt), &messages);
    }
    assert_eq!(session.write("greet.sh", "echo hello\n"), Reply::default());
    project.sh(&format!("chmod -R u+w {STORE}"));
}
