//! What a brief says of a project that changed while no agent was at work.

use std::fs;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::{Sandbox, assert_holds, assert_lacks, section};

fn crashed() -> Sandbox {
    let project = Sandbox::new();
    project.sh("git commit -q --allow-empty -m 'Second commit'");
    project.crash("first", |_| {});
    project
}

fn drift(project: &Sandbox) -> Value {
    project.json(&["resume"])["drift"].clone()
}

fn changed_since(project: &Sandbox) -> String {
    let brief = project.ok(&["show"]);
    // The task's own files follow what has changed since.
    section(&brief, "Needs attention").split("- Written by this task").next().unwrap().to_owned()
}

#[track_caller]
fn assert_unchanged(project: &Sandbox) {
    assert_lacks(&project.ok(&["show"]), &["## Changed since"]);
}

#[test]
fn head_is_told_as_ahead_behind_diverged_or_missing() {
    let amend = "git commit -q --amend --allow-empty -m Other";
    let prune = format!("{amend} && git reflog expire --expire=now --all && git gc -q --prune=now");
    let cases = [
        ("git gc -q", "same", ""),
        ("git commit -q --allow-empty -m Third", "ahead", "Third"),
        ("git reset -q HEAD~", "behind", "Second commit"),
        (amend, "diverged", "Other"),
        (&prune, "missing", "missing"),
    ];
    for (script, head, told) in cases {
        let project = crashed();
        project.sh(script);
        assert_eq!(drift(&project)["head"], head);
        assert_holds(&project.ok(&["show"]), &[told]);
    }
}

#[test]
fn another_branch_and_a_detached_head_are_told() {
    let project = crashed();
    project.sh("git checkout -qb other");
    assert_holds(&changed_since(&project), &["\"main\"", "\"other\""]);
    project.sh("git checkout -q --detach");
    assert_holds(&changed_since(&project), &["detached"]);
}

#[test]
fn a_merge_or_rebase_under_way_is_told() {
    for operation in ["merge", "rebase"] {
        let project = crashed();
        project.sh("git checkout -qb other && echo a > README.md && git commit -qam A");
        project.sh("git checkout -q main && echo b > README.md && git commit -qam B");
        project.sh(&format!("! git {operation} other"));
        assert_holds(&changed_since(&project), &[&format!("{operation} is under way")]);
    }
}

#[test]
fn the_tasks_own_commits_and_branches_are_no_drift_however_refs_are_stored() {
    let setups = ["git branch side && git pack-refs --all", "git branch side"];
    for setup in setups {
        let project = Sandbox::new();
        project.sh(setup);
        project.crash("first", |session| {
            session.shell("git add . && git commit -qm Greet");
            session.shell("git checkout -q side && git checkout -q main -- greet.sh");
        });
        assert_unchanged(&project);
        assert_eq!(project.task()["branch"], "side");
        assert_eq!(drift(&project)["own_commits"][0]["subject"], "Greet");
    }
}

#[test]
fn in_a_reftable_the_tasks_own_commit_is_no_drift() {
    let project = Sandbox::without_git();
    // An older git ignores the variable, and then this is the plain case.
    project.sh("GIT_DEFAULT_REF_FORMAT=reftable git init -q && git commit -q --allow-empty -m One");
    project.crash("first", |session| {
        session.shell("git add . && git commit -qm Greet");
        session.stop("Committed.");
        session.prompt("Add a farewell.");
    });
    assert_unchanged(&project);
    project.sh("git commit -q --allow-empty -m Theirs");
    assert_holds(&changed_since(&project), &["Theirs"]);
}

