//! Whose change is whose, however a step made it: what a restart takes back and a commit holds.

use serde_json::{Value, json};

use crate::support::{Sandbox, Session, assert_holds, assert_lacks};

const SCRIPT: &str = "python3 - <<'PY'\nfrom pathlib import Path\nfile = Path('app.txt')\n\
                      file.write_text(file.read_text().replace('one', 'ONE'))\nPath('new.txt').write_text('new')\nPY";
const BY_XARGS: &str = "grep -rl --include='*.txt' one . | xargs sed -i s/one/ONE/";
const LINES: &str = "one\ntwo\nthree\nfour\nfive\n";

pub fn project() -> Sandbox {
    let project = Sandbox::new();
    project.write("app.txt", LINES);
    project.sh("git add . && git commit -qm App");
    project
}

pub fn at_work(project: &Sandbox) -> Session<'_> {
    let mut session = project.session("first");
    session.prompt("Change the app.");
    session
}

fn restart(project: &Sandbox, more: &[&str]) -> Value {
    project.json(&[&["resume", "--choice", "restart", "--yes"], more].concat())["restart"].clone()
}

fn uncommitted(project: &Sandbox) -> String {
    project.sh("git status --short")
}

#[test]
fn a_scripts_edits_are_guarded_restarted_and_committed_also_when_it_was_killed() {
    for (command, is_killed) in
        [(SCRIPT, false), (SCRIPT, true), (BY_XARGS, false), (BY_XARGS, true)]
    {
        let project = project();
        let mut session = at_work(&project);
        if is_killed {
            session.begin("Bash", json!({"command": command}));
            project.sh(command);
        } else {
            session.shell(command);
        }
        session.kill();
        let id = project.task()["id"].as_str().unwrap().to_owned();
        let mut stranger = project.session("stranger");
        stranger.prompt("Write something else.");
        assert_holds(&stranger.write("app.txt", "lost\n").refusal, &["Read it first"]);

        assert_eq!(restart(&project, &[&id])["kept"], json!([]), "{command} {is_killed}");
        assert_eq!(uncommitted(&project), "");
        project.ok(&["undo"]);
        project.ok(&["done", &id, "--commit"]);
        assert_eq!((uncommitted(&project).as_str(), &project.read("app.txt")[..3]), ("", "ONE"));
    }
}

#[test]
fn an_edit_after_a_kill_is_not_the_killed_steps() {
    let project = project();
    let mut session = at_work(&project);
    session.begin("Bash", json!({"command": SCRIPT}));
    project.sh(SCRIPT);
    session.kill_in_step();
    project.sh("sed -i s/five/mine/ app.txt");
    restart(&project, &[]);
    assert_eq!(project.read("app.txt"), LINES.replace("five", "mine"));
}

#[test]
fn a_teammates_lines_stay_through_a_pull() {
    let together = format!("{BY_XARGS} && git pull -q --rebase --autostash");
    let named = "git pull -q && sed -i s/one/ONE/ app.txt";
    for steps in [&[BY_XARGS, "git pull -q --rebase --autostash"][..], &[&together], &[named]] {
        let project = project();
        project.sh("git clone -q . ../theirs && git remote add origin ../theirs && git fetch -q");
        project.sh("git branch -qu origin/main && cd ../theirs && sed -i s/three/theirs/ app.txt");
        project.sh("cd ../theirs && echo new > other.txt && git add . && git commit -qm Theirs");
        let mut session = at_work(&project);
        steps.iter().for_each(|step| drop(session.shell(step)));
        session.edit("app.txt", "five", "FIVE");
        session.kill();
        assert_eq!(project.read("app.txt"), "ONE\ntwo\ntheirs\nfour\nFIVE\n");
        // Beside a pull, a script that does not name the file is only doubtful.
        restart(&project, if steps == [&together] { &["--include", "."] } else { &[] });
        assert_eq!(uncommitted(&project), "", "{steps:?}");
    }
}

#[test]
fn the_users_work_that_comes_back_from_a_stash_is_not_the_tasks() {
    for after in ["sed -i s/one/ONE/ app.txt", "sh mine.sh"] {
        let project = project();
        project.sh("echo true > mine.sh && sed -i s/five/mine/ app.txt");
        let mut session = at_work(&project);
        session.shell("git stash -qu");
        session.shell(&format!("git stash pop -q && {after}"));
        session.kill();
        restart(&project, &[]);
        assert_holds(&project.sh("cat mine.sh app.txt"), &["true", "mine"]);
    }
}

#[test]
fn no_commit_is_made_while_part_of_the_work_is_in_a_stash() {
    let project = project();
    let mut session = at_work(&project);
    session.write("new.txt", "new\n");
    session.shell("git stash -qu");
    session.edit("app.txt", "one", "ONE");
    session.kill();
    assert_holds(&project.run(&["done", "--commit"]).failure(), &["new.txt", "stash"]);
    project.sh("git stash pop -q");
    project.ok(&["done", "--commit"]);
    assert_eq!(uncommitted(&project), "");
}

