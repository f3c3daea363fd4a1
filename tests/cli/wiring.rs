//! `init` and `uninstall` for Claude Code.

use std::fs;

use serde_json::{Value, json};

use crate::support::{BINARY, Sandbox, assert_holds, finish};

const INIT: [&str; 3] = ["init", "--host", "claude"];
const SETTINGS: &str = ".claude/settings.local.json";

#[test]
fn init_leaves_git_clean_twice_over_and_uninstall_leaves_only_the_tasks() {
    let project = Sandbox::new();
    let excluded = project.read(".git/info/exclude");
    project.ok(&INIT);
    let wired = (project.read(SETTINGS), project.read(".git/info/exclude"));
    assert_eq!(project.json(&INIT)["hosts"][0]["files"], json!([]));
    assert_eq!((project.read(SETTINGS), project.read(".git/info/exclude")), wired);
    assert_eq!(project.sh("git status --porcelain"), "");
    assert!(project.exists(".claude/commands/rethread.md"));

    project.crash("first", |_| {});
    project.ok(&["uninstall"]);
    assert!(!project.exists(".claude"));
    assert_eq!(project.read(".git/info/exclude"), excluded);
    assert_eq!(project.task()["state"], "interrupted");
}

#[test]
fn other_hooks_and_comments_are_kept_through_init_and_uninstall() {
    let project = Sandbox::new();
    let theirs = "{\n\t// Ring when done.\n\t\"hooks\": {\n\t\t\"Stop\": [\n\t\t\t{\"hooks\": [{\"type\": \"command\", \"command\": \"bell\"}]}\n\t\t]\n\t}\n}\n";
    project.write(SETTINGS, theirs);
    project.ok(&INIT);
    assert_holds(&project.read(SETTINGS), &["// Ring when done.", "\"bell\"", "hook claude"]);
    project.ok(&["uninstall"]);
    assert_eq!(project.read(SETTINGS), theirs);
}

#[test]
fn a_dry_run_makes_nothing_and_user_wiring_stays_out_of_the_project() {
    let project = Sandbox::new();
    assert_holds(&project.ok(&[&INIT[..], &["--dry-run"]].concat()), &["hook claude"]);
    project.ok(&[&INIT[..], &["--user"]].concat());
    assert!(!project.exists(".claude") && !project.exists(".git/rethread"));
    assert!(project.home.join(".claude/settings.json").exists());
}

#[test]
fn a_binary_whose_path_has_spaces_and_quotes_is_still_run() {
    let project = Sandbox::new();
    let binary = project.beside("Tester's tools/rethread");
    fs::create_dir(binary.parent().unwrap()).unwrap();
    project.sh(&format!("cp '{BINARY}' \"{}\" && rm ~/bin/rethread", binary.display()));
    finish(project.command(binary.to_str().unwrap()).args(INIT), "").success();
    let settings: Value = serde_json::from_str(&project.read(SETTINGS)).unwrap();
    let hook = settings["hooks"]["UserPromptSubmit"][0]["hooks"][0]["command"].as_str().unwrap();
    let prompt =
        json!({"session_id": "s", "hook_event_name": "UserPromptSubmit", "prompt": "Greet."});
    finish(project.command("sh").args(["-c", hook]), &prompt.to_string()).success();
    assert_eq!(project.task()["objective"], "Greet.");
}

#[test]
fn settings_that_cannot_be_parsed_are_left_and_named_with_their_line() {
    let project = Sandbox::new();
    let broken = "{\n  \"model\": \"opus\",\n  \"hooks\": ]\n}\n";
    project.write(SETTINGS, broken);
    for command in [&INIT[..], &["uninstall"]] {
        assert_holds(&project.run(command).failure(), &["settings.local.json:3"]);
    }
    assert_eq!(project.read(SETTINGS), broken);
    assert!(!project.exists(".claude/commands"));
}

#[test]
fn an_unknown_host_is_refused_with_the_known_ones() {
    let refused = Sandbox::new().run(&["init", "--host", "clod"]);
    assert_holds(&refused.stderr, &["clod", "claude"]);
}
