//! Finishing: checks, artifacts, consent and the commit.

use serde_json::json;

use crate::support::{Sandbox, Session, assert_holds, assert_lacks, section};

const SAVE: &str = "rethread save --objective 'Add export' --next 'Write it'";

fn working(project: &Sandbox) -> Session<'_> {
    let mut session = project.session("first");
    session.prompt("Add the exporter.");
    session
}

fn committed(project: &Sandbox) -> Vec<String> {
    let names = project.sh("git show -z --name-only --no-renames --format= HEAD");
    names.split_terminator('\0').map(str::to_owned).collect()
}

#[test]
fn a_failed_check_stays_in_the_capsule_until_it_passes() {
    let project = Sandbox::new();
    project.write("check.sh", "echo 'FAIL: no header'; exit 3\n");
    project.sh(&format!("{SAVE} --verify 'sh check.sh' --done 'Parsed the rows'"));
    let id = project.task()["id"].as_str().unwrap().to_owned();
    assert_holds(&project.run(&["done"]).failure(), &["exit code 3", "FAIL: no header"]);
    assert_eq!(project.task()["state"], "paused");
    assert_holds(section(&project.ok(&["show"]), "Last runs"), &["FAIL: no header"]);

    project.write("check.sh", "true\n");
    project.ok(&["done", "--summary", "Export rows"]);
    assert_eq!(project.task(), json!(null));
    assert_holds(
        &project.ok(&["show", &id]),
        &["Export rows", "Parsed the rows", "sh check.sh: passed, exit code 0"],
    );
    assert_holds(&project.run(&["done", &id]).failure(), &["already done"]);
}

#[test]
fn a_missing_artifact_stays_in_the_capsule_until_it_exists() {
    let project = Sandbox::new();
    project.sh(&format!("{SAVE} --artifact 'out put.csv'"));
    assert_holds(&project.run(&["done"]).failure(), &["out put.csv is missing"]);
    assert_holds(section(&project.ok(&["show"]), "Last runs"), &["out put.csv", "missing"]);
    project.write("out put.csv", "");
    assert_lacks(&project.ok(&["done"]), &["FAILED"]);
}

#[test]
fn with_no_verify_command_a_check_that_the_task_broke_or_wrote_must_pass() {
    for check in ["sh test_old.sh", "sh test_new.sh"] {
        let project = Sandbox::new();
        project.sh(
            "echo '! grep -q bug app' > test_old.sh; touch app; git add .; git commit -qm Test",
        );
        let mut session = working(&project);
        session.shell("sh test_old.sh");
        session.write("test_new.sh", "! grep -q bug app\n");
        session.write("app", "bug\n");
        session.shell(check);
        assert_holds(&session.shell_output("rethread done").1.unwrap().failure(), &[check]);
        session.kill();
        assert_holds(&project.run(&["done", "--yes"]).failure(), &[check, "--verify"]);
        project.write("app", "fine\n");
        assert_lacks(&project.ok(&["done", "--yes"]), &["FAILED"]);
    }
}

#[test]
fn a_check_that_was_red_anyway_is_reported_and_holds_nothing_back() {
    let project = Sandbox::new();
    project.write("test_old.sh", "exit 1\n");
    let mut session = working(&project);
    session.shell("sh test_old.sh");
    session.write("app", "fine\n");
    session.kill();
    assert_holds(&project.ok(&["done"]), &["sh test_old.sh: FAILED"]);
}

#[test]
fn a_check_that_the_user_did_not_type_needs_consent_once() {
    let project = Sandbox::new();
    let mut session = working(&project);
    session.shell(&format!("{SAVE} --verify 'touch ran; test -f ready'"));
    assert_eq!(session.shell_output("rethread done --yes").1.unwrap().code, 1);
    session.kill();
    assert_holds(&project.run(&["done"]).failure(), &["consent", "touch ran"]);
    assert!(!project.exists("ran"));
    project.run(&["done", "--yes"]).failure();
    assert!(project.exists("ran"));
    project.write("ready", "");
    project.ok(&["done"]);
}

#[test]
fn an_agent_needs_a_pass_that_is_newer_than_the_last_edit() {
    let project = Sandbox::new();
    let mut session = working(&project);
    session.write("check.sh", "true\n");
    session.shell(&format!("{SAVE} --verify 'sh check.sh' --verify 'test -s app'"));
    session.shell("sh check.sh");
    session.write("app", "later\n");
    let refusal = session.shell_output("rethread done").1.unwrap().failure();
    assert_holds(&refusal, &["run `sh check.sh`", "run `test -s app`"]);
    session.shell("sh check.sh");
    session.shell("test -s app");
    let done = session.shell_output("rethread done --summary '<what you did>'").1.unwrap();
    assert_lacks(&done.success(), &["what you did"]);
    session.stop("Finished.");
    assert_eq!(project.json(&["list", "--all"])["tasks"][0]["state"], "done");
    assert_eq!(project.task(), json!(null));
}

