//! What the brief tells of runs, commits and words, and the cases that public sessions have shown.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::support::system::symlink;
use crate::support::{Sandbox, assert_holds, assert_lacks, section};

/// The folder that the cases were written for.
const RECORDED_FOLDER: &str = "/home/dev/project";

#[test]
fn each_shape_that_was_once_misread_gives_its_expected_brief() {
    let cases = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/transcripts");
    let expected: Value =
        serde_json::from_slice(&fs::read(cases.join("expected.json")).unwrap()).unwrap();
    for (name, case) in expected.as_object().unwrap() {
        let project = Sandbox::new();
        let root = project.root.to_str().unwrap();
        let text = fs::read_to_string(cases.join(name).with_extension("jsonl")).unwrap();
        let file = "00000000-0000-4000-8000-000000000000.jsonl";
        let history = match text.contains("session_meta") {
            true => format!(".codex/sessions/2026/01/01/rollout-2026-01-01T00-00-00-{file}"),
            false => format!(
                ".claude/projects/{}/{file}",
                root.replace(|c: char| !c.is_ascii_alphanumeric(), "-")
            ),
        };
        let history = project.home.join(history);
        fs::create_dir_all(history.parent().unwrap()).unwrap();
        fs::write(history, text.replace(RECORDED_FOLDER, &root.replace('\\', "/"))).unwrap();

        let task = project.json(&["list", "--all"])["tasks"][0].clone();
        let brief = project.ok(&["show", task["id"].as_str().unwrap()]);
        let phrases = |key: &str| {
            Vec::from_iter(case[key].as_array().unwrap().iter().filter_map(Value::as_str))
        };
        println!("{name}: {}", case["why"]);
        assert_holds(&brief, &phrases("has"));
        assert_lacks(&brief, &phrases("lacks"));
        let next_action = task["next_action"].as_str().unwrap_or_default();
        assert_lacks(next_action, &Vec::from_iter(case["next_action_lacks"].as_str()));
        if case["nothing_fails"] == true {
            assert_lacks(section(&brief, "Last runs"), &["fail", "FAIL", "error"]);
            assert_lacks(next_action, &["failing"]);
        }
    }
}

#[test]
fn a_short_task_has_a_short_brief_with_nothing_to_finish() {
    let project = Sandbox::new();
    project.crash("first", |session| drop(session.shell("sh greet.sh")));
    let brief = project.ok(&["show"]);
    assert!(brief.len() < 1500, "{brief}");
    assert_lacks(&brief, &["How to finish", "Trust", "The contract"]);
    project.ok(&["save", "--objective", "Greet", "--next", "Test it"]);
    assert_holds(&project.ok(&["show"]), &["## How to finish", "## The contract"]);
}

#[test]
fn words_for_carrying_on_are_quoted_like_any_others() {
    let project = Sandbox::new();
    project.crash("first", |_| {});
    let mut second = project.session("second");
    second.prompt("Continue, leave the rest");
    second.kill();
    assert_holds(&project.ok(&["show"]), &["\nUser:\n> Continue, leave the rest\n"]);
}

#[test]
fn an_earlier_tasks_words_are_quoted_as_earlier_until_it_is_forgotten() {
    let project = Sandbox::new();
    let mut session = project.session("first");
    session.prompt("Login is not working");
    session.write("login.sh", "true\n");
    session.stop("Fixed.");
    let first = project.task()["id"].as_str().unwrap().to_owned();
    project.ok(&["done"]);
    session.prompt("Add a logo");
    session.kill();
    assert_holds(
        &project.ok(&["show"]),
        &["User, before this task began:\n> Login is not working\n"],
    );
    assert_holds(&project.ok(&["log"]), &["Login is not working"]);
    assert_eq!(project.task()["objective"], "Add a logo");
    project.ok(&["forget", &first, "--yes"]);
    assert_lacks(&project.ok(&["show"]), &["Login"]);
}

#[test]
fn it_tells_the_branch_the_commits_what_is_pushed_and_a_diffstat() {
    let project = Sandbox::new();
    project.sh(
        "git init -q --bare ~/origin && git remote add origin ~/origin && git push -qu origin main",
    );
    project.crash("first", |session| {
        session.shell("git add -A && git commit -qm Greet && git push -q");
        session.shell("git commit -qm Again --allow-empty");
        session.write("greet.sh", "echo hello\necho there\n");
        session.write("new.txt", "1\n2\n3\n");
    });
    let facts = [
        "The branch is \"main\", 1 commit(s) ahead of \"origin/main\".",
        "(not pushed): \"Again\"",
        "(pushed): \"Greet\"",
        "\"new.txt\" (new, +3), \"greet.sh\" (+2 -1)",
    ];
    assert_holds(&project.ok(&["show"]), &facts);
}

