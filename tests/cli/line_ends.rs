//! `core.autocrlf`, which Git for Windows turns on: files come back with the bytes that they had.

use std::fs;

use serde_json::json;

use crate::support::Sandbox;

const FILES: [(&str, &str); 3] =
    [("unix.txt", "a\nb\n"), ("windows.txt", "a\r\nb\r\n"), ("mixed.txt", "a\r\nb\n")];

/// The files are committed but for the last, and then a script overwrites them all.
fn overwritten() -> Sandbox {
    let project = Sandbox::new();
    project.git(&["config", "core.autocrlf", "true"]);
    FILES.iter().for_each(|(name, content)| project.write(name, content));
    project.git(&["add", "unix.txt", "windows.txt"]);
    project.git(&["commit", "-qm", "Add both"]);
    let mut session = project.session("first");
    session.prompt("Regenerate the files.");
    session.call("Bash", json!({"command": "./regenerate"}), |_| {
        FILES.iter().for_each(|(name, _)| fs::write(project.root.join(name), "new\n").unwrap());
        Ok(json!({}))
    });
    session.stop("Done.");
    session.kill();
    project
}

#[test]
fn restart_gives_back_each_files_own_line_ends_and_undo_the_agents() {
    let project = overwritten();
    project.ok(&["resume", "--choice", "restart", "--yes"]);
    assert_eq!(FILES.map(|(name, _)| project.read(name)), FILES.map(|(_, content)| content));
    project.ok(&["undo"]);
    assert_eq!(FILES.map(|(name, _)| project.read(name)), ["new\n"; 3]);
}

#[test]
fn restore_gives_back_what_a_checkout_destroyed() {
    let project = overwritten();
    let mut session = project.session("second");
    session.prompt("Tidy up.");
    session.call("Bash", json!({"command": "git checkout -- ."}), |_| {
        project.git(&["checkout", "--", "."]);
        Ok(json!({}))
    });
    assert_eq!(project.read("unix.txt"), "a\r\nb\r\n");
    project.ok(&["restore", "--yes"]);
    assert_eq!(FILES.map(|(name, _)| project.read(name)), ["new\n"; 3]);
}