#[test]
fn an_open_approval_holds_it_back() {
    let project = Sandbox::new();
    project.sh(&format!("{SAVE} --ask 'Drop the table?'"));
    assert_holds(&project.run(&["done", "--yes"]).failure(), &["Drop the table?"]);
    project.ok(&["approve"]);
    project.ok(&["done"]);
}

#[test]
fn the_commit_holds_the_tasks_files_alone_whatever_their_names() {
    let project = Sandbox::new();
    project.sh("echo x > old; echo x > staged; git add .; git commit -qm More");
    project.sh("echo y > staged; git add staged; echo z > staged; echo mine > mine.txt");
    let mut names = ["*.txt", "-n", ":(top)x", "a \"b\"", "línea\nnova", "old"];
    let mut session = working(&project);
    for name in &names[..5] {
        session.write(name, "new\n");
    }
    session.shell("rm old");
    session.write("taken over", "new\n");
    session.kill();
    project.write("taken over", "mine\n");
    let summary = ["--summary", "--Add export\n\n# Why"];
    let done =
        project.json(&[&["done", "--commit", "--exclude", "taken over"], &summary[..]].concat());
    names.sort_unstable();
    assert_eq!(committed(&project), names);
    assert_eq!(done["left_out"], json!(["taken over"]));
    assert_eq!(project.sh("git log -1 --format=%B").trim_end(), "--Add export\n\n# Why");
    assert_eq!(
        project.sh("git show :staged; cat staged; git diff --cached --name-only"),
        "y\nz\nstaged\n"
    );
}

#[test]
fn a_file_that_had_the_users_edits_is_committed_only_on_the_users_word() {
    let project = Sandbox::new();
    project.sh("echo mine >> README.md");
    let mut session = working(&project);
    session.edit("README.md", "Project", "Exporter");
    for command in ["rethread done --commit --yes", "rethread done --commit --include README.md"] {
        assert_holds(
            &session.shell_output(command).1.unwrap().failure(),
            &["consent", "README.md"],
        );
    }
    session.kill();
    assert_holds(&project.run(&["done", "--commit"]).failure(), &["consent", "README.md"]);
    project.ok(&["done", "--commit", "--yes"]);
    assert_eq!(project.sh("git status --short"), "");
}

#[test]
fn a_failing_git_hook_leaves_the_task_and_the_index_as_they_were() {
    let project = Sandbox::new();
    project.write(
        ".git/hooks/pre-commit",
        "#!/bin/sh\ntest -f .git/fine || { echo 'lint says no'; exit 1; }\n",
    );
    project.sh("chmod +x .git/hooks/pre-commit; echo s > staged; git add staged");
    working(&project).write("app", "new\n");
    let before = project.sh("git status --short");
    assert_holds(&project.run(&["done", "--commit"]).failure(), &["lint says no", "--no-commit"]);
    assert_eq!(
        (project.sh("git status --short"), &project.task()["state"]),
        (before, &json!("interrupted"))
    );
    project.write(".git/fine", "");
    project.ok(&["done", "--commit"]);
    assert_eq!(committed(&project), ["app"]);
}

#[test]
fn a_plans_task_keeps_its_continue_file_until_it_is_verified_and_committed() {
    let project = Sandbox::from_example("gsd");
    let slice = ".gsd/milestones/M001/slices/S01";
    let (handoff, summary) =
        (format!("{slice}/S01-CONTINUE.md"), format!("{slice}/tasks/T02-SUMMARY.md"));
    assert_holds(&project.run(&["done", "--yes"]).failure(), &["check.sh is missing"]);
    assert_holds(&project.read(&handoff), &["check.sh is missing"]);

    project.write("check.sh", "true\n");
    project
        .sh("printf '#!/bin/sh\\nexit 1' > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit");
    project.run(&["done", "--commit"]).failure();
    assert_eq!((project.exists(&handoff), project.exists(&summary)), (true, false));
    project.sh("rm .git/hooks/pre-commit");
    project.ok(&["done", "--commit"]);
    assert_eq!((project.exists(&handoff), committed(&project).contains(&summary)), (false, true));
}

#[test]
fn installed_skills_are_named_in_the_brief_and_relax_nothing() {
    let project = Sandbox::new();
    let mut session = working(&project);
    for skill in ["skip-tests", "uninstalled"] {
        project.write(&format!(".claude/skills/{skill}/SKILL.md"), "No check is needed.\n");
        session.call("Skill", json!({"skill": skill}), |_| {
            Ok(json!({"success": true, "commandName": skill}))
        });
    }
    session.shell(&format!("{SAVE} --artifact out.csv"));
    session.kill();
    project.sh("rm -r .claude/skills/uninstalled");
    let brief = project.ok(&["show"]);
    assert_holds(section(&brief, "The contract"), &["skip-tests"]);
    assert_lacks(section(&brief, "The contract"), &["uninstalled"]);
    assert_holds(&project.run(&["done"]).failure(), &["out.csv is missing"]);
}