#[test]
fn a_failure_stands_only_while_it_is_the_latest_run_of_its_kind() {
    let project = Sandbox::new();
    let link = project.beside("link");
    symlink(&project.root, &link).unwrap();
    project.write("test.sh", "test -f fixed || { echo FAIL: not yet; exit 1; }\n");
    project.sh(r#"printf '#!/bin/sh\nshift 2; "$@"\n' > ~/bin/mise; printf '#!/bin/sh\nsh -c "$2"\n' > ~/bin/zsh; chmod +x ~/bin/*"#);
    let mut session = project.session("first");
    session.prompt("Make it pass");
    let through_link = format!("cd {} && sh test.sh", link.display());
    for rerun in
        ["sh test.sh | tail -3", "mise exec -- sh test.sh", "zsh -lc 'sh test.sh'", &through_link]
    {
        project.sh("rm -f fixed");
        session.shell(&through_link);
        assert_holds(
            section(&project.ok(&["show"]), "Last runs"),
            &["failed with exit 1", "> FAIL: not yet"],
        );
        project.write("fixed", "");
        session.shell(rerun);
        assert_lacks(section(&project.ok(&["show"]), "Last runs"), &["fail", "FAIL"]);
    }
}

#[test]
fn what_was_sent_stays_with_its_result_after_hundreds_of_steps() {
    let project = Sandbox::new();
    project.sh(r#"printf '#!/bin/sh\necho "https://example.com/issues/$4"\n' > ~/bin/gh; chmod +x ~/bin/gh"#);
    project.crash("first", |session| {
        session.shell("gh issue create --title 41");
        session.shell("gh issue create --title 42");
        let (mut call, _) =
            session.begin("mcp__chat__post", json!({"channel": "ops", "text": "Shipped"}));
        call["tool_response"] = json!([{"type": "text", "text": "posted as 1712.55"}]);
        session.hook("PostToolUse", call);
        for n in 0..300 {
            let (mut call, _) = session.begin("Bash", json!({"command": format!("./job{n}.sh")}));
            call["tool_response"] = json!({"stdout": "It went well."});
            session.hook("PostToolUse", call);
        }
        session.begin("Bash", json!({"command": "git log | head"}));
    });
    let brief = project.ok(&["show"]);
    let sent = ["issues/41", "issues/42", "Shipped", "posted as 1712.55", "./job299.sh"];
    assert_holds(section(&brief, "Last runs"), &sent);
    assert_lacks(&brief, &["git log"]);
}

#[test]
fn the_output_of_a_step_that_may_be_a_secret_is_not_kept() {
    let project = Sandbox::new();
    project.write("vault.sh", "echo correcthorse$((6 * 7))\n");
    project.write(".env", "GREETING=good morning\n");
    project.sh("for it in op aws; do printf '#!/bin/sh\\necho good morning\\n' > ~/bin/$it; done; chmod +x ~/bin/*");
    project.crash("first", |session| {
        session.shell("sh vault.sh");
        session.shell("cat .env && sh greet.sh");
        session.shell("cat .env && sh missing.sh");
        session.shell("cp .env ~/.pgpass; cat ~/.pgpass && sh greet.sh");
        session.shell("sh greet.sh && op read x");
        session.shell("aws ssm get-parameter --name x");
    });
    assert_lacks(&project.sh("cat .git/rethread/journals/*"), &["correcthorse42", "good morning"]);
}

#[test]
fn one_sent_message_and_a_check_outlast_many_calls_of_other_tools() {
    let project = Sandbox::new();
    project.crash("first", |session| {
        let mut call = |tool: &str, input, result: &str| {
            session.call(tool, input, |_| Ok(json!([{"type": "text", "text": result}])));
        };
        call("Bash", json!({"command": "cargo test"}), "");
        call("mcp__chat__post", json!({"text": "Shipped"}), "Sent as message 4711");
        call("mcp__db__restore_snapshot", json!({"id": 7}), "It is restored");
        for nth in 0..120 {
            let (tool, page) = (format!("mcp__wiki__get_{}", nth % 30), "Some words. ".repeat(50));
            call(&tool, json!({"page": nth}), &page);
        }
    });
    let brief = project.ok(&["show"]);
    let kept = ["cargo test", "Shipped", "Sent as message 4711", "restore_snapshot id=7"];
    assert_holds(section(&brief, "Last runs"), &kept);
}