#[test]
fn a_commands_edits_are_ours_a_checks_are_uncertain_and_the_users_are_neither() {
    let project = Sandbox::new();
    project.write("test_all.sh", "echo made > made.txt\n");
    project.write("mine.txt", "the user's own\n");
    project.crash("first", |session| {
        session.shell("sed -i s/Project/Greeter/ README.md");
        session.shell("sh test_all.sh");
    });
    let files = drift(&project)["files"].clone();
    let owners = files.as_array().unwrap().iter().map(|it| json!([it["path"], it["ownership"]]));
    assert_eq!(
        Value::from_iter(owners),
        json!([["README.md", "ours"], ["greet.sh", "ours"], ["made.txt", "uncertain"]])
    );
    assert_unchanged(&project);
}

#[test]
fn a_file_that_someone_deleted_is_not_put_down_to_the_tasks_commands() {
    let project = Sandbox::new();
    project.crash("first", |session| {
        session.stop("Written.");
        session.prompt("Now try it.");
        session.shell("sh greet.sh");
        session.read("greet.sh");
    });
    project.sh("rm greet.sh");
    assert_eq!(drift(&project)["files"][0]["state"], "deleted");
    assert_holds(&changed_since(&project), &["Deleted", "greet.sh"]);
}

#[test]
fn a_file_that_was_put_back_or_that_the_task_removed_is_told_as_such() {
    let project = Sandbox::new();
    project.crash("first", |session| {
        session.edit("README.md", "Project", "Greeter");
        session.stop("Written.");
        session.prompt("Drop the script.");
        session.shell("rm greet.sh");
    });
    project.sh("git checkout -q README.md");
    assert_holds(&changed_since(&project), &["Put back", "README.md"]);
    assert_lacks(&changed_since(&project), &["greet.sh"]);
}

#[test]
fn each_expected_artifact_is_missing_present_or_changed() {
    let project = Sandbox::new();
    project.sh("echo a > kept && echo a > edited");
    project.sh("rethread save --objective O --next N --artifact kept --artifact edited --artifact absent --artifact README.md");
    project.sh("echo b > edited && echo b >> README.md && git commit -qam More");
    assert_eq!(
        drift(&project)["artifacts"],
        json!([
            ["kept", "present"],
            ["edited", "changed"],
            ["absent", "missing"],
            ["README.md", "changed"]
        ])
    );
}

#[test]
fn a_check_is_out_of_date_once_files_change_after_it() {
    let cases = [
        ("ls", "", false),
        ("ls", "echo >> README.md", true),
        ("echo >> greet.sh", "", true),
        ("sh generate.sh", "", true),
    ];
    for (by_agent, by_user, is_stale) in cases {
        let project = Sandbox::new();
        project.write("test_it.sh", "echo ran > test.log; exit 1\n");
        project.write("generate.sh", "echo made > made.txt\n");
        project.crash("first", |session| {
            session.shell("sh test_it.sh");
            session.read("greet.sh");
            session.shell(by_agent);
        });
        project.sh(by_user);
        let brief = project.ok(&["show"]);
        let runs = section(&brief, "Last runs");
        assert_eq!(
            runs.contains("out of date") || runs.contains("edit since"),
            is_stale,
            "{brief}"
        );
    }
}

#[test]
fn a_later_session_on_the_same_files_is_named_and_other_changes_are_not_forgotten() {
    let project = Sandbox::new();
    let first = project.crash("first", |session| {
        session.shell("sh greet.sh");
        session.read("greet.sh");
    });
    project.sh("echo more >> README.md");
    let mut later = project.session("later");
    later.prompt("Fix the spelling.");
    later.edit("greet.sh", "helo", "hello");
    later.stop("Fixed.");
    later.exit();
    let later = project.json(&["list"])["tasks"][0]["id"].clone();
    let brief = project.ok(&["show", &first]);
    assert_holds(
        section(&brief, "Needs attention"),
        &[later.as_str().unwrap(), "greet.sh", "README.md"],
    );
}

#[test]
fn an_edit_made_after_the_last_turn_is_drift_though_the_session_closed_later() {
    let project = Sandbox::new();
    let mut session = project.session("first");
    session.prompt("Add a greeting.");
    session.write("greet.sh", "echo hello\n");
    session.stop("Done.");
    project.sh("echo more >> README.md");
    session.exit();
    assert_holds(&changed_since(&project), &["README.md"]);
}

