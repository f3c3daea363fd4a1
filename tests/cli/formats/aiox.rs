use serde_json::json;

use super::tree;
use crate::support::{Sandbox, assert_holds, finish};

const STATE: &str = "docs/stories/.session-state.yaml";

#[test]
fn continue_and_review_give_aioxs_results_and_write_nothing() {
    let project = Sandbox::from_example("aiox");
    let before = tree(&project);
    let outcome = project.json(&["resume", "--choice", "continue"]);
    assert_eq!(
        (&outcome["action"], &outcome["story_path"], &outcome["phase"]),
        (&json!("continue"), &json!("docs/stories/active/4.9.story.md"), &json!("development"))
    );
    assert_eq!(outcome["message"], "Continuing story 4.9 from phase development");
    let mut review = project.command("rethread");
    let review =
        finish(review.args(["resume", "--choice", "review"]).env("LANG", "pt_BR.UTF-8"), "")
            .success();
    assert_holds(
        &review,
        &["Resumo do Progresso", "Stories completas: 4.8", "Stories pendentes: 4.9, 4.10", "33%"],
    );
    assert_eq!(tree(&project), before);
}

#[test]
fn a_live_owner_overrides_the_crash_rule() {
    let project = Sandbox::from_example("aiox");
    assert_eq!(project.task()["cause"], "crash");
    let mut session = project.session("first");
    session.prompt("continue");
    assert_eq!(
        (&project.task()["state"], &project.task()["cause"]),
        (&json!("running"), &json!(null))
    );
}

#[test]
fn save_records_a_pause_and_done_moves_to_the_next_story() {
    let project = Sandbox::from_example("aiox");
    project.ok(&["save", "--objective", "Late fees", "--next", "Round up"]);
    assert_holds(&project.read(STATE), &["PAUSE", "# needs the mail server"]);
    assert_eq!(
        (&project.task()["state"], &project.task()["cause"]),
        (&json!("paused"), &json!(null))
    );
    project.ok(&["done"]);
    let next = project.task();
    assert_eq!((&next["position"], &next["progress"]["percent"]), (&json!("4.10"), &json!(67)));
    assert_eq!(next["state"], "planned");
}

#[test]
fn an_emptied_file_is_named_and_can_be_set_aside() {
    let project = Sandbox::from_example("aiox");
    project.write(STATE, "");
    assert_holds(&project.run(&["resume", "--json"]).failure(), &[STATE, "discard"]);
    project.ok(&["resume", "--choice", "discard"]);
    assert_holds(&project.sh("ls -A docs/stories"), &[".session-state.yaml.discarded."]);
    assert_eq!(project.json(&["resume"])["action"], "no_session");
}
