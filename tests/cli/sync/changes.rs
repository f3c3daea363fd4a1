//! Uncommitted files that travel with a task.

use super::*;

#[test]
fn changes_are_previewed_applied_on_request_and_undone() {
    let team = Team::new();
    let (a, b) = (&team.first, team.join("Second"));
    a.sh("echo built > .git/info/exclude && echo unrelated > mine.txt");
    let mut session = a.session("first");
    session.prompt("Add a greeting");
    session.edit("README.md", "Project", "Greeter");
    for (path, content) in [
        ("src/greet.sh", "echo hello\n"),
        ("both.txt", "theirs\n"),
        ("built", "ignored-content\n"),
        (".env", "PIN=1234\n"),
        ("deploy.sh", &format!("TOKEN=ghp_{}\n", "aB3dE5gH7j".repeat(4))),
    ] {
        session.write(path, content);
    }
    session.kill();
    let id = id_of(a);
    assert_holds(
        &a.ok(&["sync", "--all", "--with-changes", "--yes"]),
        &["Not sent", ".env", "deploy.sh"],
    );
    assert_lacks(&team.published(), &["ignored-content", "1234\\n", "ghp_", "unrelated"]);
    sync(a);
    b.write("both.txt", "mine\n");
    sync(&b);
    assert_holds(&b.ok(&["show"]), &["sync --apply"]);
    let preview = b.run(&["sync", "--apply", &id]);
    assert_holds(&preview.stdout, &["+echo hello", "-# Project", "both.txt: it has local edits"]);
    assert_holds(&preview.failure(), &["--yes"]);
    assert!(!b.exists("src"));

    b.ok(&["sync", "--apply", &id, "--yes"]);
    let read = || ["README.md", "both.txt"].map(|path| b.read(path));
    assert_eq!(
        (read(), b.read("src/greet.sh")),
        (["# Greeter\n", "mine\n"].map(String::from), "echo hello\n".into())
    );
    b.ok(&["gc"]);
    b.ok(&["undo"]);
    assert_eq!((read(), b.exists("src")), (["# Project\n", "mine\n"].map(String::from), false));
}

#[test]
fn changes_go_there_and_back_but_never_through_a_link_or_over_another_commit() {
    let team = Team::new();
    let (a, b) = (&team.first, team.join("Second"));
    a.sh("mkdir out && echo x > out/x && echo one > note && echo more >> README.md");
    a.sh("printf '\\377\\000' > tool && chmod +x tool");
    let id = save(a, "--new", "Take notes", "Go on");
    a.ok(&["sync", "--all", "--with-changes", "--yes"]);
    b.sh("echo other >> README.md && git commit -qam Other");
    sync(&b);
    b.sh("mkdir ../outside && ln -s ../outside out");
    let applied = b.ok(&["sync", "--apply", &id, "--yes"]);
    assert_holds(&applied, &["out/x: it leads out", "README.md: the change was made on another"]);
    assert_eq!(b.sh("ls ../outside; test -x tool && od -An -tx1 tool | xargs"), "ff 00\n");

    b.write("note", "two\n");
    save(&b, &id, "Take notes", "Read them");
    b.ok(&["sync", "--all", "--with-changes", "--yes"]);
    sync(a);
    a.ok(&["sync", "--apply", &id, "--yes"]);
    assert_eq!(a.read("note"), "two\n");
}

#[test]
fn what_another_branch_has_under_the_same_name_is_not_sent() {
    let team = Team::new();
    let (a, b) = (&team.first, team.join("Second"));
    let mut session = a.session("first");
    session.prompt("Add a greeting");
    session.edit("README.md", "Project", "Greeter");
    session.kill();
    let id = id_of(a);
    for aside in ["true", "git stash -q", "git checkout -qb other && echo private > README.md"] {
        a.sh(aside);
        a.ok(&["sync", "--all", "--with-changes", "--yes"]);
    }
    sync(&b);
    b.ok(&["sync", "--apply", &id, "--yes"]);
    assert_eq!(b.read("README.md"), "# Greeter\n");
}
