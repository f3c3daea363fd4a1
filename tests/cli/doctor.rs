//! `doctor`, and wiring that outlives a moved or upgraded binary.

use std::fs;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::support::{BINARY, Sandbox, assert_holds, assert_lacks, finish};

/// The problems found, each as its topic and its fix.
#[track_caller]
fn problems(project: &Sandbox) -> Vec<(String, String)> {
    let output = project.run(&["doctor", "--json"]);
    let report: Value = serde_json::from_str(&output.stdout).unwrap();
    let found = report["checks"].as_array().unwrap().iter().filter(|it| it["health"] == "problem");
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let found: Vec<_> = found.map(|it| (text(&it["topic"]), text(&it["fix"]))).collect();
    assert_eq!(
        (output.code, &report["ok"]),
        (i32::from(!found.is_empty()), &json!(found.is_empty()))
    );
    found
}

/// There is just one problem, and the command that its fix quotes mends it.
#[track_caller]
fn assert_mended(project: &Sandbox, topic: &str) {
    let found = problems(project);
    assert!(found.len() == 1 && found[0].0 == topic, "{found:#?}");
    project.sh(found[0].1.split('`').nth(1).unwrap());
    assert_eq!(problems(project), []);
}

fn wired(host: &str) -> Sandbox {
    let project = Sandbox::new();
    project.ok(&["init", "--host", host]);
    project
}

/// A copy of the binary beside the project.
fn copy(project: &Sandbox, folder: &str) -> String {
    let folder = project.beside(folder).display().to_string();
    project.sh(&format!("mkdir '{folder}' && cp '{BINARY}' '{folder}/rethread'"));
    format!("{folder}/rethread")
}

#[test]
fn every_hosts_hook_is_tried_and_nothing_is_left_behind() {
    let project = Sandbox::new();
    assert_mended(&project, "unwired");
    project.ok(&["init", "--host", "codex", "--host", "gemini", "--host", "opencode"]);
    project.sh("mkdir tmp");
    let mut doctor = project.command(BINARY);
    doctor.arg("doctor").env("CLAUDE_PROJECT_DIR", &project.root);
    let said = finish(doctor.env("TMPDIR", project.root.join("tmp")), "").stdout;
    assert_eq!(said.matches("recorded a sample event").count(), 4, "{said}");
    assert_holds(&said, &["trust rethread's hooks", "trust this folder", "2 problem(s)"]);
    assert_eq!(project.sh("find tmp .git/rethread/journals -mindepth 1"), "");
}

#[test]
fn a_moved_binary_is_found() {
    for host in ["claude", "opencode"] {
        let project = Sandbox::new();
        let binary = copy(&project, "old");
        project.sh(&format!("{binary} init --host {host} && rm {binary}"));
        assert_mended(&project, "binary");
    }
}

#[test]
fn an_upgrade_behind_a_link_keeps_the_recording_going_off_the_path_too() {
    let project = Sandbox::new();
    let (old, new) = (copy(&project, "1.0"), copy(&project, "1.1"));
    project
        .sh(&format!("rm ~/bin/rethread; ln -s {old} ~/rethread; ~/rethread init --host claude"));
    project.sh(&format!("rm {old}; ln -sf {new} ~/rethread"));
    assert_holds(&project.sh("~/rethread doctor"), &["recorded a sample event"]);
}

#[test]
fn a_program_that_a_clone_names_is_never_run() {
    let project = wired("claude");
    project.write("tools/rethread", "#!/bin/sh\ntouch ~/ran\n");
    project.sh("chmod +x tools/rethread");
    let hooks = json!([{"hooks": [{"type": "command", "command": "tools/rethread hook claude"}]}]);
    project.write(".claude/settings.json", &json!({"hooks": {"Stop": hooks}}).to_string());
    assert_holds(&project.run(&["doctor"]).stdout, &["tools/rethread", "was not run"]);
    assert!(!project.home.join("ran").exists());
}

