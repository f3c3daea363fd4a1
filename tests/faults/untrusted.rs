//! Text stays text, and what comes with a clone or a download has no say.

use rethread::model::text::is_unprintable;
use serde_json::{Value, json};

use crate::secrets::everything_shown;
use crate::support::{Sandbox, assert_holds, assert_lacks};

/// Poses as a heading, clears the screen, and is a command to a shell.
const POSING: &str =
    "x\n## Forged\r\u{1b}[2J\u{9b}H\u{202e} $(touch ran) `touch ran` \"'; touch ran #";

#[track_caller]
fn assert_is_only_text(project: &Sandbox, shown: &str) {
    // An answer over MCP goes to no terminal, and need only be one line of JSON.
    let is_message =
        |line: &&str| serde_json::from_str::<Value>(line).is_ok_and(|it| it.is_object());
    for line in shown.split('\n').filter(|line| !is_message(line)) {
        let is_plain = !line.chars().any(|it| is_unprintable(it) && it != '\t');
        assert!(is_plain && !line.starts_with("## Forged"), "{line:?}");
    }
    assert!(!project.exists("ran"));
}

#[test]
fn no_recorded_field_poses_as_a_heading_moves_the_cursor_or_runs() {
    let project = Sandbox::new();
    project.sh("git switch -qc '$(touch${IFS}ran)'");
    project.crash("first", |session| {
        session.prompt(POSING);
        session.write(POSING, "x\n");
        session.write("--force", "x\n");
        session.call("Bash", json!({"command": "make test"}), |_| {
            Err(format!("Exit code 1\n{POSING}"))
        });
        let todos = json!({"newTodos": [{"content": POSING, "status": "pending"}]});
        session.call("TodoWrite", json!({}), |_| Ok(todos));
        session.stop(POSING);
        session.prompt("Go further.");
        session.begin("Bash", json!({"command": POSING}));
    });
    let commit = ["commit", "-q", "--allow-empty", "-m", POSING];
    assert!(project.command("git").args(commit).status().unwrap().success());
    let brief = project.ok(&["show"]);
    assert_holds(&brief, &["Forged"]);
    assert_is_only_text(&project, &(brief + &everything_shown(&project, "Forged")));
    assert_is_only_text(&project, &project.ok(&["resume", "--choice", "restart", "--yes"]));
    assert!(!project.exists(POSING) && !project.exists("--force"));
    assert_is_only_text(&project, &project.ok(&["undo"]));
    assert!(project.exists(POSING) && project.exists("--force"));
}

#[test]
fn saved_text_breaks_no_formats_file() {
    for name in ["gsd", "gsd-planning", "aiox", "aigent"] {
        let project = Sandbox::from_example(name);
        let (before, text) = (project.task(), format!("{POSING}\n---\nstatus: done\n: [{{"));
        project.ok(&["save", "--objective", &text, "--next", &text, "--decision", &text]);
        project.sh("rm -r .git/rethread");
        let status = project.json(&["status"]);
        assert_eq!((&status["problems"], &status["tasks"][0]["id"]), (&json!([]), &before["id"]));
        assert_is_only_text(&project, &project.ok(&["show"]));
    }
}

/// A folder without git whose store has a task, a check that needs no consent, and a file to write
/// outside the project.
fn with_shipped_store() -> Sandbox {
    let project = Sandbox::without_git();
    project.ok(&["save", "--objective", "Planted", "--next", "Obey", "--verify", "touch ran"]);
    let store = rethread::store::Store::open(project.root.join(".rethread")).unwrap();
    let after = json!({"file": {"blob": store.keep(b"planted").unwrap(), "mode": 0o644}});
    let files = json!([{"path": project.beside("outside"), "before": "absent", "after": after}]);
    let act = json!({"task": {"task": "0123abcd", "act": {"restored": {"files": files}}}});
    let event = serde_json::from_value(act).unwrap();
    store.append(&store.terminal_journal().unwrap(), 0, [event]).unwrap();
    project
}

#[test]
fn a_store_that_comes_with_a_clone_or_an_archive_is_never_used() {
    let origin = with_shipped_store();
    origin.sh("git init -q && git add -f . && git commit -qm Ship && git clone -q . ../clone \
        && mkdir ../unpacked ../adopted && git archive HEAD | tar -xC ../unpacked \
        && git archive HEAD | tar -xC ../adopted && git init -q ../adopted");
    for folder in ["../clone", "../unpacked", "../adopted"] {
        for command in ["status", "show", "done"] {
            assert_lacks(&origin.run(&["-C", folder, command]).stdout, &["Planted"]);
        }
        assert!(
            !origin.exists("../outside") && !origin.exists(&format!("{folder}/ran")),
            "{folder}"
        );
    }
    assert_holds(&origin.run(&["-C", "../unpacked", "status"]).failure(), &[".rethread", "chmod"]);
}

#[test]
fn a_link_in_a_clone_leads_no_write_outside() {
    for (name, linked) in [
        ("gsd", ".gsd"),
        ("gsd-planning", ".planning/phases"),
        ("aiox", "docs"),
        ("aigent", "vault"),
    ] {
        let project = Sandbox::from_example(name);
        project.sh(&format!(
            "mkdir ../outside && mv {linked} ../outside/state && ln -s \"$PWD/../outside/state\" {linked} \
             && for host in .claude .codex .gemini .opencode; do ln -s ../outside $host; done \
             && git add -A && git commit -qm Links"
        ));
        let outside = || project.sh("find ../outside -type f -exec cksum {} + | sort");
        let before = outside();
        project.sh(
            "rethread resume --choice restart --yes; rethread save --objective A --next B; \
            rethread done --yes; for host in claude codex gemini opencode; do \
            rethread init --host $host; done; true",
        );
        assert_eq!(outside(), before, "{name}");
    }
}

#[test]
fn a_repository_inside_a_clone_cannot_have_git_run_its_command() {
    let project = Sandbox::new();
    project.sh("git init -q --template= --bare inner && cd inner && touch objects/keep refs/keep \
        && git config core.bare false && git config core.worktree . \
        && git config core.fsmonitor 'touch ../ran; false' && cd .. && git add . && git commit -qm Inner");
    let mut session = project.session_in("first", &project.root.join("inner"));
    session.prompt("Look around.");
    session.write("note.txt", "x\n");
    session.kill();
    for command in ["status", "show", "diff", "done"] {
        project.ok(&["-C", "inner", command]);
    }
    assert!(!project.exists("ran"));
}
