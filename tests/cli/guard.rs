//! Read before write, and `restore`.

use serde_json::json;

use crate::support::{Sandbox, Session, assert_holds, finish};

/// A project in which a killed session has left `files` uncommitted.
fn left_with(files: &[&str]) -> Sandbox {
    let project = Sandbox::new();
    let mut first = project.session("first");
    first.prompt("Write the exporter.");
    for file in files {
        first.write(file, if file.ends_with(".env") { "A=b\n" } else { "earlier work\n" });
    }
    first.kill();
    project
}

fn stranger(project: &Sandbox) -> Session<'_> {
    let mut session = project.session("stranger");
    session.prompt("Write an importer.");
    session
}

#[test]
fn an_unread_file_is_refused_once_and_restore_brings_it_back() {
    let project = left_with(&["a.py"]);
    let mut session = stranger(&project);
    let reply = session.write("a.py", "new\n");
    assert_holds(&reply.refusal, &["a.py", "Read it first", "a copy is kept"]);
    assert_holds(&reply.notice, &["a.py"]);
    assert_eq!(project.read("a.py"), "earlier work\n");
    assert_eq!(session.write("a.py", "new\n").refusal, "");
    session.write("a.py", "newer\n");

    assert!(project.json(&["restore", "a.py", "--list"])["versions"][0]["rescued"] == true);
    project.ok(&["restore", "a.py"]);
    assert_eq!(project.read("a.py"), "earlier work\n");
    project.ok(&["undo"]);
    assert_eq!(project.read("a.py"), "newer\n");
    assert_holds(&project.run(&["restore", "README.md"]).failure(), &["no other version"]);
    assert_holds(&project.run(&["restore", "../x"]).failure(), &["not a file in this project"]);
}

#[test]
fn every_shell_form_that_replaces_a_file_is_refused() {
    let forms = [
        ("a", "echo new > a"),
        ("b", "echo new | tee b"),
        ("c", "cat > c <<'END'\nnew\nEND"),
        ("d", "cp README.md d"),
        ("e", "mv README.md e"),
        ("f", ": >| f"),
        ("sub/g", "cd sub && printf new > ./g"),
        ("sub/README.md", "cp README.md sub/"),
        ("h i", "bash -c 'echo new > \"h i\"'"),
        ("j", "echo new > link"),
        ("k", "ls &> k"),
    ];
    let project = left_with(&forms.map(|(file, _)| file));
    project.sh("ln -s j link");
    let mut session = stranger(&project);
    for (file, command) in forms {
        assert_holds(&session.shell(command).refusal, &[&format!("\"{file}\"")]);
        assert_eq!(project.read(file), "earlier work\n", "{command}");
    }
}

#[test]
fn a_patch_that_adds_an_existing_file_is_refused_and_one_that_edits_it_is_not() {
    let project = left_with(&["a"]);
    for (change, is_refused) in
        [("Update File: a\n@@\n-earlier work", false), ("Add File: a", true)]
    {
        let payload = json!({
            "hook_event_name": "PreToolUse",
            "session_id": "patcher",
            "cwd": project.root,
            "tool_name": "apply_patch",
            "tool_use_id": format!("call-{is_refused}"),
            "tool_input": {"command": format!("*** Begin Patch\n*** {change}\n+new\n*** End Patch\n")},
        });
        let reply = finish(
            project.command("rethread").args(["hook", "codex", "--user"]),
            &payload.to_string(),
        );
        assert_eq!(reply.stdout.contains("Read it first"), is_refused, "{reply:?}");
    }
}

#[test]
fn reading_by_tool_or_by_shell_lifts_it_but_listing_does_not() {
    let project = left_with(&["a", "b", "c", "d"]);
    let mut session = stranger(&project);
    session.read("a");
    session.shell("cat b");
    session.shell("sed -n 1,50p c; false");
    session.shell("ls -l d");
    for file in ["a", "b", "c"] {
        assert_eq!(session.write(file, "new\n").refusal, "", "{file}");
    }
    assert_ne!(session.write("d", "new\n").refusal, "");
}