#[test]
fn a_script_that_names_one_file_does_not_claim_its_namesake() {
    let project = project();
    project
        .sh("mkdir p q && echo 1 | tee p/index.js > q/index.js && git add . && git commit -qm Two");
    let mut session = at_work(&project);
    let save =
        |_: &Session| Ok(json!({"stdout": project.sh("sleep 2.1; echo mine >> q/index.js")}));
    session.call("Bash", json!({"command": "cd p && node index.js"}), save);
    session.kill();
    assert_eq!(restart(&project, &[])["kept"], json!([["q/index.js", "uncertain"]]));
}

#[test]
fn an_edit_that_a_step_makes_and_commits_is_the_tasks() {
    let project = project();
    at_work(&project).shell(&format!("{BY_XARGS} && git commit -qam Capitals"));
    assert_eq!(restart(&project, &[])["reverted"], json!(["app.txt"]));
    assert_eq!(project.read("app.txt"), LINES);
}

#[test]
fn what_the_user_saves_between_steps_or_during_a_check_survives_and_is_not_committed_unasked() {
    for during_check in [false, true] {
        let project = project();
        let mut session = at_work(&project);
        session.shell(SCRIPT);
        let save = || project.sh("sed -i s/three/mine/ app.txt");
        if during_check {
            let saving = |_: &Session| Ok(json!({"stdout": save()}));
            session.call("Bash", json!({"command": "cd . && pytest"}), saving);
        } else {
            save();
        }
        session.shell("python3 -c \"import os; os.system('sed -i s/five/FIVE/ app.txt')\"");
        session.kill();
        assert_holds(&project.run(&["done", "--commit"]).failure(), &["app.txt"]);
        assert_eq!(project.task()["state"], "interrupted");
        let plan = restart(&project, &[]);
        assert_eq!(project.read("app.txt"), LINES.replace("three", "mine"));
        let doubtful = json!([{"path": "app.txt", "lines": [1, 1]}]);
        assert_eq!(plan["doubtful"], if during_check { doubtful } else { json!([]) });
    }
}

#[test]
fn moved_files_go_back_and_one_from_outside_is_never_removed() {
    for (kept_by, moving) in [
        ("true", "mv notes/*.md docs/"),
        ("git add . && git commit -qm Notes", "mv notes/*.md docs/"),
        ("true", "mv notes/a.md docs/"),
        ("rmdir docs", "mkdir docs && mv notes/a.md docs"),
    ] {
        let project = project();
        project.sh(&format!("mkdir notes docs && echo mine > notes/a.md && {kept_by}"));
        project.sh("echo only > ../report.md && sleep 0.03");
        let mut session = at_work(&project);
        session.shell(moving);
        session.edit("docs/a.md", "mine", "edited");
        session.shell("mv ../report.md . && sed -i s/x/y/ report.md");
        session.kill();
        assert_eq!(restart(&project, &[])["kept"], json!([["report.md", "moved_here"]]));
        assert_eq!(project.sh("cat notes/a.md report.md; find . -path './docs/*'"), "mine\nonly\n");
    }
}

#[test]
fn the_users_line_in_a_file_that_the_task_moved_twice_survives() {
    let project = project();
    let mut session = at_work(&project);
    session.shell("mv app.txt first.txt");
    project.sh("echo mine >> first.txt");
    session.shell("mv first.txt second.txt");
    session.kill();
    assert_eq!(restart(&project, &[])["kept"], json!([["first.txt", "changed_by_others"]]));
    assert_eq!(project.sh("grep -l mine *.txt; cat app.txt"), format!("first.txt\n{LINES}"));
}

#[test]
fn a_moved_folder_is_committed_whole_or_restarted_whole() {
    let project = project();
    project.sh("mkdir -p lib/deep && echo a > lib/a && echo b > lib/deep/b && git add . && git commit -qm Lib");
    project.sh("sleep 0.03");
    let mut session = at_work(&project);
    session.shell("git mv lib core");
    session.edit("app.txt", "one", "core");
    session.kill();
    assert_eq!(restart(&project, &[])["kept"], json!([]));
    assert_eq!(project.sh("cat lib/a lib/deep/b; ls"), "a\nb\nREADME.md\napp.txt\nlib\n");
    project.ok(&["undo"]);
    project.ok(&["done", "--commit"]);
    assert_eq!(uncommitted(&project), "");
    assert_eq!(project.sh("git ls-tree -r --name-only HEAD core lib"), "core/a\ncore/deep/b\n");
}

