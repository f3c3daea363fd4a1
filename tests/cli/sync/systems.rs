//! A task that goes between systems, with one clone set up as the other system would have it.

use super::*;

/// A clone with the line endings that git has by default on Windows.
fn with_crlf(team: &Team) -> Sandbox {
    let clone = team.join("Second");
    clone.sh("git config core.autocrlf true && rm -r ./* && git checkout -q .");
    assert_eq!(clone.read("README.md"), "# Project\r\n");
    clone
}

fn send(from: &Sandbox, to: &Sandbox, id: &str) -> String {
    from.ok(&["sync", "--all", "--with-changes", "--yes"]);
    sync(to);
    to.ok(&["sync", "--apply", id, "--yes"])
}

fn file_states(project: &Sandbox, id: &str) -> Vec<Value> {
    let shown = project.json(&["show", id]);
    shown["drift"]["files"].as_array().unwrap().iter().map(|it| it["state"].clone()).collect()
}

#[test]
fn text_gets_the_line_endings_of_each_clone_there_and_back() {
    let team = Team::new();
    let a = &team.first;
    a.sh(r"printf 'one\r\n' > kept.bat && git add . && git commit -qm Batch && git push -q");
    let b = &with_crlf(&team);
    let mut session = b.session("first");
    session.prompt("Add a greeting");
    let files = ["README.md", "new.txt", "kept.bat", "data.bin"];
    let written = ["# Greeter\r\n", "new\r\n", "two\r\n", "\0\r\n"];
    files.iter().zip(written).for_each(|(path, content)| drop(session.write(path, content)));
    session.kill();
    let id = id_of(b);
    send(b, a, &id);
    assert_eq!(files.map(|it| a.read(it)), ["# Greeter\n", "new\n", "two\r\n", "\0\r\n"]);
    assert_eq!(file_states(a, &id), ["as_left"; 4]);

    a.write("README.md", "# Greeter\nHello\n");
    save(a, &id, "Greet", "Read it");
    send(a, b, &id);
    assert_eq!(b.read("README.md"), "# Greeter\r\nHello\r\n");
    assert_eq!(files.map(|it| b.read(it))[1..], written[1..]);
}

#[test]
fn work_that_arrives_by_git_with_other_line_endings_is_as_it_was_left() {
    let team = Team::new();
    let (a, b) = (&team.first, &with_crlf(&team));
    let mut session = a.session("first");
    session.prompt("Add a greeting");
    session.edit("README.md", "Project", "Greeter");
    session.kill();
    let id = id_of(a);
    sync(a);
    a.sh("git commit -qam Greet && git push -q");
    b.sh("git pull -q");
    sync(b);
    assert_eq!(file_states(b, &id), ["as_left"]);
    b.write("README.md", "# Other\r\n");
    assert_eq!(file_states(b, &id), ["changed"]);
}

#[cfg(target_os = "linux")]
#[test]
fn names_that_differ_only_in_case_are_refused_where_case_is_ignored() {
    let team = Team::new();
    let (a, b) = (&team.first, &team.join("Second"));
    // The link makes this disk answer as one that ignores case.
    b.sh("ln -s .git .GIT && echo mine > Notes.md");
    a.sh("mv README.md readme.md && touch notes.md Twin twin fine");
    let id = save(a, "--new", "Take notes", "Go on");
    a.ok(&["sync", "--all", "--with-changes", "--yes"]);
    assert_holds(&sync(b)["problems"].to_string(), &["notes.md was refused", "from Notes.md"]);
    let applied = b.ok(&["sync", "--apply", &id, "--yes"]);
    let refused = ["README.md", "readme.md", "notes.md", "Twin", "twin"];
    let refused = refused.map(|it| format!("{it}: this file system cannot tell its name from"));
    assert_holds(&applied, &refused.each_ref().map(String::as_str));
    assert_eq!(b.sh("ls; cat Notes.md"), "Notes.md\nREADME.md\nfine\nmine\n");
}
