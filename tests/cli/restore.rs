//! Steps that discard work, and `restore`.

use serde_json::json;

use crate::steps::{at_work, project};
use crate::support::{Sandbox, Session, assert_holds, assert_lacks};

fn files(project: &Sandbox) -> String {
    project.sh("find . -name .git -prune -o -type f -exec cksum {} + | sort")
}

#[test]
fn all_that_a_command_discarded_comes_back_at_once() {
    for command in ["git reset -q --hard", "git checkout -- .", "git clean -fdq", "rm -rf *"] {
        for is_killed in [false, true] {
            let project = project();
            project.sh("echo before >> README.md && mkdir notes && echo before > notes/a");
            let mut session = at_work(&project);
            session.edit("app.txt", "one", "ONE");
            session.write("made", "by the agent\n");
            project.sh("echo moment >> app.txt && echo moment > notes/b");
            let before = files(&project);
            if is_killed {
                session.begin("Bash", json!({"command": command}));
                project.sh(command);
            } else {
                let reply = session.shell(command);
                assert_holds(&reply.notice, &["step 3 discarded", "rethread restore --before 3"]);
                assert_holds(&reply.context, &["restore --before 3"]);
                assert_eq!(session.shell("ls").context, "");
            }
            session.kill();
            let after = files(&project);
            assert_holds(&project.ok(&["show"]), &["`rethread restore` brings it back"]);
            project.ok(&["restore", "--list"]);
            assert_eq!(files(&project), after);
            project.ok(&["restore"]);
            assert_eq!(files(&project), before, "{command} {is_killed}");
            project.ok(&["undo"]);
            assert_eq!(files(&project), after);
        }
    }
}

#[test]
fn nothing_is_said_when_no_one_elses_work_is_lost() {
    let project = project();
    project.sh("echo mine >> README.md && echo mine > notes");
    let mut session = at_work(&project);
    session.edit("app.txt", "one", "ONE");
    session.write("made", "by the agent\n");
    for command in [
        "git checkout -- app.txt",
        "rm made",
        "mv notes kept",
        "git stash -qu",
        "git stash pop -q",
        "git commit -qam Mine",
        "rm app.txt",
        "true",
    ] {
        let reply = session.shell(command);
        assert_eq!((reply.notice.as_str(), reply.context.as_str()), ("", ""), "{command}");
    }
}

#[test]
fn a_script_that_discards_work_is_told_of_at_the_next_chance() {
    let project = project();
    project.sh("echo mine > notes");
    let mut session = at_work(&project);
    session.shell("python3 -c 'import os; os.remove(\"no\" + \"tes\")'");
    assert_holds(&session.shell("ls").notice, &["step 1 discarded", "notes"]);
}

#[test]
fn log_numbers_the_steps_and_restore_goes_back_to_before_one() {
    let project = project();
    project.sh("mkdir empty && sleep 0.03");
    let mut session = at_work(&project);
    session.write("src/a", "one\n");
    session.read("src/a");
    session.shell("sh -c 'for it in a b; do echo two > src/$it; done'");
    session.write("empty/c", "three\n");
    session.edit("app.txt", "one", "four");
    session.kill();
    assert_holds(&project.ok(&["log"]), &["step #2", "changed: src/a, src/b", "step #4"]);

    let plan = project.json(&["restore", "src", "--before", "2"]);
    assert_eq!((&plan["brought_back"], &plan["removed"]), (&json!(["src/a"]), &json!(["src/b"])));
    assert_eq!(project.sh("cat src/* empty/c"), "one\nthree\n");
    assert_holds(&project.run(&["restore", "--before", "9"]).failure(), &["no step 9", "has 4"]);
    assert_holds(&project.run(&["restore"]).failure(), &["no step is known", "--before"]);
    project.ok(&["resume", "--choice", "restart", "--yes"]);
    assert_eq!(project.sh("git status --short; ls -d empty; ls src 2>/dev/null; true"), "empty\n");
}

#[test]
fn undo_leaves_a_folder_that_was_empty() {
    let project = project();
    project.sh("mkdir -p a/b && echo mine > a/b/c");
    at_work(&project).shell("rm a/b/c");
    project.ok(&["restore"]);
    project.ok(&["undo"]);
    assert_eq!(project.sh("find a"), "a\na/b\n");
}

#[test]
fn a_turns_discards_come_back_together_even_after_the_agent_removed_its_own_file() {
    let project = project();
    project.sh("echo mine >> app.txt && echo mine > notes");
    let mut session = at_work(&project);
    for command in ["git reset -q --hard", "git clean -fdq", "echo x > scratch", "rm scratch"] {
        session.shell(command);
    }
    session.kill();
    project.ok(&["restore"]);
    assert_eq!(project.sh("grep -l mine app.txt notes"), "app.txt\nnotes\n");
    project.sh("echo more >> app.txt");
    assert_lacks(&project.ok(&["show"]), &["brings it back"]);
}

#[test]
fn work_comes_back_from_a_submodule_and_from_a_stash_that_was_dropped() {
    for (file, commands) in [
        ("sub/app.txt", &["git submodule -q foreach git reset -q --hard"][..]),
        ("app.txt", &["git stash -q", "git stash drop -q"]),
    ] {
        let project = project();
        project
            .sh("git -c protocol.file.allow=always submodule -q add ./ sub && git commit -qm Sub");
        project.sh(&format!("echo mine >> {file}"));
        let mut session = at_work(&project);
        commands.iter().for_each(|command| drop(session.shell(command)));
        project.ok(&["restore"]);
        assert_holds(&project.read(file), &["mine"]);
    }
}

#[test]
fn a_moved_file_stays_where_a_link_has_taken_its_old_place() {
    for line in ["restore --before 1", "resume --choice restart --yes --include ."] {
        let project = project();
        project.sh("mkdir src && echo mine > src/a && sleep 0.03");
        at_work(&project).shell("mv src lib && ln -s lib src");
        project.ok(&Vec::from_iter(line.split(' ')));
        assert_eq!(project.sh("cat lib/a"), "mine\n", "{line}");
    }
}

#[test]
fn a_notice_is_given_only_for_the_steps_own_doing_and_promises_only_what_can_be_done() {
    let project = project();
    project.sh("echo mine >> app.txt && echo A=b > .env");
    let mut session = at_work(&project);
    let revert = |_: &Session| Ok(json!({"stdout": project.sh("git checkout -q app.txt")}));
    session.call("Bash", json!({"command": "pytest"}), revert);
    assert_eq!(session.shell("ls").notice, "");
    assert_holds(&session.shell("git clean -fdq").notice, &[".env", "cannot bring it back"]);
    assert_holds(&project.run(&["restore", "nope", "--before", "1"]).failure(), &["nope"]);
}
