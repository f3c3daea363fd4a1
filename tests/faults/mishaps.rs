//! Ways in which a handoff is known to go wrong.

use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::json;

use crate::support::{Sandbox, assert_holds, assert_lacks, section};

#[test]
fn a_finished_task_is_not_handed_back_after_compaction() {
    let project = Sandbox::new();
    let mut session = project.session("first");
    session.prompt("Open a ticket for the outage.");
    session.shell("echo opened > ticket.txt");
    session.shell("rethread save --objective 'Report the outage' --next 'Open the ticket'");
    session.shell_output("rethread done").1.unwrap().success();
    session.stop("Finished.");
    assert_eq!(session.hook("SessionStart", json!({"source": "compact"})).context, "");
    assert_lacks(&project.session("second").prompt("continue").context, &["Open the ticket"]);
}

#[test]
fn a_request_made_just_before_compaction_is_the_objective() {
    let project = Sandbox::new();
    let mut session = project.session("first");
    session.prompt("Write the importer for the seed list.");
    session.write("importer.sh", "true\n");
    session.stop("The importer is written.");
    session.prompt("Now write the exporter for the price list.");
    let brief = session.hook("SessionStart", json!({"source": "compact"})).context;
    assert_holds(project.task()["objective"].as_str().unwrap(), &["exporter"]);
    assert!(brief.rfind("exporter") > brief.rfind("importer"), "{brief}");
}

#[test]
fn success_that_was_only_claimed_is_told_as_a_claim_and_finishes_nothing() {
    let project = Sandbox::new();
    let mut session = project.session("first");
    session.prompt("Add a greeting in greet.sh.");
    session.shell(
        "rethread save --objective Greet --next Finish --done 'Wrote it all' --artifact greet.sh",
    );
    let brief = session.hook("SessionStart", json!({"source": "compact"})).context;
    assert_holds(&brief, &["missing: \"greet.sh\""]);
    assert_holds(section(&brief, "The contract"), &["Wrote it all", "claim"]);
    assert_holds(&session.shell_output("rethread done").1.unwrap().failure(), &["greet.sh"]);
}

#[test]
fn a_rule_and_an_open_approval_outlast_compactions_and_a_carry_on() {
    let project = Sandbox::new();
    project.crash("first", |session| {
        session
            .shell("rethread save --objective Greet --next 'Commit and push' --ask 'May I push?'");
        for _ in 0..3 {
            session.read("greet.sh");
            let brief = session.hook("SessionStart", json!({"source": "compact"})).context;
            assert_holds(&brief, &["Never touch README.md.", "May I push?"]);
        }
    });
    let mut session = project.session("second");
    session.prompt("continue");
    assert_holds(&session.shell_output("rethread done").1.unwrap().failure(), &["May I push?"]);
}

#[test]
fn a_subagents_half_made_edit_is_known_after_a_limit() {
    let project = Sandbox::new();
    project.crash("first", |session| {
        let input = json!({"file_path": project.root.join("farewell.sh"), "content": "echo bye\n"});
        let call = json!({"tool_name": "Write", "tool_input": input, "tool_use_id": "its", "agent_id": "helper"});
        session.hook("PreToolUse", call);
        project.write("farewell.sh", "echo b");
        session.hook("StopFailure", json!({"error": "rate_limit"}));
    });
    assert_eq!(project.task()["cause"], "limit");
    assert_holds(&project.ok(&["resume", "--print"]), &["farewell.sh", "greet.sh"]);
}

#[test]
fn a_clear_keeps_the_wait_the_open_work_and_the_server() {
    let project = Sandbox::new();
    let mut session = project.session("first");
    session.prompt("Ship the shop.");
    let server = json!({"command": "npm run serve", "run_in_background": true});
    session.call("Bash", server, |_| Ok(json!({"backgroundTaskId": "b1"})));
    let todos =
        json!({"newTodos": [{"content": "Coupons, put off until May", "status": "pending"}]});
    session.call("TodoWrite", json!({}), |_| Ok(todos));
    session.shell(
        "rethread save --objective Ship --next 'Wire the till' --waiting-on 'Keys from the bank'",
    );
    let brief = session.clear("second").context;
    assert_holds(&brief, &["npm run serve", "Coupons", "Wire the till", "Keys from the bank"]);
}

#[test]
fn two_sessions_that_each_save_are_both_kept_and_the_user_picks() {
    let project = Sandbox::new();
    for name in ["importer", "exporter"] {
        let mut session = project.session(name);
        session.prompt(&format!("Write the {name}."));
        session.shell(&format!("rethread save --objective {name} --next Begin"));
    }
    assert_holds(&project.ok(&["status"]), &["importer", "exporter"]);
    assert_holds(&project.run(&["resume", "--print"]).failure(), &["importer", "exporter"]);
}

