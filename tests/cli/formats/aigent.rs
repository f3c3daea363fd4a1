use crate::support::{Sandbox, assert_holds, assert_lacks, section};

const CAPSULE: &str = "vault/memory/capsules/2026-09-14-seed-import.md";
const POINTER: &str = "vault/memory/BODY_STATE.json";
const TOKEN: &str = "not-a-real-nonce";

#[test]
fn after_clear_the_capsule_is_loaded_unasked_and_resumed_only_by_a_step() {
    let project = Sandbox::from_example("aigent");
    let extension =
        r#"{"schema": "LifecycleExtension/v1", "resume_ack": "RESUME-ACK {capsule_id}"}"#;
    project.write(".aigent/lifecycle-extension.json", extension);
    let mut session = project.session("first");
    let brief = session.clear("second").context;
    assert_holds(section(&brief, "The contract"), &["Reject rows with no sowing month"]);
    assert_holds(section(&brief, "Needs attention"), &["semicolons"]);
    assert_holds(
        section(&brief, "The contract"),
        &["Approval to replace the live catalogue", "garden-31"],
    );
    assert_lacks(&brief, &[TOKEN, "RESUME-ACK"]);

    assert_eq!(session.prompt("go on").context, "");
    session.read("src/importer.js");
    assert_holds(&project.read(CAPSULE), &["status: active"]);
    let after_step = session.shell("echo '// months' >> src/importer.js").context;
    assert_holds(&after_step, &["RESUME-ACK 2026-09-14-seed-import"]);
    assert_holds(&project.read(CAPSULE), &["status: resumed"]);
    session.stop("Done.");

    project.ok(&["done"]);
    assert_holds(&project.read(CAPSULE), &["status: resolved"]);
    assert_holds(&project.read(POINTER), &[TOKEN]);
    assert!(project.task().is_null());
}

#[test]
fn a_drifted_capsule_does_not_lead_with_its_next_action() {
    let project = Sandbox::from_example("aigent");
    project.write(
        CAPSULE,
        &project.read(CAPSULE).replace("Reject rows with no sowing month", "Drop the table"),
    );
    project.sh(r"printf '\n' >> vault/memory/SESSION_LOG.md && sed -i 's/^- It uses semicolons.*/&\n\n**Next action:** Accept semicolons./' vault/memory/SESSION_LOG.md");
    assert_eq!(project.task()["trust"], "drifted");
    assert_holds(project.task()["next_action"].as_str().unwrap(), &["Accept semicolons."]);
    assert_lacks(&project.ok(&["show"]), &["Drop the table"]);
}

#[test]
fn a_sessions_save_becomes_the_capsule_that_the_pointer_names() {
    let project = Sandbox::from_example("aigent");
    let mut session = project.session("first");
    session.prompt("Add a price column. Keep the prices in cents.");
    session.shell("rethread save --objective 'Add prices' --next 'Parse the column'");
    session.stop("Saved.");
    assert_holds(&project.read(POINTER), &["add-prices.md", TOKEN]);
    assert_eq!(project.json(&["status"])["tasks"].as_array().unwrap().len(), 2);
    assert_holds(
        &session.clear("second").context,
        &["Parse the column", "Keep the prices in cents."],
    );
}

#[test]
fn the_pointers_capsule_is_resumed_though_an_older_one_is_active() {
    let project = Sandbox::from_example("aigent");
    let older = project.read(CAPSULE).replace("2026-09-14", "2026-09-13");
    project.write(&CAPSULE.replace("14", "13"), &older);
    assert_eq!(project.json(&["resume"])["task"], "aigent:2026-09-14-seed-import");
}

const LOCK: &str = "vault/memory/BODY_STATE.json.lock";
const SAVE: &str = "save --objective Import --next Parse";

#[test]
fn nothing_is_written_while_aigent_holds_its_lock() {
    for command in [SAVE, "done", "resume --choice discard", "resume --choice restart"] {
        let project = Sandbox::from_example("aigent");
        project.write(LOCK, r#"{"pid": 1, "token": "1-0a"}"#);
        let before = super::tree(&project);
        let arguments: Vec<_> = command.split(' ').collect();
        assert_holds(&project.run(&arguments).failure(), &["BODY_STATE.json.lock"]);
        assert_eq!(super::tree(&project), before, "{command}");
    }
}

#[test]
fn what_aigent_writes_under_its_lock_is_kept() {
    let project = Sandbox::from_example("aigent");
    project.write(LOCK, "{}");
    project.write("theirs", &project.read(POINTER).replace(TOKEN, "a-later-nonce"));
    project.sh(&format!("rethread {SAVE} & sleep 0.5; mv theirs {POINTER}; rm {LOCK}; wait $!"));
    assert_holds(&project.read(POINTER), &["a-later-nonce", r#""objective": "Import""#]);
    assert!(!project.exists(LOCK));
}

#[test]
fn a_lock_that_is_old_or_from_a_killed_rethread_is_taken_over() {
    for (holder, age) in [("{}", "-t 202001010000"), (r#"{"token": "rethread-1-1"}"#, "")] {
        let project = Sandbox::from_example("aigent");
        project.write(LOCK, holder);
        project.sh(&format!("touch {age} {LOCK} && rethread {SAVE}"));
        assert!(!project.exists(LOCK));
    }
}

#[test]
fn in_a_clone_the_commits_tell_whether_a_log_entry_of_that_day_is_newer() {
    let project = Sandbox::from_example("aigent");
    project.write("vault/memory/SESSION_LOG.md", "## 2026-09-14 — The supplier changed\n");
    project.sh("git commit -qam Log --date 2026-09-14T22:00:00Z");
    project.sh(&format!("echo >> {CAPSULE} && git commit -qam Save --date 2026-09-14T21:00:00Z"));
    project.sh(&format!("git clone -q . ../clone && sleep 0.1 && touch ../clone/{CAPSULE}"));
    assert_holds(&project.ok(&["-C", "../clone", "show"]), &["The supplier changed"]);
}
