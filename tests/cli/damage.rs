//! Damaged state is named, never taken for nothing to do, and never lost.

use serde_json::json;

use crate::support::{Sandbox, assert_holds, assert_lacks};

const STATE: &str = "docs/stories/.session-state.yaml";
const BROKEN: &str = "session_state:\n  epic: [unclosed\n  version: 'x\n";

#[test]
fn an_unparsable_file_is_named_with_its_line_and_kept_when_discarded() {
    let project = Sandbox::from_example("aiox");
    project.write(STATE, BROKEN);
    for command in [&[][..], &["status"]] {
        let shown = project.ok(command);
        assert_holds(&shown, &[&format!("{STATE}:3"), "rethread discard "]);
        assert_lacks(&shown, &["no unfinished work"]);
    }
    assert_eq!(project.json(&[])["action"], json!(null));
    for command in [&["resume", "--json"][..], &["resume", STATE], &["done"]] {
        assert_holds(&project.run(command).failure(), &[STATE]);
    }
    project.ok(&["resume", "--choice", "discard"]);
    assert_eq!(
        (project.exists(STATE), project.sh(&format!("cat {STATE}.discarded.*"))),
        (false, BROKEN.into())
    );
    assert_eq!(project.json(&["status"])["problems"], json!([]));
    project.ok(&["undo"]);
    assert_eq!(project.read(STATE), BROKEN);
}

#[test]
fn resuming_another_task_still_warns_of_it() {
    let project = Sandbox::from_example("aiox");
    project.write(STATE, BROKEN);
    project.ok(&["save", "--new", "--objective", "Other work", "--next", "Begin"]);
    assert_holds(&project.run(&["resume", "--print"]).stderr, &[STATE]);
    assert_eq!(project.json(&["resume"])["problems"][0]["path"], STATE);
    project.ok(&["resume", STATE, "--choice", "discard"]);
    assert_eq!(project.task()["objective"], "Other work");
}

#[test]
fn missing_fields_are_named_and_the_rest_is_offered() {
    let project = Sandbox::from_example("aiox");
    project.sh(&format!("sed -i '/total_stories/d' {STATE}"));
    let damaged = project.read(STATE);
    assert_eq!(project.task()["trust"], "partial");
    assert_holds(&project.ok(&[]), &["total_stories", "4.9"]);
    assert_holds(&project.ok(&["resume", "--print"]), &["4.9"]);
    assert_eq!(project.read(STATE), damaged);
}

#[test]
fn a_damaged_journal_gives_what_is_left_or_can_be_set_aside() {
    let project = Sandbox::new();
    let mut session = project.session("first");
    session.prompt("Write the exporter.");
    session.write("a", "x\n");
    session.kill();
    project.sh("echo '{not json' | tee -a .git/rethread/journals/*first*");
    assert_eq!(project.task()["trust"], "partial");
    project.sh("echo '{not json' | tee .git/rethread/journals/*first*");
    assert_holds(&project.run(&["resume"]).failure(), &["journals", "line 1"]);
    project.ok(&["resume", "--choice", "discard"]);
    assert_eq!(project.sh("cat .git/rethread/journals/*discarded*"), "{not json\n");
    assert_eq!(project.json(&["resume"])["action"], "no_session");
}
