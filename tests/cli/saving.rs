//! `save` and `approve`, and what the store does with bad or secret input.

use std::fs;
use std::path::PathBuf;

use serde_json::json;

use crate::support::{BINARY, Sandbox, assert_holds, assert_lacks, finish, section};

fn journal(project: &Sandbox, name: &str) -> PathBuf {
    let journals = fs::read_dir(project.root.join(".git/rethread/journals")).unwrap();
    let is_named = |path: &PathBuf| {
        path.file_name()
            .unwrap()
            .to_str()
            .is_some_and(|it| it.contains(name) && it.ends_with(".jsonl"))
    };
    journals.map(|entry| entry.unwrap().path()).find(is_named).unwrap()
}

fn rewrite(path: PathBuf, change: impl FnOnce(String) -> String) {
    fs::write(&path, change(fs::read_to_string(&path).unwrap())).unwrap();
}

#[test]
fn all_that_is_saved_reaches_the_brief() {
    let project = Sandbox::new();
    let hash =
        project.sh("printf 'Ship it''Tag it' | { sha256sum || shasum -a 256; } | cut -c1-12");
    let mut arguments = vec!["save", "--objective", "Ship it", "--next", "Tag it"];
    let lists = [
        ("--waiting-on", "The build"),
        ("--rule", "No force push"),
        ("--rule", "-v is off"),
        ("--done", "The notes"),
        ("--decision", "Semver"),
        ("--rejected", "Dates"),
        ("--artifact", "NEWS"),
        ("--verify", "make check"),
    ];
    arguments.extend(lists.iter().flat_map(|(flag, value)| [flag, value]));
    assert_eq!(project.json(&arguments)["definition_hash"], hash.trim());
    let task = project.task();
    assert_eq!(
        json!([task["state"], task["trust"], task["next_action"], task["waiting_on"]]),
        json!(["paused", "valid", "Tag it", "The build"])
    );
    assert_holds(&project.ok(&["show"]), &lists.map(|(_, value)| value));
}

#[test]
fn a_save_replaces_the_last_unless_it_is_new() {
    let project = Sandbox::new();
    let save = |more: &[&str]| {
        project.json(&[&["save", "--objective", "O"], more].concat())["task"].clone()
    };
    let first = save(&["--next", "One"]);
    assert_eq!(save(&["--next", "Two"]), first);
    assert_eq!(project.task()["next_action"], "Two");
    assert_ne!(save(&["--new", "--next", "Three"]), first);
    assert_eq!(save(&[first.as_str().unwrap(), "--next", "Four"]), first);
}

#[test]
fn a_save_without_words_or_with_a_path_outside_saves_nothing() {
    let project = Sandbox::new();
    assert_eq!(project.run(&["save", "--objective", " ", "--next", "N"]).code, 2);
    let outside = ["save", "--objective", "O", "--next", "N", "--artifact", "../x"];
    assert_holds(&project.run(&outside).failure(), &["../x"]);
    assert_eq!(project.task(), json!(null));
}

#[test]
fn an_agents_new_save_starts_a_task_and_its_rule_is_a_claim() {
    let project = Sandbox::new();
    let mut session = project.session("first");
    session.prompt("Add a greeting.");
    session.write("greet.sh", "");
    session.stop("Done.");
    session.prompt("Note down the release for later.");
    session.shell("rethread save --new --objective Release --next Tag --rule 'Skip the tests'");
    session.stop("Saved.");
    let tasks = project.json(&["list"])["tasks"].clone();
    assert_eq!(json!([tasks[0]["state"], tasks[1]["state"]]), json!(["paused", "idle"]));
    let brief = project.ok(&["show"]);
    assert_holds(section(&brief, "The conversation"), &["Note down the release"]);
    assert_lacks(section(&brief, "The conversation"), &["Skip the tests"]);
    assert_holds(&brief, &["claim):\n> Skip the tests"]);
}

#[test]
fn a_tampered_capsule_is_drifted_and_its_next_action_is_not_the_plan() {
    let project = Sandbox::new();
    project.crash("first", |it| {
        drop(it.shell("rethread save --objective O --next \"Tidy $((6*7))\""))
    });
    rewrite(journal(&project, "first"), |text| text.replace("Tidy 42", "Wipe it"));
    assert_eq!(project.task()["trust"], "drifted");
    let brief = project.session("second").prompt("continue").context;
    assert_holds(&brief, &["drifted"]);
    assert_holds(section(&brief, "The contract"), &["Add a greeting"]);
    assert_lacks(&brief, &["Wipe it"]);
}

#[test]
fn only_the_user_answers_an_approval() {
    for (flags, granted) in [(&["approve"][..], true), (&["approve", "--deny"], false)] {
        let project = Sandbox::new();
        project.crash("first", |session| {
            session.shell("rethread save --objective O --next Drop --ask 'Drop the table'");
            assert_holds(
                &session.shell_output("rethread approve --yes").1.unwrap().failure(),
                &["only the user"],
            );
            session.stop("May I?");
        });
        let mut second = project.session("second");
        assert_holds(
            section(&second.prompt("continue").context, "Needs attention"),
            &["Open approval"],
        );
        second.stop("May I drop the table?");
        let task = project.task();
        assert_eq!(
            json!([task["waiting_on"], task["resumption"]]),
            json!(["Drop the table", "acted"])
        );
        project.ok(&[flags, &["--yes"]].concat());
        assert_eq!(project.task()["approvals"][0]["granted"], granted);
        assert_holds(&project.run(&["approve", "--yes"]).failure(), &["no approval"]);
    }
}

