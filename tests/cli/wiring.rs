//! `init` and `uninstall`, and the hooks that they write.

use std::collections::BTreeSet;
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
    for command in [&INIT[..], &["uninstall", "--host", "claude"]] {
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

const HOOK_FILES: [(&str, &str); 3] = [
    ("claude", SETTINGS),
    ("codex", "../home/.codex/hooks.json"),
    ("gemini", ".gemini/settings.json"),
];

fn hook_commands(settings: &str) -> BTreeSet<String> {
    let settings: Value = serde_json::from_str(settings).unwrap();
    let groups =
        settings["hooks"].as_object().unwrap().values().flat_map(|it| it.as_array().unwrap());
    groups.map(|group| group["hooks"][0]["command"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn however_the_binary_fails_the_hook_exits_0_and_warns_in_json() {
    let project = Sandbox::new();
    let mut commands = hook_commands(include_str!("../../plugin/hooks/hooks.json"));
    for (host, file) in HOOK_FILES {
        project.ok(&["init", "--host", host]);
        commands.extend(hook_commands(&project.read(file)));
    }
    let program = |body: &str| format!(r"printf '{body}\n' > $file; chmod +x $file");
    let failures = [
        String::new(),
        "echo true > $file".to_owned(),
        program(r"\177ELF\2\1\1\0\0("),
        program(r"#!/bin/sh\ncat > /dev/null; kill -9 $$"),
        program(r"#!/bin/sh\necho panicked >&2; exit 101"),
        program(r"#!/bin/sh\necho usage >&2; exit 2"),
    ];
    for failure in failures {
        project.sh(&format!("file=~/bin/rethread; rm -f $file; {failure}"));
        for (shell, command) in commands.iter().flat_map(|it| [("sh", it), ("bash", it)]) {
            let printed = finish(project.command(shell).args(["-c", command]), "{}").success();
            // Of an event's handlers, only the first warns.
            if command.contains("--part") {
                assert_eq!(printed, "");
            } else {
                let reply: Value = serde_json::from_str(&printed).unwrap();
                assert_eq!(reply["systemMessage"], "rethread failed. Try: rethread doctor");
            }
        }
    }
}

#[test]
fn the_first_releases_hooks_are_found_upgraded_and_removed() {
    let cases = HOOK_FILES.map(|(host, file)| (host, file, ""));
    for (host, file, scope) in cases.into_iter().chain([("codex", HOOK_FILES[1].1, " --user")]) {
        let project = Sandbox::new();
        let (init, binary) =
            (format!("rethread init --host {host}{scope}"), project.home.join("bin/rethread"));
        project.sh(&init);
        let (current, binary) = (hook_commands(&project.read(file)), binary.display());
        let hook = format!("hook {host}{scope}");
        let old = format!("[ -x {binary} ] && exec {binary} {hook}; rethread {hook} || exit 1");
        let old =
            json!({"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": old}]}]}});
        project.write(file, &old.to_string());
        assert_holds(&project.run(&["doctor"]).stdout, &["recorded a sample", "out of date"]);
        project.sh(&init);
        assert_eq!(hook_commands(&project.read(file)), current);
        project.write(file, &old.to_string());
        project.sh(&format!("rethread uninstall{scope}"));
        assert!(!project.exists(file) || !project.read(file).contains("rethread"), "{host}");
    }
}

#[test]
fn a_damaged_file_stops_uninstall_and_troubles_doctor_only_if_it_is_wired() {
    let project = Sandbox::new();
    project.write(".cursor/mcp.json", "{oops");
    project.ok(&["init", "--host", "qwen"]);
    let settings = project.read(".qwen/settings.json");
    project.write(".qwen/settings.json", &format!("{settings}oops"));
    assert_holds(&project.run(&["doctor"]).stdout, &["settings.json"]);
    assert_holds(&project.run(&["uninstall", "--yes"]).failure(), &["settings.json"]);
    project.write(".qwen/settings.json", &settings);
    project.ok(&["uninstall", "--yes"]);
    assert!(!project.exists(".qwen") && project.read(".cursor/mcp.json") == "{oops");
}