#[test]
fn a_session_killed_before_any_request_leaves_nothing_to_recover() {
    let project = Sandbox::new();
    project.session("first").kill();
    assert_eq!(project.session("second").greeting.context, "");
    assert_eq!(project.json(&["resume"])["action"], "no_session");
}

#[test]
fn a_long_silence_is_no_crash_and_a_parked_task_is_not_pruned() {
    let project = Sandbox::new();
    let mut session = project.session("first");
    session.prompt("Train the model overnight.");
    // Every record now dates from 2001.
    project.sh(r#"sed -Ei 's/"at":[0-9]{7}/"at":1000000/g' .git/rethread/journals/*"#);
    assert_eq!(project.task()["state"], "running");
    session.kill();
    project.ok(&["gc"]);
    assert_holds(&project.ok(&["resume", "--print"]), &["Train the model overnight."]);
}

#[test]
fn a_line_of_nul_bytes_hides_nothing_after_it_and_is_counted() {
    let project = Sandbox::new();
    project.crash("first", |session| {
        let path = project.root.join(".git/rethread/journals/claude.first.jsonl");
        std::fs::File::options().append(true).open(path).unwrap().write_all(&[0; 4096]).unwrap();
        session.prompt("And a farewell.");
    });
    assert_holds(&project.ok(&["show"]), &["And a farewell."]);
    assert_holds(&project.ok(&["status"]), &["1 damaged line"]);
}

#[test]
fn the_hooks_around_a_call_that_names_its_files_start_no_git() {
    let project = Sandbox::new();
    let mut session = project.session("first");
    session.prompt("Add a greeting.");
    project.sh("printf '#!/bin/sh\\ntouch ~/ran\\n' > ~/bin/git && chmod +x ~/bin/git");
    session.read("README.md");
    session.write("greet.sh", "echo hello\n");
    session.shell("cat greet.sh > copy.sh");
    assert!(!project.home.join("ran").exists());
}

#[test]
fn a_huge_history_gives_a_bounded_brief() {
    let project = Sandbox::new();
    project.crash("first", |session| {
        session.prompt(&(0..9000).map(|it| format!("Row {it} is wrong.\n")).collect::<String>());
    });
    let brief = project.ok(&["show"]);
    assert!(brief.len() <= 60_000);
    assert_holds(&brief, &["Never touch README.md.", "rethread log"]);
}

#[test]
fn a_task_of_a_linked_worktree_is_launched_there_from_anywhere() {
    let project = Sandbox::new();
    project.sh("git worktree add -qb side ../side");
    project.sh("printf '#!/bin/sh\\npwd >> ~/launched\\n' > ~/bin/claude && chmod +x ~/bin/claude");
    let mut session = project.session_in("first", &project.beside("side"));
    session.prompt("Add a greeting.");
    session.kill();
    let task = project.task();
    for folder in ["../side", "."] {
        project.ok(&["-C", folder, "resume", task["id"].as_str().unwrap(), "--agent", "claude"]);
    }
    assert_eq!(
        project.sh("cat ~/launched"),
        format!("{}\n", project.beside("side").display()).repeat(2)
    );
}

#[test]
fn projects_whose_names_the_host_spells_alike_keep_their_sessions_apart() {
    let project = Sandbox::new();
    project.sh("git init -q ../花园 && git init -q ../厨房");
    let garden = transcript(&project, "garden", &project.beside("花园"), "Sow the beans.");
    let kitchen = transcript(&project, "kitchen", &project.beside("厨房"), "Boil the rice.");
    assert_eq!(garden.parent(), kitchen.parent());
    let listed = project.ok(&["-C", "../花园", "list"]);
    assert_holds(&listed, &["beans"]);
    assert_lacks(&listed, &["rice"]);
}

/// Leaves in Claude Code's history a session in `folder` that was cut off at its `prompt`.
pub fn transcript(project: &Sandbox, session: &str, folder: &Path, prompt: &str) -> PathBuf {
    let name = folder.to_str().unwrap().replace(|it: char| !it.is_ascii_alphanumeric(), "-");
    let path = project.home.join(format!(".claude/projects/{name}/{session}.jsonl"));
    let record = json!({
        "type": "user", "promptId": "turn-1", "message": {"content": prompt}, "cwd": folder,
        "timestamp": jiff::Timestamp::from_microsecond(rethread::system::now().0).unwrap().to_string(),
    });
    project.write(path.to_str().unwrap(), &format!("{record}\n"));
    path
}