#[test]
fn a_task_belongs_to_its_worktree_and_outlives_it() {
    let project = Sandbox::new();
    let side = project.beside("side");
    project.sh("git worktree add -q -b side ../side");
    let mut first = project.session_in("first", &side);
    first.prompt("Add a greeting.");
    first.write("greet.sh", "echo helo\n");
    first.kill();
    assert_eq!(project.task()["worktree"], "side");
    assert_unchanged(&project);

    let mut here = project.session("here");
    assert_eq!(here.greeting.context, "");
    assert_holds(&here.prompt("continue").notice, &["worktree", "side"]);
    project.sh("git worktree move ../side ../moved");
    assert_holds(
        &project.session_in("there", &project.beside("moved")).greeting.context,
        &["greeting"],
    );
    project.sh("git worktree remove --force ../moved");
    assert_holds(&changed_since(&project), &["is gone", "greet.sh"]);
}

#[test]
fn a_moved_folder_keeps_its_tasks() {
    let mut project = crashed();
    let moved = project.beside("new name");
    fs::rename(&project.root, &moved).unwrap();
    project.root = moved;
    assert_unchanged(&project);
    assert_holds(&project.session("second").prompt("continue").context, &["\"greet.sh\""]);
}

#[test]
fn a_repository_with_no_commit_gains_its_first() {
    let project = Sandbox::without_git();
    project.sh("git init -qb main");
    project.crash("first", |_| {});
    assert_unchanged(&project);
    project.sh("git add . && git commit -qm 'At last'");
    assert_holds(&changed_since(&project), &["At last"]);
    assert_lacks(&changed_since(&project), &["greet.sh", "branch"]);
}

#[test]
fn without_git_only_init_makes_the_store_and_it_survives_git_init() {
    let project = Sandbox::without_git();
    project.session("unwired").prompt("Say hello.");
    project.ok(&["status"]);
    assert!(!project.exists(".rethread"));

    project.ok(&["init", "--host", "claude"]);
    project.crash("first", |_| {});
    assert_unchanged(&project);
    project.sh("echo >> greet.sh && echo new > theirs.txt");
    assert_holds(&changed_since(&project), &["greet.sh", "theirs.txt"]);

    assert_lacks(
        &project.sh("git init -qb main && git add . && git commit -qm One && git ls-files"),
        &[".rethread"],
    );
    let brief = project.session("second").prompt("continue").context;
    assert_holds(section(&brief, "Needs attention"), &["One", "greet.sh"]);
    assert!(project.exists(".git/rethread") && !project.exists(".rethread"));
}

#[test]
fn a_command_that_outlived_its_host_is_said_to_be_running() {
    let project = Sandbox::new();
    project.write("wait.sh", "echo begun; read line\n");
    project.crash("first", |it| drop(it.begin("Bash", json!({"command": "sh wait.sh"}))));
    let mut command = project.command("sh");
    let mut orphan =
        command.arg("wait.sh").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    std::io::Read::read_exact(orphan.stdout.as_mut().unwrap(), &mut [0; 5]).unwrap();
    assert_holds(&project.ok(&["show"]), &[&format!("still running (pid {})", orphan.id())]);
    orphan.wait().unwrap();
    assert_lacks(&project.ok(&["show"]), &["still running"]);
}

#[test]
fn nothing_of_gits_own_is_written() {
    let project = Sandbox::new();
    // A stale time is what would make git refresh its index.
    project.sh("echo a > staged && git add staged && touch -t 200101010000 README.md");
    let sums = "find .git -path .git/rethread -prune -o -type f -exec cksum {} + | sort";
    let before = project.sh(sums);
    project.crash("first", |_| {});
    project.session("second").prompt("continue");
    project.sh(
        "rethread status && rethread show && rethread diff && rethread save --objective O --next N",
    );
    assert_eq!(project.sh(sums), before);
}