#[test]
fn what_can_lose_nothing_passes() {
    let project = Sandbox::new();
    project.sh("echo cache > .gitignore && git add . && git commit -qm Ignore");
    let mut first = project.session("first");
    first.prompt("Write the exporter.");
    for file in ["appended", "edited", "cache", "committed"] {
        first.write(file, "earlier\n");
    }
    first.shell("uname > run.log");
    first.stop("Done.");
    first.exit();
    project.sh("git add committed && git commit -qm Keep");
    let mut session = stranger(&project);
    let replies = [
        session.write("new", "one\n"),
        session.write("new", "two\n"),
        session.shell("echo more >> appended"),
        session.edit("edited", "earlier", "later"),
        session.write("edited", "its own by now\n"),
        session.write("cache", "x\n"),
        session.write("committed", "x\n"),
        session.shell("uname -a > run.log"),
    ];
    assert!(replies.iter().all(|reply| reply.refusal.is_empty()), "{replies:#?}");
}

#[test]
fn it_ends_when_the_task_is_done_or_discarded() {
    for ending in [&["done"][..], &["resume", "--choice", "discard"]] {
        let project = left_with(&["a"]);
        project.ok(ending);
        assert_eq!(stranger(&project).write("a", "new\n").refusal, "", "{ending:?}");
    }
}

#[test]
fn files_that_a_killed_sessions_commands_made_are_guarded() {
    for prompt in ["continue", "Write an importer."] {
        let project = Sandbox::new();
        project
            .sh("echo 'echo made > \"$1.sql\"' > gen.sh && git add . && git commit -qm Generate");
        let mut first = project.session("first");
        first.prompt("Generate the schema.");
        first.shell("sh gen.sh finished");
        first.begin("Bash", json!({"command": "sh gen.sh killed"}));
        project.sh("sh gen.sh killed");
        first.kill();

        let mut second = project.session("second");
        second.prompt(prompt);
        for file in ["finished.sql", "killed.sql"] {
            assert_holds(&second.write(file, "new\n").refusal, &[file]);
        }
        second.shell("sh gen.sh own");
        assert_eq!(second.write("own.sql", "new\n").refusal, "", "{prompt}");
    }
}

#[test]
fn a_file_that_a_plan_expects_is_guarded_even_if_committed() {
    let project = Sandbox::from_example("gsd");
    assert_holds(&stranger(&project).write("count.sh", "new\n").refusal, &["count.sh"]);
}

#[test]
fn a_read_does_not_cover_what_another_session_wrote_after_it() {
    let project = left_with(&["a"]);
    let mut session = stranger(&project);
    session.read("a");
    let mut neighbour = project.session("neighbour");
    neighbour.prompt("Improve a.");
    neighbour.edit("a", "earlier", "better");
    assert_holds(&session.write("a", "new\n").refusal, &["Read it first"]);
}

#[test]
fn a_file_that_cannot_be_copied_stays_refused_until_it_is_read() {
    let project = left_with(&[".env", "large.bin"]);
    std::fs::File::create(project.root.join("large.bin")).unwrap().set_len(65 << 20).unwrap();
    let mut session = stranger(&project);
    for file in [".env", "large.bin"] {
        for _ in 0..2 {
            assert_holds(&session.write(file, "new\n").refusal, &["no copy can be kept"]);
        }
        session.read(file);
        assert_eq!(session.write(file, "new\n").refusal, "");
    }
}

#[test]
fn a_replacement_is_seen_through_the_working_folder_a_removal_and_rsync() {
    for command in [
        "echo new > \"$PWD/work.txt\"",
        "rm work.txt && echo new > work.txt",
        "rsync -a README.md work.txt",
    ] {
        let project = Sandbox::new();
        let mut first = project.session("first");
        first.prompt("Write it.");
        first.write("work.txt", "old\n");
        first.kill();
        let mut second = project.session("second");
        second.prompt("Write it better.");
        assert_ne!(second.shell(command).refusal, "", "{command}");
    }
}

#[test]
fn powershell_is_refused_until_it_has_read_and_what_it_removes_can_be_restored() {
    let project = left_with(&["a", "b", "c"]);
    let mut session = stranger(&project);
    let mut powershell = |command: &str, effect: &str| {
        let run = |_: &Session| Ok(json!({"stdout": project.sh(effect)}));
        session.call("PowerShell", json!({"command": command}), run).refusal
    };
    assert_holds(&powershell(r"'new' | Set-Content -Path .\a", "echo new > a"), &["Read it first"]);
    powershell("Get-Content b -Raw", "cat b");
    assert_eq!(powershell("Set-Content b new", "echo new > b"), "");
    powershell("Remove-Item -Force c", "rm c");
    assert_holds(&project.ok(&["show", "stranger"]), &[r#"Removed during this task: "c""#]);
    project.ok(&["restore", "c"]);
    assert_eq!(project.sh("cat a b c"), "earlier work\nnew\nearlier work\n");
}