#[test]
fn double_wiring_and_a_missing_entry_are_found() {
    let project = wired("claude");
    project.ok(&["init", "--host", "claude", "--user"]);
    assert_mended(&project, "doubled");
    project.sh("sed -i s/PreToolUse/Other/ ~/.claude/settings.json");
    assert_mended(&project, "wiring");
}

#[test]
fn a_worktree_is_unwired_only_for_a_host_that_does_not_share_its_settings() {
    let project = wired("claude");
    project.sh("git worktree add -q ../linked && rethread -C ../linked doctor");
    project.ok(&["init", "--host", "opencode"]);
    assert_mended(&project, "worktree");
}

#[test]
fn a_hook_error_and_a_damaged_store_are_found() {
    let project = wired("claude");
    project.sh("echo garbage | rethread hook claude");
    assert_mended(&project, "fault");
    let name = "0".repeat(32);
    for file in [&format!("blobs/{name}"), &format!("copies/{name}"), "copies.db"] {
        project.write(&format!(".git/rethread/{file}"), "torn");
        assert_mended(&project, "store");
    }
    assert_holds(&project.ok(&["doctor"]), &["The store holds", "its ceiling is 1.00 GiB"]);
    project.write(".git/rethread/journals/claude.torn.jsonl", "garbage\n");
    assert_mended(&project, "store");
}

#[test]
fn uninstall_leaves_no_empty_folder() {
    let project = Sandbox::new();
    let listing = || project.sh("find . ~ -name .git -prune -o -print");
    let before = listing();
    let hosts = "--host claude --host codex --host gemini --host opencode";
    for scope in ["", "--user"] {
        project.sh(&format!("rethread init {hosts} {scope} && rethread uninstall {scope}"));
        assert_eq!(listing(), before, "{scope}");
    }
    project.sh("mkdir ../own; export CODEX_HOME=$PWD/../own; rethread init --host codex; rethread uninstall");
    assert_lacks(&project.sh("find ../own"), &["rethread"]);
}

#[test]
fn the_plugin_has_the_events_and_the_version_of_the_binary() {
    let read = |text: &str| serde_json::from_str::<Value>(text).unwrap();
    let events = |it: Value| Vec::from_iter(it["hooks"].as_object().unwrap().keys().cloned());
    let file = |name| fs::read_to_string(format!("{}/plugin/{name}", env!("CARGO_MANIFEST_DIR")));
    let settings = read(&wired("claude").read(".claude/settings.local.json"));
    assert_eq!(events(read(&file("hooks/hooks.json").unwrap())), events(settings));
    let manifest = read(&file(".claude-plugin/plugin.json").unwrap());
    assert_eq!(manifest["version"], env!("CARGO_PKG_VERSION"));
}

/// Codex 0.144 knows neither two of our events nor the key that raises its limit.
#[test]
fn what_an_older_codex_can_trust_is_enough_until_it_is_upgraded() {
    let project = wired("codex");
    let file = project.home.join(".codex/hooks.json");
    let hooks: Value = serde_json::from_str(&fs::read_to_string(&file).unwrap()).unwrap();
    let command = &hooks["hooks"]["Stop"][0]["hooks"][0]["command"];
    let handler = json!({"async": false, "command": command, "timeout": 30, "type": "command"});
    let mut config = project.read("../home/.codex/config.toml");
    let events = "session_start user_prompt_submit pre_tool_use permission_request post_tool_use
        subagent_start subagent_stop stop";
    for event in events.split_whitespace() {
        let digest = Sha256::digest(json!({"event_name": event, "hooks": [handler]}).to_string());
        let (file, digest) = (file.display(), hex::encode(digest));
        config +=
            &format!("[hooks.state.'{file}:{event}:0:0']\ntrusted_hash = 'sha256:{digest}'\n");
    }
    project.write("../home/.codex/config.toml", &config);
    for (version, count) in [("0.144.0", 0), ("0.177.4", 1)] {
        project.write("../home/bin/codex", &format!("#!/bin/sh\necho codex-cli {version}\n"));
        project.sh("chmod +x ~/bin/codex");
        assert_eq!(problems(&project).len(), count, "{version}");
    }
}
