//! Our own words, when they come back in a prompt.

use serde_json::{Value, json};

use crate::support::{BINARY, Sandbox, assert_holds, assert_lacks, finish};

const RULE: &str = "Never use tabs.";

#[track_caller]
fn assert_none_of_ours_is_the_users(log: &str) {
    let others: String = log.lines().filter(|line| !line.contains(" notice ")).collect();
    assert_lacks(&others, &["[rethread]"]);
}

#[test]
fn what_only_begins_like_our_words_is_the_users() {
    for pasted in ["[rethread] Refused: this would replace it.", "[rethread] Resume task 0a1b2c3d"]
    {
        let project = Sandbox::new();
        project.crash("first", |session| drop(session.prompt(&format!("{pasted}\n{RULE}"))));
        assert_holds(&project.ok(&["log"]), &[pasted, RULE]);
        assert_eq!(project.json(&["list", "--all"])["tasks"].as_array().unwrap().len(), 1);
    }
}

#[test]
fn words_around_a_pasted_brief_are_kept_and_the_session_joins_its_task() {
    let project = Sandbox::new();
    let id = project.crash("first", |_| {});
    let brief = project.ok(&["show"]);
    let mut session = project.session("second");
    assert_eq!(session.prompt(&format!("Write it in Latin: {brief}{RULE}")).context, "");
    let log = project.ok(&["log", &id]);
    assert_holds(&log, &["Write it in Latin:", RULE]);
    assert_none_of_ours_is_the_users(&log);
}

#[test]
fn a_brief_from_another_store_is_the_users_paste() {
    let (elsewhere, project) = (Sandbox::new(), Sandbox::new());
    elsewhere.crash("first", |_| {});
    project.session("second").prompt(&elsewhere.ok(&["show"]));
    assert_holds(&project.ok(&["show"]), &["Never touch README.md."]);
}

#[test]
fn a_nudge_that_the_host_sends_back_is_ours_and_what_is_typed_under_it_is_not() {
    let project = Sandbox::new();
    let id = project.crash("first", |_| {});
    let gemini = |event: &str, prompt: &str| {
        let payload = json!({"session_id": "s", "hook_event_name": event, "prompt": prompt,
            "cwd": project.root});
        finish(project.command(BINARY).args(["hook", "gemini"]), &payload.to_string()).success()
    };
    gemini("BeforeAgent", "continue");
    let refusal: Value = serde_json::from_str(&gemini("AfterAgent", "continue")).unwrap();
    let nudge = refusal["reason"].as_str().unwrap();
    gemini("BeforeAgent", nudge);
    gemini("BeforeAgent", &format!("{nudge}\n{RULE}"));
    let log = project.ok(&["log", &id]);
    assert_holds(&log, &[RULE]);
    assert_none_of_ours_is_the_users(&log);
}