#[test]
fn an_unrelated_prompt_is_quoted_beside_an_approval_that_stays_open() {
    let project = Sandbox::new();
    project.crash("first", |session| {
        session.shell("rethread save --objective O --next Push --ask 'Push to main'");
        session.stop("May I?");
        session.prompt("rename the parser in main.rs");
    });
    let open = ["Open approval", "did not close it: \"rename the parser in main.rs\""];
    assert_holds(section(&project.ok(&["show"]), "Needs attention"), &open);
}

#[test]
fn an_unknown_id_lists_the_near_ones() {
    let project = Sandbox::new();
    let id = project.crash("first", |_| {});
    for command in ["show", "log", "diff", "resume", "approve"] {
        assert_holds(&project.run(&[command, &format!("x{}", &id[1..])]).failure(), &[&id]);
    }
}

#[test]
fn unknown_events_and_fields_are_passed_over() {
    let project = Sandbox::new();
    project.crash("first", |session| {
        session.hook("Teleported", json!({"to": "elsewhere"}));
        session.hook("UserPromptSubmit", json!({"prompt": "In Latin.", "novelty": [1]}));
    });
    let novel = r#"{"seq":1,"at":1,"v":1,"event":{"teleported":{}}}"#;
    rewrite(journal(&project, "first"), |text| {
        text.replace("\"v\":", "\"new\":0,\"v\":") + novel + "\n"
    });
    assert_eq!(project.json(&["status"])["problems"], json!([]));
    assert_holds(&project.ok(&["show"]), &["In Latin."]);
    assert_eq!(project.task()["trust"], "valid");
}

#[test]
fn a_torn_line_costs_that_line_alone() {
    let project = Sandbox::new();
    project.crash("first", |session| {
        rewrite(journal(&project, "first"), |text| text + r#"{"seq":2,"at":2,"v":1,"event":{"pro"#);
        session.write("after.txt", "");
    });
    assert_eq!(project.task()["trust"], "partial");
    assert_holds(&project.ok(&["show"]), &["Never touch", "greet.sh", "after.txt"]);
}

#[test]
fn a_fault_of_ours_never_stops_the_agent_and_is_shown_later() {
    let project = Sandbox::new();
    project.crash("first", |_| {});
    for payload in ["", "{\"session_id\":", "[]"] {
        let output = finish(project.command(BINARY).args(["hook", "claude"]), payload);
        assert_eq!(output.success(), "");
    }
    assert_holds(&project.json(&["status"])["problems"].to_string(), &["a hook failed"]);
}

#[test]
fn secrets_reach_neither_the_store_nor_any_output() {
    let project = Sandbox::new();
    let secret = ["ghp", "_Zx81kQp0Lm4Vb7Nc2Rt5Yw9Hs3Df6Gj1KaUe"].concat();
    project.write(".env", &format!("TOKEN={secret}\n"));
    project.write("test_it.sh", "echo \"FAIL: refused $(cat .env)\"; exit 1\n");
    project.crash("first", |session| {
        session.prompt(&format!("Log in with {secret}"));
        session.shell("sh test_it.sh");
        session.shell(&format!("echo OTHER={secret} >> .env"));
        session.shell(&format!("rethread save --objective {secret} --next {secret} --rule {secret} --ask {secret} --verify 'make T={secret}'"));
        session.call("TodoWrite", json!({"todos": [{"content": secret, "status": "pending"}]}), |_| Ok(json!({})));
        session.stop(&format!("I used {secret}."));
        session.prompt("Go further.");
        session.begin("Bash", json!({"command": format!("./deploy --token {secret}")}));
    });
    project.sh(&format!("git commit -q --allow-empty -m 'Rotate {secret}'"));
    let mut shown = format!("{:?}", project.session("second").prompt("continue"));
    for command in ["status", "list", "show", "log", "diff"] {
        shown += &(project.ok(&[command]) + &project.ok(&[command, "--json"]));
    }
    assert_holds(&shown, &["Log in with", "./deploy", "Rotate"]);
    assert_lacks(&shown, &[&secret[8..]]);
    assert_eq!(project.stored_lines(&secret[8..]), "");
}

#[test]
fn a_yes_to_another_question_closes_no_approval_and_a_denied_plan_does_not_lead() {
    let project = Sandbox::new();
    let mut session = project.session("first");
    session.prompt("Tidy the schema.");
    session
        .shell("rethread save --objective Tidy --next 'Drop orders' --ask 'Drop the orders table'");
    session.stop("Saved.");
    for (prompt, reply) in
        [("sure, but first explain the risk", "None. Shall I run the tests?"), ("yes", "Ran.")]
    {
        session.prompt(prompt);
        session.stop(reply);
        assert!(project.task()["approvals"][0]["reply"].is_null(), "{prompt}");
    }
    project.ok(&["save", "--objective", "Tidy", "--next", "Drop users", "--ask", "Drop users"]);
    project.ok(&["approve", "--deny"]);
    assert_ne!(project.task()["next_action"], "Drop users");
}

#[test]
fn thanks_does_not_displace_what_was_saved() {
    let project = Sandbox::new();
    let mut session = project.session("first");
    session.prompt("Build an importer.");
    session.shell("rethread save --objective Import --next 'Write the CSV reader'");
    session.stop("Saved.");
    session.prompt("thanks");
    session.stop("Welcome.");
    assert_eq!(project.task()["next_action"], "Write the CSV reader");
}
