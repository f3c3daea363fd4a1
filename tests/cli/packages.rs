//! Wiring from an executable that lies in an npm package or a Python environment.

use std::fs;
use std::path::PathBuf;

use crate::support::{BINARY, Sandbox, assert_holds, assert_lacks};

const IN_PACKAGE: &str = "~/cache/node_modules/rethread-linux-x64/bin/rethread";
const SETTINGS: &str = ".claude/settings.local.json";

/// A project whose user has our executable at `path`, and none on `PATH`.
fn with_executable(path: &str) -> Sandbox {
    let project = Sandbox::new();
    project.sh(&format!("rm ~/bin/rethread; mkdir -p $(dirname {path}); cp '{BINARY}' {path}"));
    project
}

fn wired_from_package() -> Sandbox {
    let project = with_executable(IN_PACKAGE);
    project.sh(&format!("{IN_PACKAGE} init --host claude"));
    project
}

fn copy(project: &Sandbox) -> PathBuf {
    project.home.join(".local/share/rethread-for-hooks/rethread")
}

#[test]
fn no_host_is_pointed_into_a_package() {
    let project = with_executable(IN_PACKAGE);
    let hosts = rethread::hosts::HOSTS.iter().map(|host| format!(" --host {}", host.name()));
    let init = format!("{IN_PACKAGE} init{}", String::from_iter(hosts));
    project.sh(&format!("{init} --dry-run"));
    assert!(!copy(&project).exists());
    project.sh(&format!("{init} && rm -r ~/cache"));
    assert_eq!(project.sh("grep -rIl cache/node_modules . ~ || true"), "");
    let copy = copy(&project).display().to_string();
    assert_holds(&project.read(".claude/commands/rethread.md"), &[&format!("`{copy} resume")]);
    let said = project.sh(&format!("{copy} doctor || true"));
    assert_holds(&said, &["recorded a sample event"]);
    assert_lacks(&said, &["out of date"]);
    assert_holds(&project.sh(&format!("{copy} undo 2>&1 || true")), &[&format!("`{copy} restore")]);
}

#[test]
fn an_environment_is_named_only_by_a_link_from_outside_it() {
    let project = with_executable("~/tool/bin/rethread");
    project.sh("touch ~/tool/pyvenv.cfg; PATH=~/tool/bin:$PATH rethread init --host claude");
    assert_holds(&project.read(SETTINGS), &["rethread-for-hooks"]);
    project.sh("ln -s ~/tool/bin/rethread ~/bin; rethread init --host claude");
    assert_holds(&project.read(SETTINGS), &["home/bin/rethread"]);
    assert!(!copy(&project).exists());
}

#[test]
fn an_older_copy_is_updated_and_any_other_that_differs_is_reported() {
    let project = wired_from_package();
    let (copy, size) = (copy(&project), fs::metadata(BINARY).unwrap().len());
    let pose_as = |version: &str| {
        fs::write(&copy, "another build").unwrap();
        fs::write(copy.with_file_name("version"), version).unwrap();
        project.ok(&["--version"]);
        fs::metadata(&copy).unwrap().len()
    };
    assert_eq!(pose_as("0.0.1"), size);
    assert_ne!(pose_as("999.0.0"), size);
    let said = project.sh(&format!("{IN_PACKAGE} doctor || true"));
    assert_holds(&said, &["999.0.0", "1 problem(s)"]);
    project.sh(said.split('`').nth(1).unwrap());
    project.sh(&format!("{IN_PACKAGE} doctor"));
}

#[test]
fn the_copy_goes_with_the_last_project_that_names_it() {
    let project = wired_from_package();
    project.sh(&format!("git init -q ../other && {IN_PACKAGE} -C ../other init --host claude"));
    project.sh("mv ../other ../moved");
    assert_holds(&project.ok(&["uninstall"]), &["stays", "other/.claude"]);
    project.sh("mv ../moved ../other");
    assert_holds(
        &project.ok(&["-C", "../other", "uninstall", "--dry-run"]),
        &["Nothing else uses"],
    );
    assert!(copy(&project).exists());
    project.ok(&["-C", "../other", "uninstall"]);
    assert!(!project.home.join(".local").exists());
}

#[cfg(target_os = "linux")]
#[test]
fn the_npm_launcher_is_not_taken_for_the_host() {
    let project = Sandbox::new();
    project.ok(&["init", "--host", "codex"]);
    project.sh("ln -s /bin/sh ../node && echo 'rethread hook codex; true' > ../rethread.js");
    let prompt = serde_json::json!({"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": "Go.", "cwd": project.root});
    let mut launcher = project.command(project.beside("node").to_str().unwrap());
    crate::support::finish(launcher.arg("../rethread.js"), &prompt.to_string()).success();
    assert_eq!(project.task()["state"], "running");
}