#[test]
fn a_slow_formatter_holds_the_commit_back_until_the_user_says_whose_its_changes_are() {
    let project = project();
    project.write("../format", "sleep 2.1; sed -i s/two/TWO/ app.txt; echo >> README.md\n");
    let mut session = at_work(&project);
    session.edit("app.txt", "one", "ONE");
    session.shell("sh ../format");
    session.kill();
    let head = project.sh("git rev-parse HEAD");
    let refusal = project.run(&["done", "--commit", "--yes"]).failure();
    assert_holds(&refusal, &["no commit was made", "app.txt (+1 -1)", "README.md (+1 -0)"]);
    assert_eq!(project.sh("git rev-parse HEAD"), head);
    let preview = project.ok(&["resume", "--from", "1", "--yes"]);
    assert_holds(&preview, &["README.md (+1 -0)", "rethread restart ", " --from 1 --include PATH"]);
    project.ok(&["undo"]);
    project.ok(&["done", "--commit", "--include", ".", "--exclude", "README.md"]);
    assert_eq!(uncommitted(&project), " M README.md\n");
}

#[test]
fn a_credential_is_committed_only_when_the_user_names_it() {
    for (more, left_out) in
        [(&["--yes", "--include", "."][..], json!([".env"])), (&["--include", ".env"], json!([]))]
    {
        let project = project();
        let mut session = at_work(&project);
        session.write(".env", "COLOUR=marigold\n");
        session.edit("app.txt", "one", "ONE");
        session.kill();
        assert_eq!(project.json(&[&["done", "--commit"], more].concat())["left_out"], left_out);
    }
}

#[test]
fn work_in_other_repositories_is_in_the_brief_guarded_restarted_and_named_at_the_commit() {
    let clone = "git clone -q . ../upstream &&";
    for (place, setup) in [
        (
            "sub",
            format!(
                "{clone} git -c protocol.file.allow=always submodule -q add ../upstream sub && git commit -qm Sub"
            ),
        ),
        ("nested", "git clone -q . nested".to_owned()),
        ("../side", "git worktree add -q ../side".to_owned()),
        ("../second", "git clone -q . ../second".to_owned()),
    ] {
        let project = project();
        project.sh(&setup);
        let (file, made) = (format!("{place}/app.txt"), format!("{place}/made.txt"));
        let mut session = at_work(&project);
        session.shell(&format!("cd {place} && {BY_XARGS}"));
        session.write(&made, "made\n");
        session.write("own.txt", "own\n");
        session.kill();
        let id = project.task()["id"].as_str().unwrap().to_owned();
        let brief = project.ok(&["show"]);
        let written = brief.lines().find(|line| line.contains("read before writing")).unwrap();
        assert_holds(written, &[&file, &made]);

        let mut stranger = project.session("stranger");
        stranger.prompt("Write something else.");
        assert_holds(&stranger.write(&file, "lost\n").refusal, &["Read it first"]);
        restart(&project, &[&id]);
        assert_eq!(
            (project.read(&file).as_str(), project.exists(&made)),
            (LINES, false),
            "{place}"
        );
        project.ok(&["undo"]);
        let done = project.json(&["done", &id, "--commit"]);
        assert_holds(&done["left_out"].to_string(), &[&file, &made]);
        assert_lacks(&uncommitted(&project), &["own.txt"]);
    }
}

#[test]
fn a_task_that_moves_to_another_worktree_keeps_its_earlier_files() {
    let project = project();
    project.sh("git worktree add -q ../side");
    let mut session = at_work(&project);
    session.edit("app.txt", "one", "ONE");
    session.move_to(&project.beside("side"));
    session.edit("app.txt", "two", "TWO");
    session.kill();
    restart(&project, &[]);
    assert_eq!([project.read("app.txt"), project.read("../side/app.txt")], [LINES; 2]);
}

#[test]
fn binary_files_and_links_come_back_and_a_name_that_is_not_text_is_named() {
    let project = project();
    project.sh("printf 'a\\0b' > data && ln -s data link");
    at_work(&project).shell("sh -c 'x=$(echo dat)a; printf \"c\\0d\" > $x; ln -sfn app.txt l${x%data}ink; touch $(printf \"n\\377\")'");
    // Only Linux allows such a name.
    let kept = cfg!(target_os = "linux").then_some(["n\u{fffd}", "no_copy"]);
    assert_eq!(restart(&project, &[])["kept"], json!(Vec::from_iter(kept)));
    assert_eq!(project.sh("cat link"), "a\0b");
}

#[test]
fn undo_takes_back_done_and_leaves_its_commit() {
    let project = Sandbox::from_example("gsd");
    project.write("check.sh", "true\n");
    let (task, before) = (project.task(), project.sh("cat .gsd/milestones/M001/slices/S01/*.md"));
    let commit = project.json(&["done", "--commit", "--yes"])["commit"].clone();
    let undone = project.json(&["undo"]);
    assert_eq!((&undone["action"], &undone["commit"]), (&json!("done"), &commit));
    assert_eq!((&project.task()["id"], &project.task()["state"]), (&task["id"], &task["state"]));
    assert_eq!(project.sh("cat .gsd/milestones/M001/slices/S01/*.md"), before);
}
